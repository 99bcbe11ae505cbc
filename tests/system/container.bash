# A real systemd, booted in a container that has only loopback and cannot see the checkout. Needs root.

TREE=$BATS_FILE_TMPDIR/tree

# The smallest system that boots, of this machine's release and from its mirror.
container_make() {
    local release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' "Release: $release" 'Component: main' | head -n 1)
    debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus "$release" "$TREE" "${mirror:?apt has no mirror}"
}

# container_fetch DEB: puts it in the container's /root, and what it depends on in /root/depends.
container_fetch() {
    mkdir -p "$TREE/root/depends/partial"
    cp "$1" "$TREE/root"
    apt-get install -qq -y --download-only --no-install-recommends -o Debug::NoLocking=1 \
        -o Dir::State::status="$TREE/var/lib/dpkg/status" -o Dir::State::extended_states=/dev/null \
        -o Dir::Cache::pkgcache= -o Dir::Cache::archives="$TREE/root/depends" "$1"
}

has_booted() {
    INIT=$(pgrep -x systemd -P "$(pgrep -P "$CONTAINER_PID")") && [[ $(inside systemctl is-system-running) =~ running|degraded ]]
} 2>/dev/null

# Exports CONTAINER_PID, CGROUP and INIT. nspawn wants a cgroup2 tree and a /run of its own, whatever the host has.
container_boot() {
    export CONTAINER_PID CGROUP INIT
    CGROUP=$(mktemp -d "$(findmnt -n -o TARGET -t cgroup2 | head -n 1)/ainl-test-XXXXXX")
    (
        echo "$BASHPID" >"$CGROUP/cgroup.procs"
        # shellcheck disable=SC2016 # The inner shell expands it.
        exec unshare --cgroup --mount --net --pid --fork --kill-child --mount-proc sh -ec '
            mount -t tmpfs none /sys/fs/cgroup
            mount -t cgroup2 none /sys/fs/cgroup
            mount -t tmpfs none /run
            exec systemd-nspawn --register=no --keep-unit --private-network --link-journal=no --boot --directory "$0" \
                --system-call-filter="landlock_create_ruleset landlock_add_rule landlock_restrict_self"' "$TREE"
    ) >"$BATS_FILE_TMPDIR/console" 2>&1 </dev/null 3>&- &
    CONTAINER_PID=$!
    eventually has_booted || { cat "$BATS_FILE_TMPDIR/console" >&2 && return 1; }
}

container_stop() {
    [[ ${CONTAINER_PID:-} ]] || return 0
    kill -KILL "$CONTAINER_PID"
    eventually find "$CGROUP" -depth -type d -delete 2>/dev/null
}

# inside COMMAND...
inside() {
    nsenter --target "$INIT" --all env -i --chdir=/root HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"
}

# put PATH: writes standard input to that file in the container.
put() {
    inside install -D -m 600 /dev/null "$1"
    inside tee "$1" >/dev/null
}
