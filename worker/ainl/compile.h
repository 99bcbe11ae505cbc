/* The compiler's front door. */
#pragma once

#include "worker/ainl/program.h"

#define SOURCE_MAX_BYTES (4 * MIB)    /* The main source, and each module. */
#define EXPANSION_MAX_BYTES (8 * MIB) /* All of them together, each module as often as it is included. */
enum {
    MODULES_MAX = 1000, /* In a request, and inclusions in a program. */
    INCLUDE_DEPTH_MAX = 32,
    NESTING_MAX = 200, /* Of brackets, and of compact `if`s. */
};

/* Where includes are found, before the built-in modules. */
typedef struct {
    Value sent; /* A map from path to source, or null. */
    Value
        absent; /* Null, or a list of paths: the sender has files, and may have any other that is not sent. */
    Value (*stored)(void *owner, Str path); /* The source, or null. */
    void *owner;
} ModuleSources;

typedef struct {
    Value code; /* A string; unused if there is `ir`. */
    Value ir;   /* A map, or null. */
    ModuleSources modules;
    Value inputs; /* The frame that the run will start with, if known. It only spares warnings. */
    Str source_name;
    bool strict;
    bool strict_reachability;
    bool wants_warnings;
} CompileOptions;

/*
 * False if `program->diagnostics` holds an error. Either way the program can be printed and its policy
 * checked.
 */
bool compile(Program *program, Heap *heap, const CompileOptions *options);
