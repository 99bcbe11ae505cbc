/* Replies that are built into the gateway, and the same for every caller. */
#pragma once

#include "gateway/exchange.h"

Route static_route_console, static_route_langgraph;
