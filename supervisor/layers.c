/* Probing and reporting the layers of confinement. Runs in the supervisor, at start-up. */
#include "supervisor/layers.h"

#include "confine/confine.h"
#include "lib/files.h"
#include "lib/log.h"
#include "supervisor/spawn.h"

#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

static const struct {
    unsigned layer; /* Zero for those that nothing starts without. */
    const char *name, *gives, *needs;
} descriptions[] = {
    {0, "seccomp", "a system-call allowlist for each process", NULL},
    {0, "capabilities", "none held, no new privileges, not dumpable", NULL},
    {LAYER_UIDS, "uids", "a uid for each kind of process", "start as root"},
    {LAYER_NAMESPACES, "namespaces", "user, pid, mount, ipc and net namespaces, and an empty root",
     "needs user namespaces"},
    {LAYER_LANDLOCK, "landlock", "no file access beyond what each process needs",
     "needs a kernel with Landlock enabled"},
};

/* Whether its deadline and memory could be enforced. Owning a child's user namespace is enough for both. */
static bool is_in_reach(pid_t pid, const Identity *identity)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", pid);
    AUTO_CLOSE int status = open(path, O_RDONLY | O_CLOEXEC);
    return identity->layers & LAYER_NAMESPACES || (status >= 0 && kill(pid, 0) == 0);
}

/* Sets `*in_reach` only if it does work. */
static bool works(Identity identity, bool *in_reach)
{
    pid_t pid = 0;
    Error err;
    bool ok = spawn_fork(&identity, &pid, &err);
    if (pid == 0)
        _exit(!(ok && (!(identity.layers & LAYER_NAMESPACES) || confine_root((FileView){0}, &err))));
    bool reached = pid > 0 && is_in_reach(pid, &identity);
    int status = 1;
    if (pid < 0 || waitpid(pid, &status, 0) != pid || status != 0)
        return false;
    *in_reach = reached;
    return true;
}

static void require_unused_uids(uid_t first)
{
    for (uid_t uid = first; uid < first + UID_COUNT; uid++) {
        const struct passwd *account = getpwuid(uid);
        if (account && !str_starts(str_from(account->pw_name), "ainl-"))
            fatal("uid %u belongs to the account '%s'; set first_uid to the start of %d unused uids", uid,
                  account->pw_name, UID_COUNT);
    }
}

/* Pids read from /proc are used to signal and to map ids, so it must be this pid namespace's. */
static void require_own_proc(void)
{
    char link[32];
    ssize_t len = readlink("/proc/self", link, sizeof link);
    int64_t pid = 0;
    if (len < 0 || !str_to_int((Str){link, (size_t)len}, &pid) || pid != getpid())
        fatal("/proc is not mounted for this pid namespace");
}

static unsigned layer_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        if (descriptions[i].layer && strcmp(descriptions[i].name, name) == 0)
            return descriptions[i].layer;
    fatal("--waive-layer: '%s' is not one of uids, namespaces and landlock", name);
}

unsigned layers_probe(const Config *config)
{
    require_own_proc();
    unsigned waived = 0;
    for (size_t i = 0; i < json_object_array_length(config->waived_layers); i++)
        waived |= layer_named(json_object_get_string(json_object_array_get_idx(config->waived_layers, i)));
    unsigned layers = 0;
    static const unsigned best_first[] = {LAYER_UIDS | LAYER_NAMESPACES, LAYER_UIDS, LAYER_NAMESPACES};
    bool in_reach = true;
    for (size_t i = 0; !layers && i < COUNT_OF(best_first); i++)
        if (works((Identity){.layers = best_first[i], .uid = config->first_uid, .gid = config->first_uid},
                  &in_reach))
            layers = best_first[i];
    if (layers & LAYER_UIDS)
        require_unused_uids(config->first_uid);
    layers |= confine_has_landlock() ? LAYER_LANDLOCK : 0;
    for (size_t i = 0; config->has_tenants && i < COUNT_OF(descriptions); i++)
        if (descriptions[i].layer & ~layers & ~waived)
            fatal("--tenants needs the layer '%s' (%s); to serve them without it, add --waive-layer %s",
                  descriptions[i].name, descriptions[i].needs, descriptions[i].name);
    if (!in_reach)
        fatal("without namespaces, holding workers to their limits needs CAP_KILL and a /proc that hides no "
              "process (in systemd, ProtectProc=default)");
    return layers;
}

void layers_log_missing(unsigned layers)
{
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        if (descriptions[i].layer & ~layers)
            LOG_EVENT(LOG_ROUTINE, "layer_missing", LOG_TEXT("layer", descriptions[i].name),
                      LOG_TEXT("gives", descriptions[i].gives), LOG_TEXT("remedy", descriptions[i].needs));
}

void layers_print(unsigned layers)
{
    for (size_t i = 0; i < COUNT_OF(descriptions); i++) {
        bool missing = descriptions[i].layer & ~layers;
        printf("%-13s %-8s %s", descriptions[i].name, missing ? "MISSING" : "on", descriptions[i].gives);
        if (missing)
            printf(" (%s)", descriptions[i].needs);
        printf("\n");
    }
}
