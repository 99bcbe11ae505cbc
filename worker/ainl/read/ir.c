/*
 * The labels, edges and settings of IR. Runs in the worker; nothing in the IR is trusted to be well formed.
 */
#include "worker/ainl/read/ir.h"

#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/text.h"

/* A label whose edges make a cycle may visit this many nodes in one activation. */
enum { CYCLE_VISITS_MAX = 100000 };

typedef struct {
    Step *step;
    Step *by_next, *by_other; /* Its last edge to a node by the port `next`, and by any other. */
    uint32_t next_count, other_count;
} Node;

typedef struct {
    Program *program;
    Label *label;
    Value allowed_adapters; /* A map. If it has keys, an R step may name no other. */
    Value node_ids;         /* Id to index. */
    Node *nodes;
} LabelReader;

static void complain(const LabelReader *reader, const char *problem, Str name)
{
    diagnose(&reader->program->diagnostics, LEVEL_ERROR, "AINL_BAD_IR", (Place){0}, "label `%.*s` %s `%.*s`",
             STR_ARG(reader->label->id), problem, STR_ARG(name));
}

/* Upstream's IR has the lines of the main source only, so a module's step gets no text. */
static const Line *line_of(const LabelReader *reader, Value data)
{
    Program *program = reader->program;
    Value file = ir_member(data, "file");
    Value number = ir_member(data, "lineno");
    Line *line = arena_alloc(&program->arena, 1, sizeof *line);
    line->file = file.type == VALUE_STRING ? value_str(file) : program->main.path;
    line->number =
        number.type == VALUE_INT && number.integer > 0 ? (uint32_t)min_i64(number.integer, INT32_MAX) : 0;
    bool is_known = file.type == VALUE_STRING || !memchr(reader->label->id.ptr, '/', reader->label->id.len);
    line->text = value_str(
        list_at(map_get(program->sources, line->file), is_known ? line->number - (size_t)1 : SIZE_MAX));
    return line;
}

static void check_tool_surface(const LabelReader *reader, Step *step)
{
    Str rest = step->names[0];
    Str adapter = str_cut(&rest, '.');
    if (step->op == OP_R && map_len(reader->allowed_adapters) && !map_find(reader->allowed_adapters, adapter))
        step->refusal = (Refusal){ERR_TOOL_DENIED, STR("the IR's tool_surface does not allow this adapter")};
}

static Step *add_step(const LabelReader *reader, Value data, Value fallback_op)
{
    Value op = ir_member(data, "op");
    Step *step =
        ir_read_step(reader->program, value_str(op.len ? op : fallback_op), data, line_of(reader, data));
    check_tool_surface(reader, step);
    label_append(reader->program, reader->label, step);
    budget_work(reader->program->heap->budget, 1);
    return step;
}

static Node *find_node(const LabelReader *reader, Value id)
{
    Str name = ir_name(reader->program, id);
    Slot index = names_find(reader->node_ids, name);
    budget_work(reader->program->heap->budget, 1 + name.len / 16);
    if (index == SLOT_NONE)
        complain(reader, "has no node", name);
    return index == SLOT_NONE ? NULL : &reader->nodes[index];
}

/* The edges say where a node leads, so the links that came of its position or its data are undone. */
static void read_nodes(LabelReader *reader, Value nodes)
{
    for (size_t i = 0; i < list_len(nodes); i++) {
        Value node = list_at(nodes, i);
        Str id = ir_name(reader->program, ir_member(node, "id"));
        Step *step = add_step(reader, ir_member(node, "data"), ir_member(node, "op"));
        step->id = id;
        step->guarded = NULL;
        reader->label->exits = NULL;
        if (op_hands_over(step->op))
            memset(step->targets, 0, sizeof step->targets);
        Slot index = names_add(reader->program->heap, reader->node_ids, id);
        if (index != i || id.len == 0)
            complain(reader, "has a node with a missing or repeated id", id);
        reader->nodes[index].step = step;
    }
}

static void read_edge_to_label(Step *from, Str port, Str to)
{
    for (const Field *field = ops[from->op].fields; op_hands_over(from->op) && field->name; field++)
        if (field->kind == FIELD_LABEL && str_is(port, field->name) && !from->targets[field->index].name.ptr)
            from->targets[field->index].name = to;
}

static void read_edge_to_node(Node *from, Str port, Step *to)
{
    Step *step = from->step;
    if (step->op == OP_BRANCH && str_is(port, "then")) {
        step->taken = to;
    } else if (str_is(port, step->op == OP_BRANCH ? "else" : "next")) {
        from->by_next = to;
        from->next_count++;
    } else {
        from->by_other = to;
        from->other_count++;
    }
    /* Upstream lets an Err that follows a Retry cover the Retry, when it means the step that both follow. */
    Step *covered = op_guards(step->op) && step->guarded && !to->names[0].ptr ? step->guarded : step;
    if ((to->op == OP_ERR && str_is(port, "err")) || (to->op == OP_RETRY && str_is(port, "retry")))
        step_add_guard(to->guarded = covered, to);
}

static void read_edge(const LabelReader *reader, Value edge)
{
    Node *from = find_node(reader, ir_member(edge, "from"));
    Str port = value_str(ir_member(edge, "port"));
    if (!from || is_truthy(ir_member(edge, "analysis_only")))
        return;
    if (str_is(value_str(ir_member(edge, "to_kind")), "label")) {
        read_edge_to_label(from->step, port, ir_name(reader->program, ir_member(edge, "to")));
        return;
    }
    const Node *to = find_node(reader, ir_member(edge, "to"));
    if (to)
        read_edge_to_node(from, port, to->step);
    if (to && to <= from)
        reader->label->max_visits = CYCLE_VISITS_MAX + reader->label->step_count;
}

