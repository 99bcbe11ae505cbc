#!/usr/bin/env bats
# `ainl tenant`, and the service reading what it writes.
# shellcheck disable=SC2154,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY.

bats_require_minimum_version 1.5.0
load helpers
load cli_helpers

# tenant STATUS ARGUMENT...
tenant() {
    ainl "$1" tenant "${@:2}" --tenants "$WORK/tenants"
}

# Starts the service afresh on the tenants as they now are.
serve() {
    stop_all
    start_with_tenants
}

# answers STATUS TOKEN
answers() {
    AINL_TOKEN=$2 ainl "$1" usage --server "$URL" --json
}

@test "add prints a token once, and keeps its digest and the flags in a private file" {
    umask 000
    tenant 0 add acme --profile local_minimal --allow-host api.example.com --allow-host '*.example.org:8443' \
        --concurrent-runs 2 --runs-per-second 30 --queued-jobs 4 --storage-bytes 5000000 --job-retention-s 60
    local token=$output
    said 'systemctl reload ainl-supervisor'
    [[ $token =~ ^ainl_[0-9a-f]{64}$ && $stderr != *"$token"* ]]
    lacks "$token" "$WORK/tenants"
    expect_equal "$(stat -c %a "$WORK/tenants"{,/acme.json} | xargs) $(ls -A "$WORK/tenants")" '700 600 acme.json'
    tenant 0 list --json
    expect '.tenants[0] | [.name, .tokens, .profile, .allow_hosts]' \
        '["acme", 1, "local_minimal", ["api.example.com", "*.example.org:8443"]]'
    serve
    answers 0 "$token"
    expect '[.tenant, .quota]' '["acme", {"concurrent_runs": 2, "runs_per_second": 30, "queued_jobs": 4,
        "storage_bytes": 5000000, "job_retention_s": 60, "inspection_bytes": 100000000, "inspection_retention_s": 604800}]'
    answers 5 "${token}0"
    said AINL_TOKEN
}

@test "add writes nothing that would stop the service, and replaces no tenant" {
    for name in ../up a/b .hidden 'a b' "$(printf 'n%.0s' {1..64})"; do tenant 2 add "$name"; done
    tenant 2 add acme --allow-host https://api.example.com/
    tenant 2 add acme --queued-jobs many
    tenant 1 add acme --profile lokal
    said "unknown profile 'lokal'"
    [[ ! -e $WORK/tenants ]]
    save mine.json '{"limits": {"max_steps": 9}}'
    tenant 0 add acme --profile mine.json
    expect_equal "$(jq -r .profile "$WORK/tenants/acme.json")" "$(realpath mine.json)"
    cp "$WORK/tenants/acme.json" before
    tenant 5 add acme
    expect_equal "$output" ''
    cmp before "$WORK/tenants/acme.json"
}

@test "old tokens work after rotate, until they are retired" {
    tenant 0 add acme
    local first=$output second third
    tenant 0 rotate acme --json
    second=$(jq -r .token <<<"$output")
    serve
    answers 0 "$first"
    answers 0 "$second"
    tenant 0 retire acme
    serve
    answers 5 "$first"
    answers 0 "$second"
    tenant 0 rotate acme --retire
    third=$output
    serve
    answers 5 "$second"
    answers 0 "$third"
}

@test "rotate keeps the file's other keys and its link, and loses no concurrent change" {
    mkdir "$WORK/tenants"
    printf '\xef\xbb\xbf{"env": {"A": "é\\u202e"},\r\n"limits": {"max_steps": 9007199254740993}}' >real.json
    ln -s "$PWD/real.json" "$WORK/tenants/acme.json"
    seq 12 | xargs -P 12 -I{} "$AINL" tenant rotate acme --tenants "$WORK/tenants" >tokens 2>/dev/null
    expect_equal "$(jq -r '.token_sha256[]' real.json | sort)" \
        "$(while read -r token; do printf %s "$token" | sha256sum | cut -d' ' -f1; done <tokens | sort)"
    jq -e '.env == {A: "é\u202e"} and (.token_sha256 | length) == 12' real.json
    grep -q 9007199254740993 real.json
    [[ -L $WORK/tenants/acme.json && $(stat -c %a real.json) == 600 ]]
}

@test "a damaged or absent tenant is named, and left alone" {
    tenant 0 add good
    save "$WORK/tenants/cut.json" '{"env": '
    save "$WORK/tenants/odd.json" '{"token_sha256": "abc"}'
    tenant 1 rotate cut
    said cut.json
    tenant 1 rotate odd
    expect_equal "$output$(<"$WORK/tenants/odd.json")" '{"token_sha256": "abc"}'
    tenant 1 list
    [[ ${lines[0]} == 'NAME  TOKENS '* && ${lines[2]} == 'good  1 '* ]]
    for command in rotate retire remove; do tenant 4 "$command" absent; done
}

@test "a name that is added again does not inherit the removed tenant's data" {
    tenant 0 add acme
    local old=$output new
    serve
    AINL_TOKEN=$old ainl 0 workflow put private sum.ainl --server "$URL"
    local data_id
    data_id=$(jq -r .data_id "$WORK/tenants/acme.json")
    tenant 0 remove acme
    said "data_id $data_id"
    [[ ! -e $WORK/tenants/acme.removed ]]
    tenant 0 add acme
    new=$output
    serve
    answers 5 "$old"
    AINL_TOKEN=$new ainl 4 workflow get private --server "$URL"
}

@test "removing a tenant that has no data_id leaves a mark" {
    add_tenant plain
    echo '{"data_id": "cut' >"$WORK/tenants/cut.json"
    for name in plain cut; do tenant 0 remove $name; done
    tenant 4 remove absent
    expect_equal "$(cd "$WORK/tenants" && echo *)" 'cut.removed plain.removed'
}
