/* A request from its bytes to its reply. Runs in the worker; every byte of the body is a tenant's. */
#include "worker/request.h"

#include "worker/ainl/check/policy.h"
#include "worker/ainl/compile.h"
#include "worker/ainl/emit/emit.h"
#include "worker/ainl/read/ir.h"
#include "worker/reply.h"

#include <unistr.h>

enum { PATH_MAX_BYTES = 1024 };

/*
 * The fields that are read here. Null stands for absent, and any others are left to host_narrow or ignored.
 */
static const struct {
    const char *name;
    ValueType type;
} field_types[] = {
    {"code", VALUE_STRING},         {"ir", VALUE_MAP},
    {"modules", VALUE_MAP},         {"source_name", VALUE_STRING},
    {"strict", VALUE_BOOL},         {"strict_reachability", VALUE_BOOL},
    {"frame", VALUE_MAP},           {"execution_mode", VALUE_STRING},
    {"trace", VALUE_BOOL},          {"trajectory", VALUE_BOOL},
    {"record_calls", VALUE_BOOL},   {"replay_log", VALUE_LIST},
    {"graph", VALUE_STRING},        {"replay_artifact_id", VALUE_STRING},
    {"absent_modules", VALUE_LIST},
};

static Value field(const Request *request, const char *name)
{
    return map_get(request->fields, str_from(name));
}

static bool flag(const Request *request, const char *name, bool absent)
{
    return field(request, name).type == VALUE_BOOL ? field(request, name).boolean : absent;
}

/* Memory ran out again while the first failure was being reported, so this allocates nothing. */
static void on_spent_again(Budget *budget)
{
    const Request *request = budget->owner;
    host_reply(request->host, OUTCOME_FAILED, ERR_MAX_MEMORY,
               STR("{\"ok\":false,\"error\":\"max_memory_bytes "
                   "exceeded\",\"error_structured\":{\"code\":\"" ERR_MAX_MEMORY "\"}}"));
}

static void on_spent(Budget *budget)
{
    Request *request = budget->owner;
    BudgetState cause = budget->spent;
    *budget = (Budget){.limit_bytes = SIZE_MAX,
                       .used_bytes = budget->used_bytes,
                       .deadline_ms = INT64_MAX,
                       .on_spent = on_spent_again,
                       .owner = request};
    if (request->is_running) {
        run_interrupt(&request->run, cause);
        reply_failure(request);
    }
    if (cause == BUDGET_NO_TIME)
        reply_error(request, ERR_MAX_TIME, "max_time_ms exceeded while reading and compiling the request");
    reply_error(request, ERR_MAX_MEMORY, "max_memory_bytes exceeded while reading and compiling the request");
}

static void read_body(Request *request, Buf *body)
{
    Error err;
    Value fields = value_null();
    Str text = buf_str(body);
    if (!json_read(&request->host->heap, text, &fields, &err)) {
        bool unreadable =
            strcmp(err.code, ERR_TOO_DEEP) == 0 || u8_check((const uint8_t *)text.ptr, text.len);
        reply_unreadable(request, unreadable ? OUTCOME_UNREADABLE : OUTCOME_INVALID, &err);
    }
    if (fields.type != VALUE_MAP) {
        error_set(&err, ERR_BAD_REQUEST, "the body must be a JSON object, not %s", value_type_name(fields));
        reply_unreadable(request, OUTCOME_INVALID, &err);
    }
    request->fields = fields;
    buf_free(body);
}

static bool check_modules(Value modules, Error *err)
{
    if (map_len(modules) > MODULES_MAX)
        return error_set(err, ERR_BAD_REQUEST, "'modules' may hold %d sources, not %zu", MODULES_MAX,
                         map_len(modules));
    for (size_t i = 0; i < map_len(modules); i++) {
        Entry module = map_at(modules, i);
        if (module.value.type != VALUE_STRING || module.key.len > PATH_MAX_BYTES)
            return error_set(err, ERR_BAD_REQUEST,
                             "'modules' maps paths of at most %d bytes to source text; '%.*s' does not",
                             PATH_MAX_BYTES, STR_ARG(value_str(module.key)));
    }
    return true;
}

