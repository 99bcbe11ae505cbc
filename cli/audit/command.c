/* `ainl audit`, and its report for a person. Names and programs are a workflow's text, and are escaped. */
#include "cli/commands.h"

#include "cli/audit/audit.h"
#include "cli/audit/subject.h"
#include "cli/fields.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/terminal.h"

static void put(const char *before, Str text)
{
    fputs(before, stdout);
    terminal_write(stdout, text);
}

/* A trajectory names no file for the workflow itself. */
static void put_place(const char *before, Value place)
{
    Str file = field_text(place, "file");
    put(before, file);
    printf("%s%zu", file.len ? ":" : "line ", field_count(place, "line"));
}

static void put_callee(Value call)
{
    put_place("  ", call);
    put(": ", field_text(call, "adapter"));
    put(".", field_text(call, "verb"));
}

static void put_detail(const char *heading, Str text)
{
    if (text.len == 0)
        return;
    printf("    %-11s", heading);
    put("", text);
    putchar('\n');
}

static void put_call(Value call)
{
    put_callee(call);
    if (map_find(call, STR("plan")))
        printf(", plan %zu", field_count(call, "plan"));
    if (field_count(call, "times") > 1)
        printf(", %zu times", field_count(call, "times"));
    putchar('\n');
    put_detail("via", field_text(call, "via"));
    put_detail("program", field_text(call, "lisp"));
    put_detail("signature", field_text(call, "signature"));
    Value sees = field(call, "sees");
    printf("    %-11s%s", "sees", list_len(sees) ? "" : "no variables");
    for (size_t i = 0; i < list_len(sees); i++)
        put(i ? ", " : "", value_str(list_at(sees, i)));
    putchar('\n');
}

static void put_flow(Value flow)
{
    put_callee(flow);
    put(" is sent ", field_text(flow, "variable"));
    puts(str_is(field_text(flow, "by"), "context") ? " in its context" : " in an argument");
    Value path = field(flow, "path");
    for (size_t i = 0; i < list_len(path); i++) {
        put_place("    ", list_at(path, i));
        put(": ", field_text(list_at(path, i), "name"));
        putchar('\n');
    }
}

static void put_section(const char *heading, Value items, void put_item(Value))
{
    printf("%s: %zu\n", heading, list_len(items));
    for (size_t i = 0; i < list_len(items); i++)
        put_item(list_at(items, i));
}

static void put_report(Value report)
{
    Value annotations = field(report, "annotations");
    printf("Signature comments: %zu\n", map_len(annotations));
    for (size_t i = 0; i < map_len(annotations); i++) {
        Str place = value_str(map_at(annotations, i).key);
        put(memchr(place.ptr, ':', place.len) ? "  " : "  line ", place);
        put(": ", value_str(map_at(annotations, i).value));
        putchar('\n');
    }
    put_section("Calls to runners and models", field(report, "calls"), put_call);
    put_section("Flows from private variables", field(report, "flows"), put_flow);
    if (field_is_true(report, "approximate"))
        puts("Some steps could not be followed exactly.");
    if (field_is_true(report, "truncated"))
        puts("The report reached a limit, so some of it is left out.");
    puts(field_is_true(report, "passed") ? "Passed." : "Failed.");
}

ExitStatus command_audit(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    Subject subject = subject_of(invocation);
    Value report = subject_audit(invocation, subject);
    Value bad_signatures = value_map(heap, 1);
    map_set_c(heap, bad_signatures, "diagnostics", audit_bad_signatures(heap, report));
    if (field_is_true(report, "ok"))
        report_diagnostics(bad_signatures);
    else
        subject_explain(subject, report);
    if (flag_is_on(invocation, FLAG_JSON))
        print_json(stdout, report, PRINT_INDENTED);
    else if (map_find(report, STR("flows")))
        put_report(report);
    return status_of(field_is_true(report, "passed"));
}
