/* Merging grants and judging steps by them. Pure functions; the grants and names may be a tenant's. */
#include "policy/grant.h"

#include "policy/names.h"

#include <ctype.h>
#include <stdio.h>

const char *const limit_names[LIMIT_COUNT] = {
    [LIMIT_STEPS] = "max_steps",
    [LIMIT_DEPTH] = "max_depth",
    [LIMIT_ADAPTER_CALLS] = "max_adapter_calls",
    [LIMIT_TIME_MS] = "max_time_ms",
    [LIMIT_FRAME_BYTES] = "max_frame_bytes",
    [LIMIT_LOOP_ITERS] = "max_loop_iters",
    [LIMIT_MEMORY_BYTES] = "max_memory_bytes",
    [LIMIT_SUBAGENT_BUDGET] = "max_subagent_budget",
    [LIMIT_NESTING] = "max_nesting",
};

const char *const forbid_list_names[FORBID_COUNT] = {
    [FORBID_ADAPTERS] = "forbidden_adapters",
    [FORBID_EFFECTS] = "forbidden_effects",
    [FORBID_EFFECT_TIERS] = "forbidden_effect_tiers",
    [FORBID_PRIVILEGE_TIERS] = "forbidden_privilege_tiers",
};

typedef enum { COARSE_PURE, COARSE_IO, COARSE_META, COARSE_COUNT } CoarseEffect;
static const char *const effect_names[COARSE_COUNT] = {"pure", "io", "meta"};

Grant grant_open(void)
{
    Grant grant = {.enabled = UINT64_MAX, .allowed = UINT64_MAX};
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        grant.limits[i] = LIMIT_NONE;
    return grant;
}

void grant_narrow(Grant *grant, const Grant *other)
{
    grant->enabled &= other->enabled;
    grant->allowed &= other->allowed;
    grant->forbids_destructive |= other->forbids_destructive;
    for (size_t i = 0; i < FORBID_COUNT; i++)
        grant->forbidden[i] |= other->forbidden[i];
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        grant->limits[i] = min_i64(grant->limits[i], max_i64(other->limits[i], 0));
}

static bool add_name(uint64_t *set, const char *const *names, size_t count, Str name)
{
    size_t index = names_index(names, count, name);
    *set |= (uint64_t)(index < count) << index;
    return index < count;
}

/* In any case. One that is not in the catalog can never be called. */
static void forbid_adapter(Grant *grant, Str name)
{
    char lower[32] = "";
    for (size_t i = 0; i < name.len && name.len < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name.ptr[i]);
    const Adapter *adapter = catalog_find(str_from(lower));
    grant->forbidden[FORBID_ADAPTERS] |= adapter ? catalog_bit(adapter) : 0;
}

/* Policies in the field put effects and effect tiers in either list. A name that is both is its list's own.
 */
static bool forbid_effect(Grant *grant, ForbidList list, Str name)
{
    uint64_t *tiers = &grant->forbidden[FORBID_EFFECT_TIERS];
    return (list == FORBID_EFFECT_TIERS && add_name(tiers, effect_tier_names, EFFECT_COUNT, name)) ||
           add_name(&grant->forbidden[FORBID_EFFECTS], effect_names, COARSE_COUNT, name) ||
           add_name(tiers, effect_tier_names, EFFECT_COUNT, name);
}

bool grant_forbid(Grant *grant, ForbidList list, Str name, Error *err)
{
    if (list == FORBID_ADAPTERS) {
        forbid_adapter(grant, name);
        return true;
    }
    if (list == FORBID_PRIVILEGE_TIERS)
        return add_name(&grant->forbidden[list], privilege_tier_names, TIER_COUNT, name) ||
               error_set(err, ERR_BAD_REQUEST,
                         "%s: '%.*s' is not one of pure, local_state, network, operator_sensitive",
                         forbid_list_names[list], STR_ARG(name));
    return forbid_effect(grant, list, name) ||
           error_set(err, ERR_BAD_REQUEST,
                     "%s: '%.*s' is not one of pure, io, io-read, io-write, control, meta",
                     forbid_list_names[list], STR_ARG(name));
}

