/* SHA-256 over Nettle. */
#include "lib/digest.h"

#include "lib/files.h"
#include "lib/uuid.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

static Sha256 in_hex(const uint8_t bytes[SHA256_DIGEST_SIZE])
{
    Sha256 text = {0};
    base16_encode_update(text.hex, SHA256_DIGEST_SIZE, bytes);
    return text;
}

Sha256 sha256_of(Str first, Str second)
{
    struct sha256_ctx context;
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    sha256_update(&context, first.len, (const uint8_t *)first.ptr);
    sha256_update(&context, second.len, (const uint8_t *)second.ptr);
    sha256_digest(&context, sizeof bytes, bytes);
    return in_hex(bytes);
}

char *token_new(const char *prefix)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    random_fill(bytes, sizeof bytes);
    return text_format("%s%s", prefix, in_hex(bytes).hex);
}
