/* What the gateway does once a second: schedules, expiry, usage, and jobs that had to wait. */
#pragma once

#include "gateway/gateway.h"

void ticker_start(Gateway *gateway);
