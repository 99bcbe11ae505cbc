/* The replies to a PTC-Lisp request. Each ends the worker. */
#include "lib/json.h"
#include "worker/ptc/components/environment.h"
#include "worker/ptc/contract.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/data/print.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"
#include "worker/ptc/kernel/journal.h"

#include <inttypes.h>

#define ERR_LISP "PTC_ERROR" /* For the operator's log: the program's own mistake. */
#define VALUE_MAX_BYTES (PAYLOAD_MAX_BYTES / 2)
#define PRINTED_MAX_BYTES MIB

static void add_member(Buf *out, const char *name, Str text)
{
    buf_printf(out, ",\"%s\":", name);
    json_write_string(out, text);
}

static void add_list(Buf *out, const char *name, const Buf *entries)
{
    buf_printf(out, ",\"%s\":[", name);
    buf_add(out, buf_str(entries));
    buf_add_char(out, ']');
}

static void add_value(Buf *out, const char *name, Value value)
{
    Error err;
    buf_printf(out, ",\"%s\":", name);
    if (!json_write(out, value, JSON_COMPACT, &err))
        buf_add_c(out, "null");
}

static void add_place(const Lisp *lisp, Buf *out, Place place)
{
    const Component *component = environment_component_at(lisp->environment, place);
    if (place.line)
        buf_printf(out, ",\"line\":%u,\"column\":%u", place_line(place), place.column);
    else
        buf_add_c(out, ",\"line\":null,\"column\":null");
    if (component)
        add_member(out, "component", component->member->id);
}

static void add_warnings(const Lisp *lisp, Buf *out)
{
    const NearKeys *near = &lisp->near_keys;
    for (size_t i = 0; i < near->count; i++) {
        buf_add_c(out, i ? ",{\"message\":" : ",\"warnings\":[{\"message\":");
        json_write_string(out, str_from(near->at[i].advice));
        add_place(lisp, out, near->at[i].place);
        buf_add_c(out, i + 1 < near->count ? "}" : "}]");
    }
}

/* Adds what every reply has, and sends it. */
static noreturn void finish(Session *session, Buf *out, Outcome outcome, const char *code)
{
    Term prints = session_is_replaying(session) ? term_nil() : session->lisp.roots.prints;
    buf_add_c(out, ",\"prints\":[");
    for (size_t i = 0; i < prints.len; i++) {
        buf_add_c(out, i ? "," : "");
        json_write_string(out, term_str(vector_at(prints, i)));
    }
    buf_add_char(out, ']');
    if (!session_is_replaying(session))
        add_warnings(&session->lisp, out);
    add_list(out, "traces", &session->traces);
    if (list_len(session->host->withheld))
        add_value(out, "withheld", session->host->withheld);
    if (session->host->role == LISP_MISSION) {
        add_value(out, "returned", value_bool(session->has_returned));
        add_value(out, "defined", value_bool(session->lisp.has_defined));
        add_value(out, "read_history", value_bool(session->lisp.has_read_history));
        add_value(out, "all_calls_traced", value_bool(session->untold == 0));
    }
    buf_add_c(out, ",\"beam_telemetry\":{\"evaluator\":\"ainl-supervisor\"}");
    buf_printf(out,
               ",\"beam_metrics\":{\"heap_bytes\":%zu,\"reductions\":%" PRId64
               ",\"exec_time_ms\":%.3f,\"pid\":\"%s\"}}",
               session->lisp.heap.live_bytes, session->lisp.steps,
               (double)(now_us() - session->started_us) / 1000, session->host->trace_id);
    host_reply(session->host, outcome, code, buf_str(out));
}

/* Memory ran out again while a limit was being reported, so this allocates nothing. */
static noreturn void on_spent_again(Budget *budget)
{
    host_reply(session_of(budget->owner)->host, OUTCOME_INVALID, ERR_MAX_MEMORY,
               STR("{\"ok\":false,\"error\":{\"kind\":\"memory_exceeded\",\"message\":\"max_memory_bytes "
                   "exceeded\"}}"));
}

/* So that a failure can be reported in full. */
static void lift_limits(Budget *budget)
{
    *budget = (Budget){.limit_bytes = SIZE_MAX,
                       .used_bytes = budget->used_bytes,
                       .deadline_ms = INT64_MAX,
                       .on_spent = on_spent_again,
                       .owner = budget->owner};
}

void session_reply_spent(Budget *budget)
{
    Session *session = session_of(budget->owner);
    const int64_t *limits = session->host->grant.limits;
    bool is_time = budget->spent == BUDGET_NO_TIME;
    Limit limit = is_time ? LIMIT_TIME_MS : LIMIT_MEMORY_BYTES;
    lift_limits(budget);
    lisp_fail(&session->lisp, is_time ? FAULT_TIMEOUT : FAULT_MEMORY, "%s (%" PRId64 ") exceeded",
              limit_names[limit], limits[limit]);
}

