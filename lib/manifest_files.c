/* Reading a manifest's files. The manifest may be a stranger's, so no path or link leads out of its folder.
 */
#include "lib/manifest_files.h"

#include "lib/files.h"
#include "lib/json.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistr.h>

typedef struct {
    Heap *heap;
    const char *path;
    size_t bytes_left;
} Loader;

bool manifest_check_text(Str source, const char *name, Error *err)
{
    Str text = str_trim(source);
    if (u8_check((const uint8_t *)source.ptr, source.len) || memchr(source.ptr, '\0', source.len))
        return error_set(err, ERR_MANIFEST, "%s is not UTF-8 text; save it as UTF-8, not UTF-16 or Latin-1",
                         name);
    return memchr(text.ptr, '\n', text.len) || !memchr(text.ptr, '\r', text.len) ||
           error_set(err, ERR_MANIFEST, "%s ends its lines with CR alone; save it with LF or CRLF", name);
}

/* It does not block, so that a pipe can be refused rather than waited for. */
static int open_beneath(const char *beside, const char *name)
{
    const char *slash = strrchr(beside, '/');
    AUTO_FREE char *path = text_format("%.*s.", slash ? (int)(slash + 1 - beside) : 0, beside);
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = {.flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    return folder < 0 ? -1 : (int)syscall(SYS_openat2, folder, name, &how, sizeof how);
}

bool manifest_read_beneath(Heap *heap, const char *beside, Str name, size_t max_bytes, Value *source,
                           Error *err)
{
    char path[PATH_MAX];
    struct stat status;
    if (!str_to_c(name, path, sizeof path))
        return error_set(err, ERR_MANIFEST, "'%.*s' is not a path", STR_ARG(name));
    AUTO_CLOSE int fd = open_beneath(beside, path);
    AUTO_BUF Buf bytes = {.budget = heap->budget};
    if (fd < 0 && errno == EXDEV)
        return error_set(err, ERR_MANIFEST, "%s is outside the folder of %s", path, beside);
    if (fd >= 0 && fstat(fd, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, ERR_MANIFEST, "%s is not a regular file", path);
    if (fd < 0 || !buf_read_fd(&bytes, fd, max_bytes))
        return errno == EFBIG ? error_set(err, ERR_MANIFEST, "%s has more than %zu bytes", path, max_bytes)
                              : error_set(err, ERR_MANIFEST, "cannot read %s: %s", path, strerror(errno));
    *source = value_string(heap, buf_str(&bytes));
    return manifest_check_text(buf_str(&bytes), path, err);
}

static bool load_entry(Loader *loader, Value *entry, Error *err)
{
    Value path = map_get(*entry, STR("path"));
    Value source = value_null();
    if (path.type == VALUE_NULL)
        return true;
    if (!manifest_read_beneath(loader->heap, loader->path, value_str(path), ENVIRONMENT_MAX_BYTES, &source,
                               err))
        return false;
    if (source.len > loader->bytes_left)
        return error_set(err, ERR_MANIFEST, "the manifest has more than %d bytes of source",
                         MANIFEST_MAX_BYTES);
    loader->bytes_left -= source.len;
    Value loaded = value_map(loader->heap, 3);
    for (size_t i = 0; i < map_len(*entry); i++)
        if (!str_is(value_str(map_at(*entry, i).key), "path"))
            map_set(loader->heap, loaded, map_at(*entry, i).key, map_at(*entry, i).value);
    map_set_c(loader->heap, loaded, "source", source);
    *entry = loaded;
    return true;
}

static bool load_environment(Loader *loader, Value environment, Error *err)
{
    Value entries = map_get(environment, STR("components"));
    Value loaded = value_list(loader->heap, list_len(entries));
    for (size_t i = 0; i < list_len(entries); i++) {
        Value entry = list_at(entries, i);
        if (!load_entry(loader, &entry, err))
            return false;
        loaded = list_append(loader->heap, loaded, entry);
    }
    map_set_c(loader->heap, environment, "components", loaded);
    return true;
}

bool manifest_load(Heap *heap, const char *path, Value *manifest, Error *err)
{
    AUTO_BUF Buf text = {.budget = heap->budget};
    Loader loader = {heap, path, MANIFEST_MAX_BYTES};
    if (!file_read(path, 4 * MIB, &text, err))
        return error_set(err, ERR_MANIFEST, "%s", err->message);
    bool ok = json_read(heap, buf_str(&text), manifest, err) && manifest_check(*manifest, "path", err) &&
              load_environment(&loader, manifest_environment(*manifest, STR("")), err);
    Value missions = ok ? map_get(*manifest, STR("missions")) : value_null();
    for (size_t i = 0; ok && i < map_len(missions); i++)
        ok = load_environment(&loader, map_at(missions, i).value, err);
    return (ok && manifest_check(*manifest, "source", err)) ||
           error_set(err, ERR_MANIFEST, "%s: %s", path, err->message);
}
