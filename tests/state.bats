#!/usr/bin/env bats
# What holds for every kind of state: tenants' privacy, durability, the quota, a full disk and the helper.

load helpers
load state

write_everything() {
    calls <<E
cache.SET ["k", "$1"] => null
memory.PUT ["ops", "k", "a", {"v": "$1"}] => {"created": true, "...": 0}
memory.APPEND ["ops", "k", "log", {"v": "$1"}] => {"...": 0}
queue.PUT ["q", "$1"] => "*"
sqlite.EXECUTE ["CREATE TABLE t AS SELECT '$1' AS v"] => {"...": 0}
fs.WRITE ["d/a", "$1"] => {"...": 0}
E
}

has_everything() {
    calls <<E
cache.GET ["k"] => "$1"
memory.GET ["ops", "k", "a"] => {"record": {"payload": {"v": "$1"}, "...": 0}, "...": 0}
memory.GET ["ops", "k", "log"] => {"record": {"payload": {"entries": [{"v": "$1"}]}, "...": 0}, "...": 0}
queue.GET ["q", 0] => {"payload": "$1", "...": 0}
sqlite.QUERY ["SELECT v FROM t"] => [{"v": "$1"}]
fs.READ ["d/a"] => "$1"
E
}

keeps_tenants_apart() {
    start_tenants
    write_everything anns
    calls <<<'memory.PUT ["ops", "k", "expired", {}, 0] => {"...": 0}'
    call_adapter queue.GET '"q"' 0
    as bob
    calls <<E
cache.GET ["k"] => null
cache.DELETE ["k"] => false
memory.GET ["ops", "k", "a"] => {"found": false, "...": 0}
memory.LIST ["ops"] => {"items": [], "...": 0}
memory.DELETE ["ops", "k", "a"] => {"deleted": false, "...": 0}
memory.PRUNE [] => {"pruned": 0, "...": 0}
queue.LEN ["q"] => 0
queue.GET ["q"] => null
queue.ACK ["q", $(jq -c .out <<<"$BODY")] => false
sqlite.QUERY ["SELECT * FROM sqlite_master"] => []
sqlite.EXECUTE ["DROP TABLE t"] !! no such table
fs.LIST ["."] => []
fs.EXISTS ["d/a"] => false
fs.READ ["d/a"] !! does not exist
fs.READLINES ["d/a"] !! does not exist
fs.DELETE ["d/a"] => {"ok": true}
E
    write_everything bobs
    has_everything bobs
    as ann
    has_everything anns
    assert_no_trouble
}

@test "a tenant finds nothing of another's, and changes nothing, through any verb" {
    keeps_tenants_apart
}

@test "nor under an ordinary user" {
    as_ordinary_user
    keeps_tenants_apart
}

survives_kills() {
    start_service
    write_everything kept
    helpers | xargs kill -KILL "$(child store)"
    eventually has_everything kept >/dev/null
    helpers | xargs kill -KILL "$(child store)" "$SERVICE_PID"
    start_service
    has_everything kept
}

@test "what was acknowledged survives kill -9 of the store and the helper, and a restart" {
    survives_kills
}

@test "and under an ordinary user" {
    as_ordinary_user
    survives_kills
}

# write_at_once FIRST LAST: a run for each number, eight at a time, each writing to every adapter.
write_at_once() {
    local code='L1: R cache.SET n n ->a R memory.APPEND \"ops\" \"k\" \"log\" e ->b R sqlite.EXECUTE \"UPDATE t SET n = n + 1\" ->c R fs.WRITE n \"x\" ->d J 1'
    seq "$1" "$2" | sed "s|.*|url = $URL/run\nnoproxy = *\ndata = $(jq -n --arg body "{\"code\": \"$code\", \"strict\": false, \"frame\": {\"n\": \"&\", \"e\": {\"n\": &}}}" '$body' | sed 's/\\/\\\\/g')\nnext|" |
        sed '$d' | curl -sS --parallel --parallel-immediate --parallel-max 8 -K - | jq -es 'all(.ok)' >/dev/null
}

