#!/usr/bin/env bats
# Components and manifests in a request, and what a program can learn of them.
# shellcheck disable=SC2016 # The filters' variables are jq's.

load helpers
load ptc/helpers
load components/helpers

setup_file() {
    WORK=$BATS_FILE_TMPDIR
    echo '[{"id": 1}]' >"$WORK/rows.json"
    start_with_config '{"ptc": {"tools": {"rows": {"file": "rows.json"}, "other": {"file": "rows.json"}}}}' \
        --enable-adapter ptc_runner --profile operator_full
    export URL LOG SERVICE_PID
}

teardown_file() {
    stop_service
    assert_no_trouble
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    attach "$(part app '(ns app) (defn run [input] (later (:n input))) (defn later [n] (shop/tax n))' shop)" "$(part shop "$SHOP")"
}

# refused KIND TEXT SOURCE: a component `a`, which depends on `shop`, cannot be attached.
refused() {
    attach "$(part a "$3" shop)" "$(part shop "$SHOP")" "$(part z '(ns z) (defn f [] 1)')"
    within 1
    expect_fault "$1" "$2"
}

@test "a direct evaluation has no components, and no library or file stands in" {
    lisp '[(components) (component "agent.core") (export-meta "agent.core/run-outcome") (source agent.core/run-outcome)]'
    expect_result '[[], null, null, null]'
    expect '[.prints, .traces, has("run_id")]' '[["No source available for \"agent.core/run-outcome\"."], [], false]'
    within '(map component ["agent.core" "/etc/passwd" "shop.clj"])'
    expect_result '[null, null, null]'
}

@test "the entry runs on the manifest's input, or the request's" {
    amend '.workflow.entry = "app/run" | .input.value.n = 8'
    post /ptc/run "{\"manifest\": $MANIFEST}"
    expect_result 2
    post /ptc/run "{\"manifest\": $MANIFEST, \"context\": {\"input\": {\"n\": 4}}}"
    expect_result 1
    amend '.workflow.entry = "shop/rate"'
    post /ptc/run "{\"manifest\": $MANIFEST}"
    expect_fault invalid_manifest "not an exported function"
}

@test "component gives the exact source, its hash and its direct dependencies, shipped or not" {
    local source=$'\xef\xbb\xbf(ns top)\r\n; caf\xc3\xa9\r\n(defn- hidden [] 1)'
    amend '.workflow.components += [$top, {library: "agent.core"}]' --argjson top "$(part top "$source" app)"
    within '[(components) (component "top") (component "agent.core")]'
    expect '.result[0]' '["agent.core", "shop", "app", "top"]'
    expect '.result[1]' "$(jq -n --arg source "$source" --arg hash "sha256:$(digest_of "$source")" \
        '{id: "top", dependencies: ["app"], namespaces: ["top"], "source-hash": $hash, $source}')"
    expect '(.result[1] | keys) == (.result[2] | keys)'
    expect '.result[2].source' "$(jq -Rs . "$ROOT/worker/modules/ptc/agent.core.clj")"
}

@test "frozen order is the same as a plain model's, for random graphs" {
    python3 -B "$ROOT/tests/components/graphs.py" "$URL"
}

@test "a component's source counts against the result limit, and a slice of it fits" {
    amend '.limits.terminal_result_bytes = 100'
    within '(component "shop")'
    expect_fault result_too_large terminal_result_bytes
    within '(let [c (component "shop")] (subs (:source c) 0 8))'
    expect_result '"(ns shop"'
    amend '.missions.reader.components = [.workflow.components[1]] | .limits.terminal_result_bytes = 200'
    within '(:kind (kernel/eval "reader" "(return (component \"shop\"))"))'
    expect_result '"result_too_large"'
}

@test "direct dependencies lead to the whole graph, and inspect-only has the same catalog" {
    amend '.workflow.components += [$top]' --argjson top "$(part top '(ns top)' app)"
    local program='(map component (tree-seq some? (comp :dependencies component) "top"))' live
    within "$program"
    expect '.result | map(.id)' '["top", "app", "shop"]'
    live=$(jq .result <<<"$BODY")
    ROUTE=inspect within "$program"
    expect_result "$live"
}

