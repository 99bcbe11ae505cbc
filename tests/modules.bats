#!/usr/bin/env bats
# Where includes are found, what a workflow says of its schedules, and the built-in modules.
# shellcheck disable=SC2016,SC2154 # Dollars in single quotes are AINL's; start_mock sets the mocks' variables.

load helpers
load language/runner

# module_returning VALUE: a module's source.
module_returning() {
    printf 'LENTRY: J %s\nLEXIT_OK: J null\n' "$1"
}

# store PATH BODY
store() {
    request PUT "$1" --data-binary "$2" --fail
}

validate() {
    post /validate "$(jq -nc --arg code "$1" '{code: $code}')"
}

@test "the request's module comes before the tenant's stored one" {
    start_service
    local code=$'include lib/a.ainl\nL1: Call a/ENTRY ->x J x'
    run_code "$code"
    expect '.diagnostics[0].code' '"AINL_INCLUDE_NOT_FOUND"'
    store /modules/lib/a.ainl "$(module_returning 1)"
    run_code "$code"
    expect_out 1
    run_code "$code" "$(module_returning 2 | jq -Rs '{modules: {"modules/lib/a.ainl": .}}')"
    expect_out 2
}

@test "a sender with files is asked about each path before anything else stands in for it" {
    start_service
    local code=$'include a.ainl\nL1: Call a/ENTRY ->x J x'
    store /modules/a.ainl "$(module_returning 1)"
    run_code "$code" '{"absent_modules": ["a.ainl"]}'
    expect '.diagnostics[0].include_candidates' '["a.ainl", "modules/a.ainl"]'
    run_code "$code" '{"absent_modules": ["./a.ainl", "modules/a.ainl"]}'
    expect_out 1
    run_code "$code" "$(module_returning 2 | jq -Rs '{modules: {"modules/a.ainl": .}, absent_modules: []}')"
    expect '.diagnostics[0].code' '"AINL_INCLUDE_NOT_FOUND"'
}

@test "without a store, or past the limit on look-ups, a missing module is a compile error" {
    start_service --no-store
    run_code $'include a.ainl\nL1: J 1'
    expect_error COMPILE_ERROR 'no module `a.ainl`'
    run_code "$(printf 'include m%d.ainl\n' {1..3000})"
    expect_error COMPILE_ERROR
    assert_no_trouble
}

@test "every form of cron declaration gives a schedule" {
    start_service
    validate $'S db cron "0 2 * * *"\nS core cron\nS core cron */5 * * * * # note\nCr L_tick "@daily"\nCr L1 1 2 * * mon\nL1: J 1\nL_tick: J 2'
    expect '[.diagnostics, .schedules]' '[[], [{"cron": "0 2 * * *"}, {"cron": "*/5 * * * *"},
        {"cron": "@daily", "label": "_tick"}, {"cron": "1 2 * * mon", "label": "1"}]]'
    validate $'job @cron "*/15 * * * *":\n  out 1'
    expect .schedules '[{"cron": "*/15 * * * *"}]'
    validate $'job @api "/x":\n  out 1'
    expect .schedules '[]'
    validate $'S core cron "61 * * * *"\nCr L9 "@daily"\nL1: J 1'
    expect '[.ok, (.diagnostics[] | [.code, .lineno])]' '[true, ["AINL_BAD_SCHEDULE", 1], ["AINL_BAD_SCHEDULE", 2]]'
}

@test "a stored workflow runs with its caller's frame over its own" {
    start_service
    store /workflows/sum '{"code": "L1: R core.ADD a b ->c J c", "frame": {"a": 1, "b": 2}}'
    post /workflows/sum/run '{"b": 40}'
    expect_out 41
}

# call_module NAME FRAME [FIELDS] [LABEL]: strictly.
call_module() {
    run_code "include modules/common/$1.ainl as m"$'\n'"L1: Call m/${4:-ENTRY} ->out J out" \
        "$(jq -c --argjson frame "$2" '{strict: true, frame: $frame} + .' <<<"${3:-{\}}")"
}

