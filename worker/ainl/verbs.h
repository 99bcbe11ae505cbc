/* The verbs that AINL knows for each adapter, provided here or not, and what they touch. */
#pragma once

#include "worker/ainl/ops.h"
#include "worker/ainl/suggest.h"

typedef struct {
    bool known; /* Strict mode admits it. */
    EffectTier effect;
    EffectKind kind;
} VerbInfo;

/* The verb may be in any case. An unknown one is taken to write. */
VerbInfo verb_info(Str adapter, Str verb);

/* Offers the adapter's verbs; or, if there is no such adapter, the names of those there are. */
bool verbs_offer(Str adapter, Nearest *verbs, Nearest *adapters);
