#!/usr/bin/env bats
# Profiles, the restrictive-only merge, and /capabilities.

load helpers

violations() {
    expect_status 403
    expect '.detail | [.ok, .error]' '[false, "policy_violation"]'
    expect '[.detail.policy_errors[].code] | sort' "$1"
}

@test "/capabilities lists what each profile can really use" {
    local -A has_http=([sandbox_network_restricted]=true [consumer_secure_default]=true [operator_full]=true)
    for profile in local_minimal sandbox_compute_and_store sandbox_network_restricted consumer_secure_default operator_full ptc_sandbox_plus; do
        start_service --profile "$profile" --http-allow-host api.test
        request GET /capabilities
        expect '[.schema_version, .policy_support, (.adapters.core.verbs | index("ADD") != null)]' '["1.1", true, true]'
        expect '.adapters | [has("http"), has("ptc_runner"), has("redis")]' "[${has_http[$profile]:-false}, false, false]"
        expect '.adapters | has("queue")' "$([[ $profile =~ minimal|compute ]] && echo false || echo true)"
        stop_service
    done
}

@test "/capabilities leaves out http without a host, and shows ptc_runner once it is enabled" {
    AINL_PTC_RUNNER_MOCK=1 start_service --enable-adapter ptc_runner
    request GET /capabilities
    expect '.adapters | has("http")' false
    expect '.adapters.ptc_runner | [.verbs, .privilege_tier, .network_facing]' '[["RUN", "HEALTH", "STATUS"], "network", true]'
    expect '.limits.max_steps' 5000
}

@test "local_minimal runs core and Call, and refuses anything else before the first step" {
    start_service --profile local_minimal
    run_code $'L1: Call L2 ->sum J sum\nL2: R core.ADD 2 3 ->sum J sum'
    expect_out 5
    run_code $'L1: J 1\nL2: R queue.Put "q" 1 ->id J id'
    violations '["POLICY_EFFECT_FORBIDDEN", "POLICY_PRIVILEGE_TIER_FORBIDDEN"]'
    expect '.detail.policy_errors[1].data | {label_id, node_id, adapter, privilege_tier}' '{"label_id": "2", "node_id": "n1", "adapter": "queue", "privilege_tier": "local_state"}'
    eventually grep -q policy_rejected "$LOG"
}

@test "every violation is reported, and nothing runs" {
    start_mock web
    start_service --http-allow-host "$web"
    local code="L1: R http.GET \"http://$web/ok\" ->a R queue.Put \"q\" 1 ->b R svc.RESTART \"x\" ->c J a"
    run_code "$code" '{"policy": {"forbidden_adapters": ["queue"], "forbidden_effect_tiers": ["io-read"]}}'
    violations '["POLICY_ADAPTER_FORBIDDEN", "POLICY_ADAPTER_FORBIDDEN", "POLICY_PRIVILEGE_TIER_FORBIDDEN", "POLICY_TIER_FORBIDDEN"]'
    expect_equal "$(seen web length)" 0
}

@test "each of a request's lists forbids what it names, and nothing else" {
    start_service
    local put='L1: R queue.Put "q" 1 ->id J 1'
    run_code "$put" '{"policy": {"forbidden_adapters": ["http"], "forbidden_effect_tiers": ["io-read"], "forbidden_privilege_tiers": ["network"]}}'
    expect_out 1
    run_code "$put" '{"policy": {"forbidden_effects": ["io"]}}'
    violations '["POLICY_EFFECT_FORBIDDEN"]'
    run_code "$put" '{"policy": {"forbidden_effects": ["io-write"]}}'
    violations '["POLICY_TIER_FORBIDDEN"]'
    run_code "$put" '{"policy": {"forbidden_destructive": true}}'
    violations '["POLICY_DESTRUCTIVE_FORBIDDEN"]'
    run_code 'L1: QueuePut q 1 J 1' '{"policy": {"forbidden_privilege_tiers": ["local_state"]}}'
    violations '["POLICY_PRIVILEGE_TIER_FORBIDDEN"]'
}

@test "a request can narrow the allowlist and the limits, and widen neither" {
    start_service --profile local_minimal
    run_code 'L1: R core.ADD 2 3 ->sum J sum' '{"allowed_adapters": ["core", "http"]}'
    expect_out 5
    run_code 'L1: R core.ADD 2 3 ->sum J sum' '{"allowed_adapters": []}'
    expect_error RUNTIME_ADAPTER_ERROR "adapter blocked by capability gate: core"
    local loop=$'L1: R core.RANGE 600 ->all Loop all n ->L2 ->L3\nL2: J n\nL3: J 1'
    for steps in 1000000 1e30 '"none"' null; do
        run_code "$loop" "{\"limits\": {\"max_steps\": $steps}}"
        expect_error RUNTIME_MAX_STEPS
    done
    run_code 'L1: J 1' '{"limits": {"max_steps": 0}}'
    expect_error RUNTIME_MAX_STEPS
}

@test "a restriction that is malformed is refused, not skipped" {
    start_service
    for fields in '{"limits": {"max_steps": -1}}' '{"policy": {"forbidden_adapters": "http"}}' '{"policy": []}' '{"policy": {"forbidden_adapter": ["http"]}}' \
        '{"policy": {"forbidden_privilege_tiers": ["netwrok"]}}' '{"allowed_adapters": "core"}' \
        '{"adapters": {"http": {"allow_hosts": ["a.test,b.test"]}}}' '{"adapters": {"http": {"timeout_s": -1}}}'; do
        run_code 'L1: J 1' "$fields"
        expect_error BAD_REQUEST
    done
    run_code 'L1: R queue.Len "q" ->n J n' '{"policy": {"forbidden_adapters": ["QUEUE"]}}'
    expect_status 403
}

@test "the configuration narrows the profile, and gives workflows their env in place of the host's" {
    HOST_ONLY=hidden start_with_config '{"limits": {"max_depth": 3, "max_steps": 99999}, "env": {"REGION": "eu"}}'
    request GET /capabilities
    expect '.limits | [.max_depth, .max_steps]' '[3, 5000]'
    run_code 'L1: R core.ENV "REGION" ->a R core.ENV "HOST_ONLY" ->b X both arr a b J both'
    expect_out '["eu", null]'
}

@test "the profile comes from the flag, then the environment; adapter lists in the environment narrow it" {
    AINL_SECURITY_PROFILE=local_minimal run "$SUPERVISOR" --check
    [[ $output == *"profile local_minimal"* ]]
    AINL_SECURITY_PROFILE=local_minimal run "$SUPERVISOR" --check --profile operator_full
    [[ $output == *"profile operator_full"* ]]
    AINL_HOST_ADAPTER_DENYLIST='queue, http' start_service
    run_code 'L1: R queue.Len "q" ->n J n'
    expect_error RUNTIME_ADAPTER_ERROR "blocked by capability gate: queue"
}
