#!/usr/bin/env bats
# A compromised worker, confined by the real code, attacks its sandbox, the gateway and the broker.

load helpers

start_hostile() {
    SUPERVISOR=$BUILD/tests/hostile/bin/ainl-supervisor start_with_config "$@"
}

attack() {
    post /run "$*"
}

expect_unharmed() {
    attack syscall getrandom
    expect .result 1
    lacks child_restart "$LOG"
}

# expect_broker_said STATUS TEXT, where STATUS is a CallStatus.
expect_broker_said() {
    expect ".result == $1 and (.text | contains(\"$2\"))"
}

@test "every forbidden system call kills the worker, and only the worker" {
    start_hostile {}
    local calls=(open socket socketpair fork clone3 exec signal pidfd trace peek limit-sibling
        map-executable make-executable io_uring pass-descriptor outlive unshare)
    [[ $(uname -m) != x86_64 ]] || calls+=(x32)
    for call in "${calls[@]}"; do
        attack syscall "$call"
        expect_error SANDBOX_VIOLATION || { echo "survived: $call" && false; }
    done
    expect_unharmed
}

@test "a call through the i386 ABI kills the worker" {
    [[ $(uname -m) == x86_64 ]] || skip "x86-64 only"
    start_hostile {}
    attack syscall i386
    # A kernel built without that ABI faults instead.
    expect '.error_structured.code | IN("SANDBOX_VIOLATION", "WORKER_LOST")'
}

@test "a worker holds one descriptor" {
    is_sanitized && skip "the sanitizers keep stderr"
    start_hostile {}
    attack descriptors
    expect .result 1
}

@test "a worker cannot take more than its memory limit, nor raise it" {
    is_sanitized && skip "the sanitizers need unlimited address space"
    start_hostile '{"limits": {"max_memory_bytes": 16777216}}'
    attack hoard
    expect '.result >= 16 and .result <= 50'
}

@test "the supervisor kills a worker that passes its memory limit" {
    start_hostile '{"limits": {"max_memory_bytes": 1048576}}'
    attack hoard-without-limit
    expect_error RUNTIME_MAX_MEMORY
    expect_unharmed
}

@test "the supervisor kills a worker that ignores its deadline" {
    start_hostile '{"limits": {"max_time_ms": 300}}'
    attack gateway silence
    expect_error RUNTIME_MAX_TIME
    expect_unharmed
}

@test "a worker that the supervisor has no descriptors to watch is killed" {
    start_hostile '{"limits": {"max_time_ms": 30000}}'
    local free=0
    while [[ -e /proc/$SERVICE_PID/fd/$free ]]; do free=$((free + 1)); done
    prlimit --pid "$SERVICE_PID" --nofile="$free:"
    attack gateway silence
    expect_error WORKER_LOST
    prlimit --pid "$SERVICE_PID" --nofile=1024:
    eventually curl -sf --noproxy '*' "$URL/ready"
}

spinning_workers() {
    ps -o pid= -o stat= --ppid "$(pgrep -d, -P "$SERVICE_PID" -x ainl-zygote)" | awk '$2 ~ /R/ { print $1 }'
}

has_spinning_worker() {
    SPINNER=$(spinning_workers)
    [[ $SPINNER =~ ^[0-9]+$ && $(ps -o ni= -p "$SPINNER") -gt $(ps -o ni= -p "$SERVICE_PID") ]]
}

@test "a worker that computes is demoted, and is killed on time even while the gateway is stopped" {
    start_hostile '{"limits": {"max_time_ms": 2000}}'
    curl -s --noproxy '*' -d 'gateway silence' "$URL/run" >"$WORK/reply" &
    eventually has_spinning_worker
    kill -STOP "$(child gateway)"
    eventually is_gone "$SPINNER"
    kill -CONT "$(child gateway)"
    wait $!
    BODY=$(<"$WORK/reply") expect_error RUNTIME_MAX_TIME
}

@test "a worker that answers and does not exit is killed" {
    start_hostile '{"quota": {"concurrent_runs": 1}}'
    attack gateway linger
    expect .ok
    expect_unharmed # This run has to wait for the first one's worker to be gone.
}

@test "garbage from a worker reaches neither the client nor the log" {
    start_hostile {}
    for how in noise oversized as-zygote not-json not-utf8 bad-outcome bad-code long-code narrow-twice broker-twice; do
        attack gateway "$how"
        expect_error WORKER_PROTOCOL || { echo "accepted: $how" && false; }
    done
    jq -e . "$LOG" >/dev/null
    expect_unharmed
}

has_new_zygote() {
    [[ $(pgrep -P "$SERVICE_PID" -x ainl-zygote) =~ ^[0-9]+$ && $(child zygote) != "$1" ]]
}

@test "after a crash the zygote is replaced, so the next attempt meets a new address layout" {
    start_hostile {}
    local first
    first=$(child zygote)
    attack crash
    expect_error WORKER_LOST
    eventually has_new_zygote "$first"
    expect_unharmed
}

@test "the broker makes a call that the grant admits, whoever asks" {
    start_mock web
    start_hostile "{\"allow_hosts\": [\"$web\"]}"
    attack broker call http GET "[[\"http://$web/ok\"]]"
    expect_broker_said 0 items
    expect_equal "$(seen web length)" 1
}

