/* Finding builtins by name, and reading the arguments that a tenant's program gives them. */
#include "worker/ptc/builtins/library.h"

#include "worker/ptc/builtins/endless.h"
#include "worker/ptc/check/check.h"
#include "worker/ptc/data/arithmetic.h"

#include <math.h>

static const Builtin *const tables[] = {
    number_builtins,    predicate_builtins,     build_builtins,       pick_builtins,
    transform_builtins, partition_builtins,     sort_builtins,        aggregate_builtins,
    map_builtins,       set_builtins,           walk_builtins,        function_builtins,
    string_builtins,    search_builtins,        parse_builtins,       format_builtins,
    describe_builtins,  introspection_builtins, java_number_builtins, java_string_builtins,
    java_time_builtins, kernel_builtins,
};

bool library_has(const Builtin *table, const Builtin *builtin)
{
    while (table->run && table != builtin)
        table++;
    return table == builtin;
}

const Builtin *library_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Builtin *row = tables[i]; row->run; row++)
            if (usage_is(&row->usage, name))
                return row;
    return NULL;
}

const Usage *library_usage(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Builtin *row = tables[i]; row->run; row++)
            if (index-- == 0)
                return &row->usage;
    return special_usage(index);
}

Str library_unprefixed(Str name)
{
    static const char prefixes[][16] = {"clojure.core/", "core/",     "clojure.string/", "str/",  "string/",
                                        "clojure.set/",  "set/",      "clojure.walk/",   "walk/", "regex/",
                                        "java.time.",    "java.lang."};
    if (!memchr(name.ptr, '/', name.len))
        return name;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts(name, prefixes[i]))
            return str_skip(name, strlen(prefixes[i]));
    return name;
}

/* `reverse` is the one name that means something else in the string namespace. */
Term library_value(Lisp *lisp, Str name)
{
    bool reverses_text = str_ends(name, "string/reverse") && str_is(library_unprefixed(name), "reverse");
    const Builtin *row = library_find(
        reverses_text || str_is(name, "str/reverse") ? STR("str/reverse") : library_unprefixed(name));
    lisp_work(lisp, 32);
    if (!row)
        return term_of(TERM_VACANT);
    return row->usage.min == CONSTANT ? row->run(lisp, (Args){.variant = row->variant}) : builtin_term(row);
}

Term expect_map(Lisp *lisp, Term term)
{
    return term.type == TERM_NIL ? term_of(TERM_MAP) : expect_type(lisp, term, IS_MAP, "a map");
}

int64_t expect_index(Lisp *lisp, Term term)
{
    return term.type == TERM_INT ? term.integer : arithmetic_saturate(arithmetic_float(lisp, term));
}

size_t expect_count(Lisp *lisp, Term term)
{
    return (size_t)max_i64(expect_index(lisp, term.type == TERM_FLOAT ? term_float(ceil(term.real)) : term),
                           0);
}

Term arg_ordered(Lisp *lisp, Args args, size_t index, int types)
{
    Term given = args.at[index];
    if (term_is(given, IS_COLLECTION & ~types))
        lisp_fail_hinting(lisp, FAULT_TYPE, "make a vector of it first, with (vec x) or (sort-by key x)",
                          "a %s has no order: %s", term_type_name(given), fault_show(lisp, given));
    return arg_items(lisp, args, index);
}

size_t args_in_step(Lisp *lisp, Args args, size_t first)
{
    size_t least = SIZE_MAX;
    for (size_t i = first; i < args.count; i++)
        if (args.at[i].type != TERM_ENDLESS)
            least = min_size(least, arg_items(lisp, args, i).len);
    for (size_t i = first; i < args.count; i++)
        if (args.at[i].type == TERM_ENDLESS)
            args.at[i] = least == SIZE_MAX ? items_of(lisp, args.at[i])
                                           : endless_take(lisp, args.at[i], least, term_nil());
    return first < args.count ? least : 0;
}

Term expect_key(Lisp *lisp, Term key)
{
    return expect_type(lisp, key, IS_CALLABLE | IS_STRING | IS_VECTOR, "a key or a function");
}

Term key_of(Lisp *lisp, Term key, Term item)
{
    if (key.type == TERM_VECTOR)
        return or_else(lookup_path(lisp, item, key), term_nil());
    return key.type == TERM_STRING ? or_else(lookup_key(lisp, item, key), term_nil())
                                   : lisp_call(lisp, key, item);
}

Term string_from(Lisp *lisp, Buf *text)
{
    Term string = term_string(lisp, buf_str(text));
    buf_free(text);
    return string;
}
