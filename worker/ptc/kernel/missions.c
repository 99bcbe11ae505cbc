/* Evaluating programs in missions. Runs in the workflow's worker. A model wrote the program, so the reply of
 * the worker that ran it is distrusted. */
#include "worker/ptc/kernel/missions.h"

#include "lib/json.h"
#include "lib/utf8.h"
#include "policy/firewall.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/convert.h"
#include "worker/ptc/kernel/attach.h"
#include "worker/ptc/kernel/journal.h"
#include "worker/ptc/kernel/object.h"

enum { SUMMARY_MAX_CHARACTERS = 2048, TIME_KEPT_BACK_MAX_MS = 500, DESCRIPTION_MAX_BYTES = 4000000 };

#define TURN_MAX_BYTES (CALL_MAX_BYTES - 256 * KIB) /* The rest is for its limits and the tools' names. */

typedef struct Mission {
    struct Mission *next;
    Environment *environment;
} Mission;

/* The turns that run again before its next are listed in `session->mission_turns`, under the mission's name.
 */
static const Environment *enter(Session *session, Term name)
{
    Lisp *lisp = &session->lisp;
    Str wanted = term_str(expect_type(lisp, name, IS_NAME, "a mission's name"));
    for (const Mission *mission = session->missions; mission; mission = mission->next)
        if (str_equal(mission->environment->mission, wanted))
            return mission->environment;
    if (!environment_of(lisp) || !wanted.len ||
        manifest_environment(session->manifest, wanted).type != VALUE_MAP)
        lisp_fail(lisp, session_refusal(session, FAULT_KERNEL), "there is no mission '%.*s'",
                  STR_ARG(wanted));
    Mission *mission = arena_alloc(&lisp->arena, 1, sizeof *mission);
    *mission = (Mission){session->missions, attach_load(session, wanted)};
    session->missions = mission;
    if (session->mission_turns.type == VALUE_NULL)
        session->mission_turns = value_map(&session->host->heap, 1);
    map_set(&session->host->heap, session->mission_turns, text_of(session, wanted),
            value_list(&session->host->heap, 0));
    journal_environment(session, mission->environment);
    return mission->environment;
}

/* It ends a little before the run must, so that a program which never stops is still heard of and recorded.
 */
static int64_t time_for_mission_ms(const Session *session)
{
    int64_t left_ms = max_i64(session->host->budget.deadline_ms - now_ms(), 0);
    return min_i64(manifest_limit(session->manifest, MANIFEST_EVALUATION_MS),
                   left_ms - min_i64(left_ms / 5, TIME_KEPT_BACK_MAX_MS));
}

static Value request_for(Session *session, Str name, Value source, int64_t result_max_bytes)
{
    Heap *heap = &session->host->heap;
    Value missions = value_map(heap, 1);
    Value mission = manifest_environment(session->manifest, name);
    firewall_filter(&(Firewall){.heap = heap}, &mission, "context");
    map_set(heap, missions, text_of(session, name), mission);
    Value limits = OBJECT(session, {manifest_limit_name(MANIFEST_RESULT_BYTES), value_int(result_max_bytes)});
    Value manifest = OBJECT(session, {"version", value_int(1)}, {"workflow", value_map(heap, 0)},
                            {"missions", missions}, {"limits", limits});
    return OBJECT(session, {"lisp", source}, {"manifest", manifest}, {"mission", text_of(session, name)},
                  {"override", attach_override_for(session, name)}, {"check", value_bool(false)},
                  {"repl", value_bool(true)});
}

static Value send(Session *session, Value request)
{
    Value tools = attach_mission_tools(session, value_str(part_of(request, "mission")));
    journal_flush(session);
    map_set_c(&session->host->heap, request, "limits",
              OBJECT(session, {limit_names[LIMIT_TIME_MS], value_int(time_for_mission_ms(session))}));
    return session_ask(session, "ptc_runner", "MISSION", LIST(session, request, tools));
}

static Str error_kind_in(Value answer)
{
    return value_str(part_of(part_of(part_of(answer, "value"), "error"), "kind"));
}

/* Of the ways to get no reply, only these show that nothing ran. */
static bool was_never_started(Value answer)
{
    return str_is(value_str(part_of(answer, "code")), ERR_MAX_CALLS) ||
           str_is(error_kind_in(answer), "nesting_exceeded");
}

/* A failure to get a worker is not the program's, and ends the workflow. A reply too large to pass on is. */
static Value reply_in(Session *session, Value answer)
{
    Value reply = part_of(answer, "value");
    Value problem = reply.type == VALUE_MAP ? part_of(reply, "detail") : part_of(answer, "error");
    if (problem.type != VALUE_NULL && fault_named(error_kind_in(answer)) != FAULT_MEMORY)
        lisp_fail(&session->lisp, FAULT_KERNEL, "%.*s", STR_ARG(value_str(problem)));
    return reply;
}

