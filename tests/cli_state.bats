#!/usr/bin/env bats
# `ainl run` and what it keeps: state, files and databases.
# shellcheck disable=SC2154,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY.

bats_require_minimum_version 1.5.0
load helpers
load cli_helpers

@test "queues last between runs, and the user is told what was withheld" {
    save put.ainl 'L1: R queue.Put "jobs" {n: 1, _key: 2} ->id R queue.Len "jobs" ->n J n'
    gives 1 put.ainl
    said '_key was not sent'
    gives 2 put.ainl
    gives 1 put.ainl --state-dir elsewhere
    [[ -d $HOME/.local/state/ainl ]]
}

@test "cache, memory, queue and fanout are on, for many runs at once" {
    save w.ainl 'L1: R cache.SET key key ->a R memory.PUT "session" "kind" key {n: 1} ->b R queue.Put "q" key ->c' \
        'Set plans [["cache", "GET", key]]' 'R fanout.ALL plans ->all' 'J all'
    local pids=() n
    for n in 1 2 3 4 5 6; do
        "$AINL" run w.ainl --json --frame-json "{\"key\": \"k$n\"}" >"$n.json" 3>&- &
        pids+=($!)
    done
    for n in "${pids[@]}"; do wait "$n"; done
    expect_equal "$(jq -r '.result[0]' ./?.json | xargs)" 'k1 k2 k3 k4 k5 k6'
    save len.ainl 'L1: R queue.Len "q" ->n J n'
    gives 6 len.ainl
}

@test "--memory-db keeps memory apart, and leaves AINL's own database alone" {
    save w.ainl 'L1: R memory.PUT "session" "kind" "id" {n: 1} ->r X new get r created J new'
    gives true w.ainl --memory-db a.db
    AINL_MEMORY_DB=a.db gives false w.ainl
    AINL_MEMORY_DB=a.db gives true w.ainl --state-dir b
    fails_with CONFIG_ERROR w.ainl --memory-db sum.ainl
}

@test "--fs-root is the user's own folder, within the other --fs flags" {
    save data/in.txt hello
    save copy.ainl 'L1: R fs.READ "in.txt" ->text R fs.WRITE "out/copy.txt" text ->r J text'
    fails_with RUNTIME_ADAPTER_ERROR copy.ainl --fs-root data --fs-max-read-bytes 3
    fails_with RUNTIME_ADAPTER_ERROR copy.ainl --fs-root data --fs-max-write-bytes 3
    fails_with RUNTIME_ADAPTER_ERROR copy.ainl --fs-root data --fs-allow-ext .md
    gives '"hello\n"' copy.ainl --enable-adapter fs --fs-root data --fs-allow-ext .md --fs-allow-ext .txt
    cmp data/in.txt data/out/copy.txt
    [[ -O data && -O data/out/copy.txt ]]
    save delete.ainl 'L1: R fs.DELETE "in.txt" ->r J 1'
    fails_with RUNTIME_ADAPTER_ERROR delete.ainl --fs-root data
    gives 1 delete.ainl --fs-root "$PWD/data" --fs-allow-delete
    [[ ! -e data/in.txt ]]
}

@test "--sqlite-db is the user's own database, and is read-only unless they say" {
    python3 -c 'import sqlite3; sqlite3.connect("my.db").executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1)")'
    save w.ainl 'L1: R sqlite.EXECUTE "UPDATE t SET n = n + 1" ->a R sqlite.QUERY "SELECT n FROM t" ->rows J rows'
    fails_with RUNTIME_ADAPTER_ERROR w.ainl --sqlite-db my.db
    fails_with RUNTIME_ADAPTER_ERROR w.ainl --sqlite-db my.db --sqlite-allow-write --sqlite-allow-table other
    gives '[{"n": 2}]' w.ainl --sqlite-db my.db --sqlite-allow-write --sqlite-allow-table t --sqlite-timeout-s 20
    expect_equal "$(python3 -c 'import sqlite3; print(*sqlite3.connect("my.db").execute("SELECT n FROM t"))')" '(2,)'
}

@test "--bridge-endpoint names the only endpoints" {
    start_mock WEB
    save w.ainl 'L1: R bridge.Post "crm" {n: 1} ->r X status get r status J status'
    fails_with RUNTIME_ADAPTER_ERROR w.ainl --bridge-endpoint "other=http://$WEB/"
    gives 200 w.ainl --bridge-endpoint "crm=http://$WEB/?a=b"
    expect_equal "$(seen WEB length)" 1
}

@test "a state folder is needed only for state" {
    save len.ainl 'L1: R queue.Len "jobs" ->n J n'
    for command in validate compile graph; do ainl 0 "$command" sum.ainl; done
    expect_equal "$(ls -A "$HOME")" ''
    ainl 0 validate len.ainl
    expect .warnings '[]'
    HOME=/dev/null gives 5 sum.ainl
    HOME=/dev/null fails_with RUNTIME_ADAPTER_ERROR len.ainl
    said --state-dir
}
