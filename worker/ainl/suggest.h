/* Finding the known word that a mistyped one is nearest to. Start with `(Nearest){.word = mistyped}`. */
#pragma once

#include "worker/ainl/diagnostic.h"

typedef struct {
    Str word;
    Str best; /* Empty while nothing is near enough. */
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, Str candidate);
void nearest_offer_words(Nearest *nearest, const char *words); /* Separated by single spaces. */
void nearest_offer_keys(Nearest *nearest, Value map,
                        Budget *budget); /* Of a huge map, only the first ones. */

/* Adds "did you mean `PREFIXbest`?" if there is a best, and says whether there was. */
bool nearest_suggest(const Nearest *nearest, const char *prefix, Diagnostics *all, Diagnostic *diagnostic);

/* "true" for `True`, "null" for `None` and so on. NULL for a word that is no other language's literal. */
const char *literal_meant_by(Str word);
