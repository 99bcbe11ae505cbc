/*
 * ainl-helper: one tenant's SQL and files. It sees that tenant's folder and nothing else, has no network and
 * holds no secret, because it runs the tenant's SQL and is assumed to be compromised by it. It serves one
 * call at a time; the broker has it killed when a call is abandoned or it has been idle.
 */
#include "confine/confine.h"
#include "confine/filter.h"
#include "helper/helper.h"
#include "messages/child.h"
#include "messages/store.h"
#include "messages/wire.h"
#include "policy/tenant.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#define PROCESS_MAX_BYTES (512 * MIB)

static const SyscallRule helper_rules[] = {
    ALLOW(read),
    ALLOW(write),
    ALLOW(close),
    ALLOW(mkdirat),
    ALLOW(renameat),
    ALLOW(renameat2),
    ALLOW(flock),
    ALLOW(dup3),
    ALLOW(gettimeofday),
    ALLOW(futex),
    ALLOW_IF(fcntl, ARG_IS(1, F_GETFL)),
    ALLOW_IF(fcntl, ARG_IS(1, F_SETFD)),
    {0},
};

/* The supervisor names the key that led it to our folder, if any, and after a slash a database's file. */
static Layout read_layout(Str settings)
{
    Str key = str_cut(&settings, '/');
    if (str_is(key, KEY_FS_ROOT))
        return (Layout){.files = ".", .is_operators = true};
    if (str_is(key, KEY_SQLITE_DB))
        return (Layout){.database = must(strndup(settings.ptr, settings.len)), .is_operators = true};
    return (Layout){.files = "files", .database = "tenant.db", .is_shared = str_is(key, "shared_folder")};
}

static void confine(unsigned layers)
{
#ifndef __SANITIZE_ADDRESS__
    if (setrlimit(RLIMIT_DATA, &(struct rlimit){PROCESS_MAX_BYTES, PROCESS_MAX_BYTES}) < 0 && errno != EPERM)
        fatal("cannot limit memory: %s", strerror(errno));
#endif
    confine_enter(&(Confinement){
        .layers = layers,
        .files.keeps_working_folder = true,
        .syscalls = (const SyscallRule *[]){filter_base, filter_file_reading, filter_file_writing,
                                            helper_rules, NULL},
    });
#ifndef __SANITIZE_ADDRESS__
    /* From here on it runs a tenant's SQL, and may not write the log. */
    dup3(STDIN_FILENO, STDERR_FILENO, 0);
#endif
}

int main(int argc, char **argv)
{
    static Layout layout;
    AUTO_BUF Buf storage = {0};
    unsigned layers = child_begin(argc, argv, &storage);
    layout = read_layout(buf_str(&storage));
    confine(layers);
    for (Message request; wire_receive(CONTROL_FD, &request, &storage) && request.type == MSG_FOLDER;
         buf_free(&storage)) {
        AUTO_BUF Buf reply = {0};
        Message result = {.type = MSG_FOLDER_RESULT, .head.status.folder_bytes = ABSENT};
        result.head.status.status =
            serve_request(&layout, &request, &reply, &result.head.status.folder_bytes);
        result.body = buf_str(&reply);
        if (!wire_send(CONTROL_FD, &result))
            break;
    }
    return 0;
}
