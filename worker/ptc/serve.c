/* Reading a PTC-Lisp request and running its turns. Runs in the worker; every byte of the body is a tenant's.
 */
#include "worker/ptc/serve.h"

#include "lib/json.h"
#include "policy/firewall.h"
#include "worker/ptc/check/check.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/kernel/attach.h"
#include "worker/ptc/kernel/journal.h"
#include "worker/ptc/kernel/materialize.h"
#include "worker/ptc/kernel/object.h"
#include "worker/ptc/run/call.h"

enum { HISTORY_MAX_TURNS = 1000, SOURCE_MAX_BYTES = 1000 * 1000 };

/* Null stands for absent. Other fields are left to host_narrow, or ignored. */
static const struct {
    char name[16];
    ValueType type;
} field_types[] = {
    {"lisp", VALUE_STRING},         {"context", VALUE_MAP},  {"signature", VALUE_STRING},
    {"subagent_budget", VALUE_INT}, {"repl", VALUE_BOOL},    {"history", VALUE_LIST},
    {"tool_log", VALUE_LIST},       {"manifest", VALUE_MAP}, {"entry", VALUE_BOOL},
    {"override", VALUE_MAP},        {"check", VALUE_BOOL},   {"mission", VALUE_STRING},
    {"materialize", VALUE_MAP},
};

static bool has(const Session *session, const char *field)
{
    return session_field(session, field).type != VALUE_NULL;
}

static bool asks_for_components(const Session *session)
{
    return has(session, "manifest") || has(session, "override") || has(session, "mission") ||
           part_is_true(session->fields, "entry") || part_is_true(session->fields, "check");
}

static void check_combination(Session *session)
{
    Lisp *lisp = &session->lisp;
    LispRole role = session->host->role;
    if (has(session, "lisp") && part_is_true(session->fields, "entry"))
        lisp_fail(lisp, FAULT_REQUEST, "send either 'lisp' or 'entry'");
    if (!has(session, "lisp") && !has(session, "manifest") && !has(session, "materialize") &&
        !part_is_true(session->fields, "entry"))
        lisp_fail(lisp, FAULT_REQUEST, "the request must be a JSON object with 'lisp'");
    if ((has(session, "materialize") && role != LISP_INSPECT) ||
        (has(session, "mission") && role != LISP_INSPECT && role != LISP_MISSION))
        lisp_fail(lisp, FAULT_REQUEST, "'mission' and 'materialize' are for POST /ptc/inspect");
    if (role == LISP_INSPECT &&
        (has(session, "context") || (has(session, "materialize") && has(session, "override"))))
        lisp_fail(lisp, FAULT_REQUEST,
                  "an inspect-only request takes no context, and materializes no override");
}

static void check_fields(Session *session)
{
    Lisp *lisp = &session->lisp;
    for (size_t i = 0; i < COUNT_OF(field_types); i++) {
        Value given = session_field(session, field_types[i].name);
        if (given.type != VALUE_NULL && given.type != field_types[i].type)
            lisp_fail(lisp, FAULT_REQUEST, "'%s' must be of type %s, not %s", field_types[i].name,
                      value_type_name((Value){.type = field_types[i].type}), value_type_name(given));
    }
    check_combination(session);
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

Term session_import_data(Session *session, Value data)
{
    if (data.type == VALUE_NULL)
        return term_of(TERM_MAP);
    firewall_filter(&(Firewall){.heap = &session->host->heap}, &data, "context");
    return convert_in(&session->lisp, data);
}

static void load_context(Session *session)
{
    if (!has(session, "context"))
        return;
    session->lisp.roots.context = session_import_data(session, session_field(session, "context"));
    map_set_c(&session->host->heap, session->fields, "context", value_null());
    session_sweep(session);
}

void session_grant_tools(Session *session, Value names)
{
    Lisp *lisp = &session->lisp;
    lisp->roots.tools = term_of(TERM_MAP);
    for (size_t i = 0; i < list_len(names); i++) {
        Term name = convert_in(lisp, list_at(names, i));
        tree_add(lisp, &lisp->roots.tools, name, term_as(TERM_TOOL, name));
    }
}

/* Otherwise they are attached when a program first names one, which most never do. */
static void load_components(Session *session)
{
    if (!environment_of(&session->lisp))
        lisp_fail(&session->lisp, FAULT_MANIFEST, "no manifest was sent, and none is installed");
    if (!has(session, "lisp"))
        map_set_c(&session->host->heap, session->fields, "lisp", attach_entry_program(session));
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
    lisp->near_keys = (NearKeys){0};
    lisp->has_defined = lisp->has_read_history = false;
    session->turn++;
}

/* Gives a function that must be called at once. It sees the definitions of earlier turns. */
static Term compile(Lisp *lisp, Str source)
{
    if (source.len > SOURCE_MAX_BYTES)
        lisp_fail_hinting(lisp, FAULT_PARSE, "pass data in the context, and read it as data/name",
                          "the program is longer than %d bytes", SOURCE_MAX_BYTES);
    for (size_t i = 0; lisp->environment && i < lisp->environment->roster.count; i++)
        lisp->environment->components[i].is_referenced = false;
    const Form *forms = read_forms_at(lisp, str_without_bom(arena_copy(&lisp->arena, source)), (Place){1, 1});
    const Function *program = check_program(lisp, forms, NULL);
    if (lisp->environment)
        environment_settle(lisp);
    return term_function(lisp, TERM_CLOSURE, program, 0);
}

static noreturn void run_turns(Session *session)
{
    for (;;) {
        Value source = session_is_replaying(session)
                           ? list_at(session_field(session, "history"), session->turn)
                           : session_field(session, "lisp");
        Term program = compile(&session->lisp, term_str(convert_in(&session->lisp, source)));
        if (!session_is_replaying(session)) {
            journal_program(session);
            journal_flush(session);
        }
        end_turn(session, lisp_apply(&session->lisp, program, NULL, 0));
    }
}

/* The C frames of the calls that `return` leaves are never gone back to; later turns run on top of them. */
static noreturn void on_return(Lisp *lisp, Term value)
{
    session_refuse_in_constant(session_of(lisp), "return");
    session_of(lisp)->has_returned = !session_is_replaying(session_of(lisp));
    end_turn(session_of(lisp), value);
    run_turns(session_of(lisp));
}

void ptc_serve(Host *host, Buf *body)
{
    static const LispHooks hooks = {on_return, session_reply_fault, session_call_tool, attach_environment};
    Session session = {.host = host,
                       .traces.budget = &host->budget,
                       .tool_log.budget = &host->budget,
                       .started_us = now_us()};
    lisp_init(&session.lisp, &host->budget, &hooks);
    host->budget.on_spent = session_reply_spent;
    read_request(&session, body);
    lisp_make_stack(&session.lisp);
    session.lisp.assumes_tools = host->role == LISP_INSPECT;
    read_signature(&session);
    load_context(&session);
    session_grant_tools(&session, host->tools);
    if (has(&session, "materialize"))
        session_reply_result(&session, materialize(&session));
    if (asks_for_components(&session))
        load_components(&session);
    run_turns(&session);
}
