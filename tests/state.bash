# What the tests of cache, memory, sqlite and fs share. Loaded after helpers.

# start_tenants [FLAG]...: serves ann and bob, and goes on as ann.
start_tenants() {
    add_tenant ann
    add_tenant bob
    as ann
    start_with_tenants "$@"
}

helpers() {
    pgrep -P "$SERVICE_PID" -x ainl-helper
}

has_no_helpers() {
    ! helpers >/dev/null
}

# plant COMMAND...: runs it in ann's folder, and leaves what it makes to the folder's owner.
plant() {
    local folder=$WORK/state/tenants/ann
    (cd "$folder" && "$@" && chown -hR --reference=. .)
}

# calls: makes the calls that are listed on stdin, and checks each. FIELDS adds to every request. A line is
#   adapter.VERB [arguments] => JSON     the result; or
#   adapter.VERB [arguments] !! text     part of the adapter's error
calls() {
    python3 -BS "$ROOT/tests/mocks/calls.py" "${URL#http://}" "${TOKEN:-}" "${FIELDS:-{\}}"
}

# The same, as bob.
bobs_calls() {
    TOKEN=token-of-bob calls
}

# passes LINE: one line of `calls`, quietly, for `eventually`.
passes() {
    calls <<<"$1" >/dev/null 2>&1
}
