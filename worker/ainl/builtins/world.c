/* Builtins for time, randomness, settings and digests. Runs in the worker, on a tenant's values. */
#include "lib/calendar.h"
#include "lib/uuid.h"
#include "worker/ainl/builtins/functions.h"
#include "worker/ainl/data/numeric.h"

#include <nettle/base16.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

enum { DIGEST_PIECE_BYTES = 64 * 1024 };

Value world_now(Context *context, Args args)
{
    (void)context;
    (void)args;
    return value_int(unix_ms() / 1000);
}

/* The variant says whether a time may be given. */
Value world_iso(Context *context, Args args)
{
    int64_t seconds = args.variant && args.count ? to_integer(context, args.values[0]) : unix_ms() / 1000;
    if (seconds < CALENDAR_FIRST_SECOND || seconds > CALENDAR_LAST_SECOND)
        return context_fail(context, CAUSE_VALUE, "the time is out of range; it is read as Unix seconds");
    AUTO_BUF Buf text = context_buf(context);
    calendar_write(&text, seconds);
    buf_add_char(&text, 'Z');
    return value_string(context->heap, buf_str(&text));
}

Value world_sleep(Context *context, Args args)
{
    int64_t duration_ms = to_integer(context, args.values[0]);
    if (duration_ms > 0)
        host_sleep(context->host, min_i64(duration_ms, INT32_MAX));
    return value_null();
}

Value world_uuid(Context *context, Args args)
{
    (void)args;
    Uuid uuid = uuid_new();
    return value_string(context->heap, str_from(uuid.text));
}

Value world_run_id(Context *context, Args args)
{
    (void)args;
    return value_string(context->heap, str_from(context->host->trace_id));
}

Value world_env(Context *context, Args args)
{
    Str name = arg_text(context, args, 0);
    if (name.len == 0)
        return value_null();
    const Value *setting = map_find(context->host->env, name);
    return setting ? *setting : arg(args, 1);
}

static const struct nettle_hash *find_digest(Str name)
{
    /* By hashlib's names, and two of OpenSSL's, which hashlib takes too. Nettle's own change between
     * versions. */
    static const struct {
        const char *name;
        const struct nettle_hash *digest;
    } digests[] = {
        {"sha256", &nettle_sha256},
        {"md5", &nettle_md5},
        {"sha1", &nettle_sha1},
        {"sha224", &nettle_sha224},
        {"sha384", &nettle_sha384},
        {"sha512", &nettle_sha512},
        {"sha3_224", &nettle_sha3_224},
        {"sha3_256", &nettle_sha3_256},
        {"sha3_384", &nettle_sha3_384},
        {"sha3_512", &nettle_sha3_512},
        {"sha512_224", &nettle_sha512_224},
        {"sha512_256", &nettle_sha512_256},
        {"sha512-224", &nettle_sha512_224},
        {"sha512-256", &nettle_sha512_256},
        {"ripemd160", &nettle_ripemd160},
    };
    for (size_t i = 0; i < COUNT_OF(digests); i++)
        if (str_is_nocase(name, digests[i].name))
            return digests[i].digest;
    return NULL;
}

Value world_hash(Context *context, Args args)
{
    const struct nettle_hash *digest =
        find_digest(args.count > 1 ? arg_text(context, args, 1) : STR("sha256"));
    if (!digest)
        return context_fail(context, CAUSE_VALUE,
                            "unknown digest; try sha256, sha512, sha3_256, sha1 or md5");
    void *state = budget_resize(context->heap->budget, NULL, 0, digest->context_size);
    digest->init(state);
    for (Str rest = arg_text(context, args, 0); rest.len; rest = str_skip(rest, DIGEST_PIECE_BYTES)) {
        digest->update(state, min_size(rest.len, DIGEST_PIECE_BYTES), (const uint8_t *)rest.ptr);
        context_work(context, min_size(rest.len, DIGEST_PIECE_BYTES) / 16);
    }
    uint8_t bytes[SHA512_DIGEST_SIZE];
    char hex[2 * sizeof bytes];
    digest->digest(state, digest->digest_size, bytes);
    budget_free(context->heap->budget, state, digest->context_size);
    base16_encode_update(hex, digest->digest_size, bytes);
    return value_string(context->heap, (Str){hex, 2 * (size_t)digest->digest_size});
}
