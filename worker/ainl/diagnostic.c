/* Collecting diagnostics. Runs in the worker; a tenant chooses how many there are and how long a line is. */
#include "worker/ainl/diagnostic.h"

#include "lib/sort.h"
#include "lib/utf8.h"

#include <stdarg.h>
#include <stdio.h>

enum { EXCERPT_MAX_BYTES = 1000, EXCERPT_LEAD_BYTES = 100 };

PRINTF_LIKE(2, 0) static Str sentence(Arena *arena, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    return arena_copy(arena, str_from(text));
}

Diagnostic *diagnose(Diagnostics *all, Level level, const char *code, Place place, const char *format, ...)
{
    bool is_error = level == LEVEL_ERROR || (all->strict && level != LEVEL_WARNING);
    bool wanted = is_error || (all->wants_warnings && level != LEVEL_STRICT_ONLY);
    if (!wanted || ++*(is_error ? &all->error_count : &all->warning_count) > DIAGNOSTICS_MAX)
        return &all->unkept;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic made = {code, is_error, sentence(all->arena, format, arguments), .place = place};
    va_end(arguments);
    buf_add_bytes(&all->found, &made, sizeof made);
    return diagnostics_at(all, diagnostics_count(all) - 1);
}

void diagnostic_suggest(Diagnostics *all, Diagnostic *diagnostic, const char *format, ...)
{
    if (!diagnostic->code)
        return;
    va_list arguments;
    va_start(arguments, format);
    diagnostic->suggestion = sentence(all->arena, format, arguments);
    va_end(arguments);
}

static int64_t position_of(Place place)
{
    int64_t column = place.span.len ? place.span.ptr - place.line->text.ptr : 0;
    return (int64_t)place.line->number << 31 | column;
}

static int by_place(const void *first, const void *second, Budget *budget)
{
    Place a = ((const Diagnostic *)first)->place;
    Place b = ((const Diagnostic *)second)->place;
    if (!a.line || !b.line)
        return (a.line != NULL) - (b.line != NULL);
    budget_work(budget, a.line->file.len / 16);
    int files = str_compare(a.line->file, b.line->file);
    return files ? files : (position_of(a) > position_of(b)) - (position_of(a) < position_of(b));
}

static bool repeats(const Diagnostics *all, size_t kept, const Diagnostic *next)
{
    for (size_t i = kept; i > 0 && by_place(diagnostics_at(all, i - 1), next, all->found.budget) == 0; i--)
        if (next->place.span.len && str_equal(diagnostics_at(all, i - 1)->message, next->message))
            return true;
    return false;
}

void diagnostics_arrange(Diagnostics *all)
{
    size_t kept = 0;
    sort_stable(all->found.ptr, diagnostics_count(all), sizeof(Diagnostic), by_place, all->found.budget);
    for (size_t i = 0; i < diagnostics_count(all); i++)
        if (!repeats(all, kept, diagnostics_at(all, i)))
            *diagnostics_at(all, kept++) = *diagnostics_at(all, i);
    all->found.len = kept * sizeof(Diagnostic);
}

Excerpt place_excerpt(Place place, Budget *budget)
{
    Str text = place.line ? place.line->text : STR("");
    size_t start = place.span.len ? (size_t)(place.span.ptr - text.ptr) : 0;
    bool near_start = text.len <= EXCERPT_MAX_BYTES || start < EXCERPT_MAX_BYTES - EXCERPT_LEAD_BYTES;
    size_t from = near_start ? 0 : utf8_boundary(text, start - EXCERPT_LEAD_BYTES);
    Excerpt excerpt = {.source = str_slice(text, from, utf8_boundary(text, from + EXCERPT_MAX_BYTES))};
    excerpt.source_offset = utf8_length(str_slice(text, 0, from));
    excerpt.col_start = excerpt.source_offset + utf8_length(str_slice(text, from, start));
    excerpt.col_end = excerpt.col_start + utf8_length(place.span);
    budget_work(budget, (start + place.span.len) / 16);
    return excerpt;
}
