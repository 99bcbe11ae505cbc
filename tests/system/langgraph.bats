# The modules that `ainl langgraph` writes, under LangGraph itself and against a running service.
# shellcheck disable=SC2016,SC2034,SC2030,SC2031 # `expect` reads BODY; each test has its own environment; `$name` is AINL's.
bats_require_minimum_version 1.5.0
load ../helpers
load ../cli_helpers
load ../trajectory_helpers

PREFIX=$BUILD/system/langgraph

setup_file() {
    [[ -e $PREFIX/bin/python ]] && return
    command -v micromamba >/dev/null || skip "LangGraph comes from conda-forge, and micromamba is not installed"
    micromamba create --quiet --yes --prefix "$PREFIX" --override-channels --channel conda-forge 'langgraph>=1,<2'
}

# drive MODULE STATE [CONTEXT]: sets BODY.
drive() {
    BODY=$(LANGSMITH_TRACING=false "$PREFIX/bin/python" -B "$BATS_TEST_DIRNAME/langgraph/drive.py" "$@" 3>&-)
}

@test "the bridge runs the example's program with the operator's tools, from source and from a trajectory" {
    local example=$ROOT/examples/ptc/ptc_integration_example.ainl config=$ROOT/examples/ptc/config.json total
    local context='{"task": {"payload": {"status": "pending", "over": 100}}}'
    start_service --enable-adapter ptc_runner --config "$config"
    total=$(jq '[.[] | select(.status == "pending" and .amount > 100) | .amount] | add' "$ROOT/examples/ptc/orders.json")
    ainl 0 langgraph --source "$example" --out bridge.py --server "$URL"
    drive bridge '{}' "$context"
    expect '[.nodes[2], (.ptc_results.ptc_node_1 | .ok, .runtime, .result.total)]' "[\"lisp\", true, \"ptc_runner\", $total]"
    record "$example" --config "$config"
    ainl 0 langgraph --trajectory run.jsonl --out recorded.py
    AINL_SERVER=$URL drive recorded '{}' "$context"
    expect .ptc_results.ptc_node_1.result.total "$total"
    assert_no_trouble
}

@test "its node joins another graph, with a context and a token; a program's failure is a result" {
    add_tenant acme
    start_with_tenants --enable-adapter ptc_runner
    save calls.ainl 'L1:' "  R ptc_runner.RUN '(str \"é\\\\\"\" data/n)' ->r" '  R ptc_runner.RUN "(+ 1 nil)" ->r' '  J r'
    ainl 0 langgraph calls.ainl --out bridge.py
    export AINL_SERVER=$URL
    AINL_TOKEN=token-of-acme drive bridge '{}' '{"n": 7}'
    expect '.ptc_results | [.earlier, .ptc_node_1.result, .ptc_node_2.ok, .ptc_node_2.result.error.kind]' '[true, "é\"7", false, "type_error"]'
    AINL_TOKEN=token-of-acme drive bridge '{}'
    expect '[.nodes[1], .ptc_results.ptc_node_1.result]' '["ptc_runner_bridge", "é\""]'
    AINL_TOKEN=wrong drive bridge '{}'
    expect .reply.code '"UNAUTHORIZED"'
}

@test "with --workflow the node runs all of it, over a Unix socket, and a failure raises" {
    save lib/share.ainl 'LENTRY: J (div $total $people)' 'LEXIT_OK: J "ok"'
    save split.ainl 'include lib/share.ainl' 'L1: Call share/ENTRY ->each J {each: each}'
    ainl 0 langgraph --workflow --source split.ainl --out split.py
    rm -r lib split.ainl
    start_service --listen "unix:$WORK/ainl.sock"
    export AINL_SERVER=unix:$WORK/ainl.sock
    drive split '{"frame": {"total": 10, "people": 4}}'
    expect '[.nodes[1], .out]' '["ainl_workflow", {"each": 2.5}]'
    drive split '{"frame": {"total": 10, "people": 0}}'
    expect '[(.raised | startswith("division by zero")), .reply.error_structured.code]' '[true, "RUNTIME_OP_ERROR"]'
}
