# A short pass of the `ainl` command's fuzz target, from an empty corpus.
bats_require_minimum_version 1.5.0
load ../helpers

@test "fuzz: MCP messages, trajectories and a service's answers" {
    make -s -C "$ROOT" BUILD="$BUILD" fuzz-programs ONLY=command
    ln -s "$BUILD/fuzz/targets" "$WORK"
    run -0 env FUZZ_FLAGS="-seed=1 -runs=20000" "$ROOT/tests/fuzz/run" "$WORK" 300 command
    [[ $output == "command: nothing found in 20000 inputs" ]]
}
