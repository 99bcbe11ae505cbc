/* `ainl run-hybrid-ptc`: a sample that is built in, with its tools, so it reads no file of the user's. */
#include "cli/commands.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/terminal.h"
#include "cli/samples.h"
#include "cli/workflow/run.h"
#include "lib/files.h"

#define FOLDER "examples/ptc/"
#define WORKFLOW "hybrid_order_processor.ainl"

static Value sample(Heap *heap, Str name)
{
    return value_string(heap, sample_text(FOLDER, name));
}

/* Each tool's file is put in place, since there is no folder for the supervisor to find it in. */
static Value settings_with_tools(Heap *heap)
{
    Value settings = input_parse_built_in(heap, sample_text(FOLDER, STR("config.json")));
    Value tools = field(field(settings, "ptc"), "tools");
    for (size_t i = 0; i < map_len(tools); i++) {
        Entry tool = map_at(tools, i);
        if (field_text(tool.value, "file").len == 0)
            continue;
        Value in_place = value_map(heap, 1);
        map_set_c(heap, in_place, "json", sample(heap, field_text(tool.value, "file")));
        map_set(heap, tools, tool.key, in_place);
    }
    return settings;
}

ExitStatus command_run_hybrid_ptc(const Invocation *invocation)
{
    Heap *heap = invocation->heap;
    bool mocks = !flag_is_on(invocation, FLAG_NO_MOCK);
    LocalNeeds needs = {
        .state = true, .ptc = true, .settings = settings_with_tools(heap), .variables = value_map(heap, 1)};
    field_set_text(heap, needs.variables, "AINL_PTC_RUNNER_MOCK", mocks ? "true" : "false");
    Value request = value_map(heap, 0);
    map_set_c(heap, request, "code", sample(heap, STR(WORKFLOW)));
    field_set_text(heap, request, "source_name", FOLDER WORKFLOW);
    map_set_c(heap, request, "strict", value_bool(false));

    AUTO_FREE char *usual = text_format("%s/hybrid_orders.trace.jsonl", local_temporary_folder());
    const char *named = flag_value(invocation, FLAG_TRACE_JSONL);
    terminal_say("running the sample " WORKFLOW " %s",
                 mocks ? "on a mock runner; add --no-mock to evaluate its PTC-Lisp"
                       : "and evaluating its PTC-Lisp");
    terminal_say("its trajectory is appended to %s", named ? named : usual);
    return run_request(invocation, needs, request, usual);
}
