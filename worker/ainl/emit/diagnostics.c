/* Diagnostics as JSON and as lines of text. Runs in the worker. */
#include "worker/ainl/emit/emit.h"

static void emit_source(Buf *out, Place place, const Excerpt *excerpt)
{
    emit_str(out, "file", place.line->file);
    if (place.line->number == 0)
        return;
    emit_int(out, "lineno", place.line->number);
    emit_str(out, "source", excerpt->source);
    if (excerpt->source_offset)
        emit_int(out, "source_offset", (int64_t)excerpt->source_offset);
}

static void emit_columns(Buf *out, const Excerpt *excerpt)
{
    emit_int(out, "col_start", (int64_t)excerpt->col_start);
    emit_int(out, "col_end", (int64_t)excerpt->col_end);
}

void emit_position(Buf *out, Place place)
{
    Excerpt excerpt = place_excerpt(place, out->budget);
    if (place.line)
        emit_source(out, place, &excerpt);
    if (place.span.len)
        emit_columns(out, &excerpt);
}

static void emit_place(Buf *out, Place place)
{
    Excerpt excerpt = place_excerpt(place, out->budget);
    emit_source(out, place, &excerpt);
    emit_object(out, "span");
    emit_int(out, "line", place.line->number);
    emit_columns(out, &excerpt);
    emit_object_end(out);
}

static void emit_diagnostic(Buf *out, const Diagnostics *all, const Diagnostic *diagnostic)
{
    const Step *step = diagnostic->place.step;
    emit_object(out, NULL);
    emit_text(out, "code", diagnostic->code);
    emit_str(out, "message", diagnostic->message);
    emit_text(out, "severity", diagnostic->is_error ? "error" : "warning");
    emit_str(out, "label_id", step && step->label ? step->label->id : (Str){0});
    emit_str(out, "node_id", step ? step->id : (Str){0});
    if (diagnostic->place.line)
        emit_place(out, diagnostic->place);
    else
        emit_str(out, "file", all->main_file);
    if (diagnostic->suggestion.len)
        emit_str(out, "suggestion", diagnostic->suggestion);
    if (map_len(diagnostic->candidates))
        emit_keys(out, "include_candidates", diagnostic->candidates);
    emit_object_end(out);
}

void emit_diagnostics(Buf *out, const char *key, const Diagnostics *all)
{
    emit_list(out, key);
    for (size_t i = 0; i < diagnostics_count(all); i++)
        emit_diagnostic(out, all, diagnostics_at(all, i));
    emit_list_end(out);
    if (all->error_count > DIAGNOSTICS_MAX || all->warning_count > DIAGNOSTICS_MAX)
        emit_bool(out, "diagnostics_truncated", true);
}

void describe_diagnostic(Buf *text, const Diagnostic *diagnostic)
{
    const Line *line = diagnostic->place.line;
    if (line && line->number)
        buf_printf(text, "%.*s:%u: ", STR_ARG(line->file), line->number);
    buf_add(text, diagnostic->message);
    if (diagnostic->suggestion.len)
        buf_printf(text, " (%s)", diagnostic->suggestion.ptr);
}

void emit_diagnostic_lines(Buf *out, const char *key, const Diagnostics *all, bool errors)
{
    AUTO_BUF Buf text = {.budget = out->budget};
    emit_list(out, key);
    for (size_t i = 0; i < diagnostics_count(all); i++) {
        if (diagnostics_at(all, i)->is_error != errors)
            continue;
        text.len = 0;
        describe_diagnostic(&text, diagnostics_at(all, i));
        emit_str(out, NULL, buf_str(&text));
    }
    emit_list_end(out);
}
