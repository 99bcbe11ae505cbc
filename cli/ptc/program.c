/* Requests and replies of PTC-Lisp. The program is only carried: a confined worker is the first to parse it.
 */
#include "cli/ptc/program.h"

#include "cli/line/narrowing.h"
#include "cli/output/report.h"
#include "cli/output/terminal.h"

bool program_request(const Invocation *invocation, Value *body, Error *err)
{
    *body = value_map(invocation->heap, 0);
    field_set_text(invocation->heap, *body, "signature", flag_value(invocation, FLAG_SIGNATURE));
    flag_put_count(invocation, FLAG_SUBAGENT_BUDGET, *body, "subagent_budget");
    narrowing_add(invocation, *body);
    return flag_put_object(invocation, FLAG_CONTEXT, *body, "context", err);
}

void program_show_prints(Value reply, FILE *out)
{
    Value prints = field(reply, "prints");
    for (size_t i = 0; i < list_len(prints); i++) {
        Str text = value_str(list_at(prints, i));
        terminal_write_lines(out, text.len ? text : STR("\n"));
    }
    fflush(out);
}

/* Counting from 1. Empty if there is no such line. */
static Str line_of(Str source, size_t number)
{
    for (; number > 1 && source.len; number--)
        str_cut(&source, '\n');
    return str_cut(&source, '\n');
}

void program_show_failure(Value reply, const char *name, Str source)
{
    Value error = field(reply, "error");
    if (error.type != VALUE_MAP) {
        report_failure(reply, stderr);
        return;
    }
    size_t line = field_count(error, "line");
    size_t column = field_count(error, "column");
    report_problem(
        stderr, (Problem){
                    .severity = STR("error"),
                    .code = field_text(error, "kind"),
                    .message = field_text(error, "message"),
                    .help = field_text(error, "hint"),
                    .file = str_from(name),
                    .excerpt = {line, line_of(source, line), .start = column - (column > 0), .end = column},
                });
}
