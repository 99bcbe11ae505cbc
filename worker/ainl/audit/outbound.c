/*
 * The calls that leave the worker: what goes into each, and what a runner is sent with it. Runs in the
 * worker. Many calls can each see many names, so what is listed has a limit; what is followed has none.
 */
#include "worker/ainl/audit/internal.h"
#include "worker/ainl/data/text.h"

typedef struct {
    Str adapter, verb;
    Node **args;
    size_t count;
    int64_t plan;
} Outbound;

/* The index that `ids` has for the key, and `next` if the key is new. */
static size_t identify(Audit *audit, Value ids, const Buf *key, size_t next)
{
    audit_work(audit, 1 + key->len / 16);
    const Value *known = map_find(ids, buf_str(key));
    if (!known)
        map_set(audit->heap, ids, value_string(audit->heap, buf_str(key)), value_int((int64_t)next));
    return known ? (size_t)known->integer : next;
}

static void add_text(Buf *key, Str text)
{
    buf_add_bytes(key, &text.len, sizeof text.len);
    buf_add(key, text);
}

static Node *sink_for(Audit *audit, const Outbound *call)
{
    enum { NAME_MAX_BYTES = 100 };
    Str adapter = str_slice(call->adapter, 0, NAME_MAX_BYTES);
    Str verb = text_upper_ascii(&audit->arena, str_slice(call->verb, 0, NAME_MAX_BYTES));
    AUTO_BUF Buf key = {.budget = audit->heap->budget};
    buf_add_bytes(&key, (const void *)&audit->site, sizeof(Step *));
    add_text(&key, adapter);
    add_text(&key, verb);
    size_t count = audit->sinks.len / sizeof(Node *);
    size_t index = identify(audit, audit->sink_ids, &key, count);
    if (index == count) {
        Node *node = node_new(audit);
        Sink *sink = arena_alloc(&audit->arena, 1, sizeof *sink);
        *sink = (Sink){audit->site, adapter, verb};
        node->sink = sink;
        buf_add_bytes(&audit->sinks, (const void *)&node, sizeof(Node *));
    }
    return ((Node **)audit->sinks.ptr)[index];
}

static bool may_show(Audit *audit, size_t bytes)
{
    audit->shown_left -= (int64_t)bytes;
    audit->is_truncated |= audit->shown_left < 0;
    return audit->shown_left >= 0;
}

static Value constant_text(Audit *audit, const Outbound *call, size_t index)
{
    bool is_text = index < call->count && str_is(call->adapter, "ptc_runner") &&
                   call->args[index]->is_known && call->args[index]->constant.type == VALUE_STRING;
    return is_text && may_show(audit, call->args[index]->constant.len) ? call->args[index]->constant
                                                                       : value_null();
}

/* One step has an entry for each program that it may be given. */
static const Finding *finding_for(Audit *audit, const Outbound *call, const Sink *sink)
{
    const Unit *unit = audit->step->label->unit;
    Finding found = {sink, unit->is_built_in ? unit->path : STR(""), call->plan,
                     constant_text(audit, call, 0), .signature = constant_text(audit, call, 1)};
    AUTO_BUF Buf key = {.budget = audit->heap->budget};
    buf_add_bytes(&key, (const void *)&sink, sizeof(Sink *));
    buf_add_bytes(&key, &found.plan, sizeof found.plan);
    add_text(&key, value_str(found.lisp));
    add_text(&key, value_str(found.signature));
    size_t count = audit->findings.len / sizeof found;
    size_t index = identify(audit, audit->finding_ids, &key, count);
    if (index == count) {
        found.sees = value_map(audit->heap, 0);
        buf_add_bytes(&audit->findings, &found, sizeof found);
    }
    return (const Finding *)audit->findings.ptr + index;
}

static void send_frame(Audit *audit, Node *sink, Value sees)
{
    enum { BYTES_A_NAME = 32 };
    const Slot *slots = (const Slot *)audit->public_slots.ptr;
    for (size_t i = 0; i < audit->public_slots.len / sizeof *slots; i++) {
        Node *value = audit->variables[slots[i]].value;
        Value name = map_at(audit->program->names, slots[i]).key;
        if (!may_show(audit, BYTES_A_NAME + name.len)) {
            node_link(audit, audit->any_public, sink, LINK_CONTEXT);
            audit->any_public = node_copy(audit, audit->any_public); /* For the values still to come. */
            return;
        }
        if (value->is_unset)
            continue;
        map_set(audit->heap, sees, name, value_null());
        node_link(audit, value, sink, LINK_CONTEXT);
        audit->work_left++; /* This has an allowance of its own. */
    }
}

/* A fanout is noted as itself only if its plans are not known, and then any of them may go to a runner. */
static Node *note(Audit *audit, const Outbound *call)
{
    Node *sink = sink_for(audit, call);
    for (size_t i = 0; i < call->count; i++)
        node_link(audit, call->args[i], sink, LINK_EXPOSES);
    if (!text_among(call->adapter, "ptc_runner llm_query llm fanout"))
        return sink;
    Value sees = finding_for(audit, call, sink->sink)->sees;
    if (host_sends_frame(call->adapter, call->verb) || str_is(call->adapter, "fanout"))
        send_frame(audit, sink, sees);
    return sink;
}

static bool is_text(const Node *node)
{
    return node->is_known && node->constant.type == VALUE_STRING;
}

/* False if the plan does not show what it calls. */
static bool note_plan(Audit *audit, Node *plan, size_t index, Node *results)
{
    size_t count = 0;
    Node **parts = node_members(audit, plan, &count);
    if (!parts || count < 2 || !is_text(parts[0]) || !is_text(parts[1]))
        return false;
    Outbound call = {value_str(parts[0]->constant), value_str(parts[1]->constant), parts + 2, count - 2,
                     (int64_t)index};
    node_link(audit, plan, str_is(call.adapter, "core") ? results : note(audit, &call), LINK_EXPOSES);
    return true;
}

static Node *parsed(Audit *audit, Node *plans)
{
    Call parse = {builtin_verb(STR("parse")), .count = 1};
    return is_text(plans) ? function_node(audit, &parse, &plans) : plans;
}

static void note_fanout(Audit *audit, Outbound *call, Node *results)
{
    size_t count = 0;
    Node **plans = node_members(audit, parsed(audit, call->args[0]), &count);
    for (size_t i = 0; i < (plans ? count : 1); i++) {
        Node *plan = plans ? plans[i] : call->args[0];
        if (plans && note_plan(audit, plan, i, results))
            continue;
        node_link(audit, plan, results, LINK_EXPOSES);
        note(audit, &(Outbound){call->adapter, call->verb, &plan, 1, .plan = plans ? (int64_t)i : -1});
    }
}

Node *outbound_call(Audit *audit, const Step *step)
{
    Outbound call = {step->use.adapter, step->verb, argument_nodes(audit, &step->call), step->call.count, -1};
    Node *result = node_new(audit);
    if (step->op == OP_CACHE_GET) /* Its fallback stays here. */
        node_may_be(audit, result, call.args[--call.count]);
    if (audit->rehearsals)
        return result;
    if (step_fans_out(step) && call.count)
        note_fanout(audit, &call, result);
    else
        note(audit, &call);
    return result;
}
