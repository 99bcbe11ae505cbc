/* Writing metrics. Runs in the gateway. No label's value needs escaping: each is a checked name or ours. */
#include "gateway/metrics_formats.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>

static const char *code_name(const Metrics *metrics, size_t index)
{
    return metrics->codes[index];
}

static const char *adapter_name(const Metrics *metrics, size_t index)
{
    (void)metrics;
    return catalog_at((AdapterId)index)->name;
}

static const char *cause_name(const Metrics *metrics, size_t index)
{
    (void)metrics;
    return kill_cause_names[index];
}

#define MEMBER(name) offsetof(Series, name), sizeof(((Series *)0)->name)

/* A member of each Series. An array has a second label, and shows only the counts that are not zero. */
static const struct Family {
    const char *name, *type, *help;
    size_t offset, bytes;
    const char *label;
    const char *(*label_value)(const Metrics *metrics, size_t index);
} families[] = {
    {"ainl_runs_total", "counter", "Runs that have ended.", MEMBER(runs.count), NULL, NULL},
    {"ainl_run_failures_total", "counter", "Runs that failed or were refused.", MEMBER(failures), NULL, NULL},
    {"ainl_errors_total", "counter", "Failed runs and refused requests.", MEMBER(errors), "code", code_name},
    {"ainl_worker_kills_total", "counter", "Workers that were killed.", MEMBER(kills), "cause", cause_name},
    {"ainl_adapter_calls_total", "counter", "Calls that reached the broker.", MEMBER(calls), "adapter",
     adapter_name},
    {"ainl_adapter_denials_total", "counter", "Calls that the broker denied.", MEMBER(denials), "adapter",
     adapter_name},
    {"ainl_runs_running", "gauge", "Runs that have a worker.", MEMBER(running), NULL, NULL},
    {"ainl_runs_waiting", "gauge", "Runs that wait for a worker.", MEMBER(waiting), NULL, NULL},
    {"ainl_jobs_queued", "gauge", "Jobs that wait in the store.", MEMBER(queued_jobs), NULL, NULL},
};