@test "a candidate has at most 1 MiB, but a larger installed component can be inspected" {
    attach "$(part big '(ns big)')"
    materialize() {
        post /ptc/inspect "$(jq -c --argjson bytes "$1" \
            '{manifest: ., materialize: {component_id: "big", source: ("(ns big)" + " " * ($bytes - 8))}}' <<<"$MANIFEST")"
    }
    materialize 1048576
    expect '.result | keys' '["base_source_hash", "source_hash"]'
    materialize 1048577
    expect_fault candidate_invalid 1048576
    amend '.workflow.components[0].source += " " * 1100000'
    ROUTE=inspect within '(count (:source (component "big")))'
    expect_result 1100008
}

@test "source prints an export, or a private function that one reaches, and nothing else" {
    within "(source shop/tax) (source 'shop/rate) (source \"shop/unused\") (source map)"
    expect '.prints[0] | split("\n")' '[";; shop/tax — visibility: prompt, arity: 1 (effective)",
        "(defn tax \"Tax on an amount.\" {:signature \"(amount :float) -> :float\" :effect :read} [amount] (* amount (rate)))"]'
    expect '[.result, .prints[1:]]' '[null, [";; shop/rate — visibility: private, arity: 0 (effective)\n(defn- rate [] 0.25)",
        "No source available for \"shop/unused\".", "No source available for \"map\"."]]'
    attach "$(part big "(ns big) (defn f \"$(printf '%03000d' 0)\" [] 1)")"
    within '(source big/f) (doc big/f)'
    expect '.prints | map(length)' '[2000, 2000]'
}

@test "doc, export-meta, dir and apropos give contracts and no code" {
    amend '.workflow.components += [$io]' --argjson io "$(part io '(ns io {:visibility :discoverable})
        (defn- get-rows [] (tool/rows)) (defn rows {:effect :read} [& more] (get-rows))')"
    within '(doc shop/tax) (doc shop/rate)
        [(map export-meta ["shop/tax" "shop/limit" "shop/rate"]) (export-meta io/rows) (dir) (dir "shop") (apropos "ROW CAP")]'
    expect .prints '["shop/tax\n(shop/tax amount)\n  (amount :float) -> :float\n  effect: read\n\n  Tax on an amount.",
        "No documentation found for \"shop/rate\"."]'
    expect '.result[0][0]' '{"ref": "shop/tax", "namespace": "shop", "symbol": "tax", "kind": "function", "call": "(shop/tax amount)",
        "doc": "Tax on an amount.", "visibility": "prompt", "effect": "read", "arity": 1, "params": ["amount"],
        "signature": "(amount :float) -> :float"}'
    expect '.result[0] | [.[1].kind, .[1].type, .[2]]' '["constant", ":int", null]'
    expect '.result[1] | [.effect, .arity, .visibility]' '["unknown", "variadic", "discoverable"]'
    expect '.result[2:]' '[["app", "io", "shop"], ["shop/limit", "shop/tax"], ["shop/limit"]]'
}

@test "a program calls exports, but neither sees private names nor changes what a component sees" {
    within '(defn rate [] 9) (def * +) [(map shop/tax [4 8]) shop/limit (pmap app/later [4])]'
    expect_result '[[1, 2], 10, [1]]'
    within '(shop/rate)'
    expect_fault unbound_var private
    within '(shop/tx 1)'
    expect .error.hint '"did you mean shop/tax?"'
    within '(def shop/tax 1)'
    expect_fault invalid_form
}

@test "contracts hold on arguments and results, and a failure names its component and line" {
    within '(shop/tax "4")'
    expect_fault prelude_contract_error "shop/tax: amount should be float"
    attach "$(part a $'(ns a)\n(defn f {:signature "(n :int) -> :int"} [n]\n  (if (> n 1) (recur (dec n)) (/ 1 n)))')"
    within '(a/f 5)'
    expect_fault prelude_contract_error "a/f: return should be int"
    within '(a/f 0)'
    expect '.error | [.kind, .component, .line, .column]' '["arithmetic_error", "a", 3, 31]'
}

@test "a warning names its component, whose columns count characters and whose comments may end in CR" {
    attach "$(part a $'(ns a "é") (defn f [] ;\r(dissoc {"a" 1} :a)) ;\r(defn g [] (f))')"
    within '(a/g)'
    expect '.warnings | map([.component, .line, .column])' '[["a", 1, 25]]'
}

@test "a def may look at its own component, and source may be asked for again and again" {
    attach "$(part a '(ns a) (def names (dir "a")) (def size (count names))')"
    within '(dotimes [_ 5000] (source a/size)) a/size' '{"limits": {"max_memory_bytes": 2000000}}'
    expect_result 2
}

