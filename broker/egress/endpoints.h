/* The URLs that the operator names, as opposed to those that a workflow does. */
#pragma once

#include "messages/settings.h"

/* Checks each of them, and adds the runner's `metrics_url` to its settings. Fatal on a mistake. */
void endpoints_prepare(const Settings *settings);
