#include "broker/native/types/analysis.h"

#include "common/base/json.h"
#include "common/plan/plan.h"

/* Those from AGGREGATORS to TIMESTAMP_SPEC are also keys of an analysis, and of a segment's origin. */
static const char *const type_names[] = {"cardinality",      "minmax",        "size",
                                         "interval",         "aggregators",   "rollup",
                                         "queryGranularity", "timestampSpec", "projections"};
enum { CARDINALITY, MINMAX, SIZE, INTERVAL, AGGREGATORS, ROLLUP, QUERY_GRANULARITY, TIMESTAMP_SPEC };

static const char *const strategy_names[] = {"strict", "lenient", "earliest", "latest"};
enum { STRICT, LENIENT, KEEP_EARLIEST, KEEP_LATEST };

static bool wants(const AnalysisOptions *options, unsigned type) { return options->types >> type & 1; }

Status analysis_options_from_json(const Field *query, AnalysisOptions *out, Error *error) {
    Field types, strategy = field_child(query, "aggregatorMergeStrategy");
    size_t count;
    bool lenient = false;
    TRY(field_optional_array(query, "analysisTypes", &types, &count, error));
    TRY(field_optional_bool(query, "lenientAggregatorMerge", &lenient, error));
    *out = (AnalysisOptions){field_present(&types) ? 0 : 1 << CARDINALITY | 1 << MINMAX | 1 << INTERVAL,
                             lenient ? LENIENT : STRICT};
    for (size_t i = 0, type; i < count; i++) {
        Field item = field_item(&types, i);
        TRY(field_choose(&item, "analysis type", type_names, &type, error));
        out->types |= 1U << type;
    }
    return field_present(&strategy)
               ? field_choose(&strategy, "strategy", strategy_names, &out->aggregator_strategy, error)
               : STATUS_OK;
}

json_t *analysis_new(const AnalysisOptions *options, const SegmentListing *segment) {
    json_t *intervals =
        wants(options, INTERVAL) ? json_pack("[s]", interval_format(segment->shard.chunk).text) : NULL;
    json_t *analysis = json_pack("{s:s,s:o?,s:{},s:i,s:I}", "id", segment->id, "intervals", intervals,
                                 "columns", "size", 0, "numRows", (json_int_t)segment->shard.row_count);
    for (unsigned type = AGGREGATORS; type <= TIMESTAMP_SPEC; type++)
        json_object_set_new(analysis, type_names[type], json_null());
    return analysis;
}

void analysis_add_column(json_t *analysis, const SchemaColumn *column) {
    const char *type = type_name(column->type);
    json_object_set_new(json_object_get(analysis, "columns"), column->name,
                        json_pack("{s:s,s:s,s:b,s:b,s:i,s:n,s:n,s:n,s:n}", "typeSignature", type, "type",
                                  type, "hasMultipleValues", column->multi_value, "hasNulls", false, "size",
                                  0, "cardinality", "minValue", "maxValue", "errorMessage"));
}

static json_t *json_of(Value value) {
    return value.is_null             ? json_null()
           : value.type == TYPE_LONG ? json_integer(value.as_long)
                                     : json_of_text(value.as_text);
}

static void add_to(json_t *object, const char *key, json_int_t amount) {
    json_object_set_new(object, key, json_integer(json_integer_value(json_object_get(object, key)) + amount));
}

void analysis_add_facts(const AnalysisOptions *options, json_t *analysis, const Batch *facts, size_t row) {
    Value cells[FACT_COUNT];
    for (size_t c = 0; c < FACT_COUNT; c++)
        cells[c] = vector_value(&facts->columns[c], row);
    Text origin_text = cells[FACT_ORIGIN].as_text, name = cells[FACT_COLUMN].as_text;
    g_autoptr(json_t) origin =
        origin_text.size ? json_loadb(origin_text.data, origin_text.size, 0, NULL) : NULL;
    for (unsigned type = AGGREGATORS; type <= TIMESTAMP_SPEC; type++)
        if (wants(options, type) && json_object_get(origin, type_names[type]))
            json_object_set(analysis, type_names[type], json_object_get(origin, type_names[type]));

    json_int_t size = wants(options, SIZE) ? cells[FACT_RAW_BYTES].as_long : 0;
    add_to(analysis, "size", size);
    json_t *column = json_object_getn(json_object_get(analysis, "columns"), name.data, name.size);
    if (!column)
        return;
    add_to(column, "size", size);
    json_object_set_new(column, "hasNulls", json_boolean(cells[FACT_NULL_COUNT].as_long));
    if (!cells[FACT_CARDINALITY].is_null)
        json_object_set_new(column, "cardinality",
                            json_integer(wants(options, CARDINALITY) ? cells[FACT_CARDINALITY].as_long : 0));
    if (wants(options, MINMAX))
        json_object_update_new(column, json_pack("{s:o?,s:o?}", "minValue", json_of(cells[FACT_MIN]),
                                                 "maxValue", json_of(cells[FACT_MAX])));
}

