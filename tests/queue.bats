#!/usr/bin/env bats
# Durable queues, from workflows and over HTTP.

load helpers

has_message() {
    post /queues/jobs/get '{"visibility_timeout_s": 60}'
    expect '.message != null' 2>/dev/null
}

@test "a workflow puts, counts, gets and acknowledges, in order" {
    start_service
    run_code 'L1: R queue.Put "jobs" first ->id QueuePut jobs 2.0 R queue.Put "other" 3 R queue.Len "jobs" ->before
        R queue.Get "jobs" ->a
        R queue.Get "jobs" 5 ->b
        R queue.Get "jobs" ->none
        R queue.Ack "jobs" a ->acked
        R queue.Ack "jobs" a ->again
        R queue.Len "jobs" ->after
        J [before, (eq id (get a "id")), (get a "payload"), (get b "payload"), none, acked, again, after]' \
        '{"frame": {"first": {"name": "Zoë"}}}'
    expect_out '[2, true, {"name": "Zoë"}, 2, null, true, false, 1]'
    [[ $BODY == *2.0* ]]
}

@test "an outside consumer gets a payload unchanged; unacknowledged, it comes back under a new receipt" {
    start_service
    post /queues/jobs '{"big": 123456789012345678901234567890, "a\u0000b": 1.0}'
    expect '.id | length' 36
    post /queues/jobs/get '{"visibility_timeout_s": 0.2}'
    [[ $BODY == *'{"big":123456789012345678901234567890,"a\u0000b":1.0}'* ]]
    local stale
    stale=$(jq -c '.message | {receipt}' <<<"$BODY")
    eventually has_message
    expect .message.deliveries 2
    local fresh
    fresh=$(jq -c '.message | {receipt}' <<<"$BODY")
    request POST /queues/jobs/get
    expect .message null
    post /queues/jobs/ack "$stale"
    expect .acked false
    post /queues/other/ack "$fresh"
    expect .acked false
    post /queues/jobs/ack "$fresh"
    expect .acked
    request GET /queues/jobs
    expect .length 0
}

@test "acknowledged messages survive kill -9 of everything" {
    start_service
    seq 40 | xargs -P 8 -I{} curl -sSf --noproxy '*' -o /dev/null -d {} "$URL/queues/jobs"
    kill -KILL "$(child store)" "$SERVICE_PID"
    start_service
    seq 40 | xargs -P 8 -I{} curl -sSf --noproxy '*' -o "$WORK/message-{}" -X POST "$URL/queues/jobs/get"
    expect_equal "$(jq -sc 'map(.message.payload) | sort' "$WORK"/message-*)" "$(jq -nc '[range(1; 41)]')"
}

@test "private keys are not stored, and the sender is told" {
    start_service
    call_adapter queue.Put '"jobs"' '{"a": [{"_token": "MARK", "b": 1}]}'
    expect .withheld '["message.a[0]._token"]'
    post /queues/jobs '{"_token": "MARK"}'
    expect .withheld '["message._token"]'
    request POST /queues/jobs/get
    expect .message.payload '{"a": [{"b": 1}]}'
    lacks MARK "$WORK/state"
}

@test "a queue's name is only ever text" {
    start_service
    local name="a/b '); DROP TABLE messages; --"
    call_adapter queue.Put "\"$name\"" 1
    request GET "/queues/$(jq -rn --arg name "$name" '$name | @uri')"
    expect .length 1
    for name in a%00b %FF "$(printf 'x%.0s' {1..201})"; do
        request GET "/queues/$name"
        expect_refusal 422 BAD_REQUEST
    done
}

@test "bad requests are refused, and a body cannot add arguments" {
    start_service
    for body in '' 'text' '1,2' '1],null]'; do
        post /queues/jobs "$body"
        expect_refusal 422 BAD_JSON
    done
    for body in '{"visibility_timeout_s": -1}' '{"visibility_timeout_s": 1e9}' '{"visibility_timeout_s": "soon"}'; do
        post /queues/jobs/get "$body"
        expect_refusal 422 BAD_REQUEST
    done
    post /queues/jobs/ack '{}'
    expect_refusal 422 BAD_REQUEST
    call_adapter queue.Put '"jobs"'
    expect_adapter_error "at least 2"
}

@test "the storage quota refuses a message until room is made" {
    start_with_config '{"quota": {"storage_bytes": 600}}'
    post /queues/jobs 1
    post /queues/jobs 2
    expect .ok
    post /queues/jobs 3
    expect_refusal 507 STORAGE_FULL
    call_adapter queue.Put '"jobs"' 3
    expect_adapter_error "storage quota exceeded"
    run_code 'L1: R queue.Get "jobs" ->m R queue.Ack "jobs" m R queue.Put "jobs" 3 R queue.Len "jobs" ->n J n'
    expect_out 2
}

@test "a profile without queues refuses them over HTTP too" {
    start_service --profile sandbox_compute_and_store
    post /queues/jobs 1
    expect_refusal 403 POLICY_VIOLATION
}
