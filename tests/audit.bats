#!/usr/bin/env bats
# POST /audit: annotations, what each runner is sent, and flows from private variables.
# shellcheck disable=SC2016,SC2034 # Dollars in single quotes are AINL's and jq's; the helpers read WORK.

load helpers

setup() {
    WORK=$BATS_TEST_TMPDIR
    start_service --profile operator_full
}

# audit [FIELDS] <SOURCE
audit() {
    post /audit "$(jq -Rsc --argjson fields "${1:-{\}}" '{code: ., strict: false} + $fields')"
    expect .ok
}

# expect_flows TEXT...: each is "LINE:NAME ... > LINE:ADAPTER BY".
expect_flows() {
    expect_equal "$(jq -r '.flows[] | "\(.path | map("\(.line):\(.name)") | join(" ")) > \(.line):\(.adapter) \(.by)"' <<<"$BODY" | sort)" \
        "$(printf '%s\n' "$@" | sort)"
}

@test "each call to a runner or model is listed with its constants, and the names that it is sent" {
    audit '{"frame": {"input": 1, "_hidden": 2}}' <<'END'
L1:
  Set program "(+ 1 \"2\")"
  R ptc_runner run program "{a :int}" ->first # signature: {a :float}
  R llm_query.query program ->answer
  # signature: {b :str}
  R ptc_runner.RUN (get answer "result.lisp") ->_second
  R llm.COMPLETION "hi"
  R ptc_runner health
  R http.GET "https://example.com"
END
    expect .annotations '{"3": "{a :float}", "5": "{b :str}"}'
    expect .calls '[
        {"adapter": "ptc_runner", "verb": "RUN", "file": "<code>", "line": 3, "label": "1", "lisp": "(+ 1 \"2\")",
         "signature": "{a :int}", "sees": ["input", "program"]},
        {"adapter": "llm_query", "verb": "QUERY", "file": "<code>", "line": 4, "label": "1", "sees": ["input", "program", "first"]},
        {"adapter": "ptc_runner", "verb": "RUN", "file": "<code>", "line": 6, "label": "1", "signature": "{b :str}",
         "sees": ["input", "program", "first", "answer"]},
        {"adapter": "llm", "verb": "COMPLETION", "file": "<code>", "line": 7, "label": "1", "sees": []},
        {"adapter": "ptc_runner", "verb": "HEALTH", "file": "<code>", "line": 8, "label": "1", "sees": []}]'
    expect '[.flows, .approximate, .truncated]' '[[], false, false]'
}

@test "calls through built-in modules and fanout are laid to the author's line" {
    audit <<'END'
include modules/common/ptc_run.ainl as run
include modules/common/ptc_parallel.ainl as all
include modules/common/recovery_loop.ainl as again
L1:
  Set ptc_run_lisp "1"
  Call run/ENTRY
  Set ptc_run_lisp "2"
  Set ptc_run_signature ":int"
  Call run/ENTRY
  Set ptc_parallel_calls_json "[{\"lisp\": \"3\"}, {\"lisp\": \"4\", \"signature\": \":any\"}]"
  Call all/ENTRY
  Set ptc_parallel_calls_json $unknown
  Call all/ENTRY
  Set ptc_recovery_lisp "5"
  Call again/ENTRY
  R fanout.ALL [["core", "add", 1, 2], ["ptc_runner", "run", "6"], ["llm_query", "run", unknown]]
  R fanout.ALL "[[\"ptc_runner\", \"run\", \"7\"]]"
  R fanout.ALL unknown
END
    expect '[.calls[] | [.line, .adapter, .plan, .lisp, .signature] | map(values) | join(" ")]' '["6 ptc_runner 1",
        "9 ptc_runner 2 :int", "11 ptc_runner 0 3", "11 ptc_runner 1 4 :any", "13 ptc_runner 0", "15 ptc_runner 5",
        "16 ptc_runner 1 6", "16 llm_query 2", "17 ptc_runner 0 7", "18 fanout"]'
    expect '.calls[0] | [.via, .sees]' '["modules/common/ptc_run.ainl", ["ptc_run_lisp"]]'
    expect .flows '[]'
}

@test "the examples leak nothing, and their programs are found" {
    local name
    for name in ptc_integration_example:1 hybrid_order_processor:3 price_monitor:3; do
        audit <"$ROOT/examples/ptc/${name%:*}.ainl"
        expect '[.flows, (.calls | length), all(.calls[]; .lisp and .signature)]' "[[], ${name#*:}, true]"
    done
}