/* Keeps the one that is further in the direction of `sign`, or else the one that is not null. */
static void keep_extreme(json_t *into, const json_t *from, const char *key, int sign) {
    json_t *held = json_object_get(into, key), *other = json_object_get(from, key);
    int order = json_is_integer(other) ? (json_integer_value(other) > json_integer_value(held)) -
                                             (json_integer_value(other) < json_integer_value(held))
                                       : g_strcmp0(json_string_value(other), json_string_value(held));
    if (!json_is_null(other) && (json_is_null(held) || order * sign > 0))
        json_object_set(into, key, other);
}

/* Where segments differ in type, the column has the one that queries see. */
static void merge_column(json_t *into, const json_t *from) {
    ValueType held, other;
    if (type_parse(json_string_value(json_object_get(into, "type")), &held) &&
        type_parse(json_string_value(json_object_get(from, "type")), &other))
        json_object_update_new(into,
                               json_pack("{s:s,s:s}", "typeSignature", type_name(type_unify(held, other)),
                                         "type", type_name(type_unify(held, other))));
    static const char *const flags[] = {"hasMultipleValues", "hasNulls"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (json_is_true(json_object_get(from, flags[i])))
            json_object_set_new(into, flags[i], json_true());
    add_to(into, "size", json_integer_value(json_object_get(from, "size")));
    keep_extreme(into, from, "cardinality", 1);
    keep_extreme(into, from, "minValue", -1);
    keep_extreme(into, from, "maxValue", 1);
}

static json_t *merge_aggregators(size_t strategy, const json_t *analyses) {
    g_autoptr(json_t) merged = json_object();
    for (size_t i = 0; i < json_array_size(analyses); i++) {
        json_t *own = json_object_get(json_array_get(analyses, i), type_names[AGGREGATORS]);
        if (json_is_null(own) && strategy == STRICT)
            return json_null();
        for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at)) {
            json_t *held = json_object_get(merged, json_object_iter_key(at)),
                   *spec = json_object_iter_value(at);
            bool conflicts = held && !json_equal(held, spec);
            if (conflicts && strategy == STRICT)
                return json_null();
            if (!conflicts || strategy != KEEP_EARLIEST)
                json_object_set(merged, json_object_iter_key(at),
                                conflicts && strategy == LENIENT ? json_null() : spec);
        }
    }
    return json_object_size(merged) || strategy == STRICT ? g_steal_pointer(&merged) : json_null();
}

static json_t *merge_intervals(const json_t *analyses) {
    g_autofree Interval *chunks = g_new0(Interval, json_array_size(analyses));
    Error ignored;
    for (size_t i = 0; i < json_array_size(analyses); i++) {
        const char *chunk =
            json_string_value(json_array_get(json_object_get(json_array_get(analyses, i), "intervals"), 0));
        if (!chunk || interval_parse(text_of(chunk), &chunks[i], &ignored) != STATUS_OK)
            return json_null();
    }
    Intervals condensed = intervals_condense(chunks, json_array_size(analyses));
    json_t *list = json_array();
    for (size_t i = 0; i < condensed.count; i++)
        json_array_append_new(list, json_string(interval_format(condensed.items[i]).text));
    return list;
}

json_t *analyses_merge(const AnalysisOptions *options, const json_t *analyses) {
    size_t count = json_array_size(analyses);
    json_t *merged = json_deep_copy(json_array_get(analyses, count - 1)),
           *columns = json_object_get(merged, "columns");
    for (size_t i = count - 1; i-- > 0;) {
        const json_t *other = json_array_get(analyses, i);
        json_t *other_columns = json_object_get(other, "columns");
        add_to(merged, "size", json_integer_value(json_object_get(other, "size")));
        add_to(merged, "numRows", json_integer_value(json_object_get(other, "numRows")));
        for (void *at = json_object_iter(other_columns); at; at = json_object_iter_next(other_columns, at)) {
            json_t *held = json_object_get(columns, json_object_iter_key(at));
            if (held)
                merge_column(held, json_object_iter_value(at));
            else
                json_object_set_new(columns, json_object_iter_key(at),
                                    json_deep_copy(json_object_iter_value(at)));
        }
        for (unsigned type = ROLLUP; type <= TIMESTAMP_SPEC; type++)
            if (!json_equal(json_object_get(merged, type_names[type]),
                            json_object_get(other, type_names[type])))
                json_object_set_new(merged, type_names[type], json_null());
    }
    json_object_set_new(merged, "intervals", merge_intervals(analyses));
    json_object_set_new(merged, type_names[AGGREGATORS],
                        merge_aggregators(options->aggregator_strategy, analyses));
    return merged;
}
