# `ainl mcp`, on the wire. system/mcp.bats drives it with the official client.
# shellcheck disable=SC2154,SC2016,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY; `$name` is AINL's or jq's.
bats_require_minimum_version 1.5.0
load helpers
load cli_helpers
load trajectory_helpers

META='"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}'
ALL='ainl_validate ainl_compile ainl_capabilities ainl_run ainl_ptc_run ainl_ptc_health_check ainl_ptc_signature_check ainl_trace_export ainl_ptc_audit'

# ask ID METHOD [MEMBERS]: adds a request to those for the next `serve`.
ask() {
    echo "{\"jsonrpc\":\"2.0\",\"id\":\"$1\",\"method\":\"$2\",\"params\":{$META${3:+,${3//$'\n'/}}}}" >>"$WORK/requests"
}

# call ID TOOL ARGUMENTS
call() {
    ask "$1" tools/call "\"name\":\"ainl_$2\",\"arguments\":$3"
}

# serve [OPTION]...: one session. Sets BODY to an object with, under each id, a tool's result or else the response.
serve() {
    ainl 0 mcp "$@" <"$WORK/requests"
    rm "$WORK/requests"
    BODY=$(jq -sc 'map({key: (.id // "none" | tostring), value: (.result.structuredContent // .)}) | from_entries' <<<"$output")
}

# offers NAMES [OPTION]...
offers() {
    ask list tools/list
    serve "${@:2}"
    expect '.list.result.tools | map(.name) | join(" ")' "\"$1\""
}

@test "the current protocol needs no handshake, and names its versions to a client that has another" {
    ask found server/discover
    ask list tools/list
    call sum run '{"path": "sum.ainl"}'
    META=${META/2026-07-28/2099-01-01} ask future tools/list
    META='"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}' ask partial tools/list
    META='"_meta":{}' ask early tools/list
    serve
    expect '.found.result | [.resultType, .supportedVersions[0], .capabilities, ._meta[].name, .cacheScope]' \
        '["complete", "2026-07-28", {"tools": {}}, "ainl", "private"]'
    expect '.list.result | [.ttlMs, (.tools | all(.description and .inputSchema.type == "object"))]' '[0, true]'
    expect '[.future, .partial, .early] | map(.error.code)' '[-32022, -32602, -32602]'
    expect '.future.error.data == {requested: "2099-01-01", supported: .found.result.supportedVersions}'
    BODY=$(grep '"id":"sum"' <<<"$output")
    expect '.result | [.resultType, .isError, (.content[0].text | fromjson) == .structuredContent, .structuredContent.out]' \
        '["complete", false, true, 5]'
}

@test "initialize agrees on an earlier version" {
    for version in 2024-11-05 2025-06-18 2026-07-28 1999; do
        META="\"protocolVersion\":\"$version\"" ask $version initialize
    done
    echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >>"$WORK/requests"
    printf '%s\r\n' '{"jsonrpc":"2.0","id":1,"method":"ping"}' '' '{"jsonrpc":"2.0","id":2,"method":"tools/list"}' >>"$WORK/requests"
    serve
    expect '[.[].result.protocolVersion | values]' '["2024-11-05", "2025-06-18", "2025-11-25", "2025-11-25"]'
    expect '[length, .["1"].result, (.["2"].result | keys)]' '[6, {}, ["tools"]]'
}

@test "a bad message gets an error, and the session goes on" {
    {
        printf '%s\n' '{"jsonrpc"' $'"\xff"' '[]' '{"id":1,"method":"ping"}' '{"jsonrpc":"2.0","id":null,"method":"ping"}' \
            '{"jsonrpc":"2.0","id":2,"method":"ping","params":[]}' '{"jsonrpc":"2.0","id":3,"result":{}}' \
            '{"jsonrpc":"2.0","method":"unheard/of"}'
        head -c $((33 << 20)) /dev/zero && echo
    } >"$WORK/requests"
    ask 4 resources/list
    call 5 nothing '{}'
    call 6 run '[]'
    ask 7 ping
    serve
    BODY=$(jq -sc 'map([.id, .error.code])' <<<"$output")
    expect . '[[null, -32700], [null, -32700], [null, -32600], [1, -32600], [null, -32600], [2, -32602], [null, -32600],
        ["4", -32601], ["5", -32602], ["6", -32602], ["7", null]]'
}