serve_runner() {
    start_mock web
    AINL_PTC_RUNNER_URL=http://$web/$1 start_service --enable-adapter ptc_runner
}

@test "each built-in module passes strict inclusion without a warning, and yields to the tenant's own" {
    start_service --enable-adapter ptc_runner
    local file
    for file in "$ROOT"/worker/modules/common/*; do
        validate "include modules/common/${file##*/} as m"$'\nL1: Call m/ENTRY ->out J out'
        expect '[.ok, .diagnostics]' '[true, []]'
        call_module "$(basename "$file" .ainl)" '{}' '{}' EXIT_FAIL
        expect_out '"err"'
    done
    store /modules/modules/common/ptc_run.ainl "$(module_returning 7)"
    call_module ptc_run '{}'
    expect_out 7
    call_module retry '{}'
    expect_error COMPILE_ERROR 'put `Retry 3 100`'
    call_module timeout '{}'
    expect_error COMPILE_ERROR max_time_ms
}

@test "ptc_run sends its variables, with defaults, and nothing of its own" {
    serve_runner ok
    call_module ptc_run '{"ptc_run_lisp": "1"}'
    expect .out.ok
    call_module ptc_run '{"ptc_run_lisp": "2", "ptc_run_signature": "{a :int}", "ptc_run_subagent_budget": 0}'
    expect_equal "$(seen web 'map(.body | fromjson | [.lisp, .signature, .subagent_budget, (.context | length)])')" \
        '[["1",null,3,1],["2","{a :int}",0,3]]'
}

@test "recovery_loop stops at success, or at its bound" {
    serve_runner 'say?status=422&body=1'
    local given attempts total=0
    for given in null:3 1:1 '"2":2' 0:1 99:10; do
        attempts=${given#*:}
        call_module recovery_loop "{\"ptc_recovery_lisp\": \"1\", \"ptc_recovery_max_attempts\": ${given%:*}}"
        expect '[.ok, .out.ok, .out.status_code]' '[true, false, 422]'
        expect_equal "$(seen web length)" $((total += attempts))
    done
    stop_service
    start_runner
    AINL_PTC_RUNNER_URL=http://$RUNNER/script start_service --enable-adapter ptc_runner
    call_module recovery_loop "$(jq -nc '{ptc_recovery_lisp: [{ok: false}, {result: 5}, {result: 6}] | tojson}')"
    expect '[.out.ok, .out.result]' '[true, 5]'
}

@test "ptc_parallel runs max_concurrent calls at once, and drops none" {
    start_runner 3
    AINL_PTC_RUNNER_URL=http://$RUNNER start_service --enable-adapter ptc_runner
    call_module ptc_parallel "$(jq -nc '{ptc_parallel_max_concurrent: 3,
        ptc_parallel_calls_json: [range(9) | {lisp: "\(.)", signature: ":int"}] | tojson}')"
    expect '[.out[].result] | [(map(.sent.lisp) | add), (map(.most) | max), .[0].sent.signature]' '["012345678", 3, ":int"]'
    call_module ptc_parallel '{"ptc_parallel_calls_json": [{"lisp": "1"}, {"lisp": "2"}, {"lisp": "3"}]}'
    expect '[.out[].ok]' '[true, true, true]'
}

@test "ptc_parallel needs a queue only if it is given one, and refuses what is not a list" {
    AINL_PTC_RUNNER_MOCK=1 start_service --enable-adapter ptc_runner
    local calls='"ptc_parallel_calls_json": [{"lisp": "1"}, {"lisp": "2"}]' no_queue='{"policy": {"forbidden_adapters": ["queue"]}}'
    call_module ptc_parallel "{$calls}" "$no_queue"
    expect '[.out[].result.value]' '["1", "2"]'
    call_module ptc_parallel "{$calls, \"ptc_parallel_queue_name\": \"q\"}" "$no_queue"
    expect_adapter_error "'queue' is forbidden"
    call_module ptc_parallel "{$calls, \"ptc_parallel_queue_name\": \"q\"}"
    expect '[.out[].result.value]' '["1", "2"]'
    call_adapter queue.LEN '"q"'
    expect_out 2
    call_module ptc_parallel '{"ptc_parallel_calls_json": "[]"}'
    expect_out '[]'
    call_module ptc_parallel '{"ptc_parallel_calls_json": "{}"}'
    expect_error RUNTIME_OP_ERROR
    call_module ptc_parallel '{}'
    expect_error RUNTIME_OP_ERROR
}

