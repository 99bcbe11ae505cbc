/* Operands, expressions, inline JSON and conditions. */
#pragma once

#include "worker/ainl/program.h"
#include "worker/ainl/read/token.h"

/* A bare word, which may be `$name`. */
Operand operand_of_word(Program *program, Str word);
Operand operand_of_quoted(Program *program, Str quoted);
Operand operand_of_value(Program *program, Value value);

/* False if the token's brackets hold no operand, and it is not one balanced word either. */
MUST_USE bool operand_read(Program *program, Token token, Operand *operand);

/* False if a side is not one operand, unless `forgiving`: then such a side is a word, blanks and all. */
MUST_USE bool condition_read(Program *program, Str text, bool forgiving, Operand *condition);

/* The same for source, where a condition that is one quoted string is read, forgivingly, from inside it. */
MUST_USE bool condition_read_source(Program *program, Str text, Operand *condition);

/* Arguments gather in `program->pending` until call_collect takes all that came after `mark`. */
static inline size_t call_mark(const Program *program)
{
    return program->pending.len;
}

void call_push(Program *program, Operand argument);
void call_collect(Program *program, size_t mark, Call *call);
