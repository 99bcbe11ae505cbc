#!/usr/bin/env bats
# kill -9 under load.

load ../helpers
load ../store/helpers

@test "with 2,000 jobs in flight, kill -9 of each process and of all loses no job or write, and repeats no POST" {
    start_mock API
    start_with_config '{"quota": {"concurrent_runs": 0}}' --http-allow-host "$API"
    start_crowd 6000 200 "$URL"
    for count in 1000 2000 3000 4000 5000; do eventually holds /usage ".unfinished_jobs >= $count"; done
    echo '{}' >"$WORK/config.json"
    kill -HUP "$SERVICE_PID"
    for name in store broker zygote gateway store zygote broker gateway; do
        eventually holds /usage '.unfinished_jobs >= 2000 and .running > 0'
        crash "$name"
    done
    mapfile -t pids < <(workers)
    kill -KILL "${pids[@]}" 2>/dev/null || true
    for crash in crash_supervisor crash_everything; do
        eventually holds /usage '.unfinished_jobs >= 2000 and .running > 0'
        "$crash"
        start_service --http-allow-host "$API" --listen "${URL#http://}"
    done
    finish_crowd
    expect '.succeeded > 5000 and .run_again > 0 and .interrupted > 0'
}
