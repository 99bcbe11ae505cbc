/* What a run's trace and record say. Runs in the worker. Only `announce` makes anything public. */
#include "worker/ptc/kernel/journal.h"

#include "lib/json.h"
#include "worker/ptc/data/vector.h"
#include "worker/ptc/kernel/object.h"
#include "worker/ptc/kernel/recorder.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_writing(const Session *session)
{
    return session->journal.environment && !session_is_replaying(session);
}

void journal_flush(Session *session)
{
    if (is_writing(session))
        recorder_flush(session);
}

static void announce(Session *session, Value id, Value event)
{
    AUTO_BUF Buf json = {.budget = &session->host->budget};
    Error err;
    if (json_write(&json, event, JSON_COMPACT, &err))
        session_add_entry(&session->traces, buf_str(&json));
    recorder_add(session, COLLECTION_ACTIVITY, id, event);
}

static Value numbered(Session *session, const char *noun, int64_t number)
{
    char id[64];
    snprintf(id, sizeof id, "%s-%" PRId64, noun, number);
    return word_of(session, id);
}

static Value hash_of(Session *session, Str text)
{
    return word_of(session, sha256_of(text, STR("")).hex);
}

static Value kind_of(Session *session, const Environment *environment)
{
    return word_of(session, environment->mission.len ? "mission" : "workflow");
}

static Value mission_of(Session *session, const Environment *environment)
{
    return environment->mission.len ? text_of(session, environment->mission) : value_null();
}

static Value prelude_id(Session *session, const Environment *environment, size_t position)
{
    char id[INSPECTION_ID_MAX_BYTES];
    snprintf(id, sizeof id, "%s%.*s/%.*s", environment->mission.len ? "mission:" : "workflow",
             STR_ARG(environment->mission), STR_ARG(environment->roster.at[position].id));
    return word_of(session, id);
}

/* `read` is what analysis/read takes. */
static void relate(Session *session, Value item, const char *type, Collection collection, Value id)
{
    Value read = OBJECT(session, {"collection", word_of(session, collection_names[collection])}, {"id", id});
    part_append(session, item, "relationships",
                OBJECT(session, {"type", word_of(session, type)}, {"read", read}));
}

static Value source_item(Session *session, Value id, const Environment *environment, Value source, Value hash)
{
    return OBJECT(session, {"id", id}, {"environment", kind_of(session, environment)},
                  {"mission", mission_of(session, environment)}, {"source", source}, {"source_hash", hash},
                  {"source_bytes", value_int(source.len)},
                  {"relationships", value_list(&session->host->heap, 0)});
}

static void keep_prelude(Session *session, const Environment *environment, size_t position)
{
    const Component *component = &environment->components[position];
    Value id = prelude_id(session, environment, position);
    Value item = source_item(session, id, environment, text_of(session, component->source),
                             word_of(session, component->hash.hex));
    map_set_c(&session->host->heap, item, "component_id", text_of(session, component->member->id));
    for (size_t i = 0; i < position; i++)
        if (component->member->depends_on[i])
            relate(session, item, "dependency_prelude_source", COLLECTION_PRELUDE_SOURCES,
                   prelude_id(session, environment, i));
    recorder_add(session, COLLECTION_PRELUDE_SOURCES, id, item);
}

/* Its id, hash and the positions of its dependencies. */
static Value project(Session *session, const Environment *environment, size_t position)
{
    Component *component = &environment->components[position];
    Value projection = OBJECT(session, {"id", text_of(session, component->member->id)},
                              {"source_hash", text_of(session, component_hash(&session->lisp, component))},
                              {"dependencies", value_list(&session->host->heap, 0)});
    for (size_t i = 0; i < position; i++)
        if (component->member->depends_on[i])
            part_append(session, projection, "dependencies", value_int((int64_t)i));
    return projection;
}

