/* interval.h: half-open spans of time, and sets of them. */
#pragma once

#include "common/base/arena.h"
#include "common/base/time/timestamp.h"

typedef struct {
    int64_t start, end;
} Interval;

#define ETERNITY ((Interval){TIME_MIN, TIME_MAX})

static inline bool interval_empty(Interval a) { return a.start >= a.end; }
static inline bool interval_equal(Interval a, Interval b) { return a.start == b.start && a.end == b.end; }
static inline bool interval_contains(Interval a, int64_t instant) {
    return a.start <= instant && instant < a.end;
}
static inline bool interval_covers(Interval a, Interval b) { return a.start <= b.start && b.end <= a.end; }

static inline Interval interval_intersect(Interval a, Interval b) {
    return (Interval){MAX(a.start, b.start), MIN(a.end, b.end)};
}

static inline bool interval_overlaps(Interval a, Interval b) {
    return !interval_empty(interval_intersect(a, b));
}

/* The smallest interval that covers both. An empty one adds nothing. */
static inline Interval interval_hull(Interval a, Interval b) {
    if (interval_empty(a) || interval_empty(b))
        return interval_empty(a) ? b : a;
    return (Interval){MIN(a.start, b.start), MAX(a.end, b.end)};
}

/* "START/END", where either side may be a period such as P1D. */
MUST_USE Status interval_parse(Text text, Interval *out, Error *error);

/* The same, where a time without an offset is local to `zone`. */
MUST_USE Status interval_parse_in_zone(Text text, TimeZone *zone, Interval *out, Error *error);

typedef struct {
    char text[80];
} IntervalText;

IntervalText interval_format(Interval interval);

/* Ascending, and neither empty, overlapping nor touching. */
typedef struct {
    const Interval *items;
    size_t count;
} Intervals;

/* Just ETERNITY. */
extern const Intervals ALL_TIME;

/* Sorts and merges `items` in place. */
Intervals intervals_condense(Interval *items, size_t count);

/* Those of `set` that overlap `span`, whole: a part of the same array. */
Intervals intervals_touching(Intervals set, Interval span);

Intervals intervals_intersect(Arena *arena, Intervals a, Intervals b);
Intervals intervals_subtract(Arena *arena, Intervals a, Intervals b);
