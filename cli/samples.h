/* The examples and templates that are built into the command. */
#pragma once

#include "lib/str.h"

/* `folder` is in the source tree, and ends with a slash. Fatal if there is no such file. */
Str sample_text(const char *folder, Str name);