@test "concurrent writers lose nothing, even from two supervisors that share the folder" {
    echo "{\"shared_folder\": \"$WORK/shared\"}" >"$WORK/config.json"
    start_service --config "$WORK/config.json"
    calls <<<'sqlite.EXECUTE ["CREATE TABLE t AS SELECT 0 AS n"] => {"...": 0}'
    local first=$URL
    mv "$LOG" "$WORK/first.log"
    start_service --config "$WORK/config.json"
    URL=$first write_at_once 1 30 3>&- &
    local other=$!
    write_at_once 31 60
    wait "$other"
    calls <<E
sqlite.QUERY ["SELECT n FROM t"] => [{"n": 60}]
fs.LIST ["."] => $(jq -nc '[range(1; 61) | tostring] | sort')
$(seq 60 | sed 's/.*/cache.GET ["&"] => "&"/')
E
    call_adapter memory.GET '"ops"' '"k"' '"log"'
    expect '.out.record.payload.entries | map(.n) | sort == [range(1; 61)]'
    expect_equal "$(cd "$WORK/shared/default" && echo *)" "files ledger tenant.db"
    expect_equal "$(od -An -td8 -N8 "$WORK/shared/default/ledger" | tr -d ' ')" $((60 * 4097))
}

@test "one quota covers every adapter, for each tenant apart, and deleting gives room back" {
    echo '{"quota": {"storage_bytes": 100000}}' >"$WORK/config.json"
    start_tenants --config "$WORK/config.json"
    local big
    big=\"$(printf 'x%.0s' {1..60000})\"
    local writes=("cache.SET [\"k\", $big]" "memory.APPEND [\"ops\", \"k\", \"a\", {\"v\": $big}]" "queue.PUT [\"q\", $big]"
        "sqlite.EXECUTE [\"INSERT INTO t VALUES (?)\", [$big]]" "fs.WRITE [\"a\", $big]")
    local deletes=('cache.DELETE ["k"]' 'memory.DELETE ["ops", "k", "a"]' '' 'sqlite.EXECUTE ["DELETE FROM t"]' 'fs.DELETE ["a"]')
    bobs_calls <<<"${writes[0]} => null"
    calls < <(
        echo 'sqlite.EXECUTE ["CREATE TABLE t (x)"] => "*"'
        for full in 0 1 3 4; do
            echo "${writes[full]} => \"*\""
            for other in 0 1 2 3 4; do
                ((other == full)) || echo "${writes[other]} !! storage quota exceeded"
            done
            echo "${deletes[full]} => \"*\""
        done
        echo "${writes[2]} => \"*\""
    )
    assert_no_trouble
}

@test "tiny files and folders count, and a killed writer's are found again" {
    echo '{"quota": {"storage_bytes": 40960}}' >"$WORK/config.json"
    start_tenants --config "$WORK/config.json"
    calls <<E
$(seq 8 | sed 's/.*/fs.WRITE ["&", ""] => "*"/')
fs.MKDIR ["a/b/c"] !! storage quota exceeded
fs.WRITE ["9", ""] !! storage quota exceeded
fs.WRITE ["1", "x"] !! storage quota exceeded
fs.WRITE ["1", ""] => "*"
cache.SET ["k", 1] !! storage quota exceeded
E
    # What a helper that is killed during a write leaves: a blank ledger, and part of a file.
    plant truncate -s 0 ledger
    plant touch files/a/.ainl-incoming
    plant rm files/1
    calls <<'E'
fs.LIST ["a"] => ["b"]
fs.WRITE ["9", ""] => "*"
fs.WRITE ["10", ""] !! storage quota exceeded
E
    [[ ! -e $WORK/state/tenants/ann/files/a/.ainl-incoming ]]
}

uses() {
    request GET /usage
    expect .storage_bytes "$1" 2>/dev/null
}

@test "after a write is cut short, the store learns the folder's size" {
    start_tenants
    calls <<<'sqlite.EXECUTE ["CREATE TABLE t (x)"] => "*"'
    uses 12288
    plant truncate -s 0 ledger
    plant mkdir files files/unreported
    FIELDS='{"adapters": {"sqlite": {"timeout_s": 0.05, "allow_write": true}}}' calls <<'E'
sqlite.EXECUTE ["INSERT INTO t SELECT instr(hex(zeroblob(4000000)), hex(zeroblob(2000000)) || 'x')"] !! may or may not
E
    eventually uses 16384
}