@test "bad arguments are named, and a null stands for one that is left out" {
    call neither validate '{}'
    call both validate '{"code": "L1: J 1", "path": "sum.ainl"}'
    call type run '{"code": "L1: J 1", "policy": {"forbidden_adapters": ["http", 1]}}'
    call range ptc_run '{"lisp": "1", "max_attempts": 4}'
    call low run '{"code": "L1: J 1", "limits": {"max_steps": -1}}'
    call absent ptc_run '{"lisp": null}'
    call unknown trace_export '{"trace": "x"}'
    call nul validate '{"path": "sum.ainl\u0000.txt"}'
    call fine run '{"ainl": "L1: J $a", "path": null, "strict": false, "frame": {"a": [null]}, "limits": {"max_steps": 5.0}}'
    serve
    expect 'del(.fine) | map_values(.error)' '{"neither": "give exactly one of `code` and `path`", "both": "give exactly one of `code` and `path`",
        "type": "`policy.forbidden_adapters[1]` must be of type string, not integer", "range": "`max_attempts` must be at most 3",
        "low": "`limits.max_steps` must be at least 0", "absent": "`lisp` is required", "nul": "`path` is too long for a path, or holds a NUL",
        "unknown": "unknown argument `trace`; the choices are: trace_jsonl, output_jsonl"}'
    expect '[.fine.out, (del(.fine) | map(.error_kind) | unique)]' '[[null], ["invalid_arguments"]]'
}

@test "validate, compile, run and capabilities have AINL's shapes" {
    call bad validate '{"code": "L1:\n  R core.ADDD 1 2 ->x\n  J x"}'
    call lax validate '{"code": "L1: J total", "strict": false}'
    call unready validate '{"code": "L1: R sqlite.QUERY \"x\" ->r R cache.GET \"k\" ->r J r"}'
    call ir compile '{"code": "# frame: n: int\nL1: R core.ADD n 1 ->x J x"}'
    call unrun run '{"code": "L1: J total"}'
    call failed run '{"code": "L1: J 1\nL2: J (div 1 0)", "label": "2"}'
    call huge run '{"code": "L1: J (core.range 600000)"}'
    call odd run '{"code": "L1: J $text", "strict": false, "frame": {"text": "\ud800 \\ud800"}}'
    call can capabilities '{}'
    serve --host-adapter-denylist sqlite --max-steps 77
    expect '.bad | [.ok, .strict, .errors, (.primary_diagnostic | .lineno, .col_offset, .kind, .suggested_fix)]' \
        '[false, true, ["unknown verb `core.ADDD`"], 2, 4, "AINL_UNKNOWN_VERB", "did you mean `ADD`?"]'
    expect '.lax | [.ok, .strict, .runtime_readiness.ready, has("ir")]' '[true, false, true, false]'
    expect '.unready | [.ok, .required_adapters, (.runtime_readiness | .ready, .missing_adapters)]' '[true, ["core", "sqlite", "cache"], false, ["sqlite"]]'
    expect '.ir | [.ir.entry_label, .frame_hints]' '["1", [{"name": "n", "type": "int", "source": "comment"}]]'
    expect '[.unrun.primary_diagnostic.kind, .failed.error_structured.code, .huge.error_kind]' '["AINL_UNDEFINED_NAME", "RUNTIME_OP_ERROR", "result_too_large"]'
    expect '.can | [.limits.max_steps, (.adapters | has("cache"), has("sqlite")), .mcp_telemetry.ainl_run]' '[77, true, false, 4]'
    expect .odd.out '"\ufffd \\ud800"'
}

