#!/usr/bin/env bats
# The HTTP front: its shapes, and what it does with bad clients.

load helpers

# raw FORMAT [OPTION]...: sends these bytes, and sets STATUS and BODY.
raw() {
    local reply
    reply=$(printf '%b' "$1" | python3 "$ROOT/tests/mocks/client.py" "${URL#http://}" "${@:2}")
    STATUS=$(head -n 1 <<<"$reply" | cut -d' ' -f2)
    BODY=${reply##*$'\r\n\r\n'}
}

@test "a run's reply has the fields that AINL clients read" {
    start_service
    post /run '{"code": "L1:\n  R core.ADD a 3 ->sum\n  J sum", "frame": {"a": 2}, "replay_artifact_id": "r1", "unknown": 1}'
    expect_status 200
    expect '[.ok, .out, .label, .replay_artifact_id, .runtime_version, .ir_version]' '[true, 5, "1", "r1", "1.8.0", "1.0.0"]'
    expect '.trace_id | test("^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$")'
    expect '.duration_ms | type' '"number"'
    eventually grep -q "\"event\":\"run_complete\",\"trace_id\":$(jq .trace_id <<<"$BODY")" "$LOG"
}

@test "a JSON body is accepted whatever it is labelled, chunked or not, with or without a BOM" {
    start_service
    for header in 'Content-Type: application/json' 'Content-Type: text/plain' 'Content-Type:' 'Transfer-Encoding: chunked'; do
        post /run '{"code": "L1: J 5"}' -H "$header"
        expect_out 5
    done
    post /run $'\xef\xbb\xbf{"code": "L1: J 5"}\r\n'
    expect_out 5
}

@test "health, readiness, unknown paths and wrong methods" {
    start_service
    request GET /health
    expect . '{"status": "ok"}'
    request GET '/ready?probe=1'
    expect . '{"ready": true, "worker_alive": true}'
    request GET /nowhere
    expect_refusal 404 NOT_FOUND
    expect .detail '"Not Found"'
    request GET /health%00x
    expect_status 404
    request GET /run
    expect_refusal 405 METHOD_NOT_ALLOWED
}

@test "a body that is empty, not JSON or not an object gets 422; bad UTF-8 and extreme nesting get 400" {
    start_service
    for body in '' 'hello' '[1]' '{"code": '; do
        post /run "$body"
        expect_status 422
        expect '[.detail[0].loc[0], (.code | type)]' '["body", "string"]'
    done
    post /run $'{"code": "\xff"}'
    expect_status 400
    post /run "{\"frame\": $(printf '[%.0s' {1..5000})"
    expect_refusal 400 TOO_DEEP
    post /queues/q $'"\xff"'
    expect_refusal 400 BAD_JSON
    post /run '{}'
    expect_error BAD_REQUEST "either 'code' or 'ir'"
    assert_no_trouble
}

@test "a 10 MB frame works, and a body over the limit is refused, however it is sent" {
    start_service
    {
        echo '{"code": "L1: R core.LEN rows ->n J n", "frame": {"rows": ['
        seq -s, -f '{"id":%.0f,"status":"open","note":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}' 150000
        echo ']}}'
    } >"$WORK/large"
    (($(stat -c %s "$WORK/large") > 10000000))
    request POST /run --data-binary "@$WORK/large"
    expect_out 150000

    head -c 33554433 /dev/zero >"$WORK/huge"
    for header in 'Expect: 100-continue' 'Expect:' 'Transfer-Encoding: chunked'; do
        request POST /run --data-binary "@$WORK/huge" -H "$header"
        expect_refusal 413 REQUEST_TOO_LARGE
    done
    raw 'POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n'
    expect_refusal 413 REQUEST_TOO_LARGE
    expect_still_serving
}

@test "a request with two lengths or a folded header is refused" {
    start_service
    local start='POST /run HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n' code='{"code":"L1: J 5"}' header
    local chunks="12\r\n$code\r\n0\r\n\r\n"
    raw "${start}Content-Length: 18\r\nX-Empty:\r\nX-Text:\t a\xff b \r\n\r\n$code"
    expect_out 5
    raw "${start}Transfer-Encoding: Chunked\r\n\r\n$chunks"
    expect_out 5
    raw "${start}Content-Length: 18\r\nContent-Length: 2\r\n\r\n$code"
    expect_status 400
    # libmicrohttpd 1.0 refuses some of these itself, in its own words.
    for header in 'Content-Length: 18\r\nHost: localhost' 'Content-Length : 18' 'Content-: 18\r\n Length' \
        'Content-Length: 18\r\nX-Folded: a\r\n b' 'Content-Length: 18\r\nX-Any : a' 'Content-Length: 18\r\nX-Bare: a\rb' \
        'Content-Length: 18\r\nTransfer-Encoding: chunked' 'Transfer-Encoding: gzip'; do
        raw "$start$header\r\n\r\n$code"
        [[ $STATUS == @(400|501) ]] || { echo "accepted: $header" && false; }
    done
    raw "POST /run HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n$chunks"
    expect_status 400
    expect_equal "$(grep -c run_start "$LOG")" 2
}

@test "clients that shut their sending half are all answered" {
    start_service
    run python3 - "${URL#http://}" <<'PYTHON'
import socket, sys
body = b'{"code": "L1: R core.SLEEP 20 J 5"}'
clients = [socket.create_connection(sys.argv[1].split(":"), timeout=30) for _ in range(41)]
for client in clients[1:]:
    client.sendall(b"POST /run HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    client.shutdown(socket.SHUT_WR)
print(sum(b'"out":5' in client.makefile("rb").read() for client in clients[1:]))
PYTHON
    expect_equal "$output" 40
}

@test "however large its headers are, a request that runs is answered" {
    start_service
    # Sizes around the limit, of one header and of a cookie, which is held twice.
    run python3 - "${URL#http://}" <<'PYTHON'
import socket, sys
def status(header):
    with socket.create_connection(sys.argv[1].split(":"), timeout=30) as connection:
        connection.sendall(b'POST /run HTTP/1.0\r\n%s\r\nContent-Length: 18\r\n\r\n{"code":"L1: J 5"}' % header)
        try:
            return connection.recv(12)[9:].decode()
        except ConnectionError:
            return ""
plain = [status(b"X-Large: " + b"a" * size) for size in range(31800, 32800, 60)]
cookies = [status(b"Cookie: a=" + b"b" * size) for size in range(15800, 16400, 30)]
print((plain + cookies).count("200"), plain[0], cookies[0], "431" in plain, "431" in cookies)
PYTHON
    expect_equal "$output" "$(grep -c run_start "$LOG") 200 200 True True"
}

@test "pipelined requests are answered in order" {
    start_service
    local head='POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 18\r\n'
    run python3 "$ROOT/tests/mocks/client.py" "${URL#http://}" \
        < <(printf '%b' "$head"'\r\n{"code":"L1: J 5"}'"$head"'Connection: close\r\n\r\n{"code":"L1: J 6"}')
    expect_equal "$(grep -o '"out":[0-9]' <<<"$output" | xargs)" "out:5 out:6"
}

@test "a slow client gets 408, in its headers or its body, and holds nobody up" {
    start_service
    (raw 'POST /run HTTP/1.1\r\nHost: localhost\r\nX-Slow: ' --drip 0.5 && expect_refusal 408 REQUEST_TIMEOUT) &
    local in_headers=$!
    (raw 'POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n' --drip 0.5 && expect_refusal 408 REQUEST_TIMEOUT) &
    local in_body=$!
    expect_still_serving
    wait "$in_headers"
    wait "$in_body"
}

@test "idle connections at the limit make way for a new client" {
    LAUNCHER=(prlimit --nofile=128:128)
    start_service
    local fd
    for _ in {1..100}; do
        # shellcheck disable=SC2034 # Only the open connection matters.
        exec {fd}<>"/dev/tcp/127.0.0.1/${URL##*:}"
    done
    expect_still_serving
}

@test "without tokens, requests from a proxy, another site or a rebound name are refused" {
    start_service
    request GET /capabilities -H "Origin: $URL" -H 'Sec-Fetch-Site: same-origin'
    expect_status 200
    request GET /capabilities -H 'Host: LOCALHOST:8770'
    expect_status 200
    request GET /capabilities -H 'X-Forwarded-For: 192.0.2.1'
    expect_refusal 403 PROXIED_REQUEST
    request GET /capabilities -H 'Host: rebound.test'
    expect_refusal 403 FOREIGN_HOST
    raw 'HEAD /capabilities HTTP/1.1\r\nHost: rebound.test\r\n\r\n'
    [[ $STATUS == 403 && $BODY != *FOREIGN_HOST* ]]
    for header in 'Origin: https://site.test' 'Origin: null' 'Sec-Fetch-Site: cross-site'; do
        post /run '{"code": "L1: J 5"}' -H "$header"
        expect_refusal 403 CROSS_ORIGIN
    done
    lacks run_start "$LOG"
}

@test "a token that is withdrawn while its request arrives is refused" {
    add_tenant kept
    add_tenant leaked
    start_with_tenants
    local -A fds
    local name fd status
    for name in kept leaked; do
        exec {fd}<>"/dev/tcp/127.0.0.1/${URL##*:}"
        fds[$name]=$fd
        printf 'POST /run HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer token-of-%s\r\n%b' "$name" \
            'Expect: 100-continue\r\nContent-Length: 18\r\n\r\n' >&"$fd"
        read -r -t 20 -u "$fd" _ status _ && read -r -u "$fd" _
        expect_equal "$status" 100
    done
    add_tenant leaked "{\"token_sha256\": [\"$(digest_of token-of-successor)\"]}"
    kill -HUP "$SERVICE_PID"
    as successor
    eventually expect_still_serving
    for name in kept:200 leaked:401; do
        fd=${fds[${name%:*}]}
        printf '{"code":"L1: J 5"}' >&"$fd"
        read -r -t 20 -u "$fd" _ status _
        expect_equal "$status" "${name#*:}"
    done
}

@test "it serves on a Unix socket that only its owner can reach, and removes it at exit" {
    start_service --listen "unix:$WORK/socket"
    URL=http://localhost
    post /run '{"code": "L1: J 5"}' --unix-socket "$WORK/socket"
    expect_out 5
    expect_equal "$(stat -c %a "$WORK/socket")" 700
    stop_service
    [[ ! -e $WORK/socket ]]
}

@test "runs beyond the concurrency quota wait their turn, and a quota of zero admits none" {
    start_with_config '{"quota": {"concurrent_runs": 2}}'
    seq 12 | xargs -P 12 -I{} curl -sS --noproxy '*' -o "$WORK/reply-{}" -d '{"code": "L1: R core.SLEEP 30 ->s J {}"}' "$URL/run"
    expect_equal "$(jq -sc 'map(.out) | sort' "$WORK"/reply-*)" "$(jq -nc '[range(1; 13)]')"
    expect_equal "$(jq -s 'reduce (.[].event | {run_start: 1, run_complete: -1}[.] // 0) as $step ([0, 0];
        [.[0] + $step, ([.[1], .[0] + $step] | max)]) | .[1]' "$LOG")" 2
    stop_service
    start_with_config '{"quota": {"concurrent_runs": 0}}'
    run_code 'L1: J 5'
    expect_refusal 429 TOO_MANY_RUNS
}

@test "an endless loop, a long sleep and a huge allocation each end with their own code" {
    start_with_config '{"limits": {"max_memory_bytes": 33554432}}'
    run_code $'L1: While 1 ->L2 ->L3 limit=99999999\nL2: J 1\nL3: J 2'
    expect_error RUNTIME_MAX_STEPS
    run_code 'L1: R core.SLEEP 60000 ->s J 1' '{"limits": {"max_time_ms": 100}}'
    expect_error RUNTIME_MAX_TIME
    run_code 'L1: X text mul "x" 1000000000 J 1'
    expect_error RUNTIME_MAX_MEMORY
    expect_still_serving
    assert_no_trouble
}

@test "a client that leaves in mid-run harms nothing, and stops its run only if it asked for that" {
    start_service
    local stop='Ainl-Stop-On-Disconnect: true' started=1 how
    run curl -s --noproxy '*' -m 0.1 -d '{"code": "L1: R core.SLEEP 300 ->s J 1"}' "$URL/run"
    eventually grep -q run_complete "$LOG"
    # The kernel resets a connection that is closed with a reply unread.
    for how in '' 'GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n'; do
        exec {fd}<>"/dev/tcp/127.0.0.1/${URL##*:}"
        printf '%b' "${how}POST /run HTTP/1.1\r\nHost: localhost\r\n$stop\r\nContent-Length: 42\r\n\r\n" \
            '{"code": "L1: R core.SLEEP 29000 ->s J 1"}' >&"$fd"
        eventually has_logged run_start $((++started))
        exec {fd}>&-
        eventually has_logged run_failed $((started - 1))
    done
    expect_equal "$(logged 'map(select(.event == "run_failed").reason)')" '["RUN_STOPPED","RUN_STOPPED"]'
    post /run '{"code": "L1: R core.SLEEP 20 ->s J 5"}' -H "$stop"
    expect_out 5
    expect_still_serving
    assert_no_trouble
}
