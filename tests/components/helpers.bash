# Manifests and models for tests/components*.bats. Load it after tests/helpers.bash and tests/ptc/helpers.bash.
# shellcheck disable=SC2154,SC2034 # start_mock sets `model`, and the tests read MODEL_FLAGS.

SHOP='(ns shop "Shop rules.")
;; The standard rate.
(defn- rate [] 0.25)
(defn- unused [] (tool/absent))
(def limit "Row cap." {:type ":int"} 10)
(defn tax "Tax on an amount."
  {:signature "(amount :float) -> :float" :effect :read}
  [amount] ; a comment
  (* amount (rate)))
'

# part ID SOURCE [DEPENDENCY]...: one component, as a request carries it.
part() {
    jq -nc --arg id "$1" --arg source "$2" '{$id, $source, dependencies: $ARGS.positional}' --args "${@:3}"
}

# attach PART...: later calls of `within` send a manifest with these components in its workflow.
attach() {
    MANIFEST="{\"version\": 1, \"workflow\": {\"components\": [$(IFS=, && echo "$*")]}}"
}

# amend FILTER [JQ_ARGUMENT]...
amend() {
    MANIFEST=$(jq -c "${@:2}" "$1" <<<"$MANIFEST")
}

# within PROGRAM [JSON_OBJECT]: posts it to ROUTE (default: run), with MANIFEST.
within() {
    post "/ptc/${ROUTE:-run}" "$(jq -c --arg lisp "$1" --argjson more "${2:-{\}}" '{$lisp, manifest: .} + $more' <<<"$MANIFEST")"
}

analyse() {
    post /ptc/analysis "$(jq -nc --arg lisp "$1" --arg run "${RUN:-}" '{$lisp, context: {$run}}')"
}

# start_model: sets MODEL_FLAGS for a service that has the mock model.
start_model() {
    MOCK=model start_mock model
    echo sk-test-0123456789abcdef >"$WORK/model.key"
    echo "{\"llm\": {\"url\": \"http://$model/v1\", \"model\": \"small\", \"key_file\": \"model.key\"}}" >"$WORK/model.json"
    MODEL_FLAGS=(--config "$WORK/model.json" --profile operator_full --enable-adapter llm)
}

# script ANSWER...: a task to which the mock model gives these answers in turn. One in brackets is a program.
script() {
    jq -nr '"script " + ($ARGS.positional | map(if startswith("(") then "say Try:\n```clojure\n\(.)\n```" else . end) | tojson)' \
        --args "$@"
}

# solve CONFIG ANSWER...: runs agent.core/run-outcome in the mission `reader`.
solve() {
    within "(agent.core/run-outcome data/task (merge {\"mission\" \"reader\"} $1))" \
        "$(script "${@:2}" | jq -Rc '{context: {task: .}}')"
}
