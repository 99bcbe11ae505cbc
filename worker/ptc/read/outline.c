/* Outlines. Every byte is a tenant's. Whether the brackets match is left to the reader. */
#include "worker/ptc/read/outline.h"

#include "lib/utf8.h"
#include "worker/ptc/read/reader.h"

enum { PLAIN, SPACE, NEWLINE, OPENER, CLOSER, QUOTE, ESCAPE, COMMENT };

static const uint8_t classes[256] = {
    [' '] = SPACE,  ['\t'] = SPACE,  ['\r'] = SPACE,  ['\f'] = SPACE,   ['\v'] = SPACE, [','] = SPACE,
    ['('] = OPENER, ['['] = OPENER,  ['{'] = OPENER,  [')'] = CLOSER,   [']'] = CLOSER, ['}'] = CLOSER,
    ['"'] = QUOTE,  ['\\'] = ESCAPE, [';'] = COMMENT, ['\n'] = NEWLINE,
};

static uint8_t class_at(const char *byte)
{
    return classes[(uint8_t)*byte];
}

Outliner outline_start(Str source, uint32_t first_line)
{
    source = str_without_bom(source);
    return (Outliner){source, {first_line, 1}, source.ptr};
}

static const char *line_end(const char *at, const char *end)
{
    return at + reader_comment_len((Str){at, (size_t)(end - at)});
}

static void pass_newline(Outliner *outliner, const char *at)
{
    outliner->place = (Place){outliner->place.line + 1, 1};
    outliner->placed = at + 1;
}

static void skip_space(Outliner *outliner)
{
    const char *at = outliner->rest.ptr;
    const char *end = at + outliner->rest.len;
    while (at < end && (class_at(at) == SPACE || *at == '\n' || *at == ';')) {
        if (*at == '\n')
            pass_newline(outliner, at);
        at = *at == ';' ? line_end(at, end) : at + 1;
    }
    outliner->rest = (Str){at, (size_t)(end - at)};
}

/* The length of the list that comes next, or 0 if it never ends. */
static size_t measure_list(Outliner *outliner)
{
    const char *end = outliner->rest.ptr + outliner->rest.len;
    size_t depth = 0;
    bool in_string = false;
    for (const char *at = outliner->rest.ptr; at < end; at++) {
        uint8_t class = class_at(at);
        if (class <= SPACE)
            continue;
        if (class == NEWLINE)
            pass_newline(outliner, at);
        else if (class == ESCAPE)
            at += at + 1 < end && at[1] != '\n';
        else if (class == QUOTE)
            in_string = !in_string;
        else if (in_string)
            continue;
        else if (class == COMMENT)
            at = line_end(at, end) - 1;
        else if (class == OPENER)
            depth++;
        else if (--depth == 0)
            return (size_t)(at + 1 - outliner->rest.ptr);
    }
    return 0;
}

Str outline_word(Str text)
{
    size_t len = 0;
    while (len < text.len && class_at(text.ptr + len) == PLAIN)
        len++;
    return (Str){text.ptr, len};
}

Str outline_next_word(Str *rest)
{
    const char *at = rest->ptr;
    const char *end = at + rest->len;
    for (bool in_string = false; at < end && (in_string || class_at(at) != PLAIN); at++) {
        if (class_at(at) == ESCAPE)
            at += at + 1 < end;
        else if (class_at(at) == QUOTE)
            in_string = !in_string;
        else if (class_at(at) == COMMENT && !in_string)
            at = line_end(at, end) - 1;
    }
    Str word = outline_word((Str){at, (size_t)(end - at)});
    *rest = (Str){at + word.len, (size_t)(end - at) - word.len};
    return word;
}

static Str take_word(Outliner *inside)
{
    skip_space(inside);
    Str word = outline_word(inside->rest);
    inside->rest = str_skip(inside->rest, word.len);
    return word;
}

bool outline_next(Lisp *lisp, Outliner *outliner, Outline *outline)
{
    skip_space(outliner);
    Str rest = outliner->rest;
    if (rest.len == 0)
        return false;
    outliner->place.column +=
        (uint32_t)utf8_length((Str){outliner->placed, (size_t)(rest.ptr - outliner->placed)});
    outliner->placed = rest.ptr;
    lisp->at = outline->place = outliner->place;
    size_t len = rest.ptr[0] == '(' ? measure_list(outliner) : 0;
    if (len == 0) {
        read_forms_at(lisp, rest, outline->place); /* Which names an open or a surplus bracket. */
        lisp->at = outline->place;
        lisp_fail(lisp, FAULT_COMPONENT, "expected a definition");
    }
    lisp_scan(lisp, len);
    outline->text = str_slice(rest, 0, len);
    outliner->rest = str_skip(rest, len);
    Outliner inside = {.rest = str_skip(outline->text, 1)};
    outline->head = take_word(&inside);
    outline->name = take_word(&inside);
    return true;
}
