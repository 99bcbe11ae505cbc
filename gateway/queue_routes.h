/* The tenant's queues over HTTP, for producers and consumers outside any workflow. */
#pragma once

#include "gateway/exchange.h"

Route queue_route_put, queue_route_get, queue_route_ack, queue_route_len;
