# A trajectory of 100 MB streams through each command that reads one.
bats_require_minimum_version 1.5.0
load ../helpers
load ../cli_helpers

LARGE=$BATS_FILE_TMPDIR/large.jsonl

# One long run as AINL 1.8.1 writes it. Each turn has a new private value, a copy, a shared dict and a call.
setup_file() {
    "$ROOT/scripts/install-packages" time
    python3 - "$LARGE" <<'P'
import itertools, json, sys
with open(sys.argv[1], "w") as file:
    ids = itertools.count()
    while file.tell() < 100_000_000:
        key = f"SECRET{file.tell()}"
        for line, (step, output) in enumerate([
            ({"op": "X", "dst": "_key", "fn": "core.echo", "args": [key]}, key),
            ({"op": "X", "dst": "order", "fn": "obj", "args": ["n", "1"]}, {"n": 1, "_id": key, "note": "x" * 200}),
            ({"op": "X", "dst": "headers", "fn": "obj", "args": []}, {}),
            ({"op": "X", "dst": "headers", "fn": "put", "args": ["headers", "auth", "_key"]}, {"auth": key}),
            ({"op": "R", "adapter": "ptc_runner", "target": "run", "args": ["(+ 1 2)"], "out": "r"},
             {"ok": True, "result": key, "beam_metrics": {"heap_bytes": 1, "pid": "p"}}),
        ], 2):
            print(json.dumps({"step_id": next(ids), "label": "1", "operation": step["op"], "output": output,
                              "inputs": {"node_id": "n1", "step": {**step, "lineno": line}}, "outcome": "success",
                              "timestamp": "2027-01-02T16:50:31.571Z", "user_reward": None}), file=file)
P
}

# in_little_memory STATUS ARGUMENT...: runs ainl with its stdout in the file `out`, in under 50 MB.
in_little_memory() {
    local status=0
    /usr/bin/time --quiet -f %M -o peak_kib "$AINL" "${@:2}" >out 2>said || status=$?
    expect_equal "$status" "$1"
    echo "# peak memory: $(<peak_kib) KiB" >&3
    is_sanitized || (($(<peak_kib) * 1024 < 50000000))
    lacks SECRET out said
}

@test "the export has every row and no private value" {
    in_little_memory 0 trace "$LARGE" --ptc-export events.jsonl
    BODY=$(<out)
    expect .count "$(wc -l <"$LARGE")"
    expect .count "$(wc -l <events.jsonl)"
    lacks SECRET events.jsonl
}

@test "from a pipe, a damaged line is reported with its number" {
    in_little_memory 1 trace - --ptc-export events.jsonl < <(sed '200001s/.\{40\}$//' "$LARGE")
    BODY=$(<out)
    expect '[.count + 1, (.damaged | map(.line))]' "[$(wc -l <"$LARGE"), [200001]]"
    grep -q '^<stdin>:200001: error: not JSON' said
}

@test "the view and the audit stream too" {
    in_little_memory 0 trace "$LARGE"
    expect_equal "$(tail -n 1 out)" "Runs: 1. Steps: $(wc -l <"$LARGE"). Failed: 0."
    in_little_memory 1 audit "$LARGE" --json
    BODY=$(<out)
    expect '[.calls[0].times * 5 == .steps, (.flows | map([.variable, .line, (.path | map(.name))]))]' '[true, [["_key", 6, ["_key", "headers"]]]]'
}
