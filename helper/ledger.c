/*
 * One writer at a time, and what a tenant's files add up to. Runs in the helper. The sum is kept in a file,
 * which is also the lock, so that every helper of every supervisor that has the folder agrees on it without
 * walking the tree. It is blanked during a change: after a kill the tree is measured again.
 */
#include "helper/helper.h"
#include "helper/tree.h"

#include <fcntl.h>
#include <sys/file.h>

enum { TRUSTED_MS = 3600 * 1000 }; /* The file is never synced, and the operator may have changed the tree. */

typedef struct {
    int64_t files_bytes, measured_ms;
} Ledger;

static Ledger read_ledger(int file, const Layout *layout)
{
    Ledger ledger;
    int64_t now = unix_ms();
    bool is_fresh = pread(file, &ledger, sizeof ledger, 0) == sizeof ledger && ledger.measured_ms <= now &&
                    ledger.measured_ms > now - TRUSTED_MS && ledger.files_bytes >= 0 &&
                    ledger.files_bytes < INT64_MAX / 8;
    return is_fresh ? ledger : (Ledger){tree_measure(layout->files), now};
}

/* On a full disk an empty ledger will do, and deleting must still work. */
static bool write_ledger(int file, Ledger ledger)
{
    return pwrite(file, &ledger, sizeof ledger, 0) == sizeof ledger || ftruncate(file, 0) == 0;
}

static int open_ledger(void)
{
    struct stat entry;
    AUTO_CLOSE int file = open("ledger", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return file >= 0 && fstat(file, &entry) == 0 && tree_is_plain(&entry) ? take_fd(&file) : -1;
}

CallStatus ledger_serve(Task *task, CallStatus (*serve)(Task *task), int64_t allowed_bytes, int64_t *bytes)
{
    Layout *layout = task->layout;
    AUTO_CLOSE int lock = layout->is_operators ? tree_open_folder(AT_FDCWD, ".") : open_ledger();
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        return task_fail_from_errno(task, "locking the tenant's folder");
    task->room_bytes = INT64_MAX / 4;
    if (layout->is_operators)
        return serve ? serve(task) : CALL_OK;
    Ledger ledger = read_ledger(lock, layout);
    task->room_bytes = allowed_bytes - ledger.files_bytes - sql_bytes(layout);
    if (serve == files_serve && !write_ledger(lock, (Ledger){0}))
        return task_fail_from_errno(task, "recording the size of the tenant's folder");
    CallStatus status = serve ? serve(task) : CALL_OK;
    ledger.files_bytes += task->grown_bytes;
    write_ledger(lock, ledger);
    *bytes = ledger.files_bytes + sql_bytes(layout);
    return status;
}
