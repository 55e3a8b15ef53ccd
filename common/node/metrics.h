/* metrics.h: the process's counters, gauges and histograms, served at /metrics for Prometheus. Thread-safe.
 *
 *     static Metric loads = {"henge_segment_loads_total", METRIC_COUNTER, "Segments loaded."};
 *     metrics_register(&loads);        at start-up
 *     metric_add(&loads, 1);
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef enum { METRIC_COUNTER, METRIC_GAUGE, METRIC_DURATIONS } MetricKind;

enum { METRIC_BUCKET_COUNT = 12 };

typedef struct {
    const char *name;
    MetricKind kind;
    const char *help;
    const char *labels; /* constant, such as `outcome="failed"`; metrics that differ in them share a name */
    /* If set, gives the value whenever /metrics is asked, which is only during node_serve. */
    int64_t (*read)(void *context);
    void *context;

    _Atomic int64_t value; /* for durations, their sum in microseconds */
    _Atomic int64_t buckets[METRIC_BUCKET_COUNT];
} Metric;

/* `metric` must be static. Registering it again does nothing. */
void metrics_register(Metric *metric);

static inline void metric_add(Metric *metric, int64_t amount) { metric->value += amount; }
static inline void metric_set(Metric *metric, int64_t value) { metric->value = value; }

/* For METRIC_DURATIONS, whose name ends in _seconds. */
void metric_observe(Metric *metric, int64_t duration_us);

/* In Prometheus's text format. */
void metrics_write(GString *out);