static void write_heading(Buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_samples(Buf *out, const Metrics *metrics, const struct Family *family, const Series *series)
{
    const uint64_t *values = (const uint64_t *)((const char *)series + family->offset);
    if (!family->label)
        buf_printf(out, "%s{tenant=\"%s\"} %" PRIu64 "\n", family->name, series->tenant, values[0]);
    for (size_t i = 0; family->label && i < family->bytes / sizeof *values; i++)
        if (values[i])
            buf_printf(out, "%s{tenant=\"%s\",%s=\"%s\"} %" PRIu64 "\n", family->name, series->tenant,
                       family->label, family->label_value(metrics, i), values[i]);
}

static void write_histogram(Buf *out, const char *name, const char *label, const char *value,
                            const Histogram *histogram)
{
    uint64_t so_far = 0;
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++) {
        so_far += histogram->buckets[i];
        buf_printf(out, "%s_bucket{%s=\"%s\",le=\"%g\"} %" PRIu64 "\n", name, label, value,
                   (double)histogram_bounds_us[i] / 1e6, so_far);
    }
    buf_printf(out, "%s_bucket{%s=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, label, value, histogram->count);
    buf_printf(out, "%s_sum{%s=\"%s\"} %.6f\n", name, label, value, (double)histogram->sum_us / 1e6);
    buf_printf(out, "%s_count{%s=\"%s\"} %" PRIu64 "\n", name, label, value, histogram->count);
}

static void write_durations(Buf *out, const Metrics *metrics)
{
    static const char runs[] = "ainl_run_duration_seconds";
    static const char calls[] = "ainl_adapter_call_duration_seconds";
    static const char cpu[] = "ainl_worker_cpu_seconds_total";
    write_heading(out, runs, "histogram", "From a run's start in a worker to its reply.");
    for (Series *const *series = metrics->series; *series; series++)
        write_histogram(out, runs, "tenant", (*series)->tenant, &(*series)->runs);
    write_heading(out, calls, "histogram", "From a call's arrival at the broker to its result.");
    for (size_t id = 0; id < ADAPTER_PROVIDED_COUNT; id++)
        if (metrics->call_durations[id].count)
            write_histogram(out, calls, "adapter", adapter_name(metrics, id), &metrics->call_durations[id]);
    write_heading(out, cpu, "counter", "Processor time of workers that have ended.");
    for (Series *const *series = metrics->series; *series; series++)
        buf_printf(out, "%s{tenant=\"%s\"} %.6f\n", cpu, (*series)->tenant, (double)(*series)->cpu_us / 1e6);
}

void metrics_write_text(Buf *out, const Gateway *gateway, bool is_ready)
{
    const Metrics *metrics = &gateway->metrics;
    for (const struct Family *family = families; family < families + COUNT_OF(families); family++) {
        write_heading(out, family->name, family->type, family->help);
        for (Series *const *series = metrics->series; *series; series++)
            write_samples(out, metrics, family, *series);
        if (family->label)
            write_samples(out, metrics, family, &metrics->strangers);
    }
    write_durations(out, metrics);
    write_heading(out, "ainl_ready", "gauge", "Whether a run could be served.");
    buf_printf(out, "ainl_ready %d\n", is_ready);
    write_heading(out, "ainl_tenants", "gauge", "Tenants in the configuration.");
    buf_printf(out, "ainl_tenants %zu\n", gateway->settings.tenant_count);
}

static Series sum_of_tenants(const Metrics *metrics)
{
    Series sum = {0};
    for (Series *const *series = metrics->series; *series; series++) {
        histogram_add(&sum.runs, &(*series)->runs);
        sum.failures += (*series)->failures;
        sum.waiting += (*series)->waiting + (*series)->queued_jobs;
        for (size_t id = 0; id < ADAPTER_PROVIDED_COUNT; id++)
            sum.denials[id] += (*series)->denials[id];
    }
    return sum;
}

static void set_rounded(json_object *object, const char *key, double value)
{
    AUTO_BUF Buf text = {0};
    buf_printf(&text, "%.3f%c", value, '\0');
    document_set(object, key, json_object_new_double_s(value, must(text.ptr)));
}

static void set_adapters(json_object *reply, const Metrics *metrics, const Series *sum)
{
    json_object *counts = document_set(reply, "adapter_counts", document_new());
    json_object *durations = document_set(reply, "adapter_p95_duration_ms", document_new());
    json_object *blocks = document_set(reply, "adapter_capability_blocks_by_adapter", document_new());
    uint64_t calls = 0;
    uint64_t denials = 0;
    for (size_t id = 0; id < ADAPTER_PROVIDED_COUNT; id++) {
        const Histogram *histogram = &metrics->call_durations[id];
        if (histogram->count == 0)
            continue;
        calls += histogram->count;
        denials += sum->denials[id];
        document_set_int(counts, adapter_name(metrics, id), (int64_t)histogram->count);
        set_rounded(durations, adapter_name(metrics, id), histogram_quantile_us(histogram, 0.95) / 1000);
        if (sum->denials[id])
            document_set_int(blocks, adapter_name(metrics, id), (int64_t)sum->denials[id]);
    }
    document_set_int(reply, "adapter_calls_total", (int64_t)calls);
    document_set_int(reply, "adapter_capability_blocks_total", (int64_t)denials);
}

json_object *metrics_as_json(const Metrics *metrics)
{
    Series sum = sum_of_tenants(metrics);
    double uptime_s = fmax((double)(now_ms() - metrics->started_ms), 1) / 1000;
    json_object *reply = document_new();
    document_set_int(reply, "runs_total", (int64_t)sum.runs.count);
    document_set_int(reply, "failures_total", (int64_t)sum.failures);
    set_rounded(reply, "runs_per_sec_est", (double)sum.runs.count / uptime_s);
    set_rounded(reply, "p95_duration_ms", histogram_quantile_us(&sum.runs, 0.95) / 1000);
    document_set_int(reply, "compile_cache_hits", 0); /* There is no cache: each run compiles. */
    document_set_int(reply, "compile_cache_misses", (int64_t)sum.runs.count);
    document_set_int(reply, "queue_depth", (int64_t)sum.waiting);
    set_adapters(reply, metrics, &sum);
    return reply;
}