bool grant_limit(Grant *grant, Limit limit, int64_t value, Error *err)
{
    if (value < 0)
        return error_set(err, ERR_BAD_REQUEST, "%s must not be negative", limit_names[limit]);
    grant->limits[limit] = min_i64(grant->limits[limit], value);
    return true;
}

/* Nothing in core leaves the worker, so even core.ENV is not io. Fanout's calls are each judged as their own.
 */
static CoarseEffect coarse_effect(Use use)
{
    if (use.adapter.len && !str_is(use.adapter, "core") && !str_is(use.adapter, "fanout"))
        return COARSE_IO;
    return use.effect == EFFECT_META ? COARSE_META : COARSE_PURE;
}

static bool forbids(const Grant *grant, ForbidList list, unsigned member)
{
    return grant->forbidden[list] >> member & 1;
}

/* `subject` and `name` make the sentence; the rest of the violation is the caller's. */
static Violation explain(Violation violation, const char *subject, const char *name)
{
    snprintf(violation.message, sizeof violation.message, "%s '%s' is forbidden by policy", subject, name);
    return violation;
}

size_t grant_violations(const Grant *grant, Use use, Violation found[VIOLATIONS_MAX])
{
    const Adapter *adapter = use.adapter.len ? catalog_find(use.adapter) : NULL;
    const char *effect = effect_names[coarse_effect(use)];
    const char *effect_tier = effect_tier_names[use.effect];
    size_t count = 0;
    if (adapter && forbids(grant, FORBID_ADAPTERS, catalog_id(adapter)))
        found[count++] = explain((Violation){.code = "POLICY_ADAPTER_FORBIDDEN", .adapter = adapter->name},
                                 "Adapter", adapter->name);
    if (forbids(grant, FORBID_EFFECTS, coarse_effect(use)))
        found[count++] = explain(
            (Violation){.code = "POLICY_EFFECT_FORBIDDEN", .data_key = "effect", .data_value = effect},
            "Effect", effect);
    if (forbids(grant, FORBID_EFFECT_TIERS, use.effect))
        found[count++] = explain((Violation){.code = "POLICY_TIER_FORBIDDEN",
                                             .data_key = "effect_tier",
                                             .data_value = effect_tier},
                                 "Effect tier", effect_tier);
    if (adapter && forbids(grant, FORBID_PRIVILEGE_TIERS, adapter->tier)) {
        const char *tier = privilege_tier_names[adapter->tier];
        found[count++] = explain((Violation){.code = "POLICY_PRIVILEGE_TIER_FORBIDDEN",
                                             .adapter = adapter->name,
                                             .data_key = "privilege_tier",
                                             .data_value = tier},
                                 "Privilege tier", tier);
    }
    if (adapter && adapter->destructive && grant->forbids_destructive)
        found[count++] =
            explain((Violation){.code = "POLICY_DESTRUCTIVE_FORBIDDEN", .adapter = adapter->name},
                    "Destructive adapter", adapter->name);
    return count;
}

bool grant_admits(const Grant *grant, Use use, Error *err)
{
    const Adapter *adapter = catalog_find(use.adapter);
    Violation found[VIOLATIONS_MAX];
    if (adapter && !((grant->allowed | catalog_bit_of(ADAPTER_FANOUT)) & catalog_bit(adapter)))
        return error_set(err, ERR_ADAPTER,
                         "adapter blocked by capability gate: %s (this run's allowlist does not have it)",
                         adapter->name);
    if (adapter && grant_violations(grant, use, found))
        return error_set(err, ERR_ADAPTER, "adapter blocked by capability gate: %s (%s)", adapter->name,
                         found[0].message);
    if (!adapter || catalog_id(adapter) >= ADAPTER_PROVIDED_COUNT)
        return error_set(err, ERR_ADAPTER,
                         "adapter not registered: %.*s (ainl-supervisor does not provide it)",
                         STR_ARG(use.adapter));
    if (!(grant->enabled & catalog_bit(adapter)))
        return error_set(
            err, ERR_ADAPTER, "adapter not registered: %s (%s)", adapter->name,
            adapter->opt_in
                ? "the operator turns it on with --enable-adapter"
                : "the request's adapters.enable leaves it out, or the service has nowhere to keep its data");
    return true;
}
