#!/usr/bin/env bats
# The fs adapter.

load helpers
load state

@test "each verb" {
    start_service
    calls <<'E'
fs.LIST ["."] => []
fs.EXISTS ["."] => true
fs.READ ["a"] !! does not exist
fs.WRITE ["d/e/é.txt", "é\u0000"] => {"ok": true, "bytes": 3}
fs.read ["./d//x/../e/é.txt"] => "é\u0000"
fs.WRITE ["d/lines", "\ufeffa\r\n\nb"] => {"...": 0}
fs.READLINES ["d/lines"] => ["a", "", "b"]
fs.WRITE ["d/lines", ""] => {"ok": true, "bytes": 0}
fs.READLINES ["d/lines"] => []
fs.WRITE ["d/B", {"a": [true, null]}] => {"...": 0}
fs.READ ["d/B"] => "{\"a\": [true, null]}"
fs.MKDIR ["d/m/n"] => {"ok": true}
fs.MKDIR ["d/m"] => {"ok": true}
fs.LIST ["d"] => ["B", "e", "lines", "m"]
fs.LIST ["none"] => []
fs.EXISTS ["d/m/n"] => true
fs.EXISTS ["d/B/x"] => false
fs.READ ["d"] !! Is a directory
fs.WRITE ["d", ""] !! Is a directory
fs.WRITE ["", ""] !! Is a directory
fs.WRITE ["d/B/x", ""] !! not a folder
fs.WRITE ["s", "\ud800"] !! lone surrogate
fs.DELETE ["d/m"] !! not empty
fs.DELETE ["."] !! cannot remove the root
fs.DELETE ["d/m/n"] => {"ok": true}
fs.DELETE ["d/B"] => {"ok": true}
fs.DELETE ["d/B"] => {"ok": true}
fs.EXISTS ["d/B"] => false
E
    assert_no_trouble
}

@test "random calls agree with a model of the tree, and so does the usage" {
    start_service
    python3 -S "$ROOT/tests/mocks/fs_model.py" 7 2>"$WORK/bytes" | calls
    request GET /usage
    expect .storage_bytes "$(<"$WORK/bytes")"
}

@test "a request's options narrow, and cannot choose the root" {
    start_service
    calls <<<'fs.WRITE ["long.txt", "12345"] => {"...": 0}'
    FIELDS="{\"adapters\": {\"fs\": {\"root\": \"$WORK\", \"allow_extensions\": [\".txt\"], \"max_read_bytes\": 4, \"max_write_bytes\": 4}}}" calls <<'E'
fs.WRITE ["a.txt", "1234"] => {"...": 0}
fs.READ ["a.txt"] => "1234"
fs.WRITE ["a.txt", "12345"] !! exceeds max_write_bytes
fs.READ ["long.txt"] !! exceeds max_read_bytes
fs.WRITE ["a.txt.sh", ""] !! extension blocked: .sh
fs.READ ["a.txt/../b"] !! extension blocked
fs.DELETE ["a.txt"] !! allow_delete is false
fs.LIST ["."] => ["a.txt", "long.txt"]
E
    FIELDS='{"adapters": {"fs": {"allow_delete": true}}}' calls <<<'fs.DELETE ["a.txt"] => {"ok": true}'
}

plant_links() {
    ln -s ../../bob/files files/folder
    ln -s ../../bob/files/secret files/link
    ln -s ../tenant.db files/database
    ln ../bob/files/secret files/hard
    mkfifo files/pipe
    printf '\xff' >files/binary
    ln ../bob/tenant.db tenant.db
}

