# Starting the service and the mocks, and talking to them. All traffic stays on loopback.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
AINL=$BUILD/bin/ainl
SUPERVISOR=$BUILD/bin/ainl-supervisor
STARTED=()
LAUNCHER=() # Goes before the service, the mocks and curl: for running them in a namespace.

# A file may define its own setup and teardown; these are the defaults.
setup() {
    WORK=$BATS_TEST_TMPDIR
}

teardown() {
    stop_all
    assert_no_sanitizer_report && { [[ $WORK == "$BATS_TEST_TMPDIR" ]] || rm -rf "$WORK"; }
}

# An ordinary user cannot reach the build tree everywhere, so it gets a copy.
as_ordinary_user() {
    ((EUID == 0)) || skip "already an ordinary user"
    umask 022
    WORK=$(mktemp -d)
    cp -r "$BUILD/bin" "$BUILD/libexec" "$WORK"
    chown -R 65534:65534 "$WORK"
    SUPERVISOR=$WORK/bin/ainl-supervisor
    LAUNCHER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

stop_all() {
    local pid
    for pid in "${STARTED[@]}"; do
        kill -INT "$pid" 2>/dev/null || true # The service stops without draining.
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    STARTED=()
}

# eventually COMMAND...: waits up to 20 seconds for it to succeed.
eventually() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never happened: $*" >&2 && return 1; }
        sleep 0.02
    done
}

is_gone() {
    [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat" 2>/dev/null) == Z ]]
}

is_sanitized() {
    grep -q __asan_init "$SUPERVISOR"
}

# has_layer NAME: whether this machine and user can have that layer of confinement.
has_layer() {
    "$SUPERVISOR" --check | grep -qE "^$1 +on"
}

ready_or_gone() {
    grep -q '"event":"ready"' "$LOG" || is_gone "$SERVICE_PID"
}

# choose_store [FLAG]...: sets STORE_FLAGS for a service that has these flags. $STORE_HELPERS may redefine it.
choose_store() {
    STORE_FLAGS=()
}

# start_service [FLAG]...: sets URL, SERVICE_PID and LOG. The state folder is kept between starts.
start_service() {
    LOG=$WORK/service.log
    : >"$LOG"
    choose_store "$@"
    "${LAUNCHER[@]}" "$SUPERVISOR" --listen 127.0.0.1:0 --state-dir "$WORK/state" "${STORE_FLAGS[@]}" "$@" 2>>"$LOG" >/dev/null 3>&- &
    SERVICE_PID=$!
    STARTED+=("$SERVICE_PID")
    eventually ready_or_gone
    is_gone "$SERVICE_PID" && cat "$LOG" >&2 && return 1
    URL=http://$(sed -nE 's/.*"event":"ready","listen":"([^"]*)".*/\1/p' "$LOG" | head -n 1)
}

stop_service() {
    kill "$SERVICE_PID"
    wait "$SERVICE_PID"
}

# start_with_config JSON [FLAG]...
start_with_config() {
    printf '%s' "$1" >"$WORK/config.json"
    start_service --config "$WORK/config.json" "${@:2}"
}

# child NAME: the pid of the service's gateway, broker, store or zygote.
child() {
    pgrep -n -P "$SERVICE_PID" "^ainl-$1"
}

workers() {
    pgrep -P "$(pgrep -d, -P "$SERVICE_PID" -x ainl-zygote)"
}

# start_mock NAME [OPTION]...: starts tests/mocks/web.py (or $MOCK.py), and sets the variable NAME to its host:port.
start_mock() {
    "${LAUNCHER[@]}" python3 -B "$ROOT/tests/mocks/${MOCK:-web}.py" "$WORK/$1" "${@:2}" >/dev/null 2>>"$WORK/mock.log" 3>&- &
    STARTED+=($!)
    eventually test -s "$WORK/$1.address"
    printf -v "$1" %s "$(<"$WORK/$1.address")"
}

# seen NAME [FILTER]: the list of requests that a mock has had, through a jq filter.
seen() {
    jq -sc "${2:-.}" "$WORK/$1.requests"
}

# request METHOD PATH [CURL_OPTION]...: sets STATUS and BODY. Sends TOKEN if it is set.
request() {
    local reply
    reply=$("${LAUNCHER[@]}" curl -sS --noproxy '*' -m 60 -X "$1" -w '\n%{http_code}' ${TOKEN:+-H "Authorization: Bearer $TOKEN"} "${@:3}" "$URL$2")
    STATUS=${reply##*$'\n'}
    BODY=${reply%$'\n'*}
}

# post PATH BODY [CURL_OPTION]...
post() {
    request POST "$1" --data-binary @- "${@:3}" < <(printf %s "$2")
}

# run_code SOURCE [JSON_OBJECT]: POST /run, not strict, with the object's members added to the request.
run_code() {
    post /run "$(jq -c --arg code "$1" '{code: $code, strict: false} + .' <<<"${2:-{\}}")"
}

# expect FILTER [JSON]: the last reply, through a jq filter, equals JSON (default: true).
expect() {
    jq -e --argjson want "${2:-true}" "($1) == \$want" <<<"$BODY" >/dev/null 2>&1 && [[ -n $BODY ]] && return
    echo "expected $1 to be ${2:-true}; status $STATUS, body ${BODY:0:2000}" >&2
    return 1
}

expect_status() {
    [[ $STATUS == "$1" ]] || { echo "expected status $1, got $STATUS: ${BODY:0:2000}" >&2 && return 1; }
}

expect_out() {
    expect '[.ok, .out]' "[true, $1]"
}

# expect_error CODE [TEXT]: the run failed with this code, and its message holds TEXT.
expect_error() {
    expect '[.ok, .error_structured.code]' "[false, \"$1\"]" &&
        expect ".error | contains($(jq -n --arg text "${2:-}" '$text'))"
}

# expect_refusal STATUS CODE: the gateway's own refusal.
expect_refusal() {
    expect_status "$1" && expect .code "\"$2\""
}

expect_equal() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2 && return 1; }
}

