# Talking to the PTC-Lisp evaluator. Load it after tests/helpers.bash.

# lisp PROGRAM [JSON_OBJECT]: POST /ptc/run, with the object's members added to the request.
lisp() {
    post /ptc/run "$(jq -c --arg lisp "$1" '{lisp: $lisp} + .' <<<"${2:-{\}}")"
}

expect_result() {
    expect_status 200 && expect .result "$1"
}

# expect_fault KIND [TEXT]: the program failed in this way, with a hint, and its message holds TEXT.
expect_fault() {
    expect_status 422 && expect '[.error.kind, .error.hint != ""]' "[\"$1\", true]" &&
        expect ".error.message | contains($(jq -n --arg text "${2:-}" '$text'))"
}
