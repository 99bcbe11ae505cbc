/* The table of tools. Their descriptions and schemas are in templates/mcp.json. */
#include "cli/mcp/tools.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/mcp/schema.h"
#include "cli/output/terminal.h"
#include "cli/samples.h"

/* Each has the tools of those before it. */
typedef enum {
    VALIDATE_ONLY,
    INSPECT_ONLY,
    DESIGN_IMPACT_FIRST,
    SAFE_WORKFLOW,
    FULL,
    EXPOSURE_COUNT
} Exposure;

static const char *const exposure_names[EXPOSURE_COUNT] = {"validate_only", "inspect_only",
                                                           "design_impact_first", "safe_workflow", "full"};

static const struct Tool {
    const char *name;
    ToolHandler *handle;
    Exposure exposure;
    bool takes_source;
} tools[] = {
    {"ainl_validate", tool_validate, VALIDATE_ONLY, true},
    {"ainl_compile", tool_compile, VALIDATE_ONLY, true},
    {"ainl_capabilities", tool_capabilities, INSPECT_ONLY, false},
    {"ainl_run", tool_run, DESIGN_IMPACT_FIRST, true},
    {"ainl_ptc_run", tool_ptc_run, SAFE_WORKFLOW, false},
    {"ainl_ptc_health_check", tool_ptc_health_check, SAFE_WORKFLOW, false},
    {"ainl_ptc_signature_check", tool_ptc_signature_check, SAFE_WORKFLOW, true},
    {"ainl_trace_export", tool_trace_export, SAFE_WORKFLOW, false},
    {"ainl_ptc_audit", tool_ptc_audit, SAFE_WORKFLOW, true},
};

static const struct Tool *tool_named(Str name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (str_is(name, tools[i].name))
            return &tools[i];
    return NULL;
}

static Exposure exposure_of(const Invocation *invocation)
{
    const char *name = flag_value(invocation, FLAG_EXPOSURE);
    for (Exposure exposure = 0; name && exposure < EXPOSURE_COUNT; exposure++)
        if (strcmp(name, exposure_names[exposure]) == 0)
            return exposure;
    if (name)
        options_refuse(&invocation->usage, "unknown exposure profile '%s'; expected %s", name,
                       flags[FLAG_EXPOSURE].option.argument);
    return FULL;
}

/* A misspelt exclusion would expose what it was meant to hide. The other list may name AINL's further tools.
 */
static Value tools_listed(const Invocation *invocation, FlagId id)
{
    Value listed = value_map(invocation->heap, 0);
    Value names = flag_items(invocation, id);
    for (size_t i = 0; i < list_len(names); i++) {
        Str name = value_str(list_at(names, i));
        if (!tool_named(name) && id == FLAG_TOOLS_EXCLUDE)
            options_refuse(&invocation->usage, "cannot exclude the unknown tool '%.*s'", STR_ARG(name));
        if (!tool_named(name))
            terminal_say("warning: there is no tool '%.*s'", STR_ARG(name));
        map_set(invocation->heap, listed, list_at(names, i), value_null());
    }
    return listed;
}

static Value description_of(Heap *heap, const struct Tool *tool, Value catalog)
{
    Value description = field(field(catalog, "tools"), tool->name);
    field_set_text(heap, description, "name", tool->name);
    if (tool->takes_source) {
        Value schema = field(description, "inputSchema");
        Value properties = value_map(heap, 0);
        field_copy_all(heap, properties, field(catalog, "source_properties"));
        field_copy_all(heap, properties, field(schema, "properties"));
        map_set_c(heap, schema, "properties", properties);
    }
    return description;
}

void tools_expose(Session *session)
{
    Heap *heap = session->heap;
    Value catalog = input_parse_built_in(heap, sample_text("cli/templates/", STR("mcp.json")));
    Exposure exposure = exposure_of(session->invocation);
    Value included = tools_listed(session->invocation, FLAG_TOOLS);
    Value excluded = tools_listed(session->invocation, FLAG_TOOLS_EXCLUDE);
    bool is_narrowed = flag_value(session->invocation, FLAG_TOOLS) != NULL;
    session->instructions = field(catalog, "instructions");
    session->tools = value_map(heap, 0);
    session->call_counts = value_map(heap, 0);
    for (const struct Tool *tool = tools; tool < tools + COUNT_OF(tools); tool++) {
        Str name = str_from(tool->name);
        if (tool->exposure > exposure || (is_narrowed && !map_find(included, name)) ||
            map_find(excluded, name))
            continue;
        map_set_c(heap, session->tools, tool->name, description_of(heap, tool, catalog));
        field_set_count(heap, session->call_counts, tool->name, 0);
    }
}

Value tools_call(const Session *session, Str name, Value arguments)
{
    Value schema = field(map_get(session->tools, name), "inputSchema");
    Error err;
    return schema_admit(session->heap, schema, &arguments, &err)
               ? tool_named(name)->handle(session, arguments)
               : service_failure(session->heap, &err);
}
