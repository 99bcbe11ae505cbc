/*
 * Finding included files. Their names come from the workflow, by way of the service, and neither is trusted
 * with the user's other files. So a file is judged after it is opened, by where the kernel says that it lies.
 */
#include "cli/workflow/includes.h"

#include "cli/fields.h"
#include "cli/input.h"
#include "cli/output/terminal.h"
#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { FILES_MAX = 1000 };

typedef struct {
    Heap *heap;
    Reach reach;
    Value modules, absent; /* Both are keyed by name. */
    Error *err;
} Gatherer;

typedef struct {
    char name[PATH_MAX];
    int handle; /* O_PATH, so that naming a device or a pipe does not open it. -1 if nothing has the name. */
    char handle_path[32];
    bool is_absent;
} Candidate;

static void candidate_close(Candidate *candidate)
{
    close_fd(&candidate->handle);
}

static Candidate candidate_find(Reach reach, Str name)
{
    Candidate candidate = {.handle = -1};
    if (str_to_c(name, candidate.name, sizeof candidate.name)) {
        candidate.handle = reach.root ? root_open_path(reach.root, candidate.name, O_PATH)
                                      : open(candidate.name, O_PATH | O_CLOEXEC);
        candidate.is_absent = candidate.handle < 0 && (errno == ENOENT || errno == ENOTDIR);
    }
    snprintf(candidate.handle_path, sizeof candidate.handle_path, "/proc/self/fd/%d", candidate.handle);
    return candidate;
}

static bool lies_beneath(const char *real_path, const char *folder)
{
    AUTO_FREE char *root = realpath(folder, NULL);
    return root && str_starts(str_from(real_path), root) &&
           (strcmp(root, "/") == 0 || real_path[strlen(root)] == '/');
}

static bool is_in_reach(const char *real_path, const char *workflow_path)
{
    AUTO_FREE char *workflow = must(strdup(workflow_path));
    return lies_beneath(real_path, dirname(workflow)) || lies_beneath(real_path, ".");
}

/* For a file that does not exist. The service must not learn which names exist elsewhere on the machine. */
static bool would_be_in_reach(const char *name, Reach reach)
{
    if (reach.root)
        return true; /* A lookup that would leave it has failed in another way. */
    AUTO_FREE char *copy = must(strdup(name));
    char *folder = dirname(copy);
    while (access(folder, F_OK) < 0 && strcmp(folder, ".") != 0 && strcmp(folder, "/") != 0)
        folder = dirname(folder);
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    AUTO_FREE char *inside = real_folder ? text_format("%s/", real_folder) : NULL;
    return inside && is_in_reach(inside, reach.workflow_path);
}

/* Why the file may not be sent, or NULL if it may. */
static const char *objection(const Candidate *candidate, Reach reach)
{
    AUTO_FREE char *real_path = realpath(candidate->handle_path, NULL);
    struct stat file;
    if (!real_path || fstat(candidate->handle, &file) < 0 || !S_ISREG(file.st_mode))
        return "it is not a regular file";
    if (!str_ends(str_from(real_path), ".ainl") && !str_ends(str_from(real_path), ".lang"))
        return "it is not an .ainl or .lang file";
    if (!reach.root && !is_in_reach(real_path, reach.workflow_path))
        return "it lies outside the workflow's folder and the working directory";
    return NULL;
}

static Value candidates_in(Value diagnostic)
{
    bool missing = str_is(field_text(diagnostic, "code"), "AINL_INCLUDE_NOT_FOUND");
    return missing ? field(diagnostic, "include_candidates") : value_null();
}

static bool add_module(const Gatherer *gatherer, const Candidate *candidate)
{
    if (map_len(gatherer->modules) == FILES_MAX)
        return error_set(gatherer->err, ERR_INPUT_TOO_LARGE, "the workflow includes more than %d files",
                         FILES_MAX);
    AUTO_CLOSE int fd = open(candidate->handle_path, O_RDONLY | O_CLOEXEC);
    Value source = value_null();
    if (!input_read_fd(gatherer->heap, fd, candidate->name, &source, gatherer->err) ||
        !input_check_line_ends(value_str(source), candidate->name, gatherer->err))
        return false;
    map_set_c(gatherer->heap, gatherer->modules, candidate->name, source);
    return true;
}

/* A file that may not be sent ends the search too, so that no stored or built-in module takes its place. */
static bool offer_first(const Gatherer *gatherer, Value names)
{
    for (size_t i = 0; i < list_len(names) && !map_find(gatherer->modules, value_str(list_at(names, i)));
         i++) {
        CLEANUP(candidate_close)
        Candidate candidate = candidate_find(gatherer->reach, value_str(list_at(names, i)));
        if (!candidate.is_absent || !would_be_in_reach(candidate.name, gatherer->reach))
            return candidate.handle < 0 || objection(&candidate, gatherer->reach) ||
                   add_module(gatherer, &candidate);
        map_set_c(gatherer->heap, gatherer->absent, candidate.name, value_null());
    }
    return true;
}

void includes_begin(Heap *heap, Value body)
{
    field_object(heap, body, "modules");
    map_set_c(heap, body, "absent_modules", value_list(heap, 0));
}

size_t includes_count(Value body)
{
    return map_len(field(body, "modules")) + list_len(field(body, "absent_modules"));
}

bool includes_gather(Heap *heap, Reach reach, Value diagnostics, Value body, Error *err)
{
    Gatherer gatherer = {heap, reach, field(body, "modules"), value_map(heap, 0), err};
    Value known = field(body, "absent_modules");
    for (size_t i = 0; i < list_len(known); i++)
        map_set(heap, gatherer.absent, list_at(known, i), value_null());
    for (size_t i = 0; i < list_len(diagnostics); i++)
        if (!offer_first(&gatherer, candidates_in(list_at(diagnostics, i))))
            return false;
    for (size_t i = list_len(known); i < map_len(gatherer.absent); i++)
        field_append(heap, body, "absent_modules", value_str(map_at(gatherer.absent, i).key));
    return true;
}

void includes_explain(Reach reach, Value diagnostics)
{
    for (size_t i = 0; i < list_len(diagnostics); i++) {
        Value names = candidates_in(list_at(diagnostics, i));
        for (size_t j = 0; j < list_len(names); j++) {
            CLEANUP(candidate_close)
            Candidate candidate = candidate_find(reach, value_str(list_at(names, j)));
            const char *reason = candidate.handle < 0 ? NULL : objection(&candidate, reach);
            if (reason)
                terminal_say("%s cannot be included: %s", candidate.name, reason);
        }
    }
}
