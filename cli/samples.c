/* Finding a built-in file. Its name is ours, never a user's. */
#include "cli/samples.h"

#include "lib/embedded.h"
#include "lib/error.h"

extern const EmbeddedFile embedded_samples[];

Str sample_text(const char *folder, Str name)
{
    for (const EmbeddedFile *file = embedded_samples; file->path; file++)
        if (str_starts(str_from(file->path), folder) && str_is(name, file->path + strlen(folder)))
            return file->contents;
    fatal("this build has no sample %.*s", STR_ARG(name));
}
