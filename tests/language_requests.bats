#!/usr/bin/env bats
# What the worker makes of a request: its fields, the shapes of its replies, IR, graphs, traces and replay.
# shellcheck disable=SC2016 # Dollars and backquotes in single quotes are AINL's and jq's.

load helpers

setup() {
    WORK=$BATS_TEST_TMPDIR
    echo '{"limits": {"max_steps": 2000000, "max_depth": 200000, "max_adapter_calls": 1000,
                      "max_time_ms": 100000, "max_memory_bytes": 268435456}}' >"$WORK/roomy.json"
    start_service --profile "$WORK/roomy.json"
}

# send PATH JQ_PROGRAM: posts what the program builds. `$last` is the previous reply.
send() {
    post "$1" "$(jq -c ". as \$last | $2" <<<"${BODY:-null}")"
}

@test "a body that is not a JSON object is refused with a code" {
    post /run '{"code": '
    expect_refusal 422 BAD_JSON
    post /run '[]'
    expect_refusal 422 BAD_REQUEST
    post /run $'{"code": "\xff"}'
    expect_refusal 400 BAD_JSON
    post /run "$(printf '[%.0s' {1..1001})"
    expect_refusal 400 TOO_DEEP
}

@test "a missing or mistyped field is named, and null means absent" {
    post /run '{}'
    expect_error BAD_REQUEST "either 'code' or 'ir'"
    run_code 'L1: J 1' '{"frame": [1]}'
    expect_error BAD_REQUEST "'frame' must be a dict"
    run_code 'L1: J 1' '{"modules": {"a.ainl": 1}}'
    expect_error BAD_REQUEST a.ainl
    run_code 'L1: J 1' '{"frame": null, "ir": null, "replay_artifact_id": "r1", "unknown": 1}'
    expect '[.out, .label, .replay_artifact_id, .ir_version]' '[1, "1", "r1", "1.0.0"]'
}

@test "a failed run says where it started, and which runtime it met" {
    run_code $'L1: J 1\nL2: Call L3 J 1\nL3: J (div 1 0)' '{"label": "L2"}'
    expect '[.ok, .label, .error_structured.label, .runtime_version]' '[false, "2", "3", "1.8.0"]'
    run_code 'L1: J "'
    expect '[.ok, has("label"), .runtime_version]' '[false, false, "1.8.0"]'
}

@test "files as people save them run alike, or are told what is wrong" {
    run_code $'\xef\xbb\xbff:\r\n\tif 1 < 2:\r\n\t\tcafé = "é"\r\n\tout café'
    expect_out '"é"'
    run_code $'L1:\r  J 1\r'
    expect_error COMPILE_ERROR 'CR alone'
    run_code $'L1: Set a 1\r  J a\r\n'
    expect_error COMPILE_ERROR 'CR alone'
    post /run '{"code": "L1: J 1\r"}'
    expect_out 1
    post /run '{"code": "L\u00001\u0000:\u0000\n\u0000"}'
    expect_error COMPILE_ERROR UTF-16
    post /run '{"code": "L1:\n\u00a0\u00a0J 1"}'
    expect_error COMPILE_ERROR 'no-break space'
}

@test "a failure names its file, line, columns and stack" {
    run_code $'include m.ainl\nL1: Call m/ENTRY J 1' '{"modules": {"m.ainl": "LENTRY:\n  Set é 1\n  J (add é (div 1 0))"}}'
    expect '.error_structured | [.label, .step_index, .op, .stack]' '["m/ENTRY", 1, "J", ["1", "m/ENTRY"]]'
    expect .error_structured.data '{"cause_type": "ZeroDivisionError", "cause_message": "division by zero",
        "file": "m.ainl", "lineno": 3, "source": "  J (add é (div 1 0))", "col_start": 11, "col_end": 20}'
}

