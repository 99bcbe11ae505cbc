# One tenant's large work must not fail another's requests, nor fill a process that they share.
load ../helpers

peak_mb() {
    awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$(child "$1")/status"
}

@test "a tenant's flood of large replies, reads, writes or dense calls fails no request of another's" {
    add_tenant flood
    add_tenant calm
    for kind in unread_replies large_reads large_writes dense_calls; do
        start_with_tenants
        run python3 "$ROOT/tests/system/load/flood.py" "$URL" $kind
        echo "# $kind: $output; peak MB: gateway $(peak_mb gateway), broker $(peak_mb broker), store $(peak_mb store)" >&3
        ((status == 0))
        assert_no_trouble
        stop_all
    done
}

@test "a schedule padded with spaces is refused, so it cannot swell the list of workflows" {
    start_service
    printf 'S core cron "@daily%900000s"\nL1: J 1\n' '' >"$WORK/padded.ainl"
    request PUT /workflows/padded --data-binary "@$WORK/padded.ainl"
    expect_status 422
    request PUT /workflows/plain --data-binary $'S core cron " @daily "\nL1: J 1\n'
    expect .ok
}
