#!/usr/bin/env bats
# The ptc_runner adapter with an outside runner: a URL, a command, or the mock.

load helpers

FRAME='{"frame": {"orders": [{"id": 1, "_cost": "MARK"}], "_token": "MARK"}}'

teardown() {
    stop_all
    rm -f "${COMMAND:-}"
    assert_no_sanitizer_report
}

serve_url() {
    start_mock runner
    AINL_PTC_RUNNER_URL=http://$runner/$1 start_service --enable-adapter ptc_runner "${@:2}"
}

# serve_command SCRIPT: the runner's uid must be able to read it, which it cannot under the test's own folder.
serve_command() {
    COMMAND=$(mktemp)
    printf '#!/bin/sh\n%s\n' "$1" >"$COMMAND"
    chmod 755 "$COMMAND"
    AINL_PTC_RUNNER_CMD=$COMMAND start_service --enable-adapter ptc_runner
}

reply_of() {
    echo "say?body=$(jq -rn --arg body "$1" '$body | @uri')"
}

@test "it is off unless it is enabled, by flag or by variable, and a profile can still forbid it" {
    export AINL_PTC_RUNNER_MOCK=1
    start_service
    call_adapter ptc_runner.RUN '"(+ 1 2)"'
    expect_adapter_error "adapter not registered: ptc_runner"
    stop_service
    AINL_ENABLE_PTC=true start_service
    run_code 'L1: R ptc_runner run "(+ 1 2)" "{total :float}" 5 ->out J out'
    expect_out '{"ok": true, "runtime": "ptc_runner", "result": {"mock": true, "value": "(+ 1 2)"},
        "beam_metrics": {}, "traces": [{"event": "ptc_runner.mock", "lisp_len": 7}]}'
    run_code 'L1: R ptc_runner status ->out J out'
    expect .out.result '{"beam_status": "running", "mock": true}'
    stop_service
    start_service --enable-adapter ptc_runner --profile sandbox_compute_and_store
    call_adapter ptc_runner.RUN '"(+ 1 2)"'
    expect_status 403
}

@test "a runner gets the program and the public variables, and its reply becomes the envelope" {
    serve_url "$(reply_of '{"result": {"total": 3.5}, "traces": [1], "beam_metrics": {"heap": 10, "reductions": 5, "execution_time_ms": 1, "process_id": "p"}}')"
    run_code 'L1: Set _mine "MARK" R ptc_runner.RUN "(+ 1 2)" "{total :float}" 999 ->out J out' "$FRAME"
    expect_out '{"ok": true, "runtime": "ptc_runner", "status_code": 200, "result": {"total": 3.5}, "beam_telemetry": {},
        "beam_metrics": {"heap_bytes": 10, "reductions": 5, "exec_time_ms": 1, "pid": "p"}, "traces": [1]}'
    expect_equal "$(seen runner '.[0].body | fromjson')" \
        '{"lisp":"(+ 1 2)","signature":"{total :float}","subagent_budget":50,"context":{"orders":[{"id":1}]}}'
}

@test "pass_keys do not apply to a runner's context, and the runner's host is not open to http" {
    echo '{"pass_keys": ["_cost", "_token"]}' >"$WORK/config.json"
    serve_url ok --config "$WORK/config.json"
    FIELDS=$FRAME call_adapter ptc_runner.RUN '"1"'
    expect .out.result '{"items": [1, 2]}'
    lacks MARK "$WORK/runner.requests"
    fetch GET "http://$runner/ok"
    expect_adapter_error "blocked by allowlist"
    expect_equal "$(seen runner length)" 1
}

@test "a runner's failure gives ok:false, once, whatever form it takes" {
    start_mock runner
    start_mock denied
    local paths=("$(reply_of '{"ok": false}')" "$(reply_of '{"error": "bad"}')&status=422" "say?status=500"
        "$(reply_of '<html>')" hangup "redirect?status=307&to=http://$denied/ok")
    for path in "${paths[@]}"; do
        AINL_PTC_RUNNER_URL=http://$runner/$path start_service --enable-adapter ptc_runner
        call_adapter ptc_runner.RUN '"1"'
        expect '[.ok, .out.ok, .out.runtime]' '[true, false, "ptc_runner"]'
        stop_service
    done
    expect_equal "$(seen runner length) $(seen denied length)" "${#paths[@]} 0"
}

