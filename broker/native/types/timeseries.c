/* timeseries.c: one row for each time bucket, with the empty ones between the first and last row filled in.
 */
#include "broker/native/aggregation/aggregation.h"
#include "common/base/shortage.h"

enum { FILLED_BUCKET_LIMIT = 5000000 };

static Status bucket_seeds(const Native *native, Interval data, const Plan **out, Error *error) {
    static SchemaColumn column = {"bucket", TYPE_LONG};
    Arena *arena = native->builder->arena;
    Intervals spans =
        intervals_intersect(arena, native->intervals, (Intervals){&data, !interval_empty(data)});
    g_auto(Buffer) starts = {.budget = arena->budget};
    int64_t reached = INT64_MIN;
    for (size_t i = 0; i < spans.count; i++) {
        for (reached = MAX(reached, spans.items[i].start); reached < spans.items[i].end;) {
            if (starts.size == FILLED_BUCKET_LIMIT * sizeof(int64_t)) {
                error_format(error, STATUS_LIMIT,
                             "the query would fill in more than the limit of %d time buckets",
                             FILLED_BUCKET_LIMIT);
                return error_hint(error,
                                  "Use a coarser granularity, or set skipEmptyBuckets in the context.");
            }
            if (starts.size == starts.capacity) /* it doubles, and is copied */
                TRY(budget_require_room(arena->budget, 3 * starts.size, "filling in time buckets", error));
            Interval bucket = granularity_bucket(&native->granularity, reached);
            buffer_append(&starts, &bucket.start, sizeof bucket.start);
            reached = bucket.end;
        }
    }
    Vector values = {.type = TYPE_LONG, .values = arena_copy(arena, starts.data, starts.size)};
    *out = plan_values(native->builder, (Schema){&column, 1},
                       (Batch){starts.size / sizeof(int64_t), 1, arena_copy(arena, &values, sizeof values)});
    return STATUS_OK;
}

/* The total has no timestamp, and comes last. */
static Status add_grand_total(Native *native, Error *error) {
    Builder *builder = native->builder;
    Native total = *native;
    total.granularity = GRANULARITY_ALL;
    Grouped grouped;
    TRY(aggregation_translate(&total, (Grouping){0}, &grouped, error));
    total.result.time = expr_null(builder, TYPE_LONG);
    Relation *result = &native->result;
    result->plan =
        plan_union(builder, (const Plan *[]){relation_plan(result), relation_plan(&total.result)}, 2);
    for (size_t i = 0; i < result->count; i++)
        result->columns[i].expr = plan_column(builder, result->plan, i);
    result->time = plan_column(builder, result->plan, result->count);
    return STATUS_OK;
}

Status timeseries_translate(Native *native, Error *error) {
    Builder *builder = native->builder;
    bool descending = false, skips_empty = false, has_grand_total = false;
    LimitPlan limit;
    Selection selection;
    TRY(field_optional_bool(native->spec, "descending", &descending, error));
    TRY(field_optional_bool(&native->context, "skipEmptyBuckets", &skips_empty, error));
    TRY(field_optional_bool(&native->context, "grandTotal", &has_grand_total, error));
    TRY(limit_from_json(native->spec, &limit, error));
    TRY(native_selection(native, &selection, error));

    Grouping grouping = {.skips_empty = skips_empty, .all_time = first_row_time(native, selection.data)};
    if (!skips_empty && !granularity_is_all(&native->granularity) &&
        granularity_fixed_ms(&native->granularity) != 1)
        TRY(bucket_seeds(native, selection.data, &grouping.seeds, error));
    Grouped grouped;
    TRY(aggregation_translate(native, grouping, &grouped, error));

    SortKeys order = {0};
    sort_keys_add(builder, &order, native->result.time, descending);
    native->result.plan = plan_limit(
        builder, plan_sort(builder, native->result.plan, (SortPlan){order.items, order.count, 0, NO_LIMIT}),
        limit);
    native->shape = AS_RESULTS;
    return has_grand_total ? add_grand_total(native, error) : STATUS_OK;
}
