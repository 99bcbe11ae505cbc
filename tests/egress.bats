#!/usr/bin/env bats
# The http adapter, against mocks on loopback. `web` is on the allowlist; `denied` is not, and must hear nothing.

load helpers

setup_file() {
    WORK=$BATS_FILE_TMPDIR start_mock denied
    export denied
}

teardown_file() {
    stop_all
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    ln -s "$BATS_FILE_TMPDIR/denied.requests" "$WORK"
    start_mock web
}

teardown() {
    stop_all
    expect_equal "$(seen denied length)" 0
    assert_no_trouble
}

serve() {
    start_service --http-allow-host "$web" "$@"
}

@test "a GET gives AINL's envelope; JSON is parsed and anything else is text" {
    serve
    fetch GET "http://$web/ok"
    expect '.out | del(.headers)' "{\"ok\": true, \"status\": 200, \"status_code\": 200, \"error\": null, \"body\": {\"items\": [1, 2]}, \"url\": \"http://$web/ok\"}"
    expect '.out.headers["content-type"]' '"application/json"'
    fetch get "http://$web/say?body=%5B1%5D&type=text/plain"
    expect .out.body '"[1]"'
    fetch GET "http://$web/say?body=%7Bbroken"
    expect .out.body '"{broken"'
    fetch GET "http://$web/gzip?count=3"
    expect .out.body '"xxx"'
}

@test "every verb is sent as itself, with its body and headers" {
    serve
    for verb in GET HEAD OPTIONS DELETE; do
        fetch $verb "http://$web/ok" '{"X-Count": 3, "X-Empty": ""}' 2
        expect .out.status 200
    done
    fetch POST "http://$web/ok" '{"name": "Zoë"}' '{"X-Count": 3, "X-Empty": ""}'
    fetch PUT "http://$web/ok" '"text"'
    fetch PATCH "http://$web/ok" null
    expect_equal "$(seen web 'map(.method)')" '["GET","HEAD","OPTIONS","DELETE","POST","PUT","PATCH"]'
    expect_equal "$(seen web '.[:5] | map(.headers | [.["x-count"], .["x-empty"]]) | unique')" '[["3",""]]'
    expect_equal "$(seen web '.[4:] | map([.body, .headers["content-type"]])')" \
        '[["{\"name\": \"Zoë\"}","application/json"],["text","text/plain; charset=utf-8"],["",null]]'
    fetch TRACE "http://$web/ok"
    expect_adapter_error "no verb 'TRACE'"
    call_adapter 'http "GET / HTTP/1.1\r\nX: y"' "\"http://$web/ok\""
    expect_adapter_error "no verb"
    expect_equal "$(seen web length)" 7
}

@test "no list, no egress; and a port is part of the entry" {
    start_service
    fetch GET "http://$denied/ok"
    expect_adapter_error "http host blocked by allowlist: 127.0.0.1"
    stop_service
    serve --http-allow-host 127.0.0.1
    fetch GET "http://$denied/ok"
    expect_adapter_error "blocked by allowlist"
}

@test "a request's hosts narrow the list, on a warm connection too, and add nothing to it" {
    serve
    FIELDS='{"adapters": {"enable": ["http"], "http": {"allow_hosts": ["127.0.0.1"]}}}' fetch GET "http://$web/ok"
    expect .out.status 200
    FIELDS='{"adapters": {"http": {"allow_hosts": ["api.test"]}}}' fetch GET "http://$web/ok"
    expect_adapter_error "blocked by allowlist"
    FIELDS="{\"adapters\": {\"http\": {\"allow_hosts\": [\"$denied\"]}}}" fetch GET "http://$denied/ok"
    expect_adapter_error "blocked by allowlist"
    FIELDS='{"adapters": {"enable": []}}' fetch GET "http://$web/ok"
    expect_adapter_error "adapter not registered: http"
    expect_equal "$(seen web length)" 1
}

@test "only plain http and https URLs are dialled, and numeric spellings mean what they resolve to" {
    serve
    fetch GET "http://0x7f.1:${web#*:}/ok"
    expect .out.status 200
    fetch GET "http://0x7f.1:${denied#*:}/ok"
    expect_adapter_error "blocked by allowlist"
    for url in "http://$web@$denied/" "http://user:pw@$web/" "gopher://$web/" "file://$WORK/web.address" "$web/ok" \
        "http://[::1%25lo]:${web#*:}/" "http://$web/a b" $'http://'"$web"$'/\r\nX: y' ""; do
        fetch GET "$url"
        expect_adapter_error "http url refused"
    done
    call_adapter http.GET "\"http://$web/ok\\u0000@$denied/\""
    expect_adapter_error "http url refused"
    expect_equal "$(seen web length)" 1
}

