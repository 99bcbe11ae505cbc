/* Replacing the root with an empty, read-only one (declared in confine.h). Needs a mount namespace. */
#include "confine/confine.h"

#include "lib/files.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

/* Any folder that surely exists will do to mount the new root on: only this process sees the mount. */
#define NEW_ROOT "/proc"
#define WORKING_FOLDER "/data"

/* resolv.conf is often a link into /run, and is replaced, not rewritten, so whole folders are shown. */
const char *const confine_network_folders[] = {"/etc", "/run/systemd/resolve", "/run/resolvconf",
                                               "/run/NetworkManager", NULL};

static bool restrict_mount(const char *path, unsigned flags, uint64_t attributes)
{
    struct mount_attr change = {.attr_set =
                                    MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC | attributes};
    return mount_setattr(AT_FDCWD, path, flags, &change, sizeof change) == 0;
}

static bool bind_folder(const char *source, const char *place, uint64_t attributes, Error *err)
{
    AUTO_FREE char *target = text_format(NEW_ROOT "%s", place);
    if (!folder_make(target, err))
        return false;
    if (mount(source, target, NULL, MS_BIND | MS_REC, NULL) < 0 ||
        !restrict_mount(target, AT_RECURSIVE, attributes))
        return error_from_errno(err, "mount %s in the new root", place);
    return true;
}

bool confine_root(FileView files, Error *err)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("ainl", NEW_ROOT, "tmpfs", 0, "size=16k,mode=0700") < 0)
        return error_from_errno(err, "mount an empty root");
    for (const char *const *folder = files.readable; folder && *folder; folder++)
        if (access(*folder, X_OK) == 0 && !bind_folder(*folder, *folder, MOUNT_ATTR_RDONLY, err))
            return false;
    if (files.keeps_working_folder && !bind_folder(".", WORKING_FOLDER, 0, err))
        return false;
    /* pivot_root(".", ".") stacks the old root on the new one, from where it is detached. */
    if (!restrict_mount(NEW_ROOT, 0, MOUNT_ATTR_RDONLY) || chdir(NEW_ROOT) < 0 ||
        syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 ||
        chdir(files.keeps_working_folder ? WORKING_FOLDER : "/") < 0)
        return error_from_errno(err, "enter the empty root");
    return true;
}
