#include "broker/native/types/segment_metadata.h"

#include "broker/native/datasource.h"
#include "broker/native/results.h"
#include "broker/native/types/analysis.h"
#include "broker/query/gather.h"
#include "common/dialect/time_spec.h"

#define DEFAULT_HISTORY_MS (7 * DAY_MS)

typedef struct {
    Query *query;
    AnalysisOptions options;
    json_t *included; /* the names of the columns to describe, as keys; NULL for all */
    json_t *analyses; /* by the segment's key, in order of time */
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

static void add_segment(Survey *survey, const SegmentListing *segment) {
    json_t *analysis = analysis_new(&survey->options, segment);
    for (size_t i = 0; i < segment->shard.schema.count; i++) {
        const SchemaColumn *column = &segment->shard.schema.columns[i];
        if (survey->included ? json_object_get(survey->included, column->name) != NULL
                             : column_is_listed(column->name))
            analysis_add_column(analysis, column);
    }
    json_object_set_new(survey->analyses, shard_path(segment->shard.key).text, analysis);
}

static Status add_facts(Survey *survey, const char *datasource, Intervals intervals, Error *error) {
    Operator *facts;
    TRY(query_operators(survey->query, plan_facts(&survey->query->builder, datasource, intervals), true,
                        &facts, error));
    TRY(operator_open(facts, error));
    for (Batch rows = {.row_count = 1}; rows.row_count;) {
        TRY(operator_next(facts, 0, &rows, error));
        for (size_t row = 0; row < rows.row_count; row++) {
            Text key = rows.columns[FACT_SEGMENT].texts[row];
            json_t *analysis = json_object_getn(survey->analyses, key.data, key.size);
            if (analysis)
                analysis_add_facts(&survey->options, analysis, &rows, row);
        }
    }
    return STATUS_OK;
}

static Status survey_table(Survey *survey, const Field *spec, Error *error) {
    const char *datasource;
    Intervals intervals;
    const Selection *waited_for;
    SegmentListings segments;
    TRY(table_name_from_json(spec, &datasource, error));
    TRY(read_intervals(survey->query, datasource, &intervals, error));
    TRY(view_select(survey->query->view, datasource, intervals, &waited_for, error));
    TRY(view_segments(survey->query->view, datasource, intervals, &segments, error));
    for (size_t i = 0; i < segments.count; i++)
        add_segment(survey, &segments.items[i]);
    return add_facts(survey, datasource, intervals, error);
}

Status segment_metadata_plan(Query *query, QueryOutput *out, Error *error) {
    g_autoptr(json_t) analyses = json_object();
    Survey survey = {query, .analyses = analyses};
    bool merges = false;
    TRY(analysis_options_from_json(&query->root, &survey.options, error));
    TRY(read_included(&survey, error));
    TRY(field_optional_bool(&query->root, "merge", &merges, error));
    Field datasource = field_child(&query->root, "dataSource"),
          members = field_child(&datasource, "dataSources");
    for (size_t i = 0; i < MAX(json_array_size(members.json), 1); i++) {
        Field table = json_array_size(members.json) ? field_item(&members, i) : datasource;
        TRY(survey_table(&survey, &table, error));
    }
    json_t *list = json_array();
    for (void *at = json_object_iter(analyses); at; at = json_object_iter_next(analyses, at))
        json_array_append(list, json_object_iter_value(at));
    if (merges && json_array_size(list) > 1) {
        json_t *merged = analyses_merge(&survey.options, list);
        json_array_clear(list);
        json_array_append_new(list, merged);
    }
    *out = document_output(&query->builder, list);
    return STATUS_OK;
}