@test "the service's own listener is out of reach, even when it is listed" {
    start_service --http-allow-host '127.0.0.1:*' --http-allow-host 'localhost:*' --http-allow-host '0.0.0.0:*'
    fetch GET "http://localhost:${web#*:}/ok"
    expect .out.status 200
    for host in 127.0.0.1 0.0.0.0 '[::ffff:127.0.0.1]' localhost; do
        fetch GET "http://$host:${URL##*:}/health"
        expect_adapter_error "own listener"
    done
}

@test "each redirect is checked as a new request" {
    serve
    fetch GET "http://$web/redirect?to=/ok"
    expect '.out | [.body.items, .url]' "[[1, 2], \"http://$web/redirect?to=/ok\"]"
    fetch GET "http://$web/redirect?to=http://$denied/ok"
    expect_adapter_error "blocked by allowlist"
    for target in "file://$WORK/web.address" "gopher://$web/"; do
        fetch GET "http://$web/redirect?to=$target"
        expect_adapter_error "http url refused"
    done
    fetch GET "http://$web/redirect"
    expect_adapter_error "more than 10 redirects"
}

@test "a redirect to another origin drops the headers; a 303 drops the body and a 307 keeps it" {
    start_mock second
    serve --http-allow-host "$second"
    local headers='{"Authorization": "Bearer mine", "X-Api-Key": "mine", "Accept": "text/csv"}'
    fetch GET "http://$web/redirect?to=/echo" "$headers"
    expect '.out.body.headers["x-api-key"]' '"mine"'
    fetch GET "http://$web/redirect?to=http://$second/echo" "$headers"
    expect '.out.body.headers | [.authorization, .["x-api-key"], .accept]' '[null, null, "text/csv"]'
    fetch POST "http://$web/redirect?status=303&to=/echo" '"data"'
    expect '.out.body | [.method, .body]' '["GET", ""]'
    fetch POST "http://$web/redirect?status=307&to=/echo" '"data"'
    expect '.out.body | [.method, .body]' '["POST", "data"]'
}

@test "headers cannot be injected, and those that frame or route a request are refused" {
    serve
    for headers in '{"X-A": "1\r\nX-B: 2"}' '{"X-A\r\nX-B": "2"}' '{"X-A": "1\u0000"}' '{"X A": "1"}' '{"": "1"}' '{"X-A": [1]}' \
        '{"host": "other.test"}' '{"Content-Length": "0"}' '{"Transfer-Encoding": "chunked"}' '{"Connection": "upgrade"}' \
        '{"Upgrade": "h2c"}' '{"Expect": "100-continue"}' '{"Proxy-Authorization": "x"}'; do
        fetch GET "http://$web/ok" "$headers"
        expect_adapter_error "http header refused"
    done
    expect_equal "$(seen web length)" 0
}

@test "a reply is bounded in bytes, after decompression, and in headers" {
    serve
    fetch GET "http://$web/bytes?count=1000000"
    expect '.out.body | length' 1000000
    for path in 'bytes?count=1000001' 'gzip?count=20000000' chunks 'headers?count=300'; do
        fetch GET "http://$web/$path"
        expect_adapter_error "http response too large"
    done
    FIELDS='{"adapters": {"http": {"max_response_bytes": 2000000}}}' fetch GET "http://$web/bytes?count=1000001"
    expect .out.status 200
    FIELDS='{"adapters": {"http": {"max_response_bytes": 1e12}}}' fetch GET "http://$web/chunks"
    expect_adapter_error "http response too large"
}

@test "a trickle ends at the call's timeout or the run's, whichever is sooner; zero is not for ever" {
    serve
    fetch GET "http://$web/trickle" null 0.2
    expect_adapter_error "Timeout"
    fetch GET "http://$web/trickle" null 0
    expect_adapter_error "Timeout"
    FIELDS='{"limits": {"max_time_ms": 200}}' fetch GET "http://$web/trickle" null 60
    expect_error RUNTIME_MAX_TIME
}

