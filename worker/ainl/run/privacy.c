/*
 * Which values a trace must not show. Runs in the worker, for traced runs only. A variable is tainted while
 * it holds what a step made from a `_` value or from another tainted variable, and a store once it has been
 * given such a value. This stops accidents: a value is not followed through another name for the same dict.
 */
#include "worker/ainl/run/internal.h"

typedef struct {
    const Run *run;
    bool reads_private;
    size_t keys_named, keys_stored; /* Private keys, and how many of them are only being given a value. */
} Search;

static bool is_tainted(const Run *run, Slot slot)
{
    return slot != SLOT_NONE && run->tracer.tainted[slot];
}

/* A `_` variable needs no mark. */
void privacy_taint(Run *run, Slot slot, bool tainted)
{
    if (slot == SLOT_NONE || program_is_private(run->program, slot))
        return;
    if (slot >= SLOT_RESERVED_COUNT)
        run->tracer.tainted_in_context += (size_t)(tainted - is_tainted(run, slot));
    run->tracer.tainted[slot] = tainted;
}

/* filter_high_score takes a string for the name of a variable. */
static bool reads_private_by_name(const Run *run, const Builtin *builtin, Str name)
{
    if (!builtin || strcmp(builtin->name, "filter_high_score") != 0)
        return false;
    Slot slot = names_find(run->frame.names, name);
    return program_is_private(run->program, slot) || is_tainted(run, slot);
}

/* A value that is stored under a private key is masked there, so the rest of the dict may be shown. */
static void look_at_call(Search *search, const Call *call)
{
    bool is_put = str_is(call->name, "put");
    for (size_t i = is_put; (is_put || str_is(call->name, "obj")) && i < call->count; i += 2)
        search->keys_stored += operand_is_private_key(&call->args[i]);
    if (call->count)
        search->reads_private |= reads_private_by_name(search->run, call->builtin, operand_plain(call->args));
}

static void look_at(const Operand *operand, void *state)
{
    Search *search = state;
    budget_work(search->run->context.heap->budget, 1 + operand->text.len / 16);
    search->keys_named += operand_is_private_key(operand);
    if (operand->kind == OPERAND_CALL)
        look_at_call(search, &operand->call);
    else if (operand->kind != OPERAND_CONSTANT)
        search->reads_private |=
            program_is_private(search->run->program, operand->slot) || is_tainted(search->run, operand->slot);
}

Privacy step_privacy(const Run *run, const Step *step)
{
    Search search = {.run = run};
    look_at_call(&search, &step->call);
    call_walk(&step->call, look_at, &search);
    bool writes_private = program_is_private(run->program, step->out);
    bool takes_private = search.reads_private || search.keys_named > search.keys_stored;
    return (Privacy){takes_private, writes_private || search.keys_named,
                     writes_private || takes_private || run->tracer.answer_is_tainted};
}

static void taint_changed_dict(const Operand *operand, void *run)
{
    if (operand->kind == OPERAND_CALL)
        privacy_taint(run, call_changed_slot(&operand->call), true);
}

/* What a step does to a dict or a store stays done if it then fails, so it is noted first. */
void privacy_begin(Run *run, const Step *step)
{
    run->tracer.answer_is_tainted = false;
    Privacy privacy = step_privacy(run, step);
    run->tracer.arguments_are_tainted = privacy.takes_private;
    if (privacy.hides_result) {
        privacy_taint(run, call_changed_slot(&step->call), true);
        call_walk(&step->call, taint_changed_dict, run);
    }
}

static bool holds_private_key(const Run *run, Value value, int depth)
{
    budget_work(run->context.heap->budget, 1);
    bool found = depth > VALUE_DEPTH_MAX;
    for (size_t i = 0; !found && i < list_len(value); i++)
        found = holds_private_key(run, list_at(value, i), depth + 1);
    for (size_t i = 0; !found && i < map_len(value); i++)
        found = str_starts(value_str(map_at(value, i).key), "_") ||
                holds_private_key(run, map_at(value, i).value, depth + 1);
    return found;
}

/* Files and SQL give a dict back as text, in which no key can be masked. */
static bool flattens_private_key(const Run *run, const AdapterCall *call, AdapterSet store)
{
    bool flattens = store & (catalog_bit_of(ADAPTER_FS) | catalog_bit_of(ADAPTER_SQLITE));
    for (size_t i = 0; flattens && i < call->count; i++)
        if (holds_private_key(run, call->args[i], 0))
            return true;
    return false;
}

void privacy_note_builtin(Run *run, const Builtin *builtin, const Value *args, size_t count)
{
    if (count && reads_private_by_name(run, builtin, value_str(args[0])))
        run->tracer.arguments_are_tainted = run->tracer.answer_is_tainted = true;
}

void privacy_note_call(Run *run, const AdapterCall *call)
{
    Tracer *tracer = &run->tracer;
    const Adapter *adapter = catalog_find(call->adapter);
    AdapterSet store = adapter && adapter->tier == TIER_LOCAL_STATE ? catalog_bit(adapter) : 0;
    privacy_note_builtin(run, call->builtin, call->args, call->count);
    tracer->tainted_stores |=
        tracer->arguments_are_tainted || flattens_private_key(run, call, store) ? store : 0;
    tracer->answer_is_tainted |= (tracer->tainted_stores & store) ||
                                 (tracer->tainted_in_context && host_sends_frame(call->adapter, call->verb));
}

/* The result of a step that enters a label is that label's, whatever the step itself reads. */
static bool hides_outcome(const Run *run, const Step *step, Privacy privacy, Value out)
{
    bool was_returned = run->tracer.result_is_tainted && out.type != VALUE_NULL;
    if (step->op == OP_LOOP || step->op == OP_WHILE)
        return is_tainted(run, step->op == OP_LOOP ? SLOT_LOOP_LAST : SLOT_WHILE_LAST);
    if (step->op == OP_IF || step->op == OP_BRANCH)
        return was_returned;
    return privacy.hides_result || (step->op == OP_CALL && was_returned);
}

bool privacy_follow(Run *run, const Step *step, Privacy privacy, Value out)
{
    bool masked = hides_outcome(run, step, privacy, out);
    if (step->op != OP_LOOP)
        privacy_taint(run, step->out, masked);
    if (step->op == OP_CALL)
        privacy_taint(run, SLOT_CALL_RESULT, masked);
    if (step->op == OP_J)
        run->tracer.result_is_tainted = masked;
    return masked;
}

/* Builtins quote no values, but `err` does, and an adapter may. */
bool privacy_hides_failure(const Run *run)
{
    const Step *origin = run->failure.place.step;
    bool may_quote = origin && (origin->op == OP_RAISE || strcmp(run->failure.code, ERR_ADAPTER) == 0);
    return may_quote && step_privacy(run, origin).hides_result;
}
