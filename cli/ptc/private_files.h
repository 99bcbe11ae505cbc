/* New files that only their owner can read. None replaces a file or follows a link, or is left half made. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

/* `folder` is a descriptor, or AT_FDCWD. */
MUST_USE bool private_file_write(int folder, const char *name, Str contents, Error *err);
MUST_USE bool private_file_write_json(int folder, const char *name, Value contents, Error *err);
