# The embedded evaluator as ptc_runner's default, and its tools. The language is in ptc_lisp*.bats.
load helpers

# start_with_tools [JSON_OBJECT]: its members are added to the configuration.
start_with_tools() {
    start_mock api
    printf '\xef\xbb\xbf[{"id": 1, "status": "open"},\r\n{"id": 2, "status": "paid", "via": "card"}]' >"$WORK/orders.json"
    start_with_config "$(jq --arg api "http://$api" '{ptc: {tools: {orders: {file: "orders.json"}, echo: {url: "\($api)/echo"},
        broken: {url: "\($api)/say?status=500"}, slow: {url: "\($api)/say?after=20&body=1"}, flow: {workflow: "flow"}}}} + .' <<<"${1:-{\}}")" \
        --enable-adapter ptc_runner
}

# lisp PROGRAM [JSON_ARGUMENT]...: through the adapter.
lisp() {
    call_adapter ptc_runner.RUN "$(jq -n --arg lisp "$1" '$lisp')" "${@:2}"
}

expect_lisp_error() {
    expect '[.ok, .out.ok]' '[true, false]' && expect ".out.result.error.message | contains(\"$1\")"
}

store_flow() {
    request PUT '/workflows/flow?strict=false' --data-binary "$1"
    expect .ok
}

@test "with no runner set, a second worker evaluates, and is given no private value" {
    start_with_tools
    FIELDS='{"frame": {"n": 2, "_token": "MARK", "deep": {"_key": "MARK", "k": 1}}}' lisp '[(inc data/n) data/_token data/deep]'
    expect '.out | [.ok, .runtime, .status_code, .result, .beam_metrics.reductions > 0]' '[true, "ptc_runner", 200, [3, null, {"k": 1}], true]'
    expect_equal "$(logged 'map(select(.event == "run_start")) | .[1].parent == .[0].trace_id')" true
    lisp '(println "seen") (dissoc {"email" 1} :email)'
    expect '.out | [.prints, (.warnings | length)]' '[["seen"], 1]'
    call_adapter ptc_runner.health
    expect '.out | [.ok, .result.beam_status]' '[true, "running"]'
    lisp '(+ 1 nil)'
    expect '.out | [.ok, .status_code, .result.error.kind]' '[false, 422, "type_error"]'
}

@test "/ptc/run needs the adapter to be enabled and granted" {
    for flags in '' '--enable-adapter ptc_runner --profile sandbox_compute_and_store'; do
        # shellcheck disable=SC2086 # Several words.
        start_service $flags
        post /ptc/run '{"lisp": "1"}'
        expect_refusal 403 POLICY_VIOLATION
        request GET /ptc/run
        expect_status 403
        stop_service
    done
}

@test "a file tool selects rows, and refuses a filter that it cannot apply" {
    start_with_tools
    lisp '[(count (tool/orders)) (map :id (tool/orders {:status "paid"}))]'
    expect '[.out.result, (.out.traces | length)]' '[[2, [2]], 2]'
    lisp '[(tool/orders {:id 1 :via "card"}) (tool/orders {:via "card" :id 1})]'
    expect .out.result '[[], []]'
    lisp '(tool/orders {:stauts "paid"})'
    expect_lisp_error "no row has 'stauts'"
    lisp '(tool/other)'
    expect .out.result.error.kind '"unknown_tool"'
}

@test "a URL tool gets its arguments once, behind the firewall, and its host stays closed to http" {
    start_with_tools
    lisp '(:body (tool/echo {:user-id 7 "_note" "MARK"}))'
    expect '.out.result | fromjson' '{"user_id": 7}'
    expect .withheld '["arguments._note"]'
    lisp '(tool/broken)'
    expect_lisp_error "http status error: 500"
    fetch GET "http://$api/echo"
    expect_adapter_error "blocked by allowlist"
    expect_equal "$(seen api length)" 2
}

@test "a workflow tool runs under the caller's grant" {
    start_with_tools
    lisp '(tool/flow {:n 4})'
    expect_lisp_error "stored no workflow"
    store_flow 'L1: R queue.Put "q" n ->id X twice mul n 2 J twice'
    lisp '(tool/flow {:n 4})'
    expect .out.result 8
    FIELDS='{"policy": {"forbidden_adapters": ["queue"]}}' lisp '(tool/flow {:n 4})'
    expect_lisp_error policy_violation
    request GET /queues/q
    expect .length 1
}

@test "what the firewall removes at any depth of nesting is listed in the outermost reply" {
    start_with_tools
    store_flow 'L1: R queue.Put "q" {"_inner": 1, "n": 2} ->id J 1'
    lisp '(tool/flow {"_outer" 1})'
    expect '[.out.result, .withheld]' '[1, ["arguments._outer", "message._inner"]]'
    lisp '{:withheld ["nothing"]}'
    expect '[.out.ok, has("withheld")]' '[true, false]'
}

@test "subagent_budget, the profile's cap and max_adapter_calls each bound tool calls" {
    start_with_tools '{"limits": {"max_subagent_budget": 3}}'
    lisp '(count (map (fn [_] (tool/echo)) (range 2)))' null 2
    expect .out.result 2
    for budget in 0 2 99 null; do
        lisp '(count (map (fn [_] (tool/echo)) (range 4)))' null $budget
        expect_lisp_error subagent_budget
    done
    expect_equal "$(seen api length)" $((2 + 0 + 2 + 3 + 3))
    FIELDS='{"limits": {"max_adapter_calls": 2}}' lisp '[(tool/echo) (tool/echo)]'
    expect_lisp_error max_adapter_calls
}

@test "a workflow and a program that call each other stop at max_nesting, with one worker for each depth" {
    start_with_tools '{"quota": {"concurrent_runs": 1}, "max_workers": 1}'
    store_flow 'L1: R ptc_runner.RUN "(tool/flow {})" ->inner J inner'
    lisp '(tool/flow {})'
    expect '.out | tostring | contains("max_nesting exceeded")'
    expect_equal "$(logged 'map(select(.event == "run_start")) | length')" 4
    expect_still_serving
}

@test "the caller's deadline ends the program and its tool call" {
    start_with_tools
    for program in '(tool/slow)' '(loop [] (recur))'; do
        FIELDS='{"limits": {"max_time_ms": 300}}' lisp "$program"
        expect '.error_structured.code == "RUNTIME_MAX_TIME" or .out.result.error.kind == "timeout"'
    done
    is_idle() {
        (($(logged 'map(select(.verdict and .event != "adapter_call")) | length') == 4))
    }
    eventually is_idle
    assert_no_trouble
}

@test "tools and stored workflows are each tenant's own" {
    echo '{"secret": 1}' >"$WORK/data.json"
    add_tenant acme '{"ptc": {"tools": {"data": {"file": "../data.json"}, "flow": {"workflow": "flow"}}}}'
    add_tenant beta '{"ptc": {"tools": {"flow": {"workflow": "flow"}}}}'
    start_with_tenants --enable-adapter ptc_runner
    as acme
    store_flow 'L1: J 1'
    post /ptc/run '{"lisp": "[(tool/data) (tool/flow)]"}'
    expect .result '[{"secret": 1}, 1]'
    as beta
    for tool in data flow; do
        post /ptc/run "{\"lisp\": \"(tool/$tool)\"}"
        expect_status 422
    done
}