# lacks TEXT FILE...: bash's `!` does not fail a test, so absence has its own assertion.
lacks() {
    local status=0
    grep -raF -- "$@" >&2 || status=$?
    ((status == 1))
}

expect_still_serving() {
    run_code 'L1: R core.ADD 2 3 ->sum J sum'
    expect_out 5
}

assert_no_sanitizer_report() {
    [[ ! -e ${LOG:-} ]] || ! grep -E -A40 'Sanitizer|runtime error:' "$LOG" >&2
}

# No process crashed, and no worker was lost.
assert_no_trouble() {
    assert_no_sanitizer_report && ! grep -E 'child_restart|misbehaved|WORKER_|SANDBOX_VIOLATION' "$LOG" >&2
}

# call_adapter ADAPTER.VERB JSON_ARGUMENT...: runs that one call and returns its result. FIELDS adds to the request.
call_adapter() {
    local names=() arguments
    for ((i = 0; i < $# - 1; i++)); do names+=("a$i"); done
    arguments=$(printf '%s\n' "${@:2}" | jq -s 'to_entries | map(.key |= "a\(.)") | from_entries')
    run_code "L1: R $1 ${names[*]} ->result J result" "$(jq -c --argjson frame "$arguments" '.frame += $frame' <<<"${FIELDS:-{\}}")"
}

# fetch VERB URL [JSON_ARGUMENT]...
fetch() {
    call_adapter "http.$1" "$(jq -n --arg url "$2" '$url')" "${@:3}"
}

expect_adapter_error() {
    expect_error RUNTIME_ADAPTER_ERROR "$1"
}

# memory_holds PID TEXT: searches the process's writable memory.
memory_holds() {
    python3 - "$1" "$2" <<'PYTHON'
import sys
with open(f"/proc/{sys.argv[1]}/maps") as maps, open(f"/proc/{sys.argv[1]}/mem", "rb", 0) as memory:
    for line in maps:
        start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
        if line.split()[1].startswith("rw") and memory.seek(start) and sys.argv[2].encode() in memory.read(end - start):
            sys.exit(0)
sys.exit(1)
PYTHON
}

digest_of() {
    printf %s "$1" | sha256sum | cut -c1-64
}

# add_tenant NAME [JSON_OBJECT]: its token is "token-of-NAME".
add_tenant() {
    mkdir -p "$WORK/tenants"
    jq --arg digest "$(digest_of "token-of-$1")" '{token_sha256: [$digest]} + .' <<<"${2:-{\}}" >"$WORK/tenants/$1.json"
}

# start_with_tenants [FLAG]...: with whichever layers can be had. The operator's token is "token-of-operator".
start_with_tenants() {
    mkdir -p "$WORK/tenants"
    echo "{\"operator_token_sha256\": [\"$(digest_of token-of-operator)\"]}" >"$WORK/operator.json"
    start_service --tenants "$WORK/tenants" --config "$WORK/operator.json" \
        --waive-layer uids --waive-layer namespaces --waive-layer landlock "$@"
}

# as NAME: later requests carry that tenant's token.
as() {
    TOKEN=token-of-$1
}

# logged FILTER: the log's JSON lines, as a list, through a jq filter.
logged() {
    grep '^{' "$LOG" | jq -sc "$1"
}

# has_logged EVENT [COUNT]
has_logged() {
    (($(grep -c "\"event\":\"$1\"" "$LOG") >= ${2:-1}))
}

# shellcheck source=/dev/null
[[ -z ${STORE_HELPERS:-} ]] || source "$STORE_HELPERS"
