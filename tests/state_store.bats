#!/usr/bin/env bats
# The cache and memory adapters.

load helpers
load state

@test "cache: values come back as they went in, under any key" {
    start_service
    local long
    long=$(printf 'k%.0s' {1..5000})
    calls <<E
cache.GET ["k"] => null
cache.SET ["k", {"_private": [1.0, 123456789012345678901234567890, "a\u0000b"]}] => null
cache.get ["default", "k"] => {"_private": [1.0, 123456789012345678901234567890, "a\u0000b"]}
cache.SET ["other", "k", 2] => null
cache.SET ["other", "k", 3] => null
cache.GET ["other", "k"] => 3
cache.SET ["a\u0000b", "x"] => null
cache.GET ["a\u0000c"] => null
cache.SET [7, "seven"] => null
cache.GET ["7"] => "seven"
cache.SET ["$long", "${long}1", 1] => null
cache.GET ["$long", "${long}1"] => 1
cache.GET ["$long", "${long}2"] => null
cache.DELETE ["other", "k"] => true
cache.DELETE ["other", "k"] => false
cache.GET ["other", "k"] => null
cache.SET ["k"] !! at least 2
cache.SET ["n", "k", 1, -1] !! ttl_s must be
cache.SET ["n", "k", 1, "soon"] !! ttl_s must be
E
    run_code 'L1: CacheSet c key 5 60 CacheGet c key ->a CacheGet c other ->b 9 R cache.GET "c" "key" ->c J [a, b, c]'
    expect_out '[5, 9, 5]'
}

@test "times to live end entries and records, and give their room back" {
    start_service
    calls <<'E'
cache.SET ["n", "brief", 1, 0.3] => null
cache.SET ["n", "renewed", 1, 0.3] => null
cache.SET ["n", "renewed", 2, 0] => null
cache.SET ["n", "lasting", 3, 1e18] => null
memory.PUT ["ops", "k", "lasting", {}, 600] => {"...": 0}
memory.PUT ["session", "k", "gone", {}, 0] => {"...": 0}
memory.APPEND ["ops", "k", "brief", {"n": 1}, 1] => {"...": 0}
memory.GET ["session", "k", "gone"] => {"found": false, "...": 0}
E
    eventually passes 'memory.GET ["ops", "k", "brief"] => {"found": false, "...": 0}'
    calls <<'E'
cache.GET ["n", "brief"] => null
cache.DELETE ["n", "brief"] => false
cache.GET ["n", "renewed"] => 2
cache.GET ["n", "lasting"] => 3
memory.LIST ["ops"] => {"items": [{"record_id": "lasting", "ttl_seconds": 600, "...": 0}], "stats": "*"}
memory.PRUNE ["ops"] => {"ok": true, "pruned": 1, "stats": {"operations": 1, "reads": 0, "writes": 1, "pruned": 1}}
memory.PRUNE [] => {"pruned": 1, "...": 0}
memory.PRUNE [] => {"pruned": 0, "...": 0}
memory.DELETE ["ops", "k", "lasting"] => {"deleted": true, "...": 0}
cache.DELETE ["n", "renewed"] => true
cache.DELETE ["n", "lasting"] => true
E
    request GET /usage
    expect .storage_bytes 0
}

@test "memory: each verb has AINL's envelope" {
    start_service
    calls <<'E'
memory.GET ["workflow", "k", "a"] => {"found": false, "record": null, "stats": {"operations": 1, "reads": 1, "writes": 0, "pruned": 0}}
memory.PUT ["workflow", "k", "a", {"x": 1}] => {"ok": true, "created": true, "updated_at": "*", "stats": "*"}
memory.PUT ["workflow", "k", "a", {"_x": 2.0}, 600, {"by": "me"}] => {"created": false, "...": 0}
memory.GET ["workflow", "k", "a"] => {"found": true, "stats": "*", "record": {"namespace": "workflow", "record_kind": "k", "record_id": "a", "created_at": "*", "updated_at": "*", "ttl_seconds": 600, "payload": {"_x": 2.0}, "metadata": {"by": "me"}}}
memory.APPEND ["workflow", "k", "a", {"n": 1}] !! requires existing payload with 'entries' list
memory.APPEND ["workflow", "k", "log", {"n": 1}] => {"ok": true, "updated_at": "*", "stats": "*"}
memory.APPEND ["workflow", "k", "log", {"n": 2}, null, {"tags": ["t"]}] => {"...": 0}
memory.GET ["workflow", "k", "log"] => {"...": 0, "record": {"payload": {"entries": [{"n": 1}, {"n": 2}]}, "metadata": {"tags": ["t"]}, "...": 0}}
memory.PUT ["workflow", "k", "log", {"entries": [], "title": "{"}] => {"...": 0}
memory.APPEND ["workflow", "k", "log", {"n": 3}] => {"...": 0}
memory.GET ["workflow", "k", "log"] => {"...": 0, "record": {"payload": {"title": "{", "entries": [{"n": 3}]}, "...": 0}}
memory.LIST ["workflow", "k", "l"] => {"stats": "*", "items": [{"record_kind": "k", "record_id": "log", "created_at": "*", "updated_at": "*", "ttl_seconds": null}]}
memory.DELETE ["workflow", "k", "a"] => {"ok": true, "deleted": true, "stats": "*"}
memory.DELETE ["workflow", "k", "a"] => {"deleted": false, "...": 0}
memory.GET ["elsewhere", "k", "a"] !! namespace must be
memory.GET ["ops", "k", "a\u0000"] !! without control characters
memory.PUT ["ops", "k", "a", [1]] !! payload must be an object
memory.PUT ["ops", "k", "a", {}, true] !! ttl_seconds must be
memory.PUT ["ops", "k", "a", {}, null, {"tags": "t"}] !! tags must be a list
memory.PUT ["ops", "k", "a", {}, null, {"valid_at": "2027-02-30"}] !! RFC 3339
E
    run_code 'L1: R memory.PUT "ops" "k" "a" p ->put R memory.GET "ops" "k" "a" ->got J got' '{"frame": {"p": {}}}'
    expect .out.stats '{"operations": 2, "reads": 1, "writes": 1, "pruned": 0}'
    expect '.out.record.created_at | test("^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{6}\\+00:00$")'
}

