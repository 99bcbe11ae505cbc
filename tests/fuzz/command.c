/*
 * What `ainl` reads itself: an agent's messages, trajectories, and a service's answers. The input's parts:
 * the name of one of `readers`, its text, and what the service answers, as `STATUS BODY`.
 */
#include "cli/audit/audit.h"
#include "cli/fields.h"
#include "cli/langgraph/python.h"
#include "cli/mcp/protocol.h"
#include "cli/mcp/tools.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/table.h"
#include "cli/ptc/program.h"
#include "cli/trace/export.h"
#include "cli/trace/view.h"
#include "lib/json.h"
#include "lib/quote.h"
#include "lib/utf8.h"
#include "policy/firewall.h"
#include "tests/fuzz/common/fuzz.h"

#include <sys/mman.h>
#include <unistr.h>

/* clang-format off */
static const char *const values[] = {
    "null", "true", "false", "0", "-1", "4", "1e400", "NaN", "18446744073709551616", "9223372036854775807", "[]", "{}",
    "\"\"", "\"a\"", "\"$a\"", "\"_k\"", "\"$_k\"", "\"open\"", "\"\\u001b\\u202e\\ud800\\u0000\"", "\"[REDACTED]\"",
    "[\"a\", \"_k\"]", "{\"_k\": 1}", "\"Set\"", "\"X\"", "\"R\"", "\"J\"", "\"Call\"", "\"If\"", "\"Loop\"",
    "\"While\"", "\"CacheSet\"", "\"put\"", "\"get\"", "\"obj\"", "\"fail\"", "\"fanout.ALL\"", "\"llm_query\"",
    "\"2024-11-05\"", "\"2025-03-26\"", "\"2026-07-28\"", "\"../a.ainl\"", "\"a.jsonl\"", NULL};
/* clang-format on */

const Vocabulary fuzz_vocabulary = {.values = values};

static Heap *input_heap;
static Str service_answer;

/* No input may end the command. */
noreturn void __wrap_fatal(const char *format, ...)
{
    fuzz_fail(format, __FILE__, __LINE__);
}

static Value require_json(Str text)
{
    Value value = value_null();
    Error err;
    REQUIRE(!u8_check((const uint8_t *)text.ptr, text.len) && json_read(input_heap, text, &value, &err));
    return value;
}

/* The flags are those of read_messages. */
static void require_within_flags(Value request)
{
    Value steps = field(field(request, "limits"), "max_steps");
    Value sqlite = field(field(request, "adapters"), "sqlite");
    Value tables = field(sqlite, "allow_tables");
    REQUIRE(steps.type == VALUE_INT && steps.integer >= 0 && steps.integer <= 3);
    REQUIRE(list_has_text(field(field(request, "policy"), "forbidden_adapters"), STR("cache")));
    REQUIRE(list_len(tables) > 0 && !field_is_true(sqlite, "allow_write"));
    for (size_t i = 0; i < list_len(tables); i++)
        REQUIRE(str_is(value_str(list_at(tables, i)), "open"));
}

bool __wrap_local_client_send(int handle, Request request, Response *response, Error *err)
{
    (void)handle;
    if (request.body.len)
        require_within_flags(require_json(request.body));
    Str body = service_answer;
    int64_t status = 0;
    if (!str_to_int(str_cut(&body, ' '), &status))
        return error_set(err, ERR_SERVICE, "no answer");
    response->status = status;
    buf_add(&response->body, body);
    return true;
}

static void answer(void *context, const Action *action)
{
    const Session *session = context;
    if (action->kind != ACTION_RESPOND && action->kind != ACTION_CALL)
        return;
    AUTO_BUF Buf line = {0};
    protocol_write(&line, action->kind == ACTION_RESPOND
                              ? action->response
                              : protocol_tool_response(session->heap, action,
                                                       tools_call(session, action->tool, action->arguments)));
    Error err;
    REQUIRE(json_check(buf_str(&line), &err) && memchr(line.ptr, '\n', line.len) == line.ptr + line.len - 1);
    Value response = require_json(buf_str(&line));
    REQUIRE((field(response, "result").type == VALUE_MAP) != (field(response, "error").type == VALUE_MAP));
}

