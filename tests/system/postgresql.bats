#!/usr/bin/env bats
# The store on a real PostgreSQL: the same tests as on SQLite, its connection, and moving a store there.

export STORE_HELPERS=$BATS_TEST_DIRNAME/../store/postgresql.bash
load ../helpers
load ../store/helpers

move_store() {
    make_database
    run "$BUILD/bin/ainl-store-move" "$WORK/state" "$STORE_URL" --store-password-file "$SERVER/password"
}

# everything: what the service says of all that fill_store put there.
everything() {
    for path in jobs workflows workflows/hook modules queues/q usage; do
        request GET "/$path"
        jq -c 'del(.runs, .cpu_ms, .calls, .call_bytes)' <<<"$BODY"
    done
    run_code 'L1: R cache.GET "k" ->c R memory.GET "workflow" "kind" "id" ->m J [c, m]'
    jq -c .out <<<"$BODY"
}

fill_store() {
    run_code 'L1: R cache.SET "k" value R memory.APPEND "workflow" "kind" "id" entry J 1' \
        '{"frame": {"value": "a\u0000\\é", "entry": {"n": 1}}}'
    expect_out 1
    post /queues/q '"first"'
    put /modules/m.ainl 'LENTRY: J 1'
    put /workflows/hook $'S core cron "0 0 29 2 *"\nL1: J 1'
    request POST /workflows/hook/token
    HOOK=$(jq -r .token <<<"$BODY")
    enqueue 'L1: J 1' '' -H 'Idempotency-Key: k'
    expect_end succeeded
}

