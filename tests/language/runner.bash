# start_runner [SIZE]: starts runner.py, and sets RUNNER to its host:port.
start_runner() {
    python3 "$ROOT/tests/language/runner.py" "$WORK/runner" "${1:-1}" >/dev/null 2>>"$WORK/mock.log" 3>&- &
    STARTED+=($!)
    eventually test -s "$WORK/runner.address"
    # shellcheck disable=SC2034 # The tests read it.
    RUNNER=$(<"$WORK/runner.address")
}
