/* What the unit tests share: an assertion, and seeded randomness. They use no network. */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"

#define CHECK(condition, ...)                                                                                \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, __VA_ARGS__))

PRINTF_LIKE(4, 5)
noreturn void check_failed(const char *file, int line, const char *condition, const char *format, ...);

uint64_t random_bits(void);

static inline size_t random_below(size_t bound)
{
    return random_bits() % bound;
}

void test_addresses(void), test_hosts(void), test_grants(void), test_firewall(void), test_json(void),
    test_fields(void), test_channel(void), test_cron(void), test_turns(void), test_documents(void),
    test_filter(void);
