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

typedef struct {
    SchemaColumn schema;
    bool has_nulls;
    int64_t size;
    Value cardinality, min, max;
} ColumnAnalysis;

struct ColumnAnalyses {
    Arena *arena;
    ColumnAnalysis **items;
    size_t count;
    GHashTable *by_name;
    GString *sought;
};

static void column_analyses_clear(void *resource) {
    ColumnAnalyses *columns = resource;
    g_hash_table_unref(columns->by_name);
    g_string_free(columns->sought, true);
}

ColumnAnalyses *column_analyses_new(Arena *arena) {
    ColumnAnalyses *columns = arena_new(arena, ColumnAnalyses);
    *columns =
        (ColumnAnalyses){arena, .by_name = g_hash_table_new(g_str_hash, g_str_equal), g_string_new(NULL)};
    arena_defer(arena, column_analyses_clear, columns);
    return columns;
}

/* Where segments differ in type, the column has the one that queries see. */
void column_analyses_add(ColumnAnalyses *columns, const SchemaColumn *column) {
    ColumnAnalysis *held = g_hash_table_lookup(columns->by_name, column->name);
    if (!held) {
        held = arena_new(columns->arena, ColumnAnalysis);
        Value none = value_null(TYPE_STRING);
        *held = (ColumnAnalysis){*column, .cardinality = none, none, none};
        arena_append(columns->arena, columns->items, columns->count, held);
        g_hash_table_insert(columns->by_name, (char *)column->name, held);
    }
    schema_column_widen(&held->schema, column);
}

static json_t *json_of(Value value) {
    return value.is_null             ? json_null()
           : value.type == TYPE_LONG ? json_integer(value.as_long)
                                     : json_of_text(value.as_text);
}

json_t *column_analyses_json(const ColumnAnalyses *columns) {
    json_t *all = json_object();
    for (size_t c = 0; c < columns->count; c++) {
        const ColumnAnalysis *column = columns->items[c];
        const char *type = type_name(column->schema.type);
        json_object_set_new(
            all, column->schema.name,
            json_pack("{s:s,s:s,s:b,s:b,s:I,s:o?,s:o?,s:o?,s:n}", "typeSignature", type, "type", type,
                      "hasMultipleValues", column->schema.multi_value, "hasNulls", column->has_nulls, "size",
                      (json_int_t)column->size, "cardinality", json_of(column->cardinality), "minValue",
                      json_of(column->min), "maxValue", json_of(column->max), "errorMessage"));
    }
    return all;
}

/* Keeps the one that is further in the direction of `sign`, or else the one that is not null. */
static void keep_extreme(Value *held, Value other, int sign, Arena *arena) {
    if (other.is_null || (!held->is_null && value_compare(other, *held) * sign <= 0))
        return;
    *held = other;
    if (type_is_text(other.type))
        held->as_text = arena_text(arena, other.as_text);
}

static void add_to(json_t *object, const char *key, json_int_t amount) {
    json_object_set_new(object, key, json_integer(json_integer_value(json_object_get(object, key)) + amount));
}

void analysis_add_facts(const AnalysisOptions *options, json_t *analysis, ColumnAnalyses *columns,
                        const Batch *facts, size_t row) {
    Value cells[FACT_COUNT];
    for (size_t c = 0; c < FACT_COUNT; c++)
        cells[c] = vector_value(&facts->columns[c], row);
    Text origin_text = cells[FACT_ORIGIN].as_text, name = cells[FACT_COLUMN].as_text;
    g_autoptr(json_t) origin =
        origin_text.size ? json_loadb(origin_text.data, origin_text.size, 0, NULL) : NULL;
    for (unsigned type = AGGREGATORS; origin && type <= TIMESTAMP_SPEC; type++)
        if (wants(options, type) && json_object_get(origin, type_names[type]))
            json_object_set(analysis, type_names[type], json_object_get(origin, type_names[type]));

    json_int_t size = wants(options, SIZE) ? cells[FACT_RAW_BYTES].as_long : 0;
    if (size)
        add_to(analysis, "size", size);
    g_string_append_len(g_string_truncate(columns->sought, 0), name.data, (gssize)name.size);
    ColumnAnalysis *column = g_hash_table_lookup(columns->by_name, columns->sought->str);
    if (!column)
        return;
    column->size += size;
    column->has_nulls |= cells[FACT_NULL_COUNT].as_long != 0;
    if (!wants(options, CARDINALITY))
        cells[FACT_CARDINALITY].as_long = 0;
    keep_extreme(&column->cardinality, cells[FACT_CARDINALITY], 1, columns->arena);
    if (wants(options, MINMAX)) {
        keep_extreme(&column->min, cells[FACT_MIN], -1, columns->arena);
        keep_extreme(&column->max, cells[FACT_MAX], 1, columns->arena);
    }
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
    json_t *merged = json_deep_copy(json_array_get(analyses, count - 1));
    for (size_t i = count - 1; i-- > 0;) {
        const json_t *other = json_array_get(analyses, i);
        add_to(merged, "size", json_integer_value(json_object_get(other, "size")));
        add_to(merged, "numRows", json_integer_value(json_object_get(other, "numRows")));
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
