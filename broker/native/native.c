#include "broker/native/native.h"

#include "broker/native/datasource.h"
#include "broker/native/results.h"
#include "broker/native/types/segment_metadata.h"
#include "common/dialect/key_log.h"
#include "common/dialect/time_spec.h"

static const struct {
    const char *name;
    Status (*translate)(Native *native, Error *error); /* NULL for one that cannot be a subquery */
    bool needs_intervals, has_granularity;
} query_types[] = {
    {"timeseries", timeseries_translate, true, true},
    {"topN", top_n_translate, true, true},
    {"groupBy", group_by_translate, true, true},
    {"scan", scan_translate, true},
    {"search", search_translate, true, true},
    {"timeBoundary", time_boundary_translate},
    {"dataSourceMetadata", datasource_metadata_translate},
    {"segmentMetadata"},
};

static Status read_type(const Field *spec, size_t *row, Error *error) {
    TRY(field_as_object(spec, error));
    Field type = field_child(spec, "queryType");
    if (g_strcmp0(json_string_value(type.json), "select") == 0) {
        field_format_error(&type, error, STATUS_UNSUPPORTED,
                           "the query type \"select\" has been removed from Druid");
        error_hint(error, "Use \"scan\".");
        return STATUS_UNSUPPORTED;
    }
    return field_choose(&type, "query type", query_types, row, error);
}

static Status read_input(Native *native, bool needs_intervals, bool has_granularity, Error *error) {
    Builder *builder = native->builder;
    Field intervals = field_child(native->spec, "intervals"),
          granularity = field_child(native->spec, "granularity");
    native->intervals = ALL_TIME;
    if (needs_intervals || field_present(&intervals))
        TRY(intervals_from_json(&intervals, builder->arena, &native->intervals, error));
    if (has_granularity && field_present(&granularity))
        TRY(granularity_from_json(&granularity, &native->granularity, error));

    TRY(datasource_read(native, error));
    TRY(relation_add_virtual_columns(&native->input, native->spec, error));
    return relation_filter(&native->input, native->spec, "filter", error);
}

Status native_translate(Query *query, const Field *spec, Native *out, Error *error) {
    size_t row;
    TRY(read_type(spec, &row, error));
    if (!query_types[row].translate)
        return field_error(spec, error, STATUS_UNSUPPORTED, "a %s query cannot be a datasource",
                           query_types[row].name);
    Builder *builder = &query->builder;
    *out =
        (Native){query, builder, spec, field_child(spec, "context"), .input = {builder}, .result = {builder}};
    TRY(read_input(out, query_types[row].needs_intervals, query_types[row].has_granularity, error));
    TRY(query_types[row].translate(out, error));
    return builder_check(builder, error);
}

Status native_selection(const Native *native, Selection *out, Error *error) {
    *out = (Selection){0};
    for (size_t i = 0; i < native->table_count; i++) {
        const Selection *selection;
        TRY(view_select(native->query->view, native->tables[i], native->intervals, &selection, error));
        out->data = interval_hull(out->data, selection->data);
        if (native->table_count == 1)
            out->schema = selection->schema;
        else
            schema_merge(native->builder->arena, &out->schema, selection->schema);
    }
    return STATUS_OK;
}

static Status plan_native(Query *query, QueryOutput *out, Error *error) {
    size_t row;
    TRY(read_type(&query->root, &row, error));
    if (!query_types[row].translate) {
        TRY(segment_metadata_plan(query, out, error));
        return key_log_check(&query->root, error);
    }
    Native *native = arena_new(query->builder.arena, Native);
    bool profiled = false, by_segment = false;
    TRY(field_optional_bool(&query->context, "profile", &profiled, error));
    TRY(field_optional_bool(&query->context, "bySegment", &by_segment, error));
    if (by_segment)
        return field_error(&query->context, error, STATUS_UNSUPPORTED,
                           "Henge does not support \"bySegment\"");
    TRY(native_translate(query, &query->root, native, error));
    TRY(field_optional_bool(&query->context, "serializeDateTimeAsLong", &native->times_as_longs, error));
    TRY(key_log_check(&query->root, error));
    *out = results_output(native);
    if (profiled) {
        json_t *profile;
        TRY(query_explain(query, out->plan, true, &profile, error));
        *out = document_output(&query->builder, profile);
    }
    return STATUS_OK;
}

Status native_post(void *service, HttpRequest *request, Error *error) {
    static const QueryLanguage language = {.id_key = "queryId",
                                           .id_header = "X-Druid-Query-Id",
                                           .plan = plan_native,
                                           .lacking_key = "postProcessing"};
    return query_serve(service, &language, request, error);
}

/* Druid accepts the request whether or not such a query runs. */
Status native_delete(void *service, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    query_cancel(service, http_user(request), http_parameter(request, "id"));
    return http_reply(request, 202, HTTP_TEXT, &(Buffer){0});
}