@test "a GET is tried three times, but not beneath the author's Retry; a 4xx once" {
    serve
    fetch GET "http://$web/say?status=404"
    expect_adapter_error "http status error: 404"
    expect_equal "$(seen web length)" 1
    fetch GET "http://$web/say?status=503"
    expect_adapter_error "http status error: 503"
    expect_equal "$(seen web length)" 4
    run_code "L1: R http.GET \"http://$web/say?status=503\" ->r Retry 1 0 J r"
    expect_adapter_error "http status error: 503"
    expect_equal "$(seen web length)" 6
}

@test "a POST is never sent twice: not after a 500, nor when a kept connection dies" {
    serve
    fetch POST "http://$web/say?status=500" 1
    expect_adapter_error "http status error: 500"
    fetch POST "http://$web/hangup" 1
    expect_adapter_error "not sent again"
    expect_equal "$(seen web 'map([.path, .connection])')" '[["/say?status=500",1],["/hangup",1]]'
}

@test "connections are kept between runs, and nothing else is: no cookie, proxy, netrc or key log" {
    echo 'default login user password planted' >"$WORK/.netrc"
    HOME=$WORK http_proxy=http://$denied ALL_PROXY=http://$denied SSLKEYLOGFILE=$WORK/keys serve
    fetch GET "http://$web/ok"
    fetch GET "http://$web/ok"
    expect_equal "$(seen web 'map([.connection, .headers.cookie, .headers.authorization])')" '[[1,null,null],[1,null,null]]'
    [[ ! -e $WORK/keys ]]
}

@test "private keys are taken out of a JSON body at every depth, and the reply says so" {
    start_with_config '{"pass_keys": ["_id"]}' --http-allow-host "$web"
    fetch POST "http://$web/ok" '{"_token": "MARK", "_id": 7, "rows": [{"a_b": 1}, {"_note": {"x": "MARK"}}]}'
    expect .withheld '["body._token", "body.rows[1]._note"]'
    fetch POST "http://$web/ok" '"{\"_token\": \"MARK\", \"a\": 1}"' '{"content-type": "application/vnd.api+json"}'
    expect .withheld '["body._token"]'
    fetch POST "http://$web/ok" '"{\"a\":{\"_token\":\"MARK\"},\"a\":1}"' '{"Content-Type": "application/json"}'
    fetch POST "http://$web/ok" '"{\"a\":  1}"' '{"Content-Type": "application/json"}'
    expect 'has("withheld")' false
    expect_equal "$(seen web 'map(.body | fromjson)')" '[{"_id":7,"rows":[{"a_b":1},{}]},{"a":1},{"a":1},{"a":1}]'
    expect_equal "$(seen web '.[3].body')" '"{\"a\":  1}"'
    fetch POST "http://$web/say?status=400" '{"_token": "MARK"}'
    expect '[.ok, .withheld]' '[false, ["body._token"]]'
    lacks MARK "$WORK/web.requests" "$LOG"
}

@test "a reply may be compressed once, with a coding that was asked for" {
    serve
    fetch GET "http://$web/gzip?count=3"
    expect .out.body '"xxx"'
    for coding in gzip,gzip 'gzip%0D%0AContent-Encoding:gzip' 'gzip%0D%0ATransfer-Encoding:gzip,chunked' 'gzip,%0D%0A%20gzip' br; do
        fetch GET "http://$web/coded?as=$coding"
        expect '.error | test("compressed once|bad HTTP Content")' # libcurl 8 refuses some of these itself.
    done
}

@test "accents and spaces in a query arrive as they were written" {
    serve
    fetch GET "http://$web/say?type=text/plain&body=é b"
    expect .out.body '"é b"'
}

@test "a host that hangs up before its headers end has not answered" {
    serve
    fetch POST "http://$web/raw?bytes=HTTP/1.1 100 Continue%0D%0A%0D%0AHTTP/1.1 200 OK%0A%0Awhole"
    expect '.out | [.status, .body]' '[200, "whole"]'
    for bytes in 'HTTP/1.1 200 OK%0D%0AContent-Le' 'HTTP/1.1 100 Continue%0D%0AA: b%0D%0A' 'HTTP/1.1 101 Other%0D%0A%0D%0Aa'; do
        fetch POST "http://$web/raw?bytes=$bytes"
        expect_adapter_error "http transport error"
    done
}
