/* The part of the configuration that turns adapters on and says where they lead. */
#pragma once

#include "supervisor/config/config.h"

/* For --enable-adapter. Fatal if we do not provide it. */
AdapterSet config_adapter_to_enable(const char *name);

/* Reads the AINL_ variables that concern adapters. `enabled` is what the flags asked for. */
void config_adapters_load(Config *config, AdapterSet enabled);
