/*
 * The fs adapter. Runs in the helper, on a tenant's paths. A path is resolved as text, then walked one name
 * at a time without following links, so it stays below the root even where no other layer would hold it.
 */
#include "helper/helper.h"
#include "helper/tree.h"

#include "lib/sort.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistr.h>

enum { PATH_MAX_BYTES = 1024, DEFAULT_MAX_BYTES = 1000000 };

/* An errno of our own, apart from the file system's EDQUOT. */
#define OVER_QUOTA ENOBUFS

typedef struct {
    char text[PATH_MAX_BYTES + 1];
    const char *names[DEPTH_MAX];
    size_t depth;
} Path;

static bool is_utf8(Str text)
{
    return !u8_check((const uint8_t *)text.ptr, text.len);
}

/* NULL, or why the path is refused. */
static const char *resolve(Value given, Path *path)
{
    if (given.type != VALUE_STRING || !is_utf8(value_str(given)) ||
        !str_to_c(value_str(given), path->text, sizeof path->text))
        return "fs path must be text of at most 1024 bytes, without NUL";
    if (path->text[0] == '/')
        return "fs path escapes sandbox root";
    path->depth = 0;
    char *rest = path->text;
    for (const char *name; (name = strsep(&rest, "/"));) {
        bool up = strcmp(name, "..") == 0;
        if (!name[0] || strcmp(name, ".") == 0)
            continue;
        if (up && path->depth == 0)
            return "fs path escapes sandbox root";
        if (strcmp(name, INCOMING) == 0 || (!up && path->depth == DEPTH_MAX))
            return "fs path is more than 32 names long, or uses a reserved name";
        if (up)
            path->depth--;
        else
            path->names[path->depth++] = name;
    }
    return NULL;
}

static bool has_room(const Task *task, int64_t growth)
{
    errno = OVER_QUOTA;
    return growth <= 0 || growth <= task->room_bytes - task->grown_bytes;
}

/* What an entry and its folder cost. A change is charged as the difference between before and after. */
static int64_t footprint(int folder, const char *name)
{
    return tree_cost(folder, name) + tree_cost(folder, ".");
}

/* Counts a change that has been made, and puts it on disk. */
static bool settle(Task *task, int folder, const char *name, int64_t footprint_before)
{
    task->grown_bytes += footprint(folder, name) - footprint_before;
    return fsync(folder) == 0;
}

static bool add_folder(Task *task, int parent, const char *name)
{
    int64_t before = footprint(parent, name);
    return has_room(task, ENTRY_BYTES) && mkdirat(parent, name, 0700) == 0 &&
           settle(task, parent, name, before);
}

static int open_root(const Task *task, bool makes)
{
    int root = tree_open_folder(AT_FDCWD, task->layout->files);
    if (root >= 0 || errno != ENOENT || !makes)
        return root;
    AUTO_CLOSE int here = tree_open_folder(AT_FDCWD, ".");
    bool made = mkdirat(here, task->layout->files, 0700) == 0 && fsync(here) == 0;
    return made ? tree_open_folder(here, task->layout->files) : -1;
}

/* Opens the folder that the first `depth` names lead to. WRITE and MKDIR make those that are missing. */
static int walk(Task *task, const Path *path, size_t depth)
{
    bool makes = task->verb == FS_WRITE || task->verb == FS_MKDIR;
    int folder = open_root(task, makes);
    for (size_t i = 0; i < depth && folder >= 0; i++) {
        AUTO_CLOSE int parent = folder;
        folder = tree_open_folder(parent, path->names[i]);
        if (folder < 0 && errno == ENOENT && makes && add_folder(task, parent, path->names[i]))
            folder = tree_open_folder(parent, path->names[i]);
    }
    return folder;
}

static const char *last_name(const Path *path)
{
    return path->depth ? path->names[path->depth - 1] : ".";
}

static int open_parent(Task *task, const Path *path)
{
    return walk(task, path, path->depth - (path->depth > 0));
}

static CallStatus fail_from_errno(const Task *task, const char *action)
{
    if (errno == OVER_QUOTA)
        return task_fail_over_quota(task);
    if (errno == ENOENT)
        return task_fail(task, CALL_FAILED, "%s target does not exist", action);
    if (errno == ENOTDIR)
        return task_fail(task, CALL_FAILED, "%s failed: not a folder (links are not followed)", action);
    return task_fail_from_errno(task, action);
}

