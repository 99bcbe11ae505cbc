/* The builtins by name. Runs in the worker's compiler, on a tenant's names. */
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/text.h"

enum {
    AS_FUNCTION = AS_PLAIN | AS_PREFIXED,
    AT_MOST = ORDER_LESS | ORDER_EQUAL,
    AT_LEAST = ORDER_GREATER | ORDER_EQUAL,
};

/* Name, spellings, arguments required and used, function. docs/builtins.md describes each row. */
static const Builtin builtins[] = {
    {"add", AS_FUNCTION, 0, ANY_NUMBER, calculate_as_given, .variant = OPERATOR_ADD, .numeric = true},
    {"sub", AS_FUNCTION, 0, 2, calculate_as_given, .variant = OPERATOR_SUB, .numeric = true},
    {"mul", AS_FUNCTION, 0, ANY_NUMBER, calculate_as_given, .variant = OPERATOR_MUL, .numeric = true},
    {"div", AS_FUNCTION, 0, 2, calculate_as_given, .variant = OPERATOR_DIV, .numeric = true},
    {"idiv", AS_FUNCTION, 0, 2, calculate_as_given, .variant = OPERATOR_IDIV, .numeric = true},
    {"add", AS_VERB, 2, ANY_NUMBER, calculate_as_numbers, .variant = OPERATOR_ADD},
    {"sub", AS_VERB, 2, 2, calculate_as_numbers, .variant = OPERATOR_SUB},
    {"mul", AS_VERB, 2, ANY_NUMBER, calculate_as_numbers, .variant = OPERATOR_MUL},
    {"div", AS_VERB, 2, 2, calculate_as_numbers, .variant = OPERATOR_DIV},
    {"idiv", AS_VERB, 2, 2, calculate_as_numbers, .variant = OPERATOR_IDIV},
    {"mod", AS_VERB, 2, 2, calculate_as_numbers, .variant = OPERATOR_MOD},
    {"pow", AS_VERB, 2, 2, calculate_as_numbers, .variant = OPERATOR_POW},

    {"abs", AS_VERB, 1, 1, .function = number_abs},
    {"ceil", AS_VERB, 1, 1, number_whole, .variant = ORDER_GREATER},
    {"floor", AS_VERB, 1, 1, number_whole, .variant = ORDER_LESS},
    {"round", AS_VERB, 1, 2, .function = number_round},
    {"min", AS_PREFIXED, 0, ANY_NUMBER, number_extreme, .variant = ORDER_LESS, .numeric = true},
    {"max", AS_PREFIXED, 0, ANY_NUMBER, number_extreme, .variant = ORDER_GREATER, .numeric = true},
    {"min", AS_VERB, 1, ANY_NUMBER, number_extreme, .variant = ORDER_LESS},
    {"max", AS_VERB, 1, ANY_NUMBER, number_extreme, .variant = ORDER_GREATER},
    {"clamp", AS_PREFIXED, 0, 3, .function = number_clamp},
    {"clamp", AS_VERB, 3, 3, .function = number_clamp},
    {"int", AS_VERB, 0, 1, .function = number_int},
    {"toint", AS_ALIAS, 0, 1, .function = number_int},
    {"float", AS_VERB, 0, 1, .function = number_float},
    {"tofloat", AS_ALIAS, 0, 1, .function = number_float},

    {"eq", AS_FUNCTION, 0, 2, logic_equal, .variant = WANT_TRUE, .numeric = true},
    {"ne", AS_FUNCTION, 0, 2, logic_equal, .variant = WANT_FALSE, .numeric = true},
    {"neq", AS_PLAIN, 0, 2, logic_equal, .variant = WANT_FALSE, .numeric = true},
    {"lt", AS_FUNCTION, 0, 2, logic_order, .variant = ORDER_LESS, .numeric = true},
    {"lte", AS_FUNCTION, 0, 2, logic_order, .variant = AT_MOST, .numeric = true},
    {"gt", AS_FUNCTION, 0, 2, logic_order, .variant = ORDER_GREATER, .numeric = true},
    {"gte", AS_FUNCTION, 0, 2, logic_order, .variant = AT_LEAST, .numeric = true},
    {"eq", AS_VERB, 0, 2, logic_equal_as_numbers, .variant = WANT_TRUE},
    {"equal", AS_ALIAS, 0, 2, logic_equal_as_numbers, .variant = WANT_TRUE},
    {"equals", AS_ALIAS, 0, 2, logic_equal_as_numbers, .variant = WANT_TRUE},
    {"neq", AS_VERB, 0, 2, logic_equal_as_numbers, .variant = WANT_FALSE},
    {"ne", AS_ALIAS, 0, 2, logic_equal_as_numbers, .variant = WANT_FALSE},
    {"notequal", AS_ALIAS, 0, 2, logic_equal_as_numbers, .variant = WANT_FALSE},
    {"not_equal", AS_ALIAS, 0, 2, logic_equal_as_numbers, .variant = WANT_FALSE},
    {"lt", AS_VERB, 0, 2, logic_order_as_numbers, .variant = ORDER_LESS},
    {"lte", AS_VERB, 0, 2, logic_order_as_numbers, .variant = AT_MOST},
    {"le", AS_ALIAS, 0, 2, logic_order_as_numbers, .variant = AT_MOST},
    {"gt", AS_VERB, 0, 2, logic_order_as_numbers, .variant = ORDER_GREATER},
    {"gte", AS_VERB, 0, 2, logic_order_as_numbers, .variant = AT_LEAST},
    {"ge", AS_ALIAS, 0, 2, logic_order_as_numbers, .variant = AT_LEAST},

    {"ite", AS_PLAIN, 0, 3, .form = FORM_CHOICE},
    {"if", AS_PLAIN, 0, 3, .form = FORM_CHOICE},
    {"and", AS_FUNCTION, 0, ANY_NUMBER, .form = FORM_ALL},
    {"or", AS_FUNCTION, 0, ANY_NUMBER, .form = FORM_ANY},
    {"and", AS_VERB, 0, ANY_NUMBER, .function = logic_all},
    {"or", AS_VERB, 0, ANY_NUMBER, .function = logic_any},
    {"not", AS_FUNCTION | AS_VERB, 0, 1, logic_truth, .variant = WANT_FALSE},
    {"bool", AS_VERB, 0, 1, logic_truth, .variant = WANT_TRUE},
    {"type", AS_VERB, 0, 1, .function = logic_type},
    {"echo", AS_VERB, 0, 1, .function = logic_first},
    {"id", AS_VERB, 0, 1, .function = logic_first},
    {"noop", AS_VERB, 0, ANY_NUMBER, .function = logic_nothing},

    {"str", AS_VERB, 0, 1, .function = text_str},
    {"tostring", AS_ALIAS, 0, 1, .function = text_str},
    {"string", AS_ALIAS, 0, 1, .function = text_str},
    {"concat", AS_FUNCTION | AS_VERB, 0, ANY_NUMBER, .function = text_concat},
    {"split", AS_PREFIXED, 0, 2, .function = text_split},
    {"split", AS_VERB, 2, 2, .function = text_split},
    {"join", AS_FUNCTION, 0, ANY_NUMBER, text_join, .variant = VARIANT_FUNCTION},
    {"join", AS_VERB, 1, 2, .function = text_join},
    {"lower", AS_PREFIXED, 0, 1, text_change_case, .variant = CASE_LOWER},
    {"upper", AS_PREFIXED, 0, 1, text_change_case, .variant = CASE_UPPER},
    {"lower", AS_VERB, 1, 1, text_change_case, .variant = CASE_LOWER},
    {"upper", AS_VERB, 1, 1, text_change_case, .variant = CASE_UPPER},
    {"trim", AS_PREFIXED, 0, 1, text_strip, .variant = TRIM_BOTH},
    {"trim", AS_VERB, 0, 1, .function = text_squeeze},
    {"strip", AS_VERB, 0, 1, text_strip, .variant = TRIM_BOTH},
    {"lstrip", AS_VERB, 0, 1, text_strip, .variant = TRIM_START},
    {"rstrip", AS_VERB, 0, 1, text_strip, .variant = TRIM_END},
    {"replace", AS_PREFIXED, 1, 3, .function = text_replace},
    {"replace", AS_VERB, 3, 3, .function = text_replace},
    {"contains", AS_PREFIXED, 0, 2, text_contains, .variant = VARIANT_FUNCTION},
    {"contains", AS_VERB, 0, 2, .function = text_contains},
    {"startswith", AS_VERB, 0, 2, text_has_edge, .variant = TRIM_START},
    {"endswith", AS_VERB, 0, 2, text_has_edge, .variant = TRIM_END},
    {"substr", AS_PREFIXED, 0, 3, text_substr, .variant = VARIANT_FUNCTION},
    {"substr", AS_VERB, 0, 3, .function = text_substr},
    {"format", AS_VERB, 1, ANY_NUMBER, .function = text_fill_template},
    {"parse", AS_PREFIXED, 0, 1, .function = text_parse},
    {"parse", AS_VERB, 1, 1, .function = text_parse},
    {"stringify", AS_PREFIXED, 0, 1, .function = text_stringify},
    {"stringify", AS_VERB, 1, 1, .function = text_stringify},

    {"arr", AS_PLAIN, 0, ANY_NUMBER, .function = list_make},
    {"push", AS_PLAIN, 0, 2, .function = list_push},
    {"len", AS_FUNCTION, 0, 1, list_length, .variant = VARIANT_FUNCTION},
    {"len", AS_VERB, 0, 1, .function = list_length},
    {"slice", AS_VERB, 0, 3, .function = list_slice},
    {"sort", AS_VERB, 0, 1, .function = list_sort},
    {"reverse", AS_VERB, 0, 1, .function = list_reverse},
    {"flatten", AS_VERB, 0, 1, .function = list_flatten},
    {"unique", AS_VERB, 0, 1, .function = list_unique},
    {"zip", AS_VERB, 0, ANY_NUMBER, .function = list_zip},
    {"range", AS_VERB, 0, 3, .function = list_range},
    {"filter_high_score", AS_VERB, 0, 2, .function = list_high_scores},

    {"obj", AS_PLAIN, 0, ANY_NUMBER, .function = dict_make},
    {"get", AS_PLAIN, 0, ANY_NUMBER, dict_get, .variant = VARIANT_FUNCTION},
    {"get", AS_VERB, 0, 2, .function = dict_get},
    {"put", AS_PLAIN, 1, 3, .function = dict_put},
    {"keys", AS_VERB, 0, 1, dict_part, .variant = PART_KEYS},
    {"values", AS_VERB, 0, 1, dict_part, .variant = PART_VALUES},
    {"merge", AS_VERB, 0, ANY_NUMBER, .function = dict_merge},
    {"pick", AS_VERB, 0, ANY_NUMBER, dict_select, .variant = WANT_TRUE},
    {"omit", AS_VERB, 0, ANY_NUMBER, dict_select, .variant = WANT_FALSE},

    {"now", AS_PREFIXED | AS_VERB, 0, 0, world_now, .impure = true},
    {"iso", AS_PREFIXED | AS_VERB, 0, 0, world_iso, .variant = false, .impure = true},
    {"iso_ts", AS_VERB, 0, 1, world_iso, .variant = true, .impure = true},
    {"sleep", AS_VERB, 1, 1, world_sleep, .effect = EFFECT_CONTROL, .impure = true},
    {"uuid", AS_VERB, 0, 0, world_uuid, .impure = true},
    {"env", AS_PREFIXED | AS_VERB, 0, 2, world_env, .effect = EFFECT_IO_READ, .impure = true},
    {"hash", AS_VERB, 0, 2, .function = world_hash},
};

