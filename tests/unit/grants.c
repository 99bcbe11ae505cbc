/* Merging never widens a grant, whatever bits a compromised worker sends to narrow it by. */
#include "policy/grant.h"
#include "tests/unit/check.h"

static uint64_t sparse_bits(int draws)
{
    return draws ? random_bits() & sparse_bits(draws - 1) : UINT64_MAX;
}

/* Mostly permissive, so that both verdicts are common. */
static Grant random_grant(void)
{
    Grant grant = {
        .enabled = ~sparse_bits(3), .allowed = ~sparse_bits(3), .forbids_destructive = random_below(8) == 0};
    for (size_t i = 0; i < FORBID_COUNT; i++)
        grant.forbidden[i] = sparse_bits(4);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        grant.limits[i] = (int64_t)random_bits() >> random_below(64);
    return grant;
}

void test_grants(void)
{
    int admitted = 0;
    for (int round = 0; round < 20000; round++) {
        Grant first = random_grant();
        Grant server = grant_open();
        grant_narrow(&server, &first);
        Grant request = random_grant();
        Grant merged = server;
        grant_narrow(&merged, &request);

        Use use = {str_from(catalog_at((AdapterId)random_below(ADAPTER_PROVIDED_COUNT))->name),
                   (EffectTier)random_below(EFFECT_COUNT)};
        Error err;
        bool both = grant_admits(&server, use, &err) && grant_admits(&request, use, &err);
        CHECK(grant_admits(&merged, use, &err) == both, "round %d", round);
        admitted += both;
        for (size_t i = 0; i < LIMIT_COUNT; i++)
            CHECK(merged.limits[i] >= 0 && merged.limits[i] <= server.limits[i], "round %d", round);
    }
    CHECK(admitted > 2000 && admitted < 18000, "%d admitted", admitted);
}
