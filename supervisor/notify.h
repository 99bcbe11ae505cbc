/* Telling systemd our state, by the protocol of sd_notify(3). Without a NOTIFY_SOCKET nothing is sent. */
#pragma once

void notify(const char *state);