static void add_environment(Session *session, const Environment *environment)
{
    Value components = value_list(&session->host->heap, environment->roster.count);
    AUTO_BUF Buf bundle = {.budget = &session->host->budget};
    Error err;
    for (size_t i = 0; i < environment->roster.count; i++) {
        components = list_append(&session->host->heap, components, project(session, environment, i));
        if (recorder_keeps(session, COLLECTION_PRELUDE_SOURCES))
            keep_prelude(session, environment, i);
    }
    if (json_write(&bundle, components, JSON_COMPACT, &err))
        announce(session, word_of(session, ""),
                 OBJECT(session, {"event", word_of(session, "components-attached")},
                        {"environment", kind_of(session, environment)},
                        {"mission", mission_of(session, environment)},
                        {"bundle_hash", hash_of(session, buf_str(&bundle))}, {"components", components}));
}

void journal_environment(Session *session, Environment *environment)
{
    if (session->journal.environment)
        add_environment(session, environment);
}

/* Each of these has been verified, so none is free text. */
static Value override_identity(Session *session)
{
    Value override = session_field(session, "override");
    Value mission = part_of(part_of(override, "target"), "mission");
    if (override.type == VALUE_NULL)
        return override;
    return OBJECT(session, {"mission", value_str(mission).len ? mission : value_null()},
                  {"component_id", part_of(override, "component_id")},
                  {"base_source_hash", part_of(override, "base_source_hash")},
                  {"source_hash", part_of(override, "source_hash")});
}

/* Takes the plain traces of the calls so far. There are some if a def's name hid a builtin from the checker.
 */
static Value take_earlier_calls(Session *session)
{
    AUTO_BUF Buf json = {.budget = &session->host->budget};
    Value calls = value_null();
    Error err;
    buf_add_char(&json, '[');
    buf_add(&json, buf_str(&session->traces));
    buf_add_char(&json, ']');
    session->untold += session->traces.len > 0; /* Their results are gone. */
    session->traces.len = 0;
    return json_read(&session->host->heap, buf_str(&json), &calls, &err) ? calls : value_null();
}

void journal_start(Session *session, Environment *environment)
{
    if (session->host->role != LISP_PROGRAM)
        return;
    Value calls = take_earlier_calls(session);
    session->journal.environment = environment;
    announce(session, word_of(session, ""),
             OBJECT(session, {"event", word_of(session, "run-started")},
                    {"run_id", word_of(session, session->host->trace_id)},
                    {"override", override_identity(session)}));
    add_environment(session, environment);
    for (size_t i = 0; i < list_len(calls); i++)
        journal_tool_call(session, 0, value_str(part_of(list_at(calls, i), "tool")),
                          part_of(list_at(calls, i), "arguments"), value_null(),
                          part_of(list_at(calls, i), "duration_ms"));
}

/* A turn is a model's answer, and the program that came of it, if one did. */
static void end_turn(Session *session, Value evaluation)
{
    Journal *journal = &session->journal;
    if (journal->turns == journal->exchanges)
        return;
    Value id = numbered(session, "turn", journal->turns = journal->exchanges);
    Value item = OBJECT(session, {"id", id});
    relate(session, item, "model_exchange", COLLECTION_MODEL_EXCHANGES,
           numbered(session, "exchange", journal->turns));
    if (evaluation.type != VALUE_NULL)
        relate(session, item, "generated_source", COLLECTION_GENERATED_SOURCES, evaluation);
    recorder_add(session, COLLECTION_TURNS, id, item);
}

static Value history_hashes(Session *session, Value history)
{
    Value hashes = list_len(history) ? value_list(&session->host->heap, list_len(history)) : value_null();
    for (size_t i = 0; i < list_len(history); i++)
        hashes = list_append(&session->host->heap, hashes, hash_of(session, value_str(list_at(history, i))));
    return hashes;
}

static void keep_history(Session *session, Value history, Value hashes)
{
    for (size_t i = 0; i < list_len(history); i++) {
        Value id = numbered(session, "history", (int64_t)i);
        recorder_add(
            session, COLLECTION_GENERATED_SOURCES, id,
            source_item(session, id, session->journal.environment, list_at(history, i), list_at(hashes, i)));
    }
}

