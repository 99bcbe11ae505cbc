/* Runs the one unit test that is named. SEED in the environment varies the property tests. */
#include "tests/unit/check.h"

#include <stdarg.h>
#include <stdio.h>

static unsigned short random_state[3] = {1, 2, 3};

uint64_t random_bits(void)
{
    return (uint64_t)(uint32_t)jrand48(random_state) << 32 | (uint32_t)jrand48(random_state);
}

void check_failed(const char *file, int line, const char *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: %s is false for: ", file, line, condition);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fatal("failed");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {
        {"addresses", test_addresses}, {"hosts", test_hosts},   {"grants", test_grants},
        {"firewall", test_firewall},   {"json", test_json},     {"fields", test_fields},
        {"cron", test_cron},           {"turns", test_turns},   {"documents", test_documents},
        {"channel", test_channel},     {"filter", test_filter},
    };
    int64_t seed = 0;
    if (str_to_int(str_from(getenv("SEED")), &seed))
        random_state[2] = (unsigned short)seed;
    for (size_t i = 0; argc == 2 && i < COUNT_OF(tests); i++) {
        if (strcmp(argv[1], tests[i].name) == 0) {
            tests[i].run();
            return 0;
        }
    }
    fatal("name a test");
}
