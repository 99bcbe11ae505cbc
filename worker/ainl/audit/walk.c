/*
 * Going through a program as a run would, but down every branch. Runs in the worker, on a tenant's program.
 *
 * A label is walked afresh each time that it is entered, so what one caller passes is not laid to another.
 * Where that cannot go on, for recursion or for depth, the labels within reach are walked once each as a
 * summary, in which a variable may hold any value that any of them gives it. A summary misses no flow.
 */
#include "worker/ainl/audit/internal.h"
#include "worker/ainl/data/compare.h"

enum { DEPTH_MAX = 200 }; /* Of this file's recursion, to which a label's own `if`s may add NESTING_MAX. */

#define NO_EXIT SIZE_MAX

typedef struct {
    const Step *next;
    size_t first_exit; /* The mark at the first step that may end the label. */
} Cursor;

typedef void Action(Audit *audit, const Step *step);

static void enter(Audit *audit, const Step *step, size_t target);

static void take_in_hand(Audit *audit, const Step *step)
{
    audit->step = step;
    if (!step->label->unit->is_built_in || !audit->site)
        audit->site = step;
}

static void return_null(Audit *audit)
{
    variable_set(audit, audit->result, node_of_constant(audit, value_null()));
}

/* The action runs any number of times. A rehearsal finds the variables that one turn hands to the next. */
static void repeat(Audit *audit, const Step *step, Action *action)
{
    size_t start = variables_mark(audit);
    if (audit->is_flat) {
        variables_flush(audit);
        action(audit, step);
        variables_flush(audit);
        return;
    }
    audit->rehearsals++;
    action(audit, step);
    size_t heads = variables_mark(audit);
    variables_blur(audit, start);
    size_t body = variables_mark(audit);
    if (--audit->rehearsals)
        return;
    action(audit, step);
    variables_close_loop(audit, heads, body);
    variables_join(audit, body);
}

static void act_assign(Audit *audit, const Step *step)
{
    Node *value = step->op == OP_SET ? operand_node(audit, step->call.args) : call_node(audit, &step->call);
    variable_assign(audit, step->out, value);
}

static void act_adapter(Audit *audit, const Step *step)
{
    if (str_is(step->use.adapter, "core"))
        act_assign(audit, step);
    else
        variable_assign(audit, step->out, outbound_call(audit, step));
}

/* Filt and Sort. */
static void act_select(Audit *audit, const Step *step)
{
    Node **args = argument_nodes(audit, &step->call);
    Node *rows = node_new(audit);
    node_link(audit, args[0], rows, LINK_KEEPS);
    node_share(audit, rows, args[0]);
    variable_assign(audit, step->out, rows);
}

static void act_return(Audit *audit, const Step *step)
{
    Node *value = operand_node(audit, step->call.args);
    if (step->op == OP_RAISE)
        node_link(audit, value, audit->raised, LINK_EXPOSES);
    else
        variable_set(audit, audit->result, value);
}

static void act_call(Audit *audit, const Step *step)
{
    enter(audit, step, 0);
    Node *result = variable_read(audit, audit->result);
    variable_assign(audit, SLOT_CALL_RESULT, result);
    variable_assign(audit, step->out, result);
}

/* A built-in module's author is not there to be told of its dead code, so its known conditions are followed.
 */
static void act_if(Audit *audit, const Step *step)
{
    const Node *condition = operand_node(audit, step->call.args);
    if (condition->is_known && step->label->unit->is_built_in && !audit->rehearsals) {
        enter(audit, step, !is_truthy(condition->constant));
        return;
    }
    size_t start = variables_mark(audit);
    enter(audit, step, 0);
    size_t between = variables_mark(audit);
    variables_rewind(audit, start);
    enter(audit, step, 1);
    variables_join(audit, between);
}

static void act_turn(Audit *audit, const Step *step)
{
    Slot last = step->op == OP_LOOP ? SLOT_LOOP_LAST : SLOT_WHILE_LAST;
    if (step->op == OP_WHILE)
        operand_node(audit, step->call.args);
    enter(audit, step, 0);
    size_t start = variables_mark(audit);
    variable_assign(audit, last, variable_read(audit, audit->result));
    variables_join(audit, start);
}

/* No turn of a built-in module's loop depends on another's values, so one stands for all. */
static void turn_over(Audit *audit, const Step *step, Node *list)
{
    size_t count = 0;
    Node **items = audit->rehearsals || audit->is_flat ? NULL : node_members(audit, list, &count);
    for (size_t i = 0; items && i < count; i++) {
        variable_assign(audit, step->out, items[i]);
        act_turn(audit, step);
    }
    if (items)
        return;
    Node *item = node_new(audit);
    node_link(audit, list, item, LINK_KEEPS);
    node_share(audit, item, list);
    variable_assign(audit, step->out, item);
    if (step->label->unit->is_built_in)
        act_turn(audit, step);
    else
        repeat(audit, step, act_turn);
}

