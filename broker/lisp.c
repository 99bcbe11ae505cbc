/*
 * The verbs of PTC-Lisp sessions. Runs in the broker. A session's role is the gateway's word, from the route
 * or from the run above, so a compromised worker cannot take another.
 */
#include "broker/lisp.h"

#include "adapters/adapters.h"

/* A mission's worker can reach only the tools that the run above it offered. */
static void start_tool(Call *call)
{
    const Session *session = open_call_of(call)->session;
    Str name = value_str(call_arg(call, 0));
    bool is_offered = session->role != LISP_MISSION;
    for (Str rest = buf_str(&session->mission_tools); rest.len && !is_offered;)
        is_offered = str_equal(str_cut(&rest, '\n'), name);
    if (is_offered)
        tool_start(call);
    else
        call_fail(call, call_denial(call, "unknown_tool"), "this mission has no tool '%.*s'", STR_ARG(name));
}

static void send_manifest(Call *call)
{
    Session *session = open_call_of(call)->session;
    bool is_repeated = session->has_manifest;
    session->has_manifest = true;
    if (is_repeated || call->tenant->manifest.len == 0)
        call_fail(call, call_denial(call, "no_manifest"),
                  "no manifest is installed, or it has been sent already");
    else
        call_succeed(call, call->tenant->manifest);
}

static void on_mission_done(Call *call, int status, Str reply)
{
    (void)status;
    call_succeed(call, reply);
}

/* One at a time, so that a new session below this one is known to be the one that the tools are for. */
static void start_mission(Call *call)
{
    Session *session = open_call_of(call)->session;
    Value tools = call_arg(call, 1);
    AUTO_BUF Buf request = {.budget = call->heap->budget};
    if (session->calls_open > 1 || list_len(tools) > (size_t)json_object_object_length(call->tenant->tools)) {
        call_fail(call, CALL_BAD_ARGUMENTS, "a mission runs alone, with some of the tenant's tools");
        return;
    }
    session->mission_tools.len = 0;
    for (size_t i = 0; i < list_len(tools); i++)
        if (name_is_plain(value_str(list_at(tools, i))))
            buf_printf(&session->mission_tools, "%.*s\n", STR_ARG(value_str(list_at(tools, i))));
    if (call_write_whole(call, call_arg(call, 0), &request))
        call_nested(call, STR(""), buf_str(&request), on_mission_done);
}

enum {
    PROGRAMS = 1 << LISP_PROGRAM,
    MISSIONS = 1 << LISP_MISSION,
    INSPECTORS = 1 << LISP_INSPECT,
    ANALYSTS = 1 << LISP_ANALYSIS,
    RUNNER = 1 << ADAPTER_PTC_RUNNER,
    MODELS = 1 << ADAPTER_LLM | 1 << ADAPTER_LLM_QUERY,
};

static const LispVerb verbs[] = {
    {{"TOOL", EFFECT_IO_WRITE, 2}, RUNNER, PROGRAMS | MISSIONS, CHARGE_TOOL_CALL, start_tool},
    {{"MISSION", EFFECT_IO_WRITE, 2}, RUNNER, PROGRAMS, CHARGE_CALL, start_mission},
    {{"CHAT", EFFECT_IO_WRITE, 1}, MODELS, PROGRAMS, CHARGE_CALL, llm_chat_start},
    {{"MANIFEST", EFFECT_IO_READ, 0}, RUNNER, PROGRAMS | INSPECTORS, CHARGE_NOTHING, send_manifest},
    {{"RECORD", EFFECT_IO_WRITE, 2}, RUNNER, PROGRAMS, CHARGE_NOTHING, inspection_record},
    {{"RUNS", EFFECT_IO_READ, 1}, RUNNER, ANALYSTS, CHARGE_CALL, inspection_runs},
    {{"OPEN", EFFECT_IO_READ, 1}, RUNNER, ANALYSTS, CHARGE_CALL, inspection_open},
    {{"READ", EFFECT_IO_READ, 2}, RUNNER, ANALYSTS, CHARGE_CALL, inspection_read},
};

const LispVerb *lisp_verb_find(const Adapter *adapter, Str name)
{
    for (const LispVerb *row = verbs; row < verbs + COUNT_OF(verbs); row++)
        if (row->adapters & catalog_bit(adapter) && str_is(name, row->verb.name))
            return row;
    return NULL;
}

const char *lisp_refusal(const OpenCall *open)
{
    static const char *const reasons[] = {
        [LISP_PROGRAM] = "recorded runs are read only in an analysis session",
        [LISP_MISSION] = "a mission's program can call its tools, and nothing else",
        [LISP_INSPECT] = "an inspect-only session reaches no tool, model, mission or record",
        [LISP_ANALYSIS] = "an analysis session reads recorded runs, and nothing else",
    };
    const LispVerb *row = lisp_verb_of(open);
    return row && !(row->roles >> open->session->role & 1) ? reasons[open->session->role] : NULL;
}
