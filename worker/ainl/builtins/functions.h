/* The functions behind the table's rows, and how they read their arguments. */
#pragma once

#include "worker/ainl/builtins/builtins.h"
#include "worker/ainl/data/display.h"

static inline Value arg_or(Args args, size_t index, Value missing)
{
    return index < args.count ? args.values[index] : missing;
}

static inline Value arg(Args args, size_t index)
{
    return arg_or(args, index, value_null());
}

/* The argument's text form as a string; empty if it is missing. */
static inline Value arg_string(Context *context, Args args, size_t index)
{
    return to_string(context, arg_or(args, index, (Value){.type = VALUE_STRING}));
}

/* The same, as bytes that the caller is about to scan. */
static inline Str arg_text(Context *context, Args args, size_t index)
{
    Value string = arg_string(context, args, index);
    context_work(context, string.len / 16);
    return value_str(string);
}

/* The variant of a row whose `X` function differs a little from the verb of the same name. */
enum { VARIANT_VERB, VARIANT_FUNCTION };

/* arithmetic.c. The variant is an Operator. */
typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUB,
    OPERATOR_MUL,
    OPERATOR_DIV,
    OPERATOR_IDIV,
    OPERATOR_MOD,
    OPERATOR_POW
} Operator;
BuiltinFunction calculate_as_given, calculate_as_numbers;

/* numbers.c. The variant of number_whole and number_extreme is an Order. */
BuiltinFunction number_abs, number_whole, number_round, number_extreme, number_clamp, number_int,
    number_float;

/* logic.c. The variant of a comparison is the set of Orders that make it true. */
enum { WANT_FALSE, WANT_TRUE };
BuiltinFunction logic_equal, logic_order, logic_equal_as_numbers, logic_order_as_numbers, logic_same_text,
    logic_is_present, logic_truth, logic_all, logic_any, logic_type, logic_first, logic_nothing;

/* strings.c. The variant of text_strip and text_has_edge is a TrimSides. */
enum { CASE_LOWER, CASE_UPPER };
BuiltinFunction text_str, text_concat, text_split, text_join, text_change_case, text_strip, text_squeeze,
    text_replace, text_contains, text_has_edge, text_substr, text_parse, text_stringify;

/* format.c */
BuiltinFunction text_fill_template;

/* lists.c */
BuiltinFunction list_make, list_push, list_length, list_slice, list_sort, list_reverse, list_flatten,
    list_unique, list_zip, list_range, list_high_scores;

/* dicts.c */
enum { PART_KEYS, PART_VALUES };
BuiltinFunction dict_make, dict_get, dict_put, dict_part, dict_merge, dict_select;

/* world.c */
BuiltinFunction world_now, world_iso, world_sleep, world_uuid, world_run_id, world_env, world_hash;
