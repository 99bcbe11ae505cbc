/* Turning flags into a request's restrictions. Their values have passed the checks in flags.c. */
#include "cli/line/narrowing.h"

#include "cli/fields.h"
#include "policy/grant.h"

static const struct {
    FlagId flag;
    Limit limit;
} limit_flags[] = {
    {FLAG_MAX_STEPS, LIMIT_STEPS},
    {FLAG_MAX_DEPTH, LIMIT_DEPTH},
    {FLAG_MAX_ADAPTER_CALLS, LIMIT_ADAPTER_CALLS},
    {FLAG_MAX_TIME_MS, LIMIT_TIME_MS},
    {FLAG_MAX_FRAME_BYTES, LIMIT_FRAME_BYTES},
    {FLAG_MAX_LOOP_ITERS, LIMIT_LOOP_ITERS},
    {FLAG_MAX_MEMORY_BYTES, LIMIT_MEMORY_BYTES},
};

typedef enum { OPTION_SWITCH, OPTION_COUNT, OPTION_SECONDS, OPTION_LIST, OPTION_ELSEWHERE } OptionKind;

/* Any flag of an adapter's gives it an object in the request, and with that AINL's cautious defaults. */
static const struct AdapterOption {
    FlagId flag;
    OptionKind kind;
    const char *adapter, *key;
} adapter_options[] = {
    {FLAG_HTTP_TIMEOUT_S, OPTION_SECONDS, "http", "timeout_s"},
    {FLAG_HTTP_MAX_RESPONSE_BYTES, OPTION_COUNT, "http", "max_response_bytes"},
    {FLAG_HTTP_ALLOW_HOST, OPTION_LIST, "http", "allow_hosts"},
    {FLAG_SQLITE_DB, OPTION_ELSEWHERE, "sqlite", NULL},
    {FLAG_SQLITE_ALLOW_WRITE, OPTION_SWITCH, "sqlite", "allow_write"},
    {FLAG_SQLITE_ALLOW_TABLE, OPTION_LIST, "sqlite", "allow_tables"},
    {FLAG_SQLITE_TIMEOUT_S, OPTION_SECONDS, "sqlite", "timeout_s"},
    {FLAG_FS_ROOT, OPTION_ELSEWHERE, "fs", NULL},
    {FLAG_FS_MAX_READ_BYTES, OPTION_COUNT, "fs", "max_read_bytes"},
    {FLAG_FS_MAX_WRITE_BYTES, OPTION_COUNT, "fs", "max_write_bytes"},
    {FLAG_FS_ALLOW_EXT, OPTION_LIST, "fs", "allow_extensions"},
    {FLAG_FS_ALLOW_DELETE, OPTION_SWITCH, "fs", "allow_delete"},
};

Value narrowing_limits(const Invocation *invocation)
{
    Value limits = value_map(invocation->heap, 0);
    for (size_t i = 0; i < COUNT_OF(limit_flags); i++)
        flag_put_count(invocation, limit_flags[i].flag, limits, limit_names[limit_flags[i].limit]);
    return limits;
}

/* A repeated flag adds to the list. */
static void set_adapters(const Invocation *invocation, FlagId id, Value map, const char *key)
{
    Value names = flag_items(invocation, id);
    if (list_len(names))
        map_set_c(invocation->heap, map, key, names);
}

static void set_option(const Invocation *invocation, const struct AdapterOption *option, Value options)
{
    Heap *heap = invocation->heap;
    FlagId id = option->flag;
    if (option->kind == OPTION_SWITCH)
        map_set_c(heap, options, option->key, value_bool(flag_is_on(invocation, id)));
    else if (option->kind == OPTION_COUNT)
        flag_put_count(invocation, id, options, option->key);
    else if (option->kind == OPTION_SECONDS)
        map_set_c(heap, options, option->key, value_float(strtod(flag_value(invocation, id), NULL)));
    else if (option->kind == OPTION_LIST)
        flag_put_list(invocation, id, options, option->key);
}

static void set_options(const Invocation *invocation, Value adapters)
{
    Given enabled = invocation->given[FLAG_ENABLE_ADAPTER];
    for (size_t i = 0; i < enabled.count; i++)
        field_object(invocation->heap, adapters, enabled.values[i]);
    for (size_t i = 0; i < COUNT_OF(adapter_options); i++) {
        const struct AdapterOption *option = &adapter_options[i];
        /* A private supervisor is granted the hosts instead, and a --config file may grant it more. */
        bool is_granted = option->flag == FLAG_HTTP_ALLOW_HOST && !invocation->server;
        if (flag_value(invocation, option->flag) && !is_granted)
            set_option(invocation, option, field_object(invocation->heap, adapters, option->adapter));
    }
}

void narrowing_add(const Invocation *invocation, Value request)
{
    Heap *heap = invocation->heap;
    map_set_c(heap, request, "limits", narrowing_limits(invocation));
    set_adapters(invocation, FLAG_ADAPTER_ALLOWLIST, request, "allowed_adapters");
    set_adapters(invocation, FLAG_ADAPTER_DENYLIST, field_object(heap, request, "policy"),
                 forbid_list_names[FORBID_ADAPTERS]);
    set_options(invocation, field_object(heap, request, "adapters"));
}
