/* The String methods whose indexes count UTF-16 units, on a tenant's UTF-8 strings. */
#include "worker/ptc/builtins/java.h"
#include "worker/ptc/data/chars.h"

static Term units_before(Lisp *lisp, Term string, size_t offset)
{
    return term_int(offset == NOT_FOUND
                        ? -1
                        : (int64_t)chars_seek_units(lisp, string, (Waypoint){SIZE_MAX, offset}).index);
}

static Term length(Lisp *lisp, Args args)
{
    return units_before(lisp, expect_string(lisp, args.at[0]), args.at[0].len);
}

static Term index_of(Lisp *lisp, Args args)
{
    Term string = expect_string(lisp, args.at[0]);
    size_t from = args.count > 2 ? (size_t)max_i64(java_integer(lisp, args.at[2], 32), 0) : 0;
    size_t offset = chars_seek_units(lisp, string, (Waypoint){from, SIZE_MAX}).offset;
    return units_before(lisp, string,
                        chars_find(lisp, term_str(string), expect_str(lisp, args.at[1]), offset));
}

static Term last_index_of(Lisp *lisp, Args args)
{
    return units_before(
        lisp, args.at[0],
        chars_find_last(lisp, expect_str(lisp, args.at[0]), expect_str(lisp, args.at[1]), SIZE_MAX));
}

static size_t offset_of(Lisp *lisp, Term string, Term index)
{
    int64_t units = java_integer(lisp, index, 32);
    Waypoint at = chars_seek_units(lisp, string, (Waypoint){(size_t)max_i64(units, 0), SIZE_MAX});
    if ((int64_t)at.index != units)
        lisp_fail(lisp, FAULT_JAVA_DOMAIN, "index %s is outside the string, or inside a character",
                  fault_show(lisp, index));
    return at.offset;
}

static Term substring(Lisp *lisp, Args args)
{
    Term string = expect_string(lisp, args.at[0]);
    size_t start = offset_of(lisp, string, args.at[1]);
    size_t end = args.count > 2 ? offset_of(lisp, string, args.at[2]) : string.len;
    if (end < start)
        lisp_fail(lisp, FAULT_JAVA_DOMAIN, "the end is before the start");
    return term_string(lisp, str_slice(term_str(string), start, end));
}

static Term trim(Lisp *lisp, Args args)
{
    return term_string(lisp,
                       chars_strip(lisp, expect_str(lisp, args.at[0]), SIDE_BOTH, chars_is_control_or_space));
}

const Builtin java_string_builtins[] = {
    {{".length", 1, 1, "s", "The number of UTF-16 units. count gives characters."}, length, 0},
    {{".indexOf", 2, 3, "s part from?", "Where the part first is, or -1."}, index_of, 0},
    {{".lastIndexOf", 2, 2, "s part", "Where the part last is, or -1."}, last_index_of, 0},
    {{".substring", 2, 3, "s start end?",
      "The text between two indexes. subs clamps them instead of failing."},
     substring,
     0},
    {{".trim", 1, 1, "s", "Without spaces and control characters at either end."}, trim, 0},
    {.run = NULL},
};
