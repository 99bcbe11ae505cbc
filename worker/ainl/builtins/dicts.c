/* Dict builtins. Runs in the worker, on a tenant's values. */
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/path.h"

Value dict_make(Context *context, Args args)
{
    Value map = value_map(context->heap, args.count / 2);
    for (size_t i = 0; i + 1 < args.count; i += 2)
        map_set(context->heap, map, arg_string(context, args, i), args.values[i + 1]);
    return map;
}

Value dict_get(Context *context, Args args)
{
    if (args.count < 2)
        return value_null();
    Value found = args.values[0];
    for (size_t i = 1; i < (args.variant == VARIANT_FUNCTION ? args.count : 2); i++)
        found = path_get(context, found, arg_text(context, args, i));
    return found;
}

Value dict_put(Context *context, Args args)
{
    Value path = arg_string(context, args, 1);
    if (args.count < 3 || context->failed)
        return args.values[0];
    return path_put(context, args.values[0], path, args.values[2]);
}

Value dict_part(Context *context, Args args)
{
    Value map = arg(args, 0);
    Value list = value_list(context->heap, map_len(map));
    context_work(context, map_len(map));
    for (size_t i = 0; i < map_len(map); i++) {
        Entry entry = map_at(map, i);
        list = list_append(context->heap, list, args.variant == PART_KEYS ? entry.key : entry.value);
    }
    return list;
}

Value dict_merge(Context *context, Args args)
{
    Value merged = value_map(context->heap, map_len(arg(args, 0)));
    for (size_t i = 0; i < args.count; i++)
        for (size_t j = 0; j < map_len(args.values[i]); j++)
            map_set(context->heap, merged, map_at(args.values[i], j).key, map_at(args.values[i], j).value);
    return merged;
}

/* The keys follow the dict as arguments, or in one list. */
static Value named_keys(Context *context, Args args)
{
    Value keys = value_map(context->heap, 0);
    bool listed = arg(args, 1).type == VALUE_LIST && args.count == 2;
    for (size_t i = listed ? 0 : 1; i < (listed ? args.values[1].len : args.count); i++) {
        Value key = listed ? list_at(args.values[1], i) : args.values[i];
        map_set(context->heap, keys, to_string(context, key), value_null());
    }
    return keys;
}

Value dict_select(Context *context, Args args)
{
    Value source = arg(args, 0);
    Value keys = named_keys(context, args);
    Value selected = value_map(context->heap, 0);
    for (size_t i = 0; i < map_len(source); i++) {
        Entry entry = map_at(source, i);
        context_work(context, 1 + entry.key.len / 16);
        if ((map_find(keys, value_str(entry.key)) != NULL) == args.variant)
            map_set(context->heap, selected, entry.key, entry.value);
    }
    return selected;
}
