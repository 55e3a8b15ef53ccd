#include "overlord/suggest/suggest.h"

#include "common/base/text/suggest.h"
#include "common/catalog/cluster/listing.h"
#include "overlord/job/govern.h"
#include "overlord/source/stored.h"
#include "overlord/spec/columns.h"
#include "overlord/suggest/declared.h"
#include "overlord/suggest/layout.h"
#include "overlord/suggest/naming.h"
#include "overlord/suggest/replacing.h"
#include "overlord/suggest/time_choice.h"
#include "overlord/tasks/kinds.h"

/* A chunk of more rows than this would be several segments, and one of fewer than that is hardly worth its
 * own. */
#define CHUNK_MOST_ROWS 1e7
#define HOUR_LEAST_ROWS 2e6

static Status layout_of(const Survey *survey, const Input *input, const Wishes *wishes, Remarks *remarks,
                        json_t **out, Error *error) {
    if (input->format)
        return error_set(error, STATUS_UNSUPPORTED,
                         "a spec can be suggested for files, but not for a datasource");
    g_auto(Arena) arena = {0};
    InputFile *file;
    TRY(input->open(input, survey->resources.scratch_folder, &arena, &file, error));
    return layout_find(file, wishes, remarks, out, error);
}

/* Quotes that only some files of tab-separated text need make no difference to the others. */
static bool unite_formats(json_t *format, json_t *other) {
    const char *type = json_string_value(json_object_get(other, "type"));
    if (json_object_get(format, "delimiter") && g_str_equal(type, "csv"))
        json_object_set(format, "type", json_object_get(other, "type"));
    else if (json_object_get(format, "delimiter") && g_str_equal(type, "tsv"))
        json_object_set(other, "type", json_object_get(format, "type"));
    return json_equal(format, other);
}

static Status find_format(const Survey *survey, const Wishes *wishes, Remarks *remarks, json_t **out,
                          Error *error) {
    const Listing *listing = survey->listing;
    const char *first_name = NULL;
    size_t count = survey_file_count(listing, wishes->whole_input);
    for (size_t i = 0; i < count; i++) {
        const Input *input = survey_file(listing, i, count);
        g_autoptr(json_t) format = NULL;
        g_autoptr(json_t) repeated = json_array();
        TRY(layout_of(survey, input, wishes, *out ? &(Remarks){repeated, repeated} : remarks, &format,
                      error));
        if (!*out && format) {
            *out = g_steal_pointer(&format);
            first_name = input->name;
            /* Columns that go by position must be the same in every file. */
            if (json_object_get(*out, "columns") && count < listing->input_count) {
                count = listing->input_count;
                i = 0;
            }
        } else if (format && !unite_formats(*out, format)) {
            error_format(error, STATUS_INVALID,
                         "%.400s and %.400s differ in their format, delimiter or header", first_name,
                         input->name);
            return error_hint(error, "Load them one after the other.");
        }
    }
    if (*out)
        return STATUS_OK;
    return listing->input_count ? error_set(error, STATUS_INVALID, "%s is empty", listing->inputs[0].name)
                                : error_set(error, STATUS_INVALID, "the input has no files");
}

static Status check_column_exists(const Survey *survey, const char *name, Error *error) {
    if (survey_profile(survey, name))
        return STATUS_OK;
    Suggestion suggestion = {.typed = name};
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < survey->profile_count; i++) {
        suggestion_offer(&suggestion, survey->profiles[i]->name);
        g_string_append_printf(names, "%s%s", i ? ", " : "", survey->profiles[i]->name);
    }
    error_format(error, STATUS_INVALID, "the input has no column \"%.100s\"", name);
    error_hint(error, "It has %s.", names->str);
    return suggestion_hint(&suggestion, error);
}

