#!/usr/bin/env bats
# Host names and TLS, in a network namespace of the test's own, where the only DNS server is a mock.

load helpers

has_entered() {
    [[ $(<"/proc/$1/comm") == sleep ]]
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    local unshare=(unshare -nm) enter=(-n -m)
    ((EUID == 0)) || unshare+=(-r) enter+=(-U --preserve-credentials)
    "${unshare[@]}" ip link set lo up 2>/dev/null || skip "needs network namespaces"
    echo 'nameserver 127.0.0.1' >"$WORK/resolv.conf"
    echo 'hosts: files dns' >"$WORK/nsswitch.conf"
    chmod 644 "$WORK"/*.conf
    # shellcheck disable=SC2016 # The inner shell expands it.
    "${unshare[@]}" sh -c 'ip link set lo up && mount --bind "$1/resolv.conf" /etc/resolv.conf &&
        mount --bind "$1/nsswitch.conf" /etc/nsswitch.conf && exec sleep 300' - "$WORK" 3>&- &
    STARTED+=($!)
    eventually has_entered $!
    LAUNCHER=(nsenter -t $! "${enter[@]}")

    echo '{"api.test": ["127.0.0.2"], "a.api.test": ["127.0.0.2"], "xapi.test": ["127.0.0.2"], "inside.test": ["127.0.0.3"],
           "both.test": ["127.0.0.3", "127.0.0.2"], "silent.test": "silent"}' >"$WORK/dns.zone"
    "${LAUNCHER[@]}" python3 "$ROOT/tests/mocks/dns.py" "$WORK/dns" 3>&- &
    STARTED+=($!)
    eventually test -e "$WORK/dns.queries"
    start_mock web --host 127.0.0.2 --port 80
    start_mock denied --host 127.0.0.3 --port 80
}

teardown() {
    stop_all
    [[ -n ${LOG:-} ]] || return 0
    expect_equal "$(seen denied length)" 0
    assert_no_trouble
}

# serve HOSTS [MEMBERS]: only 127.0.0.2 stands for the public internet.
serve() {
    start_with_config "{\"allow_hosts\": $1, \"allow_networks\": [\"127.0.0.2/32\"] ${2:+, $2}}"
}

# certificate NAME: makes NAME.pem, self-signed for that host.
certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
        -addext "subjectAltName=DNS:$1" -keyout "$WORK/$1.key" -out "$WORK/$1.crt" 2>/dev/null
    cat "$WORK/$1.key" "$WORK/$1.crt" >"$WORK/$1.pem"
}

@test "a name matches in any case and with a final dot; a lookalike is not even looked up" {
    serve '["API.test."]'
    for host in api.test Api.TEST. api.test:80; do
        fetch GET "http://$host/ok"
        expect .out.status 200
    done
    for host in xapi.test a.api.test api.test.data.test api.test:81; do
        fetch GET "http://$host/ok"
        expect_adapter_error "blocked by allowlist"
    done
    for host in api.test@xapi.test $'ap\xc4\xb1.test' api.test..; do
        fetch GET "http://$host/ok"
        expect_adapter_error "http url refused"
    done
    expect_equal "$(sort -u "$WORK/dns.queries")" api.test
}

@test "a wildcard matches whole labels below its name" {
    serve '["*.api.test"]'
    fetch GET http://a.api.test/ok
    expect .out.status 200
    for host in api.test xapi.test; do
        fetch GET "http://$host/ok"
        expect_adapter_error "blocked by allowlist"
    done
}

@test "a listed name is dialled only at addresses that are public or granted" {
    serve '["api.test", "inside.test", "both.test", "*.localhost"]'
    for url in http://inside.test/ok http://any.localhost/ok 'http://api.test/redirect?to=http://inside.test/ok'; do
        fetch GET "$url"
        expect_adapter_error "not public"
    done
    fetch GET http://both.test/ok
    expect .out.status 200
}

@test "a name that has been allowed once is judged again when it resolves elsewhere" {
    serve '["api.test:*"]'
    fetch GET http://api.test/ok
    expect .out.status 200
    start_mock moved --host 127.0.0.3 --port 81
    echo '{"api.test": ["127.0.0.3"]}' >"$WORK/dns.zone"
    fetch GET http://api.test:81/ok
    expect_adapter_error "not public"
    expect_equal "$(seen moved length)" 0
}

@test "a connection opened for the operator's runner does not let a workflow in" {
    start_mock runner --host 127.0.0.3 --port 4000
    AINL_ENABLE_PTC=1 AINL_PTC_RUNNER_URL=http://inside.test:4000/ok serve '["inside.test:4000"]'
    call_adapter ptc_runner.RUN '"1"'
    expect .out.ok
    fetch GET http://inside.test:4000/ok
    expect_adapter_error "not public"
    expect_equal "$(seen runner length)" 1
}

@test "a silent DNS server stalls no other call, and starts only so many threads" {
    serve '["silent.test", "127.0.0.2"]'
    for _ in {1..24}; do
        fetch GET http://silent.test/ok null 0.01
        expect_adapter_error Timeout
    done
    (($(awk '$1 == "Threads:" { print $2 }' "/proc/$(child broker)/status") <= 17))
    fetch GET http://127.0.0.2/ok
    expect .out.status 200
}

@test "TLS checks the name and the authority, and a redirect cannot step down from it" {
    certificate api.test
    certificate xapi.test
    start_mock secure --host 127.0.0.2 --port 443 --tls "$WORK/api.test.pem"
    start_mock unknown --host 127.0.0.2 --port 444 --tls "$WORK/xapi.test.pem"
    serve '["*.test:*"]' '"ca_file": "api.test.crt"'
    fetch GET https://api.test/ok
    expect .out.status 200
    for origin in a.api.test xapi.test:444; do
        fetch GET "https://$origin/ok"
        expect_adapter_error "certificate"
    done
    fetch GET 'https://api.test/redirect?to=http://api.test/ok'
    expect_adapter_error "from https to http"
    expect_equal "$(seen secure length) $(seen unknown length) $(seen web length)" "2 0 0"
}

@test "without ca_file, the system's authorities are the ones trusted" {
    certificate api.test
    chmod 644 "$WORK/api.test.crt"
    start_mock secure --host 127.0.0.2 --port 443 --tls "$WORK/api.test.pem"
    serve '["api.test"]'
    fetch GET https://api.test/ok
    expect_adapter_error "certificate or SSH remote key was not OK"
    stop_service
    "${LAUNCHER[@]}" mount --bind "$WORK/api.test.crt" /etc/ssl/certs/ca-certificates.crt
    serve '["api.test"]'
    fetch GET https://api.test/ok
    expect .out.status 200
}

@test "a listener on every address is out of reach at each of the machine's, a second one on a subnet too" {
    "${LAUNCHER[@]}" ip address add 10.9.0.1/24 dev lo
    "${LAUNCHER[@]}" ip address add 10.9.0.2/24 dev lo
    start_mock second --host 10.9.0.2
    add_tenant a '{"allow_hosts": ["10.9.0.1:*", "10.9.0.2:*", "127.0.0.4:*", "10.8.0.1:*"]}'
    start_with_tenants --listen 0.0.0.0:0
    as a
    fetch GET "http://$second/ok"
    expect .out.status 200
    for host in 10.9.0.1 10.9.0.2 127.0.0.4; do
        fetch GET "http://$host:${URL##*:}/health"
        expect_adapter_error "own listener"
    done
    fetch POST "http://10.8.0.1:${URL##*:}/health" # Not the machine's; the namespace has no route to it.
    expect_adapter_error "http transport error"
}
