/* Reading a profile into a grant. The documents are the operator's; anything unknown in them is an error. */
#include "policy/profile.h"

#include "policy/names.h"

/* No run goes without these. */
static const int64_t default_limits[LIMIT_COUNT] = {
    [LIMIT_STEPS] = 500000,
    [LIMIT_DEPTH] = 500,
    [LIMIT_ADAPTER_CALLS] = 50000,
    [LIMIT_TIME_MS] = 900000,
    [LIMIT_FRAME_BYTES] = LIMIT_NONE,
    [LIMIT_LOOP_ITERS] = LIMIT_NONE,
    [LIMIT_MEMORY_BYTES] = 256 * MIB,
    [LIMIT_SUBAGENT_BUDGET] = 100,
    [LIMIT_NESTING] = 5,
};

bool expect_type(json_object *value, json_type type, const char *key, Error *err)
{
    return json_object_is_type(value, type) ||
           error_set(err, ERR_CONFIG, "%s must be a JSON %s", key, json_type_to_name(type));
}

bool expect_texts(json_object *value, const char *key, Error *err)
{
    bool ok = json_object_is_type(value, json_type_array);
    for (size_t i = 0; ok && i < json_object_array_length(value); i++)
        ok = json_object_is_type(json_object_array_get_idx(value, i), json_type_string);
    return ok || error_set(err, ERR_CONFIG, "%s must be a list of strings", key);
}

bool expect_count(json_object *value, const char *key, int64_t *count, Error *err)
{
    *count = json_object_get_int64(value);
    return (json_object_is_type(value, json_type_int) && *count >= 0) ||
           error_set(err, ERR_CONFIG, "%s must be a whole number, zero or more, in digits only", key);
}

bool profile_apply_limits(Grant *grant, json_object *limits, Error *err)
{
    if (!expect_type(limits, json_type_object, "limits", err))
        return false;
    json_object_object_foreach (limits, key, value) {
        size_t limit = names_index(limit_names, LIMIT_COUNT, str_from(key));
        int64_t count = 0;
        if (limit == LIMIT_COUNT)
            return error_set(err, ERR_CONFIG, "unknown limit '%s'", key);
        if (!expect_count(value, key, &count, err) || !grant_limit(grant, (Limit)limit, count, err))
            return false;
    }
    return true;
}

static bool read_adapters(json_object *names, const char *key, AdapterSet *set, Error *err)
{
    if (!expect_texts(names, key, err))
        return false;
    *set = 0;
    for (size_t i = 0; i < json_object_array_length(names); i++) {
        Str name = document_str(json_object_array_get_idx(names, i));
        const Adapter *adapter = catalog_find(name);
        if (!adapter)
            return error_set(err, ERR_CONFIG, "%s: unknown adapter '%.*s'", key, STR_ARG(name));
        *set |= catalog_bit(adapter);
    }
    return true;
}

static bool read_forbidden(Grant *grant, ForbidList list, json_object *names, Error *err)
{
    if (list == FORBID_ADAPTERS)
        return read_adapters(names, forbid_list_names[list], &grant->forbidden[list], err);
    if (!expect_texts(names, forbid_list_names[list], err))
        return false;
    for (size_t i = 0; i < json_object_array_length(names); i++)
        if (!grant_forbid(grant, list, document_str(json_object_array_get_idx(names, i)), err))
            return false;
    return true;
}

static bool read_member(Grant *grant, const char *key, json_object *value, Error *err)
{
    size_t list = names_index(forbid_list_names, FORBID_COUNT, str_from(key));
    if (list < FORBID_COUNT)
        return read_forbidden(grant, (ForbidList)list, value, err);
    if (strcmp(key, "allowed_adapters") == 0)
        return !value || read_adapters(value, key, &grant->allowed, err);
    if (strcmp(key, "limits") == 0)
        return profile_apply_limits(grant, value, err);
    if (strcmp(key, "description") == 0)
        return expect_type(value, json_type_string, key, err);
    if (strcmp(key, "forbidden_destructive") != 0)
        return error_set(err, ERR_CONFIG, "unknown key '%s'", key);
    grant->forbids_destructive = json_object_get_boolean(value) != 0;
    return expect_type(value, json_type_boolean, key, err);
}

bool profile_apply(Grant *grant, json_object *profile, Error *err)
{
    Grant described = grant_open();
    if (!expect_type(profile, json_type_object, "profile", err))
        return false;
    json_object_object_foreach (profile, key, value) {
        if (!read_member(&described, key, value, err))
            return false;
    }
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (described.limits[i] == LIMIT_NONE)
            described.limits[i] = default_limits[i];
    grant_narrow(grant, &described);
    return true;
}
