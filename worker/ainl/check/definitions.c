/*
 * Strict mode's rule that a name is set before it is read. Runs in the worker, on a tenant's program.
 *
 * A name counts as set if any path to the reading step sets it. Most reads are settled within their own
 * label. The rest are followed along the edges between labels, 64 names at a time and only until all are
 * found, since a set of every name for every label would be quadratic in the size of the source.
 */
#include "worker/ainl/check/check.h"
#include "worker/ainl/data/text.h"
#include "worker/ainl/suggest.h"

enum { BATCH_NAMES = 64 };

/* A step that sets a name, or reads one that its own label has not set. */
typedef struct Mention {
    const Label *label;
    const Step *step; /* NULL for the result that an endpoint declares. */
    const Operand *operand;
    struct Mention *next;
} Mention;

typedef struct {
    Mention *writes, *open_reads;
    uint64_t bit; /* Its place in the current batch, or zero. */
} Name;

typedef struct {
    size_t batch; /* The members below are stale unless this is the current one. */
    uint64_t set_on_entry, wanted;
    bool queued;
} Flow;

typedef struct {
    Program *program;
    Value inputs;
    Name *names;
    Flow *flows;
    const Step *step; /* The one whose reads are being gathered. */
    size_t batch;
    size_t unsatisfied; /* Labels that want a name which has not reached them. */
    Buf queue;          /* Of Label pointers. */
} Analysis;

static void mention(Analysis *analysis, Mention **list, Mention added)
{
    added.next = *list;
    *list = arena_alloc(&analysis->program->arena, 1, sizeof added);
    **list = added;
}

static void note_read(Analysis *analysis, const Operand *operand)
{
    const Label *label = analysis->step->label;
    Name *name = &analysis->names[operand->slot];
    bool set_here = name->writes && name->writes->label == label;
    if (!set_here && operand->slot >= SLOT_RUN_ID)
        mention(analysis, &name->open_reads, (Mention){label, analysis->step, .operand = operand});
}

static void note_dollar_name(const Operand *operand, void *analysis)
{
    if (operand->kind == OPERAND_VARIABLE)
        note_read(analysis, operand);
}

static void note_word(Analysis *analysis, const Operand *operand)
{
    if (operand->kind == OPERAND_WORD && text_is_identifier(operand->text) &&
        !text_among(operand->text, "true false null"))
        note_read(analysis, operand);
}

/* A loop's item is not counted: it is gone when the loop is over. */
static Slot written_by(const Step *step)
{
    return step->op == OP_LOOP ? SLOT_NONE : step->out;
}

static void gather(Analysis *analysis, const Step *step)
{
    Reads reads = ops[step->op].reads;
    const Operand *first = step->call.args;
    analysis->step = step;
    if (written_by(step) != SLOT_NONE)
        mention(analysis, &analysis->names[step->out].writes, (Mention){step->label, .step = step});
    if (reads == READS_NOTHING || step->call.count == 0)
        return;
    const Builtin *test = first->kind == OPERAND_CALL ? first->call.builtin : NULL;
    Call read = step->call;
    if (test == &builtin_same_text || test == &builtin_is_present)
        read = (Call){.args = first->call.args, .count = 1};
    call_walk(&read, note_dollar_name, analysis);
    for (size_t i = 0; reads == READS_NAMES && i < read.count; i++)
        note_word(analysis, &read.args[i]);
}

static Flow *flow_of(const Analysis *analysis, const Label *label)
{
    Flow *flow = &analysis->flows[label->index];
    if (flow->batch != analysis->batch)
        *flow = (Flow){.batch = analysis->batch};
    return flow;
}

static void enqueue(Analysis *analysis, const Label *label)
{
    Flow *flow = flow_of(analysis, label);
    if (!flow->queued)
        buf_add_bytes(&analysis->queue, &label, sizeof(Label *));
    flow->queued = true;
}

static void arrive(Analysis *analysis, const Label *label, uint64_t bits)
{
    Flow *flow = flow_of(analysis, label);
    if (!(bits & ~flow->set_on_entry))
        return;
    bool was_wanting = flow->wanted & ~flow->set_on_entry;
    flow->set_on_entry |= bits;
    analysis->unsatisfied -= was_wanting && !(flow->wanted & ~flow->set_on_entry);
    enqueue(analysis, label);
}

