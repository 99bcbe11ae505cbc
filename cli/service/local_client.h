/* The client of the private supervisor. */
#pragma once

#include "cli/service/http.h"

/* As client_send, to the socket whose handle local_process_start gave. */
MUST_USE bool local_client_send(int handle, Request request, Response *response, Error *err);
