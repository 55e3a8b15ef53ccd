/* parse.c: reads a SQL task as far as that takes no tables. */
#include "common/dialect/name.h"
#include "overlord/sql/task.h"

/* The payload stays in Redis long after its task. */
enum { SHOWN_QUERY_BYTES = 64 << 10 };

static Status parse_files(SpecParser *parser, External *external, Files *out, Error *error) {
    Names datasources = {0};
    spec_survey_source(external->source, parser->arena, &datasources);
    if (datasources.count) {
        error_format(error, STATUS_UNSUPPORTED, "the input source \"druid\" is not supported in EXTERN");
        return error_hint(error, "Name the table in FROM.");
    }
    out->external = external;
    out->has_lists = arena_zeroed(parser->arena, atomic_bool, external->signature.count);
    TRY(source_parse(parser, &(Field){external->source, .key = "inputSource"}, &out->source, error));
    return format_parse(parser, &(Field){external->format, .key = "inputFormat"}, &out->format, error);
}

/* Druid takes an object or a list also as its text. */
static json_t *parsed_if_text(json_t *value, Arena *arena) {
    json_t *parsed =
        json_is_string(value) ? json_kept(arena, json_loads(json_string_value(value), 0, NULL)) : NULL;
    return parsed ? parsed : value;
}

static Status parse_sort_order(SpecParser *parser, const Field *context, Names *out, Error *error) {
    Field order = field_child(context, "segmentSortOrder");
    order.json = parsed_if_text(order.json, parser->arena);
    if (json_is_string(order.json)) {
        g_auto(GStrv) names = g_strsplit(json_string_value(order.json), ",", -1);
        for (char **name = names; *name; name++)
            names_add(parser->arena, out, arena_string(parser->arena, text_of(g_strstrip(*name))));
        return STATUS_OK;
    }
    g_autoptr(json_t) holder = json_pack("{s:O?}", order.key, order.json);
    return spec_names(parser, &(Field){holder, .key = "context"}, order.key, out, error);
}

/* As in queries, keys of the context that mean nothing here are tolerated. */
static Status parse_context(SpecParser *parser, const Field *task, SqlTask *sql, TaskSpec *out,
                            Error *error) {
    Field context = field_child(task, "context");
    json_t *tuning = json_kept(
        parser->arena,
        json_pack("{s:O?, s:O?}", "maxParseExceptions", json_object_get(context.json, "maxParseExceptions"),
                  "indexSpec", parsed_if_text(json_object_get(context.json, "indexSpec"), parser->arena)));
    TRY(tuning_parse(parser, &(Field){tuning, .key = "context"}, &out->schema, &out->tuning, error));
    TRY(field_optional_long(&context, "rowsPerSegment", 1, INT64_MAX, &out->tuning.partitioning.segment_rows,
                            error));
    sql->sorts_by_time = true;
    TRY(field_optional_bool(&context, "forceSegmentSortByTime", &sql->sorts_by_time, error));
    TRY(field_optional_bool(&context, "failOnEmptyInsert", &sql->fails_if_empty, error));
    return parse_sort_order(parser, &context, &sql->sort_order, error);
}

Status sql_task_parse(SpecParser *parser, const Field *task, TaskSpec *out, Error *error) {
    static const Key no_keys[] = {{0}};
    if (!field_has(task, "query")) {
        error_format(error, STATUS_UNSUPPORTED,
                     "Henge does not support the spec of Druid's task type \"" SQL_TASK_TYPE "\"");
        return error_hint(error, "Send its SQL to /druid/v2/sql/task.");
    }
    parser->root_keys = no_keys;
    SqlTask *sql = arena_new(parser->arena, SqlTask);
    LoadStatement *statement = &sql->statement;
    TRY(load_parse(task->json, parser->arena, statement, error));
    TRY(name_check_text(statement->datasource, "table's name", error));
    out->type = SQL_TASK_TYPE;
    out->schema.datasource = statement->datasource;
    out->appends = !statement->replaces;
    out->run = sql_task_run;
    out->details = sql;
    sql->files = arena_zeroed(parser->arena, Files, statement->external_count);
    for (size_t i = 0; i < statement->external_count; i++)
        TRY(parse_files(parser, &statement->externals[i], &sql->files[i], error));
    return parse_context(parser, task, sql, out, error);
}

/* Parameters are left out, since nothing tells which of them are secrets. */
json_t *sql_task_payload(const TaskSpec *spec, json_t *document) {
    const LoadStatement *statement = &((const SqlTask *)spec->details)->statement;
    g_autofree char *text = load_text_redacted(statement, spec_redact);
    size_t size = strlen(text),
           kept = size > SHOWN_QUERY_BYTES
                      ? (size_t)(g_utf8_find_prev_char(text, text + SHOWN_QUERY_BYTES + 1) - text)
                      : size;
    json_t *context = json_object_get(document, "context");
    return json_pack("{s:s, s:s, s:o, s:o, s:o}", "type", spec->type, "dataSource", statement->datasource,
                     "readsFrom", json_of_names(statement->tables), "sqlQuery",
                     kept < size ? json_sprintf("%.*s<%zu more bytes>", (int)kept, text, size - kept)
                                 : json_string(text),
                     "sqlQueryContext", context ? spec_redact(context) : json_object());
}