@test "a diagnostic has its place, and a missing include the paths that were tried" {
    send /validate '{code: "include a.ainl\ninclude ../b.ainl\nL1: R core.CONCTA 1", source_name: "app/w.ainl"}'
    expect '[.diagnostics[].include_candidates]' '[["app/a.ainl", "a.ainl", "modules/a.ainl"], ["b.ainl", "../b.ainl"], null]'
    expect '.diagnostics[2]' '{"code": "AINL_UNKNOWN_VERB", "message": "unknown verb `core.CONCTA`", "severity": "error",
        "label_id": "1", "node_id": "n1", "file": "app/w.ainl", "lineno": 3, "source": "L1: R core.CONCTA 1",
        "span": {"line": 3, "col_start": 6, "col_end": 17}, "suggestion": "did you mean `CONCAT`?"}'
    expect '[.ok, (.errors | length), .warnings]' '[false, 3, []]'
}

@test "a huge line is shown around its problem, and diagnostics stop at a number" {
    send /validate '{code: ("L1: " + "Set a 1 " * 1000 + "J gone")}'
    expect '.diagnostics[0] | .source[.span.col_start - .source_offset:]' '"gone"'
    send /validate '{code: ("L1:\n" + "Sett\n" * 600)}'
    expect '[(.errors | length), .diagnostics_truncated]' '[500, true]'
}

@test "a refusal lists every violation with its step" {
    run_code $'L1: QueuePut q 1 CacheGet c "k" J 1' '{"policy": {"forbidden_adapters": ["queue", "cache"]}}'
    expect_status 403
    expect '[.detail.error, (.detail.policy_errors[].data | [.node_id, .adapter, .lineno])]' \
        '["policy_violation", ["n1", "queue", 1], ["n2", "cache", 1]]'
}

@test "what IR claims about its effects is not believed" {
    send /compile '{code: "L1: R queue.PUT \"q\" 1 J 1"}'
    send /run '{ir: ($last.ir | .labels["1"].nodes[0] += {op: "Set", effect: "pure", effect_tier: "pure"}),
                policy: {forbidden_effects: ["io"]}}'
    expect_status 403
}

@test "hand-made IR runs, with any JSON as an operand" {
    send /run '{ir: {labels: {go: {steps: [{op: "X", dst: "a", fn: "push", args: [[1], "007"]}, {op: "J", var: "a"}]}}}}'
    expect_out '[1, 7]'
}

@test "unsound IR is refused or stopped" {
    local node='{id: "a", data: {op: "Set", name: "x", ref: 1}}'
    send /run '{ir: {}}'
    expect_error COMPILE_ERROR labels
    send /run '{ir: {labels: {"1": {steps: [{op: "Set", name: "c", ref: "(core.gt"}]}}}}'
    expect_error COMPILE_ERROR 'send the source'
    send /run "{ir: {labels: {go: {entry: \"a\", nodes: [$node], edges: [{from: \"a\", to: \"b\", port: \"next\"}]}}}}"
    expect_error COMPILE_ERROR 'has no node'
    send /run "{ir: {labels: {go: {entry: \"a\", nodes: [$node], edges: [{from: \"a\", to: \"a\", port: \"next\"}]}}}}"
    expect_error RUNTIME_GRAPH_EXEC_GUARD
    send /run '{ir: {services: {tool_surface: {adapter_allow: ["core"]}},
                     labels: {go: {steps: [{op: "R", adapter: "core.NOOP"}, {op: "R", adapter: "queue.LEN", target: "q"}]}}}}'
    expect_error RUNTIME_TOOL_PATCH_DENY step=1
}

@test "a graph shows the edges, and a tenant's text stays text" {
    local code='"L1: If \"<b>\" ->L2\nL2: J \"]\""'
    send /compile "{code: $code, graph: \"mermaid\"}"
    expect '.graph | split("\n") | [.[2], .[5], .[7]]' \
        '["    n0_1{\"If #34;#60;b#62;#34; -#62;L2\"}", "    n1_1[\"J #34;#93;#34;\"]", "  n0_1 -->|then| n1_1"]'
    send /compile "{code: $code, graph: \"dot\"}"
    expect '.graph | [contains("n0_1 -> n1_1 [label=\"then\"]"), contains("<b>")]' '[true, false]'
    send /compile "{code: $code, graph: \"svg\"}"
    expect_error BAD_REQUEST mermaid
}

