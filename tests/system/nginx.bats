# TLS in front, with the manual's configuration for nginx.
load ../helpers
load recipes

setup_file() {
    "$ROOT/scripts/install-packages" nginx-light >&2
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    add_tenant acme
    start_with_tenants
    local port
    port=$(free_port)
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -keyout "$WORK/ainl.key" -out "$WORK/ainl.pem" 2>/dev/null
    cat >"$WORK/nginx.conf" <<END
daemon off;
master_process off;
pid $WORK/nginx.pid;
events {}
http {
    access_log off;
    $(for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $WORK/$kind;"; done)
    $(recipe proxy_pass | sed -E "s|listen 443|listen 127.0.0.1:$port|; s|http://127.0.0.1:8770|$URL|; s|/etc/ssl/[a-z]+|$WORK|")
}
END
    /usr/sbin/nginx -e "$WORK/nginx.log" -c "$WORK/nginx.conf" 3>&- &
    STARTED+=($!)
    URL=https://127.0.0.1:$port
    export CURL_CA_BUNDLE=$WORK/ainl.pem
    eventually curl -sf --noproxy '*' "$URL/ready"
}

@test "a tenant's token is needed, and works, through nginx" {
    run_code 'L1: J 1'
    expect_refusal 401 UNAUTHORIZED
    as acme
    expect_still_serving
}

@test "a large request and a large reply get through" {
    as acme
    head -c 5000000 /dev/zero | tr '\0' x | jq -R '{code: "L1: J text", strict: false, frame: {text: .}}' >"$WORK/large"
    request POST /run --data-binary "@$WORK/large"
    expect '.out | length' 5000000
}

@test "metrics are not served to the outside" {
    as operator
    request GET /metrics
    expect_status 404
}
