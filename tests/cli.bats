#!/usr/bin/env bats
# The `ainl` command with its private supervisor.
# shellcheck disable=SC2154,SC2016,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY; `$name` is jq's.

bats_require_minimum_version 1.5.0
load helpers
load cli_helpers

# Starts a run that waits on a mock. Sets CLI_PID and SERVICE_PID.
start_slow_run() {
    start_mock WEB
    save slow.ainl "L1: R http.GET \"http://$WEB/say?after=30\" ->r J r"
    env --default-signal=INT "$AINL" run slow.ainl --http-allow-host "$WEB" --http-timeout-s 30 3>&- &
    CLI_PID=$!
    STARTED+=("$CLI_PID")
    eventually test -s "$WORK/WEB.requests"
    SERVICE_PID=$(pgrep -P "$CLI_PID")
}

@test "every command has --help and --version" {
    for command in '' run validate compile graph usage job job\ {submit,get,wait,list,cancel,delete} \
        workflow workflow\ {put,get,list,delete,run,enqueue,issue-token,revoke-token} module\ {put,get,list,delete} \
        tenant\ {add,list,rotate,retire,remove} ptc ptc\ {run,repl} run-hybrid-ptc; do
        read -ra words <<<"$command"
        [[ $("$AINL" "${words[@]}" --help) == "Usage: ainl $command"* ]]
        [[ $("$AINL" "${words[@]}" --version) == 'ainl '[0-9]* ]]
    done
}

@test "bad usage exits with 2 and names the mistake" {
    refuses 'name a command'
    refuses "unknown command 'walk'" walk
    refuses 'run needs a FILE' run
    refuses "unexpected argument 'b'" run a b
    refuses 'unknown option --label' validate sum.ainl --label 1
    refuses "whole number, zero or more, not '-1'" run sum.ainl --max-steps -1
    refuses "seconds, not 'soon'" run sum.ainl --http-timeout-s soon
    refuses 'expected mermaid|dot' graph sum.ainl --format png
    refuses "unknown adapter 'htp'" run sum.ainl --host-adapter-denylist queue,htp
    refuses 'one or more adapters' run sum.ainl --host-adapter-allowlist ''
    refuses 'one or more adapters' run sum.ainl --host-adapter-allowlist ' ,'
    refuses 'is not a host' run sum.ainl --http-allow-host http://localhost/
    refuses 'cannot be used with --replay-adapters' run sum.ainl --record-adapters a --replay-adapters b
    refuses "expected DIR, not ''" run sum.ainl --fs-root ''
    refuses 'with an http or https URL' run sum.ainl --bridge-endpoint crm
    refuses 'in memory is not offered' run sum.ainl --sqlite-db :memory:
    refuses 'name a command' job
    refuses 'put needs a FILE' workflow put name
    refuses 'get needs an ID' job get ''
    refuses 'NO_SUCH_VARIABLE is not set' run sum.ainl --env NO_SUCH_VARIABLE
}

@test "AINL's flags work, and those for adapters that we lack say so" {
    gives 5 sum.ainl --strict=false --label L1 --execution-mode steps-only --unknown-op-policy error \
        --no-step-fallback --enable-adapter http --enable-adapter queue --enable-adapter core --state-dir s
    refuses "does not provide the adapter 'tools'" run sum.ainl --tools-allow echo
    refuses "does not provide the adapter 'redis'" run sum.ainl --enable-adapter redis
    refuses "does not provide the adapter 'postgres'" run sum.ainl --postgres-password=hunter2
    [[ $stderr != *hunter2* ]]
}

@test "a result has AINL's two shapes" {
    ainl 0 run sum.ainl
    expect_equal "$output" "{'ok': True, 'label': '1', 'result': 5, 'runtime_version': '1.8.0'}"
    expect_equal "$stderr" ''
    ainl 0 run sum.ainl --json
    expect_equal "$output" "$(jq -n '{ok: true, label: "1", result: 5, runtime_version: "1.8.0"}')"
}

