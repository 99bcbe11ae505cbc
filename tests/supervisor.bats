#!/usr/bin/env bats
# The process tree: how each process is confined, and what happens when one dies.

load helpers

status_of() {
    awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"
}

has_workers() {
    (($(workers | wc -l) >= 4))
}

everyone() {
    pgrep -P "$SERVICE_PID"
    workers
}

is_ready() {
    request GET /ready
    [[ $STATUS == 200 ]]
}

can_use_queue() {
    run_code 'L1: R queue.Len "q" ->n J n'
    expect_out 0 2>/dev/null
}

@test "every child has a seccomp filter, no capabilities and no new privileges; a worker has a second filter" {
    start_service
    eventually has_workers
    local inherited
    inherited=$(status_of "$SERVICE_PID" Seccomp_filters)
    for pid in $(everyone); do
        expect_equal "$(status_of "$pid" Seccomp) $(status_of "$pid" NoNewPrivs) $(status_of "$pid" CapPrm)" "2 1 0000000000000000"
    done
    expect_equal "$(status_of "$(workers | head -n 1)" Seccomp_filters)" $((inherited + 2))
}

@test "as root, each child has its own uid and namespaces, an empty environment, and only the files it needs" {
    has_layer uids && has_layer namespaces || skip "needs root and namespaces"
    HOST_ONLY=hidden start_service
    expect_equal "$(for pid in $(pgrep -P "$SERVICE_PID"); do status_of "$pid" Uid; done | grep -v '^0$' | sort -u | wc -l)" 4
    for name in gateway broker store zygote; do
        for space in user pid mnt ipc net; do
            [[ $name$space == brokernet || $(readlink "/proc/$(child $name)/ns/$space") != "$(readlink "/proc/$SERVICE_PID/ns/$space")" ]]
        done
        expect_equal "$(wc -c <"/proc/$(child $name)/environ") $(status_of "$(child $name)" CapBnd)" "0 0000000000000000"
    done
    expect_equal "$(ls -A "/proc/$(child zygote)/root/")$(ls -A "/proc/$(child gateway)/root/")" ""
    expect_equal "$(ls -A "/proc/$(child store)/root/")" data
    [[ -d /proc/$(child broker)/root/etc && ! -e /proc/$(child broker)/root/usr ]]
}

@test "neither the supervisor nor a worker has libcurl or a database library" {
    readelf -d "$BUILD/libexec/ainl-supervisor/ainl-broker" | grep -q libcurl
    for program in "$SUPERVISOR" "$BUILD/libexec/ainl-supervisor/ainl-zygote"; do
        lacks curl_easy_init "$program"
        lacks sqlite3_open "$program"
    done
}

@test "a worker serves one run" {
    start_service
    eventually has_workers
    local before
    before=$(workers)
    for _ in $before; do
        expect_still_serving
    done
    for pid in $before; do
        eventually is_gone "$pid"
    done
}

@test "each child is restarted when it is killed, and the service works again" {
    start_service
    for name in gateway broker store zygote; do
        local old
        old=$(child $name)
        kill -KILL "$old"
        eventually grep -q "child_restart\",\"child\":\"ainl-$name\",\"cause\":\"SIGKILL" "$LOG"
        eventually is_ready
        eventually can_use_queue
        [[ $(child $name) != "$old" ]]
    done
}

kill_broker() {
    local pid
    pid=$(child broker) && kill -KILL "$pid" && eventually is_gone "$pid"
}

restarts_are() {
    [[ $(jq -sc 'map(select(.event == "child_restart") | .delay_ms)' "$LOG") == "$1" ]]
}

@test "a child that keeps dying is restarted ever more slowly, and meanwhile /ready says no" {
    start_service
    for _ in {1..7}; do
        eventually kill_broker
    done
    request GET /ready
    expect_status 503
    expect .ready false
    run_code 'L1: R queue.Len "q" ->n J n'
    expect_error RUNTIME_ADAPTER_ERROR "broker is unavailable"
    expect_still_serving
    eventually restarts_are '[0,50,100,200,400,800,1600]'
    eventually is_ready
}

start_long_run() {
    "${LAUNCHER[@]}" curl -s --noproxy '*' -d '{"code": "L1: R core.SLEEP 20000 ->s J 1"}' "$URL/run" >"$WORK/reply" 3>&- &
    CLIENT=$!
    eventually grep -q run_start "$LOG"
}

@test "a run whose worker is killed gets an answer" {
    start_service
    start_long_run
    workers | xargs kill -KILL
    wait "$CLIENT"
    BODY=$(<"$WORK/reply") expect_error WORKER_LOST
    expect_still_serving
}

@test "when the gateway dies, its runs die with it" {
    start_service
    start_long_run
    local pids
    pids=$(workers)
    kill -KILL "$(child gateway)"
    for pid in $pids; do
        eventually is_gone "$pid"
    done
}

leaves_no_orphan() {
    start_long_run
    local pids
    pids=$(everyone)
    kill -KILL "$SERVICE_PID"
    for pid in $pids; do
        eventually is_gone "$pid"
    done
}

@test "killing the supervisor leaves no orphan" {
    start_service
    leaves_no_orphan
}

@test "as an ordinary user it runs with the layers it can have, says which it lacks, and leaves no orphan" {
    as_ordinary_user
    start_service
    grep -q '"event":"layer_missing","layer":"uids"' "$LOG"
    leaves_no_orphan
    start_service
    can_use_queue
}

@test "without namespaces it runs with the other layers, says so, and leaves no orphan" {
    unshare -r true 2>/dev/null || skip "needs a user namespace, in which to forbid further ones"
    # shellcheck disable=SC2016 # The inner shell expands it.
    LAUNCHER=(unshare -r sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"' -)
    start_service
    grep -q '"event":"layer_missing","layer":"namespaces"' "$LOG"
    leaves_no_orphan
    start_service
    can_use_queue
}

@test "when the workers together hold too much memory, the largest is killed" {
    start_with_config '{"max_total_memory_bytes": 40000000}'
    run_code 'L1: X text mul "x" 1000000 R core.SLEEP 200 ->s J 1'
    expect_out 1
    run_code 'L1: X text mul "x" 60000000 R core.SLEEP 10000 ->s J 1'
    expect_error HOST_OUT_OF_MEMORY
}

@test "make install gives programs that run away from the build tree" {
    is_sanitized && skip "the sanitizer build is not installed"
    make -s -C "$ROOT" install BUILD="$(realpath --relative-base="$ROOT" "$BUILD")" DESTDIR="$WORK/root" PREFIX=/usr
    echo 'L1: J 5' >"$WORK/five.ainl"
    expect_equal "$("$WORK/root/usr/bin/ainl" run "$WORK/five.ainl" --state-dir "$WORK/state" --json | jq .result)" 5
}

@test "--on-demand starts the broker and the store at the first call, and takes no jobs" {
    start_service --on-demand
    expect_still_serving
    expect_equal "$(pgrep -c -P "$SERVICE_PID")" 2
    call_adapter queue.Len '"q"'
    expect_out 0
    expect_equal "$(pgrep -c -P "$SERVICE_PID")" 4
    post /enqueue '{"code": "L1: J 1"}'
    expect_refusal 501 NO_STORE
}
