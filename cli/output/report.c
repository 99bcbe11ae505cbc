/* Readable errors. Every field is the service's, so it may be absent, of the wrong type, or hostile text. */
#include "cli/output/report.h"

#include "cli/fields.h"
#include "cli/output/terminal.h"
#include "lib/files.h"

static void print_place(FILE *out, Str file, Excerpt excerpt)
{
    terminal_write(out, file.len ? file : STR("ainl"));
    if (excerpt.line)
        fprintf(out, ":%zu", excerpt.line);
    if (excerpt.line && (excerpt.start || excerpt.end))
        fprintf(out, ":%zu", excerpt.start + 1);
}

static void print_between(FILE *out, const char *before, Str text, const char *after)
{
    if (text.len == 0)
        return;
    fputs(before, out);
    terminal_write(out, text);
    fputs(after, out);
}

void report_problem(FILE *out, Problem problem)
{
    print_place(out, problem.file, problem.excerpt);
    print_between(out, ": ", problem.severity, "");
    print_between(out, ": ", problem.message, "");
    print_between(out, " [", problem.code, "]");
    fputc('\n', out);
    if (problem.excerpt.line && problem.excerpt.source.len)
        excerpt_print(out, problem.excerpt);
    print_between(out, "  help: ", problem.help, "\n");
}

/* `place` has `file`, `lineno`, `source` and `suggestion`; `columns` has `col_start` and `col_end`. */
static Problem problem_at(Value place, Value columns, Str severity, Str code, Str message)
{
    Excerpt excerpt = {
        .line = field_count(place, "lineno"),
        .source = field_text(place, "source"),
        .offset = field_count(place, "source_offset"),
        .start = field_count(columns, "col_start"),
        .end = field_count(columns, "col_end"),
    };
    return (Problem){severity, code, message, field_text(place, "suggestion"), field_text(place, "file"),
                     excerpt};
}

/* AINL's messages end by repeating the line and the stack in brackets. */
static Str without_place(Str message, Value data)
{
    AUTO_FREE char *mark = text_format(" [line=%zu source=", field_count(data, "lineno"));
    const char *found = memmem(message.ptr, message.len, mark, strlen(mark));
    return found ? str_slice(message, 0, (size_t)(found - message.ptr)) : message;
}

static void print_stack(FILE *out, Value labels)
{
    if (list_len(labels) < 2)
        return;
    for (size_t i = 0; i < list_len(labels); i++)
        print_between(out, i ? " -> " : "  stack: ", value_str(list_at(labels, i)), "");
    fputc('\n', out);
}

/* For a run's `error_structured` and for each of its `policy_errors`. */
static void print_error(FILE *out, Value error)
{
    Value data = field(error, "data");
    Str message = without_place(field_text(error, "message"), data);
    report_problem(out, problem_at(data, data, STR("error"), field_text(error, "code"), message));
    print_stack(out, field(error, "stack"));
}

void report_diagnostics(Value reply)
{
    Value diagnostics = field(reply, "diagnostics");
    for (size_t i = 0; i < list_len(diagnostics); i++) {
        Value each = list_at(diagnostics, i);
        report_problem(stderr, problem_at(each, field(each, "span"), field_text(each, "severity"),
                                          field_text(each, "code"), field_text(each, "message")));
    }
}

void report_failure(Value reply, FILE *run_errors)
{
    Value violations = field(reply, "policy_errors");
    Str message = field_text(reply, "error");
    if (list_len(field(reply, "diagnostics"))) {
        report_diagnostics(reply);
    } else if (list_len(violations)) {
        for (size_t i = 0; i < list_len(violations); i++)
            print_error(stderr, list_at(violations, i));
    } else if (field(reply, "error_structured").type == VALUE_MAP) {
        print_error(run_errors, field(reply, "error_structured"));
    } else {
        print_between(stderr, "ainl: ", message.len ? message : STR("the service gave no result"), "\n");
    }
}

void report_omissions(Value reply)
{
    if (field_is_true(reply, "trace_truncated") || field_is_true(reply, "trajectory_truncated"))
        terminal_say("warning: the trace reached its size limit, so later steps are missing from it");
    Value paths = field(reply, "withheld");
    for (size_t i = 0; i < list_len(paths); i++)
        print_between(stderr, "ainl: warning: ", value_str(list_at(paths, i)),
                      " was not sent: keys that start with _ stay in the run unless pass_keys lists them\n");
}
