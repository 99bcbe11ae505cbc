/* What a PTC-Lisp session may ask for. None of it is a verb of the catalog, so AINL can ask for none. */
#pragma once

#include "broker/broker.h"

typedef struct {
    Verb verb;           /* First, so that a pointer to it is a pointer to this. */
    AdapterSet adapters; /* The grant that it needs is that of the one that the call names. */
    unsigned roles;      /* A bit for each LispRole. */
    enum {
        CHARGE_NOTHING, /* It is our own bookkeeping, which no limit or policy of a request's turns off. */
        CHARGE_CALL,
        CHARGE_TOOL_CALL,
    } charge;
    void (*start)(Call *call);
} LispVerb;

/* NULL if there is none. */
const LispVerb *lisp_verb_find(const Adapter *adapter, Str name);

/* NULL unless it is a PTC-Lisp session's call of a verb that exists. */
static inline const LispVerb *lisp_verb_of(const OpenCall *open)
{
    return open->session->role ? (const LispVerb *)open->verb : NULL;
}

static inline bool call_is_charged(const OpenCall *open)
{
    return !lisp_verb_of(open) || lisp_verb_of(open)->charge != CHARGE_NOTHING;
}

/* Why the session's role may not make the call, or NULL if it may. */
const char *lisp_refusal(const OpenCall *open);

/* inspection.c */
void inspection_record(Call *call);
void inspection_runs(Call *call);
void inspection_open(Call *call);
void inspection_read(Call *call);