/* Appends the term as JSON. If it has no such form, appends null and returns why. */
static const char *add_json(Session *session, Buf *out, Term term)
{
    Converter converter = {.lisp = &session->lisp, .heap = &session->host->heap};
    Value value = convert_out(&converter, term);
    size_t before = out->len;
    Error err;
    if (!converter.problem && !json_write_at_most(out, value, JSON_COMPACT, VALUE_MAX_BYTES, &err))
        lisp_fail_hinting(&session->lisp, FAULT_MEMORY,
                          "return a summary, or only the fields that are needed",
                          "the result is larger than %zu bytes", VALUE_MAX_BYTES);
    if (out->len == before)
        buf_add_c(out, "null");
    return converter.problem;
}

/* A mission's reply is the result of a call. */
static size_t reply_max_bytes(const Session *session)
{
    return session->host->role == LISP_MISSION ? CALL_MAX_BYTES : PAYLOAD_MAX_BYTES - 8 * MIB;
}

void session_reply_fault(Lisp *lisp, const Fault *fault)
{
    Session *session = session_of(lisp);
    Buf out = {.budget = lisp->budget};
    buf_printf(&out, "{\"ok\":false,\"error\":{\"kind\":\"%s\"", fault_name(fault->kind));
    if (fault->kind == FAULT_FAIL) {
        buf_add_c(&out, ",\"value\":");
        add_json(session, &out, fault->value);
    }
    lift_limits(lisp->budget);
    add_member(&out, "message", fault->message);
    add_place(lisp, &out, fault->place);
    if (session_is_replaying(session) && fault->place.line)
        buf_printf(&out, ",\"history_index\":%zu", session->turn);
    add_member(&out, "hint", fault->hint);
    buf_add_char(&out, '}');
    if (session->host->role == LISP_MISSION &&
        out.len + session->traces.len + session->tool_log.len <= reply_max_bytes(session))
        add_list(&out, "tool_log", &session->tool_log);
    journal_stop(session, fault, STR(""), &out);
    finish(session, &out, OUTCOME_INVALID,
           fault->kind == FAULT_TIMEOUT   ? ERR_MAX_TIME
           : fault->kind == FAULT_MEMORY  ? ERR_MAX_MEMORY
           : fault->kind == FAULT_REQUEST ? ERR_BAD_REQUEST
                                          : ERR_LISP);
}

/* A result that is not a map meets a signature of one field by being placed under it. */
static Term meet_signature(Lisp *lisp, const Shape *shape, Term result)
{
    const Shape *field = signature_only_field(shape);
    if (field && result.type != TERM_MAP)
        result = tree_of(lisp, TERM_MAP, (Term[]){term_string(lisp, field->name), result}, 2);
    contract_check(lisp, FAULT_VALIDATION, "return", shape, result);
    return result;
}

static void add_repl_members(Session *session, Buf *out, Term result)
{
    AUTO_BUF Buf printed = {.budget = out->budget};
    print_preview(&session->lisp, &printed, result, PRINTED_MAX_BYTES);
    add_member(out, "printed", buf_str(&printed));
    add_list(out, "tool_log", &session->tool_log);
}

/* An exported component is no evaluation's result. */
static void check_size(Session *session, size_t bytes)
{
    int64_t limit = manifest_limit(session->manifest, MANIFEST_RESULT_BYTES);
    if (session->lisp.environment && session_field(session, "materialize").type == VALUE_NULL &&
        (int64_t)bytes > limit)
        lisp_fail(&session->lisp, FAULT_RESULT_SIZE, "the result has %zu bytes, and %s is %" PRId64, bytes,
                  manifest_limit_name(MANIFEST_RESULT_BYTES), limit);
}

void session_reply_result(Session *session, Term result)
{
    Lisp *lisp = &session->lisp;
    Buf out = {.budget = lisp->budget};
    if (session->signature.result)
        result = meet_signature(lisp, session->signature.result, result);
    buf_add_c(&out, "{\"ok\":true,\"result\":");
    size_t start = out.len;
    const char *problem = add_json(session, &out, result);
    size_t end = out.len;
    bool is_for_workflow = session->host->role == LISP_MISSION && session->has_returned;
    check_size(session, end - start);
    if (session_is_repl(session) && !(problem && is_for_workflow))
        add_repl_members(session, &out, result);
    else if (problem)
        lisp_fail_hinting(lisp, FAULT_TYPE,
                          "end the program with data, not a def or a function; str makes text of any value",
                          "in the result, %s", problem);
    if (out.len + session->traces.len > reply_max_bytes(session))
        lisp_fail_hinting(lisp, FAULT_MEMORY, "ask tools for less in one program, or return a summary",
                          "the reply, with any tool results, is larger than %zu bytes",
                          reply_max_bytes(session));
    lift_limits(lisp->budget);
    journal_stop(session, NULL, str_slice(buf_str(&out), start, end), &out);
    finish(session, &out, OUTCOME_OK, "");
}
