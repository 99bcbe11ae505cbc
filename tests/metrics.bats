# The metrics, and the audit lines in the log.
load helpers

has_sample() {
    TOKEN=token-of-operator request GET /metrics && grep -qxF "$1" <<<"$BODY"
}

# One run of each kind: with two calls, denied a host, failed, and refused by policy.
exercise() {
    start_mock api
    add_tenant acme "{\"allow_hosts\": [\"$api\"]}"
    start_with_tenants
    as acme
    run_code "L1: Set _pin \"MARK\" R http.GET \"http://$api/ok?MARK\" ->a R queue.Put \"q\" _pin ->b J _pin"
    expect_out '"MARK"'
    RESULT=$BODY
    fetch GET http://127.0.0.1:1/MARK
    run_code 'L1: R core.INT "MARK" ->x J x'
    run_code 'L1: R email.G "MARK" ->x J x'
    as nobody
    request GET /usage
}

@test "Prometheus text counts runs, errors, calls and denials by tenant" {
    exercise
    eventually has_sample 'ainl_adapter_calls_total{tenant="acme",adapter="http"} 2'
    for sample in 'ainl_runs_total{tenant="acme"} 4' 'ainl_run_failures_total{tenant="acme"} 3' \
        'ainl_errors_total{tenant="acme",code="RUNTIME_OP_ERROR"} 1' 'ainl_errors_total{tenant="acme",code="POLICY_VIOLATION"} 1' \
        'ainl_errors_total{tenant="",code="UNAUTHORIZED"} 1' 'ainl_adapter_denials_total{tenant="acme",adapter="http"} 1' \
        'ainl_run_duration_seconds_bucket{tenant="acme",le="+Inf"} 4' 'ainl_adapter_call_duration_seconds_count{adapter="queue"} 1' \
        'ainl_ready 1'; do
        has_sample "$sample"
    done
    lacks MARK - <<<"$BODY"
}

@test "Accept: application/json gives AINL's shape" {
    exercise
    eventually has_sample 'ainl_adapter_calls_total{tenant="acme",adapter="http"} 2'
    as operator
    request GET /metrics -H 'Accept: application/json'
    expect '[.runs_total, .failures_total, .adapter_calls_total, .adapter_counts, .queue_depth]' '[4, 3, 3, {"http": 2, "queue": 1}, 0]'
    expect '[.adapter_capability_blocks_total, .adapter_capability_blocks_by_adapter]' '[1, {"http": 1}]'
    expect '[.p95_duration_ms, .runs_per_sec_est, .adapter_p95_duration_ms.http] | all(. > 0)'
}

@test "the log has a line for each run and each decision, with a reason and a digest but no data" {
    exercise
    expect_equal "$(logged 'map(select(.event == "adapter_call") | [.tenant, .adapter, .verb, .host, .verdict, .reason, (.result_hash | length)])')" \
        '[["acme","http","GET","127.0.0.1","allow","",64],["acme","queue","PUT","","allow","",64],["acme","http","GET","127.0.0.1","deny","host_not_listed",0]]'
    expect_equal "$(logged 'map(select(.event != "adapter_call" and .verdict) | [.verdict, .reason])')" \
        '[["ok",""],["error","RUNTIME_ADAPTER_ERROR"],["error","RUNTIME_OP_ERROR"],["denied","POLICY_VIOLATION"]]'
    expect_equal "$(logged 'map(select(.event == "run_complete"))[0] | [.trace_id, .result_hash]')" \
        "[$(jq .trace_id <<<"$RESULT"),\"$(digest_of "$RESULT")\"]"
    lacks MARK "$LOG"
}

@test "a killed worker is counted and logged by its cause" {
    start_service
    curl -s --noproxy '*' -d '{"code": "L1: R core.SLEEP 20000 ->x J x"}' "$URL/run" >/dev/null &
    eventually has_sample 'ainl_runs_running{tenant="default"} 1'
    mapfile -t pids < <(workers)
    kill -SYS "${pids[@]}"
    eventually has_sample 'ainl_worker_kills_total{tenant="default",cause="seccomp"} 1'
    expect_equal "$(logged 'map(select(.event == "run_failed") | [.reason, .killed])')" '[["SANDBOX_VIOLATION","seccomp"]]'
}

@test "tenants beyond the first hundred share one label" {
    mkdir "$WORK/tenants"
    python3 -c '
import hashlib, json, sys
for n in range(105):
    with open(f"{sys.argv[1]}/t{n}.json", "w") as file:
        json.dump({"token_sha256": [hashlib.sha256(f"token-of-t{n}".encode()).hexdigest()]}, file)' "$WORK/tenants"
    start_with_tenants
    local requests=()
    for n in {0..104}; do
        requests+=(--next -s --noproxy '*' -H "Authorization: Bearer token-of-t$n" -d '{"code": "L1: J 1"}' "$URL/run")
    done
    curl "${requests[@]:1}" >/dev/null
    has_sample 'ainl_runs_total{tenant="_other"} 5'
    expect_equal "$(grep -c '^ainl_runs_total' <<<"$BODY")" 101
}