static Step *successor_of(const LabelReader *reader, const Node *node)
{
    Label *label = reader->label;
    if (node->next_count == 0 && op_hands_over(node->step->op) && !label->has_branches)
        return node->step->following;
    if (node->next_count == 1 || (node->next_count == 0 && (node->other_count == 0 || label->has_branches)))
        return node->by_next;
    if (node->next_count == 0 && node->other_count == 1)
        return node->by_other;
    Step *stop = step_new(reader->program, OP_INVALID, node->step->line);
    stop->refusal = (Refusal){"RUNTIME_GRAPH_AMBIGUOUS_NEXT", STR("a node has several successors")};
    stop->label = label;
    stop->id = node->step->id;
    return stop;
}

static void read_graph(LabelReader *reader, Value graph)
{
    Value nodes = ir_member(graph, "nodes");
    Value edges = ir_member(graph, "edges");
    reader->label->has_edges = true;
    reader->node_ids = value_map(reader->program->heap, list_len(nodes));
    reader->nodes = arena_alloc(&reader->program->arena, list_len(nodes), sizeof(Node));
    read_nodes(reader, nodes);
    for (size_t i = 0; i < list_len(edges); i++)
        read_edge(reader, list_at(edges, i));
    for (size_t i = 0; i < map_len(reader->node_ids); i++)
        reader->nodes[i].step->next = successor_of(reader, &reader->nodes[i]);
    const Node *entry = ir_member(graph, "entry").type == VALUE_NULL
                            ? reader->nodes
                            : find_node(reader, ir_member(graph, "entry"));
    reader->label->entry = entry ? entry->step : NULL;
}

static void read_label(LabelReader *reader, Value body)
{
    Value steps = ir_member(ir_member(body, "legacy"), "steps");
    steps = list_len(steps) ? steps : ir_member(body, "steps");
    bool has_graph =
        ir_member(body, "edges").type == VALUE_LIST && ir_member(body, "entry").type != VALUE_NULL;
    if (body.type != VALUE_MAP)
        complain(reader, "is not an object but", str_from(value_type_name(body)));
    if (list_len(ir_member(body, "nodes")) && (has_graph || list_len(steps) == 0)) {
        read_graph(reader, body);
        return;
    }
    reader->label->falls_through = true;
    for (size_t i = 0; i < list_len(steps); i++)
        add_step(reader, list_at(steps, i), value_null());
}

/* Each path has its methods, or else a `label_id` of its own. */
static void read_endpoints(Program *program, Value paths)
{
    for (size_t i = 0; i < map_len(paths); i++) {
        Entry path = map_at(paths, i);
        for (size_t j = 0; j < map_len(path.value); j++) {
            Entry method = map_at(path.value, j);
            bool is_flat = str_is(value_str(method.key), "label_id");
            Endpoint endpoint = {value_str(path.key), is_flat ? STR("G") : value_str(method.key),
                                 .target.name = ir_name(
                                     program, is_flat ? method.value : ir_member(method.value, "label_id"))};
            if (endpoint.target.name.len)
                buf_add_bytes(&program->endpoints, &endpoint, sizeof endpoint);
        }
    }
}

static void read_settings(Program *program, Value ir)
{
    Heap *heap = program->heap;
    Value source = ir_member(ir, "source");
    Value modules = ir_member(source, "modules");
    Value policies = ir_member(ir_member(ir, "capabilities"), "policy");
    Str version = ir_name(program, ir_member(ir, "ir_version"));
    program->ir_version = version.len ? version : program->ir_version;
    program->policies = policies.type == VALUE_MAP ? policies : program->policies;
    program->entry.name = ir_name(program, ir_member(ir, "entry_label"));
    if (ir_member(source, "name").type == VALUE_STRING)
        program->main.path = value_str(ir_member(source, "name"));
    for (size_t i = 0; i < map_len(modules); i++)
        map_set(heap, program->sources, map_at(modules, i).key, map_at(modules, i).value);
    map_set(heap, program->sources, value_string(heap, program->main.path), ir_member(source, "lines"));
    read_endpoints(program, ir_member(ir_member(ir_member(ir, "services"), "core"), "eps"));
}

static Value read_tool_surface(Heap *heap, Value ir)
{
    Value listed = ir_member(ir_member(ir_member(ir, "services"), "tool_surface"), "adapter_allow");
    Value allowed = value_map(heap, 0);
    for (size_t i = 0; i < list_len(listed); i++)
        names_add(heap, allowed, value_str(list_at(listed, i)));
    return allowed;
}

void ir_read(Program *program, Value ir)
{
    Value labels = ir_member(ir, "labels");
    Value allowed = read_tool_surface(program->heap, ir);
    program->main.is_ir = true;
    read_settings(program, ir);
    if (labels.type != VALUE_MAP)
        diagnose(&program->diagnostics, LEVEL_ERROR, "AINL_BAD_IR", (Place){0},
                 "the IR has no object `labels`");
    for (size_t i = 0; i < map_len(labels); i++) {
        Label *label =
            program_add_label(program, &program->main, value_str(map_at(labels, i).key), (Place){0});
        read_label(&(LabelReader){program, label, .allowed_adapters = allowed}, map_at(labels, i).value);
    }
}
