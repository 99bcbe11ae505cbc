/*
 * What each variable holds at the step in hand. Runs in the worker, on a tenant's program.
 *
 * There is one frame, and a log of its changes that only grows. Going back for another branch, or joining
 * two, reads the log from a mark, so it costs what the branches changed and not the size of the frame.
 */
#include "worker/ainl/audit/internal.h"

static Change change_at(const Audit *audit, size_t index)
{
    return ((const Change *)audit->changes.ptr)[index];
}

static void note_private(Audit *audit, Slot slot, Node *value)
{
    Variable *variable = &audit->variables[slot];
    if (!program_is_private(audit->program, slot))
        return;
    variable->source = variable->source ? variable->source : node_new(audit);
    node_link(audit, variable->source, value, LINK_KEEPS);
    value->has_members = false; /* They would not show that they came by way of this variable. */
    value->members = NULL;
}

static void take_value(Audit *audit, Slot slot, Node *value)
{
    Variable *variable = &audit->variables[slot];
    variable->value = value;
    value->is_held = true;
    if (slot == audit->result || value->is_unset || str_starts(names_at(audit->program->names, slot), "_"))
        return;
    node_link(audit, value, audit->any_public, LINK_KEEPS);
    if (!variable->is_listed)
        buf_add_bytes(&audit->public_slots, &slot, sizeof slot);
    variable->is_listed = true;
}

void variables_init(Audit *audit, Value inputs)
{
    Value names = audit->program->names;
    audit->result = (Slot)map_len(names);
    audit->variables = arena_alloc(&audit->arena, map_len(names) + 1, sizeof(Variable));
    audit->variables[audit->result].value = node_new(audit);
    for (Slot slot = 0; slot < audit->result; slot++) {
        Node *input = audit->variables[slot].input = node_new(audit);
        input->slot = slot;
        input->is_unset = !map_find(inputs, names_at(names, slot));
        note_private(audit, slot, input);
        take_value(audit, slot, input);
    }
}

/* An input has no step that sets it, so a flow from one starts where it is first read. */
Node *variable_read(Audit *audit, Slot slot)
{
    Variable *variable = &audit->variables[slot];
    if (variable->source && !variable->input->step)
        variable->input->step = audit->site;
    return variable->value;
}

static void replace(Audit *audit, Slot slot, Node *value)
{
    Variable *variable = &audit->variables[slot];
    audit_work(audit, 1);
    if (variable->value == value)
        return;
    buf_add_bytes(&audit->changes, &(Change){slot, variable->value, value}, sizeof(Change));
    take_value(audit, slot, value);
}

void variable_set(Audit *audit, Slot slot, Node *value)
{
    replace(audit, slot, value);
    if (audit->variables[slot].hub)
        node_may_be(audit, audit->variables[slot].hub, value);
}

void variable_assign(Audit *audit, Slot slot, Node *value)
{
    if (slot == SLOT_NONE)
        return;
    Node *assigned = node_copy(audit, value);
    assigned->step = audit->step;
    assigned->slot = slot;
    if (value->is_held)
        node_share(audit, assigned, value);
    note_private(audit, slot, assigned);
    variable_set(audit, slot, assigned);
}

void variable_open_hub(Audit *audit, Slot slot)
{
    if (slot == SLOT_NONE || audit->variables[slot].hub)
        return;
    Node *before = audit->variables[slot].value;
    Node *hub = audit->variables[slot].hub = node_new(audit);
    node_may_be(audit, hub, before);
    replace(audit, slot, hub);
}

void variables_close_hubs(Audit *audit, size_t from, size_t to)
{
    for (; from < to; from++)
        audit->variables[change_at(audit, from).slot].hub = NULL;
}

void variables_flush(Audit *audit)
{
    for (size_t end = variables_mark(audit); audit->flushed < end; audit->flushed++) {
        Slot slot = change_at(audit, audit->flushed).slot;
        if (audit->variables[slot].hub)
            replace(audit, slot, audit->variables[slot].hub);
    }
    audit->flushed = variables_mark(audit);
}

typedef void Revisit(Audit *audit, Change change, bool is_first);

/* A summary keeps no branches apart, so there all three come to the same. */
static void revisit(Audit *audit, size_t mark, Revisit *apply)
{
    if (audit->is_flat) {
        variables_flush(audit);
        return;
    }
    audit->stamp++;
    for (size_t end = variables_mark(audit); mark < end && audit->work_left > 0; mark++) {
        Variable *variable = &audit->variables[change_at(audit, mark).slot];
        bool is_first = variable->stamp != audit->stamp;
        variable->stamp = audit->stamp;
        apply(audit, change_at(audit, mark), is_first);
        audit_work(audit, 1);
    }
}

static void rewind_one(Audit *audit, Change change, bool is_first)
{
    if (is_first)
        replace(audit, change.slot, change.before);
}

static void blur_one(Audit *audit, Change change, bool is_first)
{
    Variable *variable = &audit->variables[change.slot];
    if (is_first) {
        Node *merged = node_new(audit);
        merged->is_unset = true;
        node_may_be(audit, merged, variable->value);
        replace(audit, change.slot, merged);
    }
    node_may_be(audit, variable->value, change.before);
}

static void join_one(Audit *audit, Change change, bool is_first)
{
    if (is_first && change.before != audit->variables[change.slot].value)
        blur_one(audit, change, true);
}

void variables_rewind(Audit *audit, size_t mark)
{
    revisit(audit, mark, rewind_one);
}

void variables_join(Audit *audit, size_t mark)
{
    revisit(audit, mark, join_one);
}

void variables_blur(Audit *audit, size_t mark)
{
    revisit(audit, mark, blur_one);
}

void variables_close_loop(Audit *audit, size_t from, size_t to)
{
    for (; from < to; from++)
        node_may_be(audit, change_at(audit, from).after, audit->variables[change_at(audit, from).slot].value);
}
