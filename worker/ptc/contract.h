/* Checking a term against a signature's type. */
#pragma once

#include "worker/ptc/lisp.h"
#include "worker/signature.h"

MUST_USE bool contract_fits(Lisp *lisp, const Shape *shape, Term term);

/* Fails with `kind` unless `term` fits. `subject` begins each path in the message: "return.2.email". */
void contract_check(Lisp *lisp, FaultKind kind, const char *subject, const Shape *shape, Term term);