static void act_loop(Audit *audit, const Step *step)
{
    Node *list = operand_node(audit, step->call.args);
    Node *item_before = audit->variables[step->out].value;
    turn_over(audit, step, list);
    variable_set(audit, step->out, item_before);
    enter(audit, step, 1);
}

static void act_while(Audit *audit, const Step *step)
{
    repeat(audit, step, act_turn);
    operand_node(audit, step->call.args);
    enter(audit, step, 1);
}

/* An expression can hold a `put`, so even one whose value goes nowhere is looked at. */
static void act_evaluate(Audit *audit, const Step *step)
{
    argument_nodes(audit, &step->call);
}

static void act(Audit *audit, const Step *step)
{
    static Action *const actions[OP_COUNT] = {
        [OP_X] = act_assign,    [OP_SET] = act_assign,  [OP_J] = act_return,  [OP_RAISE] = act_return,
        [OP_IF] = act_if,       [OP_CALL] = act_call,   [OP_LOOP] = act_loop, [OP_WHILE] = act_while,
        [OP_FILT] = act_select, [OP_SORT] = act_select,
    };
    take_in_hand(audit, step);
    audit_work(audit, 1);
    if (actions[step->op])
        actions[step->op](audit, step);
    else
        (step->use.adapter.len ? act_adapter : act_evaluate)(audit, step);
}

static void act_and_fail(Audit *audit, const Step *step)
{
    size_t start = variables_mark(audit);
    act(audit, step);
    variables_blur(audit, start);
}

/* True if the label ends here. In steps-only mode, the steps after an If or a loop can run. */
static bool walk_step(Audit *audit, Cursor *cursor, const Step *step)
{
    if (step->retry)
        repeat(audit, step, act_and_fail);
    act(audit, step);
    if (op_returns(step->op) || op_hands_over(step->op))
        cursor->first_exit = min_size(cursor->first_exit, variables_mark(audit));
    return op_returns(step->op) || (op_hands_over(step->op) && !step->following);
}

static bool walk_steps(Audit *audit, Cursor *cursor, uint32_t last);

static bool walk_branch(Audit *audit, Cursor *cursor, const Step *branch)
{
    act(audit, branch);
    audit->depth++;
    size_t start = variables_mark(audit);
    bool then_ends = walk_steps(audit, cursor, branch->then_end);
    size_t between = variables_mark(audit);
    variables_rewind(audit, start);
    bool else_ends = walk_steps(audit, cursor, branch->else_end);
    if (!then_ends)
        (else_ends ? variables_rewind : variables_join)(audit, between);
    audit->depth--;
    return then_ends && else_ends;
}

/* Up to the step whose number is `last`. True if every way through them ends the label. */
static bool walk_steps(Audit *audit, Cursor *cursor, uint32_t last)
{
    bool has_ended = false;
    while (cursor->next && cursor->next->number <= last && audit->work_left > 0) {
        const Step *step = cursor->next;
        cursor->next = step->following;
        audit_work(audit, 1);
        if (!has_ended)
            has_ended = (step->op == OP_BRANCH ? walk_branch : walk_step)(audit, cursor, step);
    }
    return has_ended;
}

/* A handler may find the frame as any step left it, in this label or in one that it entered. */
static void walk_handlers(Audit *audit, const Label *label, size_t start)
{
    size_t normal_end = variables_mark(audit);
    for (const Step *step = label->first; step; step = step->following) {
        if (step->op != OP_ERR)
            continue;
        size_t blurred = variables_mark(audit);
        variables_blur(audit, start);
        start = blurred;
        take_in_hand(audit, step);
        variable_assign(audit, SLOT_ERROR, audit->raised);
        enter(audit, step, 0);
    }
    variables_blur(audit, normal_end);
}

static void walk_label(Audit *audit, const Label *label)
{
    size_t start = variables_mark(audit);
    Cursor cursor = {label->first, NO_EXIT};
    audit->labels[label->index].was_walked = audit->labels[label->index].is_open = true;
    audit->depth++;
    if (!walk_steps(audit, &cursor, UINT32_MAX))
        return_null(audit);
    variables_blur(audit, cursor.first_exit);
    walk_handlers(audit, label, start);
    audit->depth--;
    audit->labels[label->index].is_open = false;
}

/* The edges of IR may take its steps in any order. */
static void walk_in_any_order(Audit *audit, const Label *label)
{
    variable_set(audit, SLOT_ERROR, audit->raised);
    for (const Step *step = label->first; step; step = step->following) {
        variables_flush(audit);
        act(audit, step);
    }
}

