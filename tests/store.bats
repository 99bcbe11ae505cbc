#!/usr/bin/env bats
# The store's format, and the SQLite store's folder: a full disk, and two supervisors at once.
# shellcheck disable=SC2030,SC2031,SC2153 # Each test has its own SUPERVISOR, and helpers.bash sets STATUS.

load helpers
load store/helpers

# build_next_format SQL_FILE: sets SUPERVISOR to a copy of the programs whose schema has that further file.
build_next_format() {
    local copy=$WORK/next options=()
    mkdir -p "$copy/obj"
    cp -a "$BUILD"/{bin,libexec} "$copy"
    cp -a "$BUILD"/obj/{broker,confine,lib,messages,policy,shared.a} "$copy/obj"
    ! is_sanitized || options=(SANITIZE=1)
    MAKEFLAGS='' make -s -C "$ROOT" BUILD="$copy" "${options[@]}" --eval "$copy/obj/embedded/schema.o: $1" \
        -o "$copy/obj/shared.a" "$copy/libexec/ainl-supervisor/${STORE_PROGRAM:-ainl-store}"
    SUPERVISOR=$copy/bin/ainl-supervisor
}

expect_no_start() {
    run start_service
    ((status != 0))
    [[ $output == *"$1"* ]]
}

# Adds to ACCEPTED each job that gets in first.
fill_the_disk() {
    printf '{"code": "L1: J 1 # %s"}' "$(head -c 300000 /dev/zero | tr '\0' x)" >"$WORK/large.json"
    for _ in {1..40}; do
        request POST /enqueue --data-binary "@$WORK/large.json"
        [[ $STATUS == 200 ]] || break
        ACCEPTED+=("$(job_id)")
    done
    expect_refusal 503 STORE_UNAVAILABLE
    expect '.detail | contains("disk is full")'
    holds /jobs ".jobs | length == ${#ACCEPTED[@]}"
    expect_still_serving
}

@test "a later release migrates a store once and keeps its data; an earlier one then refuses it" {
    start_service
    post /queues/q '"old"'
    stop_service
    local earlier=$SUPERVISOR
    build_next_format tests/store/next_format.sql
    start_service
    stop_service
    start_service
    request POST /queues/q/get
    expect .message.payload '["old"]'
    stop_service
    SUPERVISOR=$earlier
    expect_no_start 'upgrade ainl-supervisor'
}

@test "a migration that fails changes nothing" {
    start_service
    post /queues/q '"old"'
    stop_service
    local earlier=$SUPERVISOR
    build_next_format 'tests/store/next_format.sql tests/store/next_format_broken.sql'
    expect_no_start absent
    SUPERVISOR=$earlier
    start_service
    request POST /queues/q/get
    expect .message.payload '"old"'
}

@test "a second supervisor on the same store leaves the first one's running job alone, and can cancel it" {
    start_service
    enqueue 'L1: R core.SLEEP 25000 J 1'
    eventually holds "/jobs/$JOB" '.status == "running"'
    local first=$JOB
    start_service
    enqueue 'L1: J 1'
    expect_end succeeded
    request POST "/jobs/$first/cancel"
    expect '[.outcome, .attempts]' '["cancelled", 1]'
}

@test "a full disk gives a clear error, still serves reads, and loses nothing that was acknowledged" {
    [[ -z ${STORE_HELPERS:-} ]] || skip "it is about SQLite's folder"
    ((EUID == 0)) && unshare -m true || skip "it needs to mount a small file system"
    mkdir "$WORK/state"
    # shellcheck disable=SC2016 # For the inner shell.
    unshare -m sh -c 'mount -t tmpfs -o size=2m small "$0" && touch "$0.ready" && exec sleep 100' "$WORK/state" 3>&- &
    STARTED+=($!)
    LAUNCHER=(nsenter -m -t $!)
    eventually test -e "$WORK/state.ready"
    start_service
    ACCEPTED=()
    fill_the_disk
    "${LAUNCHER[@]}" mount -o remount,size=4m "$WORK/state"
    for JOB in "${ACCEPTED[@]}"; do expect_end succeeded; done
    fill_the_disk
    crash_everything
    "${LAUNCHER[@]}" mount -o remount,size=32m "$WORK/state"
    start_service
    for JOB in "${ACCEPTED[@]}"; do expect_end succeeded; done
    holds /jobs ".jobs | length == ${#ACCEPTED[@]}"
}
