#!/usr/bin/env bats
# The sqlite adapter.

load helpers
load state
load store/helpers

ENDLESS='WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)'

@test "statements, parameters and results" {
    start_service
    calls <<'E'
sqlite.QUERY ["SELECT 7 AS a"] => [{"a": 7}]
sqlite.EXECUTE ["CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, v UNIQUE, w);"] => {"rows_affected": -1, "lastrowid": 0}
sqlite.EXECUTE ["INSERT INTO t (v) VALUES (?)", ["'); DROP TABLE t; --\u0000é"]] => {"rows_affected": 1, "lastrowid": 1}
sqlite.execute ["INSERT INTO t (v) VALUES (:a), (:b), (:c), ('')", {"a": 1.0, "b": null, "c": 9007199254740993}] => {"rows_affected": 4, "lastrowid": 5}
sqlite.QUERY ["SELECT v FROM t ORDER BY id"] => [{"v": "'); DROP TABLE t; --\u0000é"}, {"v": 1.0}, {"v": null}, {"v": 9007199254740993}, {"v": ""}]
sqlite.QUERY ["/* c */ WITH x AS (SELECT ? AS a, ? AS b) SELECT * FROM x -- d", [true, ""]] => [{"a": 1, "b": ""}]
sqlite.QUERY ["SELECT * FROM t WHERE 0"] => []
sqlite.QUERY ["SELECT sum(value) AS s, date(0, 'unixepoch', 'localtime') AS d, typeof(random()) AS r FROM json_each('[1,2]')"] => [{"s": 3, "d": "1970-01-01", "r": "integer"}]
sqlite.EXECUTE ["INSERT OR FAIL INTO t (v) VALUES ('new'), (1.0)"] !! UNIQUE constraint failed
sqlite.EXECUTE ["UPDATE t SET w = 1"] => {"rows_affected": 5, "lastrowid": 0}
sqlite.EXECUTE ["DROP TABLE IF EXISTS absent"] => {"rows_affected": -1, "lastrowid": 0}
sqlite.EXECUTE ["EXPLAIN QUERY PLAN DELETE FROM t"] => {"rows_affected": -1, "lastrowid": 0}
sqlite.EXECUTE ["DELETE FROM t WHERE 0"] => {"rows_affected": 0, "lastrowid": 0}
sqlite.EXECUTE ["ALTER TABLE t ADD COLUMN n DEFAULT 0 CHECK (n > 0)"] !! CHECK constraint failed
sqlite.EXECUTE ["ALTER TABLE t ADD COLUMN n DEFAULT 1 CHECK (n > 0)"] => {"rows_affected": -1, "lastrowid": 0}
sqlite.EXECUTE ["ALTER TABLE t DROP COLUMN n"] => {"...": 0}
sqlite.EXECUTE ["ALTER TABLE t DROP COLUMN w"] => {"...": 0}
sqlite.EXECUTE ["ALTER TABLE t RENAME TO u"] => {"...": 0}
sqlite.EXECUTE ["CREATE INDEX i ON u (v, id)"] => {"...": 0}
sqlite.EXECUTE ["CREATE INDEX IF NOT EXISTS i ON u (v, id)"] => {"rows_affected": -1, "lastrowid": 0}
sqlite.QUERY ["EXPLAIN QUERY PLAN SELECT * FROM u"] => [{"detail": "*", "...": 0}]
sqlite.EXECUTE ["ANALYZE"] => {"...": 0}
sqlite.QUERY ["SELECT name FROM pragma_table_info('u')"] => [{"name": "id"}, {"name": "v"}]
sqlite.EXECUTE ["DROP TABLE u"] => {"rows_affected": -1, "...": 0}
sqlite.QUERY ["SELECT * FROM u"] !! no such table: u
sqlite.QUERY ["SELECT ?", []] !! each of the statement's 1 parameters
sqlite.QUERY ["SELECT ?", [[1]]] !! params must give
sqlite.QUERY ["SELECT x'00'"] !! BLOB
sqlite.QUERY ["SELECT 1; SELECT 2"] !! one statement
sqlite.QUERY ["SELECT 1\u0000; SELECT 2"] !! one statement
sqlite.QUERY [5] !! one statement
E
    run_code "$(sed -n '/^L1:/,/J rows/p' "$ROOT/docs/state.md")"
    expect_out '[{"page": "home", "n": 1}]'
    assert_no_trouble
}

