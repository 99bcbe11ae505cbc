#!/usr/bin/env bats
# `ainl ptc` with manifests: run, repl --inspect-only, docs, materialize and transcript.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # The helpers set stderr and BODY, and the filters' variables are jq's.

bats_require_minimum_version 1.5.0
load helpers
load cli_helpers
load components/helpers

project() {
    cp "$ROOT"/examples/components/{ptc.json,*.clj} .
}

# rewrite FILE FILTER
rewrite() {
    jq "$2" "$1" >"$WORK/rewritten" && cp "$WORK/rewritten" "$1"
}

# candidate STATUS SOURCE [FLAG]...: offers it for shop's place, in the folder `out`.
candidate() {
    save edited.clj "$2"
    ainl "$1" ptc materialize ptc.json --workflow --component shop --source edited.clj --out out "${@:3}"
    (($1 == 0)) || [[ ! -e out ]]
}

tax_of() {
    echo "(ns shop) (defn tax \"Tax.\" {:signature \"(n :float) -> :float\"} [n] $1)"
}

@test "the worked example goes all the way round" {
    run -0 env BUILD="$BUILD" "$ROOT/examples/components/run"
    [[ $output == *'["shop" "app"]'*'25.0'*'"component_id": "shop"'*'"tax": 12.5'*"$(sed s/0.25/0.125/ "$ROOT/examples/components/shop.clj")"* ]]
}

@test "run takes a manifest, and shows a component's fault in its source" {
    project
    ainl 0 ptc run ptc.json
    expect . '{"net": 100, "tax": 25}'
    sed -i 's/(rate))/(rte))/' shop.clj
    ainl 1 ptc run ptc.json
    said 'component shop:10:14: error: `rte` is not defined'
    said '(* amount (rte)))'
    said 'did you mean rate?'
    [[ ! -e $HOME/.local ]]
}

@test "a manifest's files must be UTF-8 files beneath its folder, and a refusal leaves nothing" {
    project
    mkdir inner
    cp shop.clj "$WORK/outside.clj"
    ln -s ../outside.clj out-link.clj
    ln -s ../shop.clj inner/link.clj
    mkfifo pipe.clj
    printf '(ns shop) ; \xe9' >latin.clj
    printf '(ns shop) ;\r(def x 1)' >mac.clj
    head -c 2000001 /dev/zero | tr '\0' ' ' >huge.clj
    while IFS='#' read -r path cause; do
        rewrite ptc.json ".workflow.components[1].path = \"$path\""
        ainl 1 ptc materialize ptc.json --workflow --component app --source-out copy.clj
        said "$cause"
    done <<CASES
../outside.clj#outside the folder
$WORK/outside.clj#outside the folder
out-link.clj#outside the folder
pipe.clj#not a regular file
absent.clj#No such file
latin.clj#not UTF-8
mac.clj#CR alone
huge.clj#more than 2000000 bytes
CASES
    [[ ! -e copy.clj ]]
    rewrite ptc.json '.workflow.components[1].path = "inner/link.clj"'
    ainl 0 ptc run ptc.json
}

@test "inspect-only reads a project's limits and manifest, but no credential, and takes no input" {
    project
    save host.json '{"ptc": {"manifest": "ptc.json"}, "limits": {"max_memory_bytes": 3000000},' \
        '"llm": {"url": "http://127.0.0.1:1/v1", "model": "m", "key_file": "absent.key"}}'
    AINL_CONFIG=host.json ainl 1 ptc repl --inspect-only --project host.json \
        -e '(def t (shop/tax 4))' -e '[t data/input]' -e '(tool/x)' -e '(count (mapv str (range 1000000)))'
    expect_equal "$output" $'#\'t\n[1.0 nil]'
    said inspect_only_unavailable
    said 'max_memory_bytes (3000000) exceeded'
    refuses 'takes no input' ptc repl --inspect-only --manifest ptc.json --context {}
    refuses 'takes no input' ptc repl --inspect-only --manifest ptc.json --config host.json
    refuses 'needs --manifest' ptc repl --inspect-only
    refuses 'needs --inspect-only' ptc repl --manifest ptc.json --mission reader
}

@test "docs prints every builtin and the shipped contracts, and reads no project" {
    ainl 0 ptc docs
    [[ $output == builtins*agent.core* ]]
    AINL_CONFIG=absent.json ainl 0 ptc docs builtins
    [[ $output == *'(component id)'*'(sum-by '*'(zipmap '* && $output != *'No documentation'* ]]
    ainl 0 ptc docs agent.core
    [[ $output == *'(task :string, config :map) -> :map'* && $output != *kernel/ask* ]]
    refuses "no page" ptc docs nope
}

