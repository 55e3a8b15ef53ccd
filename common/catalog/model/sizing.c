#include "common/catalog/model/sizing.h"

/* Segments are best between 300 and 700 MB. Advice is for those that are far from that. */
#define AIM_BYTES 5e8
#define SMALL_BYTES 3e7
#define LARGE_BYTES 1.5e9

static const char *granularity_for(double bytes_per_ms) {
    static const struct {
        const char *name;
        int64_t length_ms;
    } choices[] = {{"HOUR", HOUR_MS},
                   {"DAY", DAY_MS},
                   {"WEEK", 7 * DAY_MS},
                   {"MONTH", 30 * DAY_MS},
                   {"YEAR", 365 * DAY_MS}};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(choices) &&
           bytes_per_ms * (double)choices[i + 1].length_ms <= 1.4 * AIM_BYTES)
        i++;
    return choices[i].name;
}

void sizing_add(Sizing *sizing, const Shard *shard) {
    sizing->chunk_count += !interval_equal(shard->chunk, sizing->last_chunk);
    sizing->last_chunk = shard->chunk;
    sizing->segment_count++;
    sizing->row_count += shard->row_count;
    sizing->size_bytes += shard->size_bytes;
    sizing->largest_bytes = MAX(sizing->largest_bytes, shard->size_bytes);
}

json_t *sizing_advice(const Sizing *sizing) {
    bool small = sizing->segment_count > 1 && (double)sizing->largest_bytes < SMALL_BYTES;
    if (!small && (double)sizing->largest_bytes < LARGE_BYTES)
        return json_null();
    g_autoptr(GString) advice = g_string_new(NULL);
    g_autofree char *size = g_format_size(sizing->largest_bytes);
    g_string_printf(advice, "The largest segment has %s, and 300 to 700 MB is best.", size);
    double chunk_ms = (double)(sizing->last_chunk.end - sizing->last_chunk.start),
           chunk_bytes = (double)sizing->size_bytes / (double)sizing->chunk_count;
    if (small && sizing->chunk_count > 1 && chunk_bytes < SMALL_BYTES && chunk_ms < 365 * DAY_MS)
        g_string_append_printf(advice, " A segmentGranularity of %s would fit better.",
                               granularity_for(chunk_bytes / chunk_ms));
    else if (small && sizing->segment_count == sizing->chunk_count)
        return json_null();
    if (!small || sizing->segment_count > sizing->chunk_count)
        g_string_append_printf(advice, " About %.0f rows would fill a segment of 500 MB.",
                               (double)sizing->row_count / (double)sizing->size_bytes * AIM_BYTES);
    return json_string(advice->str);
}
