/* The reader. Every byte is a tenant's; the length of the source and its nesting are both capped. */
#include "worker/ptc/read/reader.h"

#include "lib/utf8.h"
#include "worker/ptc/data/regex.h"
#include "worker/ptc/read/atom.h"

#include <ctype.h>

enum { END = -1, SHORT_PARAMETERS_MAX = 20 };

/* The parameters that the #(...) in hand has used. */
typedef struct {
    size_t count;
    bool has_rest;
} ShortFn;

typedef struct {
    Lisp *lisp;
    Str rest;
    Place place;
    Buf open; /* The finished items of the collections that are open. */
    int depth;
    ShortFn *short_fn;
} Reader;

static Form read_form(Reader *reader);

static int peek(const Reader *reader)
{
    return reader->rest.len ? (uint8_t)reader->rest.ptr[0] : END;
}

static Str take(Reader *reader, size_t len)
{
    Str taken = str_slice(reader->rest, 0, len);
    for (size_t i = 0; i < taken.len; i++) {
        if (taken.ptr[i] == '\n')
            reader->place = (Place){reader->place.line + 1, 1};
        else
            reader->place.column += !utf8_continues(taken.ptr[i]);
    }
    reader->rest = str_skip(reader->rest, len);
    lisp_scan(reader->lisp, len);
    return taken;
}

static bool accept(Reader *reader, const char *mark)
{
    return str_starts(reader->rest, mark) && take(reader, strlen(mark)).len;
}

size_t reader_comment_len(Str text)
{
    size_t len = 0;
    while (len < text.len && text.ptr[len] != '\n' && text.ptr[len] != '\r')
        len++;
    return len;
}

static void skip_space(Reader *reader)
{
    for (int next; (next = peek(reader)) == ';' || next == ',' || isspace(next);)
        take(reader, next == ';' ? reader_comment_len(reader->rest) : 1);
    reader->lisp->at = reader->place;
}

static bool is_closer(int byte)
{
    return byte == ')' || byte == ']' || byte == '}';
}

static bool ends_token(uint8_t byte)
{
    return isspace(byte) || (byte && strchr("()[]{}\",;\\", byte));
}

static Str take_token(Reader *reader)
{
    size_t len = peek(reader) == '\\' ? 2 : 0;
    while (len < reader->rest.len && !ends_token((uint8_t)reader->rest.ptr[len]))
        len++;
    if (len == 0)
        lisp_fail_hinting(reader->lisp, FAULT_PARSE,
                          "only a symbol can be quoted; write data as a vector: [1 2 3]", "expected a name");
    return take(reader, len);
}

static Str with_plain_line_ends(Lisp *lisp, Str text)
{
    AUTO_BUF Buf plain = {.budget = lisp->budget};
    if (!memchr(text.ptr, '\r', text.len))
        return text;
    for (; text.len; text = str_skip(text, 1))
        if (!str_starts(text, "\r\n"))
            buf_add_char(&plain, text.ptr[0]);
    return arena_copy(&lisp->arena, buf_str(&plain));
}

/* After the opening quote. A line break inside is LF, however the file was saved. */
static Str take_quoted(Reader *reader)
{
    size_t len = 0;
    while (len < reader->rest.len && reader->rest.ptr[len] != '"')
        len += reader->rest.ptr[len] == '\\' ? 2 : 1;
    if (len >= reader->rest.len)
        lisp_fail_hinting(reader->lisp, FAULT_PARSE, "close it with \", and write a quote inside it as \\\"",
                          "the string that starts here never ends");
    return with_plain_line_ends(reader->lisp, str_slice(take(reader, len + 1), 0, len));
}

/* Turns the open items above `base` into a collection. */
static Form close_items(Reader *reader, FormKind kind, size_t base)
{
    size_t count = (reader->open.len - base) / sizeof(Form);
    Form *items = arena_alloc(&reader->lisp->arena, count, sizeof *items);
    if (count)
        memcpy(items, reader->open.ptr + base, count * sizeof *items);
    reader->open.len = base;
    return (Form){.kind = kind, .items = items, .count = count};
}

static void add_item(Reader *reader, Form item)
{
    buf_add_bytes(&reader->open, &item, sizeof item);
}

static noreturn void refuse_ending(Reader *reader, Place opened, int closer)
{
    Lisp *lisp = reader->lisp;
    if (closer == END)
        lisp_fail_hinting(lisp, FAULT_PARSE, "remove it, or add the bracket that it should close",
                          "this `%c` closes nothing", peek(reader));
    if (peek(reader) != END)
        lisp_fail(lisp, FAULT_PARSE, "expected `%c` for the bracket at line %u, column %u, but found `%c`",
                  closer, place_line(opened), opened.column, peek(reader));
    lisp->at = opened;
    lisp_fail_hinting(lisp, FAULT_PARSE, "add the missing closing brackets",
                      "the bracket here is never closed by `%c`", closer);
}