/* A mission's program in a replayed turn is not sent, but runs again before that mission's next one. */
static void add_program(Session *session, const Evaluation *evaluation)
{
    const Environment *environment = evaluation->environment;
    Value id = numbered(session, "evaluation", evaluation->number);
    Value hash = hash_of(session, value_str(evaluation->source));
    Value item = source_item(session, id, environment, evaluation->source, hash);
    Value history = evaluation->number ? value_null() : session_field(session, "history");
    Value hashes = history_hashes(session, history);
    bool is_replayed = evaluation->number && session_is_replaying(session);
    announce(session, id,
             OBJECT(session,
                    {"event", word_of(session, is_replayed ? "evaluation-replayed" : "evaluation-started")},
                    {"evaluation_id", id}, {"environment", kind_of(session, environment)},
                    {"mission", mission_of(session, environment)}, {"source_hash", hash},
                    {"source_bytes", value_int(evaluation->source.len)}, {"history_hashes", hashes}));
    for (size_t i = 0; i < list_len(history); i++)
        relate(session, item, "history_source", COLLECTION_GENERATED_SOURCES,
               numbered(session, "history", (int64_t)i));
    for (size_t i = 0; i < environment->roster.count; i++)
        if (environment->components[i].is_referenced)
            relate(session, item, "referenced_prelude_source", COLLECTION_PRELUDE_SOURCES,
                   prelude_id(session, environment, i));
    if (session->journal.turns < session->journal.exchanges)
        relate(session, item, "producing_turn", COLLECTION_TURNS,
               numbered(session, "turn", session->journal.exchanges));
    relate(session, item, "capability_calls", COLLECTION_CAPABILITY_CALLS, id);
    relate(session, item, "execution_prints", COLLECTION_EXECUTION_PRINTS, id);
    relate(session, item, "execution_errors", COLLECTION_EXECUTION_ERRORS, id);
    recorder_add(session, COLLECTION_GENERATED_SOURCES, id, item);
    keep_history(session, history, hashes);
    end_turn(session, id);
}

void journal_evaluation_started(Session *session, const Evaluation *evaluation)
{
    if (session->journal.environment)
        add_program(session, evaluation);
}

void journal_program(Session *session)
{
    if (!session->journal.environment || session->journal.has_program)
        return;
    session->journal.has_program = true;
    session->untold++; /* It is not tried again, so a limit that ends the run here leaves a gap. */
    add_program(session,
                &(Evaluation){.environment = session->journal.environment,
                              .source = text_of(session, value_str(session_field(session, "lisp")))});
    session->untold--;
}

static void keep_about(Session *session, Collection collection, Value id, Value item)
{
    map_set_c(&session->host->heap, item, "id", id);
    relate(session, item, "generated_source", COLLECTION_GENERATED_SOURCES, id);
    recorder_add(session, collection, id, item);
}

static void add_outcome(Session *session, const Evaluation *evaluation)
{
    Value id = numbered(session, "evaluation", evaluation->number);
    if (list_len(evaluation->prints))
        keep_about(session, COLLECTION_EXECUTION_PRINTS, id, OBJECT(session, {"prints", evaluation->prints}));
    if (evaluation->kind)
        keep_about(session, COLLECTION_EXECUTION_ERRORS, id, OBJECT(session, {"error", evaluation->error}));
    announce(session, id,
             OBJECT(session, {"event", word_of(session, "evaluation-stopped")}, {"evaluation_id", id},
                    {"outcome", word_of(session, evaluation->outcome)},
                    {"kind", evaluation->kind ? word_of(session, evaluation->kind) : value_null()}));
}

void journal_evaluation_stopped(Session *session, const Evaluation *evaluation)
{
    if (is_writing(session))
        add_outcome(session, evaluation);
}

static Value outcome_of(Session *session, Value answer)
{
    return word_of(session, map_find(answer, STR("error")) ? "error" : "ok");
}

void journal_tool_call(Session *session, int64_t evaluation, Str tool, Value arguments, Value answer,
                       Value duration_ms)
{
    if (!is_writing(session))
        return;
    Value id = numbered(session, "evaluation", evaluation);
    Value name = text_of(session, tool);
    announce(session, id,
             OBJECT(session, {"event", word_of(session, "tool_call")}, {"evaluation_id", id}, {"tool", name},
                    {"outcome", outcome_of(session, answer)}, {"duration_ms", duration_ms}));
    keep_about(session, COLLECTION_CAPABILITY_CALLS, id,
               OBJECT(session, {"tool", name}, {"arguments", arguments}, {"result", part_of(answer, "value")},
                      {"error", part_of(answer, "error")}));
}