static Value request_for_turn(Session *session, const Evaluation *evaluation)
{
    Value turns = map_get(session->mission_turns, evaluation->environment->mission);
    Value request = request_for(session, evaluation->environment->mission, evaluation->source,
                                manifest_limit(session->manifest, MANIFEST_RESULT_BYTES));
    for (size_t i = 0; i < list_len(turns); i++) {
        Value log = part_of(list_at(turns, i), "tool_log");
        part_append(session, request, "history", part_of(list_at(turns, i), "source"));
        for (size_t entry = 0; entry < list_len(log); entry++)
            part_append(session, request, "tool_log", list_at(log, entry));
    }
    return request;
}

static bool can_be_sent(Session *session, Value request)
{
    AUTO_BUF Buf json = {.budget = &session->host->budget};
    Error err;
    return !map_find(request, STR("history")) ||
           (json_write_at_most(&json, request, JSON_NON_FINITE, TURN_MAX_BYTES, &err) &&
            json.len <= TURN_MAX_BYTES);
}

/* False if the reply leaves out a call or a result, as that of a worker that was killed does. */
static bool journal_tool_calls(Session *session, const Evaluation *evaluation, Value reply)
{
    Value tools = attach_mission_tools(session, evaluation->environment->mission);
    Value calls = part_of(reply, "traces");
    Value log = part_of(reply, "tool_log");
    bool is_whole = part_is_true(reply, "all_calls_traced");
    for (size_t i = 0; i < list_len(calls); i++) {
        Value call = list_at(calls, i);
        Value duration = part_of(call, "duration_ms");
        Value index = part_of(call, "log_index");
        bool has_result = index.type == VALUE_INT && (size_t)index.integer < list_len(log);
        Value answer = OBJECT(session, {"error", part_of(call, "error")},
                              {"value", has_result ? list_at(log, (size_t)index.integer) : value_null()});
        is_whole &= has_result || map_find(answer, STR("error"));
        if (list_has_text(tools, value_str(part_of(call, "tool"))))
            journal_tool_call(session, evaluation->number, value_str(part_of(call, "tool")),
                              part_of(call, "arguments"), answer,
                              duration.type == VALUE_FLOAT ? duration : value_null());
    }
    return is_whole;
}

/* A turn leaves only its definitions, and its result for the next three to read as `*1` to `*3`. So one that
 * defined nothing is dropped once those three have passed without reading any. */
static void remember(Session *session, const Evaluation *evaluation, Value reply)
{
    Heap *heap = &session->host->heap;
    Value turns = map_get(session->mission_turns, evaluation->environment->mission);
    Value kept = value_list(heap, list_len(turns) + 1);
    for (size_t i = 0; i < list_len(turns); i++) {
        Value turn = list_at(turns, i);
        size_t age = list_len(turns) - i;
        if (age <= HISTORY_COUNT && part_is_true(reply, "read_history"))
            map_set_c(heap, turn, "is_needed", value_bool(true));
        if (age < HISTORY_COUNT || part_is_true(turn, "is_needed"))
            kept = list_append(heap, kept, turn);
    }
    Value turn = OBJECT(session, {"source", evaluation->source}, {"tool_log", part_of(reply, "tool_log")},
                        {"is_needed", part_of(reply, "defined")});
    map_set(heap, session->mission_turns, text_of(session, evaluation->environment->mission),
            list_append(heap, kept, turn));
}

static Term summary_of(Session *session, Str text)
{
    return convert_in(&session->lisp, text_of(session, utf8_prefix(text, SUMMARY_MAX_CHARACTERS)));
}

static void put_observation(Session *session, Term *outcome, Value reply)
{
    Lisp *lisp = &session->lisp;
    AUTO_BUF Buf text = {.budget = lisp->budget};
    for (size_t i = 0; i < list_len(part_of(reply, "prints")); i++) {
        buf_add(&text, value_str(list_at(part_of(reply, "prints"), i)));
        buf_add_char(&text, '\n');
    }
    buf_add(&text, value_str(part_of(reply, "printed")));
    record_put(lisp, outcome, "observation", summary_of(session, buf_str(&text)));
    record_put(lisp, outcome, "observation-truncated?",
               term_bool(utf8_prefix(buf_str(&text), SUMMARY_MAX_CHARACTERS).len < text.len));
}

static void put_failure(Session *session, Term *outcome, const Evaluation *evaluation)
{
    Lisp *lisp = &session->lisp;
    AUTO_BUF Buf text = {.budget = lisp->budget};
    bool gave_up = strcmp(evaluation->kind, fault_name(FAULT_FAIL)) == 0;
    Str hint = gave_up ? STR("") : value_str(part_of(evaluation->error, "hint"));
    buf_add(&text, value_str(part_of(evaluation->error, "message")));
    buf_add_c(&text, hint.len ? "\nhint: " : "");
    buf_add(&text, hint);
    record_put(lisp, outcome, "kind", term_keyword(lisp, evaluation->kind));
    record_put(lisp, outcome, "message", summary_of(session, buf_str(&text)));
    record_put(lisp, outcome, "retryable?", term_bool(!gave_up));
    if (gave_up)
        record_put(lisp, outcome, "value", convert_in(lisp, part_of(evaluation->error, "value")));
}

