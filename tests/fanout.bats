#!/usr/bin/env bats
# fanout.ALL: calls at the same time, each judged, counted, traced and recorded as if it were a step's.
# shellcheck disable=SC2016,SC2154 # Dollars in single quotes are jq's; start_mock sets the mocks' variables.

load helpers
load language/runner

serve() {
    start_mock web
    start_service --http-allow-host "$web"
}

# fan PLANS [FIELDS] [MORE_CODE]: PLANS is a jq program, in which $web is the mock's URL.
fan() {
    run_code "L1: R fanout.ALL plans \$at_once ->all ${3:-} J all" \
        "$(jq -c --arg web "http://${web:-$RUNNER}" ".frame.plans = ($1)" <<<"${2:-{\}}")"
}

@test "eight calls are under way at once, or as many as the step says, and results keep their order" {
    start_runner 8
    start_service --http-allow-host "$RUNNER"
    fan '[range(24) | ["http", "post", $web, {n: .}]]'
    expect '[.out[].body.result] | [map(.sent.n) == [range(24)], (map(.most) | max)]' '[true, 8]'
    fan '[range(8) | ["http", "POST", $web, {n: .}]] + [["core", "ADD", 1, 2]]' '{"frame": {"at_once": 1000}}'
    expect '.out[8]' 3
    assert_no_trouble
}

@test "plans are a list or JSON text, and core runs in place under any profile" {
    start_service --profile local_minimal
    run_code 'L1: R fanout all "[[\"core\", \"add\", 1, 2], [\"core\", \"CONCAT\", \"a\", \"b\"]]" ->all J all'
    expect_out '[3, "ab"]'
    run_code 'L1: R fanout.ALL [] ->all J all'
    expect_out '[]'
    run_code 'L1: R fanout.ALL [["core", "div", 1, 0]] ->all J all'
    expect_error RUNTIME_OP_ERROR 'division by zero (fanout plan 0)'
    run_code 'L1: R fanout.ALL [["cache", "GET", "k"]] ->all J all'
    expect_adapter_error 'adapter blocked by capability gate: cache'
}

@test "one plan that is malformed, refused or over the count starts none" {
    serve
    local good='["http", "POST", $web]' bad
    for bad in 1 '[]' '["http"]' '[1, 2]' '["fanout", "ALL", []]' '["http", "FETCH", $web]' '["core", "nope"]' '["email", "G"]'; do
        fan "[$good, $bad]"
        expect_adapter_error 'fanout plan 1; none was started'
    done
    for bad in '"[1"' '{}' null; do
        fan "$bad"
        expect_adapter_error fanout.ALL
    done
    fan "[$good]" '{"frame": {"at_once": 0}}'
    expect_adapter_error '1 or more'
    fan "[[\"http\", \"GET\", \$web], $good]" '{"policy": {"forbidden_effect_tiers": ["io-write"]}}'
    expect_adapter_error "'io-write' is forbidden"
    fan '[["core", "ENV", "A"]]' '{"policy": {"forbidden_effect_tiers": ["io-read"]}}'
    expect_adapter_error "'io-read' is forbidden"
    fan "[$good, $good]" '{"limits": {"max_adapter_calls": 2}}'
    expect_error RUNTIME_MAX_ADAPTER_CALLS
    expect_equal "$(seen web length)" 0
    fan "[$good, $good]" '{"limits": {"max_adapter_calls": 3}}' 'R core.NOOP'
    expect_error RUNTIME_MAX_ADAPTER_CALLS
    expect_equal "$(seen web length)" 2
}

@test "each call meets the broker's host list and firewall, and a failure starts no more" {
    serve
    fan '[["http", "POST", $web, {a: 1, _b: "MARK"}], ["cache", "SET", "k", 1]]'
    expect .withheld '["body._b"]'
    lacks MARK "$WORK/web.requests"
    fan '[["http", "GET", $web], ["http", "GET", $web]]' '{"adapters": {"http": {"allow_hosts": ["example.invalid"]}}}'
    expect_adapter_error 'blocked by allowlist'
    fan '[["http", "POST", "\($web)/say?status=404"], ["http", "POST", $web]]' '{"frame": {"at_once": 1}}'
    expect_adapter_error '404 (fanout plan 0)'
    expect_equal "$(seen web length)" 2
}

@test "calls are traced and recorded in the order of starting, and replay without the adapter" {
    serve
    local plans='[["http", "GET", "\($web)/say?after=0.1&body=1"], ["http", "GET", "\($web)/say?body=2"], ["core", "uuid"]]' out
    fan "$plans" '{"trace": true, "record_calls": true}'
    expect '[.trace[].fanout_call // empty | [.plan, .adapter, .ok]]' '[[2, "core", true], [0, "http", true], [1, "http", true]]'
    expect '[.adapter_calls[] | .fanout]' '[1, 2, 3]'
    out=$(jq -c .out <<<"$BODY")
    fan "$plans" "$(jq -c '{replay_log: .adapter_calls, adapters: {enable: []}}' <<<"$BODY")"
    expect_out "$out"
    expect_equal "$(seen web length)" 2
}

@test "a fanout that failed, was retried or ran out of time replays alike" {
    serve
    local plans='[["http", "GET", "\($web)/say?after=0.1&status=404"], ["http", "GET", "\($web)/say?status=403"], ["http", "GET", $web]]'
    fan "$plans" '{"record_calls": true}' 'Retry 1'
    expect_adapter_error '404 (fanout plan 0)'
    expect '[.adapter_calls[] | .fanout]' '[1, 2, 3, 1, 2, 3]'
    local recorded
    recorded=$(jq -c .adapter_calls <<<"$BODY")
    fan "$plans" "{\"record_calls\": true, \"replay_log\": $recorded}" 'Retry 1'
    expect_adapter_error '404 (fanout plan 0)'
    expect .adapter_calls "$recorded"
    fan "$plans" '{"record_calls": true, "allowed_adapters": ["core"]}'
    fan "$plans" "$(jq -c '{replay_log: .adapter_calls}' <<<"$BODY")"
    expect_adapter_error 'capability gate: http'
    plans='[range(2) | ["http", "GET", "\($web)/say?after=20"]]'
    fan "$plans" '{"record_calls": true, "limits": {"max_time_ms": 200}}'
    expect_error RUNTIME_MAX_TIME
    fan "$plans" "$(jq -c '{replay_log: .adapter_calls}' <<<"$BODY")"
    expect_error RUNTIME_MAX_TIME
    assert_no_trouble
}
