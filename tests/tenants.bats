# Tenants: who a caller is, what is theirs alone, and their quotas. Their data is in state*.bats and jobs*.bats.
load helpers

HELLO='{"code": "L1: R core.ADD 2 3 ->sum J sum"}'

# sleeper TENANT MILLISECONDS: starts a run in the background, whose status is added to $WORK/statuses.
sleeper() {
    curl -s --noproxy '*' -o /dev/null -w '%{http_code}\n' -H "Authorization: Bearer token-of-$1" \
        -d "{\"code\": \"L1: R core.SLEEP $2 ->x J x\"}" "$URL/run" >>"$WORK/statuses" 3>&- &
    STARTED+=($!)
}

has_usage() {
    request GET /usage && expect "$@" 2>/dev/null
}

@test "every endpoint but health, readiness and the console's files needs a tenant's token" {
    add_tenant acme
    start_with_tenants
    for token in '' wrong "$(digest_of token-of-acme)" token-of-operator; do
        for route in POST:/{run,validate,compile,audit,enqueue,ptc/run,queues/q,workflows/w/run,jobs/1/cancel} \
            GET:/{capabilities,capabilities/langgraph,usage,jobs,result/1,workflows,modules,queues/q,nothing}; do
            TOKEN=$token request "${route%%:*}" "${route#*:}"
            [[ $STATUS == 401 ]] || { echo "$route with '$token': $STATUS" && return 1; }
        done
    done
    request POST '/run?token=token-of-acme' -i
    [[ $STATUS == 401 && $BODY == *'WWW-Authenticate: Bearer'* ]]
    for path in /health /ready; do
        request GET $path
        expect_status 200
    done
    as acme
    expect_still_serving
}

@test "an empty folder lets nobody in; a tenant may have several tokens" {
    start_with_tenants
    post /run "$HELLO"
    expect_refusal 401 UNAUTHORIZED
    stop_service
    add_tenant acme "{\"token_sha256\": [\"$(digest_of token-of-old)\", \"$(digest_of token-of-new)\"]}"
    start_with_tenants
    for token in old new; do
        as $token
        request GET /usage
        expect .tenant '"acme"'
    done
}

@test "metrics are the operator's alone" {
    add_tenant acme
    start_with_tenants
    for who in acme nobody; do
        as $who
        request GET /metrics
        expect_status 401
    done
    as operator
    request GET /metrics
    expect_status 200
}

@test "each tenant has its own grant, hosts, variables and secrets" {
    start_mock api
    echo acme-secret-value >"$WORK/acme.key"
    add_tenant acme "{\"allow_hosts\": [\"$api\"], \"env\": {\"REGION\": \"eu\"},
        \"secrets\": {\"crm\": {\"file\": \"../acme.key\", \"origin\": \"http://$api\", \"header\": \"X-Key\"}}}"
    add_tenant beta "{\"allow_hosts\": [\"$api\"], \"limits\": {\"max_steps\": 2}}"
    add_tenant gamma
    add_tenant delta '{"profile": "local_minimal"}'
    start_with_tenants
    for who in acme beta; do
        as $who
        fetch GET "http://$api/ok"
        expect .out.status 200
    done
    expect_equal "$(seen api '[map(.headers["x-key"]), (map(.connection) | unique | length)]')" '[["acme-secret-value",null],2]'
    run_code 'L1: Set a 1 Set b 2 Set c 3 J c'
    expect_error RUNTIME_MAX_STEPS
    call_adapter core.ENV '"REGION"'
    expect_out null
    as acme
    call_adapter core.ENV '"REGION"'
    expect_out '"eu"'
    as gamma
    fetch GET "http://$api/ok"
    expect_adapter_error "blocked by allowlist"
    as delta
    fetch GET "http://$api/ok"
    expect_status 403
}

@test "a tenant's file cannot widen the server's profile" {
    add_tenant acme '{"profile": "operator_full", "limits": {"max_steps": 9999999}}'
    start_with_tenants --profile local_minimal
    as acme
    request GET /capabilities
    expect '[.limits.max_steps, (.adapters | has("http"))]' '[500, false]'
}

@test "a mistake in a tenant's file stops the start, and names the file" {
    check() {
        run "$SUPERVISOR" --check --tenants "$WORK/tenants" --waive-layer uids --waive-layer namespaces --waive-layer landlock
    }
    add_tenant acme
    check
    ((status == 0))
    for mistake in '{"qouta": {}}' '{"token_sha256": ["token-of-beta"]}' '{"quota": {"concurrent_runs": -1}}' \
        '{"max_workers": 1}' "{\"token_sha256\": [\"$(digest_of token-of-acme)\"]}"; do
        add_tenant beta "$mistake"
        check
        [[ $status == 1 && $output == *tenants/beta.json* ]]
    done
}

