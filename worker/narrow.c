/* Reading a request's restrictions. Runs in the worker. A malformed one is refused, but see read_limits. */
#include "worker/narrow.h"

#include "lib/json.h"

#include <math.h>

static bool expect(Value value, ValueType type, const char *field, Error *err)
{
    return value.type == type || value.type == VALUE_NULL ||
           error_set(err, ERR_BAD_REQUEST, "%s must be %s", field,
                     type == VALUE_MAP ? "an object" : "true or false");
}

static bool expect_names(Value list, const char *field, Error *err)
{
    bool ok = list.type == VALUE_LIST || list.type == VALUE_NULL;
    for (size_t i = 0; i < list_len(list); i++)
        ok &= list_at(list, i).type == VALUE_STRING;
    return ok || error_set(err, ERR_BAD_REQUEST, "%s must be a list of strings", field);
}

AdapterSet adapters_named(Value names)
{
    AdapterSet set = 0;
    for (size_t i = 0; i < list_len(names); i++) {
        const Adapter *adapter = catalog_find(value_str(list_at(names, i)));
        set |= adapter ? catalog_bit(adapter) : 0;
    }
    return set;
}

/* A number times `scale`, rounded down and kept in range. False for anything else. */
static bool read_amount(Value value, int64_t scale, int64_t *amount)
{
    double real = value.type == VALUE_INT     ? (double)value.integer
                  : value.type == VALUE_FLOAT ? value.real
                                              : NAN;
    if (value.type == VALUE_LONG_INT)
        real = str_starts(value_str(value), "-") ? -INFINITY : INFINITY;
    if (isnan(real))
        return false;
    real = floor(real * (double)scale);
    *amount = real < 0 ? -1 : real < 0x1p62 ? (int64_t)real : LIMIT_NONE;
    return true;
}

/* A misspelt key would forbid nothing. */
static bool expect_policy_keys(Value policy, Error *err)
{
    for (size_t i = 0; i < map_len(policy); i++) {
        Str key = value_str(map_at(policy, i).key);
        bool is_known = str_is(key, "forbidden_destructive");
        for (ForbidList list = 0; list < FORBID_COUNT; list++)
            is_known |= str_is(key, forbid_list_names[list]);
        if (!is_known)
            return error_set(err, ERR_BAD_REQUEST, "policy has no key '%.*s'", STR_ARG(key));
    }
    return true;
}

static bool read_policy(Value policy, Grant *grant, Error *err)
{
    Value destructive = map_get(policy, STR("forbidden_destructive"));
    if (!expect(policy, VALUE_MAP, "policy", err) || !expect_policy_keys(policy, err) ||
        !expect(destructive, VALUE_BOOL, "forbidden_destructive", err))
        return false;
    grant->forbids_destructive = destructive.type == VALUE_BOOL && destructive.boolean;
    for (ForbidList list = 0; list < FORBID_COUNT; list++) {
        Value names = map_get(policy, str_from(forbid_list_names[list]));
        if (!expect_names(names, forbid_list_names[list], err))
            return false;
        for (size_t i = 0; i < list_len(names); i++)
            if (!grant_forbid(grant, list, value_str(list_at(names, i)), err))
                return false;
    }
    return true;
}

/* AINL's clients send limits that are not numbers and expect them to be dropped. The tenant's own then hold.
 */
static bool read_limits(Value limits, Grant *grant, Error *err)
{
    if (!expect(limits, VALUE_MAP, "limits", err))
        return false;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        int64_t amount = 0;
        if (read_amount(map_get(limits, str_from(limit_names[limit])), 1, &amount) &&
            !grant_limit(grant, limit, amount, err))
            return false;
    }
    return true;
}

static bool read_http_option(Value http, const char *name, int64_t scale, int64_t *option, Error *err)
{
    Value value = map_get(http, str_from(name));
    return value.type == VALUE_NULL || (read_amount(value, scale, option) && *option >= 0) ||
           error_set(err, ERR_BAD_REQUEST, "adapters.http.%s must be a number, zero or more", name);
}

static bool read_hosts(Value adapters, HostList *hosts, Error *err)
{
    Value names = map_get(map_get(adapters, STR("http")), STR("allow_hosts"));
    for (size_t i = 0; i < list_len(names); i++)
        if (!hosts_add(hosts, value_str(list_at(names, i)), PORT_ANY, err))
            return false;
    return true;
}

