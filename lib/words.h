/* Short sets of names, written as one string with single spaces between them. */
#pragma once

#include "lib/str.h"

bool text_among(Str word, const char *words);
bool text_among_nocase(Str word, const char *words);
