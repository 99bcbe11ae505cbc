/*
 * Deciding whether a call is made. Runs in the broker. This is the check that counts: the worker's own,
 * however early and complete, is only a courtesy to the author.
 */
#include "broker/lisp.h"

#include "adapters/adapters.h"

/* A tool call counts against every PTC-Lisp program that it lies beneath. */
static bool spend_tool_call(Session *session)
{
    for (const Session *above = session; above; above = above->parent)
        if (above->tool_calls >= above->grant.limits[LIMIT_SUBAGENT_BUDGET] && above->role)
            return false;
    for (Session *above = session; above; above = above->parent)
        above->tool_calls++;
    return true;
}

/* On refusal it has ended the call. */
static bool admit(OpenCall *open, const CallHead *head)
{
    Session *session = open->session;
    Call *call = &open->call;
    Use use = {HEAD_TEXT(head->adapter), open->verb ? open->verb->effect : EFFECT_IO_WRITE};
    const LispVerb *lisp = lisp_verb_of(open);
    bool is_charged = call_is_charged(open);
    Error err;
    if (now_ms() > session->deadline_ms)
        call_fail(call, CALL_OVER_TIME, "max_time_ms exceeded");
    else if (is_charged && session->root->calls_made++ >= session->root->grant.limits[LIMIT_ADAPTER_CALLS])
        call_fail(call, CALL_OVER_COUNT, "max_adapter_calls exceeded");
    else if (lisp_refusal(open))
        call_fail(call, call_denial(call, "lisp_role"), "%s", lisp_refusal(open));
    else if (is_charged && !grant_admits(&session->grant, use, &err))
        call_fail(call, call_denial(call, "not_granted"), "%s", err.message);
    else if (!open->verb || !adapter_start_of(call->adapter))
        call_fail(call, CALL_BAD_ARGUMENTS, "%.*s has no verb '%.*s'", STR_ARG(use.adapter),
                  STR_ARG(HEAD_TEXT(head->verb)));
    else if (call->adapter->tier == TIER_LOCAL_STATE && !session->broker->has_store)
        call_fail(call, call_denial(call, "no_store"),
                  "adapter not registered: %s (the service runs with --no-store)", call->adapter->name);
    else if (lisp && lisp->charge == CHARGE_TOOL_CALL && !spend_tool_call(session))
        call_fail(call, call_denial(call, "subagent_budget"),
                  "subagent_budget exceeded: no more tool calls are allowed");
    else
        return true;
    return false;
}

static void on_effect_recorded(Call *call, Str json)
{
    (void)json;
    open_call_of(call)->session->root->job_claim[0] = '\0';
    share_resume_call(open_call_of(call));
}

/* A job's first effect waits until the store knows of it, so that no crash can make the job look untouched.
 */
static void record_effect_first(OpenCall *open, Str body)
{
    const Session *root = open->session->root;
    buf_add(&open->call.kept, body);
    call_store(&open->call, STORE_JOB_EFFECT,
               FIELDS(FIELD_TEXT(str_from(root->trace_id)), FIELD_TEXT(str_from(root->job_claim))),
               on_effect_recorded);
}

/* A mission's effects are its own calls. */
static bool has_effect(const Call *call, const LispVerb *lisp)
{
    if (lisp && lisp->charge != CHARGE_TOOL_CALL)
        return lisp->start == llm_chat_start;
    return adapter_has_effect(call, lisp != NULL);
}

void call_start(OpenCall *open, Str body)
{
    Call *call = &open->call;
    const Verb verb = *open->verb;
    const LispVerb *lisp = lisp_verb_of(open);
    CLEANUP(scratch_free) Scratch scratch;
    scratch_init(&scratch);
    Value parts;
    Error err;
    if (!json_read(&scratch.heap, body, &parts, &err)) {
        call_fail(call, CALL_BAD_ARGUMENTS, "the call cannot be read: %s", err.message);
        return;
    }
    call->heap = &scratch.heap;
    call->args = list_at(parts, 0);
    call->context = list_at(parts, 1);
    call->verb = open->session->role ? 0 : (unsigned)(open->verb - call->adapter->verbs);
    for (const Session *above = open->session; above;
         above = above->parent) /* The outermost run's options win. */
        if (map_find(above->options, str_from(call->adapter->name)))
            call->options = map_get(above->options, str_from(call->adapter->name));
    if (list_len(call->args) < verb.min_args)
        call_fail(call, CALL_BAD_ARGUMENTS, "%s.%s needs at least %d argument(s)", call->adapter->name,
                  verb.name, verb.min_args);
    else if (open->session->root->job_claim[0] && has_effect(call, lisp))
        record_effect_first(open, body);
    else
        (lisp ? lisp->start : adapter_start_of(call->adapter))(call);
}

static const Verb *find_verb(const Session *session, const Adapter *adapter, Str name)
{
    if (!adapter)
        return NULL;
    return session->role ? (const Verb *)lisp_verb_find(adapter, name) : catalog_verb(adapter, name);
}

void call_begin(Session *session, const CallHead *head, Str body)
{
    const Adapter *adapter = catalog_find(HEAD_TEXT(head->adapter));
    OpenCall *open = must(malloc(sizeof *open));
    *open = (OpenCall){
        .call =
            {
                .tenant = session->tenant,
                .adapter = adapter,
                .settings = settings_get(&session->generation->settings, "broker"),
                .narrowing = &session->narrowing,
                .grant = &session->grant,
                .memory_counts = &session->memory_counts,
                .author_retries = head->author_retries,
            },
        .session = session,
        .id = head->id,
        .started_us = now_us(),
        .verb = find_verb(session, adapter, HEAD_TEXT(head->verb)),
    };
    LIST_INSERT_HEAD(&session->calls, open, link);
    session->calls_open++;
    session->root->call_bytes += (int64_t)body.len;
    if (admit(open, head))
        share_start_call(open, body);
}
