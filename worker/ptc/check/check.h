/* Forms to nodes. Every name and tool is resolved here, so an unknown one fails before anything runs. */
#pragma once

#include "worker/ptc/read/reader.h"
#include "worker/ptc/run/node.h"

struct Compiled;

/* A function of no arguments: a program, or the initialiser of `constant`. Collects no garbage. */
const Function *check_program(Lisp *lisp, const Form *forms, struct Compiled *constant);

/* The special form in row `index`, or NULL after the last. */
const Usage *special_usage(size_t index);
