/* What every fuzz target shares. A target defines fuzz_one and fuzz_vocabulary; libFuzzer supplies main. */
#pragma once

#include "lib/error.h"
#include "lib/str.h"

/* Tries one input. A finding is a sanitizer's report, a broken REQUIRE, or seconds of CPU time. */
void fuzz_one(Str input);

/* Inputs are text, so that findings can be read. This character divides one into parts. */
enum { PART_END = '\f' };

noreturn void fuzz_fail(const char *claim, const char *file, int line);
#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(#claim, __FILE__, __LINE__))

typedef struct {
    const char *prefix, *name;
    size_t min_args, max_args;
} Callable;

/* What the mutator puts in place of a word, a string or a bracketed group. */
typedef struct {
    const char *const *values; /* Ends with NULL. Where there are none, it takes awkward JSON. */
    /* Optional. False after the last. A call is written `(name a b)` in both of our languages. */
    bool (*callable_at)(size_t index, Callable *callable);
} Vocabulary;

extern const Vocabulary fuzz_vocabulary;
