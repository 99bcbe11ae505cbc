/* Every flag of every subcommand. A subcommand takes whole groups of them. */
#pragma once

#include "lib/options.h"
#include "lib/str.h"

#define DEFAULT_SERVER "http://127.0.0.1:8770"
#define DEFAULT_TENANTS "/etc/ainl-supervisor/tenants"

typedef enum {
    FLAGS_OWN = 0,        /* In no group: a command lists it. */
    FLAGS_RUN = 1 << 0,   /* What only `ainl run` does. */
    FLAGS_START = 1 << 1, /* How a workflow starts. */
    FLAGS_COMPILER = 1 << 2,
    FLAGS_GRANT = 1 << 3,          /* What any program may do. With --server they can only narrow. */
    FLAGS_ADAPTERS = 1 << 4,       /* The same, for a workflow. */
    FLAGS_LOCAL = 1 << 5,          /* An operator's choices, so refused with --server. */
    FLAGS_LOCAL_ADAPTERS = 1 << 6, /* The same, for a workflow. */
    FLAGS_SERVER = 1 << 7,         /* Which running service to use. */
    FLAGS_ENQUEUE = 1 << 8,
    FLAGS_TENANT = 1 << 9, /* A new tenant's settings. */
    FLAGS_PTC = 1 << 10,
    FLAGS_SUBJECT = 1 << 11, /* A workflow or a trajectory, in place of FILE. */
    FLAGS_MCP = 1 << 12,
    FLAGS_MATERIALIZE = 1 << 13,
} FlagGroup;

typedef enum {
    FLAG_NONE,
    FLAG_LABEL,
    FLAG_FRAME_JSON,
    FLAG_JSON,
    FLAG_EXECUTION_MODE,
    FLAG_UNKNOWN_OP_POLICY,
    FLAG_NO_STEP_FALLBACK,
    FLAG_TRACE,
    FLAG_TRACE_OUT,
    FLAG_TRACE_JSONL,
    FLAG_LOG_TRAJECTORY,
    FLAG_RECORD_ADAPTERS,
    FLAG_REPLAY_ADAPTERS,
    FLAG_JSON_OUTPUT,
    FLAG_EMIT,
    FLAG_FORMAT,
    FLAG_STRICT,
    FLAG_STRICT_REACHABILITY,
    FLAG_MAX_STEPS,
    FLAG_MAX_DEPTH,
    FLAG_MAX_ADAPTER_CALLS,
    FLAG_MAX_TIME_MS,
    FLAG_MAX_FRAME_BYTES,
    FLAG_MAX_LOOP_ITERS,
    FLAG_MAX_MEMORY_BYTES,
    FLAG_ADAPTER_ALLOWLIST,
    FLAG_ADAPTER_DENYLIST,
    FLAG_ENABLE_ADAPTER,
    FLAG_HTTP_ALLOW_HOST,
    FLAG_HTTP_TIMEOUT_S,
    FLAG_HTTP_MAX_RESPONSE_BYTES,
    FLAG_SQLITE_ALLOW_WRITE,
    FLAG_SQLITE_ALLOW_TABLE,
    FLAG_SQLITE_TIMEOUT_S,
    FLAG_FS_MAX_READ_BYTES,
    FLAG_FS_MAX_WRITE_BYTES,
    FLAG_FS_ALLOW_EXT,
    FLAG_FS_ALLOW_DELETE,
    FLAG_PROFILE,
    FLAG_CONFIG,
    FLAG_ENV,
    FLAG_STATE_DIR,
    FLAG_MEMORY_DB,
    FLAG_SQLITE_DB,
    FLAG_FS_ROOT,
    FLAG_BRIDGE_ENDPOINT,
    FLAG_IDEMPOTENCY_KEY,
    FLAG_RERUN,
    FLAG_WAIT,
    FLAG_TIMEOUT_S,
    FLAG_STATUS,
    FLAG_LIMIT,
    FLAG_FROM,
    FLAG_ALL,
    FLAG_TENANTS,
    FLAG_RETIRE,
    FLAG_ALLOW_HOST,
    FLAG_CONCURRENT_RUNS,
    FLAG_RUNS_PER_SECOND,
    FLAG_QUEUED_JOBS,
    FLAG_STORAGE_BYTES,
    FLAG_JOB_RETENTION_S,
    FLAG_EVAL,
    FLAG_CONTEXT,
    FLAG_SIGNATURE,
    FLAG_SUBAGENT_BUDGET,
    FLAG_NO_MOCK,
    FLAG_MANIFEST,
    FLAG_ENTRY,
    FLAG_OVERRIDE,
    FLAG_RECORD,
    FLAG_ANALYSIS,
    FLAG_INSPECT_ONLY,
    FLAG_MISSION,
    FLAG_PROJECT,
    FLAG_TARGET_WORKFLOW,
    FLAG_TARGET_MISSION,
    FLAG_COMPONENT,
    FLAG_SOURCE_OUT,
    FLAG_CANDIDATE,
    FLAG_CANDIDATE_OUT,
    FLAG_ACCEPT_WIDENED,
    FLAG_PRIVATE_OUTPUT,
    FLAG_SOURCE,
    FLAG_TRAJECTORY,
    FLAG_PTC_EXPORT,
    FLAG_WORKFLOW,
    FLAG_OUT,
    FLAG_ROOT,
    FLAG_EXPOSURE,
    FLAG_TOOLS,
    FLAG_TOOLS_EXCLUDE,
    FLAG_SERVER,
    FLAG_TOKEN_FILE,
    FLAG_COUNT,
} FlagId;

typedef struct {
    Option option;
    FlagGroup group;
    bool (*check)(const Option *option, Str value, Error *err); /* NULL if any value will do. */
    const char *variable; /* In the environment. It stands in for the flag. May be NULL. */
} Flag;

extern const Flag flags[FLAG_COUNT];

/* False, with the reason, if `word` is AINL's flag for an adapter that we do not provide: `--redis-url`. */
MUST_USE bool flag_check_provided(Str word, Error *err);