@test "a missing layer stops a service with tenants unless it is waived by name" {
    add_tenant acme
    chmod -R a+rX "$WORK/tenants"
    has_layer uids && skip "every layer that depends on the user can be had"
    run "$SUPERVISOR" --check --tenants "$WORK/tenants"
    [[ $status == 1 && $output == *'--waive-layer uids'* ]]
}

@test "runs_per_second refuses one tenant promptly, with Retry-After, and not the other" {
    add_tenant acme '{"quota": {"runs_per_second": 2}}'
    add_tenant beta
    start_with_tenants
    burst() {
        curl -s --noproxy '*' -i -H "Authorization: Bearer token-of-$1" -d "$HELLO" "$URL/run?n=[1-40]"
    }
    burst acme >"$WORK/acme"
    (($(grep -c 'HTTP/1.1 200' "$WORK/acme") >= 2))
    grep -q 'Retry-After: 1' "$WORK/acme"
    grep -q '"code":"RATE_LIMITED"' "$WORK/acme"
    expect_equal "$(burst beta | grep -c 'HTTP/1.1 200')" 40
}

@test "a quota of zero allows nothing" {
    add_tenant acme '{"quota": {"concurrent_runs": 0}}'
    add_tenant beta '{"quota": {"runs_per_second": 0}}'
    start_with_tenants
    as acme
    post /run "$HELLO"
    expect_refusal 429 TOO_MANY_RUNS
    as beta
    post /run "$HELLO"
    expect_refusal 429 RATE_LIMITED
}

@test "runs beyond concurrent_runs wait, and hold up neither its checks nor another tenant" {
    add_tenant acme '{"quota": {"concurrent_runs": 2}}'
    add_tenant beta
    start_with_tenants
    for _ in 1 2 3 4 5; do sleeper acme 20000; done
    as acme
    eventually has_usage '[.running, .waiting]' '[2, 3]'
    post /validate "$HELLO"
    expect .ok
    as beta
    expect_still_serving
    [[ ! -s $WORK/statuses ]]
}

@test "when workers are few, tenants take turns for them" {
    add_tenant acme
    add_tenant beta
    echo '{"max_workers": 1}' >"$WORK/few.json"
    start_with_tenants --config "$WORK/few.json"
    as acme
    post /enqueue '{"code": "L1: R core.SLEEP 20000 ->x J x"}'
    local job
    job=$(jq -r .job_id <<<"$BODY")
    eventually has_usage .running 1
    request GET /ready
    expect '[.ready, .worker_alive]' '[false, true]'
    for _ in 1 2 3 4; do sleeper acme 1; done
    eventually has_usage .waiting 4
    for _ in 1 2; do sleeper beta 1; done
    as beta
    eventually has_usage .waiting 2
    as acme
    request POST "/jobs/$job/cancel"
    eventually has_logged run_complete 6
    expect_equal "$(logged 'map(select(.event == "run_complete").tenant[0:1]) | add')" '"ababaa"'
}

@test "usage counts a tenant's own runs, processor time, calls and bytes, and outlasts a restart" {
    add_tenant acme
    add_tenant beta
    start_with_tenants
    as acme
    run_code 'L1: R core.RANGE 500000 ->all J 1'
    call_adapter queue.Put '"q"' '"0123456789"'
    eventually has_usage '[.runs, .calls, .cpu_ms > 0, .call_bytes > 10, .storage_bytes > 10]' '[2, 1, true, true, true]'
    expect_still_serving
    stop_service
    start_with_tenants
    has_usage .runs 3
    as beta
    has_usage '[.runs, .calls, .storage_bytes]' '[0, 0, 0]'
}

@test "while another tenant is active, a tenant's further long runs leave a core free" {
    (($(nproc) > 1)) || skip "there is one core"
    add_tenant acme
    add_tenant beta
    start_with_tenants
    penned() {
        local pid
        for pid in $(workers); do grep Cpus_allowed: "/proc/$pid/status"; done | grep -cvxF "$(grep Cpus_allowed: /proc/self/status)"
    }
    for _ in 1 2 3; do sleeper acme 20000; done
    as acme
    eventually has_usage .running 3
    expect_equal "$(penned)" 0
    as beta
    are_penned() {
        expect_still_serving && (($(penned) == 2))
    }
    eventually are_penned
    are_free() {
        (($(penned) == 0))
    }
    eventually are_free
}
