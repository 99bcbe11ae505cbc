# `ainl mcp` under the official MCP SDK's client. The steps are in mcp/client.mjs.
load ../helpers
load ../cli_helpers
load ../trajectory_helpers

setup_file() {
    command -v npm >/dev/null || "$ROOT/scripts/install-packages" nodejs npm
    mkdir -p "$BUILD/system/mcp"
    cp "$BATS_TEST_DIRNAME"/mcp/* "$BUILD/system/mcp"
    npm install --silent --ignore-scripts --no-audit --prefix "$BUILD/system/mcp"
}

# drive NEGOTIATION VERSION [OPTION]...
drive() {
    old_leaky_run
    node "$BUILD/system/mcp/client.mjs" "$1" "$2" "$AINL" mcp "${@:3}" 3>&-
}

@test "every tool, over the current protocol" {
    drive auto 2026-07-28
}

@test "every tool, after an initialize handshake" {
    drive legacy 2025-11-25
}

@test "every tool, as a tenant of a running service" {
    add_tenant acme
    start_with_tenants --enable-adapter ptc_runner
    AINL_TOKEN=token-of-acme drive auto 2026-07-28 --server "$URL"
    assert_no_trouble
}
