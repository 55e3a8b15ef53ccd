#include "common/node/metrics.h"

#include <inttypes.h>
#include <stdbool.h>

/* The last bucket takes the rest. */
static const int64_t bucket_ends_us[METRIC_BUCKET_COUNT - 1] = {
    250, 1000, 2500, 10000, 25000, 100000, 250000, 1000000, 2500000, 10000000, 60000000};

static GMutex lock;     /* guards the list */
static GSList *metrics; /* by name, because those that share one must stand together */

static int compare_metrics(const void *left, const void *right) {
    const Metric *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : g_strcmp0(a->labels, b->labels);
}

void metrics_register(Metric *metric) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!g_slist_find(metrics, metric))
        metrics = g_slist_insert_sorted(metrics, metric, compare_metrics);
}

void metric_observe(Metric *metric, int64_t duration_us) {
    size_t bucket = 0;
    while (bucket < G_N_ELEMENTS(bucket_ends_us) && duration_us > bucket_ends_us[bucket])
        bucket++;
    metric->buckets[bucket]++;
    metric->value += duration_us;
}

static void write_name(GString *out, const Metric *metric, const char *suffix) {
    g_string_append_printf(out, "%s%s", metric->name, suffix);
    if (metric->labels)
        g_string_append_printf(out, "{%s}", metric->labels);
}

static void write_durations(GString *out, const Metric *metric) {
    int64_t count = 0;
    for (size_t i = 0; i < METRIC_BUCKET_COUNT; i++) {
        char end[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (i < G_N_ELEMENTS(bucket_ends_us))
            g_ascii_formatd(end, sizeof end, "%g", bucket_ends_us[i] / 1e6);
        count += metric->buckets[i];
        g_string_append_printf(out, "%s_bucket{%s%sle=\"%s\"} %" PRId64 "\n", metric->name,
                               metric->labels ? metric->labels : "", metric->labels ? "," : "", end, count);
    }
    int64_t sum_us = metric->value;
    write_name(out, metric, "_sum");
    g_string_append_printf(out, " %" PRId64 ".%06" PRId64 "\n", sum_us / 1000000, sum_us % 1000000);
    write_name(out, metric, "_count");
    g_string_append_printf(out, " %" PRId64 "\n", count);
}

void metrics_write(GString *out) {
    static const char *const types[] = {"counter", "gauge", "histogram"};
    /* A copy, so that no `read` runs under the lock. */
    g_mutex_lock(&lock);
    g_autoptr(GSList) all = g_slist_copy(metrics);
    g_mutex_unlock(&lock);

    const char *last_name = "";
    for (GSList *link = all; link; link = link->next) {
        const Metric *metric = link->data;
        if (!g_str_equal(metric->name, last_name))
            g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help,
                                   metric->name, types[metric->kind]);
        last_name = metric->name;
        if (metric->kind == METRIC_DURATIONS) {
            write_durations(out, metric);
        } else {
            write_name(out, metric, "");
            int64_t value = metric->read ? metric->read(metric->context) : metric->value;
            g_string_append_printf(out, " %" PRId64 "\n", value);
        }
    }
}
