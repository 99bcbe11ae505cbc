# A private PostgreSQL server. With this file as $STORE_HELPERS, each test's services share a database in it.

STORE_PROGRAM=ainl-store-postgresql
PASSWORD='MARK s3cret:@/'

# as_postgres PROGRAM [ARGUMENT]...: the server refuses to run as root.
as_postgres() {
    local programs=(/usr/lib/postgresql/*/bin/"$1") become=()
    ((EUID != 0)) || become=(setpriv --reuid postgres --regid postgres --clear-groups)
    (cd / && "${become[@]}" "${programs[-1]}" "${@:2}" 3>&-)
}

# make_postgresql [SETTING]: exports SERVER, its folder, and SERVER_PORT. The store has a uid of its own, so what
# guards the socket is a password.
make_postgresql() {
    "$ROOT/scripts/install-packages" postgresql
    SERVER=$(mktemp -d /tmp/ainl-postgresql.XXXXXX)
    SERVER_PORT=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    export SERVER SERVER_PORT
    chmod 711 "$SERVER"
    printf '%s\r\n' "$PASSWORD" >"$SERVER/password"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 1 \
        -keyout "$SERVER/key.pem" -out "$SERVER/certificate.pem" 2>/dev/null
    ((EUID != 0)) || chown -R postgres "$SERVER"
    as_postgres initdb --no-sync --auth scram-sha-256 --username admin --pwfile "$SERVER/password" "$SERVER/data" >/dev/null
    cat >>"$SERVER/data/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
port = $SERVER_PORT
unix_socket_directories = '$SERVER'
ssl = on
ssl_cert_file = '$SERVER/certificate.pem'
ssl_key_file = '$SERVER/key.pem'
${1:-}
END
    control_postgresql start
    postgresql_sql postgres "CREATE ROLE ainl LOGIN PASSWORD '$PASSWORD'"
}

# control_postgresql ACTION [OPTION]...
control_postgresql() {
    as_postgres pg_ctl --silent --wait --pgdata "$SERVER/data" --log "$SERVER/log" "$@"
}

remove_postgresql() {
    control_postgresql stop --mode immediate
    rm -rf "$SERVER"
}

# postgresql_sql DATABASE SQL
postgresql_sql() {
    PGPASSWORD=$PASSWORD psql -XqAt -v ON_ERROR_STOP=1 -h "$SERVER" -p "$SERVER_PORT" -U admin -d "$1" -c "$2"
}

database_name() {
    echo "test_$(digest_of "${DATABASE_FOR:-$WORK}" | cut -c1-16)"
}

# Sets STORE_URL to this test's database, which is made if need be.
make_database() {
    STORE_URL="postgresql://ainl@/$(database_name)?host=$SERVER&port=$SERVER_PORT"
    [[ $(postgresql_sql postgres "SELECT 1 FROM pg_database WHERE datname = '$(database_name)'") ]] ||
        postgresql_sql postgres "CREATE DATABASE $(database_name) OWNER ainl"
}

choose_store() {
    STORE_FLAGS=()
    [[ " $* " != *" --no-store "* && -z ${ON_SQLITE:-} ]] || return 0
    make_database
    STORE_FLAGS=(--store "$STORE_URL" --store-password-file "$SERVER/password")
    [[ -z ${NO_SHARED_FOLDER:-} ]] || return 0
    echo "{\"shared_folder\": \"${DATABASE_FOR:-$WORK}/state/tenants\"}" >"$WORK/shared.json"
    STORE_FLAGS+=(--config "$WORK/shared.json")
}

# A suite that is run from within another uses that one's server.
setup_file() {
    [[ -z ${SERVER:-} ]] || return 0
    touch "$BATS_FILE_TMPDIR/has-server"
    make_postgresql 'fsync = off' # The tests kill processes, not the kernel.
}

teardown_file() {
    [[ ! -e $BATS_FILE_TMPDIR/has-server ]] || remove_postgresql
}
