#!/usr/bin/env bats
# Where includes are found, what a workflow says of its schedules, and the built-in modules.
# shellcheck disable=SC2016 # Dollars and backquotes in single quotes are AINL's and jq's.

load helpers

# module_returning VALUE: a module's source.
module_returning() {
    printf 'LENTRY: J %s\nLEXIT_OK: J null\n' "$1"
}

# store PATH BODY
store() {
    request PUT "$1" --data-binary "$2"
    [[ $STATUS == 20? ]]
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
    expect '[.ok, (.diagnostics[] | [.code, .lineno])]' '[true, ["AINL_BAD_SCHEDULE", 2]]'
}

@test "a stored workflow runs with its caller's frame over its own" {
    start_service
    store /workflows/sum '{"code": "L1: R core.ADD a b ->c J c", "frame": {"a": 1, "b": 2}}'
    post /workflows/sum/run '{"b": 40}'
    expect_out 41
}
