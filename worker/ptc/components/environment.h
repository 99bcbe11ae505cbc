/*
 * The components that a program can call. Attaching reads only each one's namespace. A component is outlined
 * when one of its names is first looked up, and a definition is compiled when checked code first refers to
 * it; so all that a program can reach is checked before it runs, and the rest costs nothing. Only
 * environment_settle collects garbage.
 */
#pragma once

#include "lib/digest.h"
#include "lib/manifest.h"
#include "worker/ptc/read/outline.h"
#include "worker/ptc/read/reader.h"
#include "worker/ptc/run/node.h"
#include "worker/signature.h"

typedef struct Component Component;
typedef struct Definition Definition;

typedef enum { DEFINES_FUNCTION, DEFINES_PRIVATE, DEFINES_CONSTANT } DefinitionKind;

/* What a map after a docstring says. A part that it leaves out is empty. */
typedef struct {
    Str doc, contract, effect, visibility;
} Metadata;

/* Something that a definition's code names: another definition, or else a capability such as "tool/x". */
typedef struct Link {
    const struct Link *next;
    Definition *definition;
    Str capability;
} Link;

typedef struct Compiled {
    Definition *definition;
    Str ref; /* "shop/tax". */
    Metadata metadata;
    Signature signature;           /* `result` is NULL if there is no contract. */
    const Form *form, *parameters; /* Their literals may have been collected. */
    const Link *links;
    Function function; /* For a constant, its initialiser. */
    Term value;        /* Kept alive by the evaluator's constants. Vacant until a constant is evaluated. */
    bool is_evaluating;
    bool is_unreached; /* It is private, and no export leads to it. */
    uint32_t visit;
    struct Compiled *next;
} Compiled;

struct Definition {
    Component *component;
    DefinitionKind kind;
    Str name, text;
    Place place;
    Compiled *compiled; /* NULL until it is needed. */
};

struct Component {
    const Member *member;
    Str source;
    Sha256 hash; /* Empty until component_hash. */
    Str space;
    Metadata metadata;
    Outliner unread;
    Definition *definitions; /* Sorted by name. NULL until component_outline. */
    size_t definition_count;
    bool is_referenced; /* By the program in hand. */
};

typedef struct Environment {
    Str mission; /* Empty for the workflow. */
    Roster roster;
    Component *components; /* As the roster has them. */
    bool compiles_unreached;
    Compiled *to_compile, *to_evaluate;
    int evaluating; /* How many constants' initialisers are running. */
    uint32_t visit;
} Environment;

/* NULL if there is none. The first call has the evaluator's owner attach one. */
Environment *environment_of(Lisp *lisp);

/* From a checked manifest, which must outlive it. It reads no source. */
Environment *environment_new(Lisp *lisp, Value manifest, Str mission);

/* Makes it the evaluator's. Fails if a namespace is bad, or an export needs a tool that is not granted. */
void environment_attach(Lisp *lisp, Environment *environment);

/* For one that is not attached: sets `is_referenced` from the words of a program, which may be malformed. */
void environment_mark_named(Lisp *lisp, const Environment *environment, Str program);

/* Compiles every definition. */
void environment_check(Lisp *lisp);

/* Compiles what has been referred to, and evaluates the constants among that. */
void environment_settle(Lisp *lisp);

static inline Component *environment_end(const Environment *environment)
{
    return environment->components + environment->roster.count;
}

/* Each gives NULL if there is none. `ref` is "shop/tax", and may name a private function. */
Component *environment_component(const Environment *environment, Str id);
Component *environment_namespace(const Environment *environment, Str space);
Definition *environment_definition(Lisp *lisp, Str ref);
Definition *component_definition(Lisp *lisp, Component *component, Str name);

/* The component that the place lies in, or NULL. */
const Component *environment_component_at(const Environment *environment, Place place);

Str component_hash(Lisp *lisp, Component *component);
void component_outline(Lisp *lisp, Component *component);

/* Compiles its exports, and all that they reach. */
void component_compile_exports(Lisp *lisp, Component *component);

/* Reads an outlined form, whose second item must be a name. */
const Form *component_read_form(Lisp *lisp, Str text, Place place);

/* Takes a docstring and a map of `keys`, which are separated by spaces, off the front of [*at, end). */
void metadata_read(Lisp *lisp, const Form **at, const Form *end, const char *keys, Metadata *metadata);

/* Queues the definition for environment_settle. Its `value`, if it is a function, can be used at once. */
Compiled *definition_need(Lisp *lisp, Definition *definition);

/* Gives a constant's value, evaluating it if need be. `node->value.code` is its Compiled. */
NodeRun run_component_constant;

/* The set of capabilities that a compiled definition can reach. */
Term definition_reach(Lisp *lisp, const Definition *definition);
