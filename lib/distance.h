/* How near one word is to another, for suggesting what a mistyped one was meant to be. */
#pragma once

#include "lib/str.h"

enum { DISTANCE_WORD_MAX_BYTES = 40 };

/*
 * Insertions, deletions, changes and swaps of neighbours cost one each, and ASCII case nothing.
 * SIZE_MAX if that is more than `most`, or if either word is too long.
 */
size_t distance_within(Str a, Str b, size_t most);
