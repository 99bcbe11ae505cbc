/* The table of flags, and what each accepts. A bad value is caught here, before anything is read or run. */
#include "cli/flags.h"

#include "policy/catalog.h"
#include "policy/hosts.h"

#include <math.h>

static bool expect(bool met, const char *wanted, Str value, Error *err)
{
    return met || error_set(err, ERR_CONFIG, "expected %s, not '%.*s'", wanted, STR_ARG(value));
}

static bool is_count(const Option *option, Str value, Error *err)
{
    (void)option;
    int64_t count = 0;
    return expect(str_to_int(value, &count) && count >= 0, "a whole number, zero or more", value, err);
}

static bool is_seconds(const Option *option, Str value, Error *err)
{
    (void)option;
    char *end = NULL;
    double seconds = strtod(value.ptr, &end);
    return expect(value.len && *end == '\0' && isfinite(seconds) && seconds >= 0, "a number of seconds",
                  value, err);
}

/* The choices are those that the help shows. */
static bool is_choice(const Option *option, Str value, Error *err)
{
    bool found = false;
    for (Str choices = str_from(option->argument); choices.len;)
        found |= str_equal(str_cut(&choices, '|'), value);
    return expect(found, option->argument, value, err);
}

static bool is_host(const Option *option, Str value, Error *err)
{
    (void)option;
    HostList trial = {0};
    bool valid = hosts_add(&trial, value, PORT_ANY, err);
    buf_free(&trial.rules);
    return valid;
}

static bool is_variable(const Option *option, Str value, Error *err)
{
    Str rest = value;
    Str name = str_cut(&rest, '=');
    if (name.len && name.len == value.len && !getenv(value.ptr))
        return error_set(err, ERR_CONFIG, "%s is not set in the environment", value.ptr);
    return expect(name.len > 0, option->argument, value, err);
}

/* A misspelt name in a denylist would otherwise permit what it was meant to forbid. */
static bool is_adapter_list(const Option *option, Str value, Error *err)
{
    (void)option;
    while (value.len) {
        Str name = str_trim(str_cut(&value, ','));
        if (name.len && !catalog_find(name))
            return error_set(err, ERR_CONFIG, "unknown adapter '%.*s'", STR_ARG(name));
    }
    return true;
}

static bool check_provided(Str name, Error *err)
{
    const Adapter *adapter = catalog_find(name);
    return (adapter && catalog_id(adapter) < ADAPTER_PROVIDED_COUNT) ||
           error_set(err, ERR_CONFIG, "ainl-supervisor does not provide the adapter '%.*s'", STR_ARG(name));
}

static bool is_provided(const Option *option, Str value, Error *err)
{
    (void)option;
    return check_provided(value, err);
}

