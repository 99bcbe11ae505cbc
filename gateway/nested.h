/* Runs that the broker asks for on behalf of another: PTC-Lisp, and stored workflows that are its tools. */
#pragma once

#include "gateway/gateway.h"

/* The handler for MSG_NESTED. */
bool nested_on_request(void *gateway, Message *message);
