/* List builtins. Runs in the worker, on a tenant's values of any length. */
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/frame.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/data/ordering.h"
#include "worker/ainl/data/text.h"

#include <math.h>

Value list_make(Context *context, Args args)
{
    return list_of(context->heap, args.values, args.count);
}

Value list_push(Context *context, Args args)
{
    Value list = arg(args, 0).type == VALUE_LIST ? args.values[0] : value_list(context->heap, 0);
    return args.count < 2 ? list : list_append(context->heap, list, args.values[1]);
}

Value list_length(Context *context, Args args)
{
    Value value = arg(args, 0);
    bool is_scalar = value.type == VALUE_NULL || is_number(value);
    if (is_scalar && args.count && args.variant == VARIANT_FUNCTION)
        return context_fail(context, CAUSE_TYPE, "%s has no length", value_type_name(value));
    if (is_number(value) || value.type == VALUE_STRING)
        return value_int((int64_t)string_length(context, to_string(context, value)));
    return value_int((int64_t)(list_len(value) + map_len(value)));
}

/* Negative positions count from the end. */
static size_t slice_bound(Context *context, Value given, size_t len)
{
    int64_t position = to_integer(context, given);
    return (size_t)(position < 0 ? max_i64(position + (int64_t)len, 0) : min_i64(position, (int64_t)len));
}

Value list_slice(Context *context, Args args)
{
    Value whole = arg_or(args, 0, value_list(context->heap, 0));
    bool is_list = whole.type == VALUE_LIST;
    whole = is_list ? whole : to_string(context, whole);
    size_t len = is_list ? whole.len : string_length(context, whole);
    size_t from = slice_bound(context, arg_or(args, 1, value_int(0)), len);
    size_t to = args.count > 2 ? slice_bound(context, args.values[2], len) : len;
    if (!is_list)
        return string_slice(context, whole, from, to);
    return from < to ? list_of(context->heap, whole.items->values + from, to - from)
                     : value_list(context->heap, 0);
}

static Value items_or_characters(Context *context, Args args)
{
    if (arg(args, 0).type == VALUE_LIST)
        return args.values[0];
    return characters_of(context->heap, arg_text(context, args, 0));
}

Value list_sort(Context *context, Args args)
{
    return sort_items(context, items_or_characters(context, args));
}

Value list_reverse(Context *context, Args args)
{
    Value items = items_or_characters(context, args);
    Value reversed = value_list(context->heap, items.len);
    context_work(context, items.len);
    for (size_t i = items.len; i > 0; i--)
        reversed = list_append(context->heap, reversed, list_at(items, i - 1));
    return reversed;
}

/* A list is itself; anything else is a list of one. */
static Value as_list(Context *context, Value value)
{
    return value.type == VALUE_LIST ? value : list_of(context->heap, &value, 1);
}

Value list_flatten(Context *context, Args args)
{
    Value flat = value_list(context->heap, 0);
    Value items = as_list(context, arg_or(args, 0, flat));
    for (size_t i = 0; i < items.len; i++) {
        Value item = list_at(items, i);
        context_work(context, 1 + list_len(item));
        if (item.type != VALUE_LIST)
            flat = list_append(context->heap, flat, item);
        for (size_t j = 0; j < list_len(item); j++)
            flat = list_append(context->heap, flat, list_at(item, j));
    }
    return flat;
}

/* The same text for 1, 1.0 and true. */
static Value scalar_identity(Context *context, Value scalar)
{
    bool is_whole =
        scalar.type == VALUE_FLOAT && fabs(scalar.real) < 0x1p63 && scalar.real == trunc(scalar.real);
    return to_string(context,
                     is_whole || is_integer(scalar) ? value_int(to_integer(context, scalar)) : scalar);
}

Value list_unique(Context *context, Args args)
{
    Heap *heap = context->heap;
    Value kept = value_list(heap, 0);
    Value items = as_list(context, arg_or(args, 0, kept));
    Value scalars_seen = value_map(heap, 0);
    Value texts_seen = value_map(heap, 0);
    for (size_t i = 0; i < items.len && !context->failed; i++) {
        Value item = list_at(items, i);
        bool is_container = item.type == VALUE_LIST || item.type == VALUE_MAP;
        Value seen = is_container || item.type == VALUE_STRING ? texts_seen : scalars_seen;
        size_t known = map_len(seen);
        map_set(heap, seen,
                is_container ? to_json(context, item, JSON_SORTED) : scalar_identity(context, item), item);
        if (map_len(seen) > known)
            kept = list_append(heap, kept, item);
    }
    return kept;
}

Value list_zip(Context *context, Args args)
{
    Heap *heap = context->heap;
    size_t width = 0;
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < args.count; i++) {
        width += args.values[i].type == VALUE_LIST;
        shortest = args.values[i].type == VALUE_LIST ? min_size(shortest, args.values[i].len) : shortest;
    }
    Value rows = value_list(heap, width ? shortest : 0);
    while (width && rows.len < shortest) {
        Value row = value_list(heap, width);
        for (size_t i = 0; i < args.count; i++)
            if (args.values[i].type == VALUE_LIST)
                row = list_append(heap, row, list_at(args.values[i], rows.len));
        rows = list_append(heap, rows, row);
        context_work(context, args.count);
    }
    return rows;
}

Value list_range(Context *context, Args args)
{
    int64_t start = args.count > 1 ? to_integer(context, args.values[0]) : 0;
    int64_t stop = to_integer(context, arg_or(args, args.count > 1, value_int(0)));
    int64_t step = to_integer(context, arg_or(args, 2, value_int(1)));
    if (step == 0 || context->failed)
        return context_fail(context, CAUSE_VALUE, "the step of a range must not be zero");
    /* Unsigned, since the distance between two 64-bit integers may not be one. */
    uint64_t distance = step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    size_t count = (step > 0 ? start < stop : start > stop) ? (distance - 1) / stride + 1 : 0;
    Value range = value_list(context->heap, count);
    for (uint64_t next = (uint64_t)start; range.len < count; next += (uint64_t)step) {
        range = list_append(context->heap, range, value_int((int64_t)next));
        context_work(context, 1);
    }
    return range;
}

static bool scores_at_least(Context *context, Value row, double least)
{
    const Value *field = map_find(row, STR("score"));
    field = field ? field : map_find(row, STR("relevance"));
    Value score = field ? number_in(context->heap, *field) : value_int(0);
    return row.type == VALUE_MAP && (is_integer(score) || score.type == VALUE_FLOAT) &&
           real_of(score) >= least;
}

Value list_high_scores(Context *context, Args args)
{
    Value rows = arg(args, 0);
    if (rows.type == VALUE_STRING)
        rows = frame_get(context->frame, names_find(context->frame->names, arg_text(context, args, 0)));
    double least = rows.type == VALUE_LIST ? to_real(context, arg_or(args, 1, value_int(0))) : 0;
    Value kept = value_list(context->heap, 0);
    context_work(context, list_len(rows));
    for (size_t i = 0; i < list_len(rows); i++)
        if (scores_at_least(context, list_at(rows, i), least))
            kept = list_append(context->heap, kept, list_at(rows, i));
    return kept;
}
