/* The table of flags, and what each accepts. A bad value is caught here, before anything is read or run. */
#include "cli/line/flags.h"

#include "policy/catalog.h"
#include "policy/hosts.h"

#include <ctype.h>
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

static bool is_positive(const Option *option, Str value, Error *err)
{
    (void)option;
    int64_t count = 0;
    return expect(str_to_int(value, &count) && count > 0, "a whole number, one or more", value, err);
}

/* An unset shell variable must not come to mean the working folder, or no restriction. */
static bool is_filled(const Option *option, Str value, Error *err)
{
    return expect(value.len > 0, option->argument, value, err);
}

static bool is_database(const Option *option, Str value, Error *err)
{
    return expect(!str_is(value, ":memory:"), "a file (a database in memory is not offered)", value, err) &&
           is_filled(option, value, err);
}

static bool is_header_value(const Option *option, Str value, Error *err)
{
    (void)option;
    bool fit = value.len > 0 && str_trim(value).len == value.len;
    for (size_t i = 0; i < value.len; i++)
        fit &= !iscntrl((unsigned char)value.ptr[i]);
    return fit || error_set(err, ERR_CONFIG, "expected one line of text, with no space at either end");
}

/* The URL may hold a key, so it is not quoted. */
static bool is_endpoint(const Option *option, Str value, Error *err)
{
    Str name = str_cut(&value, '=');
    return (name.len && (str_starts(value, "http://") || str_starts(value, "https://"))) ||
           error_set(err, ERR_CONFIG, "expected %s, with an http or https URL", option->argument);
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

/* To the service, no list is no restriction. */
static bool is_allowlist(const Option *option, Str value, Error *err)
{
    return expect(strspn(value.ptr, ", \t\r\n\f\v") < value.len, "one or more adapters", value, err) &&
           is_adapter_list(option, value, err);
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
    [FLAG_LABEL] = {{"label", "LABEL", "the label to start at"}, FLAGS_START},
    [FLAG_FRAME_JSON] = {{"frame-json", "JSON|@FILE", "initial variables, as a JSON object"}, FLAGS_START},
    [FLAG_JSON] = {{"json", NULL, "print the result or failure as JSON"}},
    [FLAG_EXECUTION_MODE] = {{"execution-mode", "graph-preferred|graph-only|steps-only",
        "(default: graph-preferred)"}, FLAGS_START, is_choice},
    [FLAG_UNKNOWN_OP_POLICY] = {{"unknown-op-policy", "skip|error", "no effect: an unknown op always fails"},
        FLAGS_RUN, is_choice},
    [FLAG_NO_STEP_FALLBACK] = {{"no-step-fallback", NULL, "no effect: there is one engine"}, FLAGS_RUN},
    [FLAG_TRACE] = {{"trace", NULL, "add each step to the result"}, FLAGS_START},
    [FLAG_TRACE_OUT] = {{"trace-out", "FILE", "write the trace as JSON"}, FLAGS_RUN},
    [FLAG_TRACE_JSONL] = {{"trace-jsonl", "FILE|-", "append the trajectory, one step a line"}, FLAGS_RUN},
    [FLAG_LOG_TRAJECTORY] = {{"log-trajectory", NULL, "append it to STEM.trajectory.jsonl beside the workflow"},
        FLAGS_RUN, .variable = "AINL_LOG_TRAJECTORY"},
    [FLAG_RECORD_ADAPTERS] = {{"record-adapters", "FILE", "write every adapter call and its result"}, FLAGS_RUN},
    [FLAG_REPLAY_ADAPTERS] = {{"replay-adapters", "FILE", "answer adapter calls from a recording"}, FLAGS_RUN},

    [FLAG_JSON_OUTPUT] = {{"json-output", NULL, "print the IR, with the verdict in _validation"}},
    [FLAG_EMIT] = {{"emit", "ir", "IR is the only target"}, FLAGS_OWN, is_choice},
    [FLAG_FORMAT] = {{"format", "mermaid|dot", "(default: mermaid)"}, FLAGS_OWN, is_choice},

    [FLAG_STRICT] = {{"strict", NULL, "compile in strict mode"}, FLAGS_COMPILER},
    [FLAG_STRICT_REACHABILITY] = {{"strict-reachability", NULL, "refuse labels that nothing leads to"},
        FLAGS_COMPILER},

    [FLAG_MAX_STEPS] = {{"max-steps", "N", "limit on steps"}, FLAGS_ADAPTERS, is_count},
    [FLAG_MAX_DEPTH] = {{"max-depth", "N", "limit on nested labels"}, FLAGS_ADAPTERS, is_count},
    [FLAG_MAX_ADAPTER_CALLS] = {{"max-adapter-calls", "N", "limit on adapter calls"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_TIME_MS] = {{"max-time-ms", "N", "limit on wall time"}, FLAGS_GRANT, is_count},
    [FLAG_MAX_FRAME_BYTES] = {{"max-frame-bytes", "N", "limit on the variables' size"}, FLAGS_ADAPTERS, is_count},
    [FLAG_MAX_LOOP_ITERS] = {{"max-loop-iters", "N", "limit on a loop's rounds"}, FLAGS_ADAPTERS, is_count},
    [FLAG_MAX_MEMORY_BYTES] = {{"max-memory-bytes", "N", "limit on the worker's memory"}, FLAGS_GRANT, is_count},
    [FLAG_ADAPTER_ALLOWLIST] = {{"host-adapter-allowlist", "A,B", "the only adapters that may be called"},
        FLAGS_ADAPTERS, is_allowlist},
    [FLAG_ADAPTER_DENYLIST] = {{"host-adapter-denylist", "A,B", "refuse a workflow that uses these adapters"},
        FLAGS_ADAPTERS, is_adapter_list},
    [FLAG_ENABLE_ADAPTER] = {{"enable-adapter", "NAME", "turn on an adapter, such as ptc_runner; repeatable"},
        FLAGS_ADAPTERS, is_provided},
    [FLAG_HTTP_ALLOW_HOST] = {{"http-allow-host", "HOST[:PORT]", "a host that may be called; repeatable"},
        FLAGS_GRANT, is_host},
    [FLAG_HTTP_TIMEOUT_S] = {{"http-timeout-s", "SECONDS", "limit on each HTTP call"}, FLAGS_GRANT, is_seconds},
    [FLAG_HTTP_MAX_RESPONSE_BYTES] = {{"http-max-response-bytes", "N", "limit on each HTTP response"},
        FLAGS_GRANT, is_count},
    [FLAG_SQLITE_ALLOW_WRITE] = {{"sqlite-allow-write", NULL, "permit sqlite.EXECUTE"}, FLAGS_ADAPTERS},
    [FLAG_SQLITE_ALLOW_TABLE] = {{"sqlite-allow-table", "TABLE", "a table that may be used; repeatable"},
        FLAGS_ADAPTERS, is_filled},
    [FLAG_SQLITE_TIMEOUT_S] = {{"sqlite-timeout-s", "SECONDS", "limit on each statement"}, FLAGS_ADAPTERS, is_seconds},
    [FLAG_FS_MAX_READ_BYTES] = {{"fs-max-read-bytes", "N", "limit on each file read"}, FLAGS_ADAPTERS, is_count},
    [FLAG_FS_MAX_WRITE_BYTES] = {{"fs-max-write-bytes", "N", "limit on each file written"}, FLAGS_ADAPTERS, is_count},
    [FLAG_FS_ALLOW_EXT] = {{"fs-allow-ext", ".EXT", "an extension that files may have; repeatable"},
        FLAGS_ADAPTERS, is_filled},
    [FLAG_FS_ALLOW_DELETE] = {{"fs-allow-delete", NULL, "permit fs.DELETE"}, FLAGS_ADAPTERS},

    [FLAG_PROFILE] = {{"profile", "NAME|FILE", "use this security profile"}, FLAGS_LOCAL, is_filled},
    [FLAG_CONFIG] = {{"config", "FILE", "use this ainl-supervisor configuration"}, FLAGS_LOCAL, is_filled,
        "AINL_CONFIG"},
    [FLAG_ENV] = {{"env", "NAME[=VALUE]", "a variable for core.ENV; repeatable"}, FLAGS_LOCAL_ADAPTERS, is_variable},
    [FLAG_STATE_DIR] = {{"state-dir", "DIR", "where state is kept (default: ~/.local/state/ainl)"},
        FLAGS_LOCAL_ADAPTERS, is_filled},
    [FLAG_MEMORY_DB] = {{"memory-db", "DIR", "AINL's name for --state-dir"}, FLAGS_LOCAL_ADAPTERS, is_filled,
        "AINL_MEMORY_DB"},
    [FLAG_SQLITE_DB] = {{"sqlite-db", "FILE", "the database for sqlite"}, FLAGS_LOCAL_ADAPTERS, is_database},
    [FLAG_FS_ROOT] = {{"fs-root", "DIR", "the folder for fs"}, FLAGS_LOCAL_ADAPTERS, is_filled},
    [FLAG_BRIDGE_ENDPOINT] = {{"bridge-endpoint", "NAME=URL", "an endpoint for bridge; repeatable"},
        FLAGS_LOCAL_ADAPTERS, is_endpoint},

    [FLAG_IDEMPOTENCY_KEY] = {{"idempotency-key", "KEY", "a repeat with this key gives the first job, not a new one"},
        FLAGS_ENQUEUE, is_header_value},
    [FLAG_RERUN] = {{"rerun", NULL, "after a crash, run it again even if it has had effects"}, FLAGS_ENQUEUE},
    [FLAG_WAIT] = {{"wait", NULL, "wait for the job to end, and print its result"}, FLAGS_ENQUEUE},
    [FLAG_TIMEOUT_S] = {{"timeout-s", "SECONDS", "wait no longer than this"}, FLAGS_ENQUEUE, is_seconds},
    [FLAG_STATUS] = {{"status", "queued|running|done|succeeded|failed|cancelled|interrupted", "only these jobs"},
        FLAGS_OWN, is_choice},
    [FLAG_LIMIT] = {{"limit", "N", "how many to list (default: 100)"}, FLAGS_OWN, is_positive},
    [FLAG_FROM] = {{"from", "CURSOR", "go on where an earlier list stopped"}, FLAGS_OWN, is_filled},
    [FLAG_ALL] = {{"all", NULL, "list every one"}},

    [FLAG_TENANTS] = {{"tenants", "DIR", "(default: " DEFAULT_TENANTS ")"}, FLAGS_OWN, is_filled},
    [FLAG_RETIRE] = {{"retire", NULL, "drop the old tokens too, as after a leak"}},
    [FLAG_ALLOW_HOST] = {{"allow-host", "HOST[:PORT]", "a host that its workflows may call; repeatable"},
        FLAGS_TENANT, is_host},
    [FLAG_CONCURRENT_RUNS] = {{"concurrent-runs", "N", "quota on runs at once"}, FLAGS_TENANT, is_count},
    [FLAG_RUNS_PER_SECOND] = {{"runs-per-second", "N", "quota on the rate of runs"}, FLAGS_TENANT, is_count},
    [FLAG_QUEUED_JOBS] = {{"queued-jobs", "N", "quota on unfinished jobs"}, FLAGS_TENANT, is_count},
    [FLAG_STORAGE_BYTES] = {{"storage-bytes", "N", "quota on stored data"}, FLAGS_TENANT, is_count},
    [FLAG_JOB_RETENTION_S] = {{"job-retention-s", "N", "how long a finished job is kept"}, FLAGS_TENANT, is_count},

    [FLAG_EVAL] = {{"eval", "PROGRAM", "run this text, not a file; also -e"}},
    [FLAG_CONTEXT] = {{"context", "JSON|@FILE", "a JSON object, whose members are data/NAME"}, FLAGS_PTC},
    [FLAG_SIGNATURE] = {{"signature", "SIGNATURE", "what the result must be, such as '{total :float}'"}},
    [FLAG_SUBAGENT_BUDGET] = {{"subagent-budget", "N", "limit on tool calls"}, FLAGS_PTC, is_count},
    [FLAG_NO_MOCK] = {{"no-mock", NULL, "really evaluate the PTC-Lisp"}},

    [FLAG_MANIFEST] = {{"manifest", "FILE", "attach this manifest's components"}, FLAGS_PTC, is_filled},
    [FLAG_ENTRY] = {{"entry", NULL, "run the entry of the installed manifest"}},
    [FLAG_OVERRIDE] = {{"component-override-descriptor", "FILE", "use this candidate in its component's place"},
        FLAGS_PTC, is_filled},
    [FLAG_RECORD] = {{"record", NULL, "keep the run's source and exchanges in the state folder"}, FLAGS_PTC},
    [FLAG_ANALYSIS] = {{"analysis", NULL, "read recorded runs, with analysis/runs, open and read"}, FLAGS_PTC},
    [FLAG_INSPECT_ONLY] = {{"inspect-only", NULL, "attach components, but no input, tool or model"}},
    [FLAG_MISSION] = {{"mission", "NAME", "inspect this mission, not the workflow"}, FLAGS_OWN, is_filled},
    [FLAG_PROJECT] = {{"project", "FILE", "inspect this configuration's manifest, within its limits"},
        FLAGS_OWN, is_filled},
    [FLAG_TARGET_WORKFLOW] = {{"workflow", NULL, "the component is the workflow's"}, FLAGS_MATERIALIZE},
    [FLAG_TARGET_MISSION] = {{"target-mission", "NAME", "the component is this mission's"}, FLAGS_MATERIALIZE, is_filled},
    [FLAG_COMPONENT] = {{"component", "ID", "which component"}, FLAGS_MATERIALIZE, is_filled},
    [FLAG_SOURCE_OUT] = {{"source-out", "FILE", "write its source to this new file"}, FLAGS_MATERIALIZE, is_filled},
    [FLAG_CANDIDATE] = {{"source", "FILE", "the edited source"}, FLAGS_MATERIALIZE, is_filled},
    [FLAG_CANDIDATE_OUT] = {{"out", "DIR", "a new folder for it and its descriptor"}, FLAGS_MATERIALIZE, is_filled},
    [FLAG_ACCEPT_WIDENED] = {{"accept-widened-effect", NULL, "let it reach tools that the original does not"},
        FLAGS_MATERIALIZE},
    [FLAG_PRIVATE_OUTPUT] = {{"private-output", "FILE", "the new file to write"}, FLAGS_OWN, is_filled},

    [FLAG_SOURCE] = {{"source", "FILE", "a workflow"}, FLAGS_SUBJECT, is_filled},
    [FLAG_TRAJECTORY] = {{"trajectory", "FILE", "a trajectory; a FILE that ends in .jsonl is one too"},
        FLAGS_SUBJECT, is_filled},
    [FLAG_PTC_EXPORT] = {{"ptc-export", "FILE|-", "write it as PTC's JSON lines"}, FLAGS_OWN, is_filled},
    [FLAG_WORKFLOW] = {{"workflow", NULL, "a graph that runs the whole workflow, not only its PTC-Lisp"}},
    [FLAG_OUT] = {{"out", "FILE", "write the module here, not on stdout"}, FLAGS_OWN, is_filled},

    [FLAG_ROOT] = {{"root", "DIR", "the folder that tools' paths stay in (default: the working folder)"},
        FLAGS_MCP, is_filled},
    [FLAG_EXPOSURE] = {{"exposure", "validate_only|inspect_only|design_impact_first|safe_workflow|full",
        "which tools to offer (default: full)"}, FLAGS_MCP, NULL, "AINL_MCP_EXPOSURE_PROFILE"},
    [FLAG_TOOLS] = {{"tools", "A,B", "of those, offer only these"}, FLAGS_MCP, is_filled, "AINL_MCP_TOOLS"},
    [FLAG_TOOLS_EXCLUDE] = {{"tools-exclude", "A,B", "and not these"}, FLAGS_MCP, is_filled, "AINL_MCP_TOOLS_EXCLUDE"},

    [FLAG_SERVER] = {{"server", "URL|unix:PATH", "the running service to use"}, FLAGS_SERVER},
    [FLAG_TOKEN_FILE] = {{"token-file", "FILE", "its bearer token (default: $AINL_TOKEN)"}, FLAGS_SERVER},
};
/* clang-format on */

bool flag_check_provided(Str word, Error *err)
{
    Str name = str_starts(word, "--") ? str_skip(word, 2) : STR("");
    name = str_cut(&name, '=');
    for (size_t i = FLAG_NONE + 1; i < FLAG_COUNT; i++)
        if (str_equal(name, str_slice(str_from(flags[i].option.name), 0, name.len)))
            return true;
    Str adapter = str_cut(&name, '-');
    return !catalog_find(adapter) || check_provided(adapter, err);
}
