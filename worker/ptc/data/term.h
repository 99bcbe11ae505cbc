/*
 * PTC-Lisp's values. A zeroed Term is nil. No value ever changes, as far as a program can tell.
 * Every text is valid UTF-8, which PCRE2 relies on: convert.c repairs what comes in, and nothing cuts a code
 * point.
 */
#pragma once

#include "lib/heap.h"
#include "lib/str.h"

typedef struct Lisp Lisp;

typedef enum {
    TERM_NIL,
    TERM_FALSE,
    TERM_TRUE,
    TERM_INT,
    TERM_FLOAT,
    TERM_LOCAL_DATE, /* `integer` days since 1970. */
    TERM_INSTANT,    /* These three: `integer` seconds, and `len` nanoseconds more. */
    TERM_DURATION,
    TERM_DATE,
    TERM_BUILTIN,
    TERM_CODE,   /* The first item of a closure or a combination. Like the next two, no program sees it. */
    TERM_VACANT, /* An unused slot. */
    TERM_JUMP,   /* On its way out to the loop that it repeats or ends. */

    /* These point to Bytes, or to NULL when `len` is 0. */
    TERM_BIG, /* An integer beyond 64 bits, and never a smaller one. */
    TERM_STRING,
    TERM_KEYWORD,
    TERM_SYMBOL,
    TERM_VAR, /* What `def` gives. */
    TERM_REGEX,
    TERM_TOOL,

    /* These point to a Block. An empty collection may point to NULL. */
    TERM_VECTOR,
    TERM_MAP,
    TERM_SET,
    TERM_CLOSURE,     /* Its code, then the values that it captured. `len` is its serial number. */
    TERM_COMBINATION, /* The same for what comp, partial and the like make. */
    TERM_ENDLESS,     /* A recipe for items without end, which only `take` and its kin can follow. */
    TERM_REDUCED,
    TERM_NODE, /* A part of a collection. */
} TermType;

/* Sets of types. */
enum {
    IS_NIL = 1 << TERM_NIL,
    IS_FALSE = 1 << TERM_FALSE,
    IS_TRUE = 1 << TERM_TRUE,
    IS_FLOAT = 1 << TERM_FLOAT,
    IS_STRING = 1 << TERM_STRING,
    IS_KEYWORD = 1 << TERM_KEYWORD,
    IS_REGEX = 1 << TERM_REGEX,
    IS_VECTOR = 1 << TERM_VECTOR,
    IS_MAP = 1 << TERM_MAP,
    IS_SET = 1 << TERM_SET,
    IS_BOOLEAN = IS_FALSE | IS_TRUE,
    IS_INTEGER = 1 << TERM_INT | 1 << TERM_BIG,
    IS_NUMBER = IS_INTEGER | IS_FLOAT,
    IS_NAME = IS_STRING | IS_KEYWORD,
    IS_TEXT = IS_NAME | IS_REGEX | 1 << TERM_SYMBOL | 1 << TERM_VAR | 1 << TERM_TOOL,
    IS_TIME = 1 << TERM_LOCAL_DATE | 1 << TERM_INSTANT | 1 << TERM_DURATION | 1 << TERM_DATE,
    IS_FUNCTION = 1 << TERM_BUILTIN | 1 << TERM_CLOSURE | 1 << TERM_COMBINATION | 1 << TERM_TOOL,
    IS_CALLABLE = IS_FUNCTION | IS_KEYWORD | IS_MAP | IS_SET,
    IS_COLLECTION = IS_VECTOR | IS_MAP | IS_SET,
    IS_ORDERED = IS_NIL | IS_VECTOR | IS_STRING,
    IS_SEQUENCE = IS_ORDERED | IS_MAP | IS_SET,
};

typedef struct Term {
    TermType type;
    uint32_t len; /* Bytes of a text; members of a collection. */
    union {
        int64_t integer;
        double real;
        const struct Builtin *builtin;
        const void *code;
        Object *object;
        struct Bytes *bytes;
        struct Block *block;
    };
} Term;

enum { KIND_BYTES, KIND_BLOCK, KIND_SLICE };

/* Several texts may be prefixes of one store. Appending to the longest fills spare room in place. */
typedef struct Bytes {
    Object object;
    uint32_t used, capacity;
    char at[];
} Bytes;

/* Everything that holds values is one of these, so the collector knows no other layout. */
typedef struct Block {
    Object object;
    uint32_t count;
    uint16_t room;  /* In a map's node: how many items fit. */
    uint16_t level; /* In a collection's node: 0 for a leaf. */
    Term items[];
} Block;

static inline bool term_is(Term term, int types)
{
    return types >> term.type & 1;
}

static inline bool term_truthy(Term term)
{
    return term.type > TERM_FALSE;
}

/* The value of a type that has only one, or the empty text or collection. */
static inline Term term_of(TermType type)
{
    return (Term){.type = type};
}

static inline Term term_nil(void)
{
    return term_of(TERM_NIL);
}

static inline Term term_bool(bool truth)
{
    return term_of(truth ? TERM_TRUE : TERM_FALSE);
}

static inline Term term_int(int64_t integer)
{
    return (Term){.type = TERM_INT, .integer = integer};
}

static inline Term term_float(double real)
{
    return (Term){.type = TERM_FLOAT, .real = real};
}

static inline Term term_node(Block *node)
{
    return (Term){.type = TERM_NODE, .block = node};
}

/* The same text as another of the text types. */
static inline Term term_as(TermType type, Term text)
{
    text.type = type;
    return text;
}

static inline Str term_str(Term text)
{
    return text.len ? (Str){text.bytes->at, text.len} : STR("");
}

/* A block of `count` items, which the caller fills before the next collection. */
Block *block_new(Lisp *lisp, size_t count);

/* A value of one of the Block types that is not a collection. */
Term term_holding(Lisp *lisp, TermType type, const Term *items, size_t count);

/* A closure or a combination, with room for `count` values that the caller fills in. */
Term term_function(Lisp *lisp, TermType type, const void *code, size_t count);

/* An empty store. */
Bytes *bytes_new(Lisp *lisp, size_t capacity);

Term term_text(Lisp *lisp, TermType type, Str text);
Term term_string(Lisp *lisp, Str text);
Term term_keyword(Lisp *lisp, const char *name);

/* "vector", "number" and so on. */
const char *term_type_name(Term term);
