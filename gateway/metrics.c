/* Counting for /metrics. Runs in the gateway. Error codes come from workers, checked to be capitals and `_`.
 */
#include "gateway/metrics.h"

#include "gateway/gateway.h"

#include <stdio.h>

const char *const kill_cause_names[KILL_CAUSE_COUNT] = {
    [KILL_SECCOMP] = "seccomp",   [KILL_MEMORY] = "memory",   [KILL_HOST_MEMORY] = "host_memory",
    [KILL_DEADLINE] = "deadline", [KILL_STOPPED] = "stopped", [KILL_PROTOCOL] = "protocol",
    [KILL_LOST] = "lost",
};

/* No tenant's name starts with `_`. */
static Series *series_named(Metrics *metrics, const char *tenant)
{
    size_t index = 0;
    while (index < SERIES_MAX - 1 && metrics->series[index] &&
           strcmp(metrics->series[index]->tenant, tenant) != 0)
        index++;
    if (!metrics->series[index]) {
        metrics->series[index] = must(calloc(1, sizeof(Series)));
        snprintf(metrics->series[index]->tenant, NAME_SIZE, "%s", index < SERIES_MAX - 1 ? tenant : "_other");
    }
    return metrics->series[index];
}

Series *metrics_series(Account *account)
{
    if (!account->series)
        account->series = series_named(&account->gateway->metrics, account->tenant->name);
    return account->series;
}

void metrics_count_error(Metrics *metrics, Series *series, Str code)
{
    size_t index = 0;
    while (index < metrics->code_count && index < CODES_MAX - 1 && !str_is(code, metrics->codes[index]))
        index++;
    if (index == metrics->code_count) {
        code = index < CODES_MAX - 1 ? code : STR("other"); /* No worker can send this one. */
        snprintf(metrics->codes[metrics->code_count++], CODE_SIZE, "%.*s", STR_ARG(code));
    }
    series->errors[index]++;
}

void metrics_count_run(Account *account, int64_t duration_us, bool failed, Str code)
{
    Series *series = metrics_series(account);
    histogram_observe(&series->runs, duration_us);
    series->failures += failed;
    if (code.len)
        metrics_count_error(&account->gateway->metrics, series, code);
}

bool metrics_count_calls(Account *account, Str tallies)
{
    Series *series = metrics_series(account);
    for (CallTally tally; tallies.len >= sizeof tally; tallies = str_skip(tallies, sizeof tally)) {
        memcpy(&tally, tallies.ptr, sizeof tally);
        if (tally.adapter >= ADAPTER_PROVIDED_COUNT)
            return false;
        series->calls[tally.adapter] += tally.durations.count;
        series->denials[tally.adapter] += tally.denials;
        histogram_add(&account->gateway->metrics.call_durations[tally.adapter], &tally.durations);
    }
    return tallies.len == 0;
}