static Term outcome_of(Session *session, const Evaluation *evaluation, Value reply)
{
    Term outcome = term_of(TERM_MAP);
    record_put(&session->lisp, &outcome, "outcome", term_keyword(&session->lisp, evaluation->outcome));
    record_put(&session->lisp, &outcome, "source-bytes", term_int(evaluation->source.len));
    if (evaluation->kind)
        put_failure(session, &outcome, evaluation);
    else if (part_is_true(reply, "returned"))
        record_put(&session->lisp, &outcome, "value", convert_in(&session->lisp, part_of(reply, "result")));
    else
        put_observation(session, &outcome, reply);
    return outcome;
}

static Term refusal(Lisp *lisp, const char *limit, int64_t value, bool is_retryable)
{
    Term outcome = term_of(TERM_MAP);
    Buf message = {.budget = lisp->budget};
    buf_printf(&message, "%s (%lld) exceeded", limit, (long long)value);
    record_put(lisp, &outcome, "outcome", term_keyword(lisp, "refused"));
    record_put(lisp, &outcome, "kind", term_keyword(lisp, limit));
    record_put(lisp, &outcome, "message", string_from(lisp, &message));
    record_put(lisp, &outcome, "retryable?", term_bool(is_retryable));
    return outcome;
}

static Term refusal_by(Session *session, ManifestLimit limit)
{
    return refusal(&session->lisp, manifest_limit_name(limit), manifest_limit(session->manifest, limit),
                   limit == MANIFEST_PROGRAM_BYTES);
}

static void read_reply(Evaluation *evaluation, Value reply)
{
    FaultKind kind = fault_named(value_str(part_of(part_of(reply, "error"), "kind")));
    bool ok = part_is_true(reply, "ok");
    evaluation->prints = part_of(reply, "prints");
    evaluation->error = part_of(reply, "error");
    evaluation->outcome = !ok ? "failed" : part_is_true(reply, "returned") ? "returned" : "continued";
    evaluation->kind = ok ? NULL : kind == FAULT_NONE ? "crash" : fault_name(kind);
}

/* The program is stored before it is sent, so that none runs unrecorded. */
static Value run_recorded(Session *session, Evaluation *evaluation, Value request)
{
    environment_mark_named(&session->lisp, evaluation->environment, value_str(evaluation->source));
    journal_evaluation_started(session, evaluation);
    session_begin_call(session);
    Value answer = send(session, request);
    if (was_never_started(answer))
        session_end_call(session);
    Value reply = reply_in(session, answer);
    read_reply(evaluation, reply);
    bool is_whole = journal_tool_calls(session, evaluation, reply);
    journal_evaluation_stopped(session, evaluation);
    if (is_whole)
        session_end_call(session);
    return reply;
}

Term mission_evaluate(Lisp *lisp, Args args)
{
    Session *session = session_of(lisp);
    Evaluation evaluation = {.environment = enter(session, args.at[0]),
                             .source = text_of(session, expect_str(lisp, args.at[1]))};
    if (evaluation.source.len > manifest_limit(session->manifest, MANIFEST_PROGRAM_BYTES))
        return refusal_by(session, MANIFEST_PROGRAM_BYTES);
    if (session->evaluations == manifest_limit(session->manifest, MANIFEST_EVALUATIONS))
        return refusal_by(session, MANIFEST_EVALUATIONS);
    Value request = request_for_turn(session, &evaluation);
    if (!can_be_sent(session, request)) {
        session_sweep(session);
        return refusal(lisp, "subordinate_history_bytes", TURN_MAX_BYTES, false);
    }
    evaluation.number = ++session->evaluations;
    Value reply = run_recorded(session, &evaluation, request);
    if (!evaluation.kind)
        remember(session, &evaluation, reply);
    Term outcome = outcome_of(session, &evaluation, reply);
    session_sweep(session);
    return outcome;
}

static Term data_keys(Session *session, Str mission)
{
    Term data =
        session_import_data(session, part_of(manifest_environment(session->manifest, mission), "data"));
    return tree_list(&session->lisp, data, TREE_KEYS);
}

Term mission_describe(Lisp *lisp, Args args)
{
    static const char program[] = "(return (filter #(= :prompt (:visibility %))"
                                  "                (map export-meta (mapcat dir (dir)))))";
    Session *session = session_of(lisp);
    Str name = enter(session, args.at[0])->mission;
    Value request = request_for(session, name, word_of(session, program), DESCRIPTION_MAX_BYTES);
    Value reply = reply_in(session, send(session, request));
    Value error = part_of(reply, "error");
    Str component = value_str(part_of(error, "component"));
    if (!part_is_true(reply, "ok"))
        lisp_fail(lisp, FAULT_KERNEL, "mission %.*s%s%.*s: %.*s", STR_ARG(name),
                  component.len ? ", component " : "", STR_ARG(component),
                  STR_ARG(value_str(part_of(error, "message"))));
    Term description = term_of(TERM_MAP);
    record_put(lisp, &description, "exports", convert_in(lisp, part_of(reply, "result")));
    record_put(lisp, &description, "tools", convert_in(lisp, attach_mission_tools(session, name)));
    record_put(lisp, &description, "data", data_keys(session, name));
    session_sweep(session);
    return description;
}
