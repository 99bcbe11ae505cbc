/* The printer. A tenant's data may be nested or shared without limit, so each visit costs a step. */
#include "worker/ptc/data/print.h"

#include "lib/number.h"
#include "lib/utf8.h"
#include "worker/ptc/data/big.h"
#include "worker/ptc/data/times.h"
#include "worker/ptc/data/tree.h"
#include "worker/ptc/data/vector.h"

#include <math.h>

enum { FORMATTING_STEPS = 32 };

typedef struct {
    Lisp *lisp;
    Buf *out;
    size_t max_len;
} Printer;

static void print(const Printer *printer, Term term);

static bool is_full(const Printer *printer)
{
    return printer->out->len > printer->max_len;
}

static void print_rounded(Buf *out, double real)
{
    if (!isfinite(real)) {
        buf_add_c(out, isnan(real) ? "##NaN" : real < 0 ? "##-Inf" : "##Inf");
        return;
    }
    buf_printf(out, "%.10f", real);
    while (out->ptr[out->len - 1] == '0' && out->ptr[out->len - 2] != '.')
        out->len--;
}

/* lib spells an exponent `1e+16`; here it is `1.0e16`. */
static void print_shortest(Buf *out, double real)
{
    if (!isfinite(real)) {
        buf_add_c(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    size_t start = out->len;
    number_write_float(out, real);
    Str exponent = str_skip(buf_str(out), start);
    Str digits = str_cut(&exponent, 'e');
    int64_t power = 0;
    if (!str_to_int(str_skip(exponent, str_starts(exponent, "+")), &power))
        return;
    out->len = start + digits.len;
    buf_add_c(out, memchr(digits.ptr, '.', digits.len) ? "e" : ".0e");
    number_write_int(out, power);
}

static void print_quoted(const Printer *printer, Str text)
{
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    buf_add_char(printer->out, '"');
    for (size_t i = 0; i < text.len && !is_full(printer); i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        if (byte < sizeof letters && letters[byte])
            buf_add_bytes(printer->out, (char[]){'\\', letters[byte]}, 2);
        else
            buf_add_char(printer->out, text.ptr[i]);
        lisp_work(printer->lisp, i % 4 == 0);
    }
    buf_add_char(printer->out, '"');
}

static void print_between(const Printer *printer, const char *before, Str text, const char *after)
{
    text = str_slice(text, 0, printer->max_len);
    lisp_scan(printer->lisp, text.len);
    buf_add_c(printer->out, before);
    buf_add(printer->out, text);
    buf_add_c(printer->out, after);
}

static void print_vector(const Printer *printer, Term vector)
{
    buf_add_char(printer->out, '[');
    for (size_t i = 0; i < vector.len && !is_full(printer); i++) {
        buf_add_c(printer->out, i ? " " : "");
        print(printer, vector_at(vector, i));
    }
    buf_add_char(printer->out, ']');
}

/* PTC-Lisp prints the keys nil, false and true as `:`, `:false` and `:true`. */
static void print_entry(const Printer *printer, const Pair *entry)
{
    if (term_is(entry->key, IS_NIL | IS_BOOLEAN))
        buf_add_char(printer->out, ':');
    if (entry->key.type != TERM_NIL)
        print(printer, entry->key);
    buf_add_char(printer->out, ' ');
    print(printer, entry->value);
}

static void print_tree(const Printer *printer, Term tree)
{
    TreeWalk walk;
    const char *separator = "";
    tree_walk(&walk, tree);
    buf_add_c(printer->out, tree.type == TERM_SET ? "#{" : "{");
    for (const Pair *pair; !is_full(printer) && (pair = tree_next(&walk)); separator = " ") {
        buf_add_c(printer->out, separator);
        if (tree.type == TERM_SET)
            print(printer, pair->key);
        else
            print_entry(printer, pair);
    }
    buf_add_char(printer->out, '}');
}

static void print_named(const Printer *printer, Term term)
{
    static const struct {
        char before[12], after[2];
    } marks[TERM_NODE] = {
        [TERM_NIL] = {"nil", ""},
        [TERM_FALSE] = {"false", ""},
        [TERM_TRUE] = {"true", ""},
        [TERM_KEYWORD] = {":", ""},
        [TERM_SYMBOL] = {"'", ""},
        [TERM_VAR] = {"#'", ""},
        [TERM_REGEX] = {"#\"", "\""},
        [TERM_TOOL] = {"#<tool/", ">"},
        [TERM_BUILTIN] = {"#<fn ", ">"},
        [TERM_CLOSURE] = {"#<fn", ">"},
        [TERM_COMBINATION] = {"#<fn", ">"},
        [TERM_ENDLESS] = {"#<endless", ">"},
        [TERM_REDUCED] = {"#<reduced", ">"},
    };
    Str name = term_is(term, IS_TEXT) ? term_str(term)
                                      : str_from(term.type == TERM_BUILTIN ? term.builtin->usage.name : "");
    print_between(printer, marks[term.type].before, name, marks[term.type].after);
}

static void print(const Printer *printer, Term term)
{
    lisp_descend(printer->lisp);
    if (term_is(term, IS_INTEGER)) {
        big_write(printer->lisp, printer->out, term, 10);
    } else if (term.type == TERM_FLOAT) {
        lisp_work(printer->lisp, FORMATTING_STEPS);
        print_rounded(printer->out, term.real);
    } else if (term.type == TERM_STRING) {
        print_quoted(printer, term_str(term));
    } else if (term.type == TERM_VECTOR) {
        print_vector(printer, term);
    } else if (term_is(term, IS_COLLECTION)) {
        print_tree(printer, term);
    } else if (term_is(term, IS_TIME)) {
        buf_printf(printer->out, "#<%s ", times_class(term.type));
        times_write(printer->out, term);
        buf_add_char(printer->out, '>');
    } else {
        print_named(printer, term);
    }
}

void print_preview(Lisp *lisp, Buf *out, Term term, size_t max_len)
{
    print(&(Printer){lisp, out, max_len}, term);
    if (out->len > max_len) {
        out->len = utf8_boundary(buf_str(out), max_len);
        buf_add_c(out, "...");
    }
}

void print_readably(Lisp *lisp, Buf *out, Term term)
{
    print_preview(lisp, out, term, SIZE_MAX);
}

void print_plainly(Lisp *lisp, Buf *out, Term term)
{
    if (term_is(term, IS_STRING | IS_REGEX)) {
        lisp_scan(lisp, term.len);
        buf_add(out, term_str(term));
    } else if (term.type == TERM_FLOAT) {
        lisp_work(lisp, FORMATTING_STEPS);
        print_shortest(out, term.real);
    } else if (term_is(term, IS_TIME)) {
        lisp_work(lisp, FORMATTING_STEPS);
        times_write(out, term);
    } else if (term.type == TERM_ENDLESS) {
        lisp_expected(lisp, "a value that ends", term);
    } else if (term.type != TERM_NIL) {
        print_readably(lisp, out, term);
    }
}
