#!/usr/bin/env bats
# Durable jobs: their endpoints, quotas, cancellation, and what a crash does to them.

load helpers
load store/helpers

SLEEP='L1: R core.SLEEP 25000 J 1'

@test "a job's result is a run's, and reading does not consume it" {
    start_service
    post /enqueue $'\xEF\xBB\xBF {"code": "L1: R core.ADD a 3 ->x J x", "frame": {"a": 2}}\r\n'
    expect_end succeeded "$(job_id)"
    request GET "/jobs/$(job_id)"
    expect '[.result.ok, .result.out, .attempts, .trace_id == .result.trace_id]' '[true, 5, 1, true]'
    enqueue 'L1: R core.DIV 1 0 ->x J x'
    expect_end failed
    expect .result.error_structured.code '"RUNTIME_OP_ERROR"'
    post /enqueue '{}'
    expect_end failed "$(job_id)"
    assert_no_trouble
}

@test "a job that policy refuses fails, and holds up no other" {
    start_with_config '{"quota": {"concurrent_runs": 1}}' --profile sandbox_compute_and_store
    enqueue 'L1: R http.GET "http://example.invalid/" ->x J x'
    local refused=$JOB
    enqueue 'L1: J 1'
    expect_end succeeded
    expect_end failed "$refused"
    expect '.result | [.ok, .error, .policy_errors[0].code]' '[false, "policy_violation", "POLICY_ADAPTER_FORBIDDEN"]'
}

@test "bad requests are refused, and make no job" {
    start_service
    for text in '' text '[]' '{} {}'; do
        post /enqueue "$text"
        expect_status 422
    done
    post /enqueue $'{"code": "\xFF"}'
    expect_status 400
    post /enqueue '{}' -H "Idempotency-Key: $(printf 'k%.0s' {1..256})"
    expect_status 422
    for path in 'result/x?wait='{soon,-1,nan} 'jobs?'{limit=0,limit=1001,status=odd,from=x}; do
        request GET "/$path"
        expect_refusal 422 BAD_REQUEST
    done
    for id in x "$(printf 'x%.0s' {1..99})" "'%20OR%201=1--"; do
        request GET "/result/$id"
        expect .detail '"job not found"'
    done
    request GET /jobs
    expect . '{"jobs": [], "next": null}'
    stop_service
    start_service --no-store
    post /enqueue '{}'
    expect_refusal 501 NO_STORE
}

@test "an Idempotency-Key makes one job, however many race, and belongs to one request" {
    start_service
    seq 12 | xargs -P 12 -I@ curl -sSf --noproxy '*' -o "$WORK/reply-@" -H 'Idempotency-Key: k' -d '{"code": "L1: J 1"}' "$URL/enqueue"
    expect_equal "$(jq -s 'map(.job_id) | unique | length' "$WORK"/reply-*)" 1
    post /enqueue '{"code": "L1: J 2"}' -H 'Idempotency-Key: k'
    expect_refusal 409 CONFLICT
    post /enqueue '{"code": "L1: J 1"}' -H 'Idempotency-Key: other'
    request GET /jobs
    expect '.jobs | length' 2
}

@test "the list is newest first, by status, and a page goes on past a job that was deleted" {
    start_with_config '{"quota": {"concurrent_runs": 1}}'
    local ids=()
    for code in 'L1: J 1' nonsense 'L1: J 1' "$SLEEP" 'L1: J 1'; do
        enqueue "$code"
        ids+=("\"$JOB\"")
    done
    eventually holds "/jobs/${ids[3]//\"/}" '.status == "running"'
    request GET "/result/$JOB?wait=0.05"
    expect '[.status, .result]' '["queued", null]'
    request GET /jobs
    expect '.jobs | map(.outcome // .status)' '["queued", "running", "succeeded", "failed", "succeeded"]'
    request GET '/jobs?status=succeeded'
    expect '.jobs | map(.job_id)' "[${ids[2]}, ${ids[0]}]"
    request GET '/jobs?status=done&limit=1'
    local next
    next=$(jq -r .next <<<"$BODY")
    request DELETE "/jobs/${ids[1]//\"/}"
    request GET "/jobs?status=done&limit=1&from=$next"
    expect '[.jobs[].job_id, .next]' "[${ids[0]}, null]"
    request DELETE "/jobs/$JOB"
    expect_refusal 409 CONFLICT
}

@test "cancel answers once the worker and its call are gone, and nothing more of the job happens" {
    start_mock API
    start_with_config '{"quota": {"concurrent_runs": 1}}' --http-allow-host "$API"
    enqueue "L1: R http.GET \"http://$API/trickle\" null 25 R http.POST \"http://$API/ok\" J 1"
    local running=$JOB
    enqueue "L1: R http.POST \"http://$API/ok\" J 1"
    request POST "/jobs/$JOB/cancel"
    expect '[.outcome, .attempts, .result.error_structured.code]' '["cancelled", 0, "JOB_CANCELLED"]'
    eventually has_seen API 1
    request POST "/jobs/$running/cancel"
    expect .outcome '"cancelled"'
    grep -q '"status":"aborted"' "$LOG"
    expect_equal "$(ss -Htn state established dst "$API")" ''
    request GET /usage
    expect '[.running, .unfinished_jobs]' '[0, 0]'
    enqueue 'L1: J 1'
    expect_end succeeded
    request POST "/jobs/$JOB/cancel"
    expect .outcome '"succeeded"'
    expect_end cancelled "$running"
    expect_equal "$(seen API 'map(.method)')" '["GET"]'
}