const Builtin builtin_same_text = {"=", 0, 2, 2, .function = logic_same_text};
const Builtin builtin_is_present = {"?", 0, 1, 1, .function = logic_is_present};
const Builtin builtin_run_id = {"run_id", .function = world_run_id, .impure = true};

static const Builtin *find(Str name, unsigned spellings, bool matches(Str, const char *))
{
    for (const Builtin *row = builtins; name.len && row < builtins + COUNT_OF(builtins); row++)
        if (row->name[0] == (name.ptr[0] | 0x20) && row->spellings & spellings && matches(name, row->name))
            return row;
    return NULL;
}

const Builtin *builtin_verb(Str name)
{
    return find(str_trim(name), AS_VERB | AS_ALIAS, str_is_nocase);
}

const Builtin *builtin_function(Str name)
{
    if (!str_starts(name, "core."))
        return find(name, AS_PLAIN, str_is);
    name = str_skip(name, strlen("core."));
    const Builtin *own = find(name, AS_PREFIXED, str_is);
    return own ? own : builtin_verb(name);
}

const Builtin *builtin_comparison(Str symbol)
{
    static const char *const names[][2] = {{"==", "eq"},  {"!=", "ne"}, {"<", "lt"},
                                           {"<=", "lte"}, {">", "gt"},  {">=", "gte"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(symbol, names[i][0]))
            return builtin_function(str_from(names[i][1]));
    return NULL;
}

const Builtin *builtin_at(size_t index)
{
    return index < COUNT_OF(builtins) ? &builtins[index] : NULL;
}
