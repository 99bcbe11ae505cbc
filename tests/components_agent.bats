#!/usr/bin/env bats
# agent.core/run-outcome, against a mock model that follows a script.
# shellcheck disable=SC2016,SC2034 # The filters' variables are jq's, and the helpers read the others.

load helpers
load ptc/helpers
load components/helpers

setup_file() {
    WORK=$BATS_FILE_TMPDIR
    start_model
    start_service "${MODEL_FLAGS[@]}" --enable-adapter ptc_runner
    export URL LOG PIDS=${STARTED[*]}
}

teardown_file() {
    read -ra STARTED <<<"$PIDS"
    stop_all
    assert_no_trouble
}

setup() {
    WORK=$BATS_TEST_TMPDIR
    attach '{"library": "agent.core"}' "$(part mine '(ns mine) (defn private-to-workflow [] 1)')"
    amend '.missions.reader = {components: [$shop, $quiet], data: {price: 8}}' --argjson shop "$(part shop "$SHOP")" \
        --argjson quiet "$(part quiet '(ns quiet {:visibility :discoverable}) (defn f [] 1)')"
}

asked() {
    WORK=$BATS_FILE_TMPDIR seen model '.[-1].body | fromjson | .messages'
}

@test "the model is told the mission's contracts and each result, and nothing of the workflow" {
    solve '{"retain_programs" nil}' '(def t (shop/tax data/price)) t' '(return [t (quiet/f)])'
    expect_result '{"status": "returned", "value": [2, 1]}'
    BODY=$(asked)
    expect 'map(.role)' '["system", "user", "assistant", "user"]'
    expect '.[0].content | [contains("(shop/tax amount)", "(amount :float) -> :float", "data/price", "quiet", "mine", "0.25")]' \
        '[true, true, true, false, false, false]'
    expect '.[3].content' '"2.0\nTurns left: 3"'
    solve '{}' '(return 1)'
    expect_result '{"status": "returned", "value": 1}'
}

@test "admitted programs are kept exactly, failures too; protocol errors and refused source are not" {
    amend '.limits.subordinate_source_bytes = 40'
    solve '{"retain_programs" 9 "max_turns" 9}' 'say no code' $'(+ 1  2) ; é\n' '(oops' \
        '(return "this program is longer than the limit")' '(apply str (repeat 3000 "x"))' '(return 7)'
    expect '.result | [.status, .value, ."programs-omitted", (.programs | map(.turn))]' '["returned", 7, 0, [2, 3, 5, 6]]'
    expect '.result.programs[0]' '{"turn": 2, "mission": "reader", "source": "(+ 1  2) ; é\n",
        "execution": {"outcome": "continued", "observation": "3", "observation-truncated?": false}}'
    expect '.result.programs[1].execution | [.outcome, .kind, ."retryable?"]' '["failed", "parse_error", true]'
    expect '.result.programs[2].execution | [(.observation | length), ."observation-truncated?"]' '[2048, true]'
    expect '.result.programs[3].execution' '{"outcome": "returned"}'
}

@test "every kind of outcome has the programs, and the oldest are dropped first" {
    solve '{"retain_programs" 2}' '(+ 1)' '(+ 2)' '(+ 3)' '(+ 4)'
    expect '.result | [.status, .kind, ."programs-omitted", (.programs | map(.source))]' '["subject-failure", "turn-limit", 2, ["(+ 3)", "(+ 4)"]]'
    solve '{"retain_programs" 1}' '(fail {:why 1})'
    expect '.result | [.status, .kind, .error, (.programs | length)]' '["subject-failure", "program-failed", {"why": 1}, 1]'
    solve '{"retain_programs" 128}' '(+ 1)' 'fail 500'
    expect '.result | [.status, (.error | contains("500")), (.programs | length)]' '["provider-failure", true, 1]'
}

@test "the ring holds 2,000,000 bytes of whole programs" {
    amend '.limits.subordinate_source_bytes = 1000000'
    within '(defn say [] (format "say (inc nil) ;%s" (format "%699988s" "é")))
        (let [outcome (agent.core/run-outcome (str "script " (json/generate-string [(say) (say) (say)]))
                                              {"mission" "reader" "max_turns" 3 "retain_programs" 9})]
          [(:programs-omitted outcome) (map (juxt :turn (comp count :source)) (:programs outcome))])'
    expect_result '[1, [[2, 699999], [3, 699999]]]'
}

@test "a bad retain_programs is refused before the model is asked" {
    for count in 0 129 1.5 '"2"'; do
        solve "{\"retain_programs\" $count}" '(return 1)'
        expect_fault fail "from 1 to 128"
        expect '.traces | any(.event == "model_call")' false
    done
}

@test "options are read in any spelling, and an unknown or repeated one is refused" {
    solve '{:retain-programs 2 "max-turns" 1}' '(+ 1)' '(return 2)'
    expect '.result | [.kind, (.programs | length)]' '["turn-limit", 1]'
    solve '{"max_turn" 2}' '(return 1)'
    expect_fault fail max_turn
    expect '.traces | any(.event == "model_call")' false
    solve '{1 2}' '(return 1)'
    expect_fault fail "unknown option 1"
    solve '{:max-turns 2 "max_turns" 3}' '(return 1)'
    expect_fault fail "max_turns is given twice"
}

@test "a mission that cannot be attached stops the loop before the model is asked" {
    amend '.missions.reader.components[1].source = "(ns quiet) (defn f [] (tool/absent))"'
    solve '{}' '(return 1)'
    expect_fault kernel_error "mission reader, component quiet: there is no tool"
    expect '.traces | any(.event == "model_call")' false
}

@test "a request that forbids the model gets a provider failure" {
    within '(agent.core/run-outcome "say (return 1)" {"mission" "reader"})' '{"policy": {"forbidden_adapters": ["llm"]}}'
    expect '.result | [.status, (.error | contains("forbidden by policy"))]' '["provider-failure", true]'
}
