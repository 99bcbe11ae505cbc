/* From a program's descriptor to a running child. Runs in the supervisor, and in the child until its exec. */
#include "supervisor/launch.h"

#include "confine/confine.h"
#include "lib/files.h"
#include "messages/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

int launch_open_program(const char *name)
{
    AUTO_FREE char *self = must(realpath("/proc/self/exe", NULL));
    AUTO_FREE char *path =
        text_format("%.*s/../libexec/ainl-supervisor/%s", (int)(strrchr(self, '/') - self), self, name);
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        fatal("cannot open %s: %s", path, strerror(errno));
    return fd;
}

static noreturn void execute(const Launch *launch, int control)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int program = spawn_arrange_fds((int[]){null, null, STDERR_FILENO, [CONTROL_FD] = control},
                                    CONTROL_FD + 1, launch->program_fd);
    if (launch->identity.layers & LAYER_NAMESPACES)
        spawn_pass_on_capabilities();
    fexecve(program, (char *[]){(char *)launch->name, NULL}, (char *[]){NULL});
    fatal("cannot execute %s: %s", launch->name, strerror(errno));
}

int launch_program(const Launch *launch, pid_t *pid, Error *err)
{
    int pair[2] = {-1, -1};
    bool ok = (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 &&
               (launch->folder < 0 || fchdir(launch->folder) == 0)) ||
              error_from_errno(err, "prepare to start %s", launch->name);
    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    *pid = -1;
    ok = ok && spawn_fork(&launch->identity, pid, err);
    if (*pid == 0 && !ok)
        fatal("%s", err->message);
    if (*pid == 0)
        execute(launch, theirs);
    if (chdir("/") < 0)
        fatal("cannot leave the working folder: %s", strerror(errno));
    return ok ? take_fd(&ours) : -1;
}

int launch_open_folder(const char *state_dir, const char *name, const Identity *identity, Error *err)
{
    AUTO_FREE char *path = text_format("%s/%s", state_dir, name);
    if (!folder_make(path, err))
        return -1;
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || (identity->layers & LAYER_UIDS && fchown(folder, identity->uid, identity->gid) < 0)) {
        error_from_errno(err, "use %s", path);
        return -1;
    }
    return take_fd(&folder);
}
