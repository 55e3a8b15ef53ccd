#include "common/base/time/interval.h"

#include <stdlib.h>

#include "common/base/time/period.h"

const Intervals ALL_TIME = {&ETERNITY, 1};

static bool parse_sides(Text first, Text second, TimeZone *zone, Interval *out) {
    Period period;
    bool has_start = timestamp_parse(first, zone, &out->start),
         has_end = timestamp_parse(second, zone, &out->end);
    if (has_start && !has_end && period_parse(second, &period))
        out->end = period_add(period, 1, out->start, zone);
    else if (has_end && !has_start && period_parse(first, &period))
        out->start = period_add(period, -1, out->end, zone);
    else
        return has_start && has_end;
    return true;
}

Status interval_parse(Text text, Interval *out, Error *error) {
    return interval_parse_in_zone(text, NULL, out, error);
}

Status interval_parse_in_zone(Text text, TimeZone *zone, Interval *out, Error *error) {
    const char *slash = text.size ? memchr(text.data, '/', text.size) : NULL;
    size_t split = slash ? (size_t)(slash - text.data) : 0;
    Interval interval;
    if (!slash ||
        !parse_sides((Text){text.data, split}, (Text){slash + 1, text.size - split - 1}, zone, &interval)) {
        error_format(error, STATUS_INVALID, "\"%.*s\" is not an ISO 8601 interval", TEXT_SHOWN(text));
        error_hint(error, "Write it like 2024-03-01/2024-03-02 or 2024-03-01T09:00:00Z/PT1H.");
        return STATUS_INVALID;
    }
    if (interval.end < interval.start)
        return error_set(error, STATUS_INVALID, "the interval \"%.*s\" ends before it starts",
                         TEXT_SHOWN(text));
    *out = interval;
    return STATUS_OK;
}

IntervalText interval_format(Interval interval) {
    IntervalText out;
    g_snprintf(out.text, sizeof out.text, "%s/%s", timestamp_format(interval.start, NULL).text,
               timestamp_format(interval.end, NULL).text);
    return out;
}

static int compare_starts(const void *left, const void *right) {
    const Interval *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

Intervals intervals_condense(Interval *items, size_t count) {
    if (count > 1)
        qsort(items, count, sizeof *items, compare_starts);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (interval_empty(items[i]))
            continue;
        if (kept > 0 && items[i].start <= items[kept - 1].end)
            items[kept - 1].end = MAX(items[kept - 1].end, items[i].end);
        else
            items[kept++] = items[i];
    }
    return (Intervals){items, kept};
}

Intervals intervals_touching(Intervals set, Interval span) {
    if (set.count == 0 || interval_empty(span))
        return (Intervals){0};
    size_t first = 0;
    for (size_t limit = set.count; first < limit;) {
        size_t middle = (first + limit) / 2;
        if (set.items[middle].end <= span.start)
            first = middle + 1;
        else
            limit = middle;
    }
    size_t end = first;
    while (end < set.count && set.items[end].start < span.end)
        end++;
    return (Intervals){set.items + first, end - first};
}

Intervals intervals_intersect(Arena *arena, Intervals a, Intervals b) {
    Interval *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < a.count; i++) {
        Intervals touching = intervals_touching(b, a.items[i]);
        for (size_t j = 0; j < touching.count; j++)
            arena_append(arena, items, count, interval_intersect(a.items[i], touching.items[j]));
    }
    return (Intervals){items, count};
}

Intervals intervals_subtract(Arena *arena, Intervals a, Intervals b) {
    Interval *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < a.count; i++) {
        Interval rest = a.items[i];
        Intervals holes = intervals_touching(b, rest);
        for (size_t j = 0; j < holes.count; j++) {
            if (rest.start < holes.items[j].start)
                arena_append(arena, items, count, (Interval){rest.start, holes.items[j].start});
            rest.start = holes.items[j].end;
        }
        if (!interval_empty(rest))
            arena_append(arena, items, count, rest);
    }
    return (Intervals){items, count};
}
