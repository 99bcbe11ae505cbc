#!/usr/bin/env bats
# A tenant's database that is larger than a statement's memory.

load ../helpers
load ../state

@test "a table that is larger than a statement's memory can be changed in parts, and dropped" {
    start_service --profile operator_full
    FIELDS='{"adapters": {"sqlite": {"timeout_s": 55, "allow_write": true}}}' calls <<'E'
sqlite.EXECUTE ["CREATE TABLE t (n NOT NULL, b)"] => "*"
sqlite.EXECUTE ["WITH RECURSIVE c (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT 40000) INSERT INTO t SELECT i, zeroblob(3000) FROM c"] => "*"
sqlite.EXECUTE ["UPDATE t SET n = -n"] !! 128 MiB of memory
sqlite.EXECUTE ["UPDATE t SET n = -n WHERE n <= 1000"] => {"rows_affected": 1000, "...": 0}
sqlite.QUERY ["SELECT count(*) AS n FROM t WHERE n < 0"] => [{"n": 1000}]
sqlite.EXECUTE ["DROP TABLE t"] => {"rows_affected": -1, "...": 0}
E
    request GET /usage
    expect '.storage_bytes < 100000'
    assert_no_trouble
}
