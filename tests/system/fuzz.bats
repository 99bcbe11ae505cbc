# A short pass of each fuzz target over its seeds, and over the inputs that once found a fault.
bats_require_minimum_version 1.5.0
load ../helpers

setup_file() {
    make -s -C "$ROOT" BUILD="$BUILD" fuzz-programs
}

# pass TARGET COUNT: the corpus starts empty, so that a pass does not depend on earlier ones.
pass() {
    ln -s "$BUILD/fuzz/targets" "$WORK"
    run -0 env FUZZ_FLAGS="-seed=1 -runs=$2" "$ROOT/tests/fuzz/run" "$WORK" 300 "$1"
    [[ $output == "$1: nothing found in $2 inputs" ]]
}

@test "fuzz: PTC-Lisp programs" {
    pass lisp 30000
}

@test "fuzz: manifests and components" {
    pass components 6000
}

@test "fuzz: AINL source and IR" {
    pass ainl 12000
}

@test "fuzz: what workers and helpers say to the gateway and the broker" {
    pass service 5000
}

@test "fuzz: JSON, signatures, cron and the other small readers" {
    pass data 100000
}

@test "fuzz: what clients say to the gateway" {
    pass http 4000
}

@test "fuzz: what remote hosts and runner commands say to the broker" {
    pass remote 10000
}

@test "fuzz: a tenant's SQL, paths and files" {
    pass helper 10000
}

@test "fuzz: MCP messages, trajectories and a service's answers" {
    pass command 20000
}
