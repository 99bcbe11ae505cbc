# What `ainl langgraph` writes. system/langgraph.bats runs it under LangGraph.
# shellcheck disable=SC2154,SC2016 # `run --separate-stderr` sets stderr; `$name` is AINL's.
bats_require_minimum_version 1.5.0
load helpers
load cli_helpers
load trajectory_helpers

CALLS='.calls | map([.id, .lisp, .signature])'

# constant FILE NAME: sets BODY to the value that Python reads for the module's constant, which must be a literal.
constant() {
    BODY=$(python3 -c '
import ast, json, sys
module = ast.parse(open(sys.argv[1], "rb").read())
[value] = [node.value for node in module.body if isinstance(node, ast.AnnAssign) and node.target.id == sys.argv[2]]
print(json.dumps(ast.literal_eval(value)))' "$@")
}

@test "split, dotted, included and module calls are all found, from source and from a run" {
    save lib/part.ainl 'LENTRY: R ptc_runner.RUN "(+ 3 3)" ->r J r' 'LEXIT_OK: J "ok"'
    save all.ainl 'include lib/part.ainl' 'include modules/common/ptc_run.ainl as one' \
        'include modules/common/ptc_parallel.ainl as many' 'L1:' \
        '  R ptc_runner run "(+ 1 1)" "{total :float}" 5 ->r' '  R ptc_runner.RUN "(+ 2 2)" ->r # signature: {n :int}' \
        '  R ptc_runner health ->r' '  # R ptc_runner run "(comment)" ->r' '  Call part/ENTRY' \
        '  Set ptc_run_lisp "(+ 4 4)"' '  Call one/ENTRY' \
        '  Set ptc_parallel_calls_json [{lisp: "(+ 5 5)", signature: "{a :int}"}, {lisp: "(+ 6 6)"}]' '  Call many/ENTRY' '  J r'
    local calls='[["ptc_node_1", "(+ 1 1)", "{total :float}"], ["ptc_node_2", "(+ 2 2)", "{n :int}"], ["ptc_node_3", "(+ 3 3)", null],
        ["ptc_node_4", "(+ 4 4)", null], ["ptc_node_5", "(+ 5 5)", "{a :int}"], ["ptc_node_6", "(+ 6 6)", null]]'
    ainl 0 langgraph --source all.ainl --json --out bridge.py
    expect "[.ok, .mode, .count, .skipped, ($CALLS)]" "[true, \"source\", 6, [], $calls]"
    expect_equal "$(jq -r .snippet <<<"$BODY")" "$(<bridge.py)"
    constant bridge.py PTC_CALLS
    expect 'map([.id, .lisp, .signature])' "$calls"
    record all.ainl
    ainl 0 langgraph --trajectory run.jsonl --json
    expect "[.mode, ($CALLS)]" "[\"trajectory\", $calls]"
}

@test "AINL 1.8.1's trajectory gives its programs without their quotes" {
    old_leaky_run
    ainl 0 langgraph old.jsonl --json
    lacks SECRET - <<<"$output"
    expect "$CALLS" '[["ptc_node_1", "(str \"a\" data/header)", "{text :string}"]]'
    said 'warning: line 5: this program reads data/'
}

@test "property: any text comes out as the same string, and never as code" {
    python3 - <<'P'
import json, random
rng = random.Random(8)
parts = ['"', "'", '"""', "'''", "\\", "\n", "\r", "\0", "\x1b", "\x0c", "\u2028", "\u202e", "\U0001f600", "\u00e9", "{x}", "#", ")", "\\N"]
texts = ["(" + "".join(rng.choices(parts, k=8)) for _ in range(200)]
json.dump(texts, open("texts.json", "w"))
with open("odd.jsonl", "w") as rows:
    for number, text in enumerate(texts):
        step = {"op": "R", "lineno": number, "adapter": "ptc_runner", "target": "run", "args": [text, text]}
        print(json.dumps({"step_id": number, "operation": "R", "inputs": {"step": step}}), file=rows)
P
    ainl 0 langgraph odd.jsonl --out bridge.py
    lacks $'\e' bridge.py
    constant bridge.py PTC_CALLS
    expect '[map(.lisp), map(.signature)]' "[$(<texts.json), $(<texts.json)]"
}

@test "with no calls there is a comment, and a call that is not known is named" {
    ainl 0 langgraph sum.ainl
    expect_equal "$output" '# No ptc_runner RUN steps detected.'
    save late.ainl 'L1:' '  R ptc_runner.RUN $program ->r' '  J r'
    ainl 0 langgraph late.ainl --json
    expect '[.count, .skipped]' '[0, [{"file": "late.ainl", "line": 2}]]'
    said 'warning: late.ainl:2: this call is left out'
}

@test "--workflow holds the source and its includes, as /capabilities/langgraph says" {
    start_service
    request GET /capabilities/langgraph
    local example
    read -ra example < <(jq -r .cli_example_strict <<<"$BODY")
    save_module "lib/it's.ainl" '\"\"\"'
    save_caller workflow.ainl "\"lib/it's.ainl\""
    ainl 0 "${example[@]:1}"
    constant graph.py WORKFLOW
    expect '[.code, .modules]' "$(jq -n --rawfile code workflow.ainl --rawfile part "lib/it's.ainl" "[\$code, {\"lib/it's.ainl\": \$part}]")"
    post /run "$BODY"
    expect_out '"\"\"\""'
    AINL_TOKEN=SECRET ainl 0 langgraph workflow.ainl --workflow --server "$URL" --label ENTRY --out graph.py
    lacks SECRET graph.py
    constant graph.py DEFAULT_SERVER
    expect . "\"$URL\""
}

@test "nothing is written for a workflow that does not compile, a damaged run, or over the source" {
    save broken.ainl 'L1: J "open'
    echo '{' >damaged.jsonl
    ainl 1 langgraph broken.ainl --out new.py
    ainl 1 langgraph broken.ainl --workflow --out new.py
    said AINL_UNTERMINATED_STRING
    ainl 1 langgraph damaged.jsonl --out new.py
    said damaged.jsonl:1
    [[ ! -e new.py ]]
    ainl 1 langgraph sum.ainl --out sum.ainl
    gives 5 sum.ainl
    refuses 'needs the source' langgraph damaged.jsonl --workflow
    refuses 'only for use with --workflow' langgraph sum.ainl --label 1
}
