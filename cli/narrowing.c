/* Turning flags into a request's restrictions. Their values have passed the checks in flags.c. */
#include "cli/narrowing.h"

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

static void set_count(const Invocation *invocation, FlagId id, Value map, const char *key)
{
    int64_t count = 0;
    if (str_to_int(str_from(flag_value(invocation, id)), &count))
        map_set_c(invocation->heap, map, key, value_int(count));
}

Value narrowing_limits(const Invocation *invocation)
{
    Value limits = value_map(invocation->heap, 0);
    for (size_t i = 0; i < COUNT_OF(limit_flags); i++)
        set_count(invocation, limit_flags[i].flag, limits, limit_names[limit_flags[i].limit]);
    return limits;
}

/* A repeated flag adds to the list. As in AINL, an empty list is the same as none. */
static void set_adapters(const Invocation *invocation, FlagId id, Value map, const char *key)
{
    Given given = invocation->given[id];
    for (size_t i = 0; i < given.count; i++) {
        for (Str names = str_from(given.values[i]); names.len;) {
            Str name = str_trim(str_cut(&names, ','));
            if (name.len)
                field_append(invocation->heap, map, key, name);
        }
    }
}

/* A private supervisor is granted the hosts instead, and a --config file may grant it more. */
static void set_http(const Invocation *invocation, Value http)
{
    const char *timeout_s = flag_value(invocation, FLAG_HTTP_TIMEOUT_S);
    if (timeout_s)
        map_set_c(invocation->heap, http, "timeout_s", value_float(strtod(timeout_s, NULL)));
    set_count(invocation, FLAG_HTTP_MAX_RESPONSE_BYTES, http, "max_response_bytes");
    Given hosts = invocation->given[FLAG_HTTP_ALLOW_HOST];
    for (size_t i = 0; i < hosts.count && flag_value(invocation, FLAG_SERVER); i++)
        field_append(invocation->heap, http, "allow_hosts", str_from(hosts.values[i]));
}

void narrowing_add(const Invocation *invocation, Value request)
{
    Heap *heap = invocation->heap;
    map_set_c(heap, request, "limits", narrowing_limits(invocation));
    set_adapters(invocation, FLAG_ADAPTER_ALLOWLIST, request, "allowed_adapters");
    set_adapters(invocation, FLAG_ADAPTER_DENYLIST, field_object(heap, request, "policy"),
                 forbid_list_names[FORBID_ADAPTERS]);
    set_http(invocation, field_object(heap, field_object(heap, request, "adapters"), "http"));
}
