/* String builtins. Runs in the worker, on a tenant's values of any length. */
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/compare.h"
#include "worker/ainl/data/numeric.h"
#include "worker/ainl/data/text.h"

#include <unicase.h>
#include <unistr.h>

/* Case is mapped a piece at a time, so that the clock is read and the library never has to allocate. */
enum { CASE_PIECE_BYTES = 64 * 1024, CASE_GROWTH_MAX = 3 };

Value text_str(Context *context, Args args)
{
    return arg(args, 0).type == VALUE_NULL ? value_string(context->heap, STR(""))
                                           : arg_string(context, args, 0);
}

/* Appending to the first argument, rather than copying it, keeps a loop of these linear. */
Value text_concat(Context *context, Args args)
{
    AUTO_BUF Buf rest = context_buf(context);
    Value first = arg_string(context, args, 0);
    for (size_t i = 1; i < args.count; i++)
        display(context, &rest, args.values[i], DISPLAY_PLAIN);
    return string_append(context->heap, first, buf_str(&rest));
}

static Value split_words(Heap *heap, Str rest)
{
    Value words = value_list(heap, 0);
    for (Str word; (word = text_next_word(&rest, heap->budget)).len;)
        words = list_append(heap, words, value_string(heap, word));
    return words;
}

Value text_split(Context *context, Args args)
{
    Heap *heap = context->heap;
    Str rest = arg_text(context, args, 0);
    if (args.count < 2)
        return split_words(heap, rest);
    Str separator = arg_text(context, args, 1);
    if (separator.len == 0)
        return context_fail(context, CAUSE_VALUE, "cannot split on an empty separator");
    for (Value pieces = value_list(heap, 0);;) {
        size_t at = text_find(rest, separator, heap->budget);
        pieces = list_append(heap, pieces, value_string(heap, str_slice(rest, 0, at)));
        if (at == TEXT_NOT_FOUND)
            return pieces;
        rest = str_skip(rest, at + separator.len);
    }
}

static Value items_to_join(Context *context, Args args)
{
    Value items = arg(args, 1);
    if (items.type == VALUE_LIST || args.count < 2)
        return items;
    if (args.variant == VARIANT_FUNCTION)
        return list_of(context->heap, args.values + 1, args.count - 1);
    if (items.type == VALUE_STRING)
        return characters_of(context->heap, value_str(items));
    if (items.type == VALUE_MAP)
        return dict_part(context, (Args){&items, 1, PART_KEYS});
    return is_truthy(items) ? context_fail(context, CAUSE_TYPE, "cannot join %s", value_type_name(items))
                            : items;
}

Value text_join(Context *context, Args args)
{
    AUTO_BUF Buf joined = context_buf(context);
    Str separator = arg_text(context, args, 0);
    Value items = items_to_join(context, args);
    for (size_t i = 0; i < list_len(items); i++) {
        buf_add(&joined, i ? separator : STR(""));
        display(context, &joined, list_at(items, i), DISPLAY_PLAIN);
    }
    return value_string(context->heap, buf_str(&joined));
}

static void add_ascii_in_case(Buf *out, Str ascii, bool upper)
{
    size_t start = out->len;
    buf_add(out, ascii);
    for (size_t i = start; i < out->len; i++)
        if ((unsigned char)(out->ptr[i] - (upper ? 'a' : 'A')) < 26)
            out->ptr[i] ^= 0x20;
}

static void add_unicode_in_case(Buf *out, Str valid, bool upper)
{
    size_t room = CASE_GROWTH_MAX * valid.len + sizeof(ucs4_t);
    if (buf_reserve(out, room) &&
        (upper ? u8_toupper : u8_tolower)((const uint8_t *)valid.ptr, valid.len, NULL, NULL,
                                          (uint8_t *)out->ptr + out->len, &room))
        out->len += room;
}

/* The next piece of valid UTF-8. It is empty at a lone surrogate. */
static Str case_piece(Str rest)
{
    Str piece = str_slice(rest, 0, utf8_boundary(rest, CASE_PIECE_BYTES));
    const char *damage = (const char *)u8_check((const uint8_t *)piece.ptr, piece.len);
    if (damage)
        return (Str){piece.ptr, (size_t)(damage - piece.ptr)};
    /* A sigma's lower case depends on its neighbours, so a piece ends between words if it can. */
    const char *space = piece.len < rest.len ? memrchr(piece.ptr, ' ', piece.len) : NULL;
    return space ? (Str){piece.ptr, (size_t)(space - piece.ptr) + 1} : piece;
}

