#include "common/expr/functions/bucket.h"

#include "common/expr/map.h"

static const Expr *bucket_call(Builder *builder, const char *name, const Expr *instant,
                               const Granularity *granularity) {
    Period period = granularity->period;
    return expr_call(builder, name, instant, expr_string(builder, zone_name(granularity->zone)),
                     expr_long(builder, period.months), expr_long(builder, period.days),
                     expr_long(builder, period.millis), expr_long(builder, granularity->origin));
}

const Expr *expr_bucket_start(Builder *builder, const Expr *instant, const Granularity *granularity) {
    return granularity_fixed_ms(granularity) == 1
               ? expr_cast(builder, instant, TYPE_LONG)
               : bucket_call(builder, "bucket_start", instant, granularity);
}

const Expr *expr_bucket_ceiling(Builder *builder, const Expr *instant, const Granularity *granularity) {
    return bucket_call(builder, "bucket_ceiling", instant, granularity);
}

const Granularity *expr_bucket_granularity(const Expr *expr) {
    return expr_is_call(expr, "bucket_start") ? expr->prepared : NULL;
}

static Status prepare_granularity(const Expr *call, Arena *arena, const void **out, Error *error) {
    const Expr *const *args = call->args;
    Granularity granularity = {
        .period = {args[2]->value.as_long, args[3]->value.as_long, args[4]->value.as_long},
        .origin = CLAMP(args[5]->value.as_long, TIME_MIN, TIME_MAX)};
    TRY(zone_find(args[1]->value.as_text, &granularity.zone, error));
    if (!granularity_is_all(&granularity) && !period_cuts_time(granularity.period))
        return error_set(error, STATUS_INVALID, "time can only be rounded to a positive period");
    *out = arena_copy(arena, &granularity, sizeof granularity);
    return STATUS_OK;
}

/* Rows are mostly in time order, so the bucket of one row is usually that of the next. */
static ALWAYS_INLINE void round_instants(const Granularity *granularity, const int64_t *instants,
                                         size_t count, bool up, int64_t *out) {
    Interval bucket = {0};
    for (size_t i = 0; i < count; i++) {
        if (!interval_contains(bucket, instants[i]))
            bucket = granularity_bucket(granularity, instants[i]);
        out[i] = up && instants[i] > bucket.start ? bucket.end : bucket.start;
    }
}

void bucket_starts(const Granularity *granularity, const int64_t *instants, size_t count, int64_t *starts) {
    round_instants(granularity, instants, count, false, starts);
}

KERNEL(bucket_start) {
    bucket_starts(call->prepared, call->args[0].longs, call->count, out->longs);
    return STATUS_OK;
}

KERNEL(bucket_ceiling) {
    round_instants(call->prepared, call->args[0].longs, call->count, true, out->longs);
    return STATUS_OK;
}

#define NUMBER (ARG_LONG | ARG_LITERAL)
#define ROUNDING(name)                                                                                       \
    {name, {ARG_LONG, ARG_STRING | ARG_LITERAL, NUMBER, NUMBER, NUMBER, NUMBER}},                            \
        .prepare = prepare_granularity, .monotone = true

const ScalarFunction bucket_functions[] = {
    {ROUNDING("bucket_start"), .run = bucket_start},
    {ROUNDING("bucket_ceiling"), .run = bucket_ceiling},
    {{0}},
};
