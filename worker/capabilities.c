/* Describing a grant, from the tables that dispatch its verbs. Runs in the worker, on no tenant's input. */
#include "worker/capabilities.h"

#include "lib/buf.h"
#include "worker/ainl/builtins/builtins.h"

#include <ctype.h>

static void add_verb(Buf *verbs, const Grant *grant, const Adapter *adapter, const char *name,
                     EffectTier effect)
{
    Error unused;
    if (!grant_admits(grant, (Use){str_from(adapter->name), effect}, &unused))
        return;
    buf_add_c(verbs, verbs->len ? ",\"" : "\"");
    for (; *name; name++)
        buf_add_char(verbs, (char)toupper((unsigned char)*name));
    buf_add_char(verbs, '"');
}

static Buf usable_verbs(const Grant *grant, const Adapter *adapter)
{
    Buf verbs = {0};
    for (const Verb *verb = adapter->verbs; verb && verb->name; verb++)
        add_verb(&verbs, grant, adapter, verb->name, verb->effect);
    for (size_t i = 0; catalog_id(adapter) == ADAPTER_CORE && builtin_at(i); i++)
        if (builtin_at(i)->spellings & AS_VERB)
            add_verb(&verbs, grant, adapter, builtin_at(i)->name, builtin_at(i)->effect);
    return verbs;
}

static const char *boolean(bool truth)
{
    return truth ? "true" : "false";
}

static void write_adapters(Buf *out, const Grant *grant)
{
    const char *separator = "";
    for (AdapterId id = 0; id < ADAPTER_PROVIDED_COUNT; id++) {
        const Adapter *adapter = catalog_at(id);
        AUTO_BUF Buf verbs = usable_verbs(grant, adapter);
        if (verbs.len == 0)
            continue;
        buf_printf(out,
                   "%s\"%s\":{\"support_tier\":\"core\",\"verbs\":[%.*s],\"effect_default\":\"%s\","
                   "\"recommended_lane\":\"canonical\",\"privilege_tier\":\"%s\",\"destructive\":%s,"
                   "\"network_facing\":%s,\"sandbox_safe\":%s}",
                   separator, adapter->name, (int)verbs.len, verbs.ptr, id == ADAPTER_CORE ? "pure" : "io",
                   privilege_tier_names[adapter->tier], boolean(adapter->destructive),
                   boolean(adapter->tier == TIER_NETWORK), boolean(adapter->tier < TIER_NETWORK));
        separator = ",";
    }
}

static void write_limits(Buf *out, const Grant *grant)
{
    const char *separator = "";
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (grant->limits[limit] != LIMIT_NONE) {
            buf_printf(out, "%s\"%s\":%lld", separator, limit_names[limit], (long long)grant->limits[limit]);
            separator = ",";
        }
    }
}

void capabilities_serve(Host *host)
{
    Buf reply = {0};
    host->grant.enabled &= ~host->unusable;
    buf_add_c(&reply, "{\"schema_version\":\"1.1\",\"runtime_version\":\"" RUNTIME_VERSION "\","
                      "\"policy_support\":true,\"host_security_env\":{},\"adapters\":{");
    write_adapters(&reply, &host->grant);
    buf_add_c(&reply, "},\"limits\":{");
    write_limits(&reply, &host->grant);
    buf_add_c(&reply, "}}");
    host_reply(host, OUTCOME_OK, "", buf_str(&reply));
}
