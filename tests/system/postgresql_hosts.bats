#!/usr/bin/env bats
# Several supervisors on one PostgreSQL.

export STORE_HELPERS=$BATS_TEST_DIRNAME/../store/postgresql.bash
load ../helpers
load ../store/helpers

WAIVERS=(--waive-layer uids --waive-layer namespaces --waive-layer landlock)

teardown() {
    ((${#FROZEN[@]} == 0)) || thaw
    stop_all
    for LOG in "$WORK"/host*/service.log; do assert_no_sanitizer_report; done
}

# start_host NUMBER [FLAG]...: it has a folder of its own. Sets URLS[NUMBER] and PIDS[NUMBER].
start_host() {
    local DATABASE_FOR=$WORK WORK=$WORK/host$1
    mkdir -p "$WORK"
    start_service "${@:2}"
    URLS[$1]=$URL
    PIDS[$1]=$SERVICE_PID
}

on_host() {
    URL=${URLS[$1]}
    SERVICE_PID=${PIDS[$1]}
}

# freeze NUMBER: as a paused machine is. The supervisor is stopped first, and woken last.
freeze() {
    on_host "$1"
    kill -STOP "$SERVICE_PID"
    mapfile -t FROZEN < <(pgrep -P "$SERVICE_PID"; workers; echo "$SERVICE_PID")
    kill -STOP "${FROZEN[@]}" 2>/dev/null || true
}

thaw() {
    kill -CONT "${FROZEN[@]}" 2>/dev/null || true
    FROZEN=()
}

has_leases() {
    (($(store_sql 'SELECT COUNT(*) FROM leases') == $1))
}

@test "what one host is given, another runs, reports, cancels and counts against the same quota" {
    echo '{"quota": {"concurrent_runs": 0, "storage_bytes": 20000}}' >"$WORK/idle.json"
    echo '{"quota": {"storage_bytes": 20000}}' >"$WORK/busy.json"
    start_host 0 --config "$WORK/idle.json"
    start_host 1 --config "$WORK/busy.json"
    put /workflows/w 'L1: R queue.Put "q" 7 ->id J id'
    on_host 0
    request POST /workflows/w/enqueue
    expect_end succeeded "$(job_id)"
    request POST /queues/q/get
    expect .message.payload 7
    enqueue 'L1: R core.SLEEP 25000 J 1'
    eventually holds "/jobs/$JOB" '.status == "running"'
    request POST "/jobs/$JOB/cancel"
    expect .outcome '"cancelled"'
    on_host 1
    holds /usage '.running == 0'
    for n in {1..60}; do echo "${URLS[n % 2]}/queues/big"; done |
        xargs -P 12 -n 1 curl -s --noproxy '*' -o /dev/null -w '%{http_code}\n' -d "\"$(printf 'x%.0s' {1..700})\"" >"$WORK/statuses"
    holds /usage '.storage_bytes > 19000 and .storage_bytes <= 20000'
    holds /queues/big ".length == $(grep -c 200 "$WORK/statuses")"
}

@test "news of a job goes out by NOTIFY" {
    start_host 0
    store_sql "LISTEN ainl_news; COMMIT; SELECT pg_sleep(2)" >"$WORK/news" &
    local listener=$!
    until is_gone "$listener"; do enqueue 'L1: J 1'; done
    grep -q 'qdefault' "$WORK/news"
}

@test "sqlite and fs are refused unless a shared folder is named" {
    NO_SHARED_FOLDER=1 start_host 0
    call_adapter fs.WRITE '"a.txt"' '"text"'
    expect_adapter_error 'not registered: fs'
    call_adapter sqlite.QUERY '"SELECT 1"'
    expect_adapter_error 'not registered: sqlite'
    start_host 1
    call_adapter fs.WRITE '"a.txt"' '"text"'
    expect .ok
    start_host 2
    call_adapter fs.READ '"a.txt"'
    expect_out '"text"'
}

@test "a host that is frozen past its lease has no effect afterwards, and its jobs end once" {
    start_mock API
    start_host 0 --http-allow-host "$API"
    enqueue "L1: R http.GET \"http://$API/ok\" R core.SLEEP 2000 R http.POST \"http://$API/ok?untouched\" J 1"
    local untouched=$JOB
    enqueue "L1: R http.POST \"http://$API/ok?touched\" R core.SLEEP 25000 J 1"
    eventually has_seen API 2
    freeze 0
    start_host 1 --http-allow-host "$API"
    expect_end interrupted
    expect_end succeeded "$untouched"
    thaw
    on_host 0
    eventually holds /usage '.running == 0'
    expect_end interrupted
    expect_equal "$(seen API 'map(select(.method == "POST").path) | sort')" '["/ok?touched","/ok?untouched"]'
}

@test "a host that froze while it held a tenant's lock is cut off" {
    start_host 0
    {
        echo "BEGIN; SELECT 'locked', pg_advisory_xact_lock(hashtextextended(encode('default', 'hex'), 0));"
        eventually test -e "$WORK/served"
        echo 'COMMIT;'
    } 3>&- | PGPASSWORD=$PASSWORD PGAPPNAME=ainl-store psql -XAt "$STORE_URL" >"$WORK/frozen" 2>&1 3>&- &
    eventually grep -q locked "$WORK/frozen"
    enqueue 'L1: J 1'
    touch "$WORK/served"
    expect_end succeeded
    eventually grep -q 'terminating connection' "$WORK/frozen"
}

@test "three hosts and 5,000 jobs: a kill, a freeze and a restart of PostgreSQL lose no job, and repeat no effect or tick" {
    start_mock API
    add_tenant crowd '{"quota": {"concurrent_runs": 32}}'
    add_tenant clock
    local flags=(--tenants "$WORK/tenants" "${WAIVERS[@]}" --http-allow-host "$API")
    for n in 0 1 2; do start_host "$n" "${flags[@]}"; done
    as clock
    put /workflows/clock $'S core cron "@every 2s"\nL1: J 1'
    as crowd
    start_crowd 5000 300 "${URLS[@]}"
    eventually has_seen API 200
    eventually has_leases 3

    on_host 0
    crash_everything
    freeze 1
    eventually has_leases 1
    thaw
    eventually has_leases 2
    start_host 0 "${flags[@]}" --listen "${URLS[0]#http://}"
    eventually holds /usage '.running > 0'
    control_postgresql restart --mode immediate
    finish_crowd
    expect '.succeeded > 4800 and .interrupted > 0 and .run_again > 0'

    as clock
    request GET /jobs?limit=1000
    # No tick has two jobs. One has none only while its last job was on a lost host, or the database was down.
    BODY=$(jq '[.jobs[].created_at[:19] + "Z" | fromdate / 2 | floor] | {fired: length, distinct: unique | length, ticks: (max - min + 1)}' <<<"$BODY")
    echo "# $(jq -c <<<"$BODY")" >&3
    expect '.fired == .distinct and .fired >= 10 and .ticks - .fired <= 12'
}