/* After the opening bracket. */
static Form read_items(Reader *reader, FormKind kind, int closer)
{
    Place opened = reader->lisp->at;
    size_t base = reader->open.len;
    if (reader->depth++ > NESTING_MAX)
        lisp_fail_hinting(reader->lisp, FAULT_PARSE, "name the inner parts with let or def",
                          "brackets are nested more than %d deep", NESTING_MAX);
    for (skip_space(reader); peek(reader) != closer; skip_space(reader)) {
        if (peek(reader) == END || is_closer(peek(reader)))
            refuse_ending(reader, opened, closer);
        add_item(reader, read_form(reader));
    }
    take(reader, 1);
    reader->depth--;
    reader->lisp->at = opened;
    if (kind == FORM_MAP && (reader->open.len - base) / sizeof(Form) % 2)
        lisp_fail_hinting(reader->lisp, FAULT_PARSE, "a map is {:key value, :key value}",
                          "a key of this map has no value");
    return close_items(reader, kind, base);
}

static Form symbol_named(Str name)
{
    return (Form){.kind = FORM_SYMBOL, .text = name};
}

static Form short_parameters(Reader *reader, ShortFn used)
{
    size_t base = reader->open.len;
    for (size_t i = 1; i <= used.count; i++) {
        AUTO_BUF Buf name = {0};
        buf_printf(&name, "%%%zu", i);
        add_item(reader, symbol_named(arena_copy(&reader->lisp->arena, buf_str(&name))));
    }
    if (used.has_rest) {
        add_item(reader, symbol_named(STR("&")));
        add_item(reader, symbol_named(STR("%&")));
    }
    return close_items(reader, FORM_VECTOR, base);
}

static Form read_short_fn(Reader *reader)
{
    ShortFn used = {0};
    size_t base = reader->open.len;
    if (reader->short_fn)
        lisp_fail_hinting(reader->lisp, FAULT_PARSE, "write one of them as (fn [x] ...)",
                          "#(...) cannot be nested");
    reader->short_fn = &used;
    Form body = read_items(reader, FORM_LIST, ')');
    body.place = reader->lisp->at;
    reader->short_fn = NULL;
    add_item(reader, short_parameters(reader, used));
    add_item(reader, body);
    return close_items(reader, FORM_SHORT_FN, base);
}

static Form read_symbol(Reader *reader, Str name)
{
    ShortFn *used = reader->short_fn;
    int64_t number = 0;
    if (!used || name.ptr[0] != '%')
        return symbol_named(name);
    name = name.len == 1 ? STR("%1") : name;
    used->has_rest |= str_is(name, "%&");
    if (str_to_int(str_skip(name, 1), &number) && number > 0 && number <= SHORT_PARAMETERS_MAX)
        used->count = max_size(used->count, (size_t)number);
    return symbol_named(name);
}

static Form literal(Term value)
{
    return (Form){.kind = FORM_LITERAL, .literal = value};
}

static Form read_atom(Reader *reader)
{
    Lisp *lisp = reader->lisp;
    if (accept(reader, "\""))
        return literal(atom_read_string(lisp, take_quoted(reader)));
    if (accept(reader, "#\""))
        return literal(regex_new(lisp, term_string(lisp, take_quoted(reader)), FAULT_PARSE));
    if (accept(reader, "'"))
        return literal(term_text(lisp, TERM_SYMBOL, take_token(reader)));
    accept(reader, "#'");
    Str token = take_token(reader);
    Term value = atom_read(lisp, token);
    return value.type == TERM_VACANT ? read_symbol(reader, token) : literal(value);
}

static Form read_form(Reader *reader)
{
    Place place = reader->place;
    Str start = reader->rest;
    Form form = accept(reader, "(")    ? read_items(reader, FORM_LIST, ')')
                : accept(reader, "[")  ? read_items(reader, FORM_VECTOR, ']')
                : accept(reader, "{")  ? read_items(reader, FORM_MAP, '}')
                : accept(reader, "#{") ? read_items(reader, FORM_SET, '}')
                : accept(reader, "#(") ? read_short_fn(reader)
                                       : read_atom(reader);
    form.place = place;
    if (form.kind != FORM_SYMBOL)
        form.text = str_slice(start, 0, start.len - reader->rest.len);
    return form;
}

const Form *read_forms_at(Lisp *lisp, Str source, Place start)
{
    Reader reader = {.lisp = lisp, .rest = source, .place = start, .open.budget = lisp->budget};
    Form *program = arena_alloc(&lisp->arena, 1, sizeof *program);
    lisp->within = NULL;
    *program = read_items(&reader, FORM_LIST, END);
    buf_free(&reader.open);
    return program;
}