@test "subagent_isolated hands out a copy, and parallel puts one message" {
    start_service
    run_code $'include common/subagent_isolated.ainl as m\nL1: Call m/ENTRY ->e X e put e "payload.a" 2 Call m/WORK ->p J [e, p]' \
        '{"strict": true, "frame": {"subagent_namespace": "n", "subagent_budget": 2, "subagent_payload": {"a": 1}}}'
    expect_out '[{"namespace": "n", "budget": 2, "payload": {"a": 2}}, {"a": 1}]'
    call_module parallel '{"parallel_queue_name": "q", "parallel_payloads": [1, 2]}'
    call_adapter queue.LEN '"q"'
    expect_out 1
    call_module parallel '{"parallel_count": 20000}' '{"limits": {"max_time_ms": 50}}' WAIT
    expect_error RUNTIME_MAX_TIME
}

# run_example NAME
run_example() {
    run_code "$(<"$ROOT/examples/ptc/$1.ainl")" '{"strict": true}'
}

@test "the PTC examples run against the mock runner" {
    AINL_PTC_RUNNER_MOCK=1 start_service --enable-adapter ptc_runner --config "$ROOT/examples/ptc/config.json"
    local name
    for name in ptc_integration_example hybrid_order_processor price_monitor; do
        validate "$(<"$ROOT/examples/ptc/$name.ainl")"
        expect .diagnostics '[]'
        run_example "$name"
        expect '[.out.ok, .out.result.mock]' '[true, true]'
    done
}

serve_samples() {
    start_service --enable-adapter ptc_runner --config "$ROOT/examples/ptc/config.json" "$@"
}

@test "the PTC examples work out real results from the sample tools" {
    serve_samples
    run_example ptc_integration_example
    expect '.out | [.result, .signature_ok]' '[{"total": 2013.25}, true]'
    run_example hybrid_order_processor
    expect_out '{"ok": true, "result": {"count": 6, "total": 2131.25, "held": ["Linden Cycles", "Mesa Labs"]}}'
    run_example price_monitor
    expect '.out.result | [.failed_sources, (.alerts[] | [.source, .symbol, .percent])]' \
        '[0, ["north", "COCOA", 12.5], ["south", "COCOA", 9.375], ["north", "COPPER", -6.25]]'
    assert_no_trouble
}

@test "the embedded evaluator is sent no private value, and is not asked twice for the same result" {
    serve_samples
    run_code 'L1: Set _internal_token "MARK" Set public {a: 1, _b: "MARK"}
        R ptc_runner run "[data/public data/_internal_token]" ->out # signature: {total :float}
        J out' '{"record_calls": true}'
    lacks MARK - <<<"$BODY"
    expect '[.out.result, .out.signature_ok, (.adapter_calls | length)]' '[[{"a": 1}, null], false, 1]'
}

@test "a model's answer can be taken apart and run" {
    start_runner
    AINL_LLM_QUERY_URL=http://$RUNNER/script serve_samples --profile ptc_sandbox_plus --enable-adapter llm_query
    run_code 'R llm_query query prompt ->env
        X program get env result lisp
        X shape get env result signature
        R ptc_runner run program shape 3 ->out
        J out' "$(jq -nc '{strict: true, frame: {prompt: [{result: {lisp: "(* 6 7)", signature: "{n :int}"}}] | tojson}}')"
    expect .out.result '{"n": 42}'
}
