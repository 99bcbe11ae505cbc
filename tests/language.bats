#!/usr/bin/env bats
# The language: small programs beside their results, the documentation's examples, and seeded random inputs.

load helpers

cases() {
    start_service --profile operator_full
    python3 -B "$ROOT/tests/language/cases.py" "$URL" "$@"
    assert_no_trouble
}

holds() {
    local property
    start_service --profile operator_full
    for property; do
        python3 -B "$ROOT/tests/language/properties.py" "$URL" "$property"
    done
    assert_no_trouble
}

@test "tokens, operands and labels" {
    cases "$ROOT/tests/language/cases/reading.cases"
}

@test "conditions, loops, Err and Retry" {
    cases "$ROOT/tests/language/cases/control.cases"
}

@test "compact syntax" {
    cases "$ROOT/tests/language/cases/compact.cases"
}

@test "includes" {
    cases "$ROOT/tests/language/cases/includes.cases"
}

@test "strict mode, suggestions and warnings" {
    cases "$ROOT/tests/language/cases/checks.cases"
}

@test "values and builtins" {
    cases "$ROOT/tests/language/cases/values.cases"
}

@test "limits and policy" {
    cases "$ROOT/tests/language/cases/limits.cases"
}

@test "the language reference's examples" {
    cases "$ROOT"/docs/{language,builtins,diagnostics,modules}.md
}

@test "the example workflows" {
    cases "$ROOT"/examples/*.ainl
}

@test "the reference names every builtin" {
    local name
    while read -r name; do
        grep -qE "\`(core\.)?${name}[\` ]" "$ROOT/docs/builtins.md" || expect_equal "$name" "a name in the reference"
    done < <(sed -nE 's/^ +\{"([a-z_]+)", AS_.*/\1/p' "$ROOT/worker/ainl/builtins/table.c")
}

@test "arithmetic, text, formats, dates and sorting agree with Python" {
    holds arithmetic texts formats dates sorting
}

@test "put fails exactly when it would make a cycle" {
    holds cycles
}

@test "max_frame_bytes and the strict name check agree with simple models" {
    holds frame_sizes definitions
}

@test "damaged source and IR get an answer, and IR agrees with its source" {
    holds damaged_source damaged_ir
}
