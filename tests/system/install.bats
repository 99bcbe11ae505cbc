# `make install` from a clone of the last commit, which is then deleted.
load ../helpers

PREFIX=$BATS_FILE_TMPDIR/prefix
STAGE="$BATS_FILE_TMPDIR/staged here"
AINL=$PREFIX/bin/ainl
SUPERVISOR=$PREFIX/bin/ainl-supervisor

# make_in FOLDER ARGUMENT...: as a user would, with nothing inherited from `make test-system`.
make_in() {
    env -u BUILD -u MAKEFLAGS -u SANITIZE make -s -C "$@"
}

setup_file() {
    "$ROOT/scripts/install-packages" build git man-db devscripts zsh fish >&2
    local clone=$BATS_FILE_TMPDIR/clone
    git clone -q "$ROOT" "$clone"
    umask 077
    make_in "$clone" -j"$(nproc)" install PREFIX="$PREFIX"
    make_in "$clone" install PREFIX=/usr DESTDIR="$STAGE"
    rm -rf "$clone"
}

# Every command that --help leads to, such as "ainl tenant add".
commands() {
    "$ROOT/scripts/help-table" "$PREFIX"/bin/* | cut -f 1 | uniq
}

# complete_SHELL LINE: what Tab offers at the end of the line.
complete_bash() {
    # shellcheck disable=SC2016 # The inner shell expands it.
    bash -c 'read -ra COMP_WORDS <<<"$1"; [[ $1 != *" " ]] || COMP_WORDS+=(""); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
             source "$0/$COMP_WORDS"; "_$COMP_WORDS" "$COMP_WORDS" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
             printf "%s\n" "${COMPREPLY[@]}"' "$PREFIX/share/bash-completion/completions" "$1"
}

complete_fish() {
    # shellcheck disable=SC2016
    PATH=$PREFIX/bin:$PATH HOME=$WORK fish --no-config -c 'set fish_complete_path $argv[1]; complete --do-complete $argv[2]' \
        "$PREFIX/share/fish/vendor_completions.d" "$1" | cut -f 1
}

# zsh completes only at a terminal, where a widget then saves the line's last word.
complete_zsh() {
    cat >"$WORK/.zshrc" <<END
fpath=($PREFIX/share/zsh/site-functions \$fpath)
autoload compinit && compinit -u -D
save() { print -r -- \${\${=BUFFER}[-1]} >$WORK/completed; exit }
zle -N save && bindkey '^T' save
END
    # shellcheck disable=SC2016
    ZDOTDIR=$WORK timeout 20 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -di; zpty -r shell _ "*[%#] *"
                                      zpty -wn shell "$1"$'\''\t\x14'\''; zpty -r shell >/dev/null' _ "$1" || true
    cat "$WORK/completed"
}

@test "the installed service runs a workflow that calls a host and queues the answer" {
    start_mock api
    TOKEN=$("$AINL" tenant add acme --tenants "$WORK/tenants" --allow-host "$api")
    start_with_tenants
    echo "L1: R http.GET \"http://$api/ok\" ->a X items get a \"body.items\" R queue.Put \"q\" items ->id J items" >"$WORK/main.ainl"
    expect_equal "$(AINL_TOKEN=$TOKEN "$AINL" run "$WORK/main.ainl" --server "$URL" --json | jq -c .result)" '[1,2]'
    request POST /queues/q/get
    expect .message.payload '[1, 2]'
    assert_no_trouble
}

@test "the installed ainl runs a workflow by itself" {
    echo 'L1: R fs.WRITE "note" "kept" ->a R fs.READ "note" ->b J b' >"$WORK/note.ainl"
    expect_equal "$("$AINL" run "$WORK/note.ainl" --state-dir "$WORK/state" --json | jq -r .result)" kept
}

@test "all can read what is installed, whatever the umask, and the unit names PREFIX but not DESTDIR" {
    expect_equal "$(find "$STAGE/usr" ! -perm 644 ! -perm 755)" ""
    grep -q "^ExecStart=$PREFIX/bin/ainl-supervisor " "$PREFIX/lib/systemd/system/ainl-supervisor.service"
    grep -q '^ExecStart=/usr/bin/ainl-supervisor ' "$STAGE/usr/lib/systemd/system/ainl-supervisor.service"
    expect_equal "$(ls "$STAGE")" usr
    lacks "$STAGE" "$STAGE"
}

@test "the programs are hardened, and the zygote is static and position-independent" {
    local program zygote=$PREFIX/libexec/ainl-supervisor/ainl-zygote
    for program in "$PREFIX"/bin/* "$PREFIX"/libexec/*/ainl-*; do
        # Debian's own start-up files lack the mark that the last check looks for.
        [[ $program == "$zygote" ]] || hardening-check --nocfprotection "$program"
        readelf -lW "$program" | grep -E 'GNU_STACK.* RW +0x'
    done
    readelf -dW "$zygote" | grep 'Flags: NOW PIE'
    readelf -lW "$zygote" | grep GNU_RELRO
    readelf -dlW "$zygote" | lacks NEEDED -
    nm "$zygote" | grep __stack_chk_fail
}

@test "every command has a manual page that formats cleanly and gives all its options" {
    local command page option
    while read -r command; do
        page=$(MANPATH=$PREFIX/share/man MANWIDTH=120 man --warnings "${command// /-}" 2>"$WORK/warnings")
        expect_equal "$(<"$WORK/warnings")" ""
        # shellcheck disable=SC2086 # Its words are the program and its arguments.
        for option in $("$PREFIX"/bin/$command --help | grep -oE '^  --[a-z-]+'); do
            grep -qE -- "^ +$option( |$)" <<<"$page"
        done
    done < <(commands)
    commands | grep -x 'ainl tenant add'
}

@test "bash, fish and zsh complete commands, options and their values" {
    for shell in bash fish zsh; do
        expect_equal "$("complete_$shell" 'ainl ten')" tenant
        expect_equal "$("complete_$shell" 'ainl tenant rot')" rotate
        expect_equal "$("complete_$shell" 'ainl tenant add acme --allow' | tr -d =)" --allow-host
        expect_equal "$("complete_$shell" 'ainl graph --format mer')" mermaid
        expect_equal "$("complete_$shell" 'ainl-supervisor --che')" --check
    done
}

@test "uninstall leaves nothing of ours, and all else" {
    echo "another program's" | tee "$STAGE/usr/bin/ainl-other" >"$STAGE/usr/share/man/man1/ainl-other.1"
    make_in "$ROOT" uninstall PREFIX=/usr DESTDIR="$STAGE"
    expect_equal "$(find "$STAGE/usr" ! -type d -printf '%f\n' -o -name '*ainl*' -print | sort | xargs)" "ainl-other ainl-other.1"
}
