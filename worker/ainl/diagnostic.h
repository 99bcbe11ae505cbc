/* Places in a source, and what the compiler has to say about them. */
#pragma once

#include "lib/arena.h"
#include "lib/buf.h"
#include "lib/value.h"

typedef struct {
    Str file;
    Str text;
    uint32_t number; /* From 1. Zero if it is not known. */
} Line;

typedef struct {
    const Line *line;        /* NULL: the program as a whole. */
    Str span;                /* A slice of the line's text. Empty if the columns are not known. */
    const struct Step *step; /* May be NULL. */
} Place;

typedef enum {
    LEVEL_ERROR,
    LEVEL_STRICT,      /* An error in strict mode, and otherwise a warning. */
    LEVEL_STRICT_ONLY, /* An error in strict mode, and otherwise nothing. */
    LEVEL_WARNING,
} Level;

typedef struct {
    const char *code; /* NULL if it was not kept. */
    bool is_error;
    Str message;
    Str suggestion;
    Place place;
    Value candidates; /* A map. Its keys are the paths that a missing include was looked for at. */
} Diagnostic;

/* Of errors, and of warnings. Further ones are only counted. */
enum { DIAGNOSTICS_MAX = 500 };

typedef struct {
    Arena *arena;
    Str main_file;
    bool strict;
    bool wants_warnings;
    size_t error_count, warning_count;
    Buf found; /* Of Diagnostic. */
    Diagnostic unkept;
} Diagnostics;

/* The result is never NULL, and can be added to until the next diagnostic is made. */
PRINTF_LIKE(5, 6)
Diagnostic *diagnose(Diagnostics *all, Level level, const char *code, Place place, const char *format, ...);

PRINTF_LIKE(3, 4) void diagnostic_suggest(Diagnostics *all, Diagnostic *diagnostic, const char *format, ...);

/* Orders them by file and position, and drops the repeats that come of including a module twice. */
void diagnostics_arrange(Diagnostics *all);

static inline size_t diagnostics_count(const Diagnostics *all)
{
    return all->found.len / sizeof(Diagnostic);
}

static inline Diagnostic *diagnostics_at(const Diagnostics *all, size_t index)
{
    return &((Diagnostic *)all->found.ptr)[index];
}

/* What to show of a place. Columns count code points from 0, in the whole line. */
typedef struct {
    Str source;           /* The line, or of a very long one the part around the span. */
    size_t source_offset; /* The column at which `source` starts. */
    size_t col_start, col_end;
} Excerpt;

Excerpt place_excerpt(Place place, Budget *budget);