stays_below_the_root() {
    start_tenants
    bobs_calls <<'E'
fs.WRITE ["secret", "MARK"] => {"...": 0}
sqlite.EXECUTE ["CREATE TABLE bobs (x)"] => {"...": 0}
E
    calls <<<'fs.MKDIR ["d"] => {"ok": true}'
    plant plant_links
    calls <<E
fs.READ ["../../bob/files/secret"] !! escapes sandbox root
fs.READ ["d/../../tenant.db"] !! escapes sandbox root
fs.WRITE ["../tenant.db", ""] !! escapes sandbox root
fs.LIST [".."] !! escapes sandbox root
fs.EXISTS ["$WORK/state/tenants/bob/files/secret"] !! escapes sandbox root
fs.READ ["/data/tenant.db"] !! escapes sandbox root
fs.READ ["d\u0000/../../ledger"] !! without NUL
fs.READ [5] !! must be text
fs.READ ["tenant.db"] !! does not exist
fs.WRITE [".ainl-incoming", ""] !! reserved name
fs.MKDIR ["$(printf 'd/%.0s' {1..32})"] => {"ok": true}
fs.MKDIR ["$(printf 'd/%.0s' {1..33})"] !! more than 32
fs.READ ["link"] !! links are not followed
fs.READ ["database"] !! links are not followed
fs.READ ["folder/secret"] !! links are not followed
fs.LIST ["folder"] !! links are not followed
fs.EXISTS ["folder/secret"] => false
fs.WRITE ["folder/secret", ""] !! links are not followed
fs.WRITE ["link", ""] !! links are not followed
fs.MKDIR ["folder/new"] !! links are not followed
fs.DELETE ["folder/secret"] !! links are not followed
fs.READLINES ["hard"] !! several hard links
fs.WRITE ["hard", ""] !! several hard links
fs.READ ["pipe"] !! not a regular file
fs.READ ["binary"] !! not UTF-8
sqlite.QUERY ["SELECT * FROM bobs"] !! several hard links
fs.DELETE ["hard"] => {"ok": true}
fs.DELETE ["folder"] => {"ok": true}
E
    plant rm tenant.db
    plant ln -s ../bob/tenant.db tenant.db
    calls <<<'sqlite.QUERY ["SELECT * FROM bobs"] !! links are not followed'
    bobs_calls <<'E'
fs.READ ["secret"] => "MARK"
fs.LIST [""] => ["secret"]
E
    assert_no_trouble
}

@test "no path or planted link leads out of the tenant's files" {
    stays_below_the_root
}

@test "nor under an ordinary user" {
    as_ordinary_user
    stays_below_the_root
}

# uses_the_operators_folder OWNER
uses_the_operators_folder() {
    mkdir "$WORK/own"
    echo old >"$WORK/own/script"
    echo kept >"$WORK/own/fixed"
    chmod 755 "$WORK/own/script"
    chmod 444 "$WORK/own/fixed"
    chown -R "$1" "$WORK/own"
    start_with_config "{\"fs_root\": \"$WORK/own\", \"sqlite_db\": \"$WORK/own/new.db\", \"quota\": {\"storage_bytes\": 1}}"
    calls <<'E'
fs.READ ["script"] => "old\n"
fs.WRITE ["script", "new"] => {"...": 0}
fs.WRITE ["fixed", "new"] !! Permission denied
fs.WRITE ["out/a", "b"] => {"...": 0}
fs.READ ["../config.json"] !! escapes sandbox root
sqlite.EXECUTE ["CREATE TABLE t (x)"] => {"...": 0}
fs.LIST ["."] => ["fixed", "new.db", "out", "script"]
E
    expect_equal "$(stat -c %a "$WORK/own/script") $(<"$WORK/own/script")" "755 new"
    expect_equal "$(find "$WORK/own" ! -uid "$1")" ""
}

@test "the operator's own folder is used as it is" {
    uses_the_operators_folder "$EUID"
}

@test "and by an ordinary user" {
    as_ordinary_user
    uses_the_operators_folder 65534
}

@test "and by root, as its owner" {
    has_layer uids || skip "needs root"
    uses_the_operators_folder 65534
}

@test "the operator's places must be absolute, and are refused with tenants" {
    echo '{"fs_root": "here"}' >"$WORK/config.json"
    run "$SUPERVISOR" --check --listen 127.0.0.1:0 --config "$WORK/config.json"
    [[ $status != 0 && $output == *"fs_root must be an absolute path"* ]]
    add_tenant ann
    echo "{\"sqlite_db\": \"$WORK/a.db\"}" >"$WORK/config.json"
    run "$SUPERVISOR" --check --listen 127.0.0.1:0 --config "$WORK/config.json" --tenants "$WORK/tenants"
    [[ $status != 0 && $output == *"cannot be used with --tenants"* ]]
    add_tenant bob "{\"fs_root\": \"$WORK\"}"
    run "$SUPERVISOR" --check --listen 127.0.0.1:0 --tenants "$WORK/tenants"
    [[ $status != 0 && $output == *"bob.json: "*"cannot be used with --tenants"* ]]
}