refuses_to_leave_the_database() {
    start_tenants
    bobs_calls <<<'sqlite.EXECUTE ["CREATE TABLE bobs (x)"] => {"...": 0}'
    calls <<E
sqlite.EXECUTE ["CREATE TABLE t (x)"] => {"...": 0}
sqlite.EXECUTE ["ATTACH '../bob/tenant.db' AS b"] !! statement refused
sqlite.EXECUTE ["ATTACH ? AS b", ["file:$WORK/state/tenants/bob/tenant.db"]] !! statement refused
sqlite.QUERY ["ATTACH ':memory:' AS b"] !! statement refused
sqlite.EXECUTE ["VACUUM INTO 'copy.db'"] !! cannot VACUUM
sqlite.EXECUTE ["VACUUM"] !! cannot VACUUM
sqlite.QUERY ["SELECT load_extension('files/x')"] !! not authorized
sqlite.QUERY ["SELECT hex(fts3_tokenizer(?))", ["simple"]] !! not available
sqlite.QUERY ["SELECT hex(fts3_tokenizer(?, ?))", ["x", "12345678"]] !! not available
sqlite.QUERY ["SELECT fts5(1)"] !! not available
sqlite.EXECUTE ["PRAGMA max_page_count = 999999"] !! statement refused
sqlite.EXECUTE ["PRAGMA writable_schema = ON"] !! statement refused
sqlite.QUERY ["PRAGMA journal_mode = OFF"] !! statement refused
sqlite.QUERY ["SELECT 1; PRAGMA temp_store_directory = '.'"] !! one statement
sqlite.QUERY ["SELECT * FROM pragma_database_list"] !! statement refused
sqlite.EXECUTE ["CREATE TABLE s AS SELECT * FROM pragma_quick_check"] !! statement refused
sqlite.QUERY ["EXPLAIN SELECT * FROM json_each('[1]')"] !! statement refused
sqlite.QUERY ["SELECT * FROM dbstat"] !! no such table
sqlite.QUERY ["SELECT * FROM sqlite_stmt"] !! no such table
sqlite.EXECUTE ["UPDATE sqlite_master SET sql = ''"] !! may not be modified
sqlite.EXECUTE ["COMMIT"] !! statement refused
sqlite.EXECUTE ["SAVEPOINT s"] !! statement refused
sqlite.EXECUTE ["CREATE TEMP TABLE s (x)"] !! statement refused
sqlite.EXECUTE ["CREATE VIEW temp.s AS SELECT 1"] !! statement refused
sqlite.EXECUTE ["CREATE TRIGGER temp.s AFTER INSERT ON main.t BEGIN SELECT 1; END"] !! statement refused
sqlite.EXECUTE ["CREATE VIRTUAL TABLE s USING fts5(x)"] !! statement refused
sqlite.QUERY ["INSERT INTO t VALUES (1) RETURNING x"] !! requires SELECT
sqlite.QUERY ["WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a"] !! requires SELECT
sqlite.QUERY ["DROP TABLE t"] !! requires SELECT
sqlite.QUERY ["SELECT name, (SELECT count(*) FROM t) AS n FROM sqlite_master"] => [{"name": "t", "n": 0}]
E
    expect_equal "$(find "$WORK/state" -name 'copy*')" ""
    assert_no_trouble
}