@test "a full disk gives a clear error, loses nothing, and is recovered from" {
    ((EUID == 0)) && unshare -m true || skip "needs root, to mount a small disk"
    mkdir "$WORK/state"
    # shellcheck disable=SC2016,SC2034 # For the inner shell, and for start_service.
    LAUNCHER=(unshare -m sh -c 'mount -t tmpfs -o size=2m small "$0" && exec "$@"' "$WORK/state")
    start_tenants
    write_everything kept
    local big filler=/proc/$SERVICE_PID/root$WORK/state/filler
    big=\"$(printf 'x%.0s' {1..60000})\"
    head -c 2M /dev/zero >"$filler" 2>/dev/null || true
    calls <<E
cache.SET ["k", $big] !! disk is full
memory.PUT ["ops", "k", "a", {"v": $big}] !! disk is full
sqlite.EXECUTE ["UPDATE t SET v = ?", [$big]] !! disk is full
fs.WRITE ["d/a", $big] !! disk is full
fs.LIST ["d"] => ["a"]
fs.READ ["d/a"] => "kept"
sqlite.QUERY ["SELECT v FROM t"] => [{"v": "kept"}]
cache.GET ["k"] => "kept"
E
    bobs_calls <<'E'
sqlite.EXECUTE ["CREATE TABLE t (x)"] !! disk is full
fs.WRITE ["a", "b"] !! disk is full
E
    rm "$filler"
    has_everything kept
    as bob
    write_everything new
    assert_no_sanitizer_report
}

status_of() {
    sed -nE "s/^$2:\s+//p" "/proc/$1/status"
}

@test "a helper has its own uid, sees only its tenant's folder, holds no secret, and goes when idle" {
    echo MARKED-SECRET >"$WORK/key"
    echo '{"secrets": {"s": {"file": "key", "origin": "https://api.test", "header": "X-Key"}}, "env": {"A": "MARKED-SETTING"}}' >"$WORK/config.json"
    MARKED=MARKED-VARIABLE start_tenants --config "$WORK/config.json"
    local helper layers # Asked first, since an idle helper lasts only five seconds.
    layers=$("$SUPERVISOR" --check | awk '$2 == "on" { print $1 }')
    calls <<<'sqlite.EXECUTE ["CREATE TABLE t AS SELECT 1 AS FINDABLE"] => "*"'
    helper=$(helpers)
    bobs_calls <<<'fs.WRITE ["MARKED-FILE", ""] => "*"'
    expect_equal "$(status_of "$helper" Seccomp) $(status_of "$helper" NoNewPrivs) $(status_of "$helper" CapPrm)" "2 1 0000000000000000"
    if [[ $layers == *uids* ]]; then
        expect_equal "$(ps -o uid= -p "$SERVICE_PID,$(pgrep -d, -P "$SERVICE_PID")" | grep -cw "$(ps -o uid= -p "$helper" | tr -d ' ')")" 2
        is_sanitized || expect_equal "$(python3 -S "$ROOT/tests/mocks/memory_search.py" "$helper" MARKED FINDABLE)" FINDABLE
        is_sanitized || expect_equal "$(readlink /proc/"$helper"/fd/* | grep -cvE '/null$|/tenant\.db')" 1
    fi
    if [[ $layers == *uids* && $layers == *namespaces* ]]; then
        expect_equal "$(cd "/proc/$helper/root" && find . | sort | xargs)" ". ./data ./data/ledger ./data/tenant.db ./data/tenant.db-shm ./data/tenant.db-wal"
        expect_equal "$(grep -c : "/proc/$helper/net/dev")" 1
    fi
    eventually has_no_helpers
    calls <<<'sqlite.QUERY ["SELECT * FROM t"] => [{"FINDABLE": 1}]'
    assert_no_trouble
}

@test "a removed tenant's successor gets its data only if the operator says so" {
    start_tenants
    calls <<'E'
cache.SET ["k", "old"] => null
fs.WRITE ["f", "old"] => {"...": 0}
E
    "$AINL" tenant remove ann --tenants "$WORK/tenants"
    add_tenant ann
    kill -HUP "$SERVICE_PID"
    eventually has_logged reload_failed
    grep -q "ann.json: a removed tenant's data is stored under this name" "$LOG"
    add_tenant ann '{"data_id": "new"}'
    kill -HUP "$SERVICE_PID"
    eventually passes 'cache.GET ["k"] => null'
    calls <<<'fs.LIST ["."] => []'
    add_tenant ann
    rm "$WORK/tenants/ann.removed"
    kill -HUP "$SERVICE_PID"
    eventually passes 'cache.GET ["k"] => "old"'
    calls <<<'fs.READ ["f"] => "old"'
}
