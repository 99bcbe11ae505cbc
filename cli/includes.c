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

typedef struct {
    char name[PATH_MAX];
    int handle; /* O_PATH, so that naming a device or a pipe does not open it. -1 if nothing has the name. */
    char handle_path[32];
} Candidate;

static void candidate_close(Candidate *candidate)
{
    close_fd(&candidate->handle);
}

static Candidate candidate_find(Value name)
{
    Candidate candidate = {.handle = -1};
    if (str_to_c(value_str(name), candidate.name, sizeof candidate.name))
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

static bool gather_one(Heap *heap, const char *workflow_path, Value names, Value modules, Error *err)
{
    for (size_t i = 0; i < list_len(names) && !map_find(modules, value_str(list_at(names, i))); i++) {
        CLEANUP(candidate_close) Candidate candidate = candidate_find(list_at(names, i));
        if (candidate.handle < 0 || objection(&candidate, workflow_path))
            continue;
        AUTO_CLOSE int fd = open(candidate.handle_path, O_RDONLY | O_CLOEXEC);
        Value source = value_null();
        if (!input_read_fd(heap, fd, candidate.name, &source, err))
            return false;
        map_set_c(heap, modules, candidate.name, source);
        break;
    }
    return true;
}

bool includes_gather(Heap *heap, const char *workflow_path, Value diagnostics, Value modules, Error *err)
{
    for (size_t i = 0; i < list_len(diagnostics); i++)
        if (!gather_one(heap, workflow_path, candidates_in(list_at(diagnostics, i)), modules, err))
            return false;
    return true;
}

void includes_explain(const char *workflow_path, Value diagnostics)
{
    for (size_t i = 0; i < list_len(diagnostics); i++) {
        Value names = candidates_in(list_at(diagnostics, i));
        for (size_t j = 0; j < list_len(names); j++) {
            CLEANUP(candidate_close) Candidate candidate = candidate_find(list_at(names, j));
            const char *reason = candidate.handle < 0 ? NULL : objection(&candidate, workflow_path);
            if (reason)
                terminal_say("%s cannot be included: %s", candidate.name, reason);
        }
    }
}
