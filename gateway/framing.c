/*
 * The rules of RFC 9112 that libmicrohttpd 0.9 leaves to us. Runs in the gateway, on any client's headers. A
 * proxy may carry many tenants' requests on one connection, so if it and we divided them differently, one
 * tenant's token could become another's body.
 */
#include "gateway/framing.h"

#include <microhttpd.h>

typedef struct {
    int hosts, lengths, codings;
    bool is_malformed, has_other_coding;
} Tally;

static bool is_token(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
    return name[0] && !name[strspn(name, allowed)];
}

/* Before 0.9.77, the rest of a folded line is joined to the name, in a copy that lies after the value. */
static bool was_folded(const char *name, const char *value)
{
    return (uintptr_t)name > (uintptr_t)value;
}

static enum MHD_Result tally_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    Tally *tally = context;
    bool is_coding = strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0;
    tally->hosts += strcasecmp(name, MHD_HTTP_HEADER_HOST) == 0;
    tally->lengths += strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0;
    tally->codings += is_coding;
    tally->has_other_coding |= is_coding && !str_is_nocase(str_from(value), "chunked");
    tally->is_malformed |= !is_token(name) || was_folded(name, value) || strchr(value, '\r');
    return MHD_YES;
}

Refusal framing_check(const Exchange *exchange, const char *version)
{
    Tally tally = {0};
    MHD_get_connection_values(exchange->handle, MHD_HEADER_KIND, tally_header, &tally);
    bool is_old = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
    const char *problem = tally.is_malformed ? "A header is malformed, or folded over lines"
                          : tally.hosts > 1  ? "The request has more than one Host"
                          : tally.lengths + tally.codings > 1
                              ? "The request gives its length in more than one way"
                          : tally.has_other_coding || (tally.codings && is_old)
                              ? "The only Transfer-Encoding is chunked, in HTTP/1.1"
                              : NULL;
    return problem ? (Refusal){400, "BAD_FRAMING", problem} : (Refusal){0};
}
