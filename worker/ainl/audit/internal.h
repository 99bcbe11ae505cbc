/*
 * What the files of the audit offer each other.
 *
 * walk.c goes through the steps in the order in which they would run, taking every branch. It makes a Node
 * for each value that could arise, linked to the nodes that are made from it. A flow is then a path from a
 * private variable's node to an outbound call's.
 */
#pragma once

#include "worker/ainl/audit/audit.h"

typedef struct Node Node;

typedef enum {
    LINK_KEEPS,   /* The value goes on as it is, perhaps inside another. */
    LINK_HIDES,   /* It goes under a private key, which the firewall removes from a context. */
    LINK_EXPOSES, /* It goes through a function, which may bring out what such a key holds. */
    LINK_CONTEXT, /* It is a public variable at a call that sends the frame. */
} LinkKind;

typedef struct Link {
    Node *to;
    struct Link *next;
    LinkKind kind;
} Link;

/* A list whose length is known, from its last item back. Longer lists share the shorter ones. */
typedef struct Member {
    Node *node;
    const struct Member *before;
} Member;

/* An outbound call, as the author sees it: for one in a built-in module, `step` is what entered that. */
typedef struct {
    const Step *step;
    Str adapter, verb;
} Sink;

/* How the search in flows.c reached a node: [0] in the open, [1] under a private key. */
typedef struct {
    Node *from;
    uint32_t search;
    bool from_hidden;
    bool leads_nowhere;
} Visit;

struct Node {
    Link *links;
    Node *changes; /* Stands for what `put` may later store in this value. */
    const Sink *sink;
    const Step *step; /* That gave the value to the variable `slot`. NULL for any other node. */
    Slot slot;
    bool is_unset;
    bool is_held;     /* Some variable has had this value. */
    bool is_known;    /* Then it is `constant`. */
    bool has_members; /* Then it is a list of `members`. */
    Value constant;
    const Member *members;
    Visit visits[2];
};

typedef struct {
    Node *value;
    Node *input;    /* What it holds before any step. */
    Node *source;   /* If it is private: linked to each value that it is given. */
    Node *hub;      /* In a summary: every value that it has there. */
    size_t stamp;   /* The audit's, if the pass over the changes that is under way has met it. */
    bool is_listed; /* In `public_slots`. */
} Variable;

typedef struct {
    Slot slot;
    Node *before, *after;
} Change;

typedef struct {
    size_t summary; /* The last one that took the label in. */
    bool is_open, was_walked;
} LabelState;

/* An entry of `calls`. */
typedef struct {
    const Sink *sink;
    Str via;      /* A built-in module's path, or empty. */
    int64_t plan; /* Or -1. */
    Value lisp, signature;
    Value sees; /* A map, for its keys. */
} Finding;

typedef struct {
    Program *program;
    Heap *heap;
    Arena arena;
    Variable *variables;
    LabelState *labels;
    Slot result; /* One more variable, after the program's: what the last label returned. */
    Buf changes; /* Of Change: every one, in order. A mark is a count of them. */
    Buf public_slots;
    Node *any_public, *raised; /* Linked from each public value so far; from each `err` step. */
    size_t stamp;
    bool has_put;

    const Step *step; /* In hand. */
    const Step *site; /* The last one outside the built-in modules. */
    size_t depth;
    size_t rehearsals; /* Passes under way that only learn which variables a loop changes. */
    size_t summaries;
    bool in_summary;
    bool is_flat; /* In a summary, and not in a built-in module. */
    size_t flushed;

    Value sink_ids, finding_ids; /* Maps to indexes. */
    Buf sinks;                   /* Of Node pointers. */
    Buf findings;                /* Of Finding. */

    int64_t work_left; /* When it is gone, the walk is given up for a summary of the whole program. */
    int64_t members_left, folded_bytes_left, shown_left; /* When one is gone, less is known or shown. */
    bool is_truncated;
} Audit;

static inline void audit_work(Audit *audit, size_t units)
{
    audit->work_left -= (int64_t)units;
    budget_work(audit->heap->budget, units);
}

/* nodes.c */
Node *node_new(Audit *audit);
Node *node_of_constant(Audit *audit, Value constant);
Node *node_copy(Audit *audit, Node *original); /* The same value, and all that is known of it. */
void node_link(Audit *audit, Node *from, Node *to, LinkKind kind);
void node_may_be(Audit *audit, Node *merged, Node *value);
void node_contains(Audit *audit, Node *whole, Node *part); /* A `put` on the part changes the whole. */
void node_share(Audit *audit, Node *one, Node *other);     /* One on either changes both. */
void node_store(Audit *audit, Node *value, Node *container, LinkKind kind);
void node_append(Audit *audit, Node *list, Node *item);
Node **node_members(Audit *audit, Node *list, size_t *count); /* In order. NULL if they are not known. */

/* variables.c */
void variables_init(Audit *audit, Value inputs);
Node *variable_read(Audit *audit, Slot slot);
void variable_assign(Audit *audit, Slot slot, Node *value); /* As the step in hand does. */
void variable_set(Audit *audit, Slot slot, Node *value);    /* Without showing in a flow's path. */

static inline size_t variables_mark(const Audit *audit)
{
    return audit->changes.len / sizeof(Change);
}

/* Each variable has its value at the mark; that or its present one; or any that it has had since. */
void variables_rewind(Audit *audit, size_t mark);
void variables_join(Audit *audit, size_t mark);
void variables_blur(Audit *audit, size_t mark);

/* The values given between the marks may also be what their variables hold now: a loop has gone round. */
void variables_close_loop(Audit *audit, size_t from, size_t to);

/* In a summary: gives a variable its hub, and puts every variable back to its hub. */
void variable_open_hub(Audit *audit, Slot slot);
void variables_flush(Audit *audit);
void variables_close_hubs(Audit *audit, size_t from, size_t to); /* Those opened between the marks. */

/* operands.c */
Node *operand_node(Audit *audit, const Operand *operand);
Node **argument_nodes(Audit *audit, const Call *call);
Node *function_node(Audit *audit, const Call *call, Node **args);
Node *call_node(Audit *audit, const Call *call);

/* outbound.c: notes the call that the step makes, and gives its result. */
Node *outbound_call(Audit *audit, const Step *step);

/* walk.c. False if it was given up. */
bool walk_in_order(Audit *audit);
void walk_as_summary(Audit *audit);

/* flows.c */
void emit_sink(Buf *out, const Sink *sink);
void emit_flows(Buf *out, Audit *audit);
