/* Holding a tool's arguments to the schema that the client was shown. */
#pragma once

#include "lib/error.h"
#include "lib/value.h"

/*
 * Understands the keywords that our schemas use. A declared member that is null is dropped, since clients
 * send that for one they leave out, and 2.0 becomes 2 where an integer is wanted. The error names the
 * argument.
 */
MUST_USE bool schema_admit(Heap *heap, Value schema, Value *arguments, Error *err);