@test "the PTC tools run, check, audit and export" {
    old_leaky_run
    call sum ptc_run '{"lisp": "(+ 1 data/n)", "signature": "{total :float}", "context": {"n": 2}}'
    call hidden ptc_run '{"lisp": "(str \"\\\" ->x # \" (keys {:a 1}))", "context": {"_lisp": "2"}}'
    call failing ptc_run '{"lisp": "(+ 1 nil)", "max_attempts": 2}'
    call health ptc_health_check '{"timeout_s": 2}'
    call signed ptc_signature_check '{"code": "L1:\n R ptc_runner run \"1\" ->r # signature: {a :int}\n J r"}'
    call unsigned ptc_signature_check '{"code": "L1:\n R ptc_runner run \"1\" ->r # signature: {a\n J r"}'
    call source ptc_audit '{"code": "L1: R cache.SET \"k\" _key ->r J r"}'
    call recorded ptc_audit '{"trace_jsonl": "old.jsonl"}'
    call mixed ptc_audit '{"trace_jsonl": "old.jsonl", "path": "sum.ainl"}'
    call export trace_export '{"trace_jsonl": "old.jsonl", "output_jsonl": "out.jsonl"}'
    serve
    lacks SECRET out.jsonl - <<<"$output"
    expect '.sum | [.ok, .attempts, .result.result, .result.signature_ok]' '[true, 1, {"total": 3}, true]'
    expect '.hidden.result.result | startswith("\" ->x # ")'
    expect '[.failing.ok, .failing.attempts, .health.result.result.beam_status]' '[false, 2, "running"]'
    expect '[(.signed | .ok, .count, .annotations), (.unsigned | .ok, (.errors | length))]' '[true, 1, {"2": "{a :int}"}, false, 1]'
    expect '[.source, .recorded] | map([.ok, .passed, (.flows | length)])' '[[true, false, 1], [true, false, 2]]'
    expect '[.mixed.error_kind, .export]' '["invalid_arguments", {"ok": true, "source": "old.jsonl", "dest": "out.jsonl", "count": 5}]'
}

@test "a program is sent to the operator's runner once, unless more attempts are asked for" {
    start_mock RUNNER
    call once ptc_run '{"lisp": "1", "signature": "{total :float}", "subagent_budget": 2}'
    call thrice ptc_run '{"lisp": "2", "signature": "{total :float}", "max_attempts": 3}'
    AINL_PTC_RUNNER_URL=http://$RUNNER/echo serve
    expect '[.once, .thrice] | map([.attempts, .result.signature_ok])' '[[1, false], [3, false]]'
    BODY=$(seen RUNNER 'map(.body | fromjson | [.lisp, .subagent_budget, .context]) | sort')
    expect . '[["1", 2, {}], ["2", null, {}], ["2", null, {}], ["2", null, {}]]'
}

@test "the profile, then the two lists, choose the tools; one that is not offered cannot be called" {
    offers "$ALL"
    offers "$ALL" --exposure safe_workflow
    AINL_MCP_EXPOSURE_PROFILE=validate_only offers 'ainl_validate ainl_compile'
    AINL_MCP_TOOLS='ainl_run, ainl_compile,ainl_capabilities,ainl_estimate' AINL_MCP_TOOLS_EXCLUDE=ainl_compile \
        offers ainl_capabilities --exposure inspect_only
    said "no tool 'ainl_estimate'"
    call lisp ptc_run '{"lisp": "1"}'
    call inside run '{"code": "L1: R ptc_runner.RUN \"1\" ->r J r"}'
    offers 'ainl_validate ainl_compile ainl_capabilities ainl_run' --exposure design_impact_first
    expect '[.lisp.error.message, .inside.ok]' '["Unknown tool: ainl_ptc_run", false]'
    AINL_MCP_EXPOSURE_PROFILE=validate refuses 'unknown exposure profile' mcp
    refuses 'unknown tool' mcp --tools-exclude ainl_rum
}

@test "paths and includes stay beneath the root" {
    save_module ../outside.ainl SECRET
    save_module root/lib/part.ainl inside
    save_module beside.ainl SECRET
    save root/.env 'KEY="SECRET'
    save_caller root/lib/main.ainl part.ainl
    ln -s lib/main.ainl root/near.ainl
    ln -s ../../outside.ainl root/far.ainl
    ln -s "$WORK" root/up
    ln -s .env root/env.ainl
    mkfifo root/pipe.ainl
    for path in lib/main.ainl "$PWD/root/lib/../lib/main.ainl"; do call "good $path" run "{\"path\": \"$path\", \"strict\": false}"; done
    call 'good link' validate '{"code": "include lib/../lib/part.ainl\nL1: Call part/ENTRY ->r J r"}'
    for path in ../beside.ainl "$WORK/outside.ainl" "$PWD/root/../beside.ainl" far.ainl up/outside.ainl env.ainl .env pipe.ainl; do
        call "path $path" validate "{\"path\": \"$path\"}"
        call "include $path" run "{\"code\": \"include $path as m\nL1: Call m/ENTRY ->r J r\"}"
    done
    serve --root root
    lacks SECRET - <<<"$output"
    expect 'with_entries(select(.key | startswith("good"))) | map(.ok)' '[true, true, true]'
    expect 'with_entries(select(.key | startswith("path"))) | map(.error_kind) | group_by(.) | map([.[0], length])' \
        '[["path_not_a_file", 1], ["path_outside_root", 5], ["path_wrong_kind", 2]]'
    expect 'with_entries(select(.key | startswith("include"))) | map(.primary_diagnostic.kind) | unique' '["AINL_INCLUDE_NOT_FOUND"]'
    ainl 1 mcp --root absent
    said 'cannot use absent as the root'
}

