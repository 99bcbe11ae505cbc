/* Landlock: denies every access that ABI 6 can name, but for the FileView (declared in confine.h). */
#include "confine/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>

/* struct landlock_ruleset_attr as of ABI 6. Older headers lack the last two; older kernels accept zeros. */
typedef struct {
    uint64_t files, network, scopes;
} Handled;

enum {
    READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    REFER = 1 << 13,    /* ABI 2 */
    TRUNCATE = 1 << 14, /* ABI 3 */
    IOCTL = 1 << 15,    /* ABI 5 */
    WRITE = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |
            LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | TRUNCATE | REFER,
    BIND_TCP = 1 << 0, /* ABI 4 */
    CONNECT_TCP = 1 << 1,
    RULE_NET_PORT = 2,
    ABSTRACT_SOCKETS = 1 << 0, /* ABI 6 */
    SIGNALS = 1 << 1,
};

static long abi_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool confine_has_landlock(void)
{
    return abi_version() >= 1;
}

static Handled all_that_can_be_denied(bool connects)
{
    long abi = abi_version();
    return (Handled){
        .files = (uint64_t)((REFER - 1) | (abi >= 2 ? REFER : 0) | (abi >= 3 ? TRUNCATE : 0) |
                            (abi >= 5 ? IOCTL : 0)),
        .network = (uint64_t)(abi >= 4 ? BIND_TCP | (connects ? 0 : CONNECT_TCP) : 0),
        .scopes = (uint64_t)(abi >= 6 ? ABSTRACT_SOCKETS | SIGNALS : 0),
    };
}

static bool allow(int ruleset, const char *folder, uint64_t access)
{
    AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == EACCES;
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

static bool allow_port(int ruleset, uint16_t port)
{
    const uint64_t rule[] = {CONNECT_TCP, port}; /* struct landlock_net_port_attr */
    return syscall(SYS_landlock_add_rule, ruleset, RULE_NET_PORT, rule, 0) == 0;
}

bool confine_landlock(const Confinement *confinement, Error *err)
{
    FileView files = confinement->files;
    const uint16_t *ports = confinement->connects ? confinement->ports : NULL;
    Handled handled = all_that_can_be_denied(confinement->connects && !ports);
    AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    bool ok = ruleset >= 0;
    for (const char *const *folder = files.readable; ok && folder && *folder; folder++)
        ok = allow(ruleset, *folder, READ);
    if (ok && files.keeps_working_folder)
        ok = allow(ruleset, ".", (READ | WRITE) & handled.files);
    for (; ok && handled.network && ports && *ports; ports++)
        ok = allow_port(ruleset, *ports);
    return (ok && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0) ||
           error_from_errno(err, "apply Landlock");
}
