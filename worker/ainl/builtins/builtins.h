/*
 * The one table of builtins: the functions of `X` steps and expressions, and the verbs of the core adapter.
 */
#pragma once

#include "worker/ainl/data/context.h"

/* At least the row's `required` values, and the row's `variant`. */
typedef struct {
    const Value *values;
    uint32_t count;
    uint32_t variant;
} Args;

typedef Value BuiltinFunction(Context *context, Args args);

/* Where a row's name is known. */
typedef enum {
    AS_PLAIN = 1 << 0,    /* `X v name` */
    AS_PREFIXED = 1 << 1, /* `X v core.name` */
    AS_VERB = 1 << 2,     /* `R core.NAME` in any case, and `X v core.NAME` if no row above claims it. */
    AS_ALIAS = 1 << 3,    /* The same, but refused by strict mode. */
} Spelling;

/* The lazy forms have no function: the evaluator chooses which of their arguments to evaluate. */
typedef enum { FORM_EAGER, FORM_CHOICE, FORM_ALL, FORM_ANY } Form;

enum { ANY_NUMBER = UINT8_MAX };

typedef struct {
    char name[18];
    uint8_t spellings;
    uint8_t required; /* Fewer arguments fail. */
    uint8_t used;     /* More are ignored, unless this is ANY_NUMBER. */
    BuiltinFunction *function;
    uint32_t variant; /* Tells apart the rows that share a function. */
    Form form;
    EffectTier effect;
    bool impure;  /* Its result does not follow from its arguments, so a replay takes the recorded one. */
    bool numeric; /* It does not convert strings, so a quoted number is probably a slip. */
} Builtin;

/* Each gives NULL if there is no such row. */
const Builtin *builtin_function(Str name);
const Builtin *builtin_verb(Str name);
const Builtin *builtin_comparison(Str symbol); /* `==`, `<` and so on. */
const Builtin *builtin_at(size_t index);

/* No name finds these: the conditions `a=b` and `v?`, and the source of `_run_id`. */
extern const Builtin builtin_same_text, builtin_is_present, builtin_run_id;

static inline Value builtin_apply(Context *context, const Builtin *builtin, const Value *values,
                                  uint32_t count)
{
    if (count < builtin->required)
        return context_fail(context, CAUSE_INDEX, "%s needs %u argument(s), got %u", builtin->name,
                            builtin->required, count);
    return builtin->function(context, (Args){values, count, builtin->variant});
}
