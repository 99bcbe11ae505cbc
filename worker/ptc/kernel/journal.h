/*
 * The account of a run that has components. Its public trace is made only of ids, hashes, sizes and words of
 * ours. Source, prompts, arguments and results go to private collections, if the tenant has them, and nowhere
 * else. Unless journal_start has opened it, these do nothing. Of a turn that is replayed, only source is
 * recorded.
 */
#pragma once

#include "worker/ptc/components/environment.h"
#include "worker/ptc/session.h"

void journal_start(Session *session, Environment *environment);

/* Adds an environment's components. */
void journal_environment(Session *session, Environment *environment);

/* Evaluation 0 is the request's own program, and the others are missions'. */
typedef struct {
    int64_t number;
    const Environment *environment;
    Value source;
    const char *outcome, *kind;
    Value prints, error;
} Evaluation;

/* Once the request's own program has been checked, or has failed. Adds its history too. */
void journal_program(Session *session);

/* It refers to the components that are marked `is_referenced`. */
void journal_evaluation_started(Session *session, const Evaluation *evaluation);
void journal_evaluation_stopped(Session *session, const Evaluation *evaluation);

/* `answer` is {"value": …} or {"error": text}, as session_ask gives it. */
void journal_tool_call(Session *session, int64_t evaluation, Str tool, Value arguments, Value answer,
                       Value duration_ms);
void journal_model_exchange(Session *session, Value messages, Value answer, Value duration_ms);

/* Stores what has been added. Call it before whatever could outlast the run. */
void journal_flush(Session *session);

/* `fault` is NULL if the run gave `result`, which is JSON. Appends the reply's members about the record. */
void journal_stop(Session *session, const Fault *fault, Str result, Buf *reply);