static Status check_survey(const Survey *survey, const Wishes *wishes, Error *error) {
    if (survey->row_count == 0)
        return survey->first_reject
                   ? error_set(error, STATUS_INVALID, "%s", survey->first_reject)
                   : error_set(error, STATUS_INVALID, "%s has no rows", survey->listing->inputs[0].name);
    if (wishes->time_column)
        TRY(check_column_exists(survey, wishes->time_column, error));
    for (size_t i = 0; survey->saw_all && i < wishes->excluded.count; i++)
        TRY(check_column_exists(survey, wishes->excluded.items[i], error));
    for (void *at = json_object_iter(wishes->types); at; at = json_object_iter_next(wishes->types, at))
        TRY(check_column_exists(survey, json_object_iter_key(at), error));
    return STATUS_OK;
}

static double estimate_rows(const Survey *survey) {
    double total_bytes = 0;
    for (size_t i = 0; i < survey->listing->input_count; i++)
        total_bytes += (double)survey->listing->inputs[i].size_bytes;
    double share = survey->saw_all ? 1 : (double)survey->read_bytes / MAX(total_bytes, 1);
    return (double)survey->row_count / (share > 0 && share < 1 ? share : 1);
}

/* The coarsest that the span of time calls for, unless its chunks would be too full. */
static const char *choose_granularity(const Survey *survey, const TimeGuess *times) {
    if (!times)
        return "day";
    double rows = estimate_rows(survey), span_ms = (double)(times->latest - times->earliest);
    /* A sample that runs from one end of its span to the other is the start of a file in order of time. */
    bool is_ordered = (double)llabs(times->last - times->first) >= 0.9 * span_ms;
    if (!survey->saw_all && survey->file_count == 1 && is_ordered)
        span_ms *= rows / (double)times->hit_count;
    double days = span_ms / (double)DAY_MS, rows_a_day = rows / MAX(days, 1);
    if (days > 366 && rows_a_day * 365 <= CHUNK_MOST_ROWS)
        return "year";
    if (days > 7 && MIN(rows, rows_a_day * 30) <= CHUNK_MOST_ROWS)
        return "month";
    return days > 0.5 && rows_a_day / 24 >= HOUR_LEAST_ROWS ? "hour" : "day";
}

static json_t *granularity_of(const Survey *survey, const Typing *typing, const TimeGuess *times) {
    if (typing->wishes->granularity)
        return json_string(typing->wishes->granularity);
    json_t *declared = declared_granularity(typing->table);
    return declared ? declared : json_string(choose_granularity(survey, times));
}

static const DeclaredColumn *declared_column(const Typing *typing, const char *name) {
    return typing->table ? declaration_find(typing->table, name) : NULL;
}

static bool time_stays_a_column(TimeChoice time, const Typing *typing) {
    if (g_str_equal(time.column->name, TIME_COLUMN))
        return false;
    if (typing->table)
        return declared_column(typing, time.column->name);
    if (!time.guess || !time.guess->is_finer_than_ms)
        return false;
    remarks_note(typing->remarks,
                 "\"%.100s\" is finer than the milliseconds of %s, so it stays a column too.",
                 time.column->name, TIME_COLUMN);
    return true;
}

/* Nanoseconds go with their timestamp. A declared one has milliseconds. */
static bool keeps_nanos(const Profile *nanos, const Typing *typing) {
    if (names_contain(typing->wishes->excluded, nanos->refined) ||
        (typing->table && !declared_column(typing, nanos->name)))
        return false;
    remarks_note(typing->remarks, "\"%.100s\" is finer than milliseconds, so \"%.100s\" has the rest.",
                 nanos->refined, nanos->name);
    return true;
}

/* A time that the sample did not foretell then fails the task, and is not cut. */
static bool time_must_be_exact(const Survey *survey, const Typing *typing, TimeChoice time) {
    return !survey->saw_all && !typing->table && time.column && time.guess && !time.guess->is_finer_than_ms &&
           time.column->meaning != MEANING_INSTANT && !g_str_equal(time.column->name, TIME_COLUMN);
}

