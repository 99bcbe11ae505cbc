# Prometheus's own tools read /metrics.
load ../helpers
load recipes

setup_file() {
    "$ROOT/scripts/install-packages" prometheus >&2
}

is_accepted_by_promtool() {
    TOKEN=token-of-operator request GET /metrics
    expect_status 200
    promtool check metrics <<<"$BODY"
}

# A run that calls a host, one that is denied a host, and a request with a wrong token.
exercise() {
    as acme
    fetch GET "http://$api/ok"
    fetch GET http://127.0.0.1:1/
    as nobody
    request GET /usage
}

start_with_acme() {
    start_mock api
    add_tenant acme "{\"allow_hosts\": [\"$api\"]}"
    start_with_tenants
}

# start_prometheus TOKEN: with the manual's configuration.
start_prometheus() {
    PROMETHEUS=127.0.0.1:$(free_port)
    echo "$1" >"$WORK/token"
    {
        echo 'global: {scrape_interval: 1s}'
        recipe scrape_configs | sed "s|127.0.0.1:8770|${URL#http://}|; s|/etc/prometheus/ainl.token|$WORK/token|"
    } >"$WORK/prometheus.yml"
    prometheus --config.file "$WORK/prometheus.yml" --storage.tsdb.path "$WORK/tsdb" \
        --web.listen-address "$PROMETHEUS" >"$WORK/prometheus.log" 2>&1 3>&- &
    STARTED+=($!)
}

# answers QUERY VALUE
answers() {
    [[ $(curl -s --noproxy '*' "http://$PROMETHEUS/api/v1/query" --data-urlencode "query=$1" | jq -r '.data.result[].value[1]') == "$2" ]]
}

@test "promtool accepts the metrics, before the first run and after" {
    start_with_acme
    is_accepted_by_promtool
    exercise
    is_accepted_by_promtool
    grep -q '^ainl_adapter_denials_total{' <<<"$BODY"
}

@test "the manual lists exactly the metrics that there are" {
    start_with_acme
    is_accepted_by_promtool
    expect_equal "$(grep '^| `ainl_' "$ROOT/docs/operations.md" | grep -o 'ainl_[a-z_]*' | sort)" \
        "$(awk '$2 == "TYPE" { print $3 }' <<<"$BODY" | sort)"
}

@test "Prometheus scrapes with the operator's token" {
    start_with_acme
    exercise
    start_prometheus token-of-operator
    eventually answers 'up{job="ainl"}' 1
    answers 'ainl_runs_total{tenant="acme"}' 2
    eventually answers 'ainl_adapter_denials_total{tenant="acme",adapter="http"}' 1
    answers 'histogram_quantile(0.5, ainl_run_duration_seconds_bucket{tenant="acme"}) > bool 0' 1
}

@test "Prometheus cannot scrape with a tenant's token" {
    start_with_acme
    start_prometheus token-of-acme
    eventually answers 'up{job="ainl"}' 0
    answers ainl_ready ""
}
