# A short pass of the helper's fuzz target over its seeds.
bats_require_minimum_version 1.5.0
load ../helpers

@test "fuzz: a tenant's SQL, paths and files" {
    make -s -C "$ROOT" BUILD="$BUILD" ONLY=helper fuzz-programs
    ln -s "$BUILD/fuzz/targets" "$WORK"
    run -0 env FUZZ_FLAGS="-seed=1 -runs=10000" "$ROOT/tests/fuzz/run" "$WORK" 300 helper
    [[ $output == "helper: nothing found in 10000 inputs" ]]
}
