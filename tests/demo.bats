#!/usr/bin/env bats
# The demo that the README starts with.

load helpers

@test "the demo fetches, calls ptc_runner, queues, is refused an unlisted host, and stops" {
    run env BUILD="$BUILD" "$ROOT/examples/demo/run" 3>&-
    expect_equal "$status" 0
    [[ $output == *'"total": 370'* && $output == *message._api_token* && $output == *"blocked by allowlist: 127.0.0.2"* ]]
    [[ $output != *stays-in-the-run* ]]
}
