/* The forms that are one token. These fail with FAULT_PARSE at `lisp->at`. */
#pragma once

#include "worker/ptc/lisp.h"

/* A number, keyword, character, nil, true or false. Vacant if `token`, which is not empty, is a symbol. */
Term atom_read(Lisp *lisp, Str token);

/* `body` is what stands between the quotes. */
Term atom_read_string(Lisp *lisp, Str body);
