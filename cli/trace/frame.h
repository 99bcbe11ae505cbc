/* The variables of a recorded run as they stand at one row, and what each owes to a private one. */
#pragma once

#include "cli/trace/row.h"
#include "lib/arena.h"
#include "lib/buf.h"

enum { ORIGINS_MAX = 16 };

/* An assignment on the way from the private variable `origin`. */
typedef struct Hop {
    const struct Hop *before;
    Str origin, name;
    Site site;
} Hop;

typedef struct {
    const Hop *hops[ORIGINS_MAX]; /* The last one from each private variable that it was computed from. */
    size_t count;
    bool is_hidden;        /* It may hold a private value: always if there are hops, and sometimes without. */
    bool has_private_keys; /* Those can be dropped from a dict, but not from text that is made of it. */
} Taint;

typedef struct {
    Str name;
    size_t run; /* The one that last set it. */
    Taint taint;
    size_t family; /* The same for those that may share a dict, which `put` changes in place. Zero for a
                      scalar. */
    Value value;   /* Null unless the frame keeps values and this one may be shown. */
} Variable;

typedef struct {
    Heap *heap; /* Swept between rows, after frame_mark. */
    Arena arena;
    Buf variables, hops;
    Buf loops; /* Those that the last row was inside, outermost first. */
    Value variable_ids, hop_ids;
    size_t run; /* From 1: runs are appended to one file. */
    size_t last_family;
    size_t births; /* How often a variable that was not set has been. */
    bool keeps_values;
    bool is_truncated; /* A value had more than ORIGINS_MAX origins. It is hidden all the same. */
} Frame;

Frame frame_new(Heap *heap, bool keeps_values);
void frame_mark(const Frame *frame);
void frame_free(Frame *frame);

bool name_is_private(Str name);

static inline size_t frame_count(const Frame *frame)
{
    return frame->variables.len / sizeof(Variable);
}

/* These pointers last until a variable is added. frame_find gives NULL unless this run has set it. */
static inline Variable *frame_at(const Frame *frame, size_t index)
{
    return (Variable *)frame->variables.ptr + index;
}
const Variable *frame_find(const Frame *frame, Str name);

/* The variable as a step at `site` finds it. Its name is empty if no row has set it and it is public. */
Variable frame_read(Frame *frame, Str name, Site site);

/* Gives the variable `name` all of `assigned` but its name and run. */
void frame_assign(Frame *frame, Str name, Site site, Variable assigned);

/* `put` has stored a value in the dict that `name` holds. */
void frame_store(Frame *frame, Str name, Site site, const Taint *stored);

/* The row is inside this loop, which `depth` others enclose. False if the last row was too. */
bool frame_enter_loop(Frame *frame, size_t depth, Str item, size_t line);

/* Leaves all but the outermost `depth`. Each item's variable gets back what it held before its loop. */
void frame_leave_loops(Frame *frame, size_t depth);

/* Makes two families one, and returns it. Either may be zero. */
size_t frame_join(Frame *frame, size_t family, size_t other);

void taint_add(Frame *frame, Taint *taint, const Taint *more);
