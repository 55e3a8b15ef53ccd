/* top_n.c: the highest values of one dimension in each time bucket. Unlike Druid's, they are exact. */
#include "broker/native/aggregation/aggregation.h"
#include "common/dialect/filter.h"

typedef struct {
    Native *native;
    SortKeys *order;
    bool inverted;
} Ranking;

static Status read_metric(Ranking ranking, const Field *spec, Error *error);

static Status by_value_of(Ranking ranking, const Field *name, Error *error) {
    const Expr *metric;
    TRY(relation_require_rank(&ranking.native->result, name, &metric, error));
    sort_keys_add(ranking.native->builder, ranking.order, metric, !ranking.inverted);
    return STATUS_OK;
}

static Status numeric(Ranking ranking, const Field *spec, Error *error) {
    Field name = field_child(spec, "metric");
    return by_value_of(ranking, &name, error);
}

static Status inverted(Ranking ranking, const Field *spec, Error *error) {
    Field inner = field_child(spec, "metric");
    ranking.inverted = !ranking.inverted;
    return read_metric(ranking, &inner, error);
}

static Status by_dimension(Ranking ranking, const Field *spec, StringOrder order, Error *error) {
    Builder *builder = ranking.native->builder;
    Relation *result = &ranking.native->result;
    const char *previous = NULL;
    TRY(field_optional_string(spec, "previousStop", &previous, error));
    const Expr *key = string_order_key(builder, result->columns[0].expr, order);
    if (previous) {
        const Expr *stop = key->type == TYPE_STRING
                               ? string_order_key(builder, expr_string(builder, previous), order)
                               : expr_string(builder, previous);
        const Expr *beyond = expr_call(builder, ranking.inverted ? "less" : "greater", key, stop);
        result->plan =
            plan_filter(builder, result->plan,
                        expr_call(builder, "coalesce", beyond, expr_long(builder, ranking.inverted)));
    }
    sort_keys_add(builder, ranking.order, key, ranking.inverted);
    return STATUS_OK;
}

static Status dimension(Ranking ranking, const Field *spec, Error *error) {
    Field ordering = field_child(spec, "ordering");
    StringOrder order = ORDER_LEXICOGRAPHIC;
    TRY(string_order_from_json(&ordering, &order, error));
    return by_dimension(ranking, spec, order, error);
}

static Status alphanumeric(Ranking ranking, const Field *spec, Error *error) {
    return by_dimension(ranking, spec, ORDER_ALPHANUMERIC, error);
}

static Status read_metric(Ranking ranking, const Field *spec, Error *error) {
    static const struct {
        const char *name;
        Status (*read)(Ranking ranking, const Field *spec, Error *error);
    } metrics[] = {{"numeric", numeric},
                   {"inverted", inverted},
                   {"dimension", dimension},
                   {"lexicographic", dimension},
                   {"alphaNumeric", alphanumeric}};
    if (!json_is_object(spec->json))
        return by_value_of(ranking, spec, error);
    size_t row = 0;
    if (field_has(spec, "type"))
        TRY(spec_choose(spec, "topN metric", metrics, &row, error));
    return metrics[row].read(ranking, spec, error);
}

Status top_n_translate(Native *native, Error *error) {
    Builder *builder = native->builder;
    Field dimension_spec = field_child(native->spec, "dimension"),
          metric = field_child(native->spec, "metric");
    Field threshold = field_child(native->spec, "threshold");
    int64_t count;
    Selection selection;
    Grouped grouped;
    if (json_is_array(dimension_spec.json))
        return field_mismatch(&dimension_spec, "one dimension", error);
    TRY(field_as_long(&threshold, 1, INT64_MAX, &count, error));
    TRY(native_selection(native, &selection, error));
    TRY(aggregation_translate(native,
                              (Grouping){&dimension_spec, .all_time = first_row_time(native, selection.data)},
                              &grouped, error));

    Relation *result = &native->result;
    SortKeys order = {0};
    sort_keys_add(builder, &order, result->time, false);
    size_t partition_count = order.count;
    TRY(read_metric((Ranking){native, &order}, &metric, error));
    sort_keys_add(builder, &order, result->columns[0].expr, false);
    result->plan = plan_sort(builder, result->plan,
                             (SortPlan){order.items, order.count, partition_count, (uint64_t)count});
    native->shape = AS_RANKS;
    if (partition_count == 0 && intervals_touching(native->intervals, selection.data).count)
        native->empty_rank_time = &result->time->value.as_long;
    return STATUS_OK;
}
