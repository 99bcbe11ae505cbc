/* Telling systemd our state, by the protocol of sd_notify(3). Without a NOTIFY_SOCKET nothing is sent. */
#pragma once

#include "messages/channel.h"

void notify(const char *state);

/* Keeps showing that `loop` is alive, as often as WatchdogSec= asks. */
void notify_watchdog(struct event_base *loop);