static Status check_storable(const Profile *column, const Typing *typing, Error *error) {
    const char *name = column->name;
    if (column->unreadable)
        return error_set(error, STATUS_UNSUPPORTED, "column \"%.100s\": %s", name, column->unreadable);
    TRY(column_name_check(name, error));
    if (g_str_equal(name, TIME_COLUMN))
        return error_set(error, STATUS_INVALID, "the column " TIME_COLUMN " can be loaded only as the time");
    if (typing->table && !declared_column(typing, name))
        return error_set(error, STATUS_INVALID, "the table is declared without a column \"%.100s\"", name);
    return STATUS_OK;
}

static json_t *dimensions_spec(const Survey *survey, TimeChoice time, const Typing *typing,
                               json_t *transforms) {
    const Wishes *wishes = typing->wishes;
    json_t *dimensions = json_array();
    for (size_t i = 0; i < survey->profile_count; i++) {
        const Profile *column = survey->profiles[i];
        if (names_contain(wishes->excluded, column->name) ||
            (column == time.column && !time_stays_a_column(time, typing)) ||
            (column->refined && !keeps_nanos(column, typing)))
            continue;
        Error obstacle;
        if (check_storable(column, typing, &obstacle) == STATUS_OK)
            json_array_append_new(dimensions, profile_dimension(column, typing, transforms));
        else
            remarks_ask(typing->remarks, "exclude", json_pack("[s]", column->name), "%s", obstacle.message);
    }
    json_t *spec = json_pack("{s:o}", "dimensions", dimensions), *excluded = json_array();
    for (size_t i = 0; i < wishes->excluded.count; i++)
        json_array_append_new(excluded, json_string(wishes->excluded.items[i]));
    if (wishes->excluded.count)
        json_object_set(spec, "dimensionExclusions", excluded);
    json_decref(excluded);
    if (!survey->saw_all) /* for fields that only later rows have */
        json_object_set_new(spec, "useSchemaDiscovery", json_true());
    return spec;
}

static json_t *local_time_expression(TimeChoice time, const char *zone) {
    TimePatterns patterns = time.guess->spelling->patterns;
    g_autofree char *field = expression_quote(time.column->name, '"');
    g_autofree char *name = expression_quote(zone, '\'');
    g_autoptr(GString) readings = g_string_new(NULL);
    for (size_t i = 0; i < MAX(patterns.count, 1); i++) {
        Text source = patterns.count ? time_pattern_source(patterns.items[i]) : text_of("");
        g_autofree char *bare = g_strndup(source.data, source.size);
        g_autofree char *pattern = patterns.count ? expression_quote(bare, '\'') : g_strdup("null");
        g_string_append_printf(readings, "%stimestamp_parse(trim(%s), %s, %s)", i ? ", " : "", field, pattern,
                               name);
    }
    return patterns.count > 1 ? json_sprintf("coalesce(%s)", readings->str) : json_string(readings->str);
}

static Status add_time_zone(TimeChoice time, const char *zone, json_t *transforms, Error *error) {
    TimeZone *found;
    TRY(zone_find(text_of(zone), &found, error));
    if (!time.guess || time.guess->spelling->ticks_per_ms || time_spelling_is_mixed(time.guess->spelling) ||
        g_str_equal(time.column->name, TIME_COLUMN) || strstr(time.format, "'UTC'") ||
        strstr(time.format, "'GMT'"))
        return error_set(error, STATUS_INVALID,
                         "a time zone applies only to a column of local times as text");
    json_array_append_new(transforms, json_pack("{s:s, s:s, s:o}", "type", "expression", "name", TIME_COLUMN,
                                                "expression", local_time_expression(time, zone)));
    return STATUS_OK;
}

