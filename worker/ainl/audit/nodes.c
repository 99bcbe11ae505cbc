/* The audit's graph of values. Runs in the worker; a tenant's program decides its size and shape. */
#include "worker/ainl/audit/internal.h"

Node *node_new(Audit *audit)
{
    audit_work(audit, 4);
    return arena_alloc(&audit->arena, 1, sizeof(Node));
}

Node *node_of_constant(Audit *audit, Value constant)
{
    Node *node = node_new(audit);
    node->is_known = true;
    node->constant = constant;
    return node;
}

void node_link(Audit *audit, Node *from, Node *to, LinkKind kind)
{
    Link *link = arena_alloc(&audit->arena, 1, sizeof *link);
    *link = (Link){to, from->links, kind};
    from->links = link;
    audit_work(audit, 1);
}

static bool may_change(const Audit *audit, const Node *node)
{
    return audit->has_put && (!node->is_known || node->constant.type >= VALUE_LIST);
}

static Node *changes_of(Audit *audit, Node *node)
{
    return node->changes ? node->changes : (node->changes = node_new(audit));
}

void node_store(Audit *audit, Node *value, Node *container, LinkKind kind)
{
    node_link(audit, value, changes_of(audit, container), kind);
}

void node_contains(Audit *audit, Node *whole, Node *part)
{
    if (!may_change(audit, part))
        return;
    node_store(audit, changes_of(audit, part), whole, LINK_KEEPS);
    node_link(audit, part->changes, whole, LINK_KEEPS);
}

void node_share(Audit *audit, Node *one, Node *other)
{
    node_contains(audit, one, other);
    node_contains(audit, other, one);
}

/* A `put` on `merged` reaches whatever else holds `value`, but not the uses of `value` that came before. */
void node_may_be(Audit *audit, Node *merged, Node *value)
{
    node_link(audit, value, merged, LINK_KEEPS);
    merged->is_unset &= value->is_unset;
    if (may_change(audit, value))
        node_store(audit, changes_of(audit, merged), value, LINK_KEEPS);
}

Node *node_copy(Audit *audit, Node *original)
{
    Node *copy = node_new(audit);
    copy->is_known = original->is_known;
    copy->constant = original->constant;
    copy->has_members = original->has_members;
    copy->members = original->members;
    node_may_be(audit, copy, original);
    return copy;
}

/* Spells out a constant list, so that a plan or a loop can take it apart. */
static bool expand(Audit *audit, Node *list)
{
    size_t count = list_len(list->constant);
    if (list->has_members || !list->is_known || list->constant.type != VALUE_LIST ||
        (audit->members_left -= (int64_t)count) < 0)
        return list->has_members;
    list->has_members = true;
    for (size_t i = 0; i < count; i++) {
        Node *item = node_of_constant(audit, list_at(list->constant, i));
        node_link(audit, list, item, LINK_KEEPS);
        node_contains(audit, list, item);
        node_append(audit, list, item);
    }
    return true;
}

void node_append(Audit *audit, Node *list, Node *item)
{
    if (!expand(audit, list))
        return;
    Member *member = arena_alloc(&audit->arena, 1, sizeof *member);
    *member = (Member){item, list->members};
    list->members = member;
}

Node **node_members(Audit *audit, Node *list, size_t *count)
{
    *count = 0;
    if (!expand(audit, list))
        return NULL;
    for (const Member *member = list->members; member; member = member->before, ++*count)
        if (--audit->members_left < 0)
            return NULL;
    Node **nodes = arena_alloc(&audit->arena, *count + 1, sizeof(Node *));
    size_t at = *count;
    for (const Member *member = list->members; member; member = member->before)
        nodes[--at] = member->node;
    return nodes;
}