@test "a trace and a trajectory follow the run, retries and handlers too" {
    run_code $'L1: Set a 1 X b div a 0 Retry 1 0 Err ->L2\nL2: If a ->L3\nL3: J 5' '{"trace": true, "trajectory": true}'
    expect '.trace[0] | del(.duration_ms)' '{"label": "1", "op": "Set", "step": 0, "lineno": 1, "out": 1, "node_id": "n1",
        "frame_keys": ["_run_id", "a"], "port_taken": "next", "edge_taken": {"port": "next", "to_kind": "node", "to": "n2"}}'
    expect '.trace | [.[1].retry_attempt.attempt, .[2].handler, .[3].out, .[4].branch.port]' '[1, "2", 5, "then"]'
    expect '[.trajectory[] | [.step_id, .operation, .outcome]]' \
        '[[0, "Set", "success"], [1, "X", "fail"], [2, "J", "success"], [3, "If", "success"]]'
    expect '.trajectory[0].inputs' '{"node_id": "n1", "step": {"op": "Set", "lineno": 1, "name": "a", "ref": "1"}, "reads": []}'
}

@test "private values are masked in traces and kept out of errors" {
    run_code 'L1:
                Set _key "hunter2"
                Set header (concat "Bearer " _token)
                Set user {name: "shown", deep: [{_pin: "hunter2"}]}
                X pin get user "deep.0._pin"
                Call L2
                R core.INT _token
              L2: J _key' '{"frame": {"_token": "hunter2"}, "trace": true, "trajectory": true}'
    expect_error RUNTIME_OP_ERROR
    expect '[tojson | contains("hunter2"), contains("shown")]' '[false, true]'
}

@test "what an adapter makes of a private value is masked, in later steps and in its errors too" {
    run_code 'L1:
                R fanout.ALL [["core", "ECHO", _t]] ->echoes
                Set box {}
                X same put box "k" (get echoes 0)
                Set copy box
                Call L2 ->returned
                Set both [returned, _call_result]
                Call L3 ->why
                Set echoes [why]
                Loop echoes item ->L5 ->L6
              L2: J copy
              L3: R fanout.ALL [["core", _t]] Err ->L4
              L4: J (concat "failed: " _error)
              L5: J [item]
              L6: Set last _loop_last Set copy "pub" Set shown (concat copy "lic") J 1' \
        '{"frame": {"_t": "hunter2"}, "strict": false, "trace": true, "trajectory": true}'
    expect_out 1
    expect '[.trace, .trajectory | tojson | contains("hunter2"), contains("public")]' '[false, true, false, true]'
}

@test "a store's answers are masked once it has been given a private value, and so is a dict that a failed step changed" {
    run_code 'L1:
                R cache.SET "k" "before"
                R cache.GET "k"
                R memory.PUT "ops" "k" "1" {v: "elsewhere"}
                R cache.SET "k" _t
                CacheGet c "k"
                R cache.GET "k" ->back
                Set rows [{score: 1, v: back}]
                R core.FILTER_HIGH_SCORE "rows"
                R fanout.ALL [["queue", "PUT", "q", _t]]
                R fanout.ALL [["queue", "GET", "q"]]
                R memory.GET "ops" "k" "1"
                Set box {}
                X n add (put box "k" _t) 1
                Err ->L2
              L2: J box' '{"frame": {"_t": "hunter2"}, "trace": true, "trajectory": true}'
    expect '[.trace, .trajectory | tojson | contains("hunter2")]' '[false, false]'
    expect '[.trace[].out | strings] | map(select(. == "before")) | length' 1
    expect '.trace | map(select(.lineno == 12))[0].out | tojson | contains("elsewhere")'
}

