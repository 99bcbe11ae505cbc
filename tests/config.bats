#!/usr/bin/env bats
# Flags and configuration files: what starts, and what stops the start.

load helpers

# refuses TEXT [FLAG]...
refuses() {
    run "$SUPERVISOR" --check "${@:2}"
    [[ $status != 0 && $output == *"$1"* ]] || { echo "status $status: $output" && false; }
}

# refuses_config JSON TEXT
refuses_config() {
    printf %s "$1" >"$WORK/config.json"
    refuses "$2" --config "$WORK/config.json"
    [[ $output == *config.json* ]]
}

@test "--check prints the layers, and neither binds nor writes anything" {
    start_service
    run "$SUPERVISOR" --check --listen "${URL#http://}" --state-dir "$WORK/unused"
    expect_equal "$status" 0
    for layer in seccomp capabilities uids namespaces landlock self-test; do
        grep -q "^$layer " <<<"$output"
    done
    [[ ! -e $WORK/unused ]]
}

@test "every program answers --help and --version" {
    for program in "$SUPERVISOR" "$AINL" "$BUILD"/libexec/ainl-supervisor/*; do
        [[ $("$program" --help) == *ainl* && $("$program" --version) =~ [0-9]+\.[0-9]+\.[0-9]+ ]]
    done
    run "$SUPERVISOR" --no-such-flag
    expect_equal "$status" 2
}

@test "a mistake in a flag stops the start" {
    refuses "unknown profile 'sandbox_network_restrictd'" --profile sandbox_network_restrictd
    AINL_SECURITY_PROFILE=nope refuses "unknown profile 'nope'"
    refuses "does not provide an adapter 'redis'" --enable-adapter redis
    refuses "is not a host" --http-allow-host https://api.test/
    refuses "is not a host" --http-allow-host '*'
    refuses "is not ADDRESS:PORT" --listen 127.0.0.1
    refuses "only a loopback address" --listen 0.0.0.0:8770
    refuses "cannot read $WORK/absent.json" --config "$WORK/absent.json"
}

@test "a mistake in a file stops the start, and the message names the file" {
    refuses_config '{"alow_hosts": []}' "unknown key 'alow_hosts'"
    refuses_config '{"limits": {"max_step": 1}}' "unknown limit 'max_step'"
    refuses_config '{"limits": {"max_steps": -1}}' "zero or more"
    refuses_config '{"allow_hosts": "api.test"}' "list of strings"
    refuses_config '{"allow_networks": ["10.0.0.0/33"]}' "is not a network"
    refuses_config '{"env": {"A": 1}}' "must be a JSON string"
    refuses_config '{"profile": "nope"}' "unknown profile"
    refuses_config $'{\n"env": {}\n"limits": {}}' "line 3"
    refuses_config '{} {}' "not a JSON object"
    refuses_config '' "not a JSON object"
}

@test "a profile can be a file, saved with CRLF and a BOM; a typo in it stops the start" {
    printf '\xef\xbb\xbf{\r\n\t"allowed_adapters": ["core"],\r\n\t"limits": {"max_steps": 7}\r\n}\r\n' >"$WORK/own.json"
    start_service --profile "$WORK/own.json"
    request GET /capabilities
    expect '[(.adapters | keys), .limits.max_steps, .limits.max_memory_bytes]' '[["core", "fanout"], 7, 268435456]'
    echo '{"forbidden_adapters": ["htttp"]}' >"$WORK/own.json"
    refuses "own.json: forbidden_adapters: unknown adapter 'htttp'" --profile "$WORK/own.json"
}

@test "a port in use, or a damaged store, stops the start" {
    start_service
    run "$SUPERVISOR" --listen "${URL#http://}" --state-dir "$WORK/state"
    [[ $status == 1 && $output == *"Address already in use"* ]]
    stop_service
    rm -f "$WORK"/state/store/store.db-*
    yes damaged | head -c 8192 >"$WORK/state/store/store.db"
    run timeout 20 "$SUPERVISOR" --listen 127.0.0.1:0 --state-dir "$WORK/state"
    [[ $status == 1 && $output == *"not a database"* ]]
}

@test "a repeated key, and a secret's origin with a path, stop the start" {
    refuses_config '{"limits": {"max_steps": 1}, "limits": {"max_time_ms": 5}}' "a key appears twice"
    refuses_config '{"env": {"a": "1", "a": "2"}}' "a key appears twice"
    refuses_config '{"secrets": {"s": {"file": "config.json", "origin": "https://a.test/v1"}}}' "its origin has a path"
    printf %s '{"env": {"a:": "\":\\", "b": ":"}}' >"$WORK/config.json"
    "$SUPERVISOR" --check --config "$WORK/config.json"
}

# passed SOCKET...: checks the service with these sockets from systemd, each STREAM, SEQPACKET or a connection.
passed() {
    run python3 -c '
import os, socket, sys
held = [socket.socket(socket.AF_UNIX, getattr(socket, "SOCK_" + kind, socket.SOCK_STREAM)) for kind in sys.argv[2:]]
for kind, one in zip(sys.argv[2:], held):
    one.set_inheritable(True)
    one.bind("")
    kind == "connection" or one.listen()
os.execve(sys.argv[1], [sys.argv[1], "--check"], os.environ | {"LISTEN_PID": str(os.getpid()), "LISTEN_FDS": str(len(held))})
' "$SUPERVISOR" "$@" 3>&-
}

@test "systemd must pass one listening stream socket, and one state folder" {
    passed STREAM
    [[ $status == 0 && $output == *"listening on unix:"* ]]
    for sockets in "STREAM STREAM" SEQPACKET connection; do
        # shellcheck disable=SC2086 # A list.
        passed $sockets
        [[ $status == 1 && $output == *"exactly one ListenStream="* ]]
    done
    STATE_DIRECTORY=$WORK/a:$WORK/b refuses "more than one StateDirectory="
    STATE_DIRECTORY=$WORK/a:$WORK/b "$SUPERVISOR" --check --state-dir "$WORK/a"
}