@test "a bad component is refused before anything runs" {
    refused invalid_component "begin with (ns" '(defn f [] 1)'
    refused invalid_component reserved '(ns tool)'
    refused invalid_component reserved '(ns str)'
    refused invalid_component "another component's" '(ns shop)'
    refused invalid_component "expected a definition" '(ns a) (println 1)'
    refused invalid_component "expected a name" '(ns a) (def 1 2)'
    refused invalid_component "defined twice" '(ns a) (def x 1) (defn x [] 1)'
    refused invalid_component "unknown key :signatur" '(ns a) (defn f {:signatur "() -> :int"} [] 1)'
    refused invalid_component "has 1 parameter" '(ns a) (defn f {:signature "(x :int) -> :int"} [] 1)'
    refused invalid_component "not a declared dependency" '(ns a) (defn f [] (z/f))'
    refused invalid_component "a def cannot use" '(ns a) (def x (shop/tax 1))'
    refused invalid_component "cannot call a tool" '(ns a) (def x (tool/rows))'
    refused invalid_component "its own value" '(ns a) (def x y) (def y x)'
    refused prelude_contract_error "should be int" '(ns a) (def x {:type ":int"} "1")'
    refused unbound_var private '(ns a) (defn f [] (shop/rate))'
    refused invalid_form "top level" '(ns a) (defn f [] (def x 1))'
    refused parse_error "never closed" '(ns a) (defn f [] (inc 1)'
    post /ptc/run '{"lisp": "1", "manifest": {"version": 1, "workflow": {"components": [{"id": "a", "source": "(ns a) ; \ud800"}]}}}'
    expect_fault invalid_component UTF-8
}

@test "a tool that an export reaches is required and never granted, even if it is not compiled otherwise" {
    attach "$(part a '(ns a) (defn f [] (g)) (defn- g [] (tool/absent))')"
    within 1 '{"check": false}'
    expect_fault unknown_tool absent
    attach "$(part a '(ns a) (defn f [] [\) ")" (tool/rows) (program (tool/absent))]) (defn broken [] (absent))')"
    within '(a/f)' '{"check": false}'
    expect_fault unbound_var absent
    attach "$(part a '(ns a) (defn f [] [\) ")" (tool/rows)]) (defn broken [] (absent))')"
    within '(a/f)' '{"check": false}'
    expect_result '[")", ")", [{"id": 1}]]'
}

@test "a bad manifest names its cause" {
    local good=$MANIFEST
    while IFS='#' read -r cause change; do
        MANIFEST=$good
        amend "$change"
        within 1
        expect_fault invalid_manifest "$cause"
    done <<'CASES'
cycle: app -> shop -> app#.workflow.components[1].dependencies = ["app"]
'app' depends on 'shop', which is missing#del(.workflow.components[1])
'app' is repeated#.workflow.components[1].id = "app"
must match#.workflow.components[0].id = "App"
unknown key 'path'#.workflow.components[0].path = "/etc/passwd"
unknown key 'extra'#.extra = 1
no library 'nope'#.workflow.components += [{library: "nope"}]
more than 128 components#.workflow.components = [range(129) | {id: "c\(.)", source: ""}]
more than 512 dependencies#.workflow.components = [range(33) | {id: "c\(.)", source: "", dependencies: [range(.) | "c\(.)"]}]
more than 2000000 bytes#.workflow.components[1].source = " " * 2000000
CASES
}

@test "a workflow and its missions see none of each other's components, data or tools" {
    amend '.missions.reader = {components: [$own], data: {a: 1, _hidden: 2}, providers: ["rows", "absent"]}' \
        --argjson own "$(part own '(ns own) (defn rows [] (tool/rows))')"
    within '(def secret 1) (cons [(components) (component "own")] (map #(let [r (kernel/eval "reader" %)] (or (:value r) (:kind r)))
        [(program (return [(components) (component "shop") data/a (own/rows)])) "(shop/tax 1)" "secret" "data/input" "data/_hidden"
         "(tool/other)"]))' '{"context": {"input": 1}}'
    expect_result '[[["shop", "app"], null], [["own"], null, 1, [{"id": 1}]], "unbound_var", "unbound_var", "unbound_var", "unbound_var", "unknown_tool"]'
    within '(:value (kernel/eval "reader" (program (return (:source (component "own"))))))'
    expect_result '"(ns own) (defn rows [] (tool/rows))"'
    within '(own/rows)'
    expect_fault unbound_var
    within '(own/rows)' '{"mission": "reader"}'
    expect_fault bad_request
}

