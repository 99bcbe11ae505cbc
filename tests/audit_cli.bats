# `ainl audit`, on source and on trajectories. The compiler's own analysis is in audit.bats.
# shellcheck disable=SC2154,SC2016 # `run --separate-stderr` sets stderr; `$name` is AINL's.
bats_require_minimum_version 1.5.0
load helpers
load cli_helpers
load trajectory_helpers

FLOWS='.flows | map([.variable, .adapter, .line, .by, (.path | map("\(.name):\(.line)") | join(" "))])'

save_leak() {
    save lib/sign.ainl 'LENTRY:' '  Set header (concat "Bearer " _key)' '  J null' 'LEXIT_OK: J "ok"'
    save leak.ainl 'include lib/sign.ainl' 'L1:' '  Set _key "SECRET"' '  Call sign/ENTRY' \
        '  R ptc_runner run "(+ 1 2)" ->out # signature: {total :float}' '  J out'
}

@test "a flow through an include fails the audit, and is shown with its lines" {
    save_leak
    ainl 1 audit leak.ainl
    expect_equal "$output" 'Signature comments: 1
  line 5: {total :float}
Calls to runners and models: 1
  leak.ainl:5: ptc_runner.RUN
    program    (+ 1 2)
    signature  {total :float}
    sees       header
Flows from private variables: 1
  leak.ainl:5: ptc_runner.RUN is sent _key in its context
    leak.ainl:3: _key
    lib/sign.ainl:2: header
Failed.'
    ainl 1 audit --source leak.ainl --json
    expect '[.ok, .passed, .mode, .source, .count]' '[true, false, "source", "leak.ainl", 1]'
    expect .findings '[{"file": "leak.ainl", "line": 5, "adapter": "ptc_runner", "risk": "non_private_context_keys_present",
        "keys": ["header"], "source": "R ptc_runner run \"(+ 1 2)\" ->out # signature: {total :float}"}]'
}

@test "a private variable that stays put passes, locally and on a service" {
    ainl 0 audit "$ROOT/examples/ptc/hybrid_order_processor.ainl" --strict
    [[ $output == *'ptc_runner.RUN, plan 1'*'via        modules/common/ptc_parallel.ainl'*Passed. ]]
    save_leak
    start_service
    ainl 1 audit leak.ainl --server "$URL" --json
    expect "$FLOWS" '[["_key", "ptc_runner", 5, "context", "_key:3 header:2"]]'
    save input.ainl 'L1: R ptc_runner run "data/n" ->out J out'
    ainl 0 audit input.ainl --server "$URL" --json --frame-json '{"n": 1, "_p": 2}'
    expect '.calls[0].sees' '["n"]'
}

@test "a malformed signature, a compile error, a missing file and bad usage each fail" {
    save bad.ainl 'L1:' '  R ptc_runner run "1" ->r # signature: {total' '  J r'
    ainl 1 audit bad.ainl
    said 'bad.ainl:2:'
    said AINL_SIGNATURE_METADATA_INVALID
    save broken.ainl 'L1: J "open'
    ainl 1 audit broken.ainl
    said AINL_UNTERMINATED_STRING
    expect_equal "$output" ''
    ainl 1 audit absent.jsonl --json
    expect .error_kind '"path_not_found"'
    refuses 'name one' audit
    refuses 'name one' audit sum.ainl --trajectory run.jsonl
}

@test "the report escapes a workflow's text" {
    save odd.ainl 'L1:' $'  R ptc_runner run "\e[2J" ->r' '  J r'
    ainl 0 audit odd.ainl
    [[ $output == *'program    \x1b[2J'* ]]
}

@test "our trajectory shows the same flow as its source" {
    save_leak
    record leak.ainl
    record leak.ainl
    ainl 1 audit run.jsonl --json
    expect "$FLOWS" '[["_key", "ptc_runner", 5, "context", "_key:3 header:2"]]'
    expect '[.mode, .annotations, .flows[0].path[1].file]' '["trajectory", {"5": "{total :float}"}, "lib/sign.ainl"]'
    expect '.calls | map([.lisp, .sees, .times])' '[["(+ 1 2)", ["header"], 2]]'
}

