/*
 * What a run may do. A grant is plain data without pointers or padding, so it travels in messages as it is.
 * Any bit pattern is safe to narrow by: merging can only take away.
 */
#pragma once

#include "lib/error.h"
#include "policy/catalog.h"

typedef enum {
    LIMIT_STEPS,
    LIMIT_DEPTH,
    LIMIT_ADAPTER_CALLS,
    LIMIT_TIME_MS,
    LIMIT_FRAME_BYTES,
    LIMIT_LOOP_ITERS,
    LIMIT_MEMORY_BYTES,
    LIMIT_SUBAGENT_BUDGET,
    LIMIT_NESTING, /* Workers below the first: PTC-Lisp is 1, a workflow that is its tool 2, and so on. */
    LIMIT_COUNT,
} Limit;

#define LIMIT_NONE INT64_MAX /* Zero is a limit like any other: the tightest. */

extern const char *const limit_names[LIMIT_COUNT]; /* "max_steps" and so on. */

/* The lists of names that a profile or a request's `policy` may hold. */
typedef enum {
    FORBID_ADAPTERS,
    FORBID_EFFECTS,
    FORBID_EFFECT_TIERS,
    FORBID_PRIVILEGE_TIERS,
    FORBID_COUNT,
} ForbidList;

extern const char *const forbid_list_names[FORBID_COUNT]; /* "forbidden_adapters" and so on. */

typedef struct {
    AdapterSet enabled;               /* Provided, and switched on by the operator. Checked at each call. */
    AdapterSet allowed;               /* The allowlist. Checked at each call. */
    uint64_t forbidden[FORBID_COUNT]; /* Checked at each call, and for every step before the run starts. */
    uint64_t forbids_destructive;
    int64_t limits[LIMIT_COUNT];
} Grant;

/* The grant that takes nothing away. */
Grant grant_open(void);

/* Leaves in `grant` only what `other` also gives. */
void grant_narrow(Grant *grant, const Grant *other);

/* Adds a name to a forbidden list. An unknown effect or tier fails, since a typo there would permit it. */
MUST_USE bool grant_forbid(Grant *grant, ForbidList list, Str name, Error *err);

/* Lowers a limit. A negative value fails. */
MUST_USE bool grant_limit(Grant *grant, Limit limit, int64_t value, Error *err);

/* What one step of a workflow does. The compiler works this out; it never believes what IR claims. */
typedef struct {
    Str adapter; /* Empty if the step calls none. */
    EffectTier effect;
} Use;

typedef struct {
    const char *code; /* POLICY_ADAPTER_FORBIDDEN and so on. */
    char message[128];
    const char *adapter;  /* For the error's `data`, if the rule is about an adapter. */
    const char *data_key; /* One more member of `data`, if any. */
    const char *data_value;
} Violation;

enum { VIOLATIONS_MAX = FORBID_COUNT + 1 };

/* Every rule of the forbidden lists that `use` breaks. Returns how many. */
size_t grant_violations(const Grant *grant, Use use, Violation found[VIOLATIONS_MAX]);

/* Whether the call may be made now: allowed, not forbidden, provided and enabled. Fails with ERR_ADAPTER. */
MUST_USE bool grant_admits(const Grant *grant, Use use, Error *err);