@test "property: whenever a cancel lands, its answer is final and no effect follows it" {
    start_mock API
    start_service --http-allow-host "$API"
    local posts outcome
    for delay in 0 3 6 9 12 16 20 40; do
        enqueue "L1: R core.SLEEP $delay R http.POST \"http://$API/ok\" R queue.Put \"q\" 1 J 1"
        request POST "/jobs/$JOB/cancel"
        outcome=$(jq -r .outcome <<<"$BODY")
        request GET /queues/q
        posts=$BODY
        expect_end "$outcome"
        request GET /queues/q
        expect . "$posts"
    done
    assert_no_trouble
}

@test "quotas bound unfinished jobs, requests and results; deleting and expiry give the room back" {
    start_with_config '{"quota": {"queued_jobs": 1, "storage_bytes": 5000, "job_retention_s": 1}}'
    enqueue "$SLEEP"
    local first=$JOB
    enqueue 'L1: J 1' '' -D "$WORK/headers"
    expect_refusal 429 QUOTA_EXCEEDED
    grep -qi '^Retry-After' "$WORK/headers"
    request POST "/jobs/$first/cancel"
    request DELETE "/jobs/$first"
    request GET /usage
    expect .storage_bytes 0
    enqueue "L1: J 1 # $(printf 'x%.0s' {1..5000})"
    expect_refusal 507 STORAGE_FULL
    enqueue "L1: Set x \"$(printf 'x%.0s' {1..1000})\" J [x, x, x, x, x, x]" '' -H 'Idempotency-Key: k'
    expect_end failed
    expect .result.error_structured.code '"STORAGE_FULL"'
    eventually holds /usage '.storage_bytes == 0'
    request GET "/result/$JOB"
    expect_status 404
    enqueue 'L1: J 1' '' -H 'Idempotency-Key: k'
    expect_status 200
}

@test "a job that waits for a worker goes back to the store when its tenant may run no more" {
    start_with_config '{"max_workers": 1}'
    enqueue "$SLEEP"
    enqueue 'L1: J 1'
    eventually holds /usage '[.running, .waiting] == [1, 1]'
    echo '{"max_workers": 1, "quota": {"concurrent_runs": 0}}' >"$WORK/config.json"
    kill -HUP "$SERVICE_PID"
    eventually holds "/jobs/$JOB" '.status == "queued"'
}

@test "after a crash a job runs again only if it had no effect, or asked to" {
    start_mock API
    start_service --http-allow-host "$API"
    local ids=() wait="R http.GET \"http://$API/say?after=25&body=1\" null 25 J 1"
    enqueue "L1: $wait" && ids+=("$JOB")
    enqueue "L1: R http.POST \"http://$API/ok?once\" $wait" && ids+=("$JOB")
    enqueue "L1: R http.POST \"http://$API/ok?again\" $wait" '?rerun=true' && ids+=("$JOB")
    eventually has_seen API 5
    crash zygote
    expect_end interrupted "${ids[1]}"
    expect .result.error_structured.code '"JOB_INTERRUPTED"'
    eventually has_seen API 8
    request GET /jobs
    expect '.jobs | map(.attempts)' '[2, 1, 2]'
    expect_equal "$(seen API 'map(select(.method == "POST").path) | sort')" '["/ok?again","/ok?again","/ok?once"]'
}

@test "kill -9 of each process, and of all, loses no job or write and repeats no POST" {
    start_mock API
    start_with_config '{"quota": {"concurrent_runs": 16}}' --http-allow-host "$API"
    start_crowd 60 50 "$URL"
    for name in store broker zygote gateway; do
        eventually holds /usage '.running > 1'
        crash "$name"
    done
    crash_everything
    start_service --config "$WORK/config.json" --http-allow-host "$API" --listen "${URL#http://}"
    finish_crowd
    expect '.succeeded > 0 and .run_again + .interrupted > 0'
}

@test "another tenant finds nothing of a job, a key, a workflow, a module or a queue" {
    add_tenant ann
    add_tenant bob
    start_with_tenants
    as ann
    enqueue "$SLEEP" '' -H 'Idempotency-Key: k'
    local anns=$JOB
    put /workflows/w 'L1: J 1'
    put /modules/m.ainl 'LENTRY: J 1'
    post /queues/q 1
    post /queues/q 2
    request POST /queues/q/get
    local receipt
    receipt=$(jq -c '.message | {receipt}' <<<"$BODY")
    as bob
    for route in {GET,DELETE}:/{"jobs/$anns",workflows/w,modules/m.ainl} "GET:/result/$anns?wait=5" \
        "POST:/jobs/$anns/cancel" POST:/workflows/w/{run,enqueue,token} DELETE:/workflows/w/token; do
        request "${route%%:*}" "${route#*:}"
        expect_refusal 404 NOT_FOUND
    done
    for list in jobs workflows modules; do
        request GET "/$list"
        expect ".$list" '[]'
    done
    request POST /queues/q/get
    expect .message null
    post /queues/q/ack "$receipt"
    expect .acked false
    run_code $'include m.ainl\nL1: J 1'
    expect '.diagnostics[0].code' '"AINL_INCLUDE_NOT_FOUND"'
    enqueue "$SLEEP" '' -H 'Idempotency-Key: k'
    expect ".job_id | . != null and . != \"$anns\""
    as ann
    eventually holds "/jobs/$anns" '.status == "running"'
    holds /queues/q '.length == 2'
    holds /workflows '.workflows | length == 1'
    holds /modules/m.ainl .source'== "LENTRY: J 1"'
}