static void take_into_summary(Audit *audit, Buf *labels, const Label *label)
{
    if (label && audit->labels[label->index].summary != audit->summaries) {
        audit->labels[label->index].summary = audit->summaries;
        buf_add_bytes(labels, (const void *)&label, sizeof(Label *));
    }
}

static void open_hub_for_put(const Operand *operand, void *audit)
{
    if (operand->kind == OPERAND_CALL)
        variable_open_hub(audit, call_changed_slot(&operand->call));
}

/* Adds the labels within reach of those in `labels`, and gives a hub to each variable that they set. */
static void open_summary(Audit *audit, Buf *labels)
{
    for (Slot slot = 0; slot <= SLOT_WHILE_LAST; slot++)
        variable_open_hub(audit, slot);
    variable_open_hub(audit, audit->result);
    for (size_t i = 0; i < labels->len / sizeof(Label *); i++) {
        for (const Step *step = ((const Label **)labels->ptr)[i]->first; step; step = step->following) {
            variable_open_hub(audit, step->out);
            variable_open_hub(audit, call_changed_slot(&step->call));
            call_walk(&step->call, open_hub_for_put, audit);
            take_into_summary(audit, labels, step->op == OP_J ? NULL : step->targets[0].label);
            take_into_summary(audit, labels, step->targets[1].label);
            audit_work(audit, 1 + step->span.len / 16);
        }
    }
}

static void summarize(Audit *audit, Buf *labels)
{
    size_t start = variables_mark(audit);
    open_summary(audit, labels);
    size_t opened = audit->flushed = variables_mark(audit);
    audit->in_summary = audit->is_flat = true;
    for (size_t i = 0; i < labels->len / sizeof(Label *); i++) {
        const Label *label = ((const Label **)labels->ptr)[i];
        bool was_open = audit->labels[label->index].is_open;
        if (!label->unit->is_built_in)
            (label->unit->is_ir ? walk_in_any_order : walk_label)(audit, label);
        audit->labels[label->index].is_open = was_open;
        variables_flush(audit);
    }
    audit->in_summary = audit->is_flat = false;
    variables_close_hubs(audit, start, opened);
}

static void enter_label(Audit *audit, const Label *label)
{
    bool is_open = audit->labels[label->index].is_open;
    if (!is_open && (label->unit->is_built_in || (!audit->in_summary && audit->depth < DEPTH_MAX))) {
        bool was_flat = audit->is_flat;
        audit->is_flat = false;
        walk_label(audit, label);
        audit->is_flat = was_flat;
    } else if (audit->in_summary) {
        variables_flush(audit);
    } else {
        AUTO_BUF Buf labels = {.budget = audit->heap->budget};
        audit->summaries++;
        take_into_summary(audit, &labels, label);
        summarize(audit, &labels);
    }
}

static void enter(Audit *audit, const Step *step, size_t target)
{
    if (step->targets[target].label && audit->work_left > 0)
        enter_label(audit, step->targets[target].label);
    else if (audit->in_summary && step->targets[target].name.ptr)
        variables_flush(audit);
    else
        return_null(audit);
    take_in_hand(audit, step);
}

static void start_at(Audit *audit, const Label *label)
{
    size_t start = variables_mark(audit);
    if (label && audit->work_left > 0)
        enter_label(audit, label);
    variables_rewind(audit, start);
}

/* Then only the run can tell where it leads. */
static bool has_loose_target(const Program *program)
{
    for (const Step *step = NULL; (step = program_next_step(program, step));)
        for (size_t i = 0; i < COUNT_OF(step->targets); i++)
            if (step->targets[i].name.ptr && !step->targets[i].label)
                return true;
    return false;
}

/* A request can start at any label, so one that nothing leads to is an entry too. */
bool walk_in_order(Audit *audit)
{
    const Program *program = audit->program;
    if (program->main.is_ir || has_loose_target(program))
        return false;
    start_at(audit, program->entry.label);
    for (size_t i = 0; i < program_endpoint_count(program); i++)
        start_at(audit, program_endpoint(program, i)->target.label);
    for (size_t i = 0; i < program_schedule_count(program); i++)
        start_at(audit, program_schedule(program, i)->target.label);
    for (size_t i = 0; i < program_label_count(program); i++)
        if (!audit->labels[i].was_walked && !program_label(program, i)->unit->is_built_in)
            start_at(audit, program_label(program, i));
    return audit->work_left > 0;
}

void walk_as_summary(Audit *audit)
{
    AUTO_BUF Buf labels = {.budget = audit->heap->budget};
    audit->summaries++;
    for (size_t i = 0; i < program_label_count(audit->program); i++)
        take_into_summary(audit, &labels, program_label(audit->program, i));
    summarize(audit, &labels);
}
