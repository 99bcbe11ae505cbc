/* The shortest way from each private variable to each outbound call. Runs in the worker. */
#include "worker/ainl/audit/internal.h"
#include "worker/ainl/emit/members.h"

enum { FLOWS_MAX = 1000, PATH_MAX_HOPS = 100, LINKS_FOLLOWED_MAX = 5000000 };

typedef struct {
    Node *node;
    bool is_hidden;
} Position;

typedef struct {
    Audit *audit;
    Buf *out;
    Slot slot; /* Also tells this search's visits from those of others, since slot 0 is never private. */
    Buf queue; /* Of Position. */
    size_t flow_count, links_followed;
} Search;

static Visit *visit_of(Position position)
{
    return &position.node->visits[position.is_hidden];
}

static void emit_line(Buf *out, const Step *step)
{
    emit_str(out, "file", step->line->file);
    emit_int(out, "line", step->line->number);
}

void emit_sink(Buf *out, const Sink *sink)
{
    emit_str(out, "adapter", sink->adapter);
    emit_str(out, "verb", sink->verb);
    emit_line(out, sink->step);
}

/* The assignments on the way, last first. What a built-in module does within itself is left out. */
static void gather_hops(Buf *hops, Position at)
{
    const Node *later = NULL;
    for (; at.node; at = (Position){visit_of(at)->from, visit_of(at)->from_hidden}) {
        const Node *node = at.node;
        budget_work(hops->budget, 1);
        if (!node->step || node->step->label->unit->is_built_in ||
            (later && later->step == node->step && later->slot == node->slot))
            continue;
        buf_add_bytes(hops, (const void *)&node, sizeof(Node *));
        later = node;
    }
}

/* Of a long path, the start and the end are shown. */
static void emit_path(const Search *search, Position last)
{
    AUTO_BUF Buf hops = {.budget = search->out->budget};
    gather_hops(&hops, last);
    size_t count = hops.len / sizeof(Node *);
    search->audit->is_truncated |= count > PATH_MAX_HOPS;
    emit_list(search->out, "path");
    for (size_t i = 0; i < count; i++) {
        const Node *hop = ((const Node **)hops.ptr)[count - 1 - i];
        if (i >= PATH_MAX_HOPS / 2 && count - i > PATH_MAX_HOPS / 2)
            continue;
        emit_object(search->out, NULL);
        emit_line(search->out, hop->step);
        emit_str(search->out, "name", names_at(search->audit->program->names, hop->slot));
        emit_object_end(search->out);
    }
    emit_list_end(search->out);
}

static void emit_flow(Search *search, Position last, const Link *link)
{
    if (++search->flow_count > FLOWS_MAX)
        return;
    emit_object(search->out, NULL);
    emit_str(search->out, "variable", names_at(search->audit->program->names, search->slot));
    emit_sink(search->out, link->to->sink);
    emit_text(search->out, "by", link->kind == LINK_CONTEXT ? "context" : "argument");
    emit_path(search, last);
    emit_object_end(search->out);
}

static void follow(Search *search, Position from, const Link *link)
{
    Position to = {link->to, link->kind == LINK_HIDES || (from.is_hidden && link->kind == LINK_KEEPS)};
    Visit *visit = visit_of(to);
    budget_work(search->queue.budget, 1);
    search->links_followed++;
    if ((from.is_hidden && link->kind == LINK_CONTEXT) || visit->search == search->slot ||
        visit->leads_nowhere)
        return;
    *visit = (Visit){from.node, search->slot, .from_hidden = from.is_hidden};
    if (to.node->sink)
        emit_flow(search, from, link);
    else
        buf_add_bytes(&search->queue, &to, sizeof to);
}

/* What a fruitless search has seen is not searched again, so only the flows that are found cost a search. */
static void search_from(Search *search, Node *source)
{
    size_t flows_before = search->flow_count;
    search->queue.len = 0;
    buf_add_bytes(&search->queue, &(Position){source, false}, sizeof(Position));
    for (size_t i = 0; i < search->queue.len / sizeof(Position); i++) {
        Position from = ((const Position *)search->queue.ptr)[i];
        for (const Link *link = from.node->links; link; link = link->next)
            follow(search, from, link);
    }
    for (size_t i = 0; search->flow_count == flows_before && i < search->queue.len / sizeof(Position); i++)
        visit_of(((const Position *)search->queue.ptr)[i])->leads_nowhere = true;
}

/* The list is cut short only once it has something in it. */
static bool has_enough(const Search *search)
{
    return search->flow_count > FLOWS_MAX ||
           (search->flow_count && search->links_followed > LINKS_FOLLOWED_MAX);
}

void emit_flows(Buf *out, Audit *audit)
{
    Search search = {audit, out, .queue.budget = out->budget};
    emit_list(out, "flows");
    for (; search.slot < audit->result && !has_enough(&search); search.slot++)
        if (audit->variables[search.slot].source)
            search_from(&search, audit->variables[search.slot].source);
    emit_list_end(out);
    audit->is_truncated |= has_enough(&search);
    buf_free(&search.queue);
}