@test "the broker refuses calls outside the grant, without the worker's help" {
    start_mock web
    start_hostile "{\"allow_hosts\": [\"$web\"]}" --profile sandbox_compute_and_store
    attack broker call http GET "[[\"http://$web/ok\"]]"
    expect_broker_said 3 "blocked by capability gate: http"
    attack broker widened http GET "[[\"http://$web/ok\"]]"
    expect_broker_said 3 "blocked by capability gate: http"
    attack broker call queue PUT '[["q", 1]]'
    expect_broker_said 3 "blocked by capability gate: queue"
    attack broker call shell RUN '[[]]'
    expect_broker_said 3 "not registered: shell"
    expect_equal "$(seen web length)" 0
}

@test "a worker cannot add a host, enable an adapter or exceed its calls" {
    start_mock web
    start_mock other
    start_hostile "{\"allow_hosts\": [\"$web\"], \"limits\": {\"max_adapter_calls\": 2}}"
    attack broker widened http GET "[[\"http://$other/ok\"]]"
    expect_broker_said 3 "blocked by allowlist"
    attack broker widened ptc_runner RUN '[["1"], {}]'
    expect_broker_said 3 "not registered: ptc_runner"
    attack broker thrice http GET "[[\"http://$web/ok\"]]"
    expect_broker_said 5 max_adapter_calls
    expect_equal "$(seen web length) $(seen other length)" "2 0"
}

@test "the firewall holds against keys that a worker disguises" {
    start_mock web
    start_hostile "{\"allow_hosts\": [\"$web\"]}"
    attack broker call http POST "[[\"http://$web/ok\", {\"\\u005fa\": \"MARK\", \"b\": {\"_c\": \"MARK\"}, \"b\": 1}]]"
    expect .result 0
    expect_equal "$(seen web '.[0].body | fromjson')" '{"b":1}'
}

@test "a malformed call is refused, and a malformed message ends that session alone" {
    start_mock web
    start_hostile "{\"allow_hosts\": [\"$web\"]}"
    for call in 'http GET [[' 'http GET 7' 'http TRACE [["x"]]' 'core ADD [[1, 2]]' 'queue PUT [[{}, 1]]'; do
        attack broker call "$call"
        expect .result 2
    done
    for how in oversized as-gateway noise; do
        attack broker "$how"
        expect_broker_said -1 closed
    done
    attack broker flood http GET "[[\"http://$web/say?after=5\"]]"
    expect_broker_said -1 closed
    attack broker call http GET "[[\"http://$web/ok\"]]"
    expect .result 0
    expect_unharmed
}

@test "none of this is in the shipped programs" {
    grep -q hoard-without-limit "$BUILD/tests/hostile/libexec/ainl-supervisor/ainl-zygote"
    lacks hoard-without-limit "$BUILD/bin" "$BUILD/libexec"
}

# call_as_lisp ROUTE VERB ARGUMENTS
call_as_lisp() {
    post "/ptc/$1" "broker call ptc_runner $2 [$3]"
}

# call_as_mission VERB ARGUMENTS: from below a run that offers the tool `offered`.
call_as_mission() {
    call_as_lisp run MISSION "$(jq -nc --arg order "broker call ptc_runner $1 [$2]" '[$order, ["offered"]]')"
    BODY=$(jq -r .text <<<"$BODY")
}

@test "a mission's worker gets only the tools that it was offered" {
    echo '"rows"' >"$WORK/rows.json"
    echo '{"version": 1, "workflow": {}}' >"$WORK/ptc.json"
    start_hostile '{"ptc": {"tools": {"offered": {"file": "rows.json"}, "other": {"file": "rows.json"}},
        "manifest": "ptc.json", "inspection": "private"}}' --enable-adapter ptc_runner
    call_as_mission TOOL '["offered", {}]'
    expect_broker_said 0 rows
    call_as_mission TOOL '["other", {}]'
    expect_broker_said 3 "this mission has no tool"
    for verb in MANIFEST MISSION RECORD RUNS; do
        call_as_mission "$verb" '["", []]'
        expect_broker_said 3 "its tools, and nothing else"
    done
    call_as_lisp run MANIFEST '[]'
    expect_broker_said 0 workflow
    attack broker call ptc_runner MANIFEST '[[]]'
    expect_broker_said 2 "has no verb"
}

@test "a worker cannot record private items without the operator's leave, nor broken ones" {
    start_hostile '{"ptc": {"inspection": "traces"}}' --enable-adapter ptc_runner
    call_as_lisp run RECORD '["ok", [["activity", "", "{}"]]]'
    expect_broker_said 0 null
    for arguments in '["ok", [["prelude_sources", "", "{}"]]]' '["ok", [["activity", "", "{}],"]]]' '["\"", [["activity", "", "{}"]]]'; do
        call_as_lisp run RECORD "$arguments"
        expect_broker_said 2 "cannot be recorded"
    done
    call_as_lisp inspect RECORD '["ok", [["activity", "", "{}"]]]'
    expect_broker_said 3 inspect-only
}