static Status compose_schema(const Survey *survey, const Typing *typing, TimeChoice time, json_t *schema,
                             Error *error) {
    const Wishes *wishes = typing->wishes;
    g_autoptr(json_t) transforms = json_array();
    if (wishes->time_zone && time.column)
        TRY(add_time_zone(time, wishes->time_zone, transforms, error));
    json_t *timestamp = time.column
                            ? json_pack("{s:s, s:s}", "column", time.column->name, "format", time.format)
                            : json_pack("{s:s, s:s}", "format", "none", "missingValue", "1970-01-01");
    if (time_must_be_exact(survey, typing, time))
        json_object_set_new(timestamp, "exact", json_true());
    json_object_update_new(schema, json_pack("{s:s, s:o, s:o, s:{s:o, s:b}}", "dataSource",
                                             wishes->datasource ? wishes->datasource : "data",
                                             "timestampSpec", timestamp, "dimensionsSpec",
                                             dimensions_spec(survey, time, typing, transforms),
                                             "granularitySpec", "segmentGranularity",
                                             granularity_of(survey, typing, time.guess), "rollup", false));
    if (json_array_size(transforms))
        json_object_set_new(schema, "transformSpec", json_pack("{s:O}", "transforms", transforms));
    return STATUS_OK;
}

static json_t *describe_columns(const Survey *survey) {
    json_t *columns = json_array();
    for (size_t i = 0; i < survey->profile_count; i++)
        json_array_append_new(columns, json_pack("{s:s, s:s?}", "name", survey->profiles[i]->name, "example",
                                                 survey->profiles[i]->example));
    return columns;
}

static json_t *describe_table(const Declaration *table) {
    json_t *types = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        json_object_set_new(types, table->columns[i].name, json_string(table->columns[i].type->name));
    return json_pack("{s:o, s:o?}", "types", types, "segmentGranularity", declared_granularity(table));
}

/* *table stays NULL unless the datasource is declared. */
static Status find_datasource(Survey *survey, Wishes *wishes, Remarks *remarks, Declaration **table,
                              Error *error) {
    survey->needs_time = !wishes->no_time;
    g_autofree char *derived = wishes->datasource ? NULL : datasource_of_files(survey->listing);
    if (derived)
        wishes->datasource = arena_string(survey->arena, text_of(derived));
    if (!wishes->datasource) {
        remarks_ask(remarks, "dataSource", NULL, "the names of the files suggest no name for the datasource");
        return STATUS_OK;
    }
    TRY(declaration_read(survey->listing, wishes->datasource, table, error));
    survey->needs_time &= !*table || declaration_find(*table, TIME_COLUMN);
    return STATUS_OK;
}

/* It stays empty for a user who may not know it. */
static Status find_stored_columns(const Listing *listing, const char *datasource, Schema *out, Error *error) {
    if (user_require(access_user(listing->access), RIGHT_READ, datasource, &(Error){0}) != STATUS_OK)
        return STATUS_OK;
    g_auto(Arena) scratch = {0};
    Listing briefly = *listing;
    briefly.arena = &scratch;
    Follower *follower;
    TRY(stored_follow_one(&briefly, datasource, &follower, error));
    *out = sightings_schema(timeline_select(follower->timeline, datasource, ALL_TIME, LATEST, &scratch),
                            listing->arena);
    return STATUS_OK;
}

/* Sets how `format` reads backslashes. A dump has tabs, unless it has only one column. */
static Status survey_with_backslashes(Survey *survey, json_t *format, const Wishes *wishes, Remarks *remarks,
                                      Error *error) {
    const char *delimiter = json_string_value(json_object_get(format, "delimiter"));
    if (wishes->backslashes && !delimiter)
        return error_set(error, STATUS_INVALID, "only CSV and TSV have a choice of how backslashes are read");
    if (wishes->backslashes)
        json_object_set_new(format, "backslashes", json_string(wishes->backslashes));
    TRY(survey_columns(survey, format, wishes, error));
    bool is_lone_null = survey->profile_count == 1 && survey->backslashes.examples[ESCAPING_NULL];
    if (wishes->backslashes || !(is_lone_null || g_strcmp0(delimiter, "\t") == 0))
        return STATUS_OK;
    Backslashes chosen = backslashes_choose(&survey->backslashes, survey->saw_all, remarks);
    if (chosen != BACKSLASHES_LITERAL)
        json_object_set_new(format, "backslashes", json_string(backslashes_names[chosen]));
    return survey->backslashes.examples[ESCAPING_NULL] ? survey_columns(survey, format, wishes, error)
                                                       : STATUS_OK;
}

