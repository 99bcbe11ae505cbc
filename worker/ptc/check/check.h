/* Forms to nodes. Every name and tool is resolved here, so an unknown one fails before anything runs. */
#pragma once

#include "worker/ptc/read/reader.h"
#include "worker/ptc/run/node.h"

/* A function of no arguments. Collects no garbage. */
const Function *check_program(Lisp *lisp, const Form *forms);

/* The special form in row `index`, or NULL after the last. */
const Usage *special_usage(size_t index);
