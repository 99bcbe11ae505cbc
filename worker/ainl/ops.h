/*
 * The kinds of step and their fields. The source reader, the IR reader and the IR writer all follow this
 * table.
 */
#pragma once

#include "policy/catalog.h"

typedef enum {
    OP_X,
    OP_R,
    OP_SET,
    OP_J,
    OP_IF,
    OP_CALL,
    OP_LOOP,
    OP_WHILE,
    OP_ERR,
    OP_RETRY,
    OP_FILT,
    OP_SORT,
    OP_CACHE_GET,
    OP_CACHE_SET,
    OP_QUEUE_PUT,
    OP_TX,
    OP_ENF,
    OP_MEMORY_MERGE,
    OP_PERSONA_UPDATE,
    OP_GRAPH_MEMORY, /* From here on, no keyword of the source makes one. */
    OP_BRANCH,       /* The compact `if`, which chooses between steps of its own label. */
    OP_RAISE,        /* The compact `err`. */
    OP_INVALID,      /* A bad line, which fails if it is reached. */
    OP_COUNT,
} Op;

typedef enum {
    FIELD_OPERAND,   /* Goes to call.args[index]. */
    FIELD_CONDITION, /* The same. */
    FIELD_VARIABLE,  /* Goes to `out`. */
    FIELD_OUTPUT,    /* The same, written `->name`. */
    FIELD_LABEL,     /* Goes to targets[index]. */
    FIELD_NAME,      /* Goes to names[index]. */
    FIELD_GUARD,     /* The same, written `@nK`. */
    FIELD_LIMIT,     /* The same, written `limit=N`. */
} FieldKind;

typedef struct {
    const char *name; /* In IR. NULL after the last field. */
    FieldKind kind;
    uint8_t index;
    bool optional;
    const char *fallback; /* What stands for an optional field that is left out, if anything. */
    const char *choices;  /* If set, an optional field takes only one of these words. */
} Field;

/* Which operands strict mode wants to see set first. */
typedef enum { READS_NOTHING, READS_DOLLAR_NAMES, READS_NAMES } Reads;

/* What a step touches. An Err handler may use only the kinds that the label it serves does. */
typedef enum {
    KIND_NONE,
    KIND_COMPUTE,
    KIND_CALL,
    KIND_CONTROL,
    KIND_META,
    KIND_HTTP,
    KIND_QUEUE,
    KIND_SQLITE,
    KIND_FS,
    KIND_TXN,
    KIND_TOOL,
    KIND_DB_READ,
    KIND_DB_WRITE,
    KIND_MEMORY_READ,
    KIND_MEMORY_WRITE,
    KIND_CACHE_READ,
    KIND_CACHE_WRITE,
    KIND_COUNT,
} EffectKind;

enum { FIELDS_MAX = 5 };

typedef struct {
    const char *name;
    const char *usage;
    Field fields[FIELDS_MAX + 1];
    Reads reads;
    EffectTier effect; /* That of an R step depends on its verb. */
    EffectKind kind;
    const char *adapter, *verb; /* The call that it stands for, if any. */
    const char *declaration;    /* Which one strict mode wants for names[0], if any. */
} OpInfo;

extern const OpInfo ops[OP_COUNT];

/* The op that a word of the source starts, or that IR names. OP_INVALID if there is none. */
Op op_of_keyword(Str word);
Op op_of_ir_name(Str name);

/* On a header line, these words end the arguments of an R or X. */
bool op_keyword_ends_call(Str word);

uint32_t op_operand_count(Op op);

static inline bool op_guards(Op op)
{
    return op == OP_ERR || op == OP_RETRY;
}

/* Whether the step hands the rest of its label's work to other labels. */
static inline bool op_hands_over(Op op)
{
    return op == OP_IF || op == OP_LOOP || op == OP_WHILE;
}

static inline bool op_returns(Op op)
{
    return op == OP_J || op == OP_RAISE;
}
