# `ainl` against a service that takes connections and never answers.
bats_require_minimum_version 1.5.0
load ../helpers
load ../cli_helpers

@test "a wait with a timeout ends though the service has stalled" {
    start_service
    local gateway
    gateway=$(child gateway)
    kill -STOP "$SERVICE_PID" "$gateway"
    run timeout 60 "$AINL" job wait 0b9f6f0e-52c1-4c5e-9d0b-6f1d0c7a8e11 --timeout-s 1 --server "$URL"
    kill -CONT "$SERVICE_PID" "$gateway"
    expect_equal "$status" 6
    [[ $output == *'no answer'* ]]
}