@test "the store's tests pass on PostgreSQL" {
    cd "$ROOT"
    PATH=${PATH#"$BATS_LIBEXEC:"}
    scripts/run-tests tests/{jobs,workflows,store,store_format,queue,modules,state_store,components_inspection,system/job_limits}.bats
    bats --filter 'finds nothing|survives|quota|the store' tests/state.bats # The rest are about a local folder.
    (($(postgresql_sql postgres 'SELECT COUNT(*) FROM pg_database') > 30))
}

@test "the store connects over TLS too, and its password is in no command line, log or reply" {
    start_service --store "postgresql://ainl@localhost:$SERVER_PORT/$(database_name)?sslmode=require"
    enqueue 'L1: J 1'
    expect_end succeeded
    expect_equal "$(store_sql "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE usename = 'ainl' AND datname = current_database()")" t
    assert_no_trouble
    ps -ww -o args --pid "$SERVICE_PID" --ppid "$SERVICE_PID" >"$WORK/commands"
    lacks MARK "$LOG" "$WORK/commands"
    echo 'MARK wrong' >"$WORK/wrong"
    run start_service --store-password-file "$WORK/wrong"
    [[ $status != 0 && $output == *'password authentication failed'* && $output != *MARK* ]]
    for url in postgresql://localhost/ainl postgresql://ainl@/ainl 'postgresql://ainl@localhost/ainl?odd=1'; do
        run start_service --store "$url"
        [[ $status != 0 && $output == *'with a user and a host'* ]]
    done
}

@test "a server's name is looked up, and its certificate checked, from inside the confinement" {
    ((EUID == 0)) && unshare -nm true || skip "it needs namespaces of its own"
    make_database
    mkdir -m 755 "$WORK/etc"
    echo 'nameserver 127.0.0.1' >"$WORK/etc/resolv.conf"
    echo 'hosts: files dns' >"$WORK/etc/nsswitch.conf"
    echo '127.0.0.1 localhost other.test' >"$WORK/etc/hosts"
    cp "$SERVER/certificate.pem" /etc/ld.so.cache /etc/passwd "$WORK/etc"
    chmod 644 "$WORK"/etc/*
    # shellcheck disable=SC2016 # For the inner shell.
    local with_etc=(unshare -m sh -c 'mount --bind "$0" /etc && exec "$@"' "$WORK/etc")
    local rest
    rest=":$SERVER_PORT/$(database_name)?sslmode=verify-full&sslrootcert=/etc/certificate.pem"
    LAUNCHER=("${with_etc[@]}")
    start_service --store "postgresql://ainl@localhost$rest"
    run start_service --store "postgresql://ainl@other.test$rest"
    [[ $status != 0 && $output == *'does not match host name'* ]]

    unshare -n sh -c 'ip link set lo up && exec "$@"' - python3 "$ROOT/tests/mocks/dns.py" "$WORK/dns" 3>&- &
    STARTED+=($!)
    LAUNCHER=(nsenter -n -t $! "${with_etc[@]}")
    echo '{"db.test": ["127.0.0.2", "127.0.0.3"]}' >"$WORK/dns.zone"
    eventually test -e "$WORK/dns.queries"
    run start_service --store "postgresql://ainl@db.test$rest"
    [[ $status != 0 && $output == *'(127.0.0.'[23]')'*'Connection refused'* ]]
}

@test "the store is confined, and the SQLite store has no libpq" {
    start_service
    grep -qE '^Seccomp:\s+2' "/proc/$(child store)/status"
    grep -qE '^CapEff:\s+0+$' "/proc/$(child store)/status"
    if ((EUID == 0)) && has_layer namespaces; then
        expect_equal "$(cd "/proc/$(child store)/root" && echo * tmp/*)" "tmp ${SERVER#/}"
    fi
    objdump -p "$BUILD/libexec/ainl-supervisor/ainl-store" >"$WORK/needs"
    lacks libpq "$WORK/needs"
}

@test "while PostgreSQL is down the service says so and still runs code; then it goes on by itself" {
    start_service
    enqueue 'L1: R core.SLEEP 500 J 1'
    local running=$JOB
    eventually holds "/jobs/$JOB" '.status == "running"'
    control_postgresql stop --mode immediate
    enqueue 'L1: J 1'
    expect_refusal 503 STORE_UNAVAILABLE
    [[ $BODY != *"$SERVER"* ]]
    eventually holds /ready '.ready == false'
    expect_still_serving
    control_postgresql start
    eventually holds /ready .ready
    expect_end succeeded "$running"
    expect .attempts 1
    assert_no_trouble
}

@test "a host stops using a store that another has migrated" {
    start_service
    store_sql 'UPDATE format SET version = version + 1'
    enqueue 'L1: J 1'
    expect_refusal 503 STORE_UNAVAILABLE
    expect '.detail | contains("upgrade")'
}

@test "a SQLite store moves whole, once, and only when it is stopped" {
    add_tenant ann
    as ann
    ON_SQLITE=1 start_with_tenants
    fill_store
    local before keyed=$JOB
    before=$(everything)
    move_store
    [[ $status == 1 && $output == *'a service is using it'* ]]
    crash_everything
    STORE_HELPERS='' store_sql "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        INSERT INTO cache (tenant, namespace, key, bytes, value) SELECT 'other', '', i, 0, i FROM n"
    cp -a "$WORK/state" "$WORK/copy"
    python3 -c 'import pathlib, sqlite3, sys, time
store = sqlite3.connect(sys.argv[1])
pathlib.Path(sys.argv[2]).write_text(str(store.execute("SELECT version FROM format").fetchall()))
time.sleep(100)' "$WORK/copy/store/store.db" "$WORK/opened" 3>&- &
    STARTED+=($!)
    eventually test -s "$WORK/opened"
    run "$BUILD/bin/ainl-store-move" "$WORK/copy" "$STORE_URL" --store-password-file "$SERVER/password"
    [[ $status == 1 && $output == *'database is locked'* ]]
    stop_all
    move_store
    [[ $status == 0 && ! -e $WORK/state/store/store.db ]]
    expect_equal "$(store_sql "SELECT COUNT(*) FROM cache WHERE key = value AND expires_ms IS NULL")" 5000
    start_with_tenants
    expect_equal "$(everything)" "$before"
    TOKEN=$HOOK request POST /workflows/hook/run
    expect_out 1
    fill_store
    expect_equal "$JOB" "$keyed"
    enqueue 'L1: J 2'
    expect_end succeeded
    run "$BUILD/bin/ainl-store-move" "$WORK/copy" "$STORE_URL" --store-password-file "$SERVER/password"
    [[ $status == 1 && $output == *'not empty'* && -e $WORK/copy/store/store.db ]]
    run "$BUILD/bin/ainl-store-move" "$WORK/copy" postgresql://ainl:MARK@localhost/ainl
    [[ $status == 2 && $output != *MARK* ]]
}

@test "jobs that were running or queued when the store moved still end" {
    ON_SQLITE=1 start_with_config '{"quota": {"concurrent_runs": 1}}'
    enqueue 'L1: R queue.Put "q" 1 R core.SLEEP 25000 J 1'
    local running=$JOB
    enqueue 'L1: J 1'
    eventually holds /queues/q '.length == 1'
    crash_everything
    move_store
    start_service
    expect_end succeeded
    expect_end interrupted "$running"
}
