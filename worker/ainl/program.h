/*
 * A compiled AINL program. read/ makes one from source or IR, check/ judges it, emit/ prints it and run/
 * runs it. Everything here lives in the program's arena and heap until the worker exits. Texts are slices
 * of the request wherever they can be, so the request must stay a root.
 */
#pragma once

#include "lib/arena.h"
#include "worker/ainl/builtins/builtins.h"
#include "worker/ainl/data/frame.h"
#include "worker/ainl/diagnostic.h"
#include "worker/ainl/ops.h"

typedef struct Operand Operand;
typedef struct Step Step;
typedef struct Label Label;

typedef struct {
    const Builtin *builtin; /* NULL if `name` is unknown, and for a step that applies none. */
    Operand *args;
    uint32_t count;
    Str name;
} Call;

typedef enum {
    OPERAND_WORD,     /* The variable of that name if it is set, and otherwise a literal. */
    OPERAND_VARIABLE, /* `$name` */
    OPERAND_CONSTANT, /* A quoted string, a JSON value in IR, or null for an operand that was left out. */
    OPERAND_CALL,     /* An expression, inline JSON or a comparison. */
} OperandKind;

struct Operand {
    OperandKind kind;
    Slot slot;
    Str text; /* As written. `ptr` is NULL for a constant that was not. */
    union {
        Value constant;
        Call call;
    };
};

typedef struct {
    Str name;           /* As written, perhaps with `->`. `ptr` is NULL if there is no such reference. */
    const Label *label; /* NULL if no label has that name. */
    bool is_foreign;    /* It lies outside the module that refers to it. */
} Target;

#define ERR_UNKNOWN_OP "RUNTIME_UNKNOWN_OP"
#define ERR_TOOL_DENIED "RUNTIME_TOOL_PATCH_DENY"

/* Why a step will fail if it is reached. */
typedef struct {
    const char *code; /* NULL if it will not. */
    Str message;
} Refusal;

/* A `# signature:` comment. */
typedef struct Annotation {
    Str text;
    const Line *line;
    Step *step;                /* The call that it is about. NULL if there is none. */
    const struct Shape *shape; /* NULL if the text is malformed. */
    struct Annotation *next;
} Annotation;

/* The op's row in ops.c says which of its fields go to `out`, `call.args`, `targets` and `names`. */
struct Step {
    Op op;
    Slot out;
    Call call;
    Step *next;                  /* After If, Loop and While this is followed only in steps-only mode. */
    Step *taken;                 /* Where OP_BRANCH goes if its condition holds. */
    uint32_t then_end, else_end; /* The numbers of the last steps of its two bodies. Not known in IR. */
    Refusal refusal;
    Target targets[2];
    Str names[2];
    Use use;
    Str verb;
    Step *guarded;                /* What this Err or Retry covers. */
    const Step *on_error, *retry; /* The first Err and the first Retry that cover this step. */
    const Annotation *annotation;
    Step *following; /* In the order written. */
    Label *label;
    uint32_t number; /* Its position in the label, from 1. */
    Str id;          /* `n` and that number, unless IR says otherwise. */
    const Line *line;
    Str span;
};

/* The main source, or one inclusion of a module. */
typedef struct Unit {
    const struct Unit *parent;
    Str path;
    Str prefix;     /* Of its labels' ids: `alias/`. */
    Value declared; /* Keys such as `Q jobs`. Not a root: it is for the compiler alone. */
    bool is_ir;
    bool is_built_in;
} Unit;

/* A link that the next step to be added to a label will fill. */
typedef struct Exit {
    Step **link;
    struct Exit *next;
} Exit;

struct Label {
    Str id;
    Step *entry;
    int64_t max_visits; /* In one activation. Only IR can make a cycle of steps. */
    uint32_t index;
    uint32_t step_count;
    bool falls_through; /* It always runs as in steps-only mode. */
    bool has_edges;     /* It was read from the nodes and edges of IR. */
    bool has_branches;
    bool may_run_out; /* The last label of a compact source needs no J. */
    const Unit *unit;
    Place place;
    Step *first, *last;
    Step *guardable; /* What an Err or Retry would cover if it came next. */
    Exit *exits;
};

typedef struct {
    Str path, method;
    Target target;
    Str result_name; /* Empty if none was declared. */
    Place place;
} Endpoint;

