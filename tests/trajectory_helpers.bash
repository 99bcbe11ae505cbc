# Making trajectories, for the tests of `ainl trace`, `audit`, `langgraph` and `mcp`.

# old_row STEP OUTPUT [OUTCOME]: the next row of old.jsonl, as AINL 1.8.1 writes it, with nothing masked.
old_row() {
    touch old.jsonl
    local op=${1#*'"op":"'} id
    id=$(wc -l <old.jsonl)
    printf '{"step_id": %d, "label": "1", "operation": "%s", "inputs": {"node_id": "n1", "step": %s}, ' \
        "$id" "${op%%\"*}" "${1%\}},\"lineno\":$((id + 2))}" >>old.jsonl
    printf '"output": %s, "outcome": "%s", "timestamp": "2027-01-02T16:50:31.%03dZ", "user_reward": null}\n' \
        "$2" "${3:-success}" "$id" >>old.jsonl
}

# A key that is copied into a header, which goes to a host and, in the frame, to a runner.
old_leaky_run() {
    old_row '{"op":"Set","name":"_key","ref":"SECRET"}' '"SECRET"'
    old_row '{"op":"X","dst":"header","fn":"core.concat","args":["Bearer ","_key"]}' '"Bearer SECRET"'
    old_row '{"op":"R","adapter":"http.POST","target":"https://api.test/","args":["header"],"out":"sent","raw":["http.POST","https://api.test/","header","->sent"]}' \
        '{"ok":true,"status":200,"body":{"echo":"Bearer SECRET"}}'
    old_row '{"op":"R","adapter":"ptc_runner","target":"run","args":["(str \"a\" data/header)","{text :string}"],"out":"ran"}' \
        '{"ok":true,"result":{"text":"aBearer SECRET"},"beam_metrics":{"heap":10,"reductions":5,"pid":"p"}}'
    old_row '{"op":"J","var":"ran"}' '{"ok":true,"result":{"text":"aBearer SECRET"}}'
}

# record FILE [OPTION]...: runs the workflow with PTC-Lisp on, and appends to run.jsonl.
record() {
    "$AINL" run "$@" --enable-adapter ptc_runner --trace-jsonl run.jsonl >/dev/null
}

# random_programs SEED COUNT: writes 0.ainl and so on.
random_programs() {
    NESTED=1 python3 -B "$ROOT/tests/trajectories/programs.py" "$1" . "$2"
}