@test "SQL cannot leave the tenant's database, change its settings, or write through QUERY" {
    refuses_to_leave_the_database
}

@test "nor can it under an ordinary user" {
    as_ordinary_user
    refuses_to_leave_the_database
}

@test "allow_tables holds however a table is reached, and allow_write is off once options are given" {
    start_service
    calls <<'E'
sqlite.EXECUTE ["CREATE TABLE open (x)"] => {"...": 0}
sqlite.EXECUTE ["CREATE TABLE shut (x)"] => {"...": 0}
sqlite.EXECUTE ["CREATE TABLE wired (x)"] => {"...": 0}
sqlite.EXECUTE ["CREATE TABLE keyed (x PRIMARY KEY) WITHOUT ROWID"] => {"...": 0}
sqlite.EXECUTE ["INSERT INTO shut VALUES ('hidden')"] => {"...": 0}
sqlite.EXECUTE ["CREATE VIEW peek AS SELECT * FROM shut"] => {"...": 0}
sqlite.EXECUTE ["CREATE TRIGGER copy AFTER INSERT ON wired BEGIN INSERT INTO open SELECT * FROM shut; END"] => {"...": 0}
E
    FIELDS='{"adapters": {"sqlite": {"allow_write": true, "allow_tables": ["OPEN", "wired", "made"]}}}' calls <<'E'
sqlite.EXECUTE ["INSERT INTO \"open\" VALUES (1)"] => {"...": 0}
sqlite.QUERY ["WITH c AS (SELECT x FROM open) SELECT count(*) AS n FROM c, json_each('[1]')"] => [{"n": 1}]
sqlite.EXECUTE ["CREATE TABLE made AS SELECT * FROM sqlite_master"] !! allowlist: sqlite_master
sqlite.EXECUTE ["CREATE TABLE made AS SELECT * FROM shut"] !! allowlist: shut
sqlite.EXECUTE ["CREATE TABLE made (id INTEGER PRIMARY KEY AUTOINCREMENT, x UNIQUE)"] => {"...": 0}
sqlite.EXECUTE ["INSERT INTO made (x) VALUES (1)"] => {"...": 0}
sqlite.EXECUTE ["CREATE INDEX i ON made (x, id)"] => {"...": 0}
sqlite.EXECUTE ["ALTER TABLE made ADD COLUMN y CHECK (y > 0)"] => {"...": 0}
sqlite.QUERY ["SELECT 1 FROM (SELECT 'made' AS name) NATURAL JOIN sqlite_sequence"] !! allowlist: sqlite_sequence
sqlite.EXECUTE ["INSERT INTO made (x) SELECT 2 FROM (SELECT 1 AS seq) NATURAL JOIN sqlite_sequence"] !! allowlist: sqlite_sequence
sqlite.QUERY ["SELECT * FROM sqlite_sequence"] !! allowlist: sqlite_sequence
sqlite.EXECUTE ["DROP TABLE made"] => {"...": 0}
sqlite.EXECUTE ["CREATE TABLE made (name, seq)"] => {"...": 0}
sqlite.EXECUTE ["INSERT INTO made SELECT * FROM sqlite_sequence"] !! allowlist: sqlite_sequence
sqlite.EXECUTE ["DROP TABLE made"] => {"...": 0}
sqlite.QUERY ["SELECT * FROM \"shut\""] !! allowlist: shut
sqlite.QUERY ["SELECT * FROM main.[SHUT] AS open"] !! allowlist: shut
sqlite.QUERY ["SELECT count(*) FROM/**/'shut'"] !! allowlist: shut
sqlite.QUERY ["WITH open AS (SELECT * FROM `shut`) SELECT * FROM open"] !! allowlist: shut
sqlite.QUERY ["SELECT 'hidden' IN shut"] !! allowlist: shut
sqlite.QUERY ["SELECT * FROM peek"] !! allowlist: shut
sqlite.QUERY ["SELECT * FROM keyed"] !! allowlist: keyed
sqlite.QUERY ["SELECT 1 FROM (SELECT 'hidden' AS x) NATURAL JOIN shut"] !! allowlist: shut
sqlite.QUERY ["; SELECT * FROM shut"] !! allow_tables
sqlite.QUERY ["SELECT sql FROM sqlite_schema"] !! allowlist: sqlite_master
sqlite.QUERY ["PRAGMA table_info(shut)"] !! allowlist: shut
sqlite.QUERY ["SELECT * FROM pragma_table_info('shut')"] !! allowlist: shut
sqlite.EXECUTE ["INSERT INTO open SELECT * FROM shut"] !! allowlist: shut
sqlite.EXECUTE ["INSERT INTO wired VALUES (1)"] !! allowlist: shut
sqlite.EXECUTE ["DELETE FROM shut"] !! allowlist: shut
sqlite.EXECUTE ["DROP TABLE shut"] !! allowlist: shut
sqlite.EXECUTE ["ALTER TABLE shut RENAME TO made"] !! allowlist: shut
sqlite.EXECUTE ["CREATE TRIGGER later AFTER INSERT ON open BEGIN DELETE FROM shut; END"] !! triggers cannot
sqlite.QUERY ["SELECT * FROM open"] => [{"x": 1}]
E
    FIELDS="{\"adapters\": {\"enable\": [\"sqlite\"], \"sqlite\": {\"db_path\": \"$WORK/chosen.db\"}}}" calls <<'E'
sqlite.EXECUTE ["DELETE FROM open"] !! allow_write is false
sqlite.QUERY ["SELECT * FROM open"] => [{"x": 1}]
E
    [[ ! -e $WORK/chosen.db ]]
}

