/* Manifests and components as files, for the supervisor and `ainl`. Each error names the file. */
#pragma once

#include "lib/manifest.h"

/* The checked manifest as a request carries it: with each component's `source` in place of its `path`. */
MUST_USE bool manifest_load(Heap *heap, const char *path, Value *manifest, Error *err);

/* The exact bytes of the UTF-8 file `name`, which must lie beneath the folder of the file `beside`. */
MUST_USE bool manifest_read_beneath(Heap *heap, const char *beside, Str name, size_t max_bytes, Value *source,
                                    Error *err);

/* Fails unless `source` is UTF-8 with line ends that the reader knows. */
MUST_USE bool manifest_check_text(Str source, const char *name, Error *err);
