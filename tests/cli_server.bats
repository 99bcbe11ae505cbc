#!/usr/bin/env bats
# `ainl --server`, against the real service and against one that lies.
# shellcheck disable=SC2154,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY.

bats_require_minimum_version 1.5.0
load helpers

setup() {
    WORK=$BATS_TEST_TMPDIR
    cd "$WORK" || return
    unset "${!AINL_@}"
    echo 'L1: R core.ADD 2 3 ->sum J sum' >sum.ainl
}

# ask STATUS [OPTION]...: runs sum.ainl on $URL, and sets BODY.
ask() {
    run "-$1" --separate-stderr "$AINL" run sum.ainl --server "$URL" "${@:2}"
    BODY=$output
    [[ $stderr != *Sanitizer* && $stderr != *'runtime error:'* ]]
}

# Starts a server that gives every request the last `answer`, and logs it as start_mock's do.
start_liar() {
    python3 - >/dev/null 3>&- <<'PYTHON' &
import http.server, json, pathlib

class Liar(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open("LIAR.requests", "a") as log:
            print(json.dumps({"path": self.path, "token": self.headers["Authorization"], "body": body}), file=log)
        self.wfile.write(pathlib.Path("answer").read_bytes())

server = http.server.socketserver.TCPServer(("127.0.0.1", 0), Liar)
pathlib.Path("LIAR.address").write_text("http://127.0.0.1:%d" % server.server_address[1])
server.serve_forever()
PYTHON
    STARTED+=($!)
    eventually test -s LIAR.address
    URL=$(<LIAR.address)
    answer 200 '{"ok": true, "out": 1}'
}

# answer STATUS BODY [HEADER]
answer() {
    printf 'HTTP/1.0 %s \r\n%s\r\n\r\n%s' "$1" "${3:-Server: liar}" "$2" >answer
}

@test "a running service is reached over TCP or a Unix socket" {
    start_service
    URL=$URL/ ask 0 --json
    expect .result 5
    stop_service
    ask 1
    [[ $stderr == *"cannot connect to $URL"* ]]
    start_service --listen "unix:$WORK/socket"
    URL=unix:socket ask 0 --enable-adapter http
}

@test "flags narrow the service's grant and never widen it" {
    start_mock LISTED
    start_mock OTHER
    start_service --http-allow-host "$LISTED"
    ask 1 --json --max-steps 1
    expect_error RUNTIME_MAX_STEPS
    echo 'L1: R http.GET url ->r J r' >sum.ainl
    ask 0 --frame-json "{\"url\": \"http://$LISTED/\"}" --http-allow-host 127.0.0.1
    ask 1 --frame-json "{\"url\": \"http://$LISTED/\"}" --http-allow-host "$OTHER"
    ask 1 --frame-json "{\"url\": \"http://$OTHER/\"}" --http-allow-host "$OTHER"
    ask 1 --host-adapter-denylist http
    [[ $stderr == *"Adapter 'http' is forbidden by policy [POLICY_ADAPTER_FORBIDDEN]"* ]]
    expect_equal "$(seen LISTED length) $(seen OTHER length)" '1 0'
}

@test "an operator's flags and odd addresses are refused" {
    start_liar
    for flag in --profile=operator_full --config=c.json --env=A=b --state-dir=s --fs-root=d --sqlite-db=d --memory-db=d \
        --bridge-endpoint=a=http://localhost/ --enable-adapter=ptc_runner; do
        ask 2 "$flag"
        [[ $stderr == *"only the service's operator can set it"* ]]
    done
    for address in "file://$WORK/answer" "${URL#http://}" "${URL/http/ftp}" "$URL/?a" unix: "http://me:hunter2@${URL#http://}"; do
        URL=$address ask 2
        [[ $stderr == *--server:* && $stderr != *hunter2* ]]
    done
    [[ ! -e LIAR.requests ]]
    run -2 "$AINL" run sum.ainl --token-file token
}

@test "the token comes from the environment or a file, and must fit a header" {
    start_liar
    printf 'from-file\r\n' >token
    ask 0
    AINL_TOKEN=from-environment ask 0
    AINL_TOKEN=from-environment URL=$URL/prefix ask 0 --token-file token
    expect_equal "$stderr" ''
    AINL_TOKEN=$'hunter2\r\nX-Extra: 1' ask 1
    [[ $stderr == *'AINL_TOKEN: a token must be'* && $stderr != *hunter2* ]]
    ask 1 --token-file /dev/null
    expect_equal "$(seen LIAR 'map([.path, .token])')" \
        '[["/run",null],["/run","Bearer from-environment"],["/prefix/run","Bearer from-file"]]'
}

@test "a proxy is used only for another machine, and a token in the clear draws a warning" {
    start_liar
    export http_proxy=$URL no_proxy='' NO_PROXY='' AINL_TOKEN=token
    ask 0
    URL=http://service.invalid ask 0
    [[ $stderr == *'the token travels unencrypted'* ]]
    expect_equal "$(seen LIAR 'map(.path)')" '["/run","http://service.invalid/run"]'
}

@test "refusals, redirects and nonsense are failures, and nothing is sent twice" {
    start_liar
    answer 429 '{"detail": "Too many runs", "code": "BUSY", "ok": true}'
    ask 1 --json
    expect '[.ok, .code, .error]' '[false, "BUSY", "the service refused the request (HTTP 429): Too many runs"]'
    answer 422 '{"detail": [{"msg": "not an object"}]}'
    ask 1
    [[ $stderr == *'(HTTP 422): not an object' ]]
    answer 307 '' "Location: $URL/elsewhere"
    ask 1
    [[ $stderr == *'(HTTP 307) is not a JSON object'* ]]
    answer 200 '{"ok": "yes", "diagnostics": 7, "error_structured": []}'
    ask 1
    [[ $stderr == *'gave no result' ]]
    answer 200 ''
    truncate -s 65M answer
    ask 1
    [[ $stderr == *'larger than 64 MiB' ]]
    : >answer
    ask 1
    expect_equal "$(seen LIAR length)" 6
}

@test "a server gets modules only, and only while nothing has run" {
    start_liar
    echo 'LENTRY: J 1' | tee m.ainl >token.txt
    local missing
    missing=$(jq -nr '[["token.txt"], ["m.ainl\u0000"], ["../absent.ainl"], ["new/absent.ainl", "m.ainl"]]
        | "\"diagnostics\": \(map({code: "AINL_INCLUDE_NOT_FOUND", include_candidates: .}))"')
    answer 200 "{\"ok\": false, \"error_structured\": {\"code\": \"RUNTIME_OP_ERROR\"}, $missing}"
    ask 1
    answer 200 "{\"ok\": false, \"error_structured\": {\"code\": \"COMPILE_ERROR\"}, $missing}"
    ask 1
    expect_equal "$(seen LIAR 'map(.body.modules | keys)')" '[[],[],["m.ainl"]]'
    expect_equal "$(seen LIAR 'last.body.absent_modules')" '["new/absent.ainl"]'
}

@test "control characters never reach the terminal" {
    start_liar
    local text='"é\u001b[2J\u009b\u202e\u007f\r\udb40\udc41"' escaped='é\x1b[2J\x9b\u202e\x7f\r\U000e0041'
    answer 200 "{\"ok\": true, \"out\": $text, \"graph\": $text, \"withheld\": [$text]}"
    ask 0 --json
    [[ $output == *"\"result\": $text"* && $stderr == *"$escaped"* ]]
    ask 0
    [[ $output == *"'result': '$escaped'"* ]]
    run -0 "$AINL" graph sum.ainl --server "$URL"
    expect_equal "$output" "$escaped"
    answer 200 "$(jq -n --argjson t "$text" '{diagnostics: [{code: $t, message: $t, severity: $t, file: $t,
        suggestion: $t, lineno: 1, source: ($t + " here"), span: {col_start: 11, col_end: 99}}]}')"
    ask 1
    local padding=${escaped/é/e}
    expect_equal "$stderr" "$escaped:1:12: $escaped: $escaped [$escaped]
    1 | $escaped here
      | ${padding//?/ } ^~~~
  help: $escaped"
}
