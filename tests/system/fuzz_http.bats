# A short pass of the HTTP front's fuzz target, from its seeds.
bats_require_minimum_version 1.5.0
load ../helpers

@test "fuzz: what clients say to the gateway" {
    make -s -C "$ROOT" BUILD="$BUILD" ONLY=http fuzz-programs
    ln -s "$BUILD/fuzz/targets" "$WORK"
    run -0 env FUZZ_FLAGS="-seed=1 -runs=4000" "$ROOT/tests/fuzz/run" "$WORK" 300 http
    [[ $output == "http: nothing found in 4000 inputs" ]]
}
