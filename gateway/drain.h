/* Stopping without dropping a request. */
#pragma once

#include "gateway/gateway.h"

/* Accepts no more connections and claims no more jobs. Tells the supervisor when nothing is in flight. */
void drain_begin(Gateway *gateway);