@test "--source-out writes the exact bytes at any size, to a new private file only" {
    project
    { printf '\xef\xbb\xbf(ns shop)\r\n;' && head -c 1500000 /dev/zero | tr '\0' x; } >shop.clj
    local export=(ptc materialize ptc.json --workflow --component shop --source-out)
    ainl 0 "${export[@]}" copy.clj
    cmp shop.clj copy.clj
    expect_equal "$(stat -c %a copy.clj)" 600
    ln -s target.clj link.clj
    ainl 1 "${export[@]}" link.clj
    ainl 1 "${export[@]}" app.clj
    [[ ! -e target.clj ]] && cmp app.clj "$ROOT/examples/components/app.clj"
    ainl 1 ptc materialize ptc.json --workflow --component shop --source copy.clj --out out
    said 1048576
    refuses either "${export[@]}" new.clj --source copy.clj --out out
}

@test "a candidate must compile, keep its dependents whole, document itself and reach no further" {
    project
    candidate 1 "$(tax_of '(oops n)')"
    said 'not defined'
    candidate 1 '(ns shop)'
    said 'shop/tax'
    candidate 1 '(ns shop) (defn tax "Tax." [n] n)'
    said 'needs a :signature'
    candidate 1 "$(tax_of '(tool/rates)')"
    said 'tax would newly reach tool/rates'
    candidate 0 "$(tax_of '(tool/rates)')" --accept-widened-effect
    expect_equal "$(stat -c %a out out/*)" $'700\n600\n600'
    BODY=$(<out/descriptor.json)
    expect . "{\"target\": {\"environment\": \"workflow\"}, \"component_id\": \"shop\", \"path\": \"candidate.clj\",
        \"base_source_hash\": \"sha256:$(sha256sum <shop.clj | cut -c1-64)\", \"source_hash\": \"sha256:$(sha256sum <edited.clj | cut -c1-64)\",
        \"provenance\": {\"accept_widened_effect\": true}}"
    ainl 1 ptc run ptc.json --component-override-descriptor out/descriptor.json
    said unknown_tool
    mv out/candidate.clj shop.clj && rm -r out
    candidate 0 "$(tax_of '(* 2 (tool/rates))')"
}

@test "an override holds for one run, shows in component, and needs both hashes" {
    project
    candidate 0 "$(tax_of 7)"
    local run=(ptc run --component-override-descriptor out/descriptor.json)
    ainl 0 "${run[@]}" --manifest ptc.json --json -e '[(shop/tax 1) (component "shop")]'
    expect '.result | [.[0], .[1].source]' "[7, $(jq -Rs . edited.clj)]"
    expect '.traces[0].override.source_hash == .result[1]."source-hash"'
    echo ';' >>out/candidate.clj
    ainl 1 "${run[@]}" ptc.json
    said "source_hash is not that of the candidate's source"
    cp edited.clj out/candidate.clj
    echo ';' >>shop.clj
    ainl 1 "${run[@]}" ptc.json
    said "base_source_hash is not that of the installed source"
    rewrite out/descriptor.json '.path = "../edited.clj"'
    ainl 1 "${run[@]}" ptc.json
    said "outside the folder"
}

@test "an installed mission's component is exported and overridden over the network, and its transcript has no source" {
    project
    start_model
    rewrite ptc.json '.missions.reader.components = [.workflow.components[1]] | .workflow = {components: [{library: "agent.core"}]}'
    start_with_config '{"ptc": {"manifest": "project/ptc.json", "inspection": "private"}}' "${MODEL_FLAGS[@]}" --enable-adapter ptc_runner
    local target=(ptc materialize --server "$URL" --target-mission reader --component shop) solve
    solve=(ptc run --server "$URL" --json -e '(:value (agent.core/run-outcome data/task {"mission" "reader"}))'
        --context "$(script '(def t (shop/tax 8))' '(return t)' | jq -Rc '{task: .}')")
    ainl 0 "${target[@]}" --source-out edited.clj
    sed -i s/0.25/0.5/ edited.clj
    ainl 0 "${target[@]}" --source edited.clj --out out
    ainl 0 "${solve[@]}" --component-override-descriptor out/descriptor.json
    expect .result 4
    ainl 0 "${solve[@]}"
    expect .result 2

    ainl 0 ptc transcript "$(jq -r .run_id <<<"$BODY")" --server "$URL" --private-output talk.json
    BODY=$(<talk.json)
    expect '[.schema_version, (.conversation | map(.messages | map(.role)))]' '[1, [["system", "user"], ["user"]]]'
    expect '.conversation[1].response.content | contains("(return t)")'
    expect_equal "$(stat -c %a talk.json)" 600
    lacks '(rate)' talk.json
    ainl 1 ptc run --server "$URL" --json --max-time-ms 500 -e '(kernel/ask [{:role "user" :content "hi"}]) (loop [] (recur))'
    ainl 1 ptc transcript "$(jq -r .run_id <<<"$BODY")" --server "$URL" --private-output cut.json
    said incomplete
    [[ ! -e cut.json ]]
}
