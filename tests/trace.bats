# `ainl trace`: the view and the export, of our trajectories and of AINL 1.8.1's.
# shellcheck disable=SC2154,SC2016,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY; `$name` is AINL's.
bats_require_minimum_version 1.5.0
load helpers
load cli_helpers
load trajectory_helpers

# exported FILE [STATUS]: sets BODY to the list of events, and checks that neither they nor the view hold SECRET.
exported() {
    ainl "${2:-0}" trace "$1"
    lacks SECRET - <<<"$output$stderr"
    ainl "${2:-0}" trace "$1" --ptc-export -
    lacks SECRET - <<<"$output$stderr"
    BODY=$(jq -sc . <<<"$output")
}

@test "the view has a line for each step, and a heading for each run" {
    save divide.ainl 'L1:' '  Set name "two words"' '  R core.DIV 1 0 ->x' '  Err ->Lsorry' 'Lsorry: J {n: name}'
    record divide.ainl
    record sum.ainl
    ainl 0 trace run.jsonl
    expect_equal "$(sed -E 's/^( +[0-9]+) +[0-9]+ /\1 /; s/  20[0-9T:.Z-]+$//; s/ +/ /g' <<<"$output")" 'Run 1
 # MS LINE LABEL STEP RESULT
 0 2 1 Set name "two words" "two words"
 1 3 1 R core.DIV 1 0 ->x FAILED: division by zero
 2 5 sorry J {n: name} {"n": "two words"}

Run 2
 # MS LINE LABEL STEP RESULT
 0 2 1 R core.ADD 2 3 ->sum 5
 1 3 1 J sum 5

Runs: 2. Steps: 5. Failed: 1.'
}

