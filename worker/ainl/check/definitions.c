/*
 * Strict mode's rule that a name is set before it is read. Runs in the worker, on a tenant's program.
 *
 * A name counts as set if any path to the reading step sets it. Most reads are settled within their own
 * label, and nearly all others by one depth-first walk, for which a name is set if a step on the walk's own
 * path sets it. The rest are followed along the edges between labels, 64 names at a time and only until all
 * are found, since a set of every name for every label would be quadratic in the size of the source. A name
 * that is never found costs a whole search, so the searches end when no more errors would be kept.
 */
#include "worker/ainl/check/check.h"
#include "worker/ainl/suggest.h"

enum { BATCH_NAMES = 64 };

/* A step that sets a name, or reads one that its own label has not set. */
typedef struct Mention {
    const Label *label;
    const Step *step; /* NULL for the result that an endpoint declares. */
    const Operand *operand;
    struct Mention *next, *next_in_label;
    bool is_settled;
} Mention;

typedef struct {
    Mention *writes, *open_reads;
    bool was_searched;
    size_t writes_on_path; /* During the walk. */
    uint64_t bit;          /* Its place in the current batch, or zero. */
} Name;

typedef struct {
    size_t batch; /* The members below are stale unless this is the current one. */
    uint64_t set_on_entry, wanted;
    bool queued;
} Flow;

/* A label, for the depth-first walk. */
typedef struct Stop {
    Mention *open_reads;
    const Label *label; /* NULL until the walk comes to it. */
    const Step *step;
    size_t target;
    struct Stop *caller;
} Stop;

typedef struct {
    Program *program;
    Value inputs;
    Name *names;
    Flow *flows;
    Stop *stops;
    const Step *step; /* The one whose reads are being gathered. */
    size_t batch;
    size_t unsatisfied; /* Labels that want a name which has not reached them. */
    Buf queue;          /* Of Label pointers. */
    Buf reads; /* Of Mention pointers, in the order written, so that the first errors are those kept. */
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
    if (set_here || operand->slot < SLOT_RUN_ID ||
        program_follow(analysis->program, label->unit->prefix,
                       names_at(analysis->program->names, operand->slot)))
        return;
    Stop *stop = &analysis->stops[label->index];
    mention(analysis, &name->open_reads,
            (Mention){label, analysis->step, operand, .next_in_label = stop->open_reads});
    stop->open_reads = name->open_reads;
    buf_add_bytes(&analysis->reads, &name->open_reads, sizeof(Mention *));
}

static void note_dollar_name(const Operand *operand, void *analysis)
{
    if (operand->kind == OPERAND_VARIABLE)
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
        if (operand_is_bare_name(&read.args[i]))
            note_read(analysis, &read.args[i]);
}

/* A module is checked as if it stood alone, so nothing flows into one from its includer. */
static const Label *entered_by(const Step *step, size_t target)
{
    const Label *label = step->targets[target].label;
    return label && label->unit == step->label->unit ? label : NULL;
}

static void count_write(Analysis *analysis, const Step *step, int change)
{
    if (step && written_by(step) != SLOT_NONE)
        analysis->names[step->out].writes_on_path += (size_t)change;
    budget_work(analysis->queue.budget, 1);
}

/* Goes on from `caller` into the label, unless the walk has been there. */
static Stop *descend(Analysis *analysis, Stop *caller, const Label *label)
{
    Stop *stop = label ? &analysis->stops[label->index] : NULL;
    if (!stop || stop->label)
        return caller;
    *stop = (Stop){stop->open_reads, label, label->first, .caller = caller};
    for (Mention *read = stop->open_reads; read; read = read->next_in_label)
        read->is_settled = analysis->names[read->operand->slot].writes_on_path > 0;
    count_write(analysis, stop->step, 1);
    return stop;
}

