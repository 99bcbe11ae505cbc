/* The request in hand, shared by the files that read it, call its tools and answer it. */
#pragma once

#include "worker/host.h"
#include "worker/ptc/lisp.h"
#include "worker/signature.h"

typedef struct {
    Lisp lisp; /* First, so that a hook can find the session. */
    Host *host;
    Value fields;         /* The request, without its context. A root of the host's heap. */
    Signature signature;  /* `result` is NULL if there is none. */
    size_t turn;          /* The index into `history` of the program that is running. */
    size_t replayed;      /* Entries of `tool_log` that have been used. */
    Buf traces, tool_log; /* JSON values between commas. */
    int64_t started_us;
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

/* Frees the JSON values that are no longer needed (tools.c). */
void session_sweep(Session *session);

/* The evaluator's hooks (tools.c, reply.c). */
Term session_call_tool(Lisp *lisp, Str name, Term arguments);
noreturn void session_reply_fault(Lisp *lisp, const Fault *fault);
noreturn void session_reply_spent(Budget *budget);

noreturn void session_reply_result(Session *session, Term result);