@test "an export writes only a .jsonl file beneath the root" {
    old_leaky_run
    cp old.jsonl ../outside.jsonl
    ln -s ../made.jsonl dangling.jsonl
    ln -s sum.ainl linked.jsonl
    ln -s .. up
    for path in ../made.jsonl up/made.jsonl dangling.jsonl linked.jsonl sum.ainl made.sh old.jsonl; do
        call $path trace_export "{\"trace_jsonl\": \"old.jsonl\", \"output_jsonl\": \"$path\"}"
    done
    call source trace_export '{"trace_jsonl": "../outside.jsonl", "output_jsonl": "made.jsonl"}'
    call audit ptc_audit '{"trace_jsonl": "up/outside.jsonl"}'
    serve
    expect 'map(.ok) | unique' '[false]'
    expect_equal "$(find "$WORK" -name 'made.*')" ''
    cmp old.jsonl ../outside.jsonl
    gives 5 sum.ainl
}

# narrows [OPTION]...: the user grants one of two mocks, 3 steps, and reading one table.
narrows() {
    local get='"code": "L1: R http.GET url ->r J r"' spin='"code": "L1: Set a 1 Set a 2 Set a 3 J a"'
    local write='"code": "L1: R sqlite.EXECUTE \"CREATE TABLE t (a)\" ->r J r"' read='"code": "L1: R sqlite.QUERY \"SELECT * FROM kept\" ->r J r"'
    call granted run "{$get, \"frame\": {\"url\": \"http://$LISTED/echo\"}, \"adapters\": {\"http\": {\"allow_hosts\": [\"$LISTED\"]}}}"
    call host run "{$get, \"frame\": {\"url\": \"http://$OTHER/echo\"}, \"adapters\": {\"http\": {\"allow_hosts\": [\"$OTHER\"]}}}"
    call emptied run "{$get, \"frame\": {\"url\": \"http://$OTHER/echo\"}, \"adapters\": {\"http\": {\"allow_hosts\": []}}}"
    call steps run "{$spin, \"limits\": {\"max_steps\": 100}}"
    call fewer run '{"code": "L1: Set a 1 J a", "limits": {"max_steps": 1}}'
    call write run "{$write, \"adapters\": {\"sqlite\": {\"allow_write\": true}}}"
    call table run "{$read, \"adapters\": {\"sqlite\": {\"allow_tables\": [\"kept\"]}}}"
    call policy run '{"code": "L1: R cache.GET \"k\" ->r J r", "policy": {"forbidden_adapters": ["fs"]}}'
    call folder run '{"code": "L1: R fs.LIST \".\" ->r J r", "adapters": {"fs": {"root": "/"}}}'
    serve --http-allow-host "$LISTED" --max-steps 3 --sqlite-allow-table open --host-adapter-denylist cache "$@"
    expect '[.granted.out.status, (del(.granted) | map(.ok) | unique)]' '[200, [false]]'
    expect '[.steps, .fewer] | map(.error_structured.code) | unique' '["RUNTIME_MAX_STEPS"]'
    expect '[.write.error_kind, .table.error_kind, .policy.error, .folder.error_kind]' '["not_granted", "not_granted", "policy_violation", "invalid_arguments"]'
    [[ ! -s $WORK/OTHER.requests ]]
}

@test "a call narrows what the user granted and never widens it, locally or on a service" {
    start_mock LISTED
    start_mock OTHER
    narrows
    start_service --http-allow-host "$LISTED" --http-allow-host "$OTHER"
    narrows --server "$URL"
    AINL_MCP_PROFILE=local_minimal refuses AINL_MCP_PROFILE mcp --server "$URL"
    call cache run '{"code": "L1: R cache.GET \"k\" ->r J r"}'
    AINL_MCP_PROFILE=local_minimal serve
    expect .cache.error '"policy_violation"'
    AINL_MCP_PROFILE=local_minimul ainl 1 mcp
    said local_minimul
}

