/* A program as IR, in upstream's layout. Runs in the worker, on a program that was read from source. */
#include "worker/ainl/emit/emit.h"
#include "worker/ainl/read/token.h"

static void emit_lines(Buf *out, const char *key, Value text)
{
    emit_list(out, key);
    for (Str rest = str_without_bom(value_str(text)); rest.len; budget_work(out->budget, 1))
        emit_str(out, NULL, line_next(&rest));
    emit_list_end(out);
}

static void emit_sources(Buf *out, const Program *program)
{
    emit_object(out, "source");
    emit_str(out, "name", program->main.path);
    emit_lines(out, "lines", map_at(program->sources, 0).value);
    emit_object(out, "modules");
    for (size_t i = 1; i < map_len(program->sources); i++) {
        emit_key(out, value_str(map_at(program->sources, i).key));
        emit_lines(out, NULL, map_at(program->sources, i).value);
    }
    emit_object_end(out);
    emit_object_end(out);
}

/* The map at `key`, which is made if it is not there. */
static Value submap(Heap *heap, Value map, Str key)
{
    if (!map_find(map, key))
        map_set(heap, map, value_string(heap, key), value_map(heap, 0));
    return map_get(map, key);
}

static Value services_of(const Program *program)
{
    Heap *heap = program->heap;
    Value services = value_map(heap, 1);
    for (size_t i = 0; i < program_endpoint_count(program); i++) {
        const Endpoint *endpoint = program_endpoint(program, i);
        const Target *target = &endpoint->target;
        Value paths = submap(heap, submap(heap, services, STR("core")), STR("eps"));
        Value entry = submap(heap, submap(heap, paths, endpoint->path), endpoint->method);
        map_set_c(heap, entry, "label_id",
                  value_string(heap, target->label ? target->label->id : target->name));
    }
    return services;
}

static void emit_node(Buf *out, const Program *program, const Step *step)
{
    emit_object(out, NULL);
    emit_str(out, "id", step->id);
    emit_text(out, "op", ops[step->op].name);
    emit_text(out, "effect",
              step->use.adapter.len || step->op == OP_CALL ? "io"
              : op_guards(step->op)                        ? "meta"
                                                           : "pure");
    emit_text(out, "effect_tier",
              effect_tier_names[step->op == OP_CALL ? EFFECT_IO_WRITE : step->use.effect]);
    emit_int(out, "lineno", step->line->number);
    emit_step(out, "data", program, step, false);
    emit_object_end(out);
}

static void emit_edges(Buf *out, const Step *step)
{
    Edge edges[EDGES_MAX];
    for (size_t i = 0, count = step_edges(step, edges); i < count; i++) {
        bool is_call = step->op == OP_CALL && !edges[i].to_step;
        emit_object(out, NULL);
        emit_str(out, "from", step->id);
        if (edges[i].to_step)
            emit_str(out, "to", edges[i].to_step->id);
        else
            emit_target(out, "to", edges[i].to_label);
        emit_text(out, "to_kind", edges[i].to_step ? "node" : "label");
        emit_text(out, "port", is_call ? "next" : edges[i].port);
        if (is_call)
            emit_bool(out, "analysis_only", true);
        emit_object_end(out);
    }
}

static void emit_label(Buf *out, const Program *program, const Label *label)
{
    emit_key(out, label->id);
    emit_object(out, NULL);
    emit_str(out, "entry", label->entry ? label->entry->id : (Str){0});
    emit_list(out, "nodes");
    for (const Step *step = label->first; step; step = step->following)
        emit_node(out, program, step);
    emit_list_end(out);
    emit_list(out, "edges");
    for (const Step *step = label->first; step; step = step->following)
        emit_edges(out, step);
    emit_list_end(out);
    emit_object(out, "legacy");
    emit_list(out, "steps"); /* A list of steps cannot say where a compact branch leads. */
    for (const Step *step = label->first; step && !label->has_branches; step = step->following) {
        emit_step(out, NULL, program, step, false);
        budget_work(out->budget, 1);
    }
    emit_list_end(out);
    emit_object_end(out);
    emit_object_end(out);
}

static void emit_requirements(Buf *out, const Program *program)
{
    Value adapters = value_map(program->heap, 0);
    names_add(program->heap, adapters, STR("core"));
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        if (step->use.adapter.len)
            names_add(program->heap, adapters, step->use.adapter);
    emit_object(out, "execution_requirements");
    emit_keys(out, "required_capabilities", adapters);
    emit_object_end(out);
}

void emit_ir(Buf *out, const char *key, const Program *program)
{
    emit_object(out, key);
    emit_str(out, "ir_version", program->ir_version);
    emit_target(out, "entry_label", &program->entry);
    emit_sources(out, program);
    emit_value(out, "services", services_of(program));
    emit_object(out, "capabilities");
    emit_value(out, "policy", program->policies);
    emit_object_end(out);
    emit_object(out, "runtime_policy");
    emit_text(out, "unknown_op_policy", "skip");
    emit_object_end(out);
    emit_requirements(out, program);
    emit_object(out, "labels");
    for (size_t i = 0; i < program_label_count(program); i++)
        emit_label(out, program, program_label(program, i));
    emit_object_end(out);
    emit_object_end(out);
}
