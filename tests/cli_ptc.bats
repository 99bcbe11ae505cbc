#!/usr/bin/env bats
# `ainl ptc` and `ainl run-hybrid-ptc`.
# shellcheck disable=SC2154,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY.

bats_require_minimum_version 1.5.0
load helpers
load cli_helpers

# repl STATUS LINE...: feeds the lines to a REPL that has the options in OPTIONS.
repl() {
    ainl "$1" ptc repl "${OPTIONS[@]}" < <(printf '%s\n' "${@:2}")
}

@test "run takes a file, standard input or -e, and only the result goes to stdout" {
    printf '\xef\xbb\xbf(println "adding")\r\n{:total\t(reduce + data/prices)}' >total.clj
    save context.json '{"prices": [2, 3]}'
    ainl 0 ptc run total.clj --context @context.json --signature '{total :int}'
    expect . '{"total": 5}'
    expect_equal "$stderr" adding
    ainl 0 ptc run - --context '{"prices": [1]}' --json <total.clj
    expect '[.result, .prints]' '[{"total": 1}, ["adding"]]'
    ainl 0 ptc run -e -1
    expect_equal "$output" -1
    ainl 1 ptc run total.clj --context @context.json --signature '{total :string}'
    refuses 'either a FILE or -e' ptc run
    refuses 'either a FILE or -e' ptc run total.clj -e 1
    expect_equal "$(ls -A "$HOME")" ''
}

@test "a program that is empty, or whose lines end in CR alone, is not taken for one that does nothing" {
    printf '; a sum\r(+ 1 2)\r' >mac.clj
    for command in run repl; do
        ainl 1 ptc $command mac.clj
        said 'CR alone'
    done
    ainl 0 ptc repl < <(printf '; a sum\r\n(+ 1\r\n2)\r')
    expect_equal "$output" 3
    ainl 0 ptc repl < <(printf '; a sum\r(+ 1 2)\n')
    expect_equal "$output" 3
    ainl 1 ptc run - </dev/null
    said 'is empty'
}

@test "an error has its line, a caret and a hint" {
    save bad.clj '(def é 1)' '(+ "é" (cuont [é]))'
    ainl 1 ptc run bad.clj
    expect_equal "$output" ''
    [[ ${stderr_lines[0]} == 'bad.clj:2:9: error: '*cuont* ]]
    said $'    2 | (+ "é" (cuont [é]))\n      |         ^\n  help: '
    ainl 1 ptc run bad.clj --json
    expect '[.ok, .error.line]' '[false, 2]'
}

@test "tools come from --config, within the budget and the limits" {
    save setup/orders.json '[{"amount": 2}, {"amount": 3}]'
    save setup/config.json '{"ptc": {"tools": {"orders": {"file": "orders.json"}}}}'
    local program='(sum-by :amount (tool/orders {}))'
    ainl 0 ptc run -e "$program" --config setup/config.json
    expect_equal "$output" 5
    ainl 1 ptc run -e "$program" --config setup/config.json --subagent-budget 0
    ainl 1 ptc run -e "$program"
    ainl 1 ptc run -e '(count (vec (range 3000000)))' --max-memory-bytes 8000000
}

@test "a running service evaluates only if its operator has enabled that" {
    start_service
    OPTIONS=(--server "$URL")
    repl 1 1 2
    [[ ${#stderr_lines[@]} == 1 && $stderr == *--enable-adapter* ]]
    stop_service
    start_service --enable-adapter ptc_runner
    ainl 0 ptc run -e '(+ 1 2)' --server "$URL"
    expect_equal "$output" 3
    OPTIONS=(--server "$URL")
    repl 0 '(def a 2)' '(* a a)'
    expect_equal "${lines[1]}" 4
}

@test "the REPL keeps definitions and results, and a failed turn changes nothing" {
    OPTIONS=(--context '{"n": 10}')
    repl 1 '(def a data/n)' '' '; a comment (' '(println "once")' '(+ a' '   1)' '(do (def a 0) (cuont a))' '[a *1]' :quit 99
    expect_equal "$(printf '%s|' "${lines[@]:1}")" 'once|nil|11|[10 11]|'
    said '<repl>:1:16: error'
    repl 1 '(+ 1'
    said '<repl>:1:'
}

@test "brackets in strings, characters and comments never cut a turn" {
    # Each turn is the count of a vector of random pieces, and so prints how many it has.
    local pieces=('"(["' '"\"]"' '"\\"' $'"a\n)"' '\(' '\]' '\"' '\;' $'1 ; ]) "\n' $'[\n{}\r\n]' '#"\["' '";"')
    local turns=() counts=() turn count
    RANDOM=20
    for _ in {1..40}; do
        turn='' count=$((RANDOM % 6))
        for ((i = 0; i < count; i++)); do turn+=" ${pieces[RANDOM % ${#pieces[@]}]}"; done
        turns+=("(count [$turn ])")
        counts+=("$count")
    done
    repl 0 "${turns[@]}"
    expect_equal "${lines[*]}" "${counts[*]}"
}

@test "the REPL calls a tool once, however many turns follow" {
    start_mock WEB
    save config.json "{\"ptc\": {\"tools\": {\"ask\": {\"url\": \"http://$WEB/\"}}}}"
    OPTIONS=(--config config.json)
    repl 0 '(def first-answer (tool/ask {:n 1}))' '(def second-answer (tool/ask {:n 2}))' 1 '(map? first-answer)'
    expect_equal "${lines[-1]} $(seen WEB length)" 'true 2'
}

@test "on a terminal there are prompts, and Ctrl-C drops only the turn" {
    run -0 python3 - "$AINL" <<'PYTHON'
import os, pty, signal, sys, time

signal.alarm(20)
pid, terminal = pty.fork()
if pid == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.argv[1], ["ainl", "ptc", "repl"])
for prompt, keys in [("ptc> ", "(def a 6)\n"), ("ptc> ", "(+ a\n"), ("...> ", "\x03"), ("ptc> ", "(* a 7)\n"),
                     ("42\r\nptc> ", "(cuont)\n"), ("ptc> ", "\x04")]:
    seen = b""
    while not seen.endswith(prompt.encode()):
        seen += os.read(terminal, 1000)
    while open(f"/proc/{pid}/stat").read().split()[2] != "S":
        time.sleep(0.01)
    os.write(terminal, keys.encode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
PYTHON
}

@test "run-hybrid-ptc needs no file, and --no-mock gives what the example does" {
    ainl 0 run-hybrid-ptc
    [[ $output == "{'ok': True,"*"'mock': True"* ]]
    jq -se 'length > 3 and all(.outcome == "success")' "$TMPDIR/hybrid_orders.trace.jsonl"
    ainl 0 run "$ROOT/examples/ptc/hybrid_order_processor.ainl" --json --enable-adapter ptc_runner \
        --config "$ROOT/examples/ptc/config.json"
    local result
    result=$(jq .result <<<"$output")
    AINL_PTC_RUNNER_MOCK=1 ainl 0 run-hybrid-ptc --no-mock --json --trace-jsonl steps.jsonl
    expect '[.result, .result.result.total > 0]' "[$result, true]"
    [[ -s steps.jsonl ]]
}

@test "run-hybrid-ptc writes through no link in the temporary folder" {
    save mine kept
    for kind in --symbolic --physical; do
        ln -f "$kind" "$PWD/mine" "$TMPDIR/hybrid_orders.trace.jsonl"
        ainl 1 run-hybrid-ptc
        said 'cannot write'
    done
    expect_equal "$(<mine)" kept
}
