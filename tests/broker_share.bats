#!/usr/bin/env bats
# Each tenant's share of the broker: its time, its memory and its runner commands.
# shellcheck disable=SC2154 # start_mock sets `web`.

load helpers

# Stopping the service loses the runs that are still waiting, so the log is read first.
teardown() {
    local status=0
    assert_no_trouble || status=1
    stop_all
    rm -f "${COMMAND:-}"
    assert_no_sanitizer_report && return "$status"
}

serve() {
    add_tenant busy
    add_tenant calm
    start_with_tenants "$@"
    as busy
}

# fan_out COUNT PLAN [STEPS] [FIELDS]: after STEPS, makes that many of the call at once. Returns how many ended.
fan_out() {
    local plans
    plans=$(yes "$2" | head -n "$1" | paste -sd,)
    run_code "L1: ${3:-} R fanout.ALL [$plans] 16 ->all J (len all)" "${4:-{\}}"
}

# in_background COMMAND...: its run goes on until the service stops.
in_background() {
    "$@" >/dev/null 2>&1 3>&- &
    STARTED+=($!)
}

has_seen() {
    (($(wc -l <"$WORK/web.requests") >= $1))
}

@test "large calls wait their turn and are all made, unless their run ends first" {
    start_mock web
    serve --http-allow-host "$web"
    local dense='X text mul "{}," 50000 R core.CONCAT "[" text "1]" ->text' json='{"Content-Type": "application/json"}'
    fan_out 6 "[\"http\", \"POST\", \"http://$web/ok\", text, $json]" "$dense"
    expect_out 6
    expect_equal "$(seen web 'map(.body | length)')" '[150003,150003,150003,150003,150003,150003]'
    fan_out 16 "[\"http\", \"POST\", \"http://$web/say?after=30\", text, $json]" "$dense" '{"limits": {"max_time_ms": 50}}'
    expect_error RUNTIME_MAX_TIME
    fan_out 1 "[\"http\", \"POST\", \"http://$web/ok\", text]" "$dense"
    expect_out 1
}

@test "with 256 MiB in flight, a tenant's large calls and results fail; its small ones and another's do not" {
    start_mock web
    COMMAND=$(mktemp)
    # shellcheck disable=SC2016 # The command's shell expands it.
    printf '#!/bin/sh\nread -r request\ncase $request in *wide*) printf %%200000s; esac\necho 7\n' >"$COMMAND"
    chmod 755 "$COMMAND"
    AINL_PTC_RUNNER_CMD=$COMMAND serve --http-allow-host "$web" --profile operator_full --enable-adapter ptc_runner
    local large
    large=\"$(printf %0100000d 0)\"
    # The last argument is not sent on, but is part of the call.
    in_background fan_out 16 "[\"http\", \"GET\", \"http://$web/say?after=100\", null, 100, text]" 'X text mul "x" 16775000'
    for count in 4 8 12 16; do eventually has_seen $count; done
    fetch POST "http://$web/ok" "$large"
    expect_adapter_error "256 MiB of calls in flight; the call was not made"
    fetch GET "http://$web/bytes?count=100000"
    expect_adapter_error "the call was made, but this tenant has too much in flight"
    fetch GET "http://$web/ok"
    expect .out.status 200
    call_adapter ptc_runner.RUN '"wide"'
    expect '.out.result.error | contains("this tenant has too much in flight")'
    call_adapter ptc_runner.RUN '"1"'
    expect .out.result 7
    as calm
    call_adapter ptc_runner.RUN '"wide"'
    expect .out.result 7
    fetch POST "http://$web/bytes?count=100000" "$large"
    expect '.out.body | length' 100000
    expect_equal "$(seen web length)" 19
}

has_sleepers() {
    (($(pgrep -c -P "$SERVICE_PID" -x sleep) == $1))
}

@test "a tenant has at most 64 runner commands at once, whatever another has" {
    COMMAND=$(mktemp)
    # shellcheck disable=SC2016 # The command's shell expands it.
    printf '#!/bin/sh\nread -r request\ncase $request in *stay*) exec sleep 30 ;; esac\necho 7\n' >"$COMMAND"
    chmod 755 "$COMMAND"
    AINL_PTC_RUNNER_CMD=$COMMAND serve --enable-adapter ptc_runner
    for _ in 1 2 3 4; do in_background fan_out 16 '["ptc_runner", "RUN", "stay"]'; done
    eventually has_sleepers 64
    call_adapter ptc_runner.RUN '"1"'
    expect_adapter_error "already has 64 runner commands running"
    as calm
    call_adapter ptc_runner.RUN '"1"'
    expect .out.result 7
}
