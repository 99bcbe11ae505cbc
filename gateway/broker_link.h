/* The gateway's socket to the broker, on which it says whose each session is. */
#pragma once

#include "gateway/run.h"

/* Takes `fd`. */
void broker_link(Gateway *gateway, int fd);

/* Each gives a socket on which calls can be made, or -1. While the broker is down, its peer has closed. */
int broker_open_for_run(Run *run);
int broker_open_for_account(Account *account, int64_t time_ms);

/* The run whose open session this is, or NULL. */
Run *broker_find_session(const Gateway *gateway, int64_t session_id);
