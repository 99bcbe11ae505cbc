# One tenant's hosts must not fail another's calls, however much they give the broker to inflate.
# shellcheck disable=SC2154 # start_mock sets `web` and `own`.
load ../helpers

@test "hundreds of gzip bombs at once fail no call of another tenant's" {
    start_mock web
    start_mock own
    add_tenant flood
    add_tenant calm
    start_with_tenants --http-allow-host "$web" --http-allow-host "$own"
    local bomb="http://$web/gzip?count=16000000&of=%00" fields floods=() served=0
    curl -sS --noproxy '*' -o /dev/null "$bomb" # The mock keeps what it has packed.
    fields=$(jq -nc --arg url "$bomb" '{frame: {plans: [range(16) | ["http", "GET", $url, null, 15]]},
        adapters: {http: {max_response_bytes: 16000000}}}')
    for _ in {1..32}; do
        (as flood && run_code 'L1: R fanout.ALL plans 16 ->all J 1' "$fields" && expect_adapter_error '') 3>&- &
        floods+=($!)
    done
    as calm
    for flood in "${floods[@]}"; do
        until is_gone "$flood"; do
            fetch GET "http://$own/ok"
            expect .out.status 200
            served=$((served + 1))
        done
        wait "$flood"
    done
    echo "# served $served times" >&3
    assert_no_trouble
}
