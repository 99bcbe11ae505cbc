#!/usr/bin/env bats
# What one tenant can make the gateway hold on behalf of its jobs.

load ../helpers
load ../store/helpers

# hold_open COUNT PATH: sends that many requests, and reads no reply.
hold_open() {
    python3 "$ROOT/tests/store/hold_open.py" "${URL#http://}" "$@" >"$WORK/held" 3>&- &
    STARTED+=($!)
    eventually test -s "$WORK/held"
}

is_refused() {
    request GET "$1" -o /dev/null
    expect_status "$2" 2>/dev/null
}

@test "a tenant cannot take every connection by waiting, nor all memory by leaving large results unread" {
    start_service
    enqueue 'L1: R core.SLEEP 25000 J 1'
    hold_open 1030 "/result/$JOB?wait=25"
    eventually is_refused "/result/$JOB?wait=0.01" 429
    holds "/result/$JOB" '.status == "running"'
    stop_all
    start_service
    printf '{"code": "L1: J x", "strict": false, "frame": {"x": "%s"}}' "$(head -c 12000000 /dev/zero | tr '\0' x)" >"$WORK/large.json"
    request POST /enqueue --data-binary "@$WORK/large.json"
    JOB=$(job_id)
    request GET "/result/$JOB?wait=30" -o "$WORK/result.json"
    expect_equal "$(jq '.result.out | length' "$WORK/result.json")" 12000000
    hold_open 24 "/result/$JOB"
    eventually is_refused "/result/$JOB" 503
    holds /jobs '.jobs | length == 2'
}
