/*
 * Finding included files. Their names come from the workflow, by way of the service, and neither is trusted
 * with the user's other files. So a file is judged after it is opened, by where the kernel says that it lies.
 */
#include "cli/includes.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "lib/files.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { FILES_MAX = 1000 };

typedef struct {
    Heap *heap;
    const char *workflow_path;
    Value modules;
    Error *err;
} Gatherer;

typedef struct {
    char name[PATH_MAX];
    int handle; /* O_PATH, so that naming a device or a pipe does not open it. -1 if nothing has the name. */
    char handle_path[32];
} Candidate;

static void candidate_close(Candidate *candidate)
{
    close_fd(&candidate->handle);
}

static Candidate candidate_find(Str name)
{
    Candidate candidate = {.handle = -1};
    if (str_to_c(name, candidate.name, sizeof candidate.name))
        candidate.handle = open(candidate.name, O_PATH | O_CLOEXEC);
    snprintf(candidate.handle_path, sizeof candidate.handle_path, "/proc/self/fd/%d", candidate.handle);
    return candidate;
}

static bool lies_beneath(const char *real_path, const char *folder)
{
    AUTO_FREE char *root = realpath(folder, NULL);
    return root && str_starts(str_from(real_path), root) &&
           (strcmp(root, "/") == 0 || real_path[strlen(root)] == '/');
}

/* Why the file may not be sent, or NULL if it may. */
static const char *objection(const Candidate *candidate, const char *workflow_path)
{
    AUTO_FREE char *real_path = realpath(candidate->handle_path, NULL);
    AUTO_FREE char *workflow = must(strdup(workflow_path));
    struct stat file;
    if (!real_path || fstat(candidate->handle, &file) < 0 || !S_ISREG(file.st_mode))
        return "it is not a regular file";
    if (!str_ends(str_from(real_path), ".ainl") && !str_ends(str_from(real_path), ".lang"))
        return "it is not an .ainl or .lang file";
    if (!lies_beneath(real_path, dirname(workflow)) && !lies_beneath(real_path, "."))
        return "it lies outside the workflow's folder and the working directory";
    return NULL;
}

static Value candidates_in(Value diagnostic)
{
    bool missing = str_is(field_text(diagnostic, "code"), "AINL_INCLUDE_NOT_FOUND");
    return missing ? field(diagnostic, "include_candidates") : value_null();
}

/* Adds the file, unless it is absent or may not be sent. */
static bool offer(const Gatherer *gatherer, Str name)
{
    CLEANUP(candidate_close) Candidate candidate = candidate_find(name);
    if (candidate.handle < 0 || map_find(gatherer->modules, name) ||
        objection(&candidate, gatherer->workflow_path))
        return true;
    if (map_len(gatherer->modules) == FILES_MAX)
        return error_set(gatherer->err, ERR_INPUT_TOO_LARGE, "the workflow includes more than %d files",
                         FILES_MAX);
    AUTO_CLOSE int fd = open(candidate.handle_path, O_RDONLY | O_CLOEXEC);
    Value source = value_null();
    if (!input_read_fd(gatherer->heap, fd, candidate.name, &source, gatherer->err) ||
        !input_check_line_ends(value_str(source), candidate.name, gatherer->err))
        return false;
    map_set_c(gatherer->heap, gatherer->modules, candidate.name, source);
    return true;
}

static bool offer_first(const Gatherer *gatherer, Value names)
{
    for (size_t i = 0; i < list_len(names); i++) {
        Str name = value_str(list_at(names, i));
        if (!offer(gatherer, name))
            return false;
        if (map_find(gatherer->modules, name))
            break;
    }
    return true;
}

/* The keys of the result, each empty or with its final slash. */
static Value folders_of_modules(const Gatherer *gatherer)
{
    Value folders = value_map(gatherer->heap, 1);
    map_set_c(gatherer->heap, folders, "", value_null());
    for (size_t i = 0; i < map_len(gatherer->modules); i++) {
        Str path = value_str(map_at(gatherer->modules, i).key);
        const char *slash = memrchr(path.ptr, '/', path.len);
        Str folder = str_slice(path, 0, slash ? (size_t)(slash + 1 - path.ptr) : 0);
        map_set(gatherer->heap, folders, value_string(gatherer->heap, folder), value_null());
    }
    return folders;
}

static bool offer_in(const Gatherer *gatherer, Str folder, Str name)
{
    AUTO_FREE char *path = text_format("%.*s%.*s", (int)folder.len, folder.ptr, (int)name.len, name.ptr);
    return offer(gatherer, str_from(path));
}

/*
 * The service takes the first candidate that it has been sent. Once it has `util.ainl` or
 * `modules/util.ainl`, it never asks for the `util.ainl` beside a module in `lib/`, which ought to win there.
 * So that one goes unasked.
 */
static bool offer_namesakes(const Gatherer *gatherer)
{
    Value folders = folders_of_modules(gatherer);
    for (size_t i = 0, count = map_len(gatherer->modules); i < count; i++) {
        Str name = value_str(map_at(gatherer->modules, i).key);
        Str short_name = str_skip(name, str_starts(name, "modules/") ? strlen("modules/") : 0);
        for (size_t j = 0; j < map_len(folders); j++) {
            Str folder = value_str(map_at(folders, j).key);
            if (!offer_in(gatherer, folder, name) || !offer_in(gatherer, folder, short_name))
                return false;
        }
    }
    return true;
}

bool includes_gather(Heap *heap, const char *workflow_path, Value diagnostics, Value modules, Error *err)
{
    Gatherer gatherer = {heap, workflow_path, modules, err};
    size_t known = map_len(modules);
    for (size_t i = 0; i < list_len(diagnostics); i++)
        if (!offer_first(&gatherer, candidates_in(list_at(diagnostics, i))))
            return false;
    return map_len(modules) == known || offer_namesakes(&gatherer);
}

void includes_explain(const char *workflow_path, Value diagnostics)
{
    for (size_t i = 0; i < list_len(diagnostics); i++) {
        Value names = candidates_in(list_at(diagnostics, i));
        for (size_t j = 0; j < list_len(names); j++) {
            CLEANUP(candidate_close) Candidate candidate = candidate_find(value_str(list_at(names, j)));
            const char *reason = candidate.handle < 0 ? NULL : objection(&candidate, workflow_path);
            if (reason)
                terminal_say("%s cannot be included: %s", candidate.name, reason);
        }
    }
}
