/*
 * The templates of core.FORMAT: `{}`, `{0}`, `{0[key]}`, `{!r}`, `{:>8}`. Runs in the worker, on a tenant's
 * template. A field reaches items of the arguments and nothing else.
 */
#include "worker/ainl/builtins/format_spec.h"
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/text.h"

typedef struct {
    Context *context;
    Args args; /* The template is the first. */
    int64_t next_automatic;
    bool numbered;
} Formatter;

static void expand(Formatter *formatter, Buf *out, Str text, bool nested);

static Value malformed(const Formatter *formatter, const char *problem)
{
    return context_fail(formatter->context, CAUSE_VALUE, "bad format string: %s", problem);
}

static Value take_argument(Formatter *formatter, Str *field)
{
    int64_t index = format_take_number(field);
    if (field->len && !text_among(str_slice(*field, 0, 1), ". [ ! :"))
        return malformed(formatter, "fields are numbered, as in {0}, or empty; they have no names");
    formatter->numbered |= index >= 0;
    index = index >= 0 ? index : formatter->next_automatic++;
    if (formatter->numbered && formatter->next_automatic)
        return malformed(formatter, "{} and {0} cannot be mixed");
    if (index + 1 >= formatter->args.count)
        return context_fail(formatter->context, CAUSE_INDEX,
                            "the format string has more fields than arguments");
    return formatter->args.values[index + 1];
}

static Value item_of(Context *context, Value container, Str key)
{
    Str rest = key;
    size_t index = (size_t)format_take_number(&rest);
    bool is_index = key.len && rest.len == 0;
    const Value *member = is_index ? NULL : map_find(container, key);
    if (member)
        return *member;
    if (is_index && index < list_len(container))
        return list_at(container, index);
    if (is_index && container.type == VALUE_STRING && index < string_length(context, container))
        return string_slice(context, container, index, index + 1);
    return context_fail(context, CAUSE_INDEX, "a format field names an item that its %s does not have",
                        value_type_name(container));
}

/* After the `!`. */
static Value take_conversion(const Formatter *formatter, Value value, Str *field)
{
    Str letter = str_slice(*field, 0, 1);
    *field = str_skip(*field, 1);
    if (!text_among(letter, "s r a"))
        return malformed(formatter, "the conversions are !s, !r and !a");
    AUTO_BUF Buf text = context_buf(formatter->context);
    display(formatter->context, &text, value,
            str_is(letter, "s")   ? DISPLAY_PLAIN
            : str_is(letter, "r") ? DISPLAY_QUOTED
                                  : DISPLAY_ASCII);
    return value_string(formatter->context->heap, buf_str(&text));
}

static void expand_field(Formatter *formatter, Buf *out, Str field, bool nested)
{
    Context *context = formatter->context;
    Value value = take_argument(formatter, &field);
    while (str_starts(field, "[") && memchr(field.ptr, ']', field.len) && !context->failed)
        value = item_of(context, value, str_skip(str_cut(&field, ']'), 1));
    if (str_starts(field, "!")) {
        field = str_skip(field, 1);
        value = take_conversion(formatter, value, &field);
    }
    if (field.len && field.ptr[0] != ':')
        malformed(formatter,
                  field.ptr[0] == '.' ? "a field has no attributes; write {0[key]}" : "expected ':' or '}'");
    if (nested && memchr(field.ptr, '{', field.len))
        malformed(formatter, "fields nest only once");
    AUTO_BUF Buf spec = context_buf(context);
    expand(formatter, &spec, str_skip(field, 1), true);
    if (!context->failed)
        format_value(context, out, value, buf_str(&spec));
}

/* Where the field that opens `text` closes, or the length of the text. */
static size_t field_end(Str text)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        depth += text.ptr[at] == '{';
        if (text.ptr[at] == '}' && --depth == 0)
            return at;
    }
    return text.len;
}

static void expand(Formatter *formatter, Buf *out, Str text, bool nested)
{
    while (text.len && !formatter->context->failed) {
        char first = text.ptr[0];
        bool is_brace = first == '{' || first == '}';
        size_t last = is_brace && text.len > 1 && text.ptr[1] == first;
        if (!is_brace || last)
            buf_add_char(out, first);
        else if (first == '}' || (last = field_end(text)) == text.len)
            malformed(formatter, "a brace has no partner; write {{ or }} for the character itself");
        else
            expand_field(formatter, out, str_slice(text, 1, last), nested);
        context_work(formatter->context, 1 + last / 16);
        text = str_skip(text, last + 1);
    }
}

Value text_fill_template(Context *context, Args args)
{
    AUTO_BUF Buf out = context_buf(context);
    expand(&(Formatter){.context = context, .args = args}, &out, arg_text(context, args, 0), false);
    return value_string(context->heap, buf_str(&out));
}
