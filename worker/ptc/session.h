/* The request in hand, shared by the files that read it, call its tools and answer it. */
#pragma once

#include "worker/host.h"
#include "worker/ptc/lisp.h"
#include "worker/signature.h"

/* See kernel/journal.h. */
typedef struct {
    const struct Environment *environment; /* NULL unless it is open. */
    Value conversation;                    /* A root. */
    int64_t exchanges, turns;
    bool has_program, is_stopped;
} Journal;

/* See kernel/recorder.h. */
typedef struct {
    Value unsent; /* A root. */
    size_t unsent_bytes;
    Error failure; /* Why the record is incomplete, if its code is set. */
} Recorder;

typedef struct {
    Lisp lisp; /* First, so that a hook can find the session. */
    Host *host;
    Value fields;         /* The request, without its context. A root of the host's heap. */
    Signature signature;  /* `result` is NULL if there is none. */
    size_t turn;          /* The index into `history` of the program that is running. */
    size_t replayed;      /* Entries of `tool_log` that have been used. */
    size_t logged;        /* Entries of the reply's `tool_log`. */
    Buf traces, tool_log; /* JSON values between commas. */
    int64_t started_us;
    bool has_returned; /* The request's program ended with `return`. */
    bool is_calling;   /* A limit that ends the run now leaves the broker's socket in mid-message. */
    /* Calls that were begun, and of which the journal, or a mission's reply, does not yet tell in full. */
    int64_t untold;

    Value manifest, mission_turns; /* Roots. Null without components. */
    struct Mission *missions;      /* Those that have been entered. */
    int64_t evaluations;
    Journal journal;
    Recorder recorder;
} Session;

static inline Session *session_of(Lisp *lisp)
{
    return (Session *)lisp;
}

static inline Value session_field(const Session *session, const char *name)
{
    return map_get(session->fields, str_from(name));
}

static inline bool session_is_repl(const Session *session)
{
    return session_field(session, "repl").type == VALUE_BOOL && session_field(session, "repl").boolean;
}

static inline bool session_is_replaying(const Session *session)
{
    return session->turn < list_len(session_field(session, "history"));
}

/* Put these round a call and its recording: a run that ends between them leaves an incomplete record. */
static inline void session_begin_call(Session *session)
{
    session->untold += !session_is_replaying(session);
}

static inline void session_end_call(Session *session)
{
    session->untold -= !session_is_replaying(session);
}

/* The kind of a failure to reach something: `usual`, unless nothing can be reached. */
static inline FaultKind session_refusal(const Session *session, FaultKind usual)
{
    return session->host->role == LISP_INSPECT ? FAULT_INSPECT_ONLY : usual;
}

/* A map for `data/x`, without its private keys. Null gives an empty one (serve.c). */
Term session_import_data(Session *session, Value data);
void session_grant_tools(Session *session, Value names);

/* One of broker/lisp.c's verbs. Fails as host_call does (tools.c). */
MUST_USE bool session_call(Session *session, const char *adapter, const char *verb, Value args, Value *result,
                           Error *err);

/* The same for a program, so it is logged and replayed. Gives {"value": …} or {"error": text, "code": …}. */
Value session_ask(Session *session, const char *adapter, const char *verb, Value args);

/* Adds JSON to a list of such values between commas. */
void session_add_entry(Buf *list, Str entry);

/* Fails inside a component's def, which may only compute. */
void session_refuse_in_constant(Session *session, const char *what);

/* Frees the JSON values that are no longer needed (tools.c). */
void session_sweep(Session *session);

/* The evaluator's hooks (tools.c, reply.c). */
Term session_call_tool(Lisp *lisp, Str name, Term arguments);
noreturn void session_reply_fault(Lisp *lisp, const Fault *fault);
noreturn void session_reply_spent(Budget *budget);

noreturn void session_reply_result(Session *session, Term result);
