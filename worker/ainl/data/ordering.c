/* Sorting lists by keys that are worked out once. Runs in the worker, on a tenant's values. */
#include "worker/ainl/data/ordering.h"

#include "lib/sort.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/display.h"
#include "worker/ainl/data/numeric.h"

typedef enum { RANK_BOOL, RANK_MAP, RANK_LIST, RANK_NUMBER, RANK_STRING, RANK_ABSENT } Rank;

typedef struct {
    Value key; /* Within one rank, all are numbers or all are strings. */
    Rank rank;
    uint32_t position;
} Keyed;

static int ascending(const void *first, const void *second, Budget *budget)
{
    const Keyed *a = first;
    const Keyed *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->key.type == VALUE_INT && b->key.type == VALUE_INT)
        return (a->key.integer > b->key.integer) - (a->key.integer < b->key.integer);
    Order order = scalars_order(a->key, b->key, budget);
    return (order == ORDER_GREATER) - (order == ORDER_LESS);
}

static int descending(const void *first, const void *second, Budget *budget)
{
    return -ascending(first, second, budget);
}

static Value arrange(Context *context, Value list, Buf *keys, SortOrder *order)
{
    Keyed *keyed = (Keyed *)keys->ptr;
    size_t count = keys->len / sizeof *keyed;
    sort_stable(keyed, count, sizeof *keyed, order, keys->budget);
    Value sorted = value_list(context->heap, count);
    for (size_t i = 0; i < count; i++)
        sorted = list_append(context->heap, sorted, list_at(list, keyed[i].position));
    return sorted;
}

Value sort_items(Context *context, Value list)
{
    AUTO_BUF Buf keys = context_buf(context);
    bool all_numbers = true;
    for (size_t i = 0; i < list_len(list); i++)
        all_numbers &= is_number(list_at(list, i)) && list_at(list, i).type != VALUE_BOOL;
    for (uint32_t i = 0; i < list_len(list) && !context->failed; i++) {
        Value key = all_numbers ? list_at(list, i) : to_string(context, list_at(list, i));
        buf_add_bytes(&keys, &(Keyed){.key = key, .position = i}, sizeof(Keyed));
    }
    return arrange(context, list, &keys, ascending);
}

static Keyed key_of_field(Context *context, Value field, uint32_t position)
{
    static const Rank ranks[] = {
        [VALUE_NULL] = RANK_ABSENT,  [VALUE_BOOL] = RANK_BOOL,       [VALUE_INT] = RANK_NUMBER,
        [VALUE_FLOAT] = RANK_NUMBER, [VALUE_LONG_INT] = RANK_NUMBER, [VALUE_STRING] = RANK_STRING,
        [VALUE_LIST] = RANK_LIST,    [VALUE_MAP] = RANK_MAP,
    };
    Rank rank = ranks[field.type];
    if (rank == RANK_MAP || rank == RANK_LIST)
        field = to_json(context, field, JSON_SORTED);
    return (Keyed){rank == RANK_ABSENT ? value_int(0) : field, rank, position};
}

Value sort_rows(Context *context, Value rows, Str field, bool is_descending)
{
    AUTO_BUF Buf keys = context_buf(context);
    for (uint32_t i = 0; i < list_len(rows) && !context->failed; i++) {
        Keyed keyed = key_of_field(context, map_get(list_at(rows, i), field), i);
        buf_add_bytes(&keys, &keyed, sizeof keyed);
        context_work(context, 1 + field.len / 16);
    }
    return arrange(context, rows, &keys, is_descending ? descending : ascending);
}
