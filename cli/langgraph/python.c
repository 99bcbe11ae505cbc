/*
 * A module is two fixed templates with constants between them. A workflow's text gets into it only as an
 * escaped literal, never as a name or a comment.
 */
#include "cli/langgraph/python.h"

#include "cli/output/print.h"
#include "cli/samples.h"
#include "lib/error.h"

enum { INDENT_COLUMNS = 4, SPREAD_DEPTH_MAX = 2 };

typedef struct {
    FILE *out;
    Heap *heap;
} Writer;

static void put_value(Writer writer, Value value, int depth);

static void begin_line(Writer writer, int depth)
{
    fprintf(writer.out, "\n%*s", INDENT_COLUMNS * depth, "");
}

/* Python joins literals that stand side by side. */
static void put_lines(Writer writer, Str text, int depth)
{
    fputc('(', writer.out);
    while (text.len) {
        Str from = text;
        str_cut(&text, '\n');
        begin_line(writer, depth + 1);
        print_bare_literal(writer.out, value_string(writer.heap, str_slice(from, 0, from.len - text.len)));
    }
    begin_line(writer, depth);
    fputc(')', writer.out);
}

static void put_members(Writer writer, Value container, int depth)
{
    bool is_map = container.type == VALUE_MAP;
    fputc(is_map ? '{' : '[', writer.out);
    for (size_t i = 0; i < map_len(container) + list_len(container); i++) {
        begin_line(writer, depth + 1);
        if (is_map) {
            print_bare_literal(writer.out, map_at(container, i).key);
            fputs(": ", writer.out);
        }
        put_value(writer, is_map ? map_at(container, i).value : list_at(container, i), depth + 1);
        fputc(',', writer.out);
    }
    begin_line(writer, depth);
    fputc(is_map ? '}' : ']', writer.out);
}

static void put_value(Writer writer, Value value, int depth)
{
    if (memchr(value_str(value).ptr, '\n', value_str(value).len))
        put_lines(writer, value_str(value), depth);
    else if (map_len(value) + list_len(value) > 0 && depth < SPREAD_DEPTH_MAX)
        put_members(writer, value, depth);
    else
        print_bare_literal(writer.out, value);
}

static void put_template(Writer writer, const char *name)
{
    Str text = sample_text("cli/templates/", str_from(name));
    fwrite(text.ptr, 1, text.len, writer.out);
}

static Value module_of(Heap *heap, const char *server, const char *constant, Value data, const char *template)
{
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    Writer writer = {must(open_memstream(&text, &length)), heap};
    put_template(writer, "langgraph_service.py.in");
    fputs("\n\nDEFAULT_SERVER: str = ", writer.out);
    print_literal(writer.out, value_string(heap, str_from(server)));
    fprintf(writer.out, "\n%s = ", constant);
    put_value(writer, data, 0);
    fputs("\n\n\n", writer.out);
    put_template(writer, template);
    bool had_failed = ferror(writer.out);
    if (fclose(writer.out) != 0 || had_failed)
        fatal("out of memory");
    return value_string(heap, (Str){text, length});
}

Value python_bridge(Heap *heap, const char *server, Value calls)
{
    if (list_len(calls) == 0)
        return value_string(heap, STR("# No ptc_runner RUN steps detected.\n"));
    return module_of(heap, server, "PTC_CALLS: list[dict[str, Any]]", calls, "langgraph_bridge.py.in");
}

Value python_workflow(Heap *heap, const char *server, Value request)
{
    return module_of(heap, server, "WORKFLOW: dict[str, Any]", request, "langgraph_workflow.py.in");
}
