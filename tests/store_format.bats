#!/usr/bin/env bats
# What users stored in a released format opens whole in every later release. The dumps are in store/format_1/.

load helpers
load state
load store/helpers

FORMAT_1=$BATS_TEST_DIRNAME/store/format_1
SUCCEEDED=024d58c0-713c-4dff-8f11-f5034106f592
RUNNING=8c0aff67-a69a-4ac0-aa84-0f5b240b7a58
QUEUED=66493399-c477-4c13-88e0-486d115fc0b1

@test "a released file of the schema never changes" {
    expect_equal "$(sha256sum <"$ROOT/broker/store/schema/001.sql")" \
        "592071f295c0a82fe04ff26b97fedf319315bfecf5e885612b5a86b4c62f7eb0  -"
}

# Time has passed, so bob's schedule is due. The files go to the uids that the store and helpers have by default.
restore_format_1() {
    local folder=$WORK/state/tenants/ann.d1
    mkdir -p "$WORK/state/store" "$folder/files/notes"
    printf 'é\nb\n' >"$folder/files/notes/a.txt"
    printf '\x05\x20\0\0\0\0\0\0\x8a\xf4\x95\xe1\xa2\x01\0\0' >"$folder/ledger"
    sqlite_sql "$folder/tenant.db" "$(<"$FORMAT_1/tenant.sql")"
    if [[ ${STORE_HELPERS:-} ]]; then
        make_database
        store_sql "SET ROLE ainl; $(<"$FORMAT_1/postgresql.sql"); UPDATE public.schedules SET next_ms = 1"
    else
        store_sql "$(<"$FORMAT_1/store.sql") UPDATE schedules SET next_ms = 1"
    fi
    ! has_layer uids || { chown -R 60902:60902 "$WORK/state/store" && chown -R 60905:60905 "$folder"; }
}

reads_state() {
    calls <<E
cache.GET ["k"] => {"_a": [1.0, 123456789012345678901234567890, "é\u0000"]}
cache.GET ["space", "$(printf 'k%.0s' {1..300})"] => "long"
cache.GET [7] => true
memory.GET ["long_term", "note", "é"] => {"record": {"payload": {"a": 1}, "ttl_seconds": 9000000000, "created_at": "2027-01-04T16:43:50.655000+00:00", "metadata": {"source": "s", "tags": ["x", "y"], "valid_at": "2020-01-02"}, "...": 0}, "...": 0}
memory.LIST ["long_term", null, null, null, {"source": "s", "tags_all": ["y", "x"], "valid_at_after": "2020-01-02"}] => {"items": [{"record_id": "é", "...": 0}], "...": 0}
memory.GET ["daily_log", "day", "1"] => {"record": {"payload": {"b": 2, "entries": [{"n": 1}, {"n": 2}, {"n": 3}]}, "...": 0}, "...": 0}
queue.Len ["q"] => 3
queue.Ack ["q", "29fa64de-9adb-48a6-bc5c-ec3da28446e4"] => true
queue.Get ["q"] => {"id": "b9d044eb-2763-4aaf-a0b6-39466270275f", "payload": {"n": 2}, "deliveries": 1, "...": 0}
queue.Get ["q"] => {"payload": [3], "...": 0}
queue.Put ["q", "added"] => "*"
sqlite.EXECUTE ["INSERT INTO t (v) VALUES ('b')"] => {"rows_affected": 1, "lastrowid": 3}
sqlite.QUERY ["SELECT v FROM t ORDER BY id"] => [{"v": "é!"}, {"v": 1.5}, {"v": "b!"}]
sqlite.QUERY ["SELECT count(*) AS n FROM texts"] => [{"n": 2}]
fs.READ ["notes/a.txt"] => "é\nb\n"
E
    post /ptc/analysis '{"lisp": "(analysis/read (:run_id (first (:items (analysis/runs)))) {:collection \"prelude_sources\"})"}'
    expect '.result.items | map(.source)' '["(ns shop) (defn two [] 2)"]'
}

reads_jobs() {
    expect_end succeeded "$QUEUED"
    expect .result.out 7
    expect_end interrupted "$RUNNING"
    post /enqueue '{"code": "L1: J 1"}' -H 'Idempotency-Key: k'
    expect_end succeeded "$(job_id)"
    expect '[.job_id, .result.out]' "[\"$SUCCEEDED\", 1]"
    request GET /jobs
    expect '.jobs | map([.outcome, .workflow])' \
        '[["cancelled", null], ["succeeded", "sum"], ["interrupted", null], ["failed", "sum"], ["succeeded", null]]'
}

@test "a store and a tenant's folder in format 1 open whole" {
    restore_format_1
    add_tenant ann '{"data_id": "d1", "ptc": {"inspection": "private"}}'
    add_tenant bob
    start_with_tenants --enable-adapter ptc_runner
    as ann
    reads_state
    reads_jobs
    request GET /modules/lib/m.ainl
    expect .source '"LENTRY:\n  J 42\n"'
    TOKEN=ainlw_75dea6a80df28384155715f442a65091010588e0b3b0b812ff3e0811c20fb22e post /workflows/sum/run '{"a": 2}'
    expect_out 3
    request DELETE "/jobs/$QUEUED"
    request DELETE "/jobs/$RUNNING"
    request GET /usage
    expect '[.storage_bytes, .unfinished_jobs, .calls >= 15]' '[38774, 0, true]'
    as bob
    calls <<<'cache.GET ["k"] => "his"'
    eventually holds /jobs '.jobs | map(.workflow) == ["tick"]'
    expect_end succeeded "$(job_id)"
    expect .result.out 2
    assert_no_trouble
}