/* clang-format off */
const Flag flags[FLAG_COUNT] = {
    [FLAG_LABEL] = {{"label", "LABEL", "the label to start at"}, FLAGS_RUN},
    [FLAG_FRAME_JSON] = {{"frame-json", "JSON|@FILE", "initial variables, as a JSON object"}, FLAGS_RUN},
    [FLAG_JSON] = {{"json", NULL, "print the result or failure as JSON"}, FLAGS_RUN},
    [FLAG_EXECUTION_MODE] = {{"execution-mode", "graph-preferred|graph-only|steps-only",
        "(default: graph-preferred)"}, FLAGS_RUN, is_choice},
    [FLAG_UNKNOWN_OP_POLICY] = {{"unknown-op-policy", "skip|error", "no effect: an unknown op always fails"},
        FLAGS_RUN, is_choice},
    [FLAG_NO_STEP_FALLBACK] = {{"no-step-fallback", NULL, "no effect: there is one engine"}, FLAGS_RUN},
    [FLAG_TRACE] = {{"trace", NULL, "add each step to the result"}, FLAGS_RUN},
    [FLAG_TRACE_OUT] = {{"trace-out", "FILE", "write the trace as JSON"}, FLAGS_RUN},
    [FLAG_TRACE_JSONL] = {{"trace-jsonl", "FILE|-", "append the trajectory, one step a line"}, FLAGS_RUN},
    [FLAG_LOG_TRAJECTORY] = {{"log-trajectory", NULL, "append it to STEM.trajectory.jsonl beside the workflow"},
        FLAGS_RUN},
    [FLAG_RECORD_ADAPTERS] = {{"record-adapters", "FILE", "write every adapter call and its result"}, FLAGS_RUN},
    [FLAG_REPLAY_ADAPTERS] = {{"replay-adapters", "FILE", "answer adapter calls from a recording"}, FLAGS_RUN},

    [FLAG_JSON_OUTPUT] = {{"json-output", NULL, "print the IR, with the verdict in _validation"}, FLAGS_VALIDATE},
    [FLAG_EMIT] = {{"emit", "ir", "IR is the only target"}, FLAGS_COMPILE, is_choice},
    [FLAG_FORMAT] = {{"format", "mermaid|dot", "(default: mermaid)"}, FLAGS_GRAPH, is_choice},

    [FLAG_STRICT] = {{"strict", NULL, "compile in strict mode"}, FLAGS_COMPILER},
    [FLAG_STRICT_REACHABILITY] = {{"strict-reachability", NULL, "refuse labels that nothing leads to"},
        FLAGS_COMPILER},

    [FLAG_MAX_STEPS] = {{"max-steps", "N", "limit on steps"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_DEPTH] = {{"max-depth", "N", "limit on nested labels"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_ADAPTER_CALLS] = {{"max-adapter-calls", "N", "limit on adapter calls"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_TIME_MS] = {{"max-time-ms", "N", "limit on wall time"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_FRAME_BYTES] = {{"max-frame-bytes", "N", "limit on the variables' size"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_LOOP_ITERS] = {{"max-loop-iters", "N", "limit on a loop's rounds"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_MEMORY_BYTES] = {{"max-memory-bytes", "N", "limit on the worker's memory"}, FLAGS_GRANT, is_count},
    [FLAG_ADAPTER_ALLOWLIST] = {{"host-adapter-allowlist", "A,B", "the only adapters that may be called"},
        FLAGS_GRANT, is_adapter_list},
    [FLAG_ADAPTER_DENYLIST] = {{"host-adapter-denylist", "A,B", "refuse a workflow that uses these adapters"},
        FLAGS_GRANT, is_adapter_list},
    [FLAG_ENABLE_ADAPTER] = {{"enable-adapter", "NAME", "turn on an adapter, such as ptc_runner; repeatable"},
        FLAGS_GRANT, is_provided},
    [FLAG_HTTP_ALLOW_HOST] = {{"http-allow-host", "HOST[:PORT]", "a host that may be called; repeatable"},
        FLAGS_GRANT, is_host},
    [FLAG_HTTP_TIMEOUT_S] = {{"http-timeout-s", "SECONDS", "limit on each HTTP call"}, FLAGS_GRANT, is_seconds},
    [FLAG_HTTP_MAX_RESPONSE_BYTES] = {{"http-max-response-bytes", "N", "limit on each HTTP response"},
        FLAGS_GRANT, is_count},

    [FLAG_PROFILE] = {{"profile", "NAME|FILE", "use this security profile"}, FLAGS_LOCAL},
    [FLAG_CONFIG] = {{"config", "FILE", "use this ainl-supervisor configuration"}, FLAGS_LOCAL},
    [FLAG_ENV] = {{"env", "NAME[=VALUE]", "a variable for core.ENV; repeatable"}, FLAGS_LOCAL, is_variable},
    [FLAG_STATE_DIR] = {{"state-dir", "DIR", "where queues are kept (default: ~/.local/state/ainl)"}, FLAGS_LOCAL},

    [FLAG_SERVER] = {{"server", "URL|unix:PATH", "use a running service, not a private one"}, FLAGS_SERVER},
    [FLAG_TOKEN_FILE] = {{"token-file", "FILE", "its bearer token (default: $AINL_TOKEN)"}, FLAGS_SERVER},
};
/* clang-format on */

bool flag_check_provided(Str word, Error *err)
{
    Str name = str_starts(word, "--") ? str_skip(word, 2) : STR("");
    name = str_cut(&name, '=');
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (str_equal(name, str_slice(str_from(flags[i].option.name), 0, name.len)))
            return true;
    Str adapter = str_cut(&name, '-');
    return !catalog_find(adapter) || check_provided(adapter, err);
}
