# Faults under load. Every request gets an answer or a closed connection, and the service recovers alone.
load ../helpers

start_for_traffic() {
    start_mock api
    start_service --enable-adapter ptc_runner --http-allow-host "$api"
}

# traffic OPTION...: its summary becomes the last reply.
traffic() {
    python3 "$ROOT/tests/system/load/traffic.py" "$URL" "http://$api" "$@" >"$WORK/summary"
    BODY=$(jq -c 'del(.acknowledged)' "$WORK/summary")
    echo "# $BODY" >&3
    expect .problems '[]'
}

expect_recovery() {
    eventually curl -sf --noproxy '*' -o /dev/null "$URL/ready"
    traffic --runs 240
    expect .counts '{"right": 240}'
    lacks SANDBOX_VIOLATION "$LOG"
    lacks SIGSYS "$LOG"
    lacks SIGSEGV "$LOG"
}

# crowd COUNT SOURCE: sends that many requests at once. Their statuses, or 000, go to $WORK/statuses.
crowd() {
    curl -s --noproxy '*' -Z --parallel-immediate --parallel-max "$1" -m 100 -o "$WORK/reply-#1" -w '%{http_code} %{exitcode}\n' \
        -d "$(jq -n --arg code "$2" '{code: $code}')" "$URL/run?n=[1-$1]" >"$WORK/statuses" 2>/dev/null || true
    echo "# $(sort "$WORK/statuses" | uniq -c | xargs)" >&3
    expect_equal "$(grep -cv ' 28$' "$WORK/statuses")" "$1" # 28 is curl's timeout.
}

@test "killing and stopping processes at random gives no hang or wrong result, and loses nothing acknowledged" {
    start_for_traffic
    traffic --seconds "${FAULT_SECONDS:-30}" --faults "$SERVICE_PID" --seed "${SEED:-1}"
    expect '.counts | .right > 500 and .SIGKILL > 5 and .SIGSTOP > 5'
    cp "$WORK/summary" "$WORK/under-faults"
    expect_recovery
    stop_service
    python3 - "$WORK" <<'PYTHON'
import glob, json, sqlite3, sys
acknowledged = json.load(open(f"{sys.argv[1]}/under-faults"))["acknowledged"]
store = sqlite3.connect(*glob.glob(f"{sys.argv[1]}/state/store/*.db"))
stored = {int(payload) for payload, in store.execute("SELECT payload FROM messages")}
assert acknowledged and stored >= set(acknowledged), set(acknowledged) - stored
PYTHON
}

@test "a child that never becomes ready is killed" {
    cp -r "$BUILD/bin" "$BUILD/libexec" "$WORK"
    cc -x c -o "$WORK/libexec/ainl-supervisor/ainl-broker" - <<<'int pause(void); int main(void) { pause(); }'
    chmod 755 "$WORK"/libexec/ainl-supervisor/*
    run timeout 60 "$WORK/bin/ainl-supervisor" --check
    [[ $status == 1 && $output == *child_silent*"ainl-broker could not start"* ]]
}

@test "running out of descriptors" {
    LAUNCHER=(prlimit --nofile=96)
    start_for_traffic
    LAUNCHER=()
    crowd 200 "L1: R http.GET \"http://$api/say?after=0.3&body=1\" ->r J r"
    grep -q '^200' "$WORK/statuses"
    expect_recovery
}

@test "running out of processes" {
    has_layer uids || skip "the limit would count this user's other processes"
    start_for_traffic
    local zygote
    zygote=$(child zygote)
    prlimit --pid "$zygote" --nproc=3: 2>/dev/null || skip "this root may not set another process's limits"
    crowd 40 'L1: R core.SLEEP 50 ->x J 1'
    expect_equal "$(sort -u "$WORK/statuses")" '200 0'
    prlimit --pid "$zygote" --nproc=1000:
    expect_recovery
}

@test "running out of memory, in the gateway and in the broker" {
    start_for_traffic
    head -c 12000000 /dev/zero | tr '\0' x | jq -R '{code: "L1: R queue.Put \"big\" text ->id J id", frame: {text: .}}' >"$WORK/big"
    local name pid
    for name in gateway broker; do
        pid=$(child $name)
        prlimit --pid "$pid" --as=$(($(ps -o vsz= -p "$pid") * 1024 + 8000000)): 2>/dev/null || skip "its limits cannot be set"
        run curl -s --noproxy '*' -m 40 -d "@$WORK/big" "$URL/run"
        echo "# $name: ${output:0:200}" >&3
        [[ $status != 28 && $output != *'"ok":true'* ]]
        is_gone "$pid" || prlimit --pid "$pid" --as=unlimited:
        expect_recovery
    done
}

@test "clients that never read their replies hold nobody up, and are dropped" {
    start_for_traffic
    python3 - "$URL" "$WORK/sent" <<'PYTHON' 3>&- &
import pathlib, socket, sys, time, urllib.parse
url, body = urllib.parse.urlsplit(sys.argv[1]), b'{"code": "L1: R core.RANGE 50000 ->x J x"}'
clients = [socket.create_connection((url.hostname, url.port)) for _ in range(20)]
for client in clients:
    client.sendall(b"POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body) * 100)
pathlib.Path(sys.argv[2]).touch()
time.sleep(100)
PYTHON
    STARTED+=($!)
    eventually test -e "$WORK/sent"
    expect_recovery
    has_no_clients() {
        [[ -z $(ss -Htn state established "sport = :${URL##*:}") ]]
    }
    eventually has_no_clients || eventually has_no_clients
}

# The supervisor's and each child's descriptors and anonymous kilobytes.
footprint() {
    local name pid
    for name in supervisor gateway broker store; do
        pid=$SERVICE_PID
        [[ $name == supervisor ]] || pid=$(child $name)
        echo "{\"$name\": {\"fds\": $(find "/proc/$pid/fd" -mindepth 1 | wc -l), \"kb\": $(awk '/^RssAnon/ { print $2 }' "/proc/$pid/status")}}"
    done | jq -sc add
}

@test "soak: memory and descriptors stay flat, with no zombie and no stray kill" {
    ((EUID == 0)) || skip "only root can count a confined process's descriptors"
    start_for_traffic
    traffic --runs 12000
    local before
    before=$(footprint)
    traffic --runs "${SOAK_RUNS:-48000}"
    expect .counts "{\"right\": ${SOAK_RUNS:-48000}}"
    BODY="[$before, $(footprint)]"
    echo "# $BODY" >&3
    # The queue grows, so SQLite's page cache may fill.
    # shellcheck disable=SC2016 # These are jq's variables.
    expect '. as [$before, $after] | $after | to_entries | all(.value.fds <= $before[.key].fds + 8 and .value.kb <= $before[.key].kb * 1.2 + 2048 + {store: 16384}[.key])'
    has_no_zombie() {
        ! pgrep -r Z -P "$SERVICE_PID,$(pgrep -d, -P "$SERVICE_PID")"
    }
    eventually has_no_zombie
    assert_no_trouble
}
