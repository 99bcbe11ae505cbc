/* Calls by name, and their exit statuses. A name is the user's text, or an id that the service gave. */
#include "cli/manage/remote.h"

#include "cli/fields.h"
#include "cli/output/print.h"
#include "cli/output/report.h"
#include "cli/output/terminal.h"
#include "lib/files.h"

#include <ctype.h>

char *remote_path(const char *before, Str name, const char *after)
{
    AUTO_BUF Buf escaped = {0};
    for (size_t i = 0; i < name.len; i++) {
        unsigned char byte = (unsigned char)name.ptr[i];
        buf_printf(&escaped, isalnum(byte) || byte == '-' || byte == '_' ? "%c" : "%%%02X", byte);
    }
    if (escaped.failed)
        fatal("out of memory");
    return text_format("%s%.*s%s", before, (int)escaped.len, buf_str(&escaped).ptr, after);
}

Value remote_call(const Invocation *invocation, const char *method, const char *before, const char *after,
                  Value body)
{
    AUTO_FREE char *path = remote_path(before, str_from(invocation->operands[0]), after);
    return service_call_once(invocation, (LocalNeeds){0}, (Request){.method = method, .path = path}, body);
}

ExitStatus remote_status(Value reply)
{
    if (!map_find(reply, STR("ok")) || field_is_true(reply, "ok"))
        return STATUS_OK;
    if (!str_is(field_text(reply, "error_kind"), ERR_SERVICE))
        return STATUS_FAILED;
    size_t status = field_count(reply, "http_status");
    if (status == 0 || status == 429 || (status >= 502 && status <= 504))
        return STATUS_UNAVAILABLE;
    return status == 404 ? STATUS_NOT_FOUND : STATUS_REFUSED;
}

ExitStatus remote_finish(const Invocation *invocation, Value reply, Show *show)
{
    ExitStatus status = remote_status(reply);
    if (flag_is_on(invocation, FLAG_JSON))
        print_json(stdout, reply, PRINT_INDENTED);
    else if (status != STATUS_OK)
        report_failure(reply, stderr);
    else if (show)
        show(invocation, reply);
    if (field_count(reply, "http_status") == 401)
        terminal_say("the token comes from --token-file, else AINL_TOKEN");
    return status;
}

ExitStatus remote_fail(const Invocation *invocation, const Error *err)
{
    return remote_finish(invocation, service_failure(invocation->heap, err), NULL);
}
