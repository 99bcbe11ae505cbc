/* A workflow's way into its missions. Each program runs in a fresh worker that is sent that mission alone. */
#pragma once

#include "worker/ptc/lisp.h"

BuiltinRun mission_evaluate, mission_describe;
