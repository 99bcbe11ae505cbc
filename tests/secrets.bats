#!/usr/bin/env bats
# Secrets: added by the broker for one origin, and never seen by a workflow.

load helpers

SECRET='k3y/With+odd_chars-%3D9000'

# configure [ORIGIN]
configure() {
    jq -n --arg origin "${1:-http://$web}" '{allow_hosts: ["127.0.0.1:*"], secrets: {crm: {file: "crm.key", origin: $origin, prefix: "Bearer "}}}' >"$WORK/config.json"
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    start_mock web
    start_mock other
    printf '\xef\xbb\xbf%s\r\n' "$SECRET" >"$WORK/crm.key"
    configure
    start_service --config "$WORK/config.json"
}

teardown() {
    stop_all
    lacks "$SECRET" "$LOG" "$WORK/other.requests"
    assert_no_trouble
}

@test "a secret goes to its origin only, and no redirect carries it out or draws it in" {
    fetch GET "http://$web/ok"
    expect .out.status 200
    fetch GET "http://$other/ok"
    fetch GET "http://$web/redirect?to=http://$other/ok"
    fetch GET "http://$other/redirect?to=http://$web/ok"
    expect_equal "$(seen web 'map(.headers.authorization)')" "[\"Bearer $SECRET\",\"Bearer $SECRET\",null]"
}

@test "a workflow can neither set the secret's header nor ask that origin for a range" {
    for headers in '{"authorization": "x"}' '{"Range": "bytes=0-3"}' '{"If-Range": "x"}'; do
        fetch GET "http://$web/ok" "$headers"
        expect_adapter_error "http header refused"
        fetch GET "http://$other/ok" "$headers"
        expect .out.status 200
    done
    expect_equal "$(seen web length)" 0
}

@test "a reply that echoes the secret is withheld, however it is spelt" {
    for how in plain upper chunks gzip header base64 base64-1 base64-2 hex percent json json-slashes utf-16 "redirect&to=http://$other/ok"; do
        FIELDS='{"trace": true, "record_calls": true}' fetch GET "http://$web/leak?how=$how"
        expect_adapter_error "sent back a secret" || { echo "leaked: $how" && false; }
        [[ $BODY != *"$SECRET"* ]]
    done
    expect_equal "$(seen other length)" 0
}

@test "the secret is in the broker's memory, and not the gateway's, the store's, the zygote's or a worker's" {
    ((EUID == 0)) && ! is_sanitized || skip "reading another process's memory needs root, and a small address space"
    fetch GET "http://$web/ok"
    memory_holds "$(child broker)" "$SECRET"
    for pid in "$(child gateway)" "$(child store)" "$(child zygote)" "$(workers | head -n 1)"; do
        run memory_holds "$pid" "$SECRET"
        expect_equal "$status$output" 1
    done
}

@test "a secret that would travel in the clear, or is too short to recognise, stops the start" {
    configure http://api.test
    run "$SUPERVISOR" --check --config "$WORK/config.json"
    [[ $status == 1 && $output == *"must be https"* ]]
    configure https://api.test
    "$SUPERVISOR" --check --config "$WORK/config.json"
    echo short >"$WORK/crm.key"
    run "$SUPERVISOR" --check --config "$WORK/config.json"
    [[ $status == 1 && $output == *"8 to 8192"* ]]
}