Value text_change_case(Context *context, Args args)
{
    AUTO_BUF Buf changed = context_buf(context);
    for (Str rest = arg_text(context, args, 0); rest.len;) {
        Str piece = case_piece(rest);
        if (piece.len == 0)
            buf_add(&changed, piece = utf8_prefix(rest, 1));
        else if (utf8_length(piece) == piece.len)
            add_ascii_in_case(&changed, piece, args.variant == CASE_UPPER);
        else
            add_unicode_in_case(&changed, piece, args.variant == CASE_UPPER);
        context_work(context, piece.len);
        rest = str_skip(rest, piece.len);
    }
    return value_string(context->heap, buf_str(&changed));
}

Value text_strip(Context *context, Args args)
{
    return value_string(context->heap,
                        text_trim(arg_text(context, args, 0), args.variant, context->heap->budget));
}

Value text_squeeze(Context *context, Args args)
{
    AUTO_BUF Buf squeezed = context_buf(context);
    Str rest = arg_text(context, args, 0);
    for (Str word; (word = text_next_word(&rest, squeezed.budget)).len;) {
        buf_add_c(&squeezed, squeezed.len ? " " : "");
        buf_add(&squeezed, word);
    }
    return value_string(context->heap, buf_str(&squeezed));
}

Value text_replace(Context *context, Args args)
{
    if (args.count < 3)
        return arg_string(context, args, 0);
    AUTO_BUF Buf out = context_buf(context);
    Str rest = arg_text(context, args, 0);
    Str old = arg_text(context, args, 1);
    Str replacement = arg_text(context, args, 2);
    buf_add(&out, old.len ? STR("") : replacement); /* Empty text is found around every character. */
    while (rest.len) {
        size_t at = old.len ? text_find(rest, old, out.budget) : utf8_prefix(rest, 1).len;
        buf_add(&out, str_slice(rest, 0, at));
        if (at == TEXT_NOT_FOUND)
            break;
        buf_add(&out, replacement);
        context_work(context, 1 + replacement.len / 16);
        rest = str_skip(rest, at + old.len);
    }
    return value_string(context->heap, buf_str(&out));
}

Value text_contains(Context *context, Args args)
{
    if (args.variant == VARIANT_FUNCTION && args.count < 2)
        return value_bool(false);
    Str text = arg_text(context, args, 0);
    return value_bool(text_find(text, arg_text(context, args, 1), context->heap->budget) != TEXT_NOT_FOUND);
}

Value text_has_edge(Context *context, Args args)
{
    Str text = arg_text(context, args, 0);
    Str edge = arg_text(context, args, 1);
    if (args.count < 2 || edge.len > text.len)
        return value_bool(false);
    size_t start = args.variant == TRIM_START ? 0 : text.len - edge.len;
    return value_bool(str_equal(str_slice(text, start, start + edge.len), edge));
}

static size_t substr_bound(Context *context, Args args, size_t index, size_t omitted)
{
    Value given = arg(args, index);
    bool is_function = args.variant == VARIANT_FUNCTION;
    if (index >= args.count || (is_function && given.type == VALUE_NULL))
        return omitted;
    if (is_function && given.type == VALUE_STRING && number_in(context->heap, given).type == VALUE_FLOAT)
        context_fail(context, CAUSE_VALUE, "a position given as a string must be an integer");
    return (size_t)max_i64(to_integer(context, given), 0);
}

Value text_substr(Context *context, Args args)
{
    size_t start = substr_bound(context, args, 1, 0);
    size_t length = substr_bound(context, args, 2, INT64_MAX);
    return string_slice(context, arg_string(context, args, 0), start, start + length);
}

Value text_parse(Context *context, Args args)
{
    Value parsed = value_null();
    Error err;
    if (args.count && !json_read(context->heap, arg_text(context, args, 0), &parsed, &err))
        return context_fail(context, CAUSE_JSON, "not JSON: %s", err.message);
    return parsed;
}

Value text_stringify(Context *context, Args args)
{
    return args.count ? to_json(context, args.values[0], JSON_SPACED) : arg_string(context, args, 0);
}