typedef struct {
    Str cron;
    Target target; /* Without a name, it is the default entry. */
    Place place;
} Schedule;

typedef struct {
    Heap *heap;
    Arena arena;
    Diagnostics diagnostics;
    Unit main;
    Str ir_version;
    Target entry;
    Buf labels;    /* Of Label pointers. */
    Buf endpoints; /* Of Endpoint. */
    Buf schedules; /* Of Schedule. */
    Annotation *annotations, *last_annotation;
    Value label_ids;        /* Id to index. */
    Value names;            /* See frame.h. */
    Value policies;         /* Name to {"constraints": {…}}. */
    Value sources;          /* Path to a list of its lines (from IR) or its text. */
    Value hints;            /* From `# frame:` comments: name to type. Not a root: no run needs it. */
    Value constants;        /* A list, to keep them alive. */
    Buf pending;            /* Operands whose call is still being read. */
    Place first_unknown_op; /* Of those outside any label of the main source. */
    bool names_run_id;
} Program;

void program_init(Program *program, Heap *heap, Str source_name);
void program_mark(const Program *program);

static inline size_t program_label_count(const Program *program)
{
    return program->labels.len / sizeof(Label *);
}

static inline Label *program_label(const Program *program, size_t index)
{
    return ((Label **)program->labels.ptr)[index];
}

static inline size_t program_endpoint_count(const Program *program)
{
    return program->endpoints.len / sizeof(Endpoint);
}

static inline Endpoint *program_endpoint(const Program *program, size_t index)
{
    return &((Endpoint *)program->endpoints.ptr)[index];
}

static inline size_t program_schedule_count(const Program *program)
{
    return program->schedules.len / sizeof(Schedule);
}

static inline Schedule *program_schedule(const Program *program, size_t index)
{
    return &((Schedule *)program->schedules.ptr)[index];
}

/* The step after `step` in the whole program, or the first if `step` is NULL. NULL at the end. */
Step *program_next_step(const Program *program, const Step *step);

/* The label whose id is `prefix` and then `id`, or NULL. */
Label *program_find_label(const Program *program, Str prefix, Str id);

/*
 * The same for a reference, which loses its `->`, and one leading `L` unless only keeping it finds a label.
 */
Label *program_follow(const Program *program, Str prefix, Str reference);

static inline bool program_lacks_entry(const Program *program)
{
    return !program->entry.label && !program_endpoint_count(program);
}

/* A sentence, with a NUL after it, for a program that lacks an entry. */
Str program_why_no_entry(Program *program);

/* A new, empty label. It replaces any that has the same id. */
Label *program_add_label(Program *program, const Unit *unit, Str id, Place place);

Slot program_slot(Program *program, Str name);
Str program_join(Program *program, Str first, Str second);

/* The engine's own variables are not private, and nor is `_`, where compact calls put unnamed results. */
bool program_is_private(const Program *program, Slot slot);

/* A word that could be a variable: an identifier, and not `true`, `false` or `null`. */
bool operand_is_bare_name(const Operand *operand);

/* Whether the operand, as a key or path, spells a private key. */
bool operand_is_private_key(const Operand *operand);

Annotation *program_annotate(Program *program, Str text, const Line *line);

Step *step_new(Program *program, Op op, const Line *line);
void label_append(Program *program, Label *label, Step *step);
void label_add_exit(Program *program, Label *label, Step **link);

/* Of several Err steps, or several Retry steps, that cover one step, the first counts. */
void step_add_guard(Step *step, const Step *guard);

/* The place of `part` if it is a slice of the step's line, and otherwise of the whole step. */
Place step_place(const Step *step, Str part);

static inline bool step_fans_out(const Step *step)
{
    return str_is(step->use.adapter, "fanout") && str_is_nocase(step->verb, "ALL");
}

static inline Str reference_name(Str reference)
{
    return str_skip(reference, str_starts(reference, "->") ? 2 : 0);
}

/* The text without its quoting. */
static inline Str operand_plain(const Operand *operand)
{
    return operand->kind == OPERAND_CONSTANT ? value_str(operand->constant) : operand->text;
}

/* The variable whose dict a `put` changes in place. SLOT_NONE for any other call. */
Slot call_changed_slot(const Call *call);

/* Visits each argument, at every depth. */
typedef void OperandVisitor(const Operand *operand, void *state);
void call_walk(const Call *call, OperandVisitor *visit, void *state);
