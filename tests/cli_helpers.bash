# Running the `ainl` command, for tests/cli*.bats.
# shellcheck disable=SC2154,SC2034 # `run --separate-stderr` sets stderr, and `expect` reads BODY.

setup() {
    WORK=$BATS_TEST_TMPDIR
    mkdir "$WORK"/{home,project,tmp}
    cd "$WORK/project" || return
    export HOME=$WORK/home TMPDIR=$WORK/tmp
    unset XDG_STATE_HOME "${!AINL_@}"
    save sum.ainl 'L1:' '  R core.ADD 2 3 ->sum' '  J sum'
}

# save FILE LINE...
save() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# save_module FILE TEXT: a module whose ENTRY returns TEXT.
save_module() {
    save "$1" "LENTRY: J \"$2\"" 'LEXIT_OK: J "ok"'
}

# save_caller FILE PATH: a workflow, or a module, that returns what the module at PATH does.
save_caller() {
    save "$1" "include $2 as m" 'LENTRY: Call m/ENTRY ->r J r' 'LEXIT_OK: J "ok"'
}

# ainl STATUS ARGUMENT...: sets BODY to its stdout, for `expect`.
ainl() {
    run "-$1" --separate-stderr "$AINL" "${@:2}"
    BODY=$output
    [[ $stderr != *Sanitizer* && $stderr != *'runtime error:'* ]]
}

# gives JSON ARGUMENT...: the run succeeds with this result.
gives() {
    ainl 0 run --json "${@:2}"
    expect .result "$1"
}

# fails_with CODE ARGUMENT...
fails_with() {
    ainl 1 run --json "${@:2}"
    expect '.policy_errors[0].code // .error_structured.code // .error_kind' "\"$1\""
}

said() {
    [[ $stderr == *"$1"* ]] || { echo "expected '$1' in: $stderr" >&2 && return 1; }
}

# refuses TEXT ARGUMENT...: bad usage, with TEXT in the message.
refuses() {
    ainl 2 "${@:2}"
    said "$1"
}
