/* time_boundary.c: the instants of a datasource's first and last row. */
#include "broker/native/native.h"
#include "common/dialect/expression.h"

typedef struct {
    const char *name, *function;
} Bound;

static void select_bounds(Native *native, const Bound *bounds, size_t count) {
    Builder *builder = native->builder;
    const Expr *time = relation_column(&native->input, TIME_COLUMN);
    AggregateCall *calls = arena_array(builder->arena, AggregateCall, count);
    for (size_t i = 0; i < count; i++)
        calls[i] = aggregate_call(builder, bounds[i].function, &time, 1, bounds[i].name);
    /* Not plan_aggregate: in the legacy null mode, no rows would then look like a row at instant 0. */
    const Plan *plan = plan_aggregate_node(builder, native->input.plan, NULL,
                                           (AggregatePlan){PHASE_WHOLE, {0}, calls, count});
    Relation *result = &native->result;
    result->time = plan_column(builder, plan, 0);
    result->plan =
        plan_filter(builder, plan, expr_call(builder, "not", expr_call(builder, "is_null", result->time)));
    for (size_t i = 0; i < count; i++)
        relation_add(result, bounds[i].name,
                     expression_call(builder, "timestamp_format", plan_column(builder, plan, i)));
    native->shape = AS_RESULTS;
}

Status time_boundary_translate(Native *native, Error *error) {
    static const Bound bounds[] = {{"minTime", "min"}, {"maxTime", "max"}};
    Field bound = field_child(native->spec, "bound");
    bool is_one = field_present(&bound) && g_strcmp0(json_string_value(bound.json), "") != 0;
    size_t row = 0;
    if (is_one)
        TRY(field_choose(&bound, "bound", bounds, &row, error));
    select_bounds(native, &bounds[row], is_one ? 1 : 2);
    return STATUS_OK;
}

Status datasource_metadata_translate(Native *native, Error *error G_GNUC_UNUSED) {
    select_bounds(native, &(Bound){"maxIngestedEventTime", "max"}, 1);
    return STATUS_OK;
}
