#!/usr/bin/env bats
# Installed manifests and recorded runs: who can see which source.
# shellcheck disable=SC2016,SC2034 # The filters' variables are jq's, and the helpers read the others.

bats_require_minimum_version 1.5.0
load helpers
load ptc/helpers
load components/helpers

PRIVATE='{"ptc": {"inspection": "private"}}'

# install TENANT JSON_OBJECT: with a manifest whose components hold markers.
install() {
    mkdir -p "$WORK/tenants/app"
    echo '(ns app) ; MARK-WORKFLOW
        (defn run [task] (:status (agent.core/run-outcome task {"mission" "reader"})))' >"$WORK/tenants/app/app.clj"
    echo '(ns base) (defn- f [] "MARK-MISSION") (defn size [] (count (f)))' >"$WORK/tenants/app/base.clj"
    echo '(ns own) (defn size [] (base/size))' >"$WORK/tenants/app/own.clj"
    echo '[{"id": "MARK-GENERATED"}]' >"$WORK/tenants/app/rows.json"
    jq -n '{version: 1, workflow: {entry: "app/run", components: [{library: "agent.core"}, {id: "app", path: "app.clj", dependencies: ["agent.core"]}]},
        missions: {reader: {providers: ["rows"], components: [{id: "base", path: "base.clj"}, {id: "own", path: "own.clj", dependencies: ["base"]}]}}}' \
        >"$WORK/tenants/app/ptc.json"
    add_tenant "$1" "$(jq '. * {ptc: {manifest: "app/ptc.json", tools: {rows: {file: "app/rows.json"}}}}' <<<"$2")"
}

start() {
    start_with_tenants --enable-adapter ptc_runner "$@"
}

# record PROGRAM: runs it with a small manifest, and sets RUN.
record() {
    attach "$(part shop "$SHOP")"
    within "$@"
    RUN=$(jq -r .run_id <<<"$BODY")
}

stored_bytes_are() {
    request GET /usage
    expect .storage_bytes "$1" 2>/dev/null
}

