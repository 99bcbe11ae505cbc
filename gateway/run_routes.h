/* The endpoints that a worker answers. */
#pragma once

#include "gateway/routes.h"
#include "gateway/run.h"

Route run_route_run, run_route_validate, run_route_compile, run_route_audit, run_route_capabilities,
    run_route_ptc, run_route_ptc_health, run_route_ptc_inspect, run_route_ptc_analysis;

/* A RunDone whose context is the exchange: the run's reply is the reply. */
RunDone exchange_relay_run;
