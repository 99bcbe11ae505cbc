#!/usr/bin/env bats
# `ainl job`, `workflow`, `module` and `usage`, against the real service.
# shellcheck disable=SC2154,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY.

bats_require_minimum_version 1.5.0
load helpers
load cli_helpers

# ask STATUS ARGUMENT...: on the service that the test started.
ask() {
    AINL_SERVER=${URL:?} ainl "$@"
}

# Submits a job that sleeps, and sets JOB.
submit_slow() {
    save slow.ainl 'L1: R core.SLEEP 20000 ->x J "woke"'
    ask 0 job submit slow.ainl
    JOB=$output
}

@test "a job is submitted with its includes, waited for, read and deleted" {
    start_service
    save_caller w.ainl lib/m.ainl
    save_module lib/m.ainl included
    ask 0 job submit w.ainl
    local job=$output
    ask 0 job wait "$job"
    [[ ${lines[0]} == "JOB       $job" && ${lines[1]} == 'STATUS    succeeded' && ${lines[-1]} == '"included"' ]]
    ask 0 job get "$job" --json
    expect '[.status, .outcome, .result.out]' '["done", "succeeded", "included"]'
    ask 1 job cancel "$job"
    said 'had already ended'
    ask 0 job delete "$job"
    for command in get wait cancel delete; do ask 4 job "$command" "$job"; done
    ask 0 usage
    [[ $output == *'unfinished jobs  0'*Quotas* ]]
}

@test "a failure exits with 1, and what does not compile is never queued" {
    start_service
    save w.ainl 'L1: R core.DIV 1 n ->x J x'
    ask 1 job submit w.ainl --frame-json '{"n": 0}' --wait
    said 'w.ainl:1:5: error: division by zero'
    ask 1 job submit sum.ainl --max-steps 1 --wait --json
    expect '[.outcome, .result.error_structured.code]' '["failed", "RUNTIME_MAX_STEPS"]'
    save w.ainl 'L1: R queue.Put "q" 1 ->x J x'
    ask 1 job submit w.ainl --host-adapter-denylist queue --wait
    said POLICY_ADAPTER_FORBIDDEN
    save_caller w.ainl absent.ainl
    ask 1 job submit w.ainl
    said AINL_INCLUDE_NOT_FOUND
    ask 0 job list --json
    expect '.jobs | length' 3
}

@test "an idempotency key gives the first job again, and refuses another request" {
    start_service
    ask 0 job submit sum.ainl --idempotency-key 'order 17'
    local first=$output
    ask 0 job submit sum.ainl --idempotency-key 'order 17' --wait --json
    expect '[.job_id, .result.out]' "[\"$first\", 5]"
    ask 5 job submit sum.ainl --idempotency-key 'order 17' --label 1 --json
    expect '[.ok, .code, .http_status]' '[false, "CONFLICT", 409]'
    ask 2 job submit sum.ainl --idempotency-key $'a\r\nX-Extra: 1'
    ask 2 job submit sum.ainl --idempotency-key ''
}

@test "unfinished, refused, busy and unreachable each have their own status" {
    start_with_config '{"quota": {"queued_jobs": 1}}'
    submit_slow
    ask 3 job get "$JOB"
    ask 3 job wait "$JOB" --timeout-s 0.05
    ask 5 job delete "$JOB"
    ask 6 job submit sum.ainl
    ask 0 job cancel "$JOB"
    ask 1 job wait "$JOB" --json
    expect .outcome '"cancelled"'
    stop_service
    ask 6 job wait "$JOB"
    said "cannot connect to $URL"
}

@test "a wait outlasts a crash of the gateway" {
    start_service
    save slow.ainl 'L1: R core.SLEEP 400 ->x J "woke"'
    "$AINL" job submit slow.ainl --wait --json --server "$URL" >job.json 2>notes 3>&- &
    local waiter=$!
    STARTED+=("$waiter")
    eventually grep -q 'waiting for job' notes
    kill -KILL "$(child gateway)"
    wait "$waiter"
    expect_equal "$(jq -r .result.out job.json)" woke
}

