/* The store's tables. */
#pragma once

#include <stddef.h>

/* Step N takes a store from format N to format N + 1. A released step never changes. */
extern const char *const schema_steps[];
extern const size_t schema_step_count;
