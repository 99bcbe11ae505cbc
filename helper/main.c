/*
 * ainl-helper: one tenant's SQL and files. It sees that tenant's folder and nothing else, has no network and
 * holds no secret, because it runs the tenant's SQL and is assumed to be compromised by it. It serves one
 * call at a time; the broker has it killed when a call is abandoned or it has been idle.
 */
#include "confine/confine.h"
#include "confine/filter.h"
#include "helper/helper.h"
#include "messages/child.h"
#include "messages/wire.h"

#include <fcntl.h>
#include <sys/file.h>

#define CALL_MEMORY_BYTES (256 * MIB)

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

static CallStatus serve(const Message *request, Buf *reply)
{
    Budget budget = budget_of_bytes(CALL_MEMORY_BYTES);
    CLEANUP(heap_free) Heap heap = {.budget = &budget};
    Value parts;
    Error err;
    Task task = {
        .heap = &heap,
        .verb = (unsigned)request->head.folder.verb,
        .deadline_ms = request->head.folder.deadline_ms,
        .room_bytes = request->head.folder.allowed_bytes - files_bytes() - sql_bytes(),
        .reply = reply,
    };
    if (!json_read(&heap, request->body, &parts, &err))
        return task_fail(&task, CALL_FAILED, "%s", err.message);
    task.args = list_at(parts, 0);
    task.options = list_at(parts, 1);
    return request->head.folder.adapter == ADAPTER_SQLITE ? sql_serve(&task) : files_serve(&task);
}

int main(int argc, char **argv)
{
    AUTO_BUF Buf storage = {0};
    unsigned layers = child_begin(argc, argv, &storage);
    confine_enter(&(Confinement){
        .layers = layers,
        .files.keeps_working_folder = true,
        .syscalls = (const SyscallRule *[]){filter_base, filter_file_reading, filter_file_writing,
                                            helper_rules, NULL},
    });
    files_open();
#ifndef __SANITIZE_ADDRESS__
    dup3(STDIN_FILENO, STDERR_FILENO,
         0); /* From here on it runs a tenant's SQL, and may not write the log. */
#endif
    AUTO_CLOSE int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (Message request; wire_receive(CONTROL_FD, &request, &storage) && request.type == MSG_FOLDER;
         buf_free(&storage)) {
        AUTO_BUF Buf reply = {0};
        flock(folder, LOCK_EX); /* Another supervisor, such as a second `ainl run`, may share the folder. */
        CallStatus status = serve(&request, &reply);
        flock(folder, LOCK_UN);
        Message result = {.type = MSG_FOLDER_RESULT,
                          .head.status = {.status = status, .folder_bytes = files_bytes() + sql_bytes()},
                          .body = buf_str(&reply)};
        if (!wire_send(CONTROL_FD, &result))
            break;
    }
    return 0;
}
