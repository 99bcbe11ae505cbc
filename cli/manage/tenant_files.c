/* Reading and writing tenants' files. The folder is the operator's, and the supervisor may read it at any
 * time. */
#include "cli/manage/tenant_files.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/print.h"
#include "lib/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>

#define SUFFIX ".json"

bool tenant_folder_open(TenantFolder *folder, Error *err)
{
    folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (folder->fd >= 0 && flock(folder->fd, LOCK_EX) == 0) ||
           error_from_errno(err, "open the tenants folder %s", folder->path);
}

void tenant_folder_close(TenantFolder *folder)
{
    close_fd(&folder->fd);
}

static int is_tenant_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && str_ends(str_from(entry->d_name), SUFFIX);
}

bool tenant_folder_names(const TenantFolder *folder, Value *names, Error *err)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder->path, &entries, is_tenant_file, alphasort);
    if (count < 0)
        return error_from_errno(err, "read %s", folder->path);
    *names = value_list(folder->heap, (size_t)count);
    for (int i = 0; i < count; i++) {
        Str name = {entries[i]->d_name, strlen(entries[i]->d_name) - strlen(SUFFIX)};
        *names = list_append(folder->heap, *names, value_string(folder->heap, name));
        free(entries[i]);
    }
    return true;
}

static char *path_of(const TenantFolder *folder, const char *name)
{
    return text_format("%s/%s" SUFFIX, folder->path, name);
}

static bool fail_as_absent(const TenantFolder *folder, const char *name, Error *err)
{
    return error_set(err, ERR_NO_TENANT, "there is no tenant %s in %s", name, folder->path);
}

bool tenant_file_read(const TenantFolder *folder, const char *name, Value *tenant, Error *err)
{
    AUTO_FREE char *path = path_of(folder, name);
    if (input_read_json(folder->heap, path, VALUE_MAP, tenant, err))
        return true;
    return strcmp(err->code, ERR_INPUT_NOT_FOUND) == 0 ? fail_as_absent(folder, name, err) : false;
}

/* Takes `fd`. */
static bool fill(int fd, Value tenant, uid_t owner)
{
    FILE *file = must(fdopen(fd, "w"));
    print_json(file, tenant, PRINT_INDENTED);
    bool ok = fflush(file) == 0 && !ferror(file) &&
              (owner == geteuid() || fchown(fd, owner, (gid_t)-1) == 0) && fsync(fd) == 0;
    return fclose(file) == 0 && ok;
}

/* The draft's name starts with a dot, so the supervisor never loads half a file. mkostemp makes it 0600. */
static bool write_atomically(const char *path, Value tenant, uid_t owner, Error *err)
{
    AUTO_FREE char *copy = must(strdup(path));
    const char *parent_path = dirname(copy);
    AUTO_FREE char *draft = text_format("%s/.draft-XXXXXX", parent_path);
    AUTO_CLOSE int parent = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int fd = parent < 0 ? -1 : mkostemp(draft, O_CLOEXEC);
    if (fd >= 0 && fill(fd, tenant, owner) && rename(draft, path) == 0 && fsync(parent) == 0)
        return true;
    error_from_errno(err, "write %s", path);
    if (fd >= 0)
        unlink(draft);
    return false;
}

/* It goes to the folder's owner, so that a service that is not root can read what `sudo ainl` made. */
bool tenant_file_create(const TenantFolder *folder, const char *name, Value tenant, Error *err)
{
    AUTO_FREE char *path = path_of(folder, name);
    struct stat found;
    if (lstat(path, &found) == 0)
        return error_set(err, ERR_TENANT_EXISTS, "%s exists; `ainl tenant rotate` gives it a new token",
                         path);
    bool hands_over = geteuid() == 0 && fstat(folder->fd, &found) == 0;
    return write_atomically(path, tenant, hands_over ? found.st_uid : geteuid(), err);
}

/* The file keeps its owner, and a link stays a link. */
bool tenant_file_replace(const TenantFolder *folder, const char *name, Value tenant, Error *err)
{
    AUTO_FREE char *path = path_of(folder, name);
    AUTO_FREE char *real_path = realpath(path, NULL);
    struct stat old;
    if (!real_path || stat(real_path, &old) < 0)
        return error_from_errno(err, "find %s", path);
    return write_atomically(real_path, tenant, old.st_uid, err);
}

static bool mark_removed(const TenantFolder *folder, const char *name, Error *err)
{
    AUTO_FREE char *mark = text_format("%s/%s.removed", folder->path, name);
    AUTO_CLOSE int fd = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return ((fd >= 0 || errno == EEXIST) && fsync(folder->fd) == 0) ||
           error_from_errno(err, "write %s", mark);
}

bool tenant_file_remove(const TenantFolder *folder, const char *name, Str *data_id, Error *err)
{
    AUTO_FREE char *path = path_of(folder, name);
    struct stat found;
    if (lstat(path, &found) < 0 && errno == ENOENT)
        return fail_as_absent(folder, name, err);
    Value tenant = value_null();
    *data_id = tenant_file_read(folder, name, &tenant, err) ? field_text(tenant, "data_id") : STR("");
    if (data_id->len == 0 && !mark_removed(folder, name, err))
        return false;
    return (unlink(path) == 0 && fsync(folder->fd) == 0) || error_from_errno(err, "remove %s", path);
}
