/* Printing a program and what was found in it. */
#pragma once

#include "worker/ainl/emit/members.h"
#include "worker/ainl/program.h"

/* edges.c: the arrows that leave a step, as IR and the drawings show them. */
typedef struct {
    const char *port;
    const Step *to_step;
    const Target *to_label; /* If `to_step` is NULL. */
} Edge;

enum { EDGES_MAX = 6 };

size_t step_edges(const Step *step, Edge edges[EDGES_MAX]);

/* The target's id. One that names no label keeps an arrow, so that it names none when it is read back. */
void emit_target(Buf *out, const char *key, const Target *target);

/* ir.c, ir_step.c. With `masked`, a step's operands are left out. */
void emit_ir(Buf *out, const char *key, const Program *program);
void emit_step(Buf *out, const char *key, const Program *program, const Step *step, bool masked);

/* hints.c: `frame_hints`. */
void emit_frame_hints(Buf *out, Program *program);

/* graph.c: plain text, not JSON. */
typedef struct Notation Notation;
const Notation *notation_find(Str name); /* "mermaid" or "dot". NULL otherwise. */
void draw_graph(Buf *out, const Program *program, const Notation *notation);

/* diagnostics.c */
void emit_diagnostics(Buf *out, const char *key, const Diagnostics *all);
void emit_diagnostic_lines(Buf *out, const char *key, const Diagnostics *all, bool errors);
void emit_position(Buf *out, Place place); /* `file`, `lineno`, `source` and columns, as far as known. */
void describe_diagnostic(Buf *text, const Diagnostic *diagnostic); /* `file:line: message (suggestion)` */
