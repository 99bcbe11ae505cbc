/* Cutting a line into tokens. Each function removes what it returns from `*rest`. */
#pragma once

#include "lib/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED,
    TOKEN_GROUP,    /* `(…)`, `[…]` or `{…}`. */
    TOKEN_BROKEN,   /* It opens a bracket and does not close it properly. */
    TOKEN_TOO_DEEP, /* Its brackets nest beyond NESTING_MAX. */
} TokenKind;

typedef struct {
    TokenKind kind;
    Str raw;
} Token;

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* The next line, without its LF or CRLF. */
Str line_next(Str *rest);

/* The line up to its comment. If a quote is never closed, `*unclosed` is the rest of the line from there. */
Str line_code(Str line, Str *unclosed);

/* Outside brackets, a word also ends at any of `stops`; it is empty if it starts at one. */
Token token_next(Str *rest, const char *stops);

/* Brackets are ordinary characters, as in declarations. */
Token token_next_plain(Str *rest);

/* A condition: everything up to the next blank that is outside quotes and brackets. */
Str token_next_condition(Str *rest);

/* Where the first comparison operator outside quotes and brackets starts, and its text. Empty if none. */
Str condition_operator(Str text);

static inline bool token_is(Token token, const char *word)
{
    return token.kind == TOKEN_WORD && str_is(token.raw, word);
}

/* The text without its quotes and escapes. */
Str token_text(Token token, Arena *arena);