static bool same_message(Value a, Value b)
{
    return str_equal(value_str(part_of(a, "role")), value_str(part_of(b, "role"))) &&
           str_equal(value_str(part_of(a, "content")), value_str(part_of(b, "content")));
}

/* Each request repeats the conversation so far, which is kept only once. */
static size_t count_repeated(Value conversation, Value messages)
{
    for (size_t i = 0; i < list_len(conversation); i++)
        if (!same_message(list_at(conversation, i), list_at(messages, i)))
            return 0;
    return list_len(conversation);
}

void journal_model_exchange(Session *session, Value messages, Value answer, Value duration_ms)
{
    Journal *journal = &session->journal;
    Heap *heap = &session->host->heap;
    if (!is_writing(session))
        return;
    end_turn(session, value_null());
    Value id = numbered(session, "exchange", ++journal->exchanges);
    Value reply = part_of(answer, "value");
    size_t repeated = count_repeated(journal->conversation, messages);
    Value item =
        OBJECT(session, {"id", id}, {"earlier_messages", value_int((int64_t)repeated)},
               {"messages", value_list(heap, 0)}, {"response", reply}, {"error", part_of(answer, "error")});
    for (size_t i = repeated; i < list_len(messages); i++)
        part_append(session, item, "messages", list_at(messages, i));
    if (repeated)
        relate(session, item, "previous_exchange", COLLECTION_MODEL_EXCHANGES,
               numbered(session, "exchange", journal->exchanges - 1));
    relate(session, item, "turn", COLLECTION_TURNS, numbered(session, "turn", journal->exchanges));
    recorder_add(session, COLLECTION_MODEL_EXCHANGES, id, item);
    announce(session, id,
             OBJECT(session, {"event", word_of(session, "model_call")}, {"exchange_id", id},
                    {"outcome", outcome_of(session, answer)}, {"duration_ms", duration_ms}));
    journal->conversation = list_append(
        heap, messages,
        OBJECT(session, {"role", word_of(session, "assistant")}, {"content", part_of(reply, "content")}));
}

static Evaluation own_outcome(Session *session, const Fault *fault)
{
    Heap *heap = &session->host->heap;
    Term prints = session->lisp.roots.prints;
    Evaluation evaluation = {.outcome = fault ? "failed" : "returned",
                             .prints = value_list(heap, prints.len)};
    for (size_t i = 0; i < prints.len; i++) /* The converter could overflow the stack again. */
        evaluation.prints =
            list_append(heap, evaluation.prints, text_of(session, term_str(vector_at(prints, i))));
    if (fault) {
        evaluation.kind = fault_name(fault->kind);
        evaluation.error = OBJECT(session, {"kind", word_of(session, evaluation.kind)},
                                  {"message", text_of(session, fault->message)});
    }
    return evaluation;
}

static void keep_result(Session *session, Str json)
{
    Value result;
    Error err;
    if (recorder_keeps(session, COLLECTION_RUN_RESULT) &&
        json_read(&session->host->heap, json, &result, &err))
        keep_about(session, COLLECTION_RUN_RESULT, numbered(session, "evaluation", 0),
                   OBJECT(session, {"result", result}));
}

void journal_stop(Session *session, const Fault *fault, Str result, Buf *reply)
{
    Journal *journal = &session->journal;
    if (!journal->environment || journal->is_stopped)
        return;
    journal->is_stopped = true;
    Evaluation evaluation = own_outcome(session, fault);
    Value outcome = word_of(session, fault ? evaluation.kind : "ok");
    Value result_hash = fault ? value_null() : hash_of(session, result);
    journal_program(session);
    end_turn(session, value_null());
    add_outcome(session, &evaluation);
    if (!fault)
        keep_result(session, result);
    announce(session, word_of(session, ""),
             OBJECT(session, {"event", word_of(session, "run-stopped")}, {"outcome", outcome},
                    {"result_hash", result_hash}));
    recorder_close(session, fault ? evaluation.kind : "ok", reply);
}