@test "allow_tables follows a schema that another connection has changed" {
    start_with_config "{\"sqlite_db\": \"$WORK/own.db\"}"
    calls <<'E'
sqlite.EXECUTE ["CREATE TABLE open AS SELECT 1 AS x"] => "*"
sqlite.EXECUTE ["CREATE TABLE shut AS SELECT 2 AS x"] => "*"
E
    sqlite_sql "$WORK/own.db" 'DROP TABLE open; CREATE VIEW open AS SELECT * FROM shut'
    FIELDS='{"adapters": {"sqlite": {"allow_tables": ["open"]}}}' calls <<<'sqlite.QUERY ["SELECT * FROM open"] !! allowlist: shut'
}

@test "an endless or huge statement stops at its limit, and leaves nothing behind" {
    start_service
    calls <<<'sqlite.EXECUTE ["CREATE TABLE t (x)"] => {"...": 0}'
    FIELDS='{"adapters": {"sqlite": {"timeout_s": 0.05, "allow_write": true}}}' calls <<E
sqlite.QUERY ["$ENDLESS SELECT count(*) FROM n"] !! timed out
sqlite.EXECUTE ["$ENDLESS INSERT INTO t SELECT i FROM n"] !! timed out
sqlite.QUERY ["SELECT instr(printf('%.*c', 8000000, 'a'), printf('%.*cb', 4000000, 'a'))"] !! timed out
E
    FIELDS='{"limits": {"max_time_ms": 100}}' call_adapter sqlite.EXECUTE "\"$ENDLESS INSERT INTO t SELECT i FROM n\""
    expect '[.ok, (.error | test("timed out|max_time_ms"))]' '[false, true]'
    FIELDS='{"adapters": {"sqlite": {"timeout_s": 25}}}' calls <<E
sqlite.QUERY ["$ENDLESS SELECT hex(zeroblob(500000)) FROM n"] !! larger than the limit
sqlite.QUERY ["$ENDLESS SELECT zeroblob(1000000) || i AS z FROM n ORDER BY z"] !! 128 MiB of memory
sqlite.QUERY ["SELECT length(randomblob(20000000))"] !! too big
sqlite.QUERY ["SELECT count(*) AS n FROM t"] => [{"n": 0}]
E
    assert_no_trouble
}