@test "a marker in a component or a generated program reaches its tenant's private inspection, and nothing else" {
    start_model
    install alice "$PRIVATE"
    add_tenant bob "$PRIVATE"
    start "${MODEL_FLAGS[@]}"
    local task public=$WORK/public
    task=$(script '(println "MARK-GENERATED") (tool/rows :id "MARK-GENERATED") (own/size)' '(inc "MARK-GENERATED")' '(fail "MARK-GENERATED")')
    as alice
    post /ptc/run "$(jq -n --arg input "$task" '{entry: true, context: {$input}}')"
    expect '[.result, .recorded]' '["subject-failure", true]'
    RUN=$(jq -r .run_id <<<"$BODY")
    echo "$BODY" >"$public"
    post /enqueue "$(jq -n --arg task "$task" '{code: "L1: R ptc_runner.RUN \"(app/run data/task)\" ->r J r", strict: false, frame: {$task}}')"
    eventually has_logged run_complete 7 # The job, its Lisp, and two of each run's missions.
    request GET /jobs
    echo "$BODY" >>"$public"
    analyse '[(analysis/runs) (analysis/open data/run) (analysis/read data/run {:collection "activity"})]'
    expect '.result[1] | [.complete, .outcome, .collections]' '[true, "ok", {"activity": 16, "prelude_sources": 4, "generated_sources": 4,
        "turns": 3, "model_exchanges": 3, "capability_calls": 1, "execution_prints": 1, "execution_errors": 2, "run_result": 1}]'
    echo "$BODY" >>"$public"

    analyse '(defn follow [item type]
               (->> item :relationships (filter #(= type (:type %))) first :read (analysis/read data/run) :items first))
             (let [turn (first (:items (analysis/read data/run {:collection "turns"})))
                   program (follow turn "generated_source")]
               [(:source program)
                (:source (follow (follow program "referenced_prelude_source") "dependency_prelude_source"))
                (:source (first (:items (analysis/read data/run {:collection "prelude_sources" :id "workflow/app"}))))
                (:content (:response (follow turn "model_exchange")))
                (:id (first (:result (follow program "capability_calls"))))
                (first (:prints (follow program "execution_prints")))])'
    expect '.result | map(match("MARK-[A-Z]+").string[5:])' '["GENERATED", "MISSION", "WORKFLOW", "GENERATED", "GENERATED", "GENERATED"]'

    as bob
    analyse '(analysis/runs)'
    expect .result.items '[]'
    for program in '(analysis/open data/run)' '(analysis/read data/run {:collection "prelude_sources"})' '(analysis/runs {:cursor data/run})'; do
        analyse "$program"
        expect_fault evidence_unavailable "no such run"
    done
    lisp '[(components) (component "app")]'
    expect_result '[[], null]'
    as operator
    request GET /metrics
    expect_status 200
    lacks MARK- "$public" "$LOG" - <<<"$BODY"
    assert_no_trouble
}

@test "a program that names no component neither fetches the manifest nor is recorded" {
    install alice "$PRIVATE"
    start
    as alice
    lisp '(str/join "," (map inc [1 2]))'
    expect '[.result, has("run_id")]' '["2,3", false]'
    lacks adapter_call "$LOG"
    lisp '(components)' '{"policy": {"forbidden_effects": ["io"]}, "limits": {"max_adapter_calls": 0}}'
    expect '[.result, .recorded]' '[["agent.core", "app"], true]'
    post /ptc/inspect '{"lisp": "[(components) (own/size)]", "mission": "reader"}'
    expect_result '[["base", "own"], 12]'
    analyse '(count (:items (analysis/runs)))'
    expect_result 1
}

@test "a call made before a def lets the manifest attach is not public, and the record says that its result is lost" {
    install alice "$PRIVATE"
    start
    as alice
    lisp '(tool/rows :id "MARK") (def components (components)) components'
    expect '[.result, .recorded, (.traces | map(.tool // empty))]' '[["agent.core", "app"], false, ["rows"]]'
    lacks MARK - <<<"$BODY"
    RUN=$(jq -r .run_id <<<"$BODY")
    recorded capability_calls arguments
    expect_result '[false, [{"id": "MARK"}]]'
}

@test "nothing is kept unless the operator opts in, and traces alone keep no source" {
    add_tenant off
    add_tenant traced '{"ptc": {"inspection": "traces"}}'
    start
    as off
    record '(shop/tax 4)'
    expect .recorded false
    analyse '(analysis/runs)'
    expect_fault evidence_unavailable ptc.inspection
    as traced
    record '(shop/tax 4)'
    analyse '(:collections (analysis/open data/run))'
    expect_result '{"activity": 5}'
    analyse '(analysis/read data/run {:collection "prelude_sources"})'
    expect_fault evidence_unavailable ptc.inspection
    lacks "standard rate" "$WORK/state"
}

@test "a private key in a tool's arguments is masked in the record too" {
    install alice "$PRIVATE"
    start
    as alice
    record '(tool/rows {"_key" "hidden" "id" 1})'
    analyse '(:arguments (first (:items (analysis/read data/run {:collection "capability_calls"}))))'
    expect_result '{"_key": "[REDACTED]", "id": 1}'
}

@test "a mission's program that never stops is recorded all the same" {
    add_tenant alice "$PRIVATE"
    start
    as alice
    MANIFEST='{"version": 1, "workflow": {}, "missions": {"reader": {}}, "limits": {"evaluation_timeout_ms": 200}}'
    within '(:kind (kernel/eval "reader" "(loop [] (recur))"))'
    expect '.result | IN("timeout", "loop_limit_exceeded")'
    RUN=$(jq -r .run_id <<<"$BODY")
    analyse '(:source (last (:items (analysis/read data/run {:collection "generated_sources"}))))'
    expect_result '"(loop [] (recur))"'
}

# start_with_big: as a tenant whose mission `r` has the tools `rows` and `big`, which gives 2 MB.
start_with_big() {
    install alice '{"ptc": {"inspection": "private", "tools": {"big": {"file": "app/big.json"}}}}'
    printf '{"s": "%2000000s"}' "" >"$WORK/tenants/app/big.json"
    start_model
    start "${MODEL_FLAGS[@]}"
    as alice
    MANIFEST='{"version": 1, "workflow": {}, "missions": {"r": {"providers": ["rows", "big"]}}}'
}

# recorded COLLECTION KEY: reads whether RUN's record is complete, and that member of each item.
recorded() {
    analyse "[(:complete (analysis/open data/run)) (map :$2 (:items (analysis/read data/run {:collection \"$1\"})))]"
}

# run_within PROGRAM [JSON_OBJECT]: sets RUN too.
run_within() {
    within "$@"
    RUN=$(jq -r .run_id <<<"$BODY")
}

@test "a mission whose reply is too large fails, and its program and calls are in a record that is not complete" {
    start_with_big
    run_within '(kernel/eval "r" "(dotimes [_ 9] (tool/big))")'
    expect '[.result.outcome, .result.kind, .recorded, (.record_error | contains("lost"))]' '["failed", "memory_exceeded", false, true]'
    expect '[.traces[] | select(.evaluation_id == "evaluation-1") | .event] | [first, length]' '["evaluation-started", 11]'
    recorded generated_sources source
    expect '.result | [.[0], .[1][1]]' '[false, "(dotimes [_ 9] (tool/big))"]'
    recorded capability_calls tool
    expect '.result[1] | length' 9
    run_within '(kernel/eval "r" "1")' '{"limits": {"max_adapter_calls": 0}}'
    expect '[.error.kind, .recorded]' '["kernel_error", true]'
    amend '.workflow.components = [{library: "agent.core"}]'
    solve '{"mission" "r" "retain_programs" 2}' '(dotimes [_ 9] (tool/big))' '(return 1)'
    expect '.result | [.value, (.programs | map(.execution.outcome))]' '[1, ["failed", "returned"]]'
}

@test "a mission's program is in the record while it still runs" {
    start_with_big
    within '(kernel/eval "r" "(loop [] (recur))")' '{"limits": {"max_time_ms": 1500}}' 3>&- &
    local sender=$!
    has_running_program() {
        analyse '(for [run (:items (analysis/runs)) :when (not (:complete run))]
                   (:source (last (:items (analysis/read (:run_id run) {:collection "generated_sources"})))))'
        expect_result '["(loop [] (recur))"]' 2>/dev/null
    }
    eventually has_running_program
    wait "$sender"
}

