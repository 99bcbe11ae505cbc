/* Reading a PTC-Lisp request and running its turns. Runs in the worker; every byte of the body is a tenant's.
 */
#include "worker/ptc/serve.h"

#include "lib/json.h"
#include "policy/firewall.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/session.h"

enum { HISTORY_MAX_TURNS = 1000 };

/* Null stands for absent. Other fields are left to host_narrow, or ignored. */
static const struct {
    char name[16];
    ValueType type;
} field_types[] = {
    {"lisp", VALUE_STRING},         {"context", VALUE_MAP}, {"signature", VALUE_STRING},
    {"subagent_budget", VALUE_INT}, {"repl", VALUE_BOOL},   {"history", VALUE_LIST},
    {"tool_log", VALUE_LIST},
};

static void check_fields(Session *session)
{
    Lisp *lisp = &session->lisp;
    for (size_t i = 0; i < COUNT_OF(field_types); i++) {
        Value given = session_field(session, field_types[i].name);
        if (given.type != VALUE_NULL && given.type != field_types[i].type)
            lisp_fail(lisp, FAULT_REQUEST, "'%s' must be of type %s, not %s", field_types[i].name,
                      value_type_name((Value){.type = field_types[i].type}), value_type_name(given));
    }
    if (session_field(session, "lisp").type == VALUE_NULL)
        lisp_fail(lisp, FAULT_REQUEST, "the request must be a JSON object with 'lisp'");
    Value history = session_field(session, "history");
    for (size_t i = 0; i < list_len(history); i++)
        if (list_at(history, i).type != VALUE_STRING || i == HISTORY_MAX_TURNS)
            lisp_fail(lisp, FAULT_REQUEST, "'history' must be a list of at most %d programs",
                      HISTORY_MAX_TURNS);
}

/* The broker counts tool calls against the limit, so the budget is one more way to lower that. */
static void fold_budget_into_limits(Session *session)
{
    Heap *heap = &session->host->heap;
    Value budget = session_field(session, "subagent_budget");
    if (budget.type == VALUE_NULL)
        return;
    if (budget.integer < 0)
        lisp_fail(&session->lisp, FAULT_REQUEST, "'subagent_budget' must not be negative");
    if (session_field(session, "limits").type == VALUE_NULL)
        map_set_c(heap, session->fields, "limits", value_map(heap, 1));
    Value limits = session_field(session, "limits");
    Value other = map_get(limits, str_from(limit_names[LIMIT_SUBAGENT_BUDGET]));
    bool other_is_lower = (other.type == VALUE_INT && other.integer < budget.integer) ||
                          (other.type == VALUE_FLOAT && other.real < (double)budget.integer);
    if (limits.type == VALUE_MAP && !other_is_lower)
        map_set_c(heap, limits, limit_names[LIMIT_SUBAGENT_BUDGET], budget);
}

static void read_request(Session *session, Buf *body)
{
    Error err;
    if (!json_read(&session->host->heap, buf_str(body), &session->fields, &err))
        lisp_fail(&session->lisp, FAULT_REQUEST, "%s", err.message);
    buf_free(body);
    check_fields(session);
    fold_budget_into_limits(session);
    if (!host_narrow(session->host, session->fields, &err))
        lisp_fail(&session->lisp, FAULT_REQUEST, "%s", err.message);
}

static void read_signature(Session *session)
{
    Value text = session_field(session, "signature");
    Error err;
    if (text.type != VALUE_NULL &&
        !signature_parse(&session->lisp.arena, value_str(text), SIGNATURE_STRICT, &session->signature, &err))
        lisp_fail_hinting(&session->lisp, FAULT_PARSE,
                          "a signature looks like {total :float, names [:string]}", "%s", err.message);
}

static void load_context(Session *session)
{
    Heap *heap = &session->host->heap;
    Value context = session_field(session, "context");
    if (context.type == VALUE_NULL)
        return;
    firewall_filter(&(Firewall){.heap = heap}, &context, "context");
    session->lisp.roots.context = convert_in(&session->lisp, context);
    map_set_c(heap, session->fields, "context", value_null());
    session_sweep(session);
}

static void load_tools(Session *session)
{
    Lisp *lisp = &session->lisp;
    for (size_t i = 0; i < list_len(session->host->tools); i++) {
        Term name = convert_in(lisp, list_at(session->host->tools, i));
        tree_add(lisp, &lisp->roots.tools, name, term_as(TERM_TOOL, name));
    }
}

/* Replies after the request's own program, and returns after one from the history. */
static void end_turn(Session *session, Term result)
{
    Lisp *lisp = &session->lisp;
    lisp_end_turn(lisp, result);
    if (!session_is_replaying(session))
        session_reply_result(session, result);
    lisp->roots.prints = term_of(TERM_VECTOR);
    lisp->printed_bytes = 0;
    session->turn++;
}

static noreturn void run_turns(Session *session)
{
    for (;;) {
        Value source = session_is_replaying(session)
                           ? list_at(session_field(session, "history"), session->turn)
                           : session_field(session, "lisp");
        end_turn(session, lisp_evaluate(&session->lisp, term_str(convert_in(&session->lisp, source))));
    }
}

/* The C frames of the calls that `return` leaves are never gone back to; later turns run on top of them. */
static noreturn void on_return(Lisp *lisp, Term value)
{
    end_turn(session_of(lisp), value);
    run_turns(session_of(lisp));
}

void ptc_serve(Host *host, Buf *body)
{
    static const LispHooks hooks = {on_return, session_reply_fault, session_call_tool};
    Session session = {.host = host,
                       .traces.budget = &host->budget,
                       .tool_log.budget = &host->budget,
                       .started_us = now_us()};
    lisp_init(&session.lisp, &host->budget, &hooks);
    host->budget.on_spent = session_reply_spent;
    read_request(&session, body);
    read_signature(&session);
    load_context(&session);
    load_tools(&session);
    run_turns(&session);
}
