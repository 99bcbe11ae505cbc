/*
 * Writing a run's files. The user names them, never the reply. They are opened before the run, so that a bad
 * path cannot cost the record of effects that have already happened.
 */
#include "cli/workflow/artifacts.h"

#include "cli/fields.h"
#include "cli/output/file.h"
#include "cli/output/print.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* The file is replaced. A pipe or a terminal has nothing to cut, and says EINVAL. */
static bool write_document(FILE *file, Value list)
{
    if (file != stdout && ftruncate(fileno(file), 0) < 0 && errno != EINVAL)
        return false;
    print_json(file, list, PRINT_INDENTED);
    return true;
}

/* In one write, so that the rows of runs which share the file are never cut or mixed. */
static bool append_lines(FILE *file, Value list)
{
    if (list_len(list) == 0)
        return true;
    AUTO_FREE char *text = print_json_lines(list.items->values, list_len(list), PRINT_ONE_LINE);
    return file_write_all(fileno(file), str_from(text));
}

static const struct {
    FlagId flag;
    const char *request_field, *reply_field;
    bool (*write)(FILE *file, Value list);
} kinds[ARTIFACT_COUNT] = {
    [ARTIFACT_TRACE] = {FLAG_TRACE_OUT, "trace", "trace", write_document},
    [ARTIFACT_TRAJECTORY] = {FLAG_TRACE_JSONL, "trajectory", "trajectory", append_lines},
    [ARTIFACT_RECORDING] = {FLAG_RECORD_ADAPTERS, "record_calls", "adapter_calls", write_document},
};

/* They hold workflow data and adapters' results, so a new one is private to the user. */
static FILE *open_for_appending(const char *path, int extra_flags)
{
    if (strcmp(path, "-") == 0)
        return stdout;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | extra_flags, 0600);
    return fd < 0 ? NULL : must(fdopen(fd, "a"));
}

/* A name that we chose may be in a shared folder, where a stranger has left a link, a pipe or a file. */
static FILE *open_unnamed(const char *path)
{
    FILE *file = open_for_appending(path, O_NOFOLLOW | O_NONBLOCK);
    struct stat found;
    if (!file || (fstat(fileno(file), &found) == 0 && S_ISREG(found.st_mode) && found.st_uid == geteuid() &&
                  found.st_nlink == 1))
        return file;
    fclose(file);
    errno = EPERM;
    return NULL;
}

bool artifacts_open(Artifacts *artifacts, const Invocation *invocation, const char *trajectory, Value request,
                    Error *err)
{
    for (ArtifactId id = 0; id < ARTIFACT_COUNT; id++) {
        const char *named = flag_value(invocation, kinds[id].flag);
        if (!named && !(id == ARTIFACT_TRAJECTORY && trajectory))
            continue;
        artifacts->paths[id] = must(strdup(named ? named : trajectory));
        artifacts->files[id] = named ? open_for_appending(named, 0) : open_unnamed(trajectory);
        if (!artifacts->files[id])
            return file_fail(artifacts->paths[id], err);
        map_set_c(invocation->heap, request, kinds[id].request_field, value_bool(true));
    }
    return true;
}

bool artifacts_write(const Artifacts *artifacts, Value reply)
{
    bool all_written = true;
    for (ArtifactId id = 0; id < ARTIFACT_COUNT; id++) {
        FILE *file = artifacts->files[id];
        Value list = field(reply, kinds[id].reply_field);
        if (!file || list.type != VALUE_LIST ||
            (kinds[id].write(file, list) && fflush(file) == 0 && !ferror(file)))
            continue;
        terminal_say("cannot write %s: %s", artifacts->paths[id], strerror(errno));
        all_written = false;
    }
    return all_written;
}

void artifacts_close(Artifacts *artifacts)
{
    for (ArtifactId id = 0; id < ARTIFACT_COUNT; id++) {
        if (artifacts->files[id] && artifacts->files[id] != stdout)
            fclose(artifacts->files[id]);
        free(artifacts->paths[id]);
    }
}