# cancel ID
cancel() {
    echo "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":\"$1\",\"reason\":\"too slow\"}}" >>"$WORK/requests"
}

@test "a slow call holds up no other, a cancelled one is not answered, and many at once all are" {
    call slow run '{"code": "L1: R core.SLEEP 100000 ->x J 1"}'
    for number in {1..40}; do call "$number" run "{\"code\": \"L1: J $number\"}"; done
    cancel slow
    call after run '{"path": "sum.ainl"}'
    serve
    expect '[length, .after.out, (del(.after) | to_entries | all(.key == "\(.value.out)"))]' '[41, 5, true]'
    said 'a call was cancelled: too slow'
}

# stops [OPTION]...: the tenant may have one run at a time, so the second starts only if the first has been stopped.
stops() {
    : >"$WORK/WEB.requests"
    call slow run "{\"code\": \"L1: R http.GET \\\"http://$WEB/echo\\\" ->r R core.SLEEP 100000 ->x J 1\"}"
    cancel slow
    call next run '{"path": "sum.ainl"}'
    ainl 0 mcp "$@" < <(head -n 1 "$WORK/requests" && eventually test -s "$WORK/WEB.requests" && tail -n +2 "$WORK/requests")
    rm "$WORK/requests"
    expect '[.id, .result.structuredContent.out]' '["next", 5]'
}

@test "cancelling a call stops its run, locally or on a service" {
    start_mock WEB
    start_with_config '{"quota": {"concurrent_runs": 1}}' --http-allow-host "$WEB" --profile operator_full
    stops --server "$URL"
    expect_equal "$(logged 'map(select(.event == "run_failed") | .reason)')" '["RUN_STOPPED"]'
    stops --config "$WORK/config.json" --http-allow-host "$WEB"
}

@test "pings and cancellations are heard while calls wait for their turn" {
    for number in {1..20}; do call "$number" run '{"code": "L1: R core.SLEEP 100000 ->x J 1"}'; done
    ask alive ping
    for number in {1..20}; do cancel "$number"; done
    serve
    expect keys '["alive"]'
}

@test "2025-03-26 has batches, and no other version" {
    local ping='{"jsonrpc":"2.0","id":1,"method":"ping"}' note='{"jsonrpc":"2.0","method":"notifications/initialized"}'
    local sum='{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ainl_run","arguments":{"path":"sum.ainl"}}}'
    for version in 2025-11-25 2025-06-18; do
        META="\"protocolVersion\":\"$version\"" ask $version initialize
        echo "[$ping]" >>"$WORK/requests"
    done
    META='"protocolVersion":"2025-03-26"' ask 2025-03-26 initialize
    printf '%s\n' '[]' "[$note]" "[$(printf "$ping,%.0s" {1..1000})$ping]" \
        "[$sum, $note, 7, $ping, ${ping/ping/initialize}, ${sum/:2,/:\"dropped\",}]" >>"$WORK/requests"
    cancel dropped
    ainl 0 mcp <"$WORK/requests"
    BODY=$(jq -sc 'map(select(type == "array" or .error))' <<<"$output")
    expect '.[:-1] | map([has("id"), .id, .error.code])' \
        '[[false, null, -32600], [true, null, -32600], [true, null, -32600], [true, null, -32600]]'
    expect '.[-1] | map([.id, .error.code // .result.structuredContent.out // .result])' '[[null, -32600], [1, {}], [1, -32600], [2, 5]]'
}

# has_children PID COUNT
has_children() {
    (($(pgrep -c -P "$1") == $2))
}

@test "when the client goes away in the middle of a call, so do we and our supervisor" {
    call slow run '{"code": "L1: R core.SLEEP 100000 ->x J 1"}'
    ask ready ping
    mkfifo responses
    "$AINL" mcp <"$WORK/requests" >responses 3>&- &
    local pid=$! children
    STARTED+=("$pid")
    {
        read -r _
        eventually has_children "$pid" 2
        mapfile -t children < <(pgrep -P "$pid")
    } <responses
    wait "$pid"
    is_gone "${children[0]}"
    is_gone "${children[1]}"
}