@test "AINL 1.8.1's trajectory shows its flows, and no value" {
    old_leaky_run
    ainl 1 audit --trajectory - --json <old.jsonl
    lacks SECRET - <<<"$output"
    expect "$FLOWS" '[["_key", "http", 4, "argument", "_key:2 header:3"], ["_key", "ptc_runner", 5, "context", "_key:2 header:3"]]'
    expect '.findings | map([.line, .keys])' '[[5, ["header", "sent"]]]'
}

@test "a program made of a private value is not listed" {
    old_row '{"op":"Set","name":"program","ref":"_code"}' '"(str SECRET)"'
    old_row '{"op":"R","adapter":"ptc_runner.RUN","target":"program","args":[],"out":"r"}' '{"ok":true}'
    ainl 1 audit old.jsonl --json
    lacks SECRET - <<<"$output"
    expect "$FLOWS" '[["_code", "ptc_runner", 3, "argument", "_code:2 program:2"]]'
}

@test "only what happened counts: an overwritten copy, a branch not taken, quoted text, an earlier run" {
    save_leak
    save clean.ainl 'L1:' '  Set copy _key' '  Set copy (concat "_key" " copy")' '  If $leak ->Lleak ->Lrun' \
        'Lleak: R cache.SET "k" _key ->r J r' 'Lrun: R ptc_runner run "1" ->r J r'
    record clean.ainl --frame-json '{"_key": "SECRET"}'
    ainl 0 audit run.jsonl
    ainl 1 audit clean.ainl
    record leak.ainl
    record clean.ainl --frame-json '{"_key": "SECRET"}'
    ainl 1 audit run.jsonl --json
    expect '[(.flows | map(.line)), .calls[0].sees]' '[[5], ["copy"]]'
}

@test "flows are followed through a loop's item, while it lasts, and through a shared dict" {
    save loop.ainl 'L1:' '  Loop _rows row ->Leach ->Lafter' 'Leach:' '  R cache.SET "k" row ->r' '  J null' \
        'Lafter:' '  R ptc_runner run "1" ->r' '  Set one {}' '  Set two one' '  X _ put one "k" _key' \
        '  QueuePut q two' '  J null'
    record loop.ainl --frame-json '{"_rows": [1, 2], "_key": 3}'
    ainl 1 audit run.jsonl --json
    expect "$FLOWS" '[["_rows", "cache", 4, "argument", "_rows:2 row:2"], ["_key", "queue", 11, "argument", "_key:10 two:10"]]'
}

@test "an empty or damaged trajectory cannot pass" {
    touch run.jsonl
    ainl 1 audit run.jsonl
    said 'run.jsonl has no steps'
    record sum.ainl
    ainl 0 audit run.jsonl
    echo '{"step_id": 2, "ope' >>run.jsonl
    ainl 1 audit run.jsonl
    said 'run.jsonl:3: error: not JSON'
}

@test "property: a private input that reached an adapter has a flow, and one with a flow has one in the source" {
    random_programs 9 15
    local found=0
    for number in {0..14}; do
        rm -f run.jsonl
        record "$number.ainl" --frame-json '{"_key": "SECRET_KEY", "_pin": "SECRET_PIN"}' --record-adapters calls.json
        BODY=$({
            jq '[.[] | select(.adapter != "core") | .args | tojson | scan("_KEY|_PIN") | ascii_downcase]' calls.json
            { "$AINL" audit run.jsonl --json || "$AINL" audit "$number.ainl" --json || true; } | jq '[.flows[].variable]'
        } | jq -sc .)
        expect '[.[0] - .[1], .[1] - .[-1]]' '[[], []]'
        found=$((found + $(jq '.[0] | length' <<<"$BODY")))
    done
    ((found > 3))
}