/* Only a survey tells whether the time is a folder's. If it is not, a line of totals in that folder has none.
 */
static Status resurvey_stray_rows(Survey *survey, json_t *format, const Wishes *wishes, Error *error) {
    if (!survey->has_time_by_folder)
        return STATUS_OK;
    g_autoptr(json_t) unheard = json_array();
    const Profile *time = time_choose(survey, wishes, &(Remarks){unheard, unheard}, unheard).column;
    survey->time_is_in_rows = time && time->meaning != MEANING_FOLDER;
    return survey->time_is_in_rows ? survey_columns(survey, format, wishes, error) : STATUS_OK;
}

static Status list_input(json_t *request, Listing *listing, Error *error) {
    SpecParser parser = {listing->arena, listing->access, (const Key[]){{0}}};
    Field root = {request}, field = field_child(&root, "inputSource");
    InputSource source;
    TRY(source_parse(&parser, &field, &source, error));
    return source.type->list(source.options, listing, error);
}

Status suggest_spec(json_t *request, Survey *survey, json_t **out, Error *error) {
    Listing *listing = survey->listing;
    Wishes wishes;
    TRY(wishes_parse(request, listing->arena, &wishes, error));
    TRY(list_input(request, listing, error));
    Remarks remarks = {json_array(), json_array()};
    json_t *schema = json_object(), *candidates = json_array();
    json_t *task = json_pack("{s:s, s:{s:o}}", "type", "index_parallel", "spec", "dataSchema", schema);
    g_autoptr(json_t) answer = json_pack("{s:o, s:o, s:o, s:o}", "spec", task, "questions", remarks.questions,
                                         "notes", remarks.notes, "timeColumns", candidates);
    g_autoptr(json_t) format = NULL;
    TRY(find_format(survey, &wishes, &remarks, &format, error));
    Declaration *table = NULL;
    TRY(find_datasource(survey, &wishes, &remarks, &table, error));
    TRY(survey_with_backslashes(survey, format, &wishes, &remarks, error));
    TRY(check_survey(survey, &wishes, error));
    TRY(resurvey_stray_rows(survey, format, &wishes, error));
    if (table) {
        TRY(declared_wishes(table, survey, &wishes, error));
        json_object_set_new(answer, "declared", describe_table(table));
    }

    Typing typing = {&wishes,
                     &remarks,
                     survey->saw_all,
                     json_string_value(json_object_get(format, "delimiter")),
                     g_str_equal(json_string_value(json_object_get(format, "type")), "parquet"),
                     table};
    if (wishes.datasource && !table)
        TRY(find_stored_columns(listing, wishes.datasource, &typing.stored, error));
    for (size_t i = 0; i < survey->profile_count; i++)
        typing_learn(&typing, survey->profiles[i]);
    TRY(compose_schema(survey, &typing, time_choose(survey, &wishes, &remarks, candidates), schema, error));
    json_object_set_new(json_object_get(task, "spec"), "ioConfig",
                        json_pack("{s:O, s:O, s:b}", "inputSource", wishes.source, "inputFormat", format,
                                  "appendToExisting", true));
    TRY(spec_parse(task, listing->access, listing->arena, &(TaskSpec){0}, error));
    json_object_update_new(answer,
                           json_pack("{s:o, s:I, s:I, s:b}", "columns", describe_columns(survey), "rowsRead",
                                     (json_int_t)survey->row_count, "estimatedRows",
                                     (json_int_t)estimate_rows(survey), "wholeInput", survey->saw_all));
    TRY(replacing_describe(survey, &wishes, table, answer, error));
    *out = g_steal_pointer(&answer);
    return STATUS_OK;
}