@test "list pages, newest first" {
    start_service
    curl -sS --noproxy '*' -d '{"code": "L1: J 1"}' "$URL/enqueue?[1-4]" >/dev/null
    submit_slow
    ask 0 job list --all --json
    expect '[(.jobs | length), .jobs[0].job_id, .next]' "[5, \"$JOB\", null]"
    local third
    third=$(jq -r '.jobs[2].job_id' <<<"$output")
    ask 0 job list --limit 2
    [[ ${#lines[@]} == 3 && ${lines[0]} == 'JOB   '* && ${lines[1]} == "$JOB  "* ]]
    said 'for older jobs, add --from '
    ask 0 job list --from "${stderr##* }" --json
    expect '[(.jobs | length), .jobs[0].job_id]' "[3, \"$third\"]"
    ask 0 job cancel "$JOB"
    ask 0 job list --status cancelled --json
    expect '.jobs | map(.job_id)' "[\"$JOB\"]"
}

@test "a workflow is stored with its includes, and run by name" {
    start_service
    save lib/m.ainl 'LENTRY: R core.MUL n 2 ->twice J twice' 'LEXIT_OK: J "ok"'
    save w.ainl $'include lib/m.ainl as m' $'L1:\tCall m/ENTRY ->r J r'
    ask 0 workflow put double w.ainl
    expect_equal "$output" 'created double'
    rm -r lib
    ask 0 workflow run double --frame-json '{"n": 4}'
    expect_equal "$output" 8
    ask 0 workflow enqueue double --frame-json @- --wait --json <<<'{"n": 5}'
    expect '[.workflow, .result.out]' '["double", 10]'
    ask 1 workflow run double
    said lib/m.ainl:1
    ask 1 workflow put double w.ainl
    said AINL_INCLUDE_NOT_FOUND
    "$AINL" workflow get double --server "$URL" | cmp - w.ainl
    ask 0 workflow delete double
    for command in get run enqueue delete issue-token; do ask 4 workflow "$command" double; done
}

@test "put and list show a workflow's schedule" {
    start_service
    save w.ainl 'S core cron "0 0 29 2 *"' 'L1: J 1'
    ask 0 workflow put leap w.ainl
    [[ ${lines[2]} == '0 0 29 2 *  '*-02-29T00:00* ]]
    ask 0 workflow list
    [[ ${lines[1]} == 'leap  '*'  false  0 0 29 2 *  '*-02-29T00:00* ]]
}

@test "a workflow's token runs that workflow, until it is revoked" {
    AINL_TOKEN=$("$AINL" tenant add acme --tenants "$WORK/tenants")
    export AINL_TOKEN
    start_with_tenants
    for name in hook other; do ask 0 workflow put "$name" sum.ainl; done
    "$AINL" workflow issue-token hook --server "$URL" >hook.token
    ask 0 workflow run hook --token-file hook.token
    expect_equal "$output" 5
    ask 0 workflow enqueue hook --token-file hook.token
    ask 5 workflow run other --token-file hook.token
    ask 5 workflow get hook --token-file hook.token
    ask 0 workflow revoke-token hook
    ask 5 workflow run hook --token-file hook.token
}

@test "a stored module serves an include that no local file does" {
    start_service
    save_module stored.ainl stored
    ask 0 module put lib/m.ainl stored.ainl
    save_caller w.ainl lib/m.ainl
    gives '"stored"' w.ainl --server "$URL"
    save_module lib/m.ainl local
    gives '"local"' w.ainl --server "$URL"
    ask 0 module put lib/m.ainl
    expect_equal "$output" 'replaced lib/m.ainl'
    "$AINL" module get lib/m.ainl --server "$URL" | cmp - lib/m.ainl
    ask 0 module delete lib/m.ainl
    ask 4 module get lib/m.ainl
}

@test "a name stays a name, whatever it holds" {
    start_service
    ask 0 workflow put kept sum.ainl
    local name=$'a b/é?x=1#%41\e[2J.ainl'
    ask 0 module put "$name" sum.ainl
    ask 0 module list --json
    expect '.modules | map(.name)' "$(jq -n --arg name "$name" '[$name]')"
    ask 0 module list
    [[ ${lines[1]} == 'a b/é?x=1#%41\x1b[2J.ainl  '* ]]
    ask 4 module delete ../workflows/kept
    ask 4 workflow delete kept/token
    ask 4 job get ..
    ask 5 workflow put 'a?b' sum.ainl
    ask 0 workflow run kept
}
