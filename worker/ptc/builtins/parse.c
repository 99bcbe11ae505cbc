/* Values from a tenant's text, and JSON back to text. Bad text gives nil. */
#include "lib/json.h"
#include "lib/number.h"
#include "worker/ptc/builtins/library.h"
#include "worker/ptc/builtins/numbers.h"
#include "worker/ptc/convert.h"

#include <ctype.h>
#include <math.h>

static Str without_sign(Str text)
{
    return str_skip(text, str_starts(text, "+") || str_starts(text, "-"));
}

static size_t skip_digits(Str *rest)
{
    size_t count = 0;
    while (count < rest->len && isdigit((uint8_t)rest->ptr[count]))
        count++;
    *rest = str_skip(*rest, count);
    return count;
}

Term number_parse_long(Lisp *lisp, Str text)
{
    int64_t number = 0;
    lisp_work(lisp, text.len / 4);
    return !str_starts(text, "+-") && str_to_int(str_skip(text, str_starts(text, "+")), &number)
               ? term_int(number)
               : term_nil();
}

Term number_parse_double(Lisp *lisp, Str text)
{
    Str rest = without_sign(text);
    lisp_work(lisp, 8 + text.len / 4);
    if (str_is(rest, "NaN") || str_is(rest, "Infinity"))
        return term_float(str_is(rest, "NaN") ? NAN : str_starts(text, "-") ? -INFINITY : INFINITY);
    size_t digits = skip_digits(&rest);
    if (str_starts(rest, ".")) {
        rest = str_skip(rest, 1);
        digits += skip_digits(&rest);
    }
    if (digits && (str_starts(rest, "e") || str_starts(rest, "E"))) {
        rest = without_sign(str_skip(rest, 1));
        digits = skip_digits(&rest);
    }
    return digits && !rest.len
               ? term_float(number_read_float(str_skip(text, str_starts(text, "+")), lisp->budget))
               : term_nil();
}

static Term parse_boolean(Lisp *lisp, Str text)
{
    (void)lisp;
    return str_is(text, "true") || str_is(text, "false") ? term_bool(str_is(text, "true")) : term_nil();
}

static Term parse_json(Lisp *lisp, Str text)
{
    CLEANUP(heap_free) Heap heap = {.budget = lisp->budget};
    Value value = value_null();
    Error err;
    lisp_work(lisp, 16 + text.len / 4);
    return json_check(text, &err) && json_read(&heap, text, &value, &err) ? convert_in(lisp, value)
                                                                          : term_nil();
}

static Term parse_json_lines(Lisp *lisp, Str text)
{
    Term values = term_of(TERM_VECTOR);
    while (text.len) {
        Str line = str_cut(&text, '\n');
        lisp_scan(lisp, line.len);
        if (str_trim(line).len)
            vector_add(lisp, &values, parse_json(lisp, line));
    }
    return values;
}

enum { AS_LONG, AS_DOUBLE, AS_BOOLEAN, AS_JSON, AS_JSON_LINES };

static Term parse(Lisp *lisp, Args args)
{
    static Term (*const parsers[])(Lisp *, Str) = {number_parse_long, number_parse_double, parse_boolean,
                                                   parse_json, parse_json_lines};
    return args.at[0].type == TERM_STRING ? parsers[args.variant](lisp, term_str(args.at[0])) : term_nil();
}

static Term generate_json(Lisp *lisp, Args args)
{
    CLEANUP(heap_free) Heap heap = {.budget = lisp->budget};
    Converter converter = {.lisp = lisp, .heap = &heap, .style = CONVERT_STRICTLY};
    Value value = convert_out(&converter, args.at[0]);
    Buf text = {.budget = lisp->budget};
    Error err;
    if (converter.problem || !json_write(&text, value, JSON_SORTED, &err))
        lisp_fail(lisp, FAULT_TYPE, "%s", converter.problem ? converter.problem : err.message);
    return string_from(lisp, &text);
}

const Builtin parse_builtins[] = {
    {{"parse-long", 1, 1, "s", "The 64-bit integer that s spells, or nil."}, parse, AS_LONG},
    {{"parse-int", 1, 1, "s", "As parse-long."}, parse, AS_LONG},
    {{"parse-double", 1, 1, "s", "The float that s spells, or nil."}, parse, AS_DOUBLE},
    {{"parse-boolean", 1, 1, "s", "true or false, or nil."}, parse, AS_BOOLEAN},
    {{"json/parse-string", 1, 1, "s", "The JSON value, with string keys; or nil."}, parse, AS_JSON},
    {{"json/parse-lines", 1, 1, "s", "The JSON value of each line that is not blank."}, parse, AS_JSON_LINES},
    {{"json/generate-string", 1, 1, "x", "Compact JSON with sorted keys. Refuses sets and keyword values."},
     generate_json,
     0},
    {.run = NULL},
};
