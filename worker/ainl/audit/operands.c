/*
 * The nodes of operands and expressions. Runs in the worker; the reader bounds their nesting, and so this
 * recursion. Only a few cheap functions are worked out, enough to tell a program's text and a fanout's plans.
 */
#include "worker/ainl/audit/internal.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/data/text.h"

typedef Node *Rule(Audit *audit, const Call *call, Node **args);

static bool is_named(const Call *call, const char *names)
{
    return call->builtin && text_among(str_from(call->builtin->name), names);
}

static bool is_container(const Node *node)
{
    return node->constant.type >= VALUE_LIST;
}

/* Constants can share their parts exponentially, so nothing that reads the whole of a container is tried. */
static bool may_fold(Audit *audit, const Call *call, Node **args)
{
    bool is_shallow = is_named(call, "get type eq not");
    if (!is_shallow && !is_named(call, "arr obj parse concat"))
        return false;
    for (size_t i = 0; i < call->count; i++) {
        bool is_stored = is_named(call, "arr") || (is_named(call, "obj") && i % 2);
        if (!args[i]->is_known || (is_container(args[i]) && !is_stored && !(is_shallow && i == 0)))
            return false;
        audit->folded_bytes_left -= is_stored ? 0 : (int64_t)value_str(args[i]->constant).len;
    }
    return audit->folded_bytes_left > 0;
}

/* A node for the call's result, not yet linked to anything. */
static Node *result_of(Audit *audit, const Call *call, Node **args)
{
    if (!may_fold(audit, call, args))
        return node_new(audit);
    Context context = {.heap = audit->heap};
    Value *values = arena_alloc(&audit->arena, call->count + 1, sizeof *values);
    for (size_t i = 0; i < call->count; i++)
        values[i] = args[i]->constant;
    Value result = builtin_apply(&context, call->builtin, values, call->count);
    return context.failed ? node_new(audit) : node_of_constant(audit, result);
}

static Node *derive(Audit *audit, const Call *call, Node **args)
{
    bool is_list_type = is_named(call, "type") && call->count && args[0]->has_members;
    Node *result = is_list_type ? node_of_constant(audit, value_string(audit->heap, STR("list")))
                                : result_of(audit, call, args);
    for (size_t i = 0; i < call->count; i++)
        node_link(audit, args[i], result, is_named(call, "merge") ? LINK_KEEPS : LINK_EXPOSES);
    return result;
}

static Node *take_part(Audit *audit, const Call *call, Node **args)
{
    Node *part = result_of(audit, call, args);
    bool keys_are_public = true;
    for (size_t i = 1; i < call->count; i++) {
        node_link(audit, args[i], part, LINK_EXPOSES);
        keys_are_public &= call->args[i].kind == OPERAND_CONSTANT && !operand_is_private_key(&call->args[i]);
    }
    node_link(audit, args[0], part, keys_are_public ? LINK_KEEPS : LINK_EXPOSES);
    node_contains(audit, args[0], part);
    return part;
}

static void hold(Audit *audit, Node *container, Node *item, LinkKind kind)
{
    node_link(audit, item, container, kind);
    node_contains(audit, container, item);
}

/* The member is a node of its own, which a later `put` on the item reaches. */
static void hold_last(Audit *audit, Node *list, Node *item)
{
    Node *member = node_copy(audit, item);
    if (audit->step->op == OP_SET || audit->step->op == OP_X) { /* Then a path can show the list too. */
        member->step = audit->step;
        member->slot = audit->step->out;
    }
    node_share(audit, member, item);
    hold(audit, list, member, LINK_KEEPS);
    node_append(audit, list, member);
}

static Node *make_list(Audit *audit, const Call *call, Node **args)
{
    Node *list = result_of(audit, call, args);
    list->has_members = true;
    for (size_t i = 0; i < call->count; i++)
        hold_last(audit, list, args[i]);
    return list;
}

static Node *extend_list(Audit *audit, const Call *call, Node **args)
{
    (void)call;
    Node *list = node_copy(audit, args[0]);
    node_contains(audit, list, args[0]);
    hold_last(audit, list, args[1]);
    list->is_known = false;
    return list;
}

