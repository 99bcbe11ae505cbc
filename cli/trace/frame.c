/* Following private values by name. Memory grows with the program's size, not with the trajectory's length.
 */
#include "cli/trace/frame.h"

#include "lib/words.h"

typedef struct {
    size_t line;
    Variable before;
} Loop;

Frame frame_new(Heap *heap, bool keeps_values)
{
    return (Frame){.heap = heap,
                   .arena.budget = heap->budget,
                   .variables.budget = heap->budget,
                   .hops.budget = heap->budget,
                   .loops.budget = heap->budget,
                   .variable_ids = value_map(heap, 0),
                   .hop_ids = value_map(heap, 0),
                   .keeps_values = keeps_values};
}

void frame_mark(const Frame *frame)
{
    value_mark(frame->variable_ids);
    value_mark(frame->hop_ids);
    for (size_t i = 0; i < frame_count(frame); i++)
        value_mark(frame_at(frame, i)->value);
}

void frame_free(Frame *frame)
{
    arena_free(&frame->arena);
    buf_free(&frame->variables);
    buf_free(&frame->hops);
    buf_free(&frame->loops);
}

bool name_is_private(Str name)
{
    return str_starts(name, "_") &&
           !text_among(name,
                       "_ _error _call_result _loop_last _while_last _txid _auth_present _role _run_id");
}

static Variable *find_in_any_run(const Frame *frame, Str name)
{
    const Value *id = map_find(frame->variable_ids, name);
    return id ? frame_at(frame, (size_t)id->integer) : NULL;
}

const Variable *frame_find(const Frame *frame, Str name)
{
    const Variable *variable = find_in_any_run(frame, name);
    return variable && variable->run == frame->run ? variable : NULL;
}

static Variable *find_or_add(Frame *frame, Str name)
{
    Variable *known = find_in_any_run(frame, name);
    if (known)
        return known;
    map_set(frame->heap, frame->variable_ids, value_string(frame->heap, name),
            value_int((int64_t)frame_count(frame)));
    buf_add_bytes(&frame->variables, &(Variable){.name = arena_copy(&frame->arena, name)}, sizeof(Variable));
    return frame_at(frame, frame_count(frame) - 1);
}

/* A step that runs again keeps the first way that led to it, so a loop adds nothing. */
static const Hop *hop_to(Frame *frame, const Hop *before, Str name, Site site)
{
    Str origin = before ? before->origin : name;
    AUTO_BUF Buf key = {.budget = frame->heap->budget};
    buf_add_bytes(&key, (size_t[]){site.line, site.file.len, origin.len}, 3 * sizeof(size_t));
    buf_add(&key, site.file);
    buf_add(&key, origin);
    buf_add(&key, name);
    const Value *id = map_find(frame->hop_ids, buf_str(&key));
    if (id)
        return ((const Hop **)frame->hops.ptr)[id->integer];
    Hop *hop = arena_alloc(&frame->arena, 1, sizeof *hop);
    *hop = (Hop){before, origin, name, {arena_copy(&frame->arena, site.file), site.line}};
    map_set(frame->heap, frame->hop_ids, value_string(frame->heap, buf_str(&key)),
            value_int((int64_t)map_len(frame->hop_ids)));
    buf_add_bytes(&frame->hops, (const void *)&hop, sizeof(Hop *));
    return hop;
}

/* An origin is a variable's own name, of which there is one copy. */
static bool has_origin(const Taint *taint, Str origin)
{
    for (size_t i = 0; i < taint->count; i++)
        if (taint->hops[i]->origin.ptr == origin.ptr)
            return true;
    return false;
}

static void add_hop(Frame *frame, Taint *taint, const Hop *hop)
{
    taint->is_hidden = true;
    if (has_origin(taint, hop->origin))
        return;
    if (taint->count < ORIGINS_MAX)
        taint->hops[taint->count++] = hop;
    else
        frame->is_truncated = true;
}

void taint_add(Frame *frame, Taint *taint, const Taint *more)
{
    taint->is_hidden |= more->is_hidden;
    taint->has_private_keys |= more->has_private_keys;
    for (size_t i = 0; i < more->count; i++)
        add_hop(frame, taint, more->hops[i]);
}

static void taint_variable(Frame *frame, Variable *variable, Site site, const Taint *taint)
{
    for (size_t i = 0; i < taint->count; i++)
        if (!has_origin(&variable->taint, taint->hops[i]->origin))
            add_hop(frame, &variable->taint, hop_to(frame, taint->hops[i], variable->name, site));
    variable->taint.is_hidden |= taint->is_hidden;
    variable->taint.has_private_keys |= taint->has_private_keys;
}

void frame_assign(Frame *frame, Str name, Site site, Variable assigned)
{
    Variable *variable = find_or_add(frame, name);
    frame->births += variable->run != frame->run;
    *variable = (Variable){variable->name, frame->run, .family = assigned.family};
    if (name_is_private(name))
        add_hop(frame, &variable->taint, hop_to(frame, NULL, variable->name, site));
    taint_variable(frame, variable, site, &assigned.taint);
    if (frame->keeps_values && !variable->taint.is_hidden)
        variable->value = assigned.value;
}

/* Runs that overlap have their rows mixed, so what was hidden in another run stays hidden. */
Variable frame_read(Frame *frame, Str name, Site site)
{
    if (name_is_private(name) && !frame_find(frame, name))
        frame_assign(frame, name, site, (Variable){0});
    const Variable *variable = find_in_any_run(frame, name);
    if (variable && variable->run == frame->run)
        return *variable;
    return (Variable){.taint.is_hidden = variable && variable->taint.is_hidden};
}

void frame_store(Frame *frame, Str name, Site site, const Taint *stored)
{
    if (!frame_find(frame, name)) { /* It is an input. */
        Variable input = frame_read(frame, name, site);
        frame_assign(frame, name, site, input);
    }
    Variable *changed = find_or_add(frame, name);
    changed->family = changed->family ? changed->family : ++frame->last_family;
    changed->value = value_null();
    for (size_t i = 0; i < frame_count(frame) && (stored->is_hidden || stored->has_private_keys); i++)
        if (frame_at(frame, i)->family == changed->family)
            taint_variable(frame, frame_at(frame, i), site, stored);
}

static size_t loop_count(const Frame *frame)
{
    return frame->loops.len / sizeof(Loop);
}

bool frame_enter_loop(Frame *frame, size_t depth, Str item, size_t line)
{
    const Loop *loops = (const Loop *)frame->loops.ptr;
    if (depth < loop_count(frame) && loops[depth].line == line && str_equal(loops[depth].before.name, item))
        return false;
    frame_leave_loops(frame, depth);
    Loop loop = {line, *find_or_add(frame, item)};
    loop.before.value = value_null();
    buf_add_bytes(&frame->loops, &loop, sizeof loop);
    return true;
}

void frame_leave_loops(Frame *frame, size_t depth)
{
    const Loop *loops = (const Loop *)frame->loops.ptr;
    for (size_t count = loop_count(frame); count > depth; count--) {
        *find_or_add(frame, loops[count - 1].before.name) = loops[count - 1].before;
        frame->loops.len -= sizeof(Loop);
    }
}

size_t frame_join(Frame *frame, size_t family, size_t other)
{
    for (size_t i = 0; family && other && family != other && i < frame_count(frame); i++)
        if (frame_at(frame, i)->family == other)
            frame_at(frame, i)->family = family;
    return family ? family : other;
}
