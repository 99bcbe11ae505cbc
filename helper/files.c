/*
 * The fs adapter. Runs in the helper, on a tenant's paths. A path is resolved as text, then walked one name
 * at a time without following links, so it stays below `files/` even where no other layer would hold it
 * there.
 */
#include "helper/helper.h"

#include "lib/sort.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define INCOMING ".ainl-incoming" /* A file that is being written. Tenants can neither name it nor see it.   \
                                   */

enum { DEPTH_MAX = 32, PATH_MAX_BYTES = 1024, ENTRY_OVERHEAD_BYTES = 4096, DEFAULT_MAX_BYTES = 1000000 };

static int root = -1;
static int64_t used_bytes;

typedef struct {
    char text[PATH_MAX_BYTES + 1];
    const char *names[DEPTH_MAX];
    size_t depth;
} Path;

static void close_directory(DIR **directory)
{
    if (*directory)
        closedir(*directory);
}

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static DIR *open_directory(int parent, const char *name)
{
    int fd = open_folder(parent, name);
    return fd < 0 ? NULL : must(fdopendir(fd));
}

static bool is_dot(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* What an entry costs against the quota; zero if there is none. */
static int64_t cost_of(int folder, const char *name)
{
    struct stat entry;
    if (fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    return ENTRY_OVERHEAD_BYTES + (S_ISREG(entry.st_mode) ? entry.st_size : 0);
}

static int64_t measure(int parent, const char *name, int depth)
{
    CLEANUP(close_directory) DIR *directory = depth <= DEPTH_MAX ? open_directory(parent, name) : NULL;
    int64_t bytes = 0;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (strcmp(entry->d_name, INCOMING) == 0 || is_dot(entry->d_name))
            continue;
        bytes += cost_of(dirfd(directory), entry->d_name);
        bytes += entry->d_type == DT_REG ? 0 : measure(dirfd(directory), entry->d_name, depth + 1);
    }
    return bytes;
}

void files_open(void)
{
    if ((mkdirat(AT_FDCWD, "files", 0700) < 0 && errno != EEXIST) ||
        (root = open_folder(AT_FDCWD, "files")) < 0)
        fatal("cannot open the tenant's files: %s", strerror(errno));
    used_bytes = measure(root, ".", 0);
}

int64_t files_bytes(void)
{
    return used_bytes;
}

/* NULL, or why the path is refused. */
static const char *resolve(Value given, Path *path)
{
    if (given.type != VALUE_STRING || !str_to_c(value_str(given), path->text, sizeof path->text))
        return "fs path must be text of at most 1024 bytes, without NUL";
    if (path->text[0] == '/')
        return "fs path escapes sandbox root";
    path->depth = 0;
    char *rest = path->text;
    for (const char *name; (name = strsep(&rest, "/"));) {
        bool up = strcmp(name, "..") == 0;
        if (up && path->depth == 0)
            return "fs path escapes sandbox root";
        if (strcmp(name, INCOMING) == 0 || (!up && path->depth == DEPTH_MAX))
            return "fs path is more than 32 folders deep, or uses a reserved name";
        if (up)
            path->depth--;
        else if (name[0] && !is_dot(name))
            path->names[path->depth++] = name;
    }
    return NULL;
}

/* Opens the folder that the first `depth` names lead to. With `room_bytes`, it makes those that are missing.
 */
static int walk(const Path *path, size_t depth, int64_t *room_bytes)
{
    int folder = open_folder(root, ".");
    for (size_t i = 0; i < depth && folder >= 0; i++) {
        AUTO_CLOSE int parent = folder;
        folder = open_folder(parent, path->names[i]);
        if (folder >= 0 || errno != ENOENT || !room_bytes)
            continue;
        errno = EDQUOT;
        if (*room_bytes < ENTRY_OVERHEAD_BYTES || mkdirat(parent, path->names[i], 0700) < 0 ||
            fsync(parent) < 0)
            return -1;
        *room_bytes -= ENTRY_OVERHEAD_BYTES;
        used_bytes += ENTRY_OVERHEAD_BYTES;
        folder = open_folder(parent, path->names[i]);
    }
    return folder;
}

static const char *last_name(const Path *path)
{
    return path->depth ? path->names[path->depth - 1] : ".";
}

static int open_parent(const Path *path, int64_t *room_bytes)
{
    return walk(path, path->depth - (path->depth > 0), room_bytes);
}

static CallStatus fail_from_errno(const Task *task, const char *action)
{
    if (errno == EDQUOT)
        return task_fail(task, CALL_OVER_QUOTA, "storage quota exceeded");
    if (errno == ENOENT)
        return task_fail(task, CALL_FAILED, "fs %s target does not exist", action);
    return task_fail(task, CALL_FAILED, "fs %s failed: %s", action,
                     errno == ELOOP ? "links are not followed" : strerror(errno));
}

static CallStatus answer(const Task *task, const char *json)
{
    buf_add_c(task->reply, json);
    return CALL_OK;
}

static size_t size_limit(const Task *task, const char *option)
{
    return (size_t)fmin(
        fmax(task_amount(task, option, task->options.type == VALUE_NULL ? CALL_MAX_BYTES : DEFAULT_MAX_BYTES),
             0),
        CALL_MAX_BYTES);
}

static Value lines_of(Heap *heap, Str text)
{
    Value lines = value_list(heap, 0);
    while (text.len) {
        Str line = str_cut(&text, '\n');
        lines =
            list_append(heap, lines, value_string(heap, str_slice(line, 0, line.len - str_ends(line, "\r"))));
    }
    return lines;
}

static CallStatus read_file(const Task *task, const Path *path)
{
    AUTO_CLOSE int folder = open_parent(path, NULL);
    AUTO_CLOSE int file =
        folder < 0 ? -1 : openat(folder, last_name(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO_BUF Buf text = {0};
    if (file < 0 || !buf_read_fd(&text, file, size_limit(task, "max_read_bytes")))
        return errno == EFBIG ? task_fail(task, CALL_FAILED, "fs read exceeds max_read_bytes")
                              : fail_from_errno(task, "read");
    return task_succeed(task, task->verb == FS_READ ? value_string(task->heap, buf_str(&text))
                                                    : lines_of(task->heap, buf_str(&text)));
}

/* Whole or not at all, and on disk before it is acknowledged. */
static bool replace_file(int folder, const char *name, Str text)
{
    unlinkat(folder, INCOMING, 0);
    AUTO_CLOSE int file = openat(folder, INCOMING, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t written = 0;
    while (file >= 0 && text.len && (written = write(file, text.ptr, text.len)) > 0)
        text = str_skip(text, (size_t)written);
    if (file >= 0 && text.len == 0 && fdatasync(file) == 0 && renameat(folder, INCOMING, folder, name) == 0)
        return fsync(folder) == 0;
    int cause = errno;
    unlinkat(folder, INCOMING, 0);
    errno = cause;
    return false;
}

static CallStatus write_file(const Task *task, const Path *path)
{
    Value content = list_at(task->args, 1);
    AUTO_BUF Buf json = {0};
    Error err;
    if (content.type != VALUE_STRING && !json_write(&json, content, JSON_SPACED, &err))
        return task_fail(task, CALL_BAD_ARGUMENTS, "%s", err.message);
    Str text = content.type == VALUE_STRING ? value_str(content) : buf_str(&json);
    if (text.len > size_limit(task, "max_write_bytes"))
        return task_fail(task, CALL_FAILED, "fs write exceeds max_write_bytes");
    int64_t room_bytes = task->room_bytes;
    AUTO_CLOSE int folder = open_parent(path, &room_bytes);
    if (folder < 0)
        return fail_from_errno(task, "write");
    int64_t growth = ENTRY_OVERHEAD_BYTES + (int64_t)text.len - cost_of(folder, last_name(path));
    errno = EDQUOT;
    if ((growth > 0 && growth > room_bytes) || !replace_file(folder, last_name(path), text))
        return fail_from_errno(task, "write");
    used_bytes += growth;
    buf_printf(task->reply, "{\"ok\":true,\"bytes\":%zu}", text.len);
    return CALL_OK;
}

static int compare_names(const void *a, const void *b, Budget *budget)
{
    (void)budget;
    return str_compare(value_str(*(const Value *)a), value_str(*(const Value *)b));
}

static CallStatus list_folder(const Task *task, const Path *path)
{
    AUTO_CLOSE int folder = walk(path, path->depth, NULL);
    if (folder < 0)
        return errno == ENOENT ? answer(task, "[]") : fail_from_errno(task, "list");
    CLEANUP(close_directory) DIR *directory = must(fdopendir(take_fd(&folder)));
    Value names = value_list(task->heap, 1);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!is_dot(entry->d_name) && strcmp(entry->d_name, INCOMING) != 0)
            names = list_append(task->heap, names, value_string(task->heap, str_from(entry->d_name)));
    if (list_len(names))
        sort_stable(names.items->values, names.len, sizeof(Value), compare_names, task->heap->budget);
    return task_succeed(task, names);
}

static CallStatus exists(const Task *task, const Path *path)
{
    AUTO_CLOSE int folder = open_parent(path, NULL);
    return answer(task, folder >= 0 && cost_of(folder, last_name(path)) ? "true" : "false");
}

static CallStatus make_folder(const Task *task, const Path *path)
{
    AUTO_CLOSE int folder = walk(path, path->depth, &(int64_t){task->room_bytes});
    return folder < 0 ? fail_from_errno(task, "mkdir") : answer(task, "{\"ok\":true}");
}

/* A file, or an empty folder. What is not there is already deleted. */
static CallStatus delete_entry(const Task *task, const Path *path)
{
    if (!task_permits(task, "allow_delete"))
        return task_fail(task, CALL_DENIED, "fs delete blocked by policy: allow_delete is false");
    AUTO_CLOSE int folder = open_parent(path, NULL);
    int64_t bytes = folder < 0 ? 0 : cost_of(folder, last_name(path));
    AUTO_CLOSE int inside = bytes ? open_folder(folder, last_name(path)) : -1;
    if (inside >= 0)
        unlinkat(inside, INCOMING, 0);
    if (bytes && (unlinkat(folder, last_name(path), inside >= 0 ? AT_REMOVEDIR : 0) < 0 || fsync(folder) < 0))
        return fail_from_errno(task, "delete");
    used_bytes -= bytes;
    return answer(task, "{\"ok\":true}");
}

CallStatus files_serve(const Task *task)
{
    static const struct {
        CallStatus (*run)(const Task *task, const Path *path);
        bool checks_extension;
    } verbs[] = {
        [FS_READ] = {read_file, true},      [FS_READLINES] = {read_file, true},
        [FS_LIST] = {list_folder, false},   [FS_EXISTS] = {exists, false},
        [FS_WRITE] = {write_file, true},    [FS_MKDIR] = {make_folder, false},
        [FS_DELETE] = {delete_entry, true},
    };
    Path path;
    const char *refusal = resolve(list_at(task->args, 0), &path);
    if (refusal)
        return task_fail(task, CALL_DENIED, "%s", refusal);
    const char *extension = strrchr(last_name(&path), '.');
    if (verbs[task->verb].checks_extension &&
        !task_lists(task, "allow_extensions", extension ? extension : ""))
        return task_fail(task, CALL_DENIED, "fs extension blocked: %s", extension ? extension : "(none)");
    return verbs[task->verb].run(task, &path);
}
