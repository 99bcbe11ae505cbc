# Jobs, stored workflows and crashes, for the tests of the store.

# sqlite_sql FILE SQL
sqlite_sql() {
    python3 -Sc 'import sqlite3, sys; file = sqlite3.connect(sys.argv[1]); file.executescript(sys.argv[2]); file.close()' "$@"
}

# store_sql SQL: runs it on the store, behind the service's back.
store_sql() {
    if [[ ${STORE_HELPERS:-} ]]; then
        postgresql_sql "$(database_name)" "$1"
    else
        sqlite_sql "$WORK/state/store/store.db" "$1"
    fi
}

# enqueue SOURCE [QUERY] [CURL_OPTION]...: sets JOB, if the job is accepted.
enqueue() {
    post "/enqueue${2:-}" "$(jq -nc --arg code "$1" '{code: $code, strict: false}')" "${@:3}"
    JOB=$(job_id)
}

job_id() {
    [[ ! $BODY =~ \"job_id\":\"([^\"]*) ]] || echo "${BASH_REMATCH[1]}"
}

# expect_end OUTCOME [JOB]: waits for the job to end so.
expect_end() {
    request GET "/result/${2:-$JOB}?wait=30"
    expect '[.status, .outcome]' "[\"done\", \"$1\"]"
}

# holds PATH FILTER: for `eventually`.
holds() {
    request GET "$1" 2>/dev/null && expect "$2" 2>/dev/null
}

# has_seen MOCK COUNT
has_seen() {
    (($(wc -l <"$WORK/$1.requests") >= $2))
}

is_replaced() {
    [[ $(child "$1") != "$2" ]] && child "$1" >/dev/null && holds /ready .ready
}

# crash CHILD: kills it, and waits for the next.
crash() {
    local pid
    pid=$(child "$1")
    kill -KILL "$pid"
    eventually is_replaced "$1" "$pid"
}

crash_supervisor() {
    kill -KILL "$SERVICE_PID"
    wait "$SERVICE_PID" || true
}

crash_everything() {
    local pids pid
    mapfile -t pids < <(pgrep -P "$SERVICE_PID")
    kill -KILL "${pids[@]}" "$SERVICE_PID" 2>/dev/null || true
    wait "$SERVICE_PID" || true
    for pid in "${pids[@]}"; do eventually is_gone "$pid"; done
}

# put PATH BODY
put() {
    request PUT "$1" --data-binary @- < <(printf %s "$2")
}

# start_crowd COUNT SLEEP_MS URL...: a crowd that enqueues jobs, which call the mock API, and then checks them.
start_crowd() {
    TOKEN=${TOKEN:-} python3 "$ROOT/tests/store/crowd.py" "$WORK/API" "$@" >"$WORK/crowd.json" 3>&- &
    CROWD_PID=$!
    STARTED+=("$CROWD_PID")
}

# Sets BODY to the crowd's totals, having found nothing lost or repeated.
finish_crowd() {
    touch "$WORK/API.calm"
    wait "$CROWD_PID"
    BODY=$(<"$WORK/crowd.json")
    echo "# $BODY" >&3
}
