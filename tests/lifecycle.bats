# Reloading on SIGHUP, draining on SIGTERM, and what systemd is told.
load helpers

# reload [EVENT]: sends SIGHUP, and waits for that outcome.
reload() {
    local before
    before=$(grep -c "\"event\":\"${1:-reloaded}\"" "$LOG") || true
    kill -HUP "$SERVICE_PID"
    eventually has_logged "${1:-reloaded}" $((before + 1))
}

# in_background SOURCE: the reply goes to $WORK/reply, and PENDING is the client.
in_background() {
    jq -n --arg code "$1" '{code: $code}' >"$WORK/request"
    curl -s --noproxy '*' ${TOKEN:+-H "Authorization: Bearer $TOKEN"} -d "@$WORK/request" "$URL/run" >"$WORK/reply" 3>&- &
    PENDING=$!
    STARTED+=("$PENDING")
}

expect_background_out() {
    wait "$PENDING"
    BODY=$(<"$WORK/reply") expect_out "$1"
}

with_secret() {
    echo "$1" >"$WORK/api.key"
    add_tenant acme "{\"allow_hosts\": [\"$api\"], \"secrets\": {\"api\": {\"file\": \"../api.key\", \"origin\": \"http://$api\"}}}"
}

@test "a reload adds and removes tenants, and changes tokens and limits" {
    add_tenant acme
    add_tenant beta
    start_with_tenants
    add_tenant acme "{\"token_sha256\": [\"$(digest_of token-of-new)\"], \"limits\": {\"max_steps\": 9}}"
    add_tenant gamma
    mv "$WORK/tenants/beta.json" "$WORK"
    reload
    for who in acme beta; do
        as $who
        request GET /usage
        expect_status 401
    done
    as new
    request GET /capabilities
    expect .limits.max_steps 9
    as gamma
    call_adapter queue.Len '"q"'
    expect_out 0
    mv "$WORK/beta.json" "$WORK/tenants"
    reload
    as beta
    expect_still_serving
    assert_no_trouble
}

@test "a run keeps the secrets and hosts that it began with; the next has the new ones" {
    start_mock api
    with_secret first-secret
    start_with_tenants
    as acme
    in_background "L1: R http.GET \"http://$api/say?after=1&body=1\" ->a R http.GET \"http://$api/ok\" ->b X s get b status J s"
    eventually test -s "$WORK/api.requests"
    with_secret second-secret
    reload
    expect_background_out 200
    fetch GET "http://$api/ok"
    expect_equal "$(seen api 'map(.headers.authorization)')" '["first-secret","first-secret","second-secret"]'
    add_tenant acme
    reload
    fetch GET "http://$api/ok"
    expect_adapter_error "blocked by allowlist"
    assert_no_trouble
}

@test "a run of a removed tenant is answered, but does not act as a successor of the same name" {
    add_tenant acme '{"data_id": "old"}'
    start_with_tenants
    as acme
    in_background 'L1: R core.SLEEP 1000 ->x R queue.Put "q" 1 ->id J id'
    eventually has_logged run_start
    add_tenant acme '{"data_id": "new"}'
    reload
    wait "$PENDING"
    BODY=$(<"$WORK/reply") expect_adapter_error ""
    call_adapter queue.Len '"q"'
    expect_out 0
}

@test "a bad configuration is reported, and the old one stays" {
    add_tenant acme
    start_with_tenants
    echo long-enough-secret >"$WORK/api.key"
    for mistake in '{"qouta": 1}' '{"bridge": {"b": "ftp://example.com"}}' \
        '{"secrets": {"s": {"file": "../api.key", "origin": "http://example.com"}}}'; do
        add_tenant beta "$mistake"
        reload reload_failed
    done
    grep -q "beta.json: unknown key 'qouta'" "$LOG"
    grep -q 'its origin must be https' "$LOG"
    as beta
    request GET /usage
    expect_status 401
    as acme
    expect_still_serving
    kill -KILL "$(child broker)" "$(child gateway)"
    eventually has_logged ready 2
    expect_still_serving
}