/* A module is checked as if it stood alone, so nothing flows into one from its includer. */
static void spread_from(Analysis *analysis, const Label *label)
{
    uint64_t bits = flow_of(analysis, label)->set_on_entry;
    flow_of(analysis, label)->queued = false;
    for (const Step *step = label->first; step; step = step->following) {
        bits |= written_by(step) == SLOT_NONE ? 0 : analysis->names[step->out].bit;
        for (size_t i = 0; i < COUNT_OF(step->targets); i++)
            if (step->targets[i].label && step->targets[i].label->unit == label->unit)
                arrive(analysis, step->targets[i].label, bits);
        budget_work(analysis->queue.budget, 1);
    }
}

static void seed(Analysis *analysis, const Name *name)
{
    for (const Mention *read = name->open_reads; read; read = read->next) {
        Flow *flow = flow_of(analysis, read->label);
        analysis->unsatisfied += !(flow->wanted & ~flow->set_on_entry);
        flow->wanted |= name->bit;
    }
    for (const Mention *write = name->writes; write; write = write->next) {
        if (write->step)
            enqueue(analysis, write->label);
        else
            arrive(analysis, write->label, name->bit);
    }
}

static void report(const Analysis *analysis, const Mention *read)
{
    Program *program = analysis->program;
    Str name = names_at(program->names, read->operand->slot);
    if (program_follow(program, read->label->unit->prefix, name))
        return;
    bool may_be_meant = read->operand->kind == OPERAND_VARIABLE ||
                        analysis->names[read->operand->slot].writes || map_find(analysis->inputs, name);
    Diagnostic *unset = diagnose(&program->diagnostics, may_be_meant ? LEVEL_STRICT_ONLY : LEVEL_STRICT,
                                 "AINL_UNDEFINED_NAME", step_place(read->step, read->operand->text),
                                 "`%.*s` may be undefined here: no step on the way sets it", STR_ARG(name));
    Nearest nearest = {.word = name};
    if (unset->code && !analysis->names[read->operand->slot].writes)
        nearest_offer_keys(&nearest, program->names, program->heap->budget);
    if (!nearest_suggest(&nearest, "", &program->diagnostics, unset))
        diagnostic_suggest(&program->diagnostics, unset,
                           "quote it if it is text; if it comes from elsewhere, write `Set %.*s $%.*s` first",
                           STR_ARG(name), STR_ARG(name));
}

static void settle(Analysis *analysis, Name *const *batch, size_t count)
{
    analysis->batch++;
    analysis->unsatisfied = analysis->queue.len = 0;
    for (size_t i = 0; i < count; i++) {
        batch[i]->bit = (uint64_t)1 << i;
        seed(analysis, batch[i]);
    }
    for (size_t i = 0; analysis->unsatisfied && i < analysis->queue.len / sizeof(Label *); i++)
        spread_from(analysis, ((const Label **)analysis->queue.ptr)[i]);
    for (size_t i = 0; i < count; i++) {
        for (const Mention *read = batch[i]->open_reads; read; read = read->next)
            if (!(flow_of(analysis, read->label)->set_on_entry & batch[i]->bit))
                report(analysis, read);
        batch[i]->bit = 0;
    }
}

static void gather_endpoint_results(Analysis *analysis)
{
    for (size_t i = 0; i < program_endpoint_count(analysis->program); i++) {
        const Endpoint *endpoint = program_endpoint(analysis->program, i);
        Slot slot = names_find(analysis->program->names, endpoint->result_name);
        if (endpoint->target.label && slot != SLOT_NONE)
            mention(analysis, &analysis->names[slot].writes, (Mention){.label = endpoint->target.label});
    }
}

void check_definitions(Program *program, Value inputs)
{
    size_t name_count = map_len(program->names);
    Analysis analysis = {program, inputs, arena_alloc(&program->arena, name_count, sizeof(Name)),
                         arena_alloc(&program->arena, program_label_count(program), sizeof(Flow)),
                         .queue.budget = program->heap->budget};
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        gather(&analysis, step);
    gather_endpoint_results(&analysis);
    Name *batch[BATCH_NAMES];
    size_t count = 0;
    for (size_t slot = 0; slot < name_count; slot++) {
        if (analysis.names[slot].open_reads)
            batch[count++] = &analysis.names[slot];
        if (count == BATCH_NAMES || slot + 1 == name_count) {
            settle(&analysis, batch, count);
            count = 0;
        }
    }
    buf_free(&analysis.queue);
}
