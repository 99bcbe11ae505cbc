/* The endpoints that a worker answers. */
#pragma once

#include "gateway/run.h"

/* `role` is LISP_NONE unless `kind` is REQUEST_PTC. */
void run_route_serve(Exchange *exchange, RequestKind kind, LispRole role);

Route run_route_ptc_health;

/* A RunDone whose context is the exchange: the run's reply is the reply. */
RunDone exchange_relay_run;