@test "a refused call in a mission does not shift the results of its tools" {
    start_with_big
    run_within '(kernel/eval "r" "(kernel/ask []) (tool/rows) (kernel/ask []) (return (tool/rows))")'
    recorded capability_calls result
    expect_result '[true, [[{"id": "MARK-GENERATED"}], [{"id": "MARK-GENERATED"}]]]'
}

@test "a mission's program refers to the components that its code names, not its strings or comments" {
    install alice "$PRIVATE"
    start
    as alice
    lisp '(kernel/eval "reader" data/p)' "$(jq -nc --arg p $'; base/size\n["\\" base/size ;" \\" (own/size)]' '{context: {$p}}')"
    RUN=$(jq -r .run_id <<<"$BODY")
    recorded generated_sources relationships
    expect '.result[1][1] | map(select(.type == "referenced_prelude_source").read.id)' '["mission:reader/own"]'
}

@test "source in a session's history is hashed and recorded, with the programs that it gives a mission" {
    start_with_big
    local first='(kernel/eval "r" (str "(def n " 7 ")"))' second='(defn f [] (:value (kernel/eval "r" "(return n)")))'
    within "$first" '{"repl": true}'
    run_within '(f)' "$(jq -c '{repl: true, history: $ARGS.positional, tool_log}' --args "$first" "$second" <<<"$BODY")"
    expect_result 7
    expect '.traces | map(.history_hashes // empty)' "[[\"$(digest_of "$first")\", \"$(digest_of "$second")\"]]"
    expect '.traces | map(select(.event == "evaluation-replayed").source_hash)' "[\"$(digest_of '(def n 7)')\"]"
    recorded generated_sources source
    expect_result "$(jq -nc '[true, $ARGS.positional]' --args '(def n 7)' '(f)' "$first" "$second" '(return n)')"
    run_within 1 '{"history": ["(fail 1)"]}'
    recorded generated_sources source
    expect_result '[true, ["1", "(fail 1)"]]'
}

