/* POST /ptc/run, and the embedded ptc_runner: one PTC-Lisp request from its bytes to its reply. */
#pragma once

#include "worker/host.h"

noreturn void ptc_serve(Host *host, Buf *body);
