# The llm and llm_query adapters, against a mock of the chat completions API; and the bridge adapter.
load helpers

KEY=sk-test-0123456789abcdef

# start_with_model [FLAG]...
start_with_model() {
    MOCK=model start_mock model
    echo "${GIVEN_KEY:-$KEY}" >"$WORK/model.key"
    start_with_config "{\"llm\": {\"url\": \"http://$model/v1\", \"model\": \"small\", \"key_file\": \"model.key\"}}" \
        --profile consumer_secure_default "$@"
}

@test "both adapters are off until the operator enables them" {
    start_with_model
    for verb in llm.COMPLETION llm_query.QUERY; do
        call_adapter "$verb" '"hello"'
        expect .ok false
    done
    request GET /capabilities
    expect '.adapters | has("llm") or has("llm_query")' false
    expect_equal "$(seen model length)" 0
}

@test "a completion sends the prompt alone, with the operator's model and key" {
    start_with_model --enable-adapter llm
    FIELDS='{"frame": {"public": "MARK", "_private": "MARK"}, "trace": true, "record_calls": true}' \
        call_adapter llm.COMPLETION '"say a \"quoted\" é"' 20
    expect '.out | [.content, .model, .usage.total_tokens, .finish_reason]' '["a \"quoted\" é", "small", 5, "stop"]'
    expect_equal "$(seen model '.[0].body | fromjson')" \
        '{"model":"small","max_tokens":20,"messages":[{"role":"user","content":"say a \"quoted\" é"}]}'
    lacks "$KEY" "$LOG" - <<<"$BODY"
    fetch POST "http://$model/v1/chat/completions"
    expect_adapter_error "blocked by allowlist"
}

@test "the path of completions goes before the query of the operator's URL" {
    start_mock model
    start_with_config "{\"llm\": {\"url\": \"http://$model/v1/?version=2\", \"model\": \"small\"}}" \
        --profile consumer_secure_default --enable-adapter llm
    call_adapter llm.COMPLETION '"hello"'
    expect_equal "$(seen model 'map(.path)')" '["/v1/chat/completions?version=2"]'
}

@test "the endpoint's errors are named, and no request is repeated" {
    start_with_model --enable-adapter llm
    call_adapter llm.COMPLETION '"fail 429"'
    expect_adapter_error "llm error 429 (rate_limit_exceeded): Too many requests for this model.; retry after 7 s"
    call_adapter llm.COMPLETION '"fail 400"'
    expect_adapter_error context_length_exceeded
    call_adapter llm.COMPLETION '"fail 500"'
    expect_adapter_error "llm error 500 (server_error)"
    call_adapter llm.COMPLETION '"refuse"'
    expect_adapter_error "I cannot help with that."
    call_adapter llm.COMPLETION '"say it"' 0
    expect_adapter_error "above zero"
    expect_equal "$(seen model length)" 4
}

@test "no part of the key comes back, whether it is echoed or refused" {
    start_with_model --enable-adapter llm --enable-adapter llm_query
    call_adapter llm.COMPLETION '"echo the key"'
    expect_adapter_error "sent back a secret"
    lacks "$KEY" "$LOG" - <<<"$BODY"
    call_adapter llm_query.QUERY '"echo the key"'
    expect '.out | [.ok, (.result.error | contains("sent back a secret"))]' '[false, true]'
    eventually has_logged adapter_call 2
    expect_equal "$(logged 'map(select(.event == "adapter_call") | [.verdict, .reason]) | unique')" '[["deny","secret_echoed"]]'
    stop_all
    rm "$WORK/model.address"
    GIVEN_KEY=sk-wrong-key-WXYZ start_with_model --enable-adapter llm
    call_adapter llm.COMPLETION '"hello"'
    expect_adapter_error "the operator's key was refused"
    lacks WXYZ - <<<"$BODY"
}

@test "llm_query gives the model's JSON as its result, other text under text, and ok:false for an error" {
    start_with_model --enable-adapter llm_query
    call_adapter llm_query.QUERY '"say {\"lisp\": \"(+ 1 2)\"}"'
    expect '.out | [.ok, .runtime, .result]' '[true, "llm_query", {"lisp": "(+ 1 2)"}]'
    # shellcheck disable=SC2016 # The backquotes are Markdown's.
    call_adapter llm_query.RUN '"say ```json\n{\"n\": 1}\n```\n"'
    expect .out.result '{"n": 1}'
    call_adapter llm_query.RUN '"say plain"'
    expect .out.result '{"text": "plain"}'
    call_adapter llm_query.QUERY '"fail 429"'
    expect '.out | [.ok, .status_code]' '[false, 429]'
}

@test "an llm_query runner gets the public variables only; the mock needs no endpoint" {
    start_mock runner
    AINL_LLM_QUERY_URL=http://$runner/ok start_service --profile ptc_sandbox_plus --enable-adapter llm_query
    run_code 'L1: Set _mine "MARK" R llm_query query "why" "big" 9 ->out J out' '{"frame": {"a": {"b": 1, "_c": "MARK"}}}'
    expect .out.result '{"items": [1, 2]}'
    expect_equal "$(seen runner '.[0].body | fromjson')" '{"prompt":"why","model":"big","max_tokens":9,"context":{"a":{"b":1}}}'
    stop_service
    AINL_ENABLE_LLM_QUERY=true AINL_LLM_QUERY_MOCK=1 start_service --profile ptc_sandbox_plus
    call_adapter llm_query.QUERY '"why"'
    expect '.out | [.result, .traces]' '[{"mock": true, "text": "MOCK:why"}, [{"event": "llm_query.mock", "prompt_len": 3}]]'
}

@test "bridge posts to the operator's endpoint by name, behind the firewall, and opens it to nothing else" {
    start_mock backend
    start_with_config "{\"bridge\": {\"jobs\": \"http://$backend/ok?key=hidden\"}}"
    call_adapter bridge.Post '"jobs"' '{"n": 1, "_p": "MARK"}'
    expect '[.out.body, .out.url, .withheld]' '[{"items": [1, 2]}, "jobs", ["body._p"]]'
    lacks hidden - <<<"$BODY"
    FIELDS="{\"adapters\": {\"bridge\": {\"endpoints\": {\"other\": \"http://$backend/other\"}}}}" \
        call_adapter bridge.Post '"other"' '{}'
    expect .ok false
    fetch GET "http://$backend/ok"
    expect_adapter_error "blocked by allowlist"
    expect_equal "$(seen backend 'map([.path, .body])')" '[["/ok?key=hidden","{\"n\": 1}"]]'
}
