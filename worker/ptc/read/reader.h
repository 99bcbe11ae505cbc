/* Source text to forms. They live in the evaluator's arena, and their names point into the source. */
#pragma once

#include "worker/ptc/lisp.h"

typedef enum {
    FORM_LITERAL,
    FORM_SYMBOL,
    FORM_LIST,
    FORM_VECTOR,
    FORM_MAP,
    FORM_SET,
    FORM_SHORT_FN, /* #(...), as a vector of parameters and a body. */
} FormKind;

typedef struct Form {
    FormKind kind;
    Place place;
    Str text;     /* As written. A symbol's name. */
    Term literal; /* Not a root: the checker keeps it before anything is collected. */
    const struct Form *items;
    size_t count;
} Form;

/* A list of the forms. `source` is valid UTF-8 that outlives them. Fails with FAULT_PARSE. */
const Form *read_forms_at(Lisp *lisp, Str source, Place start);

/* Of the comment that `text` starts with. As in Clojure, a CR alone ends one too. */
size_t reader_comment_len(Str text);

static inline bool form_is_symbol(const Form *form, const char *name)
{
    return form->kind == FORM_SYMBOL && str_is(form->text, name);
}

static inline bool form_is_keyword(const Form *form, const char *name)
{
    return form->literal.type == TERM_KEYWORD && str_is(term_str(form->literal), name);
}
