/* The state of reading one source, and the parts of the reader that share it. */
#pragma once

#include "worker/ainl/read/operand.h"
#include "worker/ainl/read/shelves.h"

/* What all the sources of one program share. */
typedef struct {
    Shelves shelves;
    Value endpoints; /* Method and path to index. */
    size_t bytes_read;
    size_t inclusions;
} Loader;

typedef struct {
    Program *program;
    Diagnostics *diagnostics;
    Loader *loader;
    Unit *unit;
    const Line *line;
    Str rest;               /* What is left of the line, without its comment. */
    bool on_header;         /* Several steps may share a label's header line. */
    Label *label;           /* The open one, or NULL. */
    bool closed;            /* A declaration has come since the label's last step. */
    Annotation *annotation; /* One that no step has come after yet. */
    Label *strays;          /* `_anon`, if steps outside any label have gone there. */
    bool has_header, has_entry, has_exit;
    Buf open_ifs; /* See compact.c. */
} Reader;

static inline Place reader_place(const Reader *reader, Str span)
{
    return (Place){reader->line, span, NULL};
}

static inline Token reader_peek(const Reader *reader)
{
    Str rest = reader->rest;
    return token_next(&rest, "");
}

/* source.c */
void source_read_main(Program *program, Value code, const ModuleSources *modules);
void source_read(Reader *reader, Value text);
void reader_read_statement(Reader *reader);
void reader_add_step(Reader *reader, Step *step);

/* step.c. step_complete reads the step's fields from `first_field` on, and adds it to the open label. */
Step *step_begin(Reader *reader, Op op, Str first_word);
void step_complete(Reader *reader, Step *step, size_t first_field);

/*
 * Makes a step a bad line: an error in strict mode, and otherwise a warning and a failure if it is reached.
 */
PRINTF_LIKE(5, 6)
Diagnostic *step_spoil(Reader *reader, Step *step, const char *code, Str span, const char *format, ...);

/* declaration.c. False if `word` starts no declaration. */
bool declaration_read(Reader *reader, Str word);
void schedule_declare(Reader *reader, Str cron, Str label, Place place); /* `label.ptr` may be NULL. */

/* include.c */
void include_read(Reader *reader, Str keyword);

/* compact.c */
bool compact_starts(Str code);
void compact_read_header(Reader *reader);
void compact_read_line(Reader *reader);
void compact_finish(Reader *reader);