@test "a private value stays masked in a file's text, behind a computed name, and in a dict that a While's test changes" {
    local code rows='X rows arr (obj "score" 9 "t" _t) Set n "rows"'
    for code in 'R fs.WRITE "a" d R fs.READ "a"' "$rows R core.FILTER_HIGH_SCORE n" "$rows X x core.filter_high_score n" \
        "$rows R fanout.ALL [[\"core\", \"FILTER_HIGH_SCORE\", n]]" \
        $'Set e {} Set x 1 Set i 0 While (lt (len (put e "k" x)) (sub 3 i)) ->L2 ->L3\nL2: Set x _t X i add i 1\nL3: Set z e'; do
        run_code "L1: $code" '{"frame": {"_t": "hunter2", "d": {"_k": "hunter2"}}, "trace": true, "trajectory": true}'
        expect '[.ok, (.trace, .trajectory | tojson | contains("hunter2"))]' '[true, false, false]'
    done
    run_code 'L1: R fs.WRITE "a" {k: "shown"} R fs.READ "a"' '{"trace": true}'
    expect '.trace[1].out | contains("shown")'
}

@test "frame_keys follows a loop's item in and out" {
    run_code $'L1: Loop [1] i ->L2 ->L3\nL2: J null\nL3: Set a 1 Set a 2' '{"trace": true}'
    expect '[.trace[].frame_keys[1:]]' '[["i"], ["a"], ["a"], ["a"]]'
}

@test "an empty source is called empty" {
    run_code $' \n'
    expect_error RUNTIME_LABEL_NOT_FOUND
    expect '.error | startswith("the source is empty")'
}

@test "a trace stops at a size, and the run goes on" {
    run_code $'L1: Set a [] Loop (core.range 3000) i ->L2 ->L3\nL2: X a push a i\nL3: J (len a)' \
        '{"trace": true, "limits": {"max_memory_bytes": 8000000}}'
    expect '[.out, .trace_truncated]' '[3000, true]'
}

@test "a replay repeats the clock, uuids, the run's id and failed calls, and touches no adapter" {
    local code='"L1: R core.UUID ->u QueuePut jobs u ->id Call L2 ->why J [u, id, why, (core.uuid), (core.now), _run_id]\n" +
                "L2: R fs.READ \"x\" Err ->L3\nL3: J _error"'
    send /run "{code: ($code), strict: false, record_calls: true}"
    local first
    first=$(jq .out <<<"$BODY")
    send /run "{code: ($code), strict: false, replay_log: \$last.adapter_calls, adapters: {enable: []}}"
    expect_out "$first"
    run_code 'L1: R queue.LEN "jobs" ->n J n'
    expect_out 1
}

@test "a recording in upstream's form replays, and one that does not fit is told so" {
    local code='L1: R core.NOW ->t X day core.iso QueuePut q 1 R queue.LEN "7" ->n J [t, n]'
    local now='{"adapter": "core", "target": "NOW", "args": [""], "result": 5}'
    run_code "$code" "{\"replay_log\": [$now, {\"adapter\": \"queue\", \"target\": \"LEN\", \"args\": [7], \"result\": 9}]}"
    expect_out '[5, 9]'
    run_code "$code" "{\"replay_log\": [$now, {\"adapter\": \"queue\", \"target\": \"LEN\", \"args\": [\"z\"], \"result\": 9}]}"
    expect_error RUNTIME_ADAPTER_ERROR 'replay mismatch: call 2'
    run_code "$code" "{\"replay_log\": [$now]}"
    expect_error RUNTIME_ADAPTER_ERROR 'replay exhausted'
}

@test "a run that is out of time keeps its trace and recording, and replays to the same end" {
    local request='code: "L1: R core.ID 1 R core.SLEEP 60000", strict: false'
    send /run "{$request, trace: true, record_calls: true, limits: {max_time_ms: 500}}"
    expect '[.error_structured | .code, .step_index] + [(.trace | length), .adapter_calls[1].error_code]' \
        '["RUNTIME_MAX_TIME", 1, 1, "RUNTIME_MAX_TIME"]'
    send /run "{$request, replay_log: \$last.adapter_calls}"
    expect_error RUNTIME_MAX_TIME
}