@test "relative paths and systemd's credentials are found again at a reload" {
    start_mock api
    mkdir "$WORK/credentials"
    echo from-systemd >"$WORK/credentials/api"
    echo "{\"allow_hosts\": [\"$api\"], \"secrets\": {\"s\": {\"file\": \"credential:api\", \"origin\": \"http://$api\"}}}" >"$WORK/c.json"
    cd "$WORK"
    run "$SUPERVISOR" --check --config c.json
    [[ $status == 1 && $output == *LoadCredential* ]]
    CREDENTIALS_DIRECTORY=$WORK/credentials start_service --config c.json
    reload
    fetch GET "http://$api/ok"
    expect_equal "$(seen api '.[0].headers.authorization')" '"from-systemd"'
}

@test "no request fails while reloads follow one another" {
    start_mock api
    with_secret first-secret
    start_with_tenants
    curl -s --noproxy '*' -Z --parallel-max 4 -H "Authorization: Bearer token-of-acme" \
        -d "{\"code\": \"L1: R http.GET \\\"http://$api/ok\\\" ->a J a\"}" "$URL/run?n=[1-400]" >"$WORK/replies" 2>/dev/null &
    local client=$!
    for _ in {1..200}; do
        is_gone $client || reload
    done
    wait $client
    expect_equal "$(grep -o '"items"' "$WORK/replies" | wc -l)" 400
    has_logged reloaded 2
    assert_no_trouble
}

@test "SIGTERM refuses new connections, finishes runs and jobs, and exits with 0" {
    start_service
    post /enqueue '{"code": "L1: R core.SLEEP 900 ->x J 8"}'
    local job
    job=$(jq -r .job_id <<<"$BODY")
    in_background 'L1: R core.SLEEP 600 ->x J 7'
    eventually has_logged run_start 2
    kill "$SERVICE_PID"
    eventually has_logged draining
    expect_background_out 7
    run curl -s --noproxy '*' "$URL/health"
    ((status == 7))
    wait "$SERVICE_PID"
    start_service
    request GET "/result/$job"
    expect '[.status, .result.out]' '["done", 8]'
    lacks run_start "$LOG"
}

@test "draining ends after drain_s, or at a second signal" {
    for config in '{"drain_s": 1}' '{}'; do
        start_with_config "$config"
        in_background 'L1: R core.SLEEP 29000 ->x J 7'
        eventually has_logged run_start
        kill "$SERVICE_PID"
        eventually has_logged draining
        [[ $config != '{}' ]] || kill "$SERVICE_PID"
        eventually is_gone "$SERVICE_PID"
    done
}

@test "systemd hears of readiness, reloads, the heartbeat and the stop" {
    python3 -c '
import socket, sys
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind(sys.argv[1])
for _ in range(10000):
    print(listener.recv(100).decode(), flush=True)' "$WORK/notify" >"$WORK/heard" 3>&- &
    STARTED+=($!)
    eventually test -S "$WORK/notify"
    NOTIFY_SOCKET=$WORK/notify WATCHDOG_USEC=300000 start_with_config '{"drain_s": 600}'
    reload
    eventually grep -q WATCHDOG=1 "$WORK/heard"
    stop_service
    eventually grep -q STOPPING "$WORK/heard"
    expect_equal "$(grep -v WATCHDOG "$WORK/heard" | xargs)" 'READY=1 RELOADING=1 READY=1 STATUS=reload 1 applied STOPPING=1 EXTEND_TIMEOUT_USEC=610000000'
}

@test "a child that stops answering is replaced" {
    start_service
    kill -STOP "$(child broker)" "$(child zygote)"
    eventually has_logged child_restart 2
    expect_equal "$(logged 'map(select(.event == "child_silent").child) | unique')" '["ainl-broker","ainl-zygote"]'
    eventually curl -sf --noproxy '*' "$URL/ready"
    call_adapter queue.Len '"q"'
    expect_out 0
}
