/* Reading a program from IR: ours, upstream's, or made by hand. */
#pragma once

#include "worker/ainl/program.h"

/* `ir` is a map. Whatever is wrong with it becomes an error in the program's diagnostics. */
void ir_read(Program *program, Value ir);

/* ir_step.c: one step, from the `data` of a node or an item of `steps`. */
Step *ir_read_step(Program *program, Str op_name, Value data, const Line *line);

static inline Value ir_member(Value map, const char *key)
{
    return map_get(map, str_from(key));
}

/* A string or a number, as text that lasts as long as the program. `ptr` is NULL for anything else. */
Str ir_name(Program *program, Value value);
