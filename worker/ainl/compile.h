/* The compiler's front door. */
#pragma once

#include "worker/ainl/program.h"
#include "worker/ainl/read/shelves.h"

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