static void walk_from(Analysis *analysis, const Label *root)
{
    for (Stop *stop = descend(analysis, NULL, root); stop;) {
        if (stop->step && stop->target < COUNT_OF(stop->step->targets)) {
            stop = descend(analysis, stop, entered_by(stop->step, stop->target++));
        } else if (stop->step) {
            stop->step = stop->step->following;
            stop->target = 0;
            count_write(analysis, stop->step, 1);
        } else {
            for (const Step *step = stop->label->first; step; step = step->following)
                count_write(analysis, step, -1);
            stop = stop->caller;
        }
    }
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

static void spread_from(Analysis *analysis, const Label *label)
{
    uint64_t bits = flow_of(analysis, label)->set_on_entry;
    flow_of(analysis, label)->queued = false;
    for (const Step *step = label->first; step; step = step->following) {
        bits |= written_by(step) == SLOT_NONE ? 0 : analysis->names[step->out].bit;
        for (size_t i = 0; i < COUNT_OF(step->targets); i++)
            if (entered_by(step, i))
                arrive(analysis, step->targets[i].label, bits);
        budget_work(analysis->queue.budget, 1);
    }
}

static void seed(Analysis *analysis, const Name *name)
{
    for (const Mention *read = name->open_reads; read; read = read->next) {
        if (read->is_settled)
            continue;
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

static void report_if_unsettled(const Analysis *analysis, const Mention *read)
{
    Program *program = analysis->program;
    Str name = names_at(program->names, read->operand->slot);
    if (read->is_settled)
        return;
    bool may_be_meant = read->operand->kind == OPERAND_VARIABLE ||
                        analysis->names[read->operand->slot].writes || map_find(analysis->inputs, name);
    Diagnostic *unset = diagnose(&program->diagnostics, may_be_meant ? LEVEL_STRICT_ONLY : LEVEL_STRICT,
                                 "AINL_UNDEFINED_NAME", step_place(read->step, read->operand->text),
                                 "`%.*s` may be undefined here: no step on the way sets it", STR_ARG(name));
    Nearest nearest = {.word = name};
    if (unset->code && !analysis->names[read->operand->slot].writes)
        nearest_offer_keys(&nearest, program->names, program->heap->budget);
    if (literal_meant_by(read->operand->text))
        diagnostic_suggest(&program->diagnostics, unset, "write `%s`", literal_meant_by(name));
    else if (!nearest_suggest(&nearest, "", &program->diagnostics, unset))
        diagnostic_suggest(&program->diagnostics, unset,
                           "quote it if it is text; if it comes from elsewhere, write `Set %.*s $%.*s` first",
                           STR_ARG(name), STR_ARG(name));
}

/* Outside strict mode, a name that any step sets is not reported. */
static bool needs_search(const Analysis *analysis, const Mention *read)
{
    const Name *name = &analysis->names[read->operand->slot];
    return !read->is_settled && name->writes && !name->was_searched && analysis->program->diagnostics.strict;
}

/* Searches for the first names among `reads` that need it, and settles every read of them. */
static void search(Analysis *analysis, Mention *const *reads, size_t read_count)
{
    Name *batch[BATCH_NAMES];
    size_t count = 0;
    analysis->batch++;
    analysis->unsatisfied = analysis->queue.len = 0;
    for (size_t i = 0; i < read_count && count < BATCH_NAMES; i++) {
        if (!needs_search(analysis, reads[i]))
            continue;
        batch[count] = &analysis->names[reads[i]->operand->slot];
        batch[count]->was_searched = true;
        batch[count]->bit = (uint64_t)1 << count;
        seed(analysis, batch[count++]);
    }
    for (size_t i = 0; analysis->unsatisfied && i < analysis->queue.len / sizeof(Label *); i++)
        spread_from(analysis, ((const Label **)analysis->queue.ptr)[i]);
    for (size_t i = 0; i < count; i++) {
        for (Mention *read = batch[i]->open_reads; read; read = read->next)
            read->is_settled |= (flow_of(analysis, read->label)->set_on_entry & batch[i]->bit) != 0;
        batch[i]->bit = 0;
    }
}

static void report_reads(Analysis *analysis)
{
    Mention *const *reads = (Mention *const *)analysis->reads.ptr;
    size_t count = analysis->reads.len / sizeof(Mention *);
    for (size_t i = 0; i < count && analysis->program->diagnostics.error_count <= DIAGNOSTICS_MAX; i++) {
        if (needs_search(analysis, reads[i]))
            search(analysis, reads + i, count - i);
        report_if_unsettled(analysis, reads[i]);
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
    Analysis analysis = {program,
                         inputs,
                         arena_alloc(&program->arena, map_len(program->names), sizeof(Name)),
                         arena_alloc(&program->arena, program_label_count(program), sizeof(Flow)),
                         arena_alloc(&program->arena, program_label_count(program), sizeof(Stop)),
                         .queue.budget = program->heap->budget,
                         .reads.budget = program->heap->budget};
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        gather(&analysis, step);
    gather_endpoint_results(&analysis);
    walk_from(&analysis, program->entry.label);
    for (size_t i = 0; i < program_label_count(program); i++)
        walk_from(&analysis, program_label(program, i));
    report_reads(&analysis);
    buf_free(&analysis.reads);
    buf_free(&analysis.queue);
}
