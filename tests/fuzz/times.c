/* times.c: the target for timestamps, intervals, periods, zones and patterns. */
#include "common/base/time/time_pattern.h"
#include "tests/fuzz/fuzz.h"

/* In a block of its own, so that a read past either end shows. */
static Text take_line(Bytes *input, Arena *arena) { return arena_text(arena, take_until(input, '\n')); }

void fuzz_time(Bytes input) {
    g_auto(Arena) arena = {0};
    Text text = take_line(&input, &arena), source = take_line(&input, &arena);
    TimeZone *zone = NULL;
    Error error;
    check_outcome(zone_find(take_line(&input, &arena), &zone, &error), &error);
    Text locale = take_line(&input, &arena);

    int64_t instant = 1709285696789, again;
    if (timestamp_parse(text, zone, &instant)) {
        TimestampText printed = timestamp_format(instant, NULL);
        g_assert(timestamp_parse((Text){printed.text, printed.size}, NULL, &again) && again == instant);
        timestamp_format(instant, zone);
    }

    Interval interval;
    Status status = interval_parse_in_zone(text, zone, &interval, &error);
    check_outcome(status, &error);
    if (status == STATUS_OK)
        interval_format(interval);

    Period period;
    if (period_parse(source, &period) && period_cuts_time(period)) {
        Granularity granularity = granularity_of_period(period, zone);
        granularity_bucket(&granularity, instant);
        period_add(period, -1, instant, zone);
    }

    const TimePattern *pattern;
    status = time_pattern_compile(source, locale.size ? arena_string(&arena, locale) : NULL, &arena, &pattern,
                                  &error);
    check_outcome(status, &error);
    if (status != STATUS_OK)
        return;
    char *room = arena_alloc(&arena, time_pattern_room(pattern));
    Text printed = {room, time_pattern_format(pattern, instant, zone, room)};
    if (locale.size) /* such a pattern only prints */
        return;
    time_pattern_parse(pattern, printed, zone, &again);
    if (time_pattern_parse(pattern, text, zone, &instant))
        time_pattern_format(pattern, instant, zone, room);
}
