# The Debian package, in a booted systemd. The tests share the container, and follow one another as an operator would.
load ../helpers
load ../store/postgresql
load container
load recipes

UNIT=ainl-supervisor
ETC=/etc/ainl-supervisor
URL=http://127.0.0.1:8770

setup_file() {
    "$ROOT/scripts/install-packages" build package lintian debootstrap systemd-container >&2
    if ((EUID == 0)); then
        container_make >"$BATS_FILE_TMPDIR/debootstrap.log" 2>&1 &
    fi
    make -s -C "$ROOT" deb BUILD="$BATS_FILE_TMPDIR"
    ((EUID == 0)) || return 0
    wait $! || { tail "$BATS_FILE_TMPDIR/debootstrap.log" >&2 && return 1; }
    container_fetch "$BATS_FILE_TMPDIR"/deb/ainl-supervisor_*.deb
    # So low that any audit line which journald may drop, it does drop.
    printf 'RateLimitIntervalSec=1h\nRateLimitBurst=20\n' >>"$TREE/etc/systemd/journald.conf"
    container_boot
    inside sh -c 'dpkg --install depends/*.deb && dpkg --install ./*.deb'
}

teardown_file() {
    container_stop
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    [[ $BATS_TEST_DESCRIPTION == *lintian* ]] && return
    ((EUID == 0)) || skip "booting a container needs root"
    LAUNCHER=(nsenter --target "$INIT" --net)
}

teardown() {
    stop_all
    [[ -z ${SERVER:-} ]] || remove_postgresql
    [[ ${BATS_TEST_COMPLETED:-} || -z ${INIT:-} ]] || inside journalctl --unit $UNIT --lines 30
}

property() {
    inside systemctl show --value --property "$1" $UNIT
}

# admit NAME [FLAG]...: adds a tenant as an operator does, and sets TOKEN.
admit() {
    TOKEN=$(inside ainl tenant add "$@")
    inside systemctl reload $UNIT
}

# amend NAME JSON_OBJECT: adds members to a tenant's file.
amend() {
    jq ". + $2" "$TREE$ETC/tenants/$1.json" >"$WORK/amended"
    put "$ETC/tenants/$1.json" <"$WORK/amended"
}

# with_drop_in LINE...: restarts the service with these lines added to the unit, until without_drop_in.
with_drop_in() {
    printf '%s\n' '[Service]' "$@" | put /etc/systemd/system/$UNIT.service.d/override.conf
    inside systemctl daemon-reload
    inside systemctl restart $UNIT
}

without_drop_in() {
    with_drop_in
}

# journal FILTER: the service's JSON lines, as a list, through a jq filter.
journal() {
    inside journalctl --sync
    inside journalctl --unit $UNIT --output cat | grep '^{' | jq -sc "$1"
}

# pids USER: that user's processes in the container, as this machine numbers them.
pids() {
    pgrep --uid "$(inside id -u "$1")" | while read -r pid; do
        ! grep -qs "${CGROUP##*/}" "/proc/$pid/cgroup" || echo "$pid"
    done
}

status_of() {
    awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"
}

mock_has_had() {
    (($(wc -l <"$WORK/api.requests") >= $1))
}

keeps_serving() {
    eventually mock_has_had $(($(wc -l <"$WORK/api.requests") + 30))
}

# under_load TENANT COMMAND...: no request fails, or is run twice, while the command is given three times.
under_load() {
    start_mock api
    admit "$1" --allow-host "$api"
    local code="L1: R http.GET \"http://$api/ok\" ->a R cache.SET \"n\" \"k\" 1 ->b J b"
    "${LAUNCHER[@]}" python3 -B "$BATS_TEST_DIRNAME/steady_clients.py" 8770 "$TOKEN" "$(jq -n --arg code "$code" '{$code}')" \
        "$WORK/stop" >"$WORK/outcomes" 3>&- &
    STARTED+=($!)
    for _ in 1 2 3; do
        keeps_serving
        inside "${@:2}"
    done
    keeps_serving
    touch "$WORK/stop"
    wait "${STARTED[-1]}"
    expect_equal "$(<"$WORK/outcomes")" "{\"ok\": $(seen api length)}"
}

