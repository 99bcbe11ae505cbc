#!/usr/bin/env bats
# Unit and property tests of lib/, policy/, messages/ and confine/. The sanitizer build also checks these for leaks.

load helpers

@test "addresses: the edges of each range that is not public, wrapped in IPv6 too" {
    "$BUILD/tests/unit" addresses
}

@test "hosts: matching, and entries that are refused" {
    "$BUILD/tests/unit" hosts
}

@test "property: merging admits exactly what both grants admit" {
    "$BUILD/tests/unit" grants
}

@test "property: the firewall removes every private key, and nothing else" {
    "$BUILD/tests/unit" firewall
}

@test "property: JSON round-trips, and damage or a small budget is refused cleanly" {
    "$BUILD/tests/unit" json
}

@test "a document is standard JSON, whose keys json-c keeps whole and apart" {
    "$BUILD/tests/unit" documents
}

@test "the store's fields are read to their exact end" {
    "$BUILD/tests/unit" fields
}

@test "a channel delivers its messages' descriptors, and takes any others for a bad message" {
    "$BUILD/tests/unit" channel
}

@test "property: cron finds the minute that a plain search finds, and refuses what is malformed" {
    "$BUILD/tests/unit" cron
}

@test "work that has had its slice of time waits, in order, unless it is cancelled" {
    "$BUILD/tests/unit" turns
}

@test "a process with the network can make TCP and UDP sockets, and no others" {
    "$BUILD/tests/unit" filter
}
