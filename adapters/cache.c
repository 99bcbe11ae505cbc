/* The cache adapter: the tenant's own durable keys and values, kept by the store. */
#include "adapters/adapters.h"

#include "lib/digest.h"

enum { STORED_KEY_MAX_BYTES = 256 };

/*
 * As JSON, so that any text will do. Anything else stands for its own JSON text: 7 and "7" are one key. A
 * long key is kept as its digest, which has no quotes and so is no other key.
 */
static bool encode_key(Call *call, Value key, Buf *out)
{
    AUTO_BUF Buf text = {.budget = out->budget};
    if (key.type != VALUE_STRING && !call_write_whole(call, key, &text))
        return false;
    Str whole = key.type == VALUE_STRING ? value_str(key) : buf_str(&text);
    if (whole.len <= STORED_KEY_MAX_BYTES)
        json_write_string(out, whole);
    if (whole.len > STORED_KEY_MAX_BYTES || out->len > STORED_KEY_MAX_BYTES) {
        out->len = 0;
        buf_add_c(out, sha256_of(whole, STR("")).hex);
    }
    if (out->failed)
        call_fail(call, CALL_BAD_ARGUMENTS, "the call's data is too large");
    return !out->failed;
}

void cache_start(Call *call)
{
    size_t key_at =
        list_len(call->args) > call->adapter->verbs[call->verb].min_args; /* After a namespace, if any. */
    AUTO_BUF Buf space = {.budget = call->heap->budget};
    AUTO_BUF Buf key = {.budget = call->heap->budget};
    AUTO_BUF Buf value = {.budget = call->heap->budget};
    int64_t ttl_ms = 0;
    if (!encode_key(call, key_at ? call_arg(call, 0) : value_string(call->heap, STR("default")), &space) ||
        !encode_key(call, call_arg(call, key_at), &key))
        return;
    if (call->verb != CACHE_SET)
        call_store(call, call->verb == CACHE_GET ? STORE_CACHE_GET : STORE_CACHE_DELETE,
                   FIELDS(FIELD_TEXT(buf_str(&space)), FIELD_TEXT(buf_str(&key))), NULL);
    else if (call_write_whole(call, call_arg(call, key_at + 1), &value) &&
             call_read_seconds(call, call_arg(call, 3), "ttl_s", &ttl_ms))
        call_store(call, STORE_CACHE_SET,
                   FIELDS(FIELD_TEXT(buf_str(&space)), FIELD_TEXT(buf_str(&key)), FIELD_TEXT(buf_str(&value)),
                          FIELD_NUMBER(ttl_ms), call_quota(call)),
                   NULL);
}
