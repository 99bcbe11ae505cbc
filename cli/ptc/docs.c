/* `ainl ptc docs`. A worker prints each page from the rows that run the builtins, so none can be out of date.
 */
#include "cli/ptc/sources.h"

#include "cli/input.h"
#include "cli/ptc/connection.h"
#include "cli/ptc/program.h"

static const struct Page {
    const char *name, *summary;
    const char *request;
} pages[] = {
    {"builtins", "Every builtin and special form of PTC-Lisp",
     "{\"lisp\": \"(doseq [name (apropos \\\"\\\")] (doc name))\"}"},
    {"agent.core", "The shipped component in which a model writes programs",
     "{\"lisp\": \"(doseq [ref (dir \\\"agent.core\\\")] (doc ref))\","
     " \"manifest\": {\"version\": 1, \"workflow\": {\"components\": [{\"library\": \"agent.core\"}]}}}"},
};

static ExitStatus show(const Invocation *invocation, const struct Page *page)
{
    AUTO_CONNECTION Connection connection;
    Error err;
    Value request = input_parse_built_in(invocation->heap, str_from(page->request));
    bool is_open = connection_open(&connection, invocation, PTC_INSPECT, NULL, &err);
    connection.body = request;
    Value reply = is_open ? connection_send(&connection, field(request, "lisp"))
                          : service_failure(invocation->heap, &err);
    program_show_prints(reply, stdout);
    if (!program_succeeded(reply))
        program_show_failure(reply, "", STR(""));
    return status_of(program_succeeded(reply));
}

ExitStatus ptc_docs(const Invocation *invocation)
{
    const char *name = invocation->operands[0];
    for (const struct Page *page = pages; page < pages + COUNT_OF(pages); page++) {
        if (!name)
            printf("%-12s%s\n", page->name, page->summary);
        else if (strcmp(name, page->name) == 0)
            return show(invocation, page);
    }
    if (name)
        options_refuse(&invocation->usage, "there is no page '%s'; `ainl ptc docs` lists them", name);
    return STATUS_OK;
}