@test "a workflow's text cannot drive the terminal, and a long value is cut" {
    old_row '{"op":"Set","name":"a\u001b[2J","ref":"\u202eb"}' "\"\\u009b$(printf %0500d 0)\""
    old_row '{"op":"J","var":"a"}' '{"error":"one\ntwo\u001b]0;title\u0007"}' fail
    ainl 0 trace old.jsonl
    lacks $'\e' - <<<"$output"
    [[ $output == *'Set a\x1b[2J \u202eb'*'"\x9b0000'*'0...'*'FAILED: one\ntwo\x1b]0;title\x07'* ]]
    ((${#output} < 600))
}

@test "the export has AINL's shape, with metrics renamed and private keys dropped" {
    old_row '{"op":"Set","name":"a","ref":"3"}' 3
    old_row '{"op":"R","adapter":"ptc_runner.RUN","target":"(+ 1 2)","args":[],"out":"r"}' \
        '{"ok":true,"result":[{"_id":"SECRET","n":123456789012345678901234567890}],"beam_metrics":{"heap_bytes":1,"execution_time_ms":2.0,"pid":"p"},"beam_telemetry":{"node":"x"}}'
    old_row '{"op":"R","adapter":"core.DIV","target":"1","args":["0"],"out":"x"}' '{"error":"division by zero","type":"RuntimeError"}' fail
    echo 'stale contents, longer than nothing' >out.jsonl
    ainl 0 trace old.jsonl --ptc-export out.jsonl
    expect . '{"ok": true, "source": "old.jsonl", "dest": "out.jsonl", "count": 3}'
    grep -qF '[{"n":123456789012345678901234567890}]' out.jsonl
    exported old.jsonl
    expect_equal "$output" "$(<out.jsonl)"
    expect '.[0]' '{"ts": "2027-01-02T16:50:31.000Z", "step_id": 0, "label": "1", "op": "Set", "status": "success",
        "input": {"node_id": "n1", "step": {"op": "Set", "name": "a", "ref": "3", "lineno": 2}}, "output": 3, "error": null}'
    expect '.[1] | [.beam_metrics, .beam_telemetry]' '[{"heap_bytes": 1, "exec_time_ms": 2, "process_id": "p"}, {"node": "x"}]'
    expect '.[2] | [.status, .error]' '["fail", "division by zero"]'
}

@test "AINL 1.8.1's private values are masked in copies and echoes, in either of its modes" {
    old_leaky_run
    old_row '{"op":"Set","name":"header","ref":"public"}' '"public"'
    old_row '{"op":"J","var":"header"}' '"public"'
    jq -c '.inputs |= .step' old.jsonl >steps-only.jsonl
    for file in old.jsonl steps-only.jsonl; do
        exported $file
        expect 'map(.output)' '["[REDACTED]", "[REDACTED]", {"ok": true, "status": 200, "body": "[REDACTED]"},
            {"ok": true, "result": "[REDACTED]", "beam_metrics": {"heap": 10, "reductions": 5, "pid": "p"}},
            "[REDACTED]", "public", "public"]'
    done
}

@test "and in operands, errors, conditions, shared dicts, stores, results and loops" {
    old_row '{"op":"R","adapter":"core.ID","target":"SECRET","args":[],"out":"_a","entity":"SECRET","fields":"SECRET","raw":["core.ID","SECRET"]}' '"SECRET"'
    old_row '{"op":"R","adapter":"core.INT","target":"_input","args":[],"out":"n"}' '{"error":"not a number: SECRET","type":"ValueError"}' fail
    old_row '{"op":"Call","label":"inner"}' '{"error":"not a number: SECRET","type":"ValueError"}' fail
    old_row '{"op":"J","var":"_error"}' '"not a number: SECRET"'
    old_row '{"op":"If","cond":"_a=SECRET","then":"x"}' '"not a number: SECRET"'
    old_row '{"op":"X","dst":"one","fn":"obj","args":["_k","SECRET"]}' '{"_k":"SECRET"}'
    old_row '{"op":"X","dst":"text","fn":"core.stringify","args":["one"]}' '"{\"_k\": \"SECRET\"}"'
    old_row '{"op":"X","dst":"three","fn":"obj","args":[]}' '{}'
    old_row '{"op":"X","dst":"r","fn":"put","args":["three","_k","SECRET"]}' '{"_k":"SECRET"}'
    old_row '{"op":"R","adapter":"core.VALUES","target":"three","args":[],"out":"text"}' '["SECRET"]'
    old_row '{"op":"Set","name":"two","ref":"one"}' '{"_k":"SECRET"}'
    old_row '{"op":"X","dst":"r","fn":"put","args":["one","k","$_a"]}' '{"k":"SECRET"}'
    old_row '{"op":"J","var":"two"}' '{"k":"SECRET"}'
    old_row '{"op":"CacheSet","name":"c","key":"k","value":"_a"}' null
    old_row '{"op":"R","adapter":"cache.GET","target":"k","args":[],"out":"back"}' '"SECRET"'
    old_row '{"op":"X","dst":"_list","fn":"arr","args":["SECRET"]}' '["SECRET"]'
    old_row '{"op":"Set","name":"copy","ref":"item"}' '"SECRET"'
    old_row '{"op":"NewOp","out":"_b","unheard_of":"SECRET"}' '"SECRET"'
    old_row '{"op":"Set","name":"word","ref":"literal"}' '"literal"'
    exported old.jsonl
    expect '[length, .[-1].output]' '[19, "literal"]'
}

@test "a run that starts in the middle of another does not unmask it" {
    old_leaky_run
    { head -n 2 old.jsonl && head -n 1 old.jsonl && tail -n 3 old.jsonl | head -n 1; } >mixed.jsonl
    exported mixed.jsonl
}

@test "property: whatever a workflow does with private values, none is shown" {
    random_programs 8 25
    for number in {0..24}; do
        record "$number.ainl" --frame-json '{"_key": "SECRET1", "_pin": "SECRET2"}'
    done
    (($(grep -c SECRET run.jsonl) > 10))
    exported run.jsonl
    expect length "$(wc -l <run.jsonl)"
    expect 'map(select(.output == "clean")) | length > 100'
}

@test "damaged lines are reported by number and not quoted, and the others are still read" {
    old_leaky_run
    {
        head -n 1 old.jsonl
        sed -n 2p old.jsonl | head -c 230
        printf '\n\n[1]\n"\xff"\n'
        tail -n 3 old.jsonl
    } >damaged.jsonl
    exported damaged.jsonl 1
    expect 'map(.step_id)' '[0, 2, 3, 4]'
    said 'damaged.jsonl:2: error: not JSON: '
    said "damaged.jsonl:4: error: not a trajectory's row"
    ainl 1 trace damaged.jsonl --ptc-export out.jsonl
    expect '[.ok, .count, .error_kind, .damaged_count, (.damaged | map(.line))]' '[false, 4, "damaged_trajectory", 3, [2, 4, 5]]'
}

@test "a line over the limit is passed over, and a flood of damage is counted" {
    old_row '{"op":"Set","name":"a","ref":"3"}' 3
    { head -c $((33 << 20)) /dev/zero | tr '\0' x && echo && cat old.jsonl && yes x | head -n 150; } >long.jsonl
    ainl 1 trace long.jsonl --ptc-export out.jsonl
    expect '[.count, .damaged_count, (.damaged | length), .damaged[1].line]' '[1, 151, 100, 3]'
    said 'long.jsonl:1: error: longer than the limit of 32 MiB'
    said '51 more lines are damaged'
}

@test "CRLF, a byte order mark, no final newline and stdin change nothing; UTF-16 and CR are named" {
    old_leaky_run
    exported old.jsonl
    local clean=$output
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' old.jsonl | head -c -2; } >saved.jsonl
    ainl 0 trace - --ptc-export - <saved.jsonl
    expect_equal "$output" "$clean"
    expect_equal "$(sed -E 's/("(step_id|lineno)": ?[0-9]+)/\1.0/g' old.jsonl | "$AINL" trace -)" "$("$AINL" trace old.jsonl)"
    iconv -t UTF-16 old.jsonl >wide.jsonl
    ainl 1 trace wide.jsonl
    said UTF-16
    tr '\n' '\r' <old.jsonl >mac.jsonl
    ainl 1 trace mac.jsonl
    said 'CR alone'
}

@test "an export never costs its input or an older export, and a full disk is an error" {
    old_leaky_run
    ln -s old.jsonl same.jsonl
    ainl 1 trace old.jsonl --ptc-export same.jsonl
    expect .error_kind '"path_unwritable"'
    ainl 1 trace absent.jsonl --ptc-export old.jsonl
    expect .error_kind '"path_not_found"'
    ainl 1 trace . --ptc-export old.jsonl
    expect .error_kind '"path_not_a_file"'
    expect_equal "$(wc -l <old.jsonl)" 5
    ainl 1 trace old.jsonl --ptc-export /dev/full
    said 'No space left'
    ainl 0 trace old.jsonl --ptc-export new.jsonl
    expect_equal "$(stat -c %a new.jsonl)" 600
}