@test "lintian finds nothing, and the package has the programs' version" {
    run lintian --allow-root --display-info --pedantic "$BATS_FILE_TMPDIR"/deb/*.changes
    expect_equal "$status$output" 0
    expect_equal "$(dpkg-deb --field "$BATS_FILE_TMPDIR"/deb/ainl-supervisor_*.deb Version)" "$("$AINL" --version | cut -d ' ' -f 2)"
}

@test "a fresh install is running, is enabled, and lets nobody in" {
    expect_equal "$(property ActiveState) $(property UnitFileState)" "active enabled"
    inside test ! -e "$ROOT"
    request GET /ready
    expect_status 200
    run_code 'L1: J 1'
    expect_status 401
    request GET /metrics
    expect_status 401
}

@test "systemd-analyze finds no mistake, and scores the unit 3.0 or lower" {
    expect_equal "$(inside systemd-analyze verify --man=no $UNIT.service $UNIT.socket 2>&1)" ""
    inside systemd-analyze security --threshold=30 $UNIT
}

@test "a tenant works as soon as the reload returns, and calls only its own hosts" {
    start_mock api
    start_mock other
    admit acme --allow-host "$api"
    fetch GET "http://$api/ok"
    expect .out.body.items '[1, 2]'
    fetch GET "http://$other/ok"
    expect_adapter_error "blocked by allowlist"
    echo "L1: R http.GET \"http://$api/ok\" ->a X s get a status J s" | put /root/status.ainl
    expect_equal "$(inside env AINL_TOKEN="$TOKEN" ainl run status.ainl --server $URL --json | jq .result)" 200
    inside ainl tenant remove acme
    inside systemctl reload $UNIT
    request GET /usage
    expect_status 401
}

@test "a reload of a bad configuration fails, says why, and changes nothing" {
    admit steady
    echo '{"qouta": 1}' | put $ETC/tenants/typo.json
    run inside systemctl reload $UNIT
    ((status == 1))
    inside systemctl status $UNIT | grep -F "typo.json: unknown key 'qouta'"
    expect_still_serving
    inside rm $ETC/tenants/typo.json
    inside systemctl reload $UNIT
}

@test "a secret comes through LoadCredential, and no child can read it or the configuration" {
    start_mock api
    admit keyed --allow-host "$api"
    echo from-a-credential | put /root/api.key
    amend keyed "{secrets: {api: {file: \"credential:api\", origin: \"http://$api\"}}}"
    with_drop_in LoadCredential=api:/root/api.key
    inside systemctl reload $UNIT
    fetch GET "http://$api/ok"
    expect_equal "$(seen api '.[0].headers.authorization')" '"from-a-credential"'
    for file in "/run/credentials/$UNIT.service/api" "$ETC/config.json"; do
        inside test -e "$file"
        inside setpriv --reuid ainl-broker --regid ainl-broker --clear-groups test ! -r "$file"
    done
    inside ainl tenant remove keyed
    without_drop_in
}

@test "the environment file adds flags, and a later flag wins" {
    admit flagged
    echo 'AINL_SUPERVISOR_FLAGS=--profile ptc_sandbox_plus --enable-adapter ptc_runner' | put $ETC/environment
    inside systemctl restart $UNIT
    request GET /capabilities
    expect .limits.max_steps 3000
    inside rm $ETC/environment
    inside systemctl restart $UNIT
}

@test "workers are confined, and the supervisor is not root" {
    local pid count=0
    for pid in $(pids ainl-worker); do
        expect_equal "$(for key in CapPrm CapAmb CapBnd NoNewPrivs Seccomp; do status_of "$pid" $key; done | xargs)" \
            "0000000000000000 0000000000000000 0000000000000000 1 2"
        (($(status_of "$pid" Seccomp_filters) > $(status_of "$(pids $UNIT)" Seccomp_filters)))
        expect_equal "$(ls -A "/proc/$pid/root/")" ""
        for kind in user pid mnt ipc net; do
            [[ $(readlink "/proc/$pid/ns/$kind") != "$(readlink "/proc/$(pids $UNIT)/ns/$kind")" ]]
        done
        count=$((count + 1))
    done
    ((count > 1))
    for user in ainl-gateway ainl-broker ainl-store; do
        expect_equal "$(status_of "$(pids $user)" CapPrm)" 0000000000000000
    done
    expect_equal "$(journal 'map(select(.event == "layer_missing"))')" '[]'
}

is_demoted() {
    [[ $(ps -o nice= -p "$(pids ainl-worker | paste -sd ,)") == *5* ]]
}

@test "the supervisor can still demote a long run, and kill one that is stuck" {
    admit slow
    "${LAUNCHER[@]}" curl -sS --noproxy '*' -m 20 -H "Authorization: Bearer $TOKEN" $URL/run -o "$WORK/reply" \
        -d '{"code": "L1: R core.RANGE 500000 ->r R core.SLEEP 2900 ->x J 1", "limits": {"max_time_ms": 3000}}' 3>&- &
    STARTED+=($!)
    eventually is_demoted
    kill -STOP "$(ps -o pid=,nice= -p "$(pids ainl-worker | paste -sd ,)" | awk '$2 == 5 { print $1 }')"
    wait "${STARTED[-1]}"
    expect_equal "$(journal 'map(select(.tenant == "slow").killed // empty)')" '["deadline"]'
}

# The worker must be measured from outside, through /proc.
expect_memory_is_watched() {
    run_code 'L1: X text mul "x" 60000000 R core.SLEEP 10000 ->s J 1'
    expect_error HOST_OUT_OF_MEMORY
}

@test "workers' memory is watched; without namespaces that needs more rights, or the service does not start" {
    admit greedy
    echo '{"max_total_memory_bytes": 40000000}' | put $ETC/config.json
    inside systemctl restart $UNIT
    expect_memory_is_watched
    local waived=(RestrictNamespaces=yes 'Environment="AINL_SUPERVISOR_FLAGS=--waive-layer namespaces"')
    local may_kill=(CapabilityBoundingSet=CAP_KILL AmbientCapabilities=CAP_KILL)
    run with_drop_in "${waived[@]}" "${may_kill[@]}"
    ((status == 1))
    run with_drop_in "${waived[@]}" ProtectProc=default
    ((status == 1))
    inside journalctl --unit $UNIT | grep "needs CAP_KILL"
    with_drop_in "${waived[@]}" "${may_kill[@]}" ProtectProc=default
    expect_memory_is_watched
    expect_equal "$(status_of "$(pids ainl-broker)" CapPrm)" 0000000000000000
    echo '{}' | put $ETC/config.json
    without_drop_in
}

@test "the operator's runner command runs under its own uid, with no capability" {
    admit commanding
    put /usr/local/bin/runner <<'END'
#!/bin/sh
cat >/dev/null
echo "{\"result\": \"$(id -un) $(awk '/^CapPrm/ { print $2 }' /proc/self/status)\"}"
END
    inside chmod 755 /usr/local/bin/runner
    with_drop_in Environment=AINL_PTC_RUNNER_CMD=/usr/local/bin/runner \
        'Environment="AINL_SUPERVISOR_FLAGS=--enable-adapter ptc_runner"'
    call_adapter ptc_runner.RUN '"(+ 1 2)"'
    expect .out.result '"ainl-command 0000000000000000"'
    without_drop_in
}

@test "no request fails during reloads" {
    under_load reloaded systemctl reload $UNIT
}

@test "no request fails during restarts" {
    under_load restarted systemctl restart $UNIT
}

@test "no request fails during upgrades, which restart the service" {
    local before
    before=$(property MainPID)
    under_load upgraded sh -c 'dpkg --install ./*.deb'
    [[ $(property MainPID) != "$before" ]]
}

@test "journald keeps every audit line" {
    admit audited
    "${LAUNCHER[@]}" curl -s --noproxy '*' -H "Authorization: Bearer $TOKEN" -d '{"code": "L1: J 1"}' "$URL/run?n=[1-1000]" >/dev/null
    expect_equal "$(journal 'map(select(.tenant == "audited" and .event == "run_complete")) | length')" 1000
}

@test "a supervisor that crashes is replaced, and a request waits for it" {
    admit patient
    local gateway
    gateway=$(pids ainl-gateway)
    inside systemctl kill --kill-whom=main --signal=KILL $UNIT
    eventually is_gone "$gateway"
    expect_still_serving
}

@test "the manual's backup can be restored on a fresh install" {
    admit saved
    run_code 'L1: R cache.SET "n" "k" 1 ->a R fs.WRITE "note" "two" ->b R sqlite.EXECUTE "CREATE TABLE t AS SELECT 3 AS n" ->c J 0'
    expect_out 0
    inside sh -ec "$(recipe 'tar --create')"
    inside sh -c "dpkg --purge $UNIT && dpkg --install ./*.deb"
    request GET /usage
    expect_status 401
    inside sh -ec "$(recipe 'tar --extract')"
    run_code 'L1: R cache.GET "n" "k" ->a R fs.READ "note" ->b R sqlite.QUERY "SELECT n FROM t" ->c X all arr a b c J all'
    expect_out '[1, "two", [{"n": 3}]]'
}

@test "the store moves to PostgreSQL and the files to a shared folder; the unit waits for the database" {
    # shellcheck disable=SC2317 # as_postgres calls it, and so starts the server on the container's loopback.
    setpriv() { "${LAUNCHER[@]}" setpriv "$@"; }
    make_postgresql
    make_database
    local url
    url="postgresql://ainl@127.0.0.1:$SERVER_PORT/$(database_name)?sslmode=require"
    admit moved
    call_adapter cache.SET '"n"' '"k"' 1
    put $ETC/store.password <"$SERVER/password"
    inside systemctl stop $UNIT.socket $UNIT
    inside ainl-store-move /var/lib/$UNIT "$url" --store-password-file $ETC/store.password
    recipe --store-password-file | sed -E "s|postgresql://[^ ]*|$url|" | put $ETC/environment
    inside install -d -m 700 -o $UNIT /srv/shared
    echo '{"shared_folder": "/srv/shared"}' | put $ETC/config.json
    control_postgresql stop
    run with_drop_in ReadWritePaths=/srv/shared
    ((status == 1))
    control_postgresql start
    run_code 'L1: R cache.GET "n" "k" ->a R fs.WRITE "note" "two" ->w R fs.READ "note" ->b X all arr a b J all'
    expect_out '[1, "two"]'
    inside grep -rx two /srv/shared
    inside rm $ETC/environment
    echo '{}' | put $ETC/config.json
    without_drop_in
}

@test "remove stops the service and keeps the data; purge leaves nothing" {
    admit lasting
    call_adapter cache.SET '"n"' '"k"' 42
    inside dpkg --remove $UNIT
    expect_equal "$(pids $UNIT)$(inside systemctl list-sockets --no-legend "$UNIT*")" ""
    inside sh -c 'dpkg --install ./*.deb'
    call_adapter cache.GET '"n"' '"k"'
    expect_out 42
    inside rm -r /etc/systemd/system/$UNIT.service.d
    inside dpkg --purge $UNIT
    expect_equal "$(inside find /etc /usr /var -name 'ainl*' -o -name '_ainl*')" ""
}

@test "the unit also runs from make install, with the manual's commands" {
    make -s -C "$ROOT" install BUILD="$(realpath --relative-base="$ROOT" "$BUILD")" DESTDIR="$TREE"
    inside sh -ec "$(recipe systemd-sysusers | grep -v ^make | sed 's/sudo //g')"
    admit local
    expect_still_serving
    [[ $(property ExecStart) == *path=/usr/local/bin/ainl-supervisor* ]]
}