static size_t size_limit(const Task *task, const char *option)
{
    double usual = task->options.type == VALUE_NULL ? CALL_MAX_BYTES : DEFAULT_MAX_BYTES;
    return (size_t)fmin(fmax(task_amount(task, option, usual), 0), CALL_MAX_BYTES);
}

static CallStatus answer_lines(const Task *task, Str text)
{
    buf_add_char(task->reply, '[');
    while (text.len && task_has_room_to_reply(task)) {
        Str line = str_cut(&text, '\n');
        json_write_string(task->reply, str_slice(line, 0, line.len - str_ends(line, "\r")));
        buf_add_c(task->reply, text.len ? "," : "");
    }
    return task_answer(task, "]");
}

static CallStatus read_file(Task *task, const Path *path)
{
    AUTO_CLOSE int folder = open_parent(task, path);
    AUTO_CLOSE int file = folder < 0 ? -1
                                     : openat(folder, last_name(path),
                                              O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    AUTO_BUF Buf text = {0};
    struct stat entry;
    size_t max_bytes = size_limit(task, "max_read_bytes");
    if (file < 0 || fstat(file, &entry) < 0 || !tree_is_plain(&entry) || !buf_read_fd(&text, file, max_bytes))
        return errno == EFBIG
                   ? task_fail(task, CALL_FAILED, "fs read exceeds max_read_bytes (%zu)", max_bytes)
                   : fail_from_errno(task, "fs read");
    if (!is_utf8(buf_str(&text)))
        return task_fail(task, CALL_FAILED, "fs read failed: the file is not UTF-8 text");
    if (task->verb == FS_READLINES)
        return answer_lines(task, str_without_bom(buf_str(&text)));
    json_write_string(task->reply, buf_str(&text));
    return task_answer(task, "");
}

/* The permissions that a file keeps when it is replaced. False if what is there is not ours to replace. */
static bool mode_for(int folder, const char *name, mode_t *mode)
{
    struct stat old;
    *mode = 0600;
    if (fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    *mode = old.st_mode & 0777;
    if (!tree_is_plain(&old))
        return false;
    errno = EACCES;
    return *mode & S_IWUSR;
}

/* Whole or not at all. */
static bool replace_file(int folder, const char *name, mode_t mode, Str text)
{
    unlinkat(folder, INCOMING, 0);
    AUTO_CLOSE int file = openat(folder, INCOMING, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t written = 0;
    while (file >= 0 && text.len && (written = write(file, text.ptr, text.len)) > 0)
        text = str_skip(text, (size_t)written);
    if (file >= 0 && text.len == 0 && (mode == 0600 || fchmod(file, mode) == 0) && fsync(file) == 0 &&
        renameat(folder, INCOMING, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, INCOMING, 0);
    errno = cause;
    return false;
}

static CallStatus write_text(Task *task, const Path *path, Str text)
{
    const char *name = last_name(path);
    mode_t mode = 0;
    AUTO_CLOSE int folder = open_parent(task, path);
    if (folder < 0)
        return fail_from_errno(task, "fs write");
    int64_t before = footprint(folder, name);
    if (!mode_for(folder, name, &mode) ||
        !has_room(task, ENTRY_BYTES + (int64_t)text.len - tree_cost(folder, name)) ||
        !replace_file(folder, name, mode, text) || !settle(task, folder, name, before))
        return fail_from_errno(task, "fs write");
    buf_printf(task->reply, "{\"ok\":true,\"bytes\":%zu}", text.len);
    return CALL_OK;
}

static CallStatus write_file(Task *task, const Path *path)
{
    Value content = list_at(task->args, 1);
    AUTO_BUF Buf json = {0};
    Error err;
    if (content.type != VALUE_STRING && !json_write(&json, content, JSON_SPACED, &err))
        return task_fail(task, CALL_BAD_ARGUMENTS, "%s", err.message);
    Str text = content.type == VALUE_STRING ? value_str(content) : buf_str(&json);
    size_t max_bytes = size_limit(task, "max_write_bytes");
    if (text.len > max_bytes)
        return task_fail(task, CALL_FAILED, "fs write exceeds max_write_bytes (%zu)", max_bytes);
    if (!is_utf8(text))
        return task_fail(task, CALL_BAD_ARGUMENTS, "fs write failed: UTF-8 cannot hold a lone surrogate");
    return write_text(task, path, text);
}

static int compare_names(const void *a, const void *b, Budget *budget)
{
    (void)budget;
    return str_compare(value_str(*(const Value *)a), value_str(*(const Value *)b));
}

static CallStatus list_folder(Task *task, const Path *path)
{
    AUTO_CLOSE int folder = walk(task, path, path->depth);
    CLEANUP(tree_close_listing) DIR *listing = folder < 0 ? NULL : tree_open_listing(folder, ".");
    if (!listing)
        return errno == ENOENT ? task_answer(task, "[]") : fail_from_errno(task, "fs list");
    Value names = value_list(task->heap, 1);
    const struct dirent *entry = NULL;
    while ((entry = tree_next(listing)) && task_has_room_to_reply(task))
        names = list_append(task->heap, names, value_string(task->heap, str_from(entry->d_name)));
    if (!entry && errno)
        return fail_from_errno(task, "fs list");
    if (list_len(names))
        sort_stable(names.items->values, names.len, sizeof(Value), compare_names, task->heap->budget);
    Error err;
    task->reply->failed |= !json_write_at_most(task->reply, names, JSON_COMPACT, REPLY_MAX_BYTES, &err);
    return task_answer(task, "");
}

static CallStatus exists(Task *task, const Path *path)
{
    AUTO_CLOSE int folder = open_parent(task, path);
    bool found = path->depth == 0 || (folder >= 0 && tree_cost(folder, last_name(path)));
    return task_answer(task, found ? "true" : "false");
}

static CallStatus make_folder(Task *task, const Path *path)
{
    AUTO_CLOSE int folder = walk(task, path, path->depth);
    return folder < 0 ? fail_from_errno(task, "fs mkdir") : task_answer(task, "{\"ok\":true}");
}

/* A file, or an empty folder. */
static bool remove_entry(Task *task, int folder, const char *name)
{
    int64_t before = footprint(folder, name);
    AUTO_CLOSE int inside = tree_open_folder(folder, name);
    if (inside >= 0)
        unlinkat(inside, INCOMING, 0);
    return unlinkat(folder, name, inside >= 0 ? AT_REMOVEDIR : 0) == 0 && settle(task, folder, name, before);
}

/* What is not there is already deleted. */
static CallStatus delete_entry(Task *task, const Path *path)
{
    if (!task_permits(task, "allow_delete"))
        return task_fail(task, CALL_DENIED, "fs delete blocked by policy: allow_delete is false");
    if (path->depth == 0)
        return task_fail(task, CALL_DENIED, "fs delete cannot remove the root");
    AUTO_CLOSE int folder = open_parent(task, path);
    if ((folder < 0 || !remove_entry(task, folder, last_name(path))) && errno != ENOENT)
        return fail_from_errno(task, "fs delete");
    return task_answer(task, "{\"ok\":true}");
}

CallStatus files_serve(Task *task)
{
    static const struct {
        CallStatus (*run)(Task *task, const Path *path);
        bool checks_extension;
    } verbs[] = {
        [FS_READ] = {read_file, true},      [FS_READLINES] = {read_file, true},
        [FS_LIST] = {list_folder, false},   [FS_EXISTS] = {exists, false},
        [FS_WRITE] = {write_file, true},    [FS_MKDIR] = {make_folder, false},
        [FS_DELETE] = {delete_entry, true},
    };
    Path path;
    const char *refusal =
        task->layout->files ? resolve(list_at(task->args, 0), &path) : "this helper serves no files";
    if (refusal)
        return task_fail(task, CALL_DENIED, "%s", refusal);
    const char *extension = strrchr(last_name(&path), '.');
    if (verbs[task->verb].checks_extension &&
        !task_lists(task, "allow_extensions", extension ? extension : ""))
        return task_fail(task, CALL_DENIED, "fs extension blocked: %s", extension ? extension : "(none)");
    return verbs[task->verb].run(task, &path);
}
