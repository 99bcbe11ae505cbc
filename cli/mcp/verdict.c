/* Restating diagnostics. Each keeps our members, and gains AINL's names for them. */
#include "cli/mcp/verdict.h"

#include "cli/fields.h"

static void add_other_names(Heap *heap, Value diagnostic)
{
    map_set_c(heap, diagnostic, "col_offset", field(field(diagnostic, "span"), "col_start"));
    map_set_c(heap, diagnostic, "kind", field(diagnostic, "code"));
    map_set_c(heap, diagnostic, "suggested_fix", field(diagnostic, "suggestion"));
    map_set_c(heap, diagnostic, "source_context", field(diagnostic, "source"));
}

void verdict_add(Heap *heap, Value reply, Value diagnostics)
{
    Value errors = value_list(heap, 0);
    Value warnings = value_list(heap, 0);
    Value primary = list_at(diagnostics, 0);
    for (size_t i = 0; i < list_len(diagnostics); i++) {
        Value each = list_at(diagnostics, i);
        bool is_error = str_is(field_text(each, "severity"), "error");
        if (each.type == VALUE_MAP)
            add_other_names(heap, each);
        if (is_error && list_len(errors) == 0)
            primary = each;
        Value *messages = is_error ? &errors : &warnings;
        *messages = list_append(heap, *messages, field(each, "message"));
    }
    if (list_len(errors) == 0 && field_text(reply, "error").len)
        errors = list_append(heap, errors, field(reply, "error"));
    map_set_c(heap, reply, "errors", errors);
    map_set_c(heap, reply, "warnings", warnings);
    map_set_c(heap, reply, "diagnostics", diagnostics.type == VALUE_LIST ? diagnostics : value_list(heap, 0));
    map_set_c(heap, reply, "primary_diagnostic", primary);
}