static bool check_fields(const Request *request, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(field_types); i++) {
        Value given = field(request, field_types[i].name);
        if (given.type != VALUE_NULL && given.type != field_types[i].type)
            return error_set(err, ERR_BAD_REQUEST, "'%s' must be a %s, not %s", field_types[i].name,
                             value_type_name((Value){.type = field_types[i].type}), value_type_name(given));
    }
    ValueType label = field(request, "label").type;
    if (label != VALUE_NULL && label != VALUE_STRING && label != VALUE_INT)
        return error_set(err, ERR_BAD_REQUEST, "'label' must be a string");
    if (field(request, "code").type == VALUE_NULL && field(request, "ir").type == VALUE_NULL)
        return error_set(err, ERR_BAD_REQUEST, "request must include either 'code' or 'ir'");
    if (field(request, "source_name").len > PATH_MAX_BYTES)
        return error_set(err, ERR_BAD_REQUEST, "'source_name' may have %d bytes", PATH_MAX_BYTES);
    if (field(request, "graph").type != VALUE_NULL && !notation_find(value_str(field(request, "graph"))))
        return error_set(err, ERR_BAD_REQUEST, "'graph' must be \"mermaid\" or \"dot\"");
    return check_modules(field(request, "modules"), err);
}

static Value stored_module(void *host, Str path)
{
    return host_stored_module(host, path);
}

static bool compile_request(Request *request)
{
    Str source_name = value_str(field(request, "source_name"));
    CompileOptions options = {
        .code = field(request, "code"),
        .ir = field(request, "ir"),
        .modules = {field(request, "modules"), field(request, "absent_modules"), stored_module,
                    request->host},
        .inputs = field(request, "frame"),
        .source_name = source_name.len ? source_name : STR("<code>"),
        .strict = flag(request, "strict", true),
        .strict_reachability = flag(request, "strict_reachability", false),
        .wants_warnings = request->host->kind != REQUEST_RUN,
    };
    return compile(&request->program, &request->host->heap, &options);
}

static noreturn void serve_run(Request *request)
{
    Program *program = &request->program;
    reply_if_forbidden(request);
    policy_gate_calls(program, &request->host->grant);
    RunOptions options = {
        .request = request->fields,
        .inputs = field(request, "frame"),
        .entry = ir_name(program, field(request, "label")),
        .steps_only = str_is(value_str(field(request, "execution_mode")), "steps-only"),
        .trace = flag(request, "trace", false),
        .trajectory = flag(request, "trajectory", false),
        .record = flag(request, "record_calls", false),
        .replay_log = field(request, "replay_log"),
    };
    run_init(&request->run, request->host, program, &options);
    request->is_running = true;
    if (run_execute(&request->run))
        reply_result(request);
    reply_failure(request);
}

static noreturn void serve_check(Request *request, bool compiled)
{
    const Notation *notation = notation_find(value_str(field(request, "graph")));
    Buf graph = {.budget = &request->host->budget};
    policy_warn(&request->program, request->host);
    if (compiled && notation && request->host->kind == REQUEST_COMPILE)
        draw_graph(&graph, &request->program, notation);
    reply_diagnostics(request, buf_str(&graph));
}

void request_serve(Host *host, Buf *body)
{
    Request request = {.host = host};
    Error err;
    host->budget.owner = &request;
    host->budget.on_spent = on_spent;
    read_body(&request, body);
    if (!host_apply_overlay(host, request.fields, &err) || !check_fields(&request, &err) ||
        !host_narrow(host, request.fields, &err))
        reply_error(&request, ERR_BAD_REQUEST, err.message);
    bool compiled = compile_request(&request);
    if (host->kind != REQUEST_RUN)
        serve_check(&request, compiled);
    if (!compiled)
        reply_diagnostics(&request, STR(""));
    serve_run(&request);
}
