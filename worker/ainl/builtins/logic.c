/* Comparisons, truth and types. Runs in the worker, on a tenant's values. */
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/numeric.h"

Value logic_equal(Context *context, Args args)
{
    return value_bool(values_equal(context, arg(args, 0), arg(args, 1)) == args.variant);
}

Value logic_order(Context *context, Args args)
{
    Value a = arg(args, 0);
    Value b = arg(args, 1);
    bool integers = a.type == VALUE_INT && b.type == VALUE_INT;
    Order order = integers ? order_of_integers(a.integer, b.integer) : values_order(context, a, b);
    return value_bool(order & args.variant);
}

Value logic_equal_as_numbers(Context *context, Args args)
{
    Value numbers[] = {number_in(context->heap, arg(args, 0)), number_in(context->heap, arg(args, 1))};
    bool both = is_number(numbers[0]) && is_number(numbers[1]);
    return logic_equal(context, both ? (Args){numbers, 2, args.variant} : args);
}

Value logic_order_as_numbers(Context *context, Args args)
{
    if (args.count < 2)
        return value_bool(false);
    Value a = to_number(context, args.values[0]);
    return value_bool(values_order(context, a, to_number(context, args.values[1])) & args.variant);
}

Value logic_same_text(Context *context, Args args)
{
    return value_bool(str_equal(arg_text(context, args, 0), arg_text(context, args, 1)));
}

Value logic_is_present(Context *context, Args args)
{
    (void)context;
    return value_bool(args.values[0].type != VALUE_NULL);
}

Value logic_truth(Context *context, Args args)
{
    (void)context;
    return value_bool(is_truthy(arg(args, 0)) == args.variant);
}

static size_t count_truthy(Context *context, Args args)
{
    size_t count = 0;
    context_work(context, args.count);
    for (size_t i = 0; i < args.count; i++)
        count += is_truthy(args.values[i]);
    return count;
}

Value logic_all(Context *context, Args args)
{
    return value_bool(args.count > 0 && count_truthy(context, args) == args.count);
}

Value logic_any(Context *context, Args args)
{
    return value_bool(count_truthy(context, args) > 0);
}

Value logic_type(Context *context, Args args)
{
    return value_string(context->heap, str_from(value_type_name(arg(args, 0))));
}

Value logic_first(Context *context, Args args)
{
    (void)context;
    return arg(args, 0);
}

Value logic_nothing(Context *context, Args args)
{
    (void)context;
    (void)args;
    return value_null();
}
