#!/usr/bin/env bats
# The rarer rules of policy/: malformed profiles and tenants, forbidden_destructive, and the firewall's report.

load helpers

# judged JSON [TEXT]: --check accepts this configuration, or refuses it with TEXT.
judged() {
    printf %s "$1" >"$WORK/config.json"
    run "$SUPERVISOR" --check --config "$WORK/config.json"
    [[ $((status != 0)) == $(($# > 1)) && $output == *"${2:-}"* ]] || { echo "$1: $status, $output" && false; }
}

# judged_profile JSON [TEXT]
judged_profile() {
    printf %s "$1" >"$WORK/profile.json"
    judged '{"profile": "profile.json"}' "${@:2}"
}

@test "a slip in a tenant's keys stops the start" {
    judged '{"pass_keys": ["_id"], "quota": {"queued_jobs": 1}, "ptc": {"inspection": "traces"}}'
    judged '{"pass_keys": ["id"]}' "'id' does not start with _"
    judged '{"quota": {"queued_job": 1}}' "unknown quota 'queued_job'"
    judged '{"ptc": {"inspection": "all"}}' 'ptc.inspection must be'
    judged '{"ptc": {"tool": {}}}' "unknown key 'ptc.tool'"
    judged '{"ptc": {"tools": {"a b": {"workflow": "w"}}}}' 'needs a plain name'
}

@test "a slip in a profile stops the start, and never permits what it meant to forbid" {
    judged_profile '{"forbidden_effects": ["io-write"], "forbidden_destructive": false}'
    judged_profile '{"forbidden_effects": ["io_write"]}' "'io_write' is not one of"
    judged_profile '{"forbidden_effects": "io-write"}' forbidden_effects
    judged_profile '{"forbidden_destructive": "yes"}' forbidden_destructive
    judged_profile '{"forbid_destructive": true}' "unknown key 'forbid_destructive'"
    judged_profile '{"limits": [1]}' limits
}

@test "a profile's forbidden_destructive refuses such an adapter, and leaves core" {
    echo '{"forbidden_destructive": true}' >"$WORK/profile.json"
    start_with_config '{"profile": "profile.json"}'
    call_adapter queue.PUT '"q"' 1
    expect_status 403
    expect_still_serving
}

@test "the firewall removes every private key, and lists only the first hundred" {
    start_service
    call_adapter queue.PUT '"q"' "$(jq -nc '[range(150) | {_a: 1}]')"
    expect '.withheld | [length, .[-1]]' '[101, "(more)"]'
    call_adapter queue.GET '"q"'
    expect '.out.payload | [length, unique]' '[150, [{}]]'
}
