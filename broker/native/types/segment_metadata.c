#include "broker/native/types/segment_metadata.h"

#include "broker/native/datasource.h"
#include "broker/native/results.h"
#include "broker/native/types/analysis.h"
#include "broker/query/gather.h"
#include "common/dialect/time_spec.h"

#define DEFAULT_HISTORY_MS (7 * DAY_MS)

typedef struct {
    Schema schema;
    json_t *analysis;
    ColumnAnalyses *columns;
} Surveyed;

typedef struct {
    const char *name;
    Intervals intervals;
} SurveyedTable;

typedef struct {
    Query *query;
    AnalysisOptions options;
    json_t *included; /* the names of the columns to describe, as keys; NULL for all */
    SurveyedTable *tables;
    size_t table_count;
    Surveyed **segments; /* of each table in order of time */
    size_t segment_count;
    GHashTable *by_key;
} Survey;

static Status read_included(Survey *survey, Error *error) {
    static const char *const types[] = {"all", "none", "list"};
    Field spec = field_child(&survey->query->root, "toInclude"), type = field_child(&spec, "type"), columns;
    size_t row = 0, count;
    if (field_present(&spec))
        TRY(field_choose(&type, "choice of columns", types, &row, error));
    TRY(field_optional_array(&spec, "columns", &columns, &count, error));
    survey->included = row ? json_object() : NULL;
    arena_defer(survey->query->builder.arena, (GDestroyNotify)json_decref, survey->included);
    for (size_t i = 0; row && i < count; i++) {
        Field item = field_item(&columns, i);
        const char *name;
        TRY(field_as_string(&item, &name, error));
        json_object_set_new(survey->included, name, json_true());
    }
    return STATUS_OK;
}

static Status read_intervals(Query *query, const char *datasource, Intervals *out, Error *error) {
    Field field = field_child(&query->root, "intervals");
    if (field_present(&field))
        return intervals_from_json(&field, query->builder.arena, out, error);
    SegmentListings all;
    TRY(view_segments(query->view, datasource, ALL_TIME, &all, error));
    int64_t end = TIME_MIN;
    for (size_t i = 0; i < all.count; i++)
        end = MAX(end, all.items[i].shard.chunk.end);
    *out = (Intervals){
        arena_copy(query->builder.arena, &(Interval){end - DEFAULT_HISTORY_MS, end}, sizeof(Interval)), 1};
    return STATUS_OK;
}

static void add_segment(Survey *survey, const SegmentListing *listing) {
    Arena *arena = survey->query->builder.arena;
    Surveyed *segment = arena_new(arena, Surveyed);
    *segment = (Surveyed){listing->shard.schema, json_kept(arena, analysis_new(&survey->options, listing))};
    arena_append(arena, survey->segments, survey->segment_count, segment);
    g_hash_table_insert(survey->by_key, arena_string(arena, text_of(shard_path(listing->shard.key).text)),
                        segment);
}

/* Merged columns are in the order of the latest segment. */
static void add_columns(Survey *survey, bool merges) {
    const Surveyed *later = NULL;
    for (size_t s = survey->segment_count; s-- > 0; later = merges ? survey->segments[s] : NULL) {
        Surveyed *segment = survey->segments[s];
        segment->columns = later ? later->columns : column_analyses_new(survey->query->builder.arena);
        if (later && later->schema.columns == segment->schema.columns)
            continue;
        for (size_t c = 0; c < segment->schema.count; c++) {
            const SchemaColumn *column = &segment->schema.columns[c];
            if (survey->included ? json_object_get(survey->included, column->name) != NULL
                                 : column_is_listed(column->name))
                column_analyses_add(segment->columns, column);
        }
    }
}

static Status add_facts(Survey *survey, const char *datasource, Intervals intervals, Error *error) {
    Operator *facts;
    TRY(query_operators(survey->query, plan_facts(&survey->query->builder, datasource, intervals), true,
                        &facts, error));
    TRY(operator_open(facts, error));
    g_autoptr(GString) sought = g_string_new(NULL);
    for (Batch rows = {.row_count = 1}; rows.row_count;) {
        TRY(operator_next(facts, 0, &rows, error));
        for (size_t row = 0; row < rows.row_count; row++) {
            Text key = rows.columns[FACT_SEGMENT].texts[row];
            g_string_append_len(g_string_truncate(sought, 0), key.data, (gssize)key.size);
            const Surveyed *segment = g_hash_table_lookup(survey->by_key, sought->str);
            if (segment)
                analysis_add_facts(&survey->options, segment->analysis, segment->columns, &rows, row);
        }
    }
    return STATUS_OK;
}

static Status add_table(Survey *survey, const Field *spec, Error *error) {
    const char *datasource;
    Intervals intervals;
    const Selection *waited_for;
    SegmentListings segments;
    TRY(table_name_from_json(spec, &datasource, error));
    for (size_t i = 0; i < survey->table_count; i++)
        if (g_str_equal(survey->tables[i].name, datasource))
            return STATUS_OK;
    TRY(read_intervals(survey->query, datasource, &intervals, error));
    TRY(view_select(survey->query->view, datasource, intervals, &waited_for, error));
    TRY(view_segments(survey->query->view, datasource, intervals, &segments, error));
    for (size_t i = 0; i < segments.count; i++)
        add_segment(survey, &segments.items[i]);
    arena_append(survey->query->builder.arena, survey->tables, survey->table_count,
                 (SurveyedTable){datasource, intervals});
    return STATUS_OK;
}

static json_t *list_analyses(const Survey *survey, bool merges) {
    json_t *list = json_array();
    for (size_t s = 0; s < survey->segment_count; s++)
        json_array_append(list, survey->segments[s]->analysis);
    if (merges && json_array_size(list) > 1) {
        json_t *merged = analyses_merge(&survey->options, list);
        json_array_clear(list);
        json_array_append_new(list, merged);
    }
    for (size_t s = 0; s < json_array_size(list); s++)
        json_object_set_new(json_array_get(list, s), "columns",
                            column_analyses_json(survey->segments[s]->columns));
    return list;
}

Status segment_metadata_plan(Query *query, QueryOutput *out, Error *error) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    Survey survey = {query, .by_key = by_key};
    bool merges = false;
    TRY(analysis_options_from_json(&query->root, &survey.options, error));
    TRY(read_included(&survey, error));
    TRY(field_optional_bool(&query->root, "merge", &merges, error));
    Field datasource = field_child(&query->root, "dataSource"),
          members = field_child(&datasource, "dataSources");
    for (size_t i = 0; i < MAX(json_array_size(members.json), 1); i++) {
        Field table = json_array_size(members.json) ? field_item(&members, i) : datasource;
        TRY(add_table(&survey, &table, error));
    }
    add_columns(&survey, merges);
    for (size_t i = 0; i < survey.table_count; i++)
        TRY(add_facts(&survey, survey.tables[i].name, survey.tables[i].intervals, error));
    *out = document_output(&query->builder, list_analyses(&survey, merges));
    return STATUS_OK;
}