@test "time holds inside a walk over shared values" {
    run_code $'L1: Set a [1] Set b [1] Loop (core.range 60) i ->L2 ->L3\nL2: Set a [a, a] Set b [b, b]\nL3: J (eq a b)' \
        '{"limits": {"max_time_ms": 300}}'
    expect_error RUNTIME_MAX_TIME
}

@test "a result too large to send is an error" {
    run_code 'L1: J (mul "x" 70000000)'
    expect_error REPLY_TOO_LARGE
}

@test "lists, dicts and strings of 100,000 items are built within the usual memory" {
    run_code 'L1: Set list [] Set dict {} Set text "" Set state {part: {}} Loop (core.range 100000) i ->L2 ->L3
              L2: X list push list {id: i} X dict put dict i i X text concat text "ab" X state put state "part.items" list
              L3: J [(len list), (len dict), (len text), (get state "part.items.99999.id")]' \
        '{"limits": {"max_frame_bytes": 50000000}}'
    expect_out '[100000, 100000, 200000, 99999]'
}

@test "a frame that outgrows its limit in a long run is noticed" {
    run_code $'L1: Set a [] Loop (core.range 30000) i ->L2 ->L3\nL2: X a push a 1\nL3: J 1' '{"limits": {"max_frame_bytes": 89000}}'
    expect_error RUNTIME_MAX_FRAME_BYTES
}

@test "garbage is reclaimed, even by a loop whose body is empty" {
    run_code $'L1: While (mul "x" 100000) ->L2 ->L2 limit=500\nL2:' '{"limits": {"max_memory_bytes": 4000000}}'
    expect_error RUNTIME_WHILE_LIMIT
}

@test "deep recursion does not use the C stack" {
    run_code $'L1: Set n 0 Call L2 ->r J r\nL2: X n add n 1 If n<150000 ->L2 ->L3\nL3: J n'
    expect_out 150000
}

@test "source size, nesting and includes have limits" {
    send /run '{code: ("L1: J " + "[" * 200 + "]" * 200 + " " * 4000000)}'
    expect .ok
    BODY=null
    send /run '{code: ("L1: J " + "[" * 201 + "]" * 201), strict: false}'
    expect_error COMPILE_ERROR 'nest more than 200'
    send /run '{code: ("L1: J 1" + " " * 4200000)}'
    expect_error COMPILE_ERROR 'the limit is'
    send /run '{code: ("f:\n" + ([range(201) | " " * (. + 1) + "if 1:\n"] | add)), strict: false}'
    expect_error COMPILE_ERROR 'nest more than 200'
    local chain='def chain(n; text): {code: "include 0\nL1: J 1", strict: false,
                     modules: (([range(n) | {key: tostring, value: (. + 1 | text)}] | from_entries) + {(n | tostring): ""})};'
    send /run "$chain"' chain(31; "include \(.)")'
    expect_out 1
    send /run "$chain"' chain(32; "include \(.)")'
    expect_error COMPILE_ERROR 'nest more than 32'
    send /run "$chain"' chain(30; "include \(.) as a\ninclude \(.) as b")'
    expect_error COMPILE_ERROR '1000 times'
}

@test "an adapter that lacks its store or setting is not offered, and earns a warning" {
    request GET /capabilities
    expect '.adapters | [has("cache"), has("fanout"), has("llm")]' '[true, true, false]'
    stop_service
    start_service --no-store --enable-adapter llm --profile operator_full
    request GET /capabilities
    expect '.adapters | keys' '["core", "fanout"]'
    post /validate '{"code": "L1: R cache.GET \"k\" ->v J v"}'
    expect '[.ok, .diagnostics[].code]' '[true, "AINL_ADAPTER_UNAVAILABLE"]'
}

@test "a trajectory's rows name what they read and change, and the loops that they are in" {
    run_code $'L1: Set d {} Loop _rows row ->L2 ->L3\nL2: X e arr (put d word row) $gone row J null\nL3: J 1' \
        '{"trajectory": true, "frame": {"_rows": [1]}}'
    expect '.trajectory[1].inputs | del(.step, .node_id)' \
        '{"reads": ["d", "row", "gone"], "changes": ["d"], "loops": [{"item": "row", "reads": ["_rows"], "lineno": 1}]}'
    expect '.trajectory[-1].inputs | del(.step, .node_id)' '{"reads": []}'
}

