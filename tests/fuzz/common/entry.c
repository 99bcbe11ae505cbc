/* libFuzzer's way into a target. Its own limits count wall time; these count CPU time, whatever the load. */
#include "tests/fuzz/common/fuzz.h"

#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { INPUT_MAX_CPU_SECONDS = 4 };

void fuzz_fail(const char *claim, const char *file, int line)
{
    AUTO_FREE char *summary = NULL;
    if (asprintf(&summary, "%s:%d: required %s", file, line, claim) > 0)
        __sanitizer_report_error_summary(summary); /* It reaches the log while stderr is closed. */
    abort();
}

static void on_slow_input(int signal_number)
{
    (void)signal_number;
    __sanitizer_report_error_summary("slow input: some work is charged to no budget"); /* NOLINT */
    abort();
}

/* On this one, libFuzzer prints its totals and exits with 0. */
static void on_cpu_limit(int signal_number)
{
    (void)signal_number;
    raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    signal(SIGPROF, on_slow_input);
    signal(SIGXCPU, on_cpu_limit);
    signal(SIGPIPE, SIG_IGN);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = INPUT_MAX_CPU_SECONDS}, NULL);
    fuzz_one((Str){(const char *)bytes, len});
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
