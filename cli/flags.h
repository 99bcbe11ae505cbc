/* Every flag of every subcommand. A subcommand takes whole groups of them. */
#pragma once

#include "lib/options.h"
#include "lib/str.h"

typedef enum {
    FLAGS_RUN = 1 << 0,
    FLAGS_VALIDATE = 1 << 1,
    FLAGS_COMPILE = 1 << 2,
    FLAGS_GRAPH = 1 << 3,
    FLAGS_COMPILER = 1 << 4,
    FLAGS_GRANT = 1 << 5,  /* What the run may do. With --server they can only narrow. */
    FLAGS_LOCAL = 1 << 6,  /* An operator's choices, so refused with --server. */
    FLAGS_SERVER = 1 << 7, /* Which running service to use. */
} FlagGroup;

typedef enum {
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
    FLAG_PROFILE,
    FLAG_CONFIG,
    FLAG_ENV,
    FLAG_STATE_DIR,
    FLAG_SERVER,
    FLAG_TOKEN_FILE,
    FLAG_COUNT,
} FlagId;

typedef struct {
    Option option;
    FlagGroup group;
    bool (*check)(const Option *option, Str value, Error *err); /* NULL if any value will do. */
} Flag;

extern const Flag flags[FLAG_COUNT];

/* False, with the reason, if `word` is AINL's flag for an adapter that we do not provide: `--sqlite-db`. */
MUST_USE bool flag_check_provided(Str word, Error *err);
