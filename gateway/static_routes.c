/* The console's files, and what we say of LangGraph. Runs in the gateway, and serves no tenant's data. */
#include "gateway/static_routes.h"

#include "lib/embedded.h"

extern const EmbeddedFile embedded_console[];

static const char *media_type(Str name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_ends(name, types[i][0]))
            return types[i][1];
    return NULL;
}

void static_route_console(Exchange *exchange, Str name)
{
    name = name.len ? name : STR("index.html");
    const EmbeddedFile *file = embedded_console;
    while (file->path && !str_is(name, strrchr(file->path, '/') + 1))
        file++;
    if (file->path && media_type(name))
        exchange_reply_as(exchange, 200, media_type(name), file->contents);
    else
        exchange_refuse(exchange, exchange_not_found);
}

void static_route_langgraph(Exchange *exchange, Str name)
{
    (void)name;
    exchange_reply(
        exchange, 200,
        STR("{\"schema_version\":\"1.0\",\"emitter\":\"langgraph\",\"runtime_version\":\"" RUNTIME_VERSION
            "\","
            "\"summary\":\"ainl langgraph writes a Python module. By default it is a bridge, whose node "
            "sends a "
            "workflow's PTC-Lisp programs to POST /ptc/run. With --workflow it is a StateGraph, whose node "
            "runs "
            "the whole workflow through POST /run.\","
            "\"cli_example_strict\":\"ainl langgraph --workflow --source workflow.ainl --out graph.py\","
            "\"docs\":[\"docs/langgraph.md\"],\"emit_entrypoint\":\"ainl langgraph\"}"));
}
