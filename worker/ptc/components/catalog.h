/* What a program can learn of the attached components. Nothing here looks at a library or a file. */
#pragma once

#include "worker/ptc/components/environment.h"

BuiltinRun catalog_components, catalog_component;

/* These compile what they describe, and so may collect garbage. */

/* NULL if `ref` is unknown or private. */
const Compiled *catalog_export(Lisp *lisp, Str ref);

/* Appends the defining form of an export, or of a private function that one reaches. False if it is neither.
 */
MUST_USE bool catalog_write_source(Lisp *lisp, Buf *out, Str ref);

/* Adds to the held set the exports of `space`, or of all if that is empty, whose ref or doc has `word`. */
void catalog_search(Lisp *lisp, Str space, const char *word, Term *refs);

void catalog_write_doc(Lisp *lisp, Buf *out, const Compiled *export);
Term catalog_describe(Lisp *lisp, const Compiled *export);

/* "sha256:" and the digest. */
Term catalog_qualified_hash(Lisp *lisp, Str hex);
