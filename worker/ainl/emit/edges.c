/* A step's links as a list of edges. Runs in the worker. */
#include "worker/ainl/emit/emit.h"

static const char *port_of(const Step *step, size_t target_index)
{
    const Field *field = ops[step->op].fields;
    while (field->kind != FIELD_LABEL || field->index != target_index)
        field++;
    return step->op == OP_CALL ? "call" : field->name;
}

/* After an If or a loop the next step is the following one, unless compact branches make that unclear. */
size_t step_edges(const Step *step, Edge edges[EDGES_MAX])
{
    size_t count = 0;
    bool leads_on = !op_hands_over(step->op) || step->label->has_branches;
    if (step->taken)
        edges[count++] = (Edge){"then", .to_step = step->taken};
    if (step->next && leads_on)
        edges[count++] = (Edge){step->op == OP_BRANCH ? "else" : "next", .to_step = step->next};
    if (step->retry)
        edges[count++] = (Edge){"retry", .to_step = step->retry};
    if (step->on_error)
        edges[count++] = (Edge){"err", .to_step = step->on_error};
    for (size_t i = 0; i < COUNT_OF(step->targets) && step->op != OP_INVALID; i++)
        if (step->targets[i].name.ptr)
            edges[count++] = (Edge){port_of(step, i), .to_label = &step->targets[i]};
    return count;
}

void emit_target(Buf *out, const char *key, const Target *target)
{
    if (target->label || !target->name.ptr) {
        emit_str(out, key, target->label ? target->label->id : target->name);
        return;
    }
    AUTO_BUF Buf reference = {.budget = out->budget};
    buf_add(&reference, STR("->"));
    buf_add(&reference, reference_name(target->name));
    emit_str(out, key, buf_str(&reference));
}
