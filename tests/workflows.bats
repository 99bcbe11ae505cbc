#!/usr/bin/env bats
# Stored workflows and modules, their tokens, and their schedules.

load helpers
load store/helpers

@test "a workflow is put, listed, read, run, enqueued, replaced and deleted" {
    start_service
    put /workflows/sum $'\xEF\xBB\xBFL1:\r\n\tR core.ADD a 1 ->x\r\n\tJ x'
    expect . '{"ok": true, "created": true, "schedules": []}'
    post /workflows/sum/run '{"a": 4}'
    expect_out 5
    post /workflows/sum/enqueue '{"a": 5}'
    expect_end succeeded "$(job_id)"
    expect '[.workflow, .result.out]' '["sum", 6]'
    put /workflows/sum '{"code": "L1: J 7"}'
    expect .created false
    request GET /workflows/sum
    expect . '{"code": "L1: J 7"}'
    request POST /workflows/sum/run
    expect_out 7
    request GET /workflows
    expect '.workflows | map([.name, .has_token, .schedules])' '[["sum", false, []]]'
    request DELETE /workflows/sum
    request POST /workflows/sum/run
    expect_refusal 404 NOT_FOUND
    assert_no_trouble
}

@test "what does not compile, is misnamed or does not fit is refused, and the old workflow stays" {
    start_with_config '{"quota": {"storage_bytes": 1000}}'
    put /workflows/w 'L1: J 1'
    put /workflows/w 'L1: Call L9 ->x J x'
    expect_status 422
    expect '.diagnostics | length > 0'
    for text in '' 'hello there' '{' $'\xFF' $'S core cron "61 * * * *"\nL1: J 2' $'S core cron "0 0 30 2 *"\nL1: J 2' \
        "$(printf 'S core cron "%d * * * *"\n' {0..16})"$'\nL1: J 2'; do
        put /workflows/w "$text"
        expect_status 422
    done
    put /workflows/w "L1: J 2 # $(printf 'x%.0s' {1..1000})"
    expect_refusal 507 STORAGE_FULL
    for path in workflows/{a.b,a%2Fb,-a,"$(printf 'x%.0s' {1..64})"} modules/{a%2F..%2Fb,%2Fa,a%2F}; do
        put "/$path" 'L1: J 1'
        expect_refusal 422 BAD_REQUEST
    done
    for frame in '[]' '{}, "code": "L1: J 2"' '{}}'; do
        post /workflows/w/run "$frame"
        expect_status 422
    done
    request POST /workflows/w/run
    expect_out 1
    request DELETE /workflows/w
    request GET /usage
    expect .storage_bytes 0
}

@test "a module is put, listed, read and deleted, and a stored workflow uses it as it is now" {
    start_service
    put /modules/lib/a.ainl $'LENTRY: J "é"\nLEXIT_OK: J null'
    put /workflows/w $'include lib/a.ainl\nL1: Call a/ENTRY ->x J x'
    put /modules/lib/a.ainl $'LENTRY: J "ü"\nLEXIT_OK: J null'
    request POST /workflows/w/run
    expect_out '"ü"'
    request GET /modules
    expect '.modules | map(.name)' '["lib/a.ainl"]'
    request GET /modules/lib/a.ainl
    expect .source '"LENTRY: J \"ü\"\nLEXIT_OK: J null"'
    request DELETE /modules/lib/a.ainl
    request POST /workflows/w/run
    expect_error COMPILE_ERROR
}

@test "a workflow's token runs that workflow with a frame, and can do nothing else" {
    add_tenant ann '{"env": {"WHO": "ann"}}'
    add_tenant bob '{"env": {"WHO": "bob"}}'
    start_with_tenants
    for tenant in bob ann; do
        as "$tenant"
        put /workflows/other 'L1: J 0'
        put /workflows/hook '{"code": "L1: R core.DIV 6 n ->x R core.ENV \"WHO\" ->who J [who, x] # MARK", "strict": false, "trace": true}'
    done
    request POST /workflows/hook/token
    local hook
    hook=$(jq -r .token <<<"$BODY")
    # shellcheck disable=SC2034 # For request.
    TOKEN=$hook
    post /workflows/hook/run '{"n": 2, "code": "L1: J 0", "trace": true}'
    expect_out '["ann", 3]'
    expect .trace null
    post /workflows/hook/run '{"n": 0}'
    expect_error RUNTIME_OP_ERROR
    [[ $BODY != *MARK* ]]
    TOKEN='' post "/workflows/hook/enqueue?token=$hook" '{"n": 1}' -H 'Idempotency-Key: k'
    JOB=$(job_id)
    for route in POST:/workflows/{other/run,other/enqueue,absent/run,hook/token} {GET,PUT,DELETE}:/workflows/hook \
        POST:/{run,enqueue,queues/q} GET:/{workflows,modules,jobs,usage,"result/$JOB"}; do
        request "${route%%:*}" "${route#*:}"
        expect_refusal 401 UNAUTHORIZED
    done
    as ann
    expect_end succeeded
    post /workflows/other/enqueue '{"n": 1}' -H 'Idempotency-Key: k'
    expect ".job_id | . != null and . != \"$JOB\""
    lacks "$hook" "$WORK/state" "$LOG"
}

@test "a token outlives an edit, but not its replacement, its revocation or its workflow" {
    add_tenant ann
    start_with_tenants
    as ann
    local hook
    for change in PUT::200 POST:/token:401 DELETE:/token:401 DELETE::401; do
        put /workflows/hook 'L1: J 1'
        request POST /workflows/hook/token
        hook=$(jq -r .token <<<"$BODY")
        IFS=: read -r method path wanted <<<"$change"
        request "$method" "/workflows/hook$path" -d 'L1: J 2'
        put /workflows/hook 'L1: J 3'
        TOKEN=$hook request POST /workflows/hook/run
        expect_status "$wanted"
    done
}

@test "a schedule fires once a tick, never over its last job, and once for all the ticks missed" {
    start_service
    put /workflows/quick $'Cr L2 "@every 1s"\nL1: J 1\nL2: J 2'
    expect '.schedules | map(.cron)' '["@every 1s"]'
    put /workflows/slow $'S core cron "@every 1s"\nL1: R core.SLEEP 25000 ->x J x'
    put /workflows/rare $'S core cron "0 0 29 2 *"\nS core cron "@yearly"\nL1: J 1'
    expect '.schedules | map(.next_at[4:16])' '["-02-29T00:00", "-01-01T00:00"]'
    eventually holds '/jobs?status=succeeded' '.jobs | length >= 2'
    expect '.jobs | map(.created_at[:19]) | length == (unique | length)'
    expect_end succeeded "$(job_id)"
    expect .result.out 2
    crash_everything
    store_sql 'UPDATE schedules SET next_ms = 1'
    start_service
    eventually holds /jobs '.jobs | any(.workflow == "slow" and .attempts == 2) and any(.workflow == "rare")'
    expect '.jobs | map(.workflow) - ["quick"]' '["rare", "rare", "slow"]'
    put /workflows/quick 'L1: J 1'
    request GET /workflows
    expect '.workflows | map([.name, (.schedules | length)])' '[["quick", 0], ["rare", 2], ["slow", 1]]'
    expect '.workflows[1].schedules | all(.next_at[:19] + "Z" | fromdate > now)'
}
