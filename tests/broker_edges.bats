#!/usr/bin/env bats
# The broker's rarer refusals.
# shellcheck disable=SC2154 # start_mock sets `web`.

load helpers

@test "headers are an object of at most 100, and of 32 KiB in all" {
    start_mock web
    start_service --http-allow-host "$web"
    fetch GET "http://$web/" "$(jq -nc '[range(90) | {"X-\(.)": "a"}] | add')"
    expect_equal "$(seen web length)" 1
    fetch GET "http://$web/" "$(jq -nc '[range(101) | {"X-\(.)": "a"}] | add')"
    expect_adapter_error 'headers are limited to 100'
    fetch GET "http://$web/" "$(jq -nc '{"X-A": ("a" * 32768)}')"
    expect_adapter_error 'headers are limited to 100'
    fetch GET "http://$web/" '["X-A: a"]'
    expect_adapter_error 'headers must be an object'
    expect_equal "$(seen web length)" 1
}

@test "an analysis names a collection that exists, and a cursor that a page gave" {
    start_with_config '{"ptc": {"inspection": "traces"}}' --enable-adapter ptc_runner
    post /ptc/analysis '{"lisp": "(analysis/read \"r\" {:collection \"activities\"})"}'
    expect '.error.message | contains("there is no collection")'
    post /ptc/analysis '{"lisp": "(analysis/read \"r\" {:collection \"activity\" :cursor \"x\"})"}'
    expect '.error.message | contains("next_cursor")'
    post /ptc/analysis '{"lisp": "(analysis/runs)"}'
    expect_status 200
}