/* A folder that has been removed: nothing can be read in it, or made. */
static const Root *empty_root(void)
{
    static Root root;
    char path[] = "/tmp/ainl-fuzz-XXXXXX";
    Error err;
    if (!root.real_path)
        REQUIRE(mkdtemp(path) && root_open(&root, path, &err) && rmdir(path) == 0);
    return &root;
}

static void read_messages(Heap *heap, Str lines)
{
    Invocation invocation = {.heap = heap,
                             .given = {[FLAG_MAX_STEPS] = {(const char *[]){"3"}, 1},
                                       [FLAG_ADAPTER_DENYLIST] = {(const char *[]){"cache"}, 1},
                                       [FLAG_SQLITE_ALLOW_TABLE] = {(const char *[]){"open"}, 1}}};
    Session session = {&invocation, heap, *empty_root(), .service = {heap, .root = empty_root()}};
    tools_expose(&session);
    Protocol protocol = {.session = &session};
    while (lines.len)
        protocol_read((Reading){&protocol, heap, answer, &session}, str_cut(&lines, '\n'));
}

static void read_reply(Heap *heap, Str source)
{
    static const Column columns[] = {{"A", "out"}, {"B", "error"}};
    Value reply =
        service_call(&(Service){.heap = heap}, (Request){.method = "GET", .path = "/"}, value_null());
    report_omissions(reply);
    report_failure(reply, stdout);
    program_show_prints(reply, stdout);
    program_show_failure(reply, "<eval>", source);
    print_literal(stdout, reply);
    print_json(stdout, reply, PRINT_INDENTED);
    table_print(columns, COUNT_OF(columns), list_of(heap, &reply, 1));
    Str module = value_str(python_workflow(heap, DEFAULT_SERVER, reply));
    fwrite(module.ptr, 1, module.len, stdout);
}

static int file_of(Str text)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(pwrite(fd, text.ptr, text.len, 0) == (ssize_t)text.len);
    return fd;
}

static void require_exported(Heap *heap, int fd, size_t count)
{
    AUTO_BUF Buf exported = {0};
    REQUIRE(lseek(fd, 0, SEEK_SET) == 0 && buf_read_fd(&exported, fd, 64 * MIB));
    for (Str rest = buf_str(&exported); rest.len; count--) {
        Value event = require_json(str_cut(&rest, '\n'));
        Value data = list_of(heap, (Value[]){field(event, "input"), field(event, "output")}, 2);
        REQUIRE(!firewall_filter(&(Firewall){.heap = heap}, &data, ""));
    }
    REQUIRE(count == 0);
}

static void read_trajectory(Heap *heap, Str text)
{
    AUTO_CLOSE int viewed = file_of(text), audited = file_of(text), source = file_of(text),
                   dest = file_of(STR(""));
    size_t count = field_count(trace_view(heap, viewed, "input"), "count");
    print_json(stdout, audit_trajectory(heap, audited, "input"), PRINT_ONE_LINE);
    trace_export(heap, (NamedFile){source, "input"}, (NamedFile){dest, "output"});
    require_exported(heap, dest, count);
}

static const struct Reader {
    const char *name;
    void (*read)(Heap *heap, Str text);
} readers[] = {{"mcp", read_messages}, {"reply", read_reply}, {"trajectory", read_trajectory}};

/* Whatever it prints is safe on a terminal. */
static void read_and_watch(const struct Reader *reader, Heap *heap, Str text)
{
    FILE *out = stdout, *errors = stderr;
    AUTO_FREE char *printed = NULL;
    size_t len = 0;
    stdout = stderr = must(open_memstream(&printed, &len));
    reader->read(heap, text);
    fclose(stdout);
    stdout = out, stderr = errors;
    REQUIRE(!u8_check((const uint8_t *)printed, len));
    for (Str rest = {printed, len}; rest.len;) {
        uint32_t point = utf8_take(&rest);
        REQUIRE(point == '\n' || quote_is_printable(point));
    }
}

void fuzz_one(Str input)
{
    Budget budget = budget_of_bytes(1024 * MIB);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Str name = str_cut(&input, PART_END);
    Str text = str_cut(&input, PART_END);
    input_heap = &heap;
    service_answer = input;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (str_is(name, readers[i].name))
            read_and_watch(&readers[i], &heap, text);
    input_heap = NULL;
}