@test "the broker gives a mission's program neither the model nor records, and a workflow no records" {
    amend '.missions.reader = {}'
    within '(map #(kernel/eval "reader" %) ["(return (:error (kernel/ask [])))" "(analysis/runs)"])'
    expect '.result | [.[0].value, .[1].message] | map(contains("can call its tools, and nothing else"))' '[true, true]'
    within '(analysis/runs)'
    expect_fault evidence_unavailable "only in an analysis session"
    within '(:error (kernel/ask [{:role "user" :content "hi"}]))'
    expect '.result | contains("--enable-adapter")'
    lisp '(kernel/ask [{:role "user" :content "hi"}])'
    expect_fault kernel_error "only a run with a manifest"
}

@test "a mission's definitions carry over, its tools are called once, and its limits end it alone" {
    amend '.missions.reader.providers = ["rows"] | .limits = {evaluation_timeout_ms: 400, subordinate_evaluations: 3}'
    within '(map #(dissoc (kernel/eval "reader" %) :message :source-bytes)
        ["(def rows (tool/rows)) (println 1) 2" "(loop [] (recur))" "(return rows)" "1"])'
    expect '.result[0]' '{"outcome": "continued", "observation": "1\n2", "observation-truncated?": false}'
    expect '.result[1:] | map(.value // .kind)' '["timeout", [{"id": 1}], "subordinate_evaluations"]'
    expect '[.traces[] | select(.event == "tool_call") | .evaluation_id]' '["evaluation-1"]'
}

@test "a session's earlier turns do not enter their missions again" {
    amend '.missions.reader.providers = ["rows"]'
    local first='(:outcome (kernel/eval "reader" "(def rows (tool/rows))"))'
    within "$first" '{"repl": true}'
    within '[*1 (:value (kernel/eval "reader" "(return rows)"))]' "$(jq -c --arg first "$first" '{repl: true, history: [$first], tool_log}' <<<"$BODY")"
    expect_result '["continued", [{"id": 1}]]'
    expect '.traces | any(.event == "tool_call")' false
}

@test "inspect-only runs pure functions, and the broker refuses the rest" {
    amend '.workflow.components += [$io] | .missions.reader = {}' --argjson io "$(part io '(ns io) (defn rows [] (tool/rows))')"
    ROUTE=inspect within '[(shop/tax 4) (components)]'
    expect '[.result, .traces, has("run_id")]' '[[1, ["io", "shop", "app"]], [], false]'
    for program in '(io/rows)' '(pmap #(tool/undeclared %) [{}])' '(kernel/eval "reader" "1")' '(kernel/ask [])' '(analysis/runs)'; do
        ROUTE=inspect within "$program"
        expect_fault inspect_only_unavailable "an inspect-only session reaches no"
    done
    expect_equal "$(logged 'map(select(.verb == "TOOL" and .reason == "lisp_role")) | length')" 2
    ROUTE=inspect within 1 '{"context": {}}'
    expect_fault bad_request
    amend '.missions.reader.components = [{id: "a", source: "(ns a) (defn- unused [] (absent))"}]'
    ROUTE=inspect within 1 '{"mission": "reader"}'
    expect_fault unbound_var absent
}

@test "the public trace has ids, hashes, dependencies and outcomes" {
    within '(app/later 4)'
    expect '.traces | map(.event)' '["run-started", "components-attached", "evaluation-started", "evaluation-stopped", "run-stopped"]'
    expect '.traces[1].components | [map([.id, .dependencies]), .[0].source_hash]' "[[[\"shop\", []], [\"app\", [0]]], \"$(digest_of "$SHOP")\"]"
    expect '.traces | [.[2].source_hash, .[2].source_bytes, .[4].result_hash]' "[\"$(digest_of '(app/later 4)')\", 13, \"$(digest_of 1.0)\"]"
    expect '[.recorded, .run_id == .traces[0].run_id]' '[false, true]'
    within '(defn f [] (inc (f))) (println 1) (f)'
    expect '.traces[-1]' '{"event": "run-stopped", "outcome": "memory_exceeded"}'
}
