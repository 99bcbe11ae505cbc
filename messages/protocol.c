/* The shape of each message, and the figures that both ends of a run must work out alike. */
#include "messages/protocol.h"

#define HEAD(member) .head_bytes = sizeof(((MessageHead *)0)->member)

const MessageShape message_shapes[MSG_COUNT] = {
    [MSG_SETTINGS] = {HEAD(number), .body_max_bytes = PAYLOAD_MAX_BYTES},
    [MSG_READY] = {0},
    [MSG_LINK] = {HEAD(number), .fd_count = 1},
    [MSG_LISTENER] = {.fd_count = 1},
    [MSG_PING] = {0},
    [MSG_DRAIN] = {0},
    [MSG_DRAINED] = {0},
    [MSG_CONTENDED] = {0},
    [MSG_ROTATE] = {0},
    [MSG_WATCH_PIDFD] = {HEAD(watch), .fd_count = 1},
    [MSG_MEMORY] = {HEAD(number)},
    [MSG_HELPER_START] = {HEAD(helper)},
    [MSG_HELPER_STARTED] = {HEAD(number), .fd_count = 1},
    [MSG_COMMAND_START] = {HEAD(command)},
    [MSG_COMMAND_STARTED] = {HEAD(number), .fd_count = 3},
    [MSG_COMMAND_STOP] = {HEAD(number)},
    [MSG_COMMAND_ENDED] = {HEAD(status)},
    [MSG_SPAWN] = {HEAD(number)},
    [MSG_WORKER] = {HEAD(number), .fd_count = 1},
    [MSG_NO_WORKER] = {0},
    [MSG_WATCH] = {HEAD(watch)},
    [MSG_EXITED] = {HEAD(status)},
    [MSG_RETIRE] = {0},
    [MSG_RUN] = {HEAD(run), .body_max_bytes = PAYLOAD_MAX_BYTES},
    [MSG_NARROW] = {HEAD(narrowing), .body_max_bytes = OPTIONS_MAX_BYTES},
    [MSG_WANT_MODULE] = {.body_max_bytes = 4 * KIB},
    [MSG_MODULE] = {HEAD(number), .body_max_bytes = REQUEST_MAX_BYTES},
    [MSG_WANT_BROKER] = {0},
    [MSG_BROKER] = {.fd_count = 1},
    [MSG_RESULT] = {HEAD(result), .body_max_bytes = PAYLOAD_MAX_BYTES},
    [MSG_SESSION] = {HEAD(session), .body_max_bytes = OPTIONS_MAX_BYTES, .fd_count = 1},
    [MSG_CALL] = {HEAD(call), .body_max_bytes = CALL_MAX_BYTES},
    [MSG_CALL_RESULT] = {HEAD(status), .body_max_bytes = PAYLOAD_MAX_BYTES},
    [MSG_SESSION_ENDED] = {HEAD(ended), .body_max_bytes = ADAPTER_PROVIDED_COUNT * sizeof(CallTally)},
    [MSG_NESTED] = {HEAD(nested), .body_max_bytes = REQUEST_MAX_BYTES},
    [MSG_NESTED_RESULT] = {HEAD(status), .body_max_bytes = CALL_MAX_BYTES},
    [MSG_FOLDER] = {HEAD(folder), .body_max_bytes = 2 * CALL_MAX_BYTES},
    [MSG_FOLDER_RESULT] = {HEAD(status), .body_max_bytes = PAYLOAD_MAX_BYTES},
    [MSG_STORE] = {HEAD(number), .body_max_bytes = PAYLOAD_MAX_BYTES + MIB},
    [MSG_STORE_RESULT] = {HEAD(number), .body_max_bytes = PAYLOAD_MAX_BYTES + MIB},
};

Narrowing narrowing_default(void)
{
    return (Narrowing){.grant = grant_open(), .http_timeout_ms = 5000, .http_max_response_bytes = 1000000};
}

size_t response_max_bytes(const Narrowing *narrowing)
{
    return min_size((size_t)max_i64(narrowing->http_max_response_bytes, 0), CALL_MAX_BYTES);
}

int64_t run_deadline_ms(int64_t started_us, const Grant *grant)
{
    return started_us / 1000 + min_i64(grant->limits[LIMIT_TIME_MS], INT32_MAX);
}

int64_t run_memory_ceiling(const Grant *grant)
{
    int64_t limit = min_i64(grant->limits[LIMIT_MEMORY_BYTES], INT64_MAX / 16);
#ifdef __SANITIZE_ADDRESS__
    limit = 4 * limit + (int64_t)(512 * MIB); /* Red zones, shadow memory and quarantine. */
#endif
    return limit + limit / 8 + (int64_t)(32 * MIB);
}