# listed ARGUMENTS ID...: a line for `calls`. ARGUMENTS are those after the namespace.
listed() {
    local items=
    (($# == 1)) || printf -v items '{"record_id": "%s", "...": 0},' "${@:2}"
    echo "memory.LIST [\"ops\", $1] => {\"stats\": \"*\", \"items\": [${items%,}]}"
}

@test "memory: filters" {
    start_service
    calls <<E
memory.PUT ["ops", "z", "a", {}] => {"...": 0}
memory.PUT ["ops", "k", "b%", {}, null, {"tags": ["x", "y"], "source": "s", "valid_at": "2020-01-01T12:00:00+02:00"}] => {"...": 0}
memory.PUT ["ops", "k", "bé", {}, null, {"tags": ["y", "x\ny"], "source": "st", "valid_at": "2021-01-01"}] => {"...": 0}
memory.PUT ["ops", "k", "c", {}] => {"...": 0}
memory.PUT ["session", "k", "b", {}] => {"...": 0}
$(listed null b% bé c a)
$(listed '"k"' b% bé c)
$(listed '"k", "b"' b% bé)
$(listed 'null, "b%"' b%)
$(listed 'null, "a"' a)
$(listed '"j"')
$(listed 'null, null, "2000-01-01T00:00Z"' b% bé c a)
$(listed 'null, null, "2999-01-01"')
$(listed 'null, null, null, {"tags_any": ["x", "q"]}' b%)
$(listed 'null, null, null, {"tags_all": ["y"]}' b% bé)
$(listed 'null, null, null, {"tags_all": ["y", "x"]}' b%)
$(listed 'null, null, null, {"source": "s"}' b%)
$(listed 'null, null, null, {"valid_at_before": "2020-01-01T10:00:00Z"}' b%)
$(listed 'null, null, null, {"valid_at_after": "2020-01-01T10:00:00.001Z"}' bé)
$(listed 'null, null, null, {"created_after": "2000-01-01", "updated_before": "2999-01-01", "limit": 2, "offset": 1}' bé c)
$(listed 'null, null, null, {"created_before": "2000-01-01"}')
$(listed 'null, null, null, {"updated_after": "2999-01-01"}')
$(listed 'null, null, null, {"limit": 0}')
memory.LIST ["ops", null, null, null, {"tag": "x"}] !! only known keys
memory.LIST ["ops", null, null, "yesterday"] !! RFC 3339
E
}

@test "memory: listing and pruning go on past a page" {
    start_service --profile operator_full
    local put=$'L1: Loop ids id ->L2 ->L3\nL2: R memory.PUT "ops" "k" id p ttl ->r\nL3: J 1' ids
    ids=$(jq -nc '[range(1000; 1520) | tostring]')
    run_code "$put" "{\"frame\": {\"p\": {}, \"ttl\": null, \"ids\": $ids}}"
    expect_out 1
    call_adapter memory.LIST '"ops"'
    expect '.out.items | map(.record_id)' "$ids"
    calls <<E
$(listed '"k", "1", null, {"offset": 499, "limit": 2}' 1499 1500)
$(listed 'null, null, null, {"offset": 518}' 1518 1519)
$(listed 'null, "1519"' 1519)
E
    run_code "$put" "{\"frame\": {\"p\": {}, \"ttl\": 0, \"ids\": $ids}}"
    calls <<<'memory.PRUNE [] => {"pruned": 520, "...": 0}'
}

@test "memory: records with long tags are listed and filtered like any others" {
    start_service
    local long
    long=$(jq -nc '{tags: ([range(8) | "\(.)" * 1000] + ["x"])}')
    calls <<E
memory.PUT ["ops", "k", "1", {}, null, $long] => "*"
memory.PUT ["ops", "k", "2", {}, null, {"tags": ["y"]}] => "*"
memory.PUT ["ops", "k", "3", {}, null, $long] => "*"
memory.PUT ["ops", "k", "4", {}, null, $long] => "*"
$(listed 'null' 1 2 3 4)
$(listed '"k", null, null, {"tags_all": ["x"], "offset": 1}' 3 4)
$(listed 'null, null, null, {"tags_any": ["y"]}' 2)
E
}
