/* time_varying.c: the functions of time.h for a zone, period, origin or pattern that differs from row to row.
 *
 * Each different text is read once a batch. A null or empty one stands for the default. */
#include "common/base/hash.h"
#include "common/base/time/time_pattern.h"
#include "common/expr/functions/time.h"
#include "common/expr/map.h"

typedef enum { ZONE, PERIOD, CUTTING_PERIOD, PATTERN } Kind;

typedef struct {
    Text text;
    TimeZone *zone;
    Period period;
    const TimePattern *pattern;
} Meaning;

static Status read_meaning(Kind kind, Arena *arena, Meaning *meaning, Error *error) {
    switch (kind) {
    case ZONE: return zone_find(meaning->text, &meaning->zone, error);
    case PATTERN: return time_pattern_compile(meaning->text, NULL, arena, &meaning->pattern, error);
    default: return period_read(meaning->text, kind == CUTTING_PERIOD, &meaning->period, error);
    }
}

/* Makes the rows null in which argument `arg` is. */
static void require(const Call *call, size_t arg, Vector *out) {
    for (size_t row = 0; call->args[arg].nulls && row < call->count; row++)
        call_nulls(call, out)[row] |= call->args[arg].nulls[row];
}

static Status read_meanings(const Call *call, size_t arg, Kind kind, const Vector *result,
                            const Meaning ***out, Error *error) {
    static const Meaning absent;
    const Vector *texts = &call->args[arg];
    size_t mask = ((size_t)2 << g_bit_storage(call->count)) - 1;
    const Meaning **slots = arena_zeroed(call->arena, const Meaning *, mask + 1);
    const Meaning **meanings = *out = arena_array(call->arena, const Meaning *, call->count);
    for (size_t row = 0; row < call->count; row++) {
        Text text = texts->texts[row];
        meanings[row] = &absent;
        if (row_is_null(texts, row) || row_is_null(result, row) ||
            (text.size == 0 && (kind == ZONE || kind == PATTERN)))
            continue;
        size_t at = hash_text(text) & mask;
        while (slots[at] && !text_equal(slots[at]->text, text))
            at = (at + 1) & mask;
        if (!slots[at]) {
            Meaning *meaning = arena_copy(call->arena, &(Meaning){text}, sizeof *meaning);
            TRY(read_meaning(kind, call->arena, meaning, error));
            slots[at] = meaning;
        }
        meanings[row] = slots[at];
    }
    return STATUS_OK;
}

KERNEL(local_time) {
    const Meaning **zones;
    require(call, 0, out);
    TRY(read_meanings(call, 1, ZONE, out, &zones, error));
    for (size_t row = 0; row < call->count; row++)
        out->longs[row] = time_local(call->args[0].longs[row], zones[row]->zone);
    return STATUS_OK;
}

static Status round_instants(const Call *call, Vector *out, bool up, Error *error) {
    const Meaning **periods, **zones, *period = NULL, *zone = NULL;
    require(call, 0, out);
    require(call, 1, out);
    TRY(read_meanings(call, 1, CUTTING_PERIOD, out, &periods, error));
    TRY(read_meanings(call, 3, ZONE, out, &zones, error));
    Granularity usual = GRANULARITY_ALL;
    for (size_t row = 0; row < call->count; row++) {
        if (periods[row] != period || zones[row] != zone) {
            period = periods[row];
            zone = zones[row];
            usual = granularity_of_period(period->period, zone->zone);
        }
        Granularity granularity = usual;
        if (!row_is_null(&call->args[2], row))
            granularity.origin = CLAMP(call->args[2].longs[row], TIME_MIN, TIME_MAX);
        int64_t instant = call->args[0].longs[row];
        Interval bucket = granularity_bucket(&granularity, instant);
        out->longs[row] = up && instant > bucket.start ? bucket.end : bucket.start;
    }
    return STATUS_OK;
}

KERNEL(bucket_start_by) { return round_instants(call, out, false, error); }
KERNEL(bucket_ceiling_by) { return round_instants(call, out, true, error); }

KERNEL(time_shift_by) {
    const Meaning **periods, **zones;
    for (size_t arg = 0; arg < 3; arg++)
        require(call, arg, out);
    TRY(read_meanings(call, 1, PERIOD, out, &periods, error));
    TRY(read_meanings(call, 3, ZONE, out, &zones, error));
    for (size_t row = 0; row < call->count; row++)
        out->longs[row] = period_add(periods[row]->period, call->args[2].longs[row], call->args[0].longs[row],
                                     zones[row]->zone);
    return STATUS_OK;
}

static Status read_forms(const Call *call, Vector *out, const Meaning ***patterns, const Meaning ***zones,
                         Error *error) {
    require(call, 0, out);
    TRY(read_meanings(call, 1, PATTERN, out, patterns, error));
    return read_meanings(call, 2, ZONE, out, zones, error);
}

KERNEL(time_format_by) {
    const Meaning **patterns, **zones;
    TRY(read_forms(call, out, &patterns, &zones, error));
    for (size_t row = 0; row < call->count; row++)
        out->texts[row] =
            time_write(call->args[0].longs[row], patterns[row]->pattern, zones[row]->zone, call->arena);
    return STATUS_OK;
}

KERNEL(time_parse_by) {
    const Meaning **patterns, **zones;
    TRY(read_forms(call, out, &patterns, &zones, error));
    for (size_t row = 0; row < call->count; row++)
        TRY(time_read(call, row, patterns[row]->pattern, zones[row]->zone, call->args[3].longs[row], out,
                      error));
    return STATUS_OK;
}

const ScalarFunction time_varying_functions[] = {
    {{"local_time", {ARG_LONG, ARG_STRING}}, .run = local_time, .sees_nulls = true},
    /* An instant, a period, an origin or a number of periods, and a zone. */
    {{"bucket_start_by", {ARG_LONG, ARG_STRING, ARG_LONG, ARG_STRING}},
     .run = bucket_start_by,
     .sees_nulls = true},
    {{"bucket_ceiling_by", {ARG_LONG, ARG_STRING, ARG_LONG, ARG_STRING}},
     .run = bucket_ceiling_by,
     .sees_nulls = true},
    {{"time_shift_by", {ARG_LONG, ARG_STRING, ARG_LONG, ARG_STRING}},
     .run = time_shift_by,
     .sees_nulls = true},
    /* A value, a pattern and a zone, and for parsing whether a misfit is an error. */
    {{"time_format_by", {ARG_LONG, ARG_STRING, ARG_STRING}, .result = TYPE_STRING},
     .run = time_format_by,
     .sees_nulls = true},
    {{"time_parse_by", {ARG_STRING, ARG_STRING, ARG_STRING, ARG_BOOLEAN}},
     .run = time_parse_by,
     .sees_nulls = true},
    {{0}},
};
