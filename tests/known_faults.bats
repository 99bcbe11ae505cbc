# Faults that other sandboxed hosts have shipped. docs/threat-model.md names the tests of the others.
load helpers

@test "a worker has both filters before there is a request for it to read" {
    start_service
    has_idle_workers() {
        (($(workers | wc -l) >= 2))
    }
    eventually has_idle_workers
    waits_confined() {
        grep -q '^State:.S' "/proc/$1/status" &&
            (($(awk '/^Seccomp_filters/ { print $2 }' "/proc/$1/status") == $(awk '/^Seccomp_filters/ { print $2 + 2 }' /proc/self/status)))
    }
    for pid in $(workers); do
        eventually waits_confined "$pid"
    done
    lacks run_start "$LOG"
}

@test "nothing of a run is in the memory of the zygote or of a later worker" {
    ((EUID == 0)) && ! is_sanitized || skip "reading another process's memory needs root, and a small address space"
    start_service
    run_code 'L1: J mark' '{"frame": {"mark": "ONE-RUNS-MARK"}}'
    expect_out '"ONE-RUNS-MARK"'
    for _ in {1..6}; do expect_still_serving; done
    curl -s --noproxy '*' -d '{"code": "L1: R core.SLEEP 20000 ->x J \"LIVE-RUNS-MARK\""}' "$URL/run" 3>&- &
    STARTED+=($!)
    some_process_holds() {
        local pid
        for pid in $(child zygote) $(workers); do
            memory_holds "$pid" "$1" && return
        done
        return 1
    }
    eventually some_process_holds LIVE-RUNS-MARK
    run some_process_holds ONE-RUNS-MARK
    expect_equal "$status$output" 1
}

@test "the supervisor does not follow a link that stands in for a tenant's folder" {
    start_service
    mkdir -p "$WORK/state/tenants" "$WORK/elsewhere"
    ln -s "$WORK/elsewhere" "$WORK/state/tenants/default"
    call_adapter fs.WRITE '"a.txt"' '"text"'
    expect .ok false
    expect_equal "$(stat -c %u "$WORK/elsewhere")$(ls -A "$WORK/elsewhere")" "$EUID"
    rm "$WORK/state/tenants/default"
    call_adapter fs.WRITE '"a.txt"' '"text"'
    expect .out.ok
}

@test "a job that is killed for memory reaches a final state, and is not run again" {
    is_sanitized && skip "the sanitizer's own memory would be counted"
    start_with_config '{"max_total_memory_bytes": 20000000}'
    post /enqueue '{"code": "L1: R core.RANGE 4000000 ->all R core.SLEEP 20000 ->x R core.LEN all ->n J n"}'
    request GET "/result/$(jq -r .job_id <<<"$BODY")?wait=15"
    expect '[.status, .outcome, .result.error_structured.code]' '["done", "failed", "HOST_OUT_OF_MEMORY"]'
    expect_equal "$(logged 'map(select(.event == "run_start")) | length')" 1
}

@test "each system call that only x86 has is listed beside the one that aarch64 uses instead" {
    local -A twins=([access]=faccessat [epoll_wait]=epoll_pwait [lstat]=newfstatat [open]=openat [poll]=ppoll
        [readlink]=readlinkat [stat]=newfstatat [time]=clock_gettime [unlink]=unlinkat)
    local file name checked=0
    for file in $(cd "$ROOT" && grep -rlE '^ +(ALLOW|REFUSE)' --include='*.c' -- broker confine gateway helper worker); do
        while read -r name; do
            checked=$((checked + 1))
            (($(scmp_sys_resolver -a aarch64 "$name") >= 0)) ||
                grep -qE "(ALLOW|REFUSE)(_IF)?\(${twins[$name]:?$name has no twin}[,)]" "$ROOT/$file" "$ROOT/confine/filter.c" ||
                { echo "$file: $name" && return 1; }
        done < <(grep -oP '(ALLOW|REFUSE)(_IF)?\(\K\w+' "$ROOT/$file" | sort -u)
    done
    ((checked > 50))
}