@test "a mission carries only the turns that later ones can depend on, and refuses once those are too large" {
    start_with_big
    within '(mapv (fn [_] (:observation (kernel/eval "r" "(count (:s (tool/big)))"))) (range 11))'
    expect '.result | [length, unique]' '[11, ["2000000"]]'
    within '(:value (last (mapv #(kernel/eval "r" %)
        ["(defn bump [] (def n (count (tool/rows))))" "10" "20" "30" "(+ *3 1)" "0" "(def a *2)" "(bump)" "(when false (def z 1))"
         "(tool/big)" "4" "3" "2" "1" "(defn g [] z) (return [a n *1 *2 *3])"])))'
    expect_result '[11, 1, 1, 2, 3]'
    within '(mapv #(:kind (kernel/eval "r" %)) (conj (vec (repeat 3 "(def n (count [(tool/big) (tool/big) (tool/big)]))")) "n"))'
    expect_result '[null, null, null, "subordinate_history_bytes"]'
}

@test "items and runs come in pages" {
    install alice "$PRIVATE"
    start --profile operator_full
    as alice
    record 1
    record '(dotimes [_ 6] (tool/rows))'
    analyse '(let [page #(analysis/read data/run {:collection "capability_calls" :limit 4 :cursor %})
                   one (page nil) newest (analysis/runs {:limit 1})]
               (conj (map (juxt (comp count :items) :truncated :omitted_count)
                          [one (page (:next_cursor one)) newest (analysis/runs {:cursor (:next_cursor newest)})])
                     (= data/run (:run_id (first (:items newest))))))'
    expect_result '[[4, true, 2], [2, false, 0], [1, true, 1], [1, false, 0], true]'
    analyse '(analysis/read data/run {:collection "activity" :limit 101})'
    expect_fault evidence_unavailable "from 1 to 100"
    analyse '(tool/rows)'
    expect_fault tool_error "reads recorded runs, and nothing else"
}

@test "the quota drops the oldest runs, a run beyond it says so, and records expire" {
    add_tenant small "$(jq '.quota.inspection_bytes = 10000' <<<"$PRIVATE")"
    add_tenant brief "$(jq '.quota.inspection_retention_s = 1' <<<"$PRIVATE")"
    start
    as brief
    record 1
    expect .recorded true
    as small
    for _ in 1 2 3 4; do record 1; done
    analyse '(let [runs (:items (analysis/runs))] [(count runs) (<= (sum-by :bytes runs) 10000) (= data/run (:run_id (first runs)))])'
    expect_result '[2, true, true]'
    record '(apply str (repeat 10000 "x"))'
    expect '[(.result | length), .recorded, (.record_error | contains("inspection_bytes"))]' '[10000, false, true]'
    analyse '(:complete (analysis/open data/run))'
    expect_result false
    as brief
    eventually stored_bytes_are 0
    analyse '(:items (analysis/runs))'
    expect_result '[]'
}

@test "a bad installed manifest stops the start, and names its cause" {
    install alice {}
    ln -sf ../alice.json "$WORK/tenants/app/own.clj"
    run -1 "$SUPERVISOR" --check --tenants "$WORK/tenants"
    [[ $output == *"own.clj is outside the folder"* ]]
}
