# A short pass of the fuzz target for remote hosts' replies. Its corpus starts empty.
bats_require_minimum_version 1.5.0
load ../helpers

@test "fuzz: what remote hosts and runner commands say to the broker" {
    make -s -C "$ROOT" BUILD="$BUILD" ONLY=remote fuzz-programs
    ln -s "$BUILD/fuzz/targets" "$WORK"
    run -0 env FUZZ_FLAGS="-seed=1 -runs=10000" "$ROOT/tests/fuzz/run" "$WORK" 300 remote
    [[ $output == "remote: nothing found in 10000 inputs" ]]
}
