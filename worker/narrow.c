/* Reading a request's restrictions. Runs in the worker. One that is malformed is refused, never skipped. */
#include "worker/narrow.h"

#include "policy/hosts.h"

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

static AdapterSet adapters_named(Value names)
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

static bool read_policy(Value policy, Grant *grant, Error *err)
{
    Value destructive = map_get(policy, STR("forbidden_destructive"));
    if (!expect(policy, VALUE_MAP, "policy", err) ||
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

static bool read_hosts(Value names, Buf *hosts, Error *err)
{
    if (!expect_names(names, "adapters.http.allow_hosts", err))
        return false;
    for (size_t i = 0; i < list_len(names); i++) {
        Str name = value_str(list_at(names, i));
        HostList trial = {{.budget = hosts->budget}};
        bool valid = hosts_add(&trial, name, PORT_ANY, err);
        buf_free(&trial.rules);
        if (!valid)
            return false;
        buf_add(hosts, name);
        buf_add_char(hosts, ',');
        if (hosts->len > NARROW_HOSTS_MAX_BYTES)
            return error_set(err, ERR_BAD_REQUEST, "adapters.http.allow_hosts is longer than %zu bytes",
                             NARROW_HOSTS_MAX_BYTES);
    }
    return true;
}

static bool read_adapters(Value adapters, Narrowing *narrowing, Buf *hosts, Error *err)
{
    Value enable = map_get(adapters, STR("enable"));
    Value http = map_get(adapters, STR("http"));
    if (!expect(adapters, VALUE_MAP, "adapters", err) || !expect_names(enable, "adapters.enable", err) ||
        !expect(http, VALUE_MAP, "adapters.http", err))
        return false;
    if (enable.type == VALUE_LIST)
        narrowing->grant.enabled &= adapters_named(enable) | ~catalog_bit(catalog_at(ADAPTER_HTTP));
    return read_http_option(http, "timeout_s", 1000, &narrowing->http_timeout_ms, err) &&
           read_http_option(http, "max_response_bytes", 1, &narrowing->http_max_response_bytes, err) &&
           read_hosts(map_get(http, STR("allow_hosts")), hosts, err);
}

bool narrow_read(Value request, Narrowing *narrowing, Buf *hosts, Error *err)
{
    Value allowed = map_get(request, STR("allowed_adapters"));
    if (!expect_names(allowed, "allowed_adapters", err))
        return false;
    if (allowed.type == VALUE_LIST)
        narrowing->grant.allowed = adapters_named(allowed);
    return read_policy(map_get(request, STR("policy")), &narrowing->grant, err) &&
           read_limits(map_get(request, STR("limits")), &narrowing->grant, err) &&
           read_adapters(map_get(request, STR("adapters")), narrowing, hosts, err);
}
