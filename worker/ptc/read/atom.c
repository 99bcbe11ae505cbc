/* Numbers, names, characters and strings, from a tenant's source. */
#include "worker/ptc/read/atom.h"

#include "lib/number.h"
#include "lib/utf8.h"
#include "worker/ptc/data/big.h"
#include "worker/ptc/data/chars.h"

#include <ctype.h>
#include <math.h>
#include <unictype.h>

enum { INTEGER_MAX_DIGITS = 100 };

static noreturn void refuse(Lisp *lisp, Str token, const char *hint)
{
    lisp_fail_hinting(lisp, FAULT_PARSE, hint, "cannot read `%.*s`", STR_ARG(token));
}

/* Moves past one of `marks`. */
static bool skip_mark(Str *rest, const char *marks)
{
    bool found = rest->len && rest->ptr[0] && strchr(marks, rest->ptr[0]);
    *rest = str_skip(*rest, found);
    return found;
}

static bool skip_digits(Str *rest)
{
    size_t len = rest->len;
    while (rest->len && isdigit((uint8_t)rest->ptr[0]))
        *rest = str_skip(*rest, 1);
    return rest->len < len;
}

static Term read_number(Lisp *lisp, Str token)
{
    Str number = str_skip(token, token.ptr[0] == '+');
    Str rest = str_skip(number, number.ptr[0] == '-');
    size_t digits = rest.len;
    bool valid = skip_digits(&rest);
    if (rest.len == 0 && digits > INTEGER_MAX_DIGITS)
        refuse(lisp, token, "an integer in source has at most 100 digits");
    if (rest.len == 0)
        return big_read(lisp, number);
    if (skip_mark(&rest, "."))
        valid &= skip_digits(&rest);
    if (skip_mark(&rest, "eE")) {
        skip_mark(&rest, "+-");
        valid &= skip_digits(&rest);
    }
    if (!valid || rest.len)
        refuse(lisp, token, "numbers are decimal, like 42, 1.5 or 2e3; there are no ratios, hex or suffixes");
    double real = number_read_float(number, lisp->budget);
    if (isinf(real))
        refuse(lisp, token, "floats end near 1.8e308; infinity is ##Inf");
    return term_float(real);
}

static Term read_character(Lisp *lisp, Str token)
{
    static const struct {
        char name[11], meaning;
    } names[] = {{"newline", '\n'}, {"space", ' '},      {"tab", '\t'},
                 {"return", '\r'},  {"backspace", '\b'}, {"formfeed", '\f'}};
    Str name = str_skip(token, 1);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(name, names[i].name))
            return term_string(lisp, (Str){&names[i].meaning, 1});
    if (name.len == 0 || chars_first_len(lisp, name) != name.len)
        refuse(lisp, token,
               "a character is \\a, \\newline, \\space or \\tab; longer text goes in double quotes");
    return term_string(lisp, name);
}

/* Letters of any script, digits and `marks`. */
static bool is_name(Str name, const char *marks)
{
    for (Str rest = name; rest.len;) {
        uint32_t point = utf8_take(&rest);
        if (point < 0x80 ? !isalnum((int)point) && !(point && strchr(marks, (int)point))
                         : !uc_is_alpha(point))
            return false;
    }
    return name.len > 0;
}

/* What a chat or a word processor does to a program. */
static const char *hint_for_word(Str token, const char *usual)
{
    static const struct {
        const char *marks[4], *hint;
    } slips[] = {
        {{"```", "~~~"}, "send the program alone, without the Markdown fence around it"},
        {{"\u201C", "\u201D", "\u2018", "\u2019"},
         "these are curly quotes; a string goes in straight ones: \"text\""},
        {{"\u00A0"}, "this holds a no-break space; separate words with plain spaces"},
    };
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        for (size_t j = 0; j < COUNT_OF(slips[i].marks) && slips[i].marks[j]; j++)
            if (memmem(token.ptr, token.len, slips[i].marks[j], strlen(slips[i].marks[j])))
                return slips[i].hint;
    return usual;
}

static Term read_word(Lisp *lisp, Str token)
{
    static const struct {
        char word[8];
        Term value;
    } words[] = {
        {"nil", {.type = TERM_NIL}},
        {"true", {.type = TERM_TRUE}},
        {"false", {.type = TERM_FALSE}},
        {"##Inf", {.type = TERM_FLOAT, .real = INFINITY}},
        {"##-Inf", {.type = TERM_FLOAT, .real = -INFINITY}},
        {"##NaN", {.type = TERM_FLOAT, .real = NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_is(token, words[i].word))
            return words[i].value;
    if (!is_name(token, "+-*/<>=?!_%.&'"))
        refuse(lisp, token,
               hint_for_word(
                   token,
                   "there are no macros, metadata or atoms, so no ` ~ ^ @ or #_; a comment starts with ;"));
    return term_of(TERM_VACANT);
}

Term atom_read(Lisp *lisp, Str token)
{
    Str rest = token;
    if (skip_mark(&rest, "\\"))
        return read_character(lisp, token);
    if (skip_mark(&rest, ":")) {
        if (!is_name(rest, "+-*<>=?!_"))
            refuse(lisp, token,
                   "a keyword has no namespace or dot; read such a key as a string: (get m \"a.b\")");
        return term_text(lisp, TERM_KEYWORD, rest);
    }
    skip_mark(&rest, "+-");
    return skip_digits(&rest) ? read_number(lisp, token) : read_word(lisp, token);
}

/* An unknown escape stays as it is, which lets "\d+" serve as a pattern. */
Term atom_read_string(Lisp *lisp, Str body)
{
    static const char letters[] = "\\\"ntr";
    static const char meanings[] = "\\\"\n\t\r";
    AUTO_BUF Buf text = {.budget = lisp->budget};
    for (size_t i = 0; i < body.len; i++) {
        bool escapes = body.ptr[i] == '\\' && i + 1 < body.len;
        const char *letter = escapes ? memchr(letters, body.ptr[i + 1], sizeof letters - 1) : NULL;
        buf_add_bytes(&text, letter ? &meanings[letter - letters] : &body.ptr[i], 1);
        i += letter != NULL;
    }
    return term_string(lisp, buf_str(&text));
}
