/* Which layers of confinement this machine and this user can have. */
#pragma once

#include "supervisor/config/config.h"

/* Offsets from first_uid, after one for each Role. */
enum { UID_OF_COMMAND = ROLE_COUNT, UID_OF_HELPER, UID_COUNT };

/*
 * Tries each layer in a short-lived child, and returns the set of those that worked. Fatal if there are
 * tenants, and one is missing that the operator has not waived.
 */
unsigned layers_probe(const Config *config);

/* Logs a warning for each layer that is missing. */
void layers_log_missing(unsigned layers);

/* For --check. */
void layers_print(unsigned layers);