/* The options that the broker and the helper act on. A path or an endpoint is never one of them. */
static const struct {
    const char *adapter, *name;
    ValueType type;
} passed_options[] = {
    {"http", "allow_hosts", VALUE_LIST},    {"sqlite", "allow_write", VALUE_BOOL},
    {"sqlite", "allow_tables", VALUE_LIST}, {"sqlite", "timeout_s", VALUE_FLOAT},
    {"fs", "allow_delete", VALUE_BOOL},     {"fs", "allow_extensions", VALUE_LIST},
    {"fs", "max_read_bytes", VALUE_FLOAT},  {"fs", "max_write_bytes", VALUE_FLOAT},
};

static bool expect_option(Value value, ValueType type, const char *name, Error *err)
{
    int64_t amount = 0;
    if (type == VALUE_FLOAT)
        return (value.type != VALUE_LONG_INT && read_amount(value, 1, &amount) && amount >= 0) ||
               error_set(err, ERR_BAD_REQUEST, "%s must be a number, zero or more", name);
    return type == VALUE_LIST ? expect_names(value, name, err) : expect(value, type, name, err);
}

/* An adapter that the request mentions at all gets an object, and with it AINL's cautious defaults. */
static bool collect_options(Heap *heap, Value adapters, Value options, Error *err)
{
    AdapterSet enabled = adapters_named(map_get(adapters, STR("enable")));
    for (size_t i = 0; i < COUNT_OF(passed_options); i++) {
        Str adapter = str_from(passed_options[i].adapter);
        Value given = map_get(adapters, adapter);
        Value value = map_get(given, str_from(passed_options[i].name));
        if (!expect(given, VALUE_MAP, adapter.ptr, err) ||
            (value.type != VALUE_NULL &&
             !expect_option(value, passed_options[i].type, passed_options[i].name, err)))
            return false;
        if ((given.type == VALUE_MAP || enabled & catalog_bit(catalog_find(adapter))) &&
            !map_find(options, adapter))
            map_set_c(heap, options, adapter.ptr, value_map(heap, 0));
        if (value.type != VALUE_NULL)
            map_set_c(heap, map_get(options, adapter), passed_options[i].name, value);
    }
    return true;
}

static bool read_adapters(Heap *heap, Value adapters, Narrowing *narrowing, Buf *options_json, Error *err)
{
    if (adapters.type != VALUE_MAP)
        return expect(adapters, VALUE_MAP, "adapters", err);
    Value enable = map_get(adapters, STR("enable"));
    Value http = map_get(adapters, STR("http"));
    http = http.type == VALUE_NULL ? map_get(map_get(adapters, STR("bridge")), STR("http")) : http;
    Value options = value_map(heap, 0);
    for (AdapterId id = 0; enable.type == VALUE_LIST && id < ADAPTER_PROVIDED_COUNT; id++)
        if (catalog_at(id)->on_request)
            narrowing->grant.enabled &= adapters_named(enable) | ~catalog_bit_of(id);
    if (!expect_names(enable, "adapters.enable", err) || !collect_options(heap, adapters, options, err) ||
        !read_http_option(http, "timeout_s", 1000, &narrowing->http_timeout_ms, err) ||
        !read_http_option(http, "max_response_bytes", 1, &narrowing->http_max_response_bytes, err))
        return false;
    return (json_write(options_json, options, JSON_NON_FINITE, err) &&
            options_json->len <= OPTIONS_MAX_BYTES) ||
           error_set(err, ERR_BAD_REQUEST, "the options in `adapters` are longer than %zu bytes",
                     OPTIONS_MAX_BYTES);
}

bool narrow_read(Heap *heap, Value request, Narrowing *narrowing, Buf *options, HostList *hosts, Error *err)
{
    Value adapters = map_get(request, STR("adapters"));
    Value allowed = map_get(request, STR("allowed_adapters"));
    if (!expect_names(allowed, "allowed_adapters", err))
        return false;
    if (allowed.type == VALUE_LIST)
        narrowing->grant.allowed = adapters_named(allowed);
    return read_policy(map_get(request, STR("policy")), &narrowing->grant, err) &&
           read_limits(map_get(request, STR("limits")), &narrowing->grant, err) &&
           read_adapters(heap, adapters, narrowing, options, err) && read_hosts(adapters, hosts, err);
}