@test "data passes through unchanged" {
    save echo.ainl 'L1: J x'
    local data='[123456789012345678901234567890,2.0,2,{"a\u0000b":1,"a\u0000c":{}},[],"é\"]\\\ud800"]'
    ainl 0 run echo.ainl --json --frame-json "{\"x\": $data}"
    [[ ${output//[$' \n']/} == *"\"result\":$data,"* ]]
    ainl 0 run echo.ainl --frame-json @- <<<'{"x": [null, false, 2.0, 99999999999999999999, "it'\''s\n"]}'
    [[ $output == *"'result': [None, False, 2.0, 99999999999999999999, \"it's\\n\"],"* ]]
}

@test "source and IR come from a file or standard input" {
    gives 5 - <sum.ainl
    "$AINL" compile sum.ainl >sum.json
    gives 5 sum.json
    gives 5 - <sum.json
}

@test "a file that cannot be used is named, with the cause" {
    fails_with path_not_found absent.ainl
    fails_with path_not_a_file .
    fails_with empty_source /dev/null
    fails_with input_too_large /dev/zero
    fails_with bad_json sum.ainl --frame-json '{"x": }'
    fails_with bad_json sum.ainl --frame-json '[]'
    ainl 1 run sum.ainl --frame-json @absent.json
    said 'cannot read absent.json: No such file'
}

@test "CRLF and a BOM change nothing, and other encodings are named" {
    printf '\xef\xbb\xbfL1:\r\n\tX s concat "caf\xc3\xa9" x\r\n\tJ s' >w.ainl
    printf '\xef\xbb\xbf{"x":\r\n"!"}\r\n' >frame.json
    gives '"café!"' w.ainl --frame-json @frame.json
    printf 'L1:\n  J "caf\xe9"\n' >latin.ainl
    ainl 1 run latin.ainl
    said 'latin.ainl:2: this is not UTF-8 text'
    iconv -t UTF-16LE sum.ainl >wide.ainl
    fails_with not_utf8 wide.ainl
    tr '\n' '\r' <sum.ainl >mac.ainl
    fails_with bad_line_ends mac.ainl
}

@test "a run's error shows its file, line and source on stdout" {
    save w.ainl 'L1: Call L2 ->x J x' 'L2:' '  R core.DIV 1 0 ->x' '  J x'
    ainl 1 run w.ainl
    expect_equal "$output" 'w.ainl:3:3: error: division by zero [RUNTIME_OP_ERROR]
    3 |   R core.DIV 1 0 ->x
      |   ^~~~~~~~~~~~~~~~~~
  stack: 1 -> 2'
    fails_with RUNTIME_OP_ERROR w.ainl
    expect '[.label, .runtime_version, has("result")]' '["1", "1.8.0", false]'
}

@test "a long line is cut around its caret" {
    save w.ainl "$(jq -nr '"L1: Set a \"\("é" * 2000)\" R core.CONCTA a ->b Set c \"\("c" * 500)\" J b"')"
    ainl 1 validate w.ainl --strict
    [[ ${stderr_lines[1]} == '    1 | ...é'*'c...' ]]
    local shown=${stderr_lines[1]//é/e} padding=${stderr_lines[2]%%^*}
    expect_equal "${shown:${#padding}:11}" core.CONCTA
}

@test "validate prints JSON for scripts and carets for people" {
    ainl 0 validate sum.ainl --strict
    expect . '{"ok": true, "ir_version": "1.0.0", "errors": [], "warnings": [], "meta": [], "diagnostics": []}'
    save w.ainl '# A tab, an accent and two wide characters.' $'L1:\tSet s "é日本" R core.CONCTA s s ->t J t'
    ainl 1 validate w.ainl --strict
    expect '[.ok, (.errors | length), .diagnostics[0].lineno]' '[false, 1, 2]'
    said $'    2 | L1: Set s "é日本" R core.CONCTA s s ->t J t\n      |                     ^~~~~~~~~~~\n'
    said CONCAT
    ainl 1 validate absent.ainl
    expect '[.ok, .error_kind, (.errors | length), .diagnostics]' '[false, "path_not_found", 1, []]'
}

@test "compile, --json-output and graph print the program" {
    ainl 0 compile sum.ainl --emit ir
    expect '.labels | has("1")'
    ainl 0 validate sum.ainl --json-output
    expect '[has("labels"), ._validation]' "[true, {\"ok\": true, \"source_path\": \"$(realpath sum.ainl)\", \"strict\": false}]"
    ainl 0 graph sum.ainl
    [[ $output == flowchart*core.ADD* ]]
    ainl 0 graph sum.ainl --format dot
    [[ $output == digraph*core.ADD* ]]

    save bad.ainl 'include absent.ainl' 'L1: J 1'
    ainl 1 compile bad.ainl
    expect '[.ok, (.errors | length)]' '[false, 1]'
    ainl 1 graph bad.ainl
    expect_equal "$output" ''
}

@test "includes are gathered from the workflow's folder and the working directory" {
    save_caller "$WORK/flows/w.ainl" lib/first.ainl
    save_caller "$WORK/flows/lib/first.ainl" ../second.lang
    save_caller "$WORK/flows/second.lang" third.ainl
    save_module modules/third.ainl third
    gives '"third"' ../flows/w.ainl
    gives '"third"' "$WORK/flows/w.ainl"
}

@test "a module's neighbour wins over a namesake that was sent earlier" {
    save w.ainl 'include util.ainl as u' 'include lib/a.ainl as a' \
        'L1: Call u/ENTRY ->outer Call a/ENTRY ->inner J [outer, inner]'
    save_caller lib/a.ainl util.ainl
    save_module modules/util.ainl outer
    save_module lib/util.ainl inner
    gives '["outer", "inner"]' w.ainl
}

@test "a local file wins over a built-in module, which never replaces one that cannot be sent" {
    save w.ainl 'include modules/common/ptc_run.ainl as m' 'L1: Call m/EXIT_OK ->r J r'
    gives '"ok"' w.ainl
    save modules/common/ptc_run.ainl 'LENTRY: J 1' 'LEXIT_OK: J "local"'
    gives '"local"' w.ainl
    mv modules/common/ptc_run.ainl "$WORK"
    ln -s "$WORK/ptc_run.ainl" modules/common
    fails_with COMPILE_ERROR w.ainl
}

@test "an include reaches nothing but workflows beneath those folders" {
    save_module "$WORK/project-private/m.ainl" private
    save_module notes.txt private
    save_module real.ainl shared
    ln -s ../project-private/m.ainl outside.ainl
    ln -s ../project-private linked
    ln -s notes.txt notes.ainl
    ln -s real.ainl inside.ainl
    mkfifo pipe.ainl
    for path in ../project-private/m.ainl "$WORK/project-private/m.ainl" outside.ainl linked/m.ainl \
        notes.txt notes.ainl pipe.ainl; do
        save_caller w.ainl "$path"
        fails_with COMPILE_ERROR w.ainl
        said "$path cannot be included: it "
    done
    save_caller w.ainl inside.ainl
    gives '"shared"' w.ainl
}

@test "limits can be lowered and raised, but not past a profile" {
    fails_with RUNTIME_MAX_STEPS sum.ainl --max-steps 1
    save deep.ainl 'L1: Set n 0 Call L2 ->r J r' 'L2: X n add n 1 If n<300 ->L3 ->L4' 'L3: Call L2 ->r J r' 'L4: J n'
    fails_with RUNTIME_MAX_DEPTH deep.ainl
    AINL_SECURITY_PROFILE=local_minimal gives 300 deep.ainl --max-depth 700
    fails_with RUNTIME_MAX_DEPTH deep.ainl --max-depth 700 --profile operator_full
}

@test "no host is reached unless it is listed, and no proxy is used" {
    start_mock WEB
    start_mock PROXY
    export http_proxy=http://$PROXY ALL_PROXY=http://$PROXY no_proxy='' NO_PROXY=''
    save w.ainl "L1: R http.GET \"http://$WEB/\" ->r X items get r body items J items"
    fails_with RUNTIME_ADAPTER_ERROR w.ainl
    fails_with RUNTIME_ADAPTER_ERROR w.ainl --http-allow-host "$PROXY"
    fails_with RUNTIME_ADAPTER_ERROR w.ainl --http-allow-host "$WEB" --host-adapter-allowlist core
    fails_with POLICY_ADAPTER_FORBIDDEN w.ainl --http-allow-host "$WEB" --host-adapter-denylist 'queue, http'
    expect_equal "$(seen WEB length)" 0
    gives '[1, 2]' w.ainl --http-allow-host 127.0.0.1 --http-allow-host ::1
    fails_with RUNTIME_ADAPTER_ERROR w.ainl --http-allow-host "$WEB" --http-max-response-bytes 3
    expect_equal "$(seen PROXY length)" 0
}

@test "core.ENV sees only what is given" {
    export REGION=eu PRIVATE=no
    save w.ainl 'L1: R core.ENV "REGION" ->a R core.ENV "MODE" ->b R core.ENV "PRIVATE" "unset" ->c J [a, b, c]'
    gives '["eu", "x=y", "unset"]' w.ainl --env REGION --env MODE=x=y
    save config.json '{"env": {"REGION": "us", "MODE": "m"}}'
    gives '["us", "m", "unset"]' w.ainl --config config.json
    AINL_CONFIG=config.json gives '["us", "m", "unset"]' w.ainl
    AINL_CONFIG=absent.json gives '["eu", "m", "unset"]' w.ainl --config config.json --env REGION
}

@test "a recording replays, and traces are written for failed runs too" {
    save w.ainl 'L1: R core.UUID ->id J id'
    save calls.json "$(seq 1000)"
    ainl 0 run w.ainl --json --record-adapters calls.json --log-trajectory
    expect '[.adapter_calls_recorded, has("trace")]' '[1, false]'
    gives "$(jq .result <<<"$output")" w.ainl --replay-adapters calls.json --log-trajectory --trace
    expect '[.adapter_calls_replayed, (.trace | length)]' '[1, 2]'
    expect_equal "$(jq -r .operation w.trajectory.jsonl | xargs)" 'R J R J'

    save bad.ainl 'L1: Set a 1 R core.DIV a 0 ->x J x'
    ainl 1 run bad.ainl --trace-out trace.json --trace-jsonl -
    expect_equal "$(jq -r '.[0].op' trace.json) $(jq -r .outcome <<<"${lines[1]}")" 'Set fail'
}

@test "runs that append to one trajectory at once keep their rows whole and together" {
    save w.ainl 'L1: R core.RANGE 3000 ->items Loop items item ->L2 ->L3' 'L2: Set last item' 'L3: J last'
    seq 4 | xargs -P 4 -I {} "$AINL" run w.ainl --trace-jsonl run.jsonl >/dev/null
    BODY=$(jq -c .step_id run.jsonl | jq -sc .)
    expect 'max as $last | $last > 3000 and . == [range(4) | range($last + 1)]'
}

@test "a trace that is cut short is not passed off as whole" {
    ainl 0 run sum.ainl --trace-out trace.json
    expect_equal "$stderr" ''
    save w.ainl 'L1: R core.RANGE 20000 ->items Loop items item ->L2 ->L3' 'L2: Set last item' 'L3: J last'
    ainl 0 run w.ainl --trace-out trace.json --max-memory-bytes 16000000
    said 'later steps are missing'
}

@test "a file that cannot be written stops the run before it starts" {
    save put.ainl 'L1: R queue.Put "jobs" 1 ->id R queue.Len "jobs" ->n J n'
    fails_with path_unwritable put.ainl --record-adapters absent/calls.json
    ln -s "$HOME/.profile" put.trajectory.jsonl
    AINL_LOG_TRAJECTORY=1 fails_with path_unwritable put.ainl
    [[ ! -e $HOME/.profile ]]
    gives 1 put.ainl
    ainl 1 run sum.ainl --trace-out /dev/full
    said 'cannot write /dev/full'
}

@test "a supervisor that cannot start says why" {
    ainl 1 run sum.ainl --profile lokal
    [[ $stderr == "ainl: unknown profile 'lokal'"* && ${#stderr_lines[@]} == 1 ]]
    save config.json '{"alow_hosts": []}'
    fails_with service_error sum.ainl --config config.json
    expect '.error | contains("config.json") and contains("alow_hosts")'
    ainl 1 validate sum.ainl --config absent.json
    expect '.errors[0] | contains("absent.json")'
    cp "$AINL" alone
    AINL=./alone fails_with service_error sum.ainl
    expect '.error | startswith("cannot execute")'
}

# A shell starts its background commands so. The library sends the signal at the worst moment: inside fork.
@test "a SIGINT that reaches the supervisor before it has run is not lost, even if our caller ignores SIGINT" {
    cc -shared -fPIC -o interrupt.so "$ROOT/tests/mocks/interrupt_at_fork.c"
    run -1 env --ignore-signal=INT LD_PRELOAD=./interrupt.so ASAN_OPTIONS=verify_asan_link_order=0 "$AINL" run sum.ainl
    expect_equal "$output" 'ainl: ainl-supervisor ended without answering'
}

@test "the private socket has no name, and Ctrl-C leaves no process" {
    start_slow_run
    expect_equal "$(ls -A "$TMPDIR")" ''
    local gateway status=0
    gateway=$(child gateway)
    kill -INT "$CLI_PID"
    wait "$CLI_PID" || status=$?
    expect_equal "$status" 130
    [[ ! -e /proc/$SERVICE_PID && ! -e /proc/$gateway ]]
}

@test "killing the command kills its supervisor" {
    start_slow_run
    local broker
    broker=$(child broker)
    kill -KILL "$CLI_PID"
    eventually is_gone "$SERVICE_PID"
    eventually is_gone "$broker"
}
