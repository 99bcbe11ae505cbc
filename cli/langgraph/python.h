/* The Python modules that `ainl langgraph` writes. `server` is the address that they use by default. */
#pragma once

#include "lib/value.h"

/* `calls` is a list of `{id, lisp, signature}`. */
Value python_bridge(Heap *heap, const char *server, Value calls);

/* `request` is for POST /run, and holds nothing that JSON cannot. */
Value python_workflow(Heap *heap, const char *server, Value request);