is_computing() {
    [[ $(ps -o stat= -p "$1") == R* ]]
}

@test "an endless query holds up neither its tenant's other runs nor another tenant" {
    start_tenants
    calls <<<'sqlite.EXECUTE ["CREATE TABLE t AS SELECT 1 AS x"] => {"...": 0}'
    local busy
    busy=$(helpers)
    FIELDS='{"adapters": {"sqlite": {"timeout_s": 25}}}' \
        calls <<<"sqlite.QUERY [\"$ENDLESS SELECT count(*) FROM n, t\"] !! helper stopped" 3>&- &
    local endless=$!
    eventually is_computing "$busy"
    calls <<'E'
sqlite.EXECUTE ["INSERT INTO t VALUES (2)"] => {"...": 0}
sqlite.QUERY ["SELECT count(*) AS n FROM t"] => [{"n": 2}]
fs.WRITE ["a", "b"] => {"...": 0}
E
    bobs_calls <<<'sqlite.QUERY ["SELECT 1 AS a"] => [{"a": 1}]'
    # A reader keeps the write-ahead log from being reused, so past its limit writers wait.
    calls <<<'sqlite.EXECUTE ["INSERT INTO t VALUES (zeroblob(9000000))"] => {"...": 0}'
    FIELDS='{"adapters": {"sqlite": {"timeout_s": 0.05, "allow_write": true}}}' call_adapter sqlite.EXECUTE '"DELETE FROM t"'
    expect '[.ok, (.error | test("locked|timed out"))]' '[false, true]'
    kill -KILL "$busy"
    wait "$endless"
    calls <<<'sqlite.EXECUTE ["DELETE FROM t"] => {"rows_affected": 3, "...": 0}'
    (($(stat -c %s "$WORK/state/tenants/ann/tenant.db-wal") < 9000000))
}

@test "the operator's own database keeps its owner and its journal mode, and is no way to its neighbours" {
    mkdir "$WORK/own"
    sqlite_sql "$WORK/own/file:my.db" 'CREATE TABLE t (x); INSERT INTO t VALUES (1)'
    ln -s own/file:my.db "$WORK/link.db"
    start_with_config "{\"sqlite_db\": \"$WORK/link.db\", \"quota\": {\"storage_bytes\": 1}}"
    calls <<'E'
sqlite.EXECUTE ["INSERT INTO t VALUES (zeroblob(100000))"] => {"rows_affected": 1, "lastrowid": 2}
sqlite.QUERY ["SELECT count(*) AS n FROM t"] => [{"n": 2}]
fs.LIST ["."] => []
E
    expect_equal "$(cd "$WORK/own" && stat -c '%u %n' . ./*)" "$EUID ."$'\n'"$EUID ./file:my.db"
    expect_equal "$(od -An -tu1 -j18 -N1 "$WORK/own/file:my.db" | tr -d ' ')" 1
    stop_service
    echo 'This is not a database, but it is long enough to be taken for one.' >"$WORK/own/file:my.db"
    start_service --config "$WORK/config.json"
    calls <<<'sqlite.QUERY ["SELECT 1"] !! not a database'
}

@test "rows that are deleted from the operator's own database are erased, as Debian's SQLite does" {
    mkdir "$WORK/own"
    sqlite_sql "$WORK/own/my.db" "CREATE TABLE t AS WITH RECURSIVE c (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT 2000) SELECT 'hunter' || 2 FROM c"
    grep -qa hunter2 "$WORK/own/my.db"
    start_with_config "{\"sqlite_db\": \"$WORK/own/my.db\"}"
    calls <<<'sqlite.EXECUTE ["DELETE FROM t"] => {"rows_affected": 2000, "...": 0}'
    lacks hunter2 "$WORK/own"
}