static Node *add(Audit *audit, const Call *call, Node **args)
{
    bool adds_to_nothing = call->count == 2 && args[0]->has_members && !args[0]->members;
    return adds_to_nothing ? args[1] : derive(audit, call, args);
}

static LinkKind kind_under(const Operand *key)
{
    return key->kind == OPERAND_CONSTANT && operand_is_private_key(key) ? LINK_HIDES : LINK_KEEPS;
}

static Node *make_dict(Audit *audit, const Call *call, Node **args)
{
    Node *dict = result_of(audit, call, args);
    for (size_t i = 0; i + 1 < call->count; i += 2) {
        node_link(audit, args[i], dict, LINK_EXPOSES);
        hold(audit, dict, args[i + 1], kind_under(&call->args[i]));
    }
    return dict;
}

static Node *put(Audit *audit, const Call *call, Node **args)
{
    Node *stored = node_new(audit);
    node_link(audit, args[1], stored, LINK_EXPOSES);
    hold(audit, stored, args[2], kind_under(&call->args[1]));
    stored->step = call_changed_slot(call) == SLOT_NONE ? NULL : audit->step;
    stored->slot = call_changed_slot(call);
    node_store(audit, stored, args[0], LINK_KEEPS);
    Node *dict = node_new(audit);
    node_may_be(audit, dict, args[0]);
    hold(audit, dict, stored, LINK_KEEPS);
    variable_assign(audit, call_changed_slot(call), dict);
    return stored->step && stored->slot != audit->step->out ? variable_read(audit, stored->slot) : dict;
}

static Node *choose(Audit *audit, const Call *call, Node **args)
{
    (void)call;
    Node *chosen =
        args[0]->is_known ? node_copy(audit, args[is_truthy(args[0]->constant) ? 1 : 2]) : node_new(audit);
    for (size_t i = 1; i <= 2 && !args[0]->is_known; i++)
        node_may_be(audit, chosen, args[i]);
    for (size_t i = 1; i <= 2; i++)
        if (args[i]->is_held)
            node_share(audit, chosen, args[i]);
    node_link(audit, args[0], chosen, LINK_EXPOSES);
    return chosen;
}

static Node *pass_on(Audit *audit, const Call *call, Node **args)
{
    (void)audit, (void)call;
    return args[0];
}

static const struct {
    const char *names;
    uint32_t arguments_min;
    Rule *apply;
} rules[] = {
    {"arr", 0, make_list}, {"push", 2, extend_list}, {"add", 2, add},       {"obj", 0, make_dict},
    {"put", 3, put},       {"get", 2, take_part},    {"ite if", 3, choose}, {"id echo", 1, pass_on},
};

Node *function_node(Audit *audit, const Call *call, Node **args)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (call->count >= rules[i].arguments_min && is_named(call, rules[i].names))
            return rules[i].apply(audit, call, args);
    return derive(audit, call, args);
}

Node **argument_nodes(Audit *audit, const Call *call)
{
    Node **args = arena_alloc(&audit->arena, call->count + 1, sizeof(Node *));
    for (size_t i = 0; i < call->count; i++)
        args[i] = operand_node(audit, &call->args[i]);
    return args;
}

Node *call_node(Audit *audit, const Call *call)
{
    return function_node(audit, call, argument_nodes(audit, call));
}

/* A word that no step has set could be an input if it is a name. Any other means what it says. */
static Node *word_node(Audit *audit, const Operand *word)
{
    Node *value = variable_read(audit, word->slot);
    if (word->kind == OPERAND_VARIABLE || !value->is_unset || program_is_private(audit->program, word->slot))
        return value;
    audit_work(audit, word->text.len / 16);
    Value meaning = word_value(audit->heap, map_at(audit->program->names, word->slot).key);
    bool is_name = meaning.type == VALUE_STRING && text_is_identifier(word->text);
    return is_name ? value : node_of_constant(audit, meaning);
}

Node *operand_node(Audit *audit, const Operand *operand)
{
    if (operand->kind == OPERAND_CALL)
        return call_node(audit, &operand->call);
    return operand->kind == OPERAND_CONSTANT ? node_of_constant(audit, operand->constant)
                                             : word_node(audit, operand);
}