@test "/compile lists the inputs that comments declare, and those that nothing assigns" {
    post /compile "$(jq -Rs '{code: ., strict: false}' <<'END'
# frame: url: string
# frame: options - an optional dict
f:
  in: url count
  total = (add count extra 1 null _error)
  R cache.GET text $key
  out total
END
    )"
    expect '[.frame_hints[] | join(" ")]' \
        '["url string comment", "options any comment", "count any inferred", "extra any inferred", "key any inferred"]'
}

@test "of too many undefined names, the first are kept" {
    post /validate "$(printf 'Set a $gone%.0s\n' {1..600} | jq -Rs '{code: "L1:\n\(.)J a"}')"
    expect '[.diagnostics_truncated, .diagnostics[0].lineno, .diagnostics[-1].lineno]' '[true, 2, 501]'
}

@test "with no host allowed, the warning about http names the settings" {
    stop_all
    start_service --profile operator_full --enable-adapter http
    post /validate '{"code": "L1: R http.GET \"https://example.com\" ->r J r"}'
    expect '.warnings | tojson | contains("--http-allow-host") and contains("allow_hosts")'
}

@test "a CacheSet whose ttl_s is not an integer earns a warning" {
    send /validate '{code: "L1: Set t 5\nCacheSet c \"k\" 1 t\nCacheSet c \"k\" 1 5\nCacheSet c \"k\" 1\nJ 1", strict: false}'
    expect '[.diagnostics[] | select(.code == "AINL_BAD_LIMIT").lineno]' '[2]'
}

@test "a literal URL whose host or port is not listed earns a warning" {
    stop_all
    start_service --profile operator_full --http-allow-host '*.example.org' --http-allow-host '[::1]:81'
    local code='["https://API.example.org./a", "HTTP://b.example.org:443?x=/", "http://[::1]:81#", "http://u@a.example.org", "nothing",
                 "https://example.org/.example.org", "http://a.example.org:81", "http://[::1]"]
                | "L1:\n" + (map("R http.GET \"\(.)\"\n") | add) + "R http.GET url\nR http get https://c.test\nJ 1"'
    send /validate "{code: ($code)}"
    expect '[.ok, (.diagnostics | map(.code) | unique), [.diagnostics[].lineno]]' '[true, ["AINL_HOST_NOT_ALLOWED"], [7, 8, 9, 11]]'
    send /validate "{code: ($code), adapters: {http: {allow_hosts: [\"api.example.org\"]}}}"
    expect '[.diagnostics[] | select(.message | contains("request")).lineno]' '[3, 4]'
}

@test "a call that was refused is told from one that failed, in a replay too" {
    local code
    stop_all
    start_service --profile operator_full --http-allow-host listed.test
    for code in 'R http.GET "http://127.0.0.1:1"' 'R redis.GET "k"' 'R fanout.ALL [["redis", "GET"]]'; do
        run_code "L1: $code" '{"trajectory": true, "record_calls": true}'
        expect '[.error_structured | .code, .data.denied] + [.trajectory[0].output.denied]' '["RUNTIME_ADAPTER_ERROR", true, true]'
        run_code "L1: $code" "$(jq '{replay_log: .adapter_calls}' <<<"$BODY")"
        expect .error_structured.data.denied
    done
    run_code 'L1: R cache.GET'
    expect '.error_structured | [.code, (.data | has("denied"))]' '["RUNTIME_ADAPTER_ERROR", false]'
}

@test "a call that is too large because of the frame says so" {
    stop_all
    start_service --profile operator_full --enable-adapter ptc_runner
    run_code 'L1: X big mul "x" 22000000 R ptc_runner.RUN "1" ->r J r'
    expect '.error | contains("sends the whole frame as its context")'
}