@test "a flow is followed through copies, expressions, loops, calls and includes" {
    audit '{"modules": {"m.ainl": "LENTRY:\n  X wrapped concat \"<\" item\n  J wrapped\nLEXIT_OK: J 1"}}' <<'END'
include m.ainl
L1:
  Set _key "k"
  Set copies [1, _key]
  Loop copies item ->L2 ->L3
L2:
  Call m/ENTRY ->text
  J null
L3:
  R http.POST url {a: text}
  R fanout.ALL [["http", "GET", url], ["queue", "PUT", "q", $_input]]
END
    expect_flows '3:_key 4:copies 5:item 2:wrapped 7:text > 10:http argument' '11:_input > 11:queue argument'
    expect '.flows[0] | [.variable, .verb, .file, .path[3].file]' '["_key", "POST", "<code>", "m.ainl"]'
}

@test "a copy reaches a runner in the context, unless it is under a private key" {
    audit <<'END'
L1:
  Set _key "k"
  Set safe {_key: _key, name: "n"}
  X name get safe "name"
  R ptc_runner.RUN "1"
  Set text (core.stringify safe)
  R ptc_runner.RUN "1"
  R llm.COMPLETION "hi"
END
    expect_flows '2:_key 3:safe 6:text > 7:ptc_runner context'
}

@test "a value that was replaced, comes later, or goes to another caller is no flow" {
    audit <<'END'
main:
  R http.GET late
  late = _key
  reused = _key
  reused = "public"
  R http.GET reused
  if choice:
    branch = _key
    out 1
  else:
    R http.GET branch
  R http.GET branch
  argument = _key
  Call Lwrap ->secret
  argument = 1
  Call Lwrap ->plain
  R http.GET plain
  body = {}
  R http.POST url body
  X body put body "key" _key
  R http.POST url body
Lwrap:
  J [argument]
END
    expect_flows '3:_key 20:body > 21:http argument'
}

@test "a flow is found round a loop, through a shared dict, a handler and recursion" {
    audit <<'END'
L1:
  Set _key "k"
  While more ->Lturn ->Lshared
Lturn:
  R http.GET c
  Set c b
  Set b _key
  J null
Lshared:
  Set inner {}
  Set outer [inner]
  X inner put inner "k" _key
  R http.POST url outer
  Set held _key
  R core.DIV 1 0
  Err ->Lhandler
  Set held 0
  J 1
Lhandler:
  R queue.PUT "errors" held
END
    expect_flows '2:_key 7:b 6:c > 5:http argument' '2:_key 12:inner 11:outer > 13:http argument' '2:_key 14:held > 20:queue argument'
    expect .approximate false
    audit <<<$'L1:\nR http.GET b\nSet b a\nSet a _key\nIf more ->L1'
    expect_flows '4:_key 4:a 3:b > 2:http argument'
    expect .approximate true
}

@test "programs with exponentially many ways through, or very many calls, get a whole answer" {
    audit < <(for i in {1..60}; do echo "L$i: Set v$i [v$((i - 1)), v$((i - 1))] If c ->L$((i + 1)) ->L$((i + 1))"; done
        echo 'L61: Set v0 _key R http.POST url v60')
    expect '[.approximate, .flows[].line]' '[true, 61]'
    audit < <(echo L1:; printf 'R ptc_runner.RUN "1" ->r%d\n' {1..3000}; echo 'Set copy _key'; echo 'R llm_query.RUN "1"')
    expect '[.truncated, (.calls | length), .flows[-1].line]' '[true, 3001, 3003]'
    audit < <(echo 'L1: Set v0 _key'; for i in {1..500}; do echo "Set v$i v$((i - 1))"; done; printf 'R http.GET v500 %d\n' {1..1100})
    expect '[.truncated, (.flows | length), (.flows[0].path | length, .[-1].name)]' '[true, 1000, 100, "v500"]'
    assert_no_trouble
}

@test "a source that does not compile gets its diagnostics, and no verdict" {
    post /audit '{"code": "include gone.ainl\nL1: J 1"}'
    expect '[.ok, .diagnostics[0].code, has("flows")]' '[false, "AINL_INCLUDE_NOT_FOUND", false]'
}

@test "whatever random programs really leak has been reported" {
    python3 -B "$ROOT/tests/language/properties.py" "$URL" audit_misses_nothing
    assert_no_trouble
}
