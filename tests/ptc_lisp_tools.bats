#!/usr/bin/env bats
# A PTC-Lisp program's tool calls, and the evaluator as AINL's ptc_runner.

load helpers
load ptc/helpers

setup() {
    WORK=$BATS_TEST_TMPDIR
    start_mock api
    echo '[{"status": "open", "amount": 5}, {"status": "paid", "amount": 7}]' >"$WORK/orders.json"
    start_with_config "{\"ptc\": {\"tools\": {\"get_orders\": {\"file\": \"orders.json\"},
        \"notify\": {\"url\": \"http://${api:?}/say?body=42\"}}}}" --enable-adapter ptc_runner
}

@test "a tool gets JSON arguments, and each call is traced" {
    lisp '[(sum-by :amount (tool/get-orders :status :paid)) (map tool/notify [{:user-id {:is-new true} :tags #{:a-b}}])]'
    expect_result '[7, [42]]'
    expect '[.traces[] | [.tool, .arguments, .outcome, .duration_ms > 0]]' '[["get_orders", {"status": "paid"}, "ok", true],
        ["notify", {"user_id": {"is_new": true}, "tags": ["a-b"]}, "ok", true]]'
    expect_equal "$(seen api '[.[].body | fromjson | .user_id]')" '[{"is_new":true}]'
}

@test "a private argument is withheld from the tool, and masked in the trace" {
    lisp '(tool/notify {:_key "MARK" :n 1})'
    expect '[.withheld, .traces[0].arguments._key]' '[["arguments._key"], "[REDACTED]"]'
    lacks MARK "$WORK/api.requests"
}

@test "an unknown tool or a bad argument stops the program before any call" {
    lisp '(tool/notify) (when false (tool/nope))'
    expect_fault unknown_tool nope
    expect .error.hint '"the tools are tool/get_orders, tool/notify"'
    for arguments in '1' ':a' '{:a-b 1 :a_b 2}' '{:f inc}'; do
        lisp "(tool/notify $arguments)"
        expect_fault invalid_tool_args
    done
    expect_equal "$(seen api length)" 0
}

@test "a tool's failure ends the program, and is traced" {
    lisp '(tool/get_orders {:colour "red"}) (tool/notify)'
    expect_fault tool_error colour
    expect '[.traces[].outcome]' '["error"]'
}

@test "subagent_budget caps the calls, and cannot raise a lower limit" {
    lisp '(repeatedly 2 tool/notify)' '{"subagent_budget": 2}'
    expect_result '[42, 42]'
    lisp '(repeatedly 3 tool/notify)' '{"subagent_budget": 2}'
    expect_fault tool_error budget
    lisp '(repeatedly 3 tool/notify)' '{"subagent_budget": 9, "limits": {"max_subagent_budget": 1}}'
    expect_fault tool_error budget
    expect_equal "$(seen api length)" 5
}

@test "a REPL's history takes its tool results from the log, so no call is repeated" {
    lisp '(def n (tool/notify))' '{"repl": true}'
    expect '[.printed, .tool_log]' "[\"#'n\", [42]]"
    lisp '(+ n (tool/notify))' '{"repl": true, "history": ["(def n (tool/notify))"], "tool_log": [1]}'
    expect '[.result, .tool_log, (.traces | length)]' '[43, [42], 1]'
    lisp 'n' '{"repl": true, "history": ["(def n (tool/notify))"]}'
    expect_fault bad_request tool_log
    expect_equal "$(seen api length)" 2
}

@test "a workflow's ptc_runner call is evaluated here, without its private variables" {
    call_adapter ptc_runner.RUN '"(+ (sum-by :amount (tool/get_orders)) (count data/_token))"' '"{total :float}"' 1
    expect '.out | [.ok, .result, .traces[0].tool]' '[true, {"total": 12}, "get_orders"]'
    FIELDS='{"frame": {"_token": "MARK", "rate": 2}}' call_adapter ptc_runner.RUN '"[data/_token data/rate]"'
    expect .out.result '[null, 2]'
    call_adapter ptc_runner.RUN '"(/ 1 0)"'
    expect '.out | [.ok, .result.error.kind]' '[false, "arithmetic_error"]'
}