@test "health asks the runner, and its metrics endpoint if there is one" {
    AINL_PTC_METRICS_PATH='echo' serve_url 'ok?key=1'
    call_adapter ptc_runner.HEALTH
    expect '.out | [.ok, .status_code, .result]' '[true, 200, {"beam_status": "running"}]'
    expect_equal "$(seen runner 'map(.method + " " + .path)')" '["GET /ok?key=1","GET /echo"]'
    kill "${STARTED[0]}"
    eventually is_gone "${STARTED[0]}"
    call_adapter ptc_runner.STATUS
    expect '.out | [.ok, .result]' '[false, {"beam_status": "degraded"}]'
}

@test "with --http-allow-host, the runner's host must be listed" {
    export AINL_ENABLE_PTC=1 AINL_PTC_RUNNER_URL=http://localhost:4000/run
    "$SUPERVISOR" --check --http-allow-host localhost
    run "$SUPERVISOR" --check --http-allow-host api.test
    [[ $status == 1 && $output == *"blocked by allowlist: localhost"* ]]
}

@test "bad arguments raise" {
    AINL_PTC_RUNNER_MOCK=1 start_service --enable-adapter ptc_runner
    call_adapter ptc_runner.RUN
    expect_adapter_error "at least 1"
    call_adapter ptc_runner.RUN '"1"' null '"many"'
    expect_adapter_error subagent_budget
}

@test "a command reads the request on stdin and answers on stdout, even when both are large" {
    serve_command 'printf "{\"result\": "; cat /dev/stdin; printf "}"'
    FIELDS=$FRAME call_adapter ptc_runner.RUN '"(+ 1 2)"'
    expect '.out | [.ok, .status_code, .result.lisp, .result.context.orders]' '[true, 0, "(+ 1 2)", [{"id": 1}]]'
    [[ $BODY != *MARK* ]]
    run_code 'L1: X text mul "x" 900000 R ptc_runner.RUN "1" ->out J (len (get out "result.context.text"))'
    expect_out 900000
    call_adapter ptc_runner.HEALTH
    expect .out.result.beam_status '"running"'
}

@test "a command runs unprivileged, with a clean environment and no other descriptor" {
    # shellcheck disable=SC2016 # The command's shell expands it.
    HOST_ONLY=hidden serve_command 'echo "[$(id -u), \"$(env | grep -c -e HOST_ONLY -e AINL_)\", \"$(ls /proc/self/fd | xargs)\",
        \"$(grep -E "CapEff|NoNewPrivs" /proc/self/status | cut -f2 | xargs)\"]"'
    call_adapter ptc_runner.RUN '"1"'
    expect '.out.result[1:]' '["0", "0 1 2 3", "0000000000000000 1"]' # The fourth descriptor is ls's own.
    ! has_layer uids || expect '.out.result[0]' 60904
}

@test "a command that fails, or writes too much, gives ok:false" {
    serve_command 'grep -q flood && exec head -c 100000000 /dev/zero; echo broken >/dev/stderr; exit 3'
    call_adapter ptc_runner.RUN '"1"'
    expect '.out | [.ok, .status_code, .result.stderr]' '[false, 3, "broken"]'
    call_adapter ptc_runner.RUN '"flood"'
    expect '.out | [.ok, .result.error]' "[false, \"the runner's reply is too large\"]"
}

has_no_sleeper() {
    ! pgrep -f "^sleep $1\$" >/dev/null
}

@test "a command ends at the run's deadline, with all that it started" {
    local seconds=25.$RANDOM
    serve_command "sleep $seconds & sleep $seconds"
    FIELDS='{"limits": {"max_time_ms": 300}}' call_adapter ptc_runner.RUN '"1"'
    expect_error RUNTIME_MAX_TIME
    eventually has_no_sleeper "$seconds"
}

@test "the mock comes first, then a preferred command, then the URL" {
    start_mock runner
    export AINL_PTC_RUNNER_URL=http://$runner/ok
    serve_command 'echo 7'
    call_adapter ptc_runner.RUN '"1"'
    expect .out.status_code 200
    export AINL_PTC_USE_SUBPROCESS=true AINL_PTC_RUNNER_CMD=$COMMAND
    start_service --enable-adapter ptc_runner
    call_adapter ptc_runner.RUN '"1"'
    expect .out.result 7
    AINL_PTC_RUNNER_MOCK=1 start_service --enable-adapter ptc_runner
    call_adapter ptc_runner.RUN '"1"'
    expect .out.result.mock
    AINL_PTC_RUNNER_CMD="$COMMAND --flag" run "$SUPERVISOR" --check --enable-adapter ptc_runner
    [[ $status == 1 && $output == *"takes no arguments"* ]]
}
