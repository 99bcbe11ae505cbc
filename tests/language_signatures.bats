#!/usr/bin/env bats
# `# signature:` comments: the lint, the check of a result, and when a call is made again.
# shellcheck disable=SC2016 # Dollars in single quotes are jq's.

load helpers
load language/runner

serve_script() {
    start_runner
    AINL_PTC_RUNNER_URL=http://$RUNNER/script AINL_LLM_QUERY_URL=http://$RUNNER/script \
        start_service --enable-adapter ptc_runner --enable-adapter llm_query --profile ptc_sandbox_plus
}

# scripted REPLIES [FIELDS] [ADAPTER]: the runner gives these replies in turn.
scripted() {
    run_code "L1: R ${3:-ptc_runner} run script ->out J out # signature: {total :float}" \
        "$(jq -c --arg script "$1" '.frame.script = $script' <<<"${2:-{\}}")"
}

# expect_verdict ATTEMPTS VIOLATIONS
expect_verdict() {
    expect '.out | [.traces[0].attempt, .signature_ok, .signature_violations]' "[$1, $([[ $2 == '[]' ]] && echo true || echo false), $2]"
}

@test "a malformed or misplaced signature is a warning with its line" {
    start_service --enable-adapter ptc_runner
    post /validate "$(jq -Rsc '{code: .}' <<'END'
L1:
  R ptc_runner run "# signature: {" # signature: {a :str b :whatever} # a note
  #signature: {a :int
  R ptc_runner run "1"
  Set a 1 # signature: {a :int}
  J a
END
    )"
    expect '[.ok, (.diagnostics[] | [.code, .lineno])]' '[true, ["AINL_SIGNATURE_METADATA_INVALID", 3], ["AINL_SIGNATURE_UNUSED", 5]]'
}

@test "a result that does not fit is asked for again, three times at most" {
    serve_script
    scripted '[{"result": {"total": 1, "more": 2}}]'
    expect_verdict 1 '[]'
    scripted '[{"result": 3}, {"result": {}}, {"result": {"total": 1.5}}]' '{"trace": true}'
    expect_verdict 3 '[]'
    expect '[.trace[].signature_attempt // empty]' '[2, 3]'
    scripted '[{"result": 3}, {"result": 3}, {"result": {"total": "1"}}, {"result": {"total": 1}}]'
    expect_verdict 3 "[\"field 'total' type mismatch: expected float\"]"
    expect .out.ok
    scripted '[{"result": 4}, {"result": {}}, {"result": {"total": 1}}]' '{"limits": {"max_adapter_calls": 2}}'
    expect_verdict 2 "[\"missing field 'total'\"]"
    scripted '[{"result": {"text": "Sure"}}, {"result": {"total": 2}}]' '{}' llm_query
    expect_verdict 2 '[]'
}

@test "nothing is repeated that failed, or that may have called a tool" {
    serve_script
    scripted '[{"ok": false, "result": {"total": 1}}, {}]'
    expect_verdict 1 '["the call failed, so there is no result"]'
    scripted '[{"result": 1, "note": "(tool/charge)"}, {}]'
    expect_verdict 1 '["result is not an object"]'
    scripted '[{"result": 1, "traces": [{"attempt": 1, "tool": "charge"}]}, {}]'
    expect_verdict 1 '["result is not an object"]'
}

@test "the attempts replay, from source and from IR" {
    serve_script
    local script='[{"result": 1}, {"result": {"total": 1}}]' log
    scripted "$script" '{"record_calls": true}'
    log=$(jq -c .adapter_calls <<<"$BODY")
    scripted "$script" "{\"replay_log\": $log}"
    expect_verdict 2 '[]'
    post /compile '{"code": "L1: R ptc_runner run script ->out J out # signature: {total :float}"}'
    scripted "$script" "$(jq -c --argjson log "$log" '{ir, replay_log: $log}' <<<"$BODY")"
    expect_verdict 2 '[]'
}

@test "the mock is checked once, also through a module, and a malformed signature never passes" {
    AINL_PTC_RUNNER_MOCK=1 start_service --enable-adapter ptc_runner
    run_code $'f:\n  # signature: {total :float}\n  a = ptc_runner.RUN "1"\n  out a' '{"record_calls": true}'
    expect '[.out.ok, .out.signature_ok, (.adapter_calls | length)]' '[true, false, 1]'
    run_code $'include common/ptc_run.ainl\nL1: Set ptc_run_lisp "1" Call ptc_run/ENTRY ->a J a # signature: {mock :bool}'
    expect .out.signature_ok
    run_code 'L1: R ptc_runner run "1" ->a J a # signature: {mock :bool'
    expect .out.signature_violations '["the signature is malformed"]'
}

@test "a command is held to the signature too" {
    local command
    command=$(mktemp)
    printf '#!/bin/sh\ncat >/dev/null\necho "{\\"result\\": {}}"\n' >"$command"
    chmod 755 "$command"
    AINL_PTC_RUNNER_CMD=$command start_service --enable-adapter ptc_runner
    scripted 1 '{"record_calls": true}'
    rm "$command"
    expect '[.out.signature_ok, (.adapter_calls | length)]' '[false, 3]'
}
