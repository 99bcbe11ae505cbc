/* The scanner. Runs in the worker, on a tenant's source. */
#include "worker/ainl/read/token.h"

#include "worker/ainl/read/limits.h"

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* 1 for an opening bracket, -1 for a closing one, else 0. */
static int bracket(char c)
{
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

Str line_next(Str *rest)
{
    Str line = str_cut(rest, '\n');
    while (str_ends(line, "\r"))
        line.len--;
    return line;
}

/* Just past the string that opens at `at`. Beyond the end of the text if it does not close. */
static size_t quote_end(Str text, size_t at)
{
    char quote = text.ptr[at];
    for (at++; at < text.len && text.ptr[at] != quote; at++)
        at += text.ptr[at] == '\\';
    return at + 1;
}

static size_t step_over(Str text, size_t at)
{
    return is_quote(text.ptr[at]) ? quote_end(text, at) : at + 1;
}

Str line_code(Str line, Str *unclosed)
{
    size_t at = 0;
    while (at < line.len && line.ptr[at] != '#') {
        size_t next = step_over(line, at);
        if (next > line.len)
            *unclosed = str_skip(line, at);
        at = next;
    }
    return str_slice(line, 0, at);
}

static bool ends_word(Str text, size_t at, const char *stops)
{
    if (at >= text.len)
        return true;
    char c = text.ptr[at];
    return is_blank(c) || is_quote(c) || (stops[0] && c && strchr(stops, c));
}

/* `*depth` is left at the number of brackets that the word opens and does not close. */
static size_t word_end(Str text, const char *stops, int *depth)
{
    size_t at = 0;
    for (*depth = 0; !ends_word(text, at, *depth > 0 ? "" : stops); at++)
        *depth += bracket(text.ptr[at]);
    return at;
}

static Token scan_group(Str text)
{
    int depth = 0;
    for (size_t at = 0; at < text.len; at = step_over(text, at)) {
        depth += bracket(text.ptr[at]);
        if (depth > NESTING_MAX)
            return (Token){TOKEN_TOO_DEEP, text};
        if (depth == 0)
            return (Token){TOKEN_GROUP, str_slice(text, 0, at + 1)};
    }
    return (Token){TOKEN_BROKEN, text};
}

static Token scan_bracketed(Str text, const char *stops)
{
    Token group = scan_group(text);
    if (group.kind != TOKEN_GROUP || ends_word(text, group.raw.len, stops))
        return group;
    int depth = 0;
    size_t end = word_end(text, stops, &depth);
    if (end > group.raw.len && depth == 0)
        return (Token){TOKEN_WORD, str_slice(text, 0, end)};
    return bracket(text.ptr[group.raw.len]) > 0 ? group : (Token){TOKEN_BROKEN, text};
}

static Token scan(Str *rest, const char *stops, bool brackets_group)
{
    while (rest->len && is_blank(rest->ptr[0]))
        *rest = (Str){rest->ptr + 1, rest->len - 1};
    Token token = {TOKEN_END, *rest};
    int depth = 0;
    if (rest->len && is_quote(rest->ptr[0])) {
        size_t end = quote_end(*rest, 0);
        token = (Token){end > rest->len ? TOKEN_BROKEN : TOKEN_QUOTED, str_slice(*rest, 0, end)};
    } else if (rest->len && brackets_group && bracket(rest->ptr[0]) > 0) {
        token = scan_bracketed(*rest, stops);
    } else if (rest->len) {
        token = (Token){TOKEN_WORD, {rest->ptr, word_end(*rest, stops, &depth)}};
    }
    *rest = (Str){rest->ptr + token.raw.len, rest->len - token.raw.len};
    return token;
}

Token token_next(Str *rest, const char *stops)
{
    return scan(rest, stops, true);
}

Token token_next_plain(Str *rest)
{
    return scan(rest, "", false);
}

static bool is_operator(char c)
{
    return c == '=' || c == '<' || c == '>';
}

Str token_next_condition(Str *rest)
{
    Str text = str_trim(*rest);
    size_t at = 0;
    while (at < text.len && !is_blank(text.ptr[at])) {
        bool opens = bracket(text.ptr[at]) > 0 && (at == 0 || is_operator(text.ptr[at - 1]));
        at = opens ? at + scan_group(str_skip(text, at)).raw.len : min_size(step_over(text, at), text.len);
    }
    if (text.len)
        *rest = (Str){text.ptr + at, text.len - at};
    return str_slice(text, 0, at);
}

Str condition_operator(Str text)
{
    size_t at = text.len && bracket(text.ptr[0]) > 0 ? scan_group(text).raw.len : 0;
    for (; at < text.len; at = step_over(text, at)) {
        bool doubled = at + 1 < text.len && text.ptr[at + 1] == '=';
        if (is_operator(text.ptr[at]) || (text.ptr[at] == '!' && doubled))
            return str_slice(text, at, at + 1 + doubled);
    }
    return STR("");
}

/* What the backslash at `at` and the character after it mean between these quotes. NULL if both stay. */
static const char *unescaped(char quote, const char *at)
{
    if (at[1] == quote || at[1] == '\\')
        return &at[1];
    if (quote == '\'')
        return NULL;
    return at[1] == 'n' ? "\n" : at[1] == 't' ? "\t" : at[1] == 'r' ? "\r" : NULL;
}

Str token_text(Token token, Arena *arena)
{
    if (token.kind != TOKEN_QUOTED)
        return token.raw;
    Str inner = {token.raw.ptr + 1, token.raw.len - 2};
    if (!memchr(inner.ptr, '\\', inner.len))
        return inner;
    char *text = arena_alloc(arena, inner.len, 1);
    size_t len = 0;
    for (size_t at = 0; at < inner.len; at++) {
        const char *meaning = inner.ptr[at] == '\\' ? unescaped(token.raw.ptr[0], &inner.ptr[at]) : NULL;
        text[len++] = *(meaning ? meaning : &inner.ptr[at]);
        at += meaning != NULL;
    }
    return (Str){text, len};
}
