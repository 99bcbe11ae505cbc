/* The verdict of an audit. What it is drawn from comes from a worker or from a trajectory, and may be
 * anything. */
#include "cli/audit/audit.h"

#include "cli/fields.h"
#include "cli/workflow/workflow.h"

Value audit_bad_signatures(Heap *heap, Value report)
{
    Value bad = value_list(heap, 0);
    Value diagnostics = field(report, "diagnostics");
    for (size_t i = 0; i < list_len(diagnostics); i++)
        if (str_is(field_text(list_at(diagnostics, i), "code"), "AINL_SIGNATURE_METADATA_INVALID"))
            bad = list_append(heap, bad, list_at(diagnostics, i));
    return bad;
}

/* `split` keeps each file's lines, so that a file is gone through once. */
static Value source_line(Heap *heap, Value request, Value split, Value call)
{
    Value file = field(call, "file");
    if (file.type == VALUE_STRING && !map_find(split, value_str(file))) {
        const Value *module = map_find(field(request, "modules"), value_str(file));
        bool is_main = str_equal(value_str(file), field_text(request, "source_name"));
        Value lines = value_list(heap, 0);
        for (Str rest = is_main ? field_text(request, "code") : value_str(module ? *module : value_null());
             rest.len;)
            lines = list_append(heap, lines, value_string(heap, str_trim(str_cut(&rest, '\n'))));
        map_set(heap, split, file, lines);
    }
    return list_at(map_get(split, value_str(file)), field_count(call, "line") - 1);
}

/* AINL's shape for the calls that are sent any variable. */
static Value findings_in(Heap *heap, Value calls, Value request)
{
    Value findings = value_list(heap, 0);
    Value split = value_map(heap, 0);
    for (size_t i = 0; i < list_len(calls); i++) {
        Value call = list_at(calls, i);
        if (list_len(field(call, "sees")) == 0)
            continue;
        Value finding = value_map(heap, 6);
        field_copy(heap, finding, call, "file");
        field_copy(heap, finding, call, "line");
        field_copy(heap, finding, call, "adapter");
        field_set_text(heap, finding, "risk", "non_private_context_keys_present");
        map_set_c(heap, finding, "keys", field(call, "sees"));
        map_set_c(heap, finding, "source", source_line(heap, request, split, call));
        findings = list_append(heap, findings, finding);
    }
    return findings;
}

void audit_conclude(Heap *heap, Value report, Str name, Value request)
{
    Value flows = field(report, "flows");
    bool passed = field_is_true(report, "ok") && flows.type == VALUE_LIST && list_len(flows) == 0 &&
                  list_len(audit_bad_signatures(heap, report)) == 0;
    Value findings = findings_in(heap, field(report, "calls"), request);
    map_set_c(heap, report, "passed", value_bool(passed));
    field_set_text(heap, report, "mode", request.type == VALUE_NULL ? "trajectory" : "source");
    map_set_c(heap, report, "source", value_string(heap, name));
    field_set_count(heap, report, "count", list_len(findings));
    map_set_c(heap, report, "findings", findings);
}

Value audit_source(const Service *service, Value request)
{
    Value report = workflow_send(service, (Request){.method = "POST", .path = "/audit"}, request);
    audit_conclude(service->heap, report, field_text(request, "source_name"), request);
    return report;
}
