/* Calls. Runs in the worker; a tenant's recursion is bounded by both stacks, and each call costs a step. */
#include "worker/ptc/run/call.h"

#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"
#include "worker/ptc/run/node.h"

static noreturn void refuse_count(Lisp *lisp, const Function *function, size_t count)
{
    lisp->within = NULL;
    lisp_fail(lisp, FAULT_FUNCTION_ARITY, "%.*s takes %s%zu argument%s, not %zu", STR_ARG(function->name),
              function->has_rest ? "at least " : "", function->required, function->required == 1 ? "" : "s",
              count);
}

static Term call_closure(Lisp *lisp, Term *frame, size_t count)
{
    const Function *function = frame->block->items[0].code;
    if (count != function->required && !(function->has_rest && count > function->required))
        refuse_count(lisp, function, count);
    if (function->has_rest) {
        lisp->top = frame + 1 + function->required;
        lisp_hold(lisp, vector_of(lisp, lisp->top, count - function->required));
    }
    while (lisp->top < frame + function->frame_slots)
        lisp_hold(lisp, term_nil());
    lisp_work(lisp, function->frame_slots / 4);
    for (size_t i = 0; function->destructures && i < function->required + function->has_rest; i++)
        pattern_bind(lisp, &function->parameters[i], frame, frame[1 + i]);
    return node_repeat(lisp, function->body, frame);
}

static Term call_builtin(Lisp *lisp, const Builtin *builtin, Term *arguments, uint32_t count)
{
    lisp->within = &builtin->usage;
    if (!usage_takes(&builtin->usage, count))
        usage_refuse(lisp, FAULT_BUILTIN_ARITY, count);
    return builtin->run(lisp, (Args){arguments, count, builtin->variant});
}

static Term call_combination(Lisp *lisp, Block *parts, Args args)
{
    const Combiner *combiner = parts->items[0].code;
    return combiner->run(lisp, (Args){parts->items + 1, parts->count - 1, combiner->variant}, args);
}

static Term call_tool(Lisp *lisp, Term tool, Args args)
{
    bool is_named = args.count % 2 == 0;
    lisp->within = NULL;
    for (size_t i = 0; i < args.count; i += 2)
        is_named &= args.at[i].type == TERM_KEYWORD;
    if (!is_named && !(args.count == 1 && args.at[0].type == TERM_MAP))
        lisp_fail(lisp, FAULT_TOOL_ARGUMENTS, "tool/%.*s takes named arguments, not %s",
                  STR_ARG(term_str(tool)), fault_show(lisp, vector_of(lisp, args.at, args.count)));
    return lisp->hooks->call_tool(lisp, term_str(tool),
                                  is_named ? tree_of(lisp, TERM_MAP, args.at, args.count) : args.at[0]);
}

static Term look_up(Lisp *lisp, Term collection, Term key, Term absent)
{
    const Term *found = tree_read(lisp, collection, key);
    return found ? *found : absent;
}

/* A keyword, map or set. */
static Term call_data(Lisp *lisp, Term callee, Args args)
{
    if (!term_is(callee, IS_CALLABLE)) {
        lisp->within = NULL;
        lisp_fail(lisp, FAULT_NOT_CALLABLE, "%s is not a function", fault_show(lisp, callee));
    }
    if (args.count < 1 || args.count > (callee.type == TERM_SET ? 1 : 2))
        lisp_fail_hinting(lisp, FAULT_BUILTIN_ARITY,
                          "write (:key map default?), (map key default?) or (set member)",
                          "%s cannot take %u arguments", fault_show(lisp, callee), args.count);
    Term absent = args.count == 2 ? args.at[1] : term_nil();
    return callee.type == TERM_KEYWORD ? look_up(lisp, args.at[0], callee, absent)
                                       : look_up(lisp, callee, args.at[0], absent);
}

static Term call_stacked(Lisp *lisp, Term *base)
{
    Args args = {base + 1, (uint32_t)(lisp->top - base - 1), 0};
    lisp_descend(lisp);
    lisp_tidy(lisp);
    Term result = base->type == TERM_CLOSURE       ? call_closure(lisp, base, args.count)
                  : base->type == TERM_BUILTIN     ? call_builtin(lisp, base->builtin, args.at, args.count)
                  : base->type == TERM_COMBINATION ? call_combination(lisp, base->block, args)
                  : base->type == TERM_TOOL        ? call_tool(lisp, *base, args)
                                                   : call_data(lisp, *base, args);
    lisp->top = base;
    return result;
}

Term lisp_invoke(Lisp *lisp, Term *base)
{
    Place at = lisp->at;
    const Usage *within = lisp->within;
    Term result = call_stacked(lisp, base);
    lisp->at = at;
    lisp->within = within;
    return result;
}

bool function_takes_nothing(Term function)
{
    if (function.type == TERM_CLOSURE)
        return ((const Function *)function.block->items[0].code)->required == 0;
    return function.type == TERM_BUILTIN && usage_takes(&function.builtin->usage, 0);
}

Term run_call(Lisp *lisp, const Node *node, Term *frame)
{
    Term *base = node_stack_items(lisp, node, frame);
    lisp->at = node->place;
    return call_stacked(lisp, base);
}

Term run_builtin(Lisp *lisp, const Node *node, Term *frame)
{
    const Builtin *builtin = node->value.builtin;
    Term *arguments = node_stack_items(lisp, node, frame);
    lisp->at = node->place;
    lisp->within = &builtin->usage;
    lisp_work(lisp, 1 + node->count / 4);
    lisp_tidy(lisp);
    Term result = builtin->run(lisp, (Args){arguments, node->count, builtin->variant});
    lisp->top = arguments;
    return result;
}

Term run_field(Lisp *lisp, const Node *node, Term *frame)
{
    lisp_work(lisp, 1);
    return look_up(lisp, node_run(lisp, node->items, frame), node->value, term_nil());
}
