#include "overlord/suggest/replacing.h"

#include "common/dialect/time_spec.h"

/* NULL for "all", and for what is no name of a calendar unit. */
static const char *period_of(const char *name) {
    static const char *const periods[][2] = {{"hour", "PT1H"}, {"day", "P1D"},     {"week", "P1W"},
                                             {"month", "P1M"}, {"quarter", "P3M"}, {"year", "P1Y"}};
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++)
        if (g_ascii_strcasecmp(name, periods[i][0]) == 0)
            return periods[i][1];
    return NULL;
}

/* A file of one local month has rows in two months of UTC, whose other rows are not its to replace. */
static json_t *local_unit(const Wishes *wishes, const Declaration *table, json_t *chunk) {
    const char *name = wishes->replace_by ? wishes->replace_by : json_string_value(chunk);
    bool is_declared =
        !wishes->replace_by && !wishes->granularity && table && table->period && *table->period == 'P';
    const char *period = is_declared ? table->period : name ? period_of(name) : NULL;
    if (wishes->time_zone && period)
        return json_pack("{s:s, s:s, s:s}", "type", "period", "period", period, "timeZone",
                         wishes->time_zone);
    return name ? json_string(name) : json_incref(chunk);
}

/* The times that the chunks around `spans` have besides them. */
static Intervals beside(Intervals spans, const Granularity *chunk, Arena *arena) {
    Interval *chunks = arena_array(arena, Interval, spans.count);
    for (size_t i = 0; i < spans.count; i++)
        chunks[i] = interval_hull(granularity_bucket(chunk, spans.items[i].start),
                                  granularity_bucket(chunk, spans.items[i].end - 1));
    return intervals_subtract(arena, intervals_condense(chunks, spans.count), spans);
}

static json_t *spell_intervals(Intervals intervals) {
    json_t *list = json_array();
    for (size_t i = 0; i < intervals.count; i++)
        json_array_append_new(list, json_string(interval_format(intervals.items[i]).text));
    return list;
}

Status replacing_describe(const Survey *survey, const Wishes *wishes, const Declaration *table,
                          json_t *answer, Error *error) {
    json_t *task = json_object_get(answer, "spec"),
           *schema = json_object_get(json_object_get(task, "spec"), "dataSchema");
    json_t *chunk = json_object_get(json_object_get(schema, "granularitySpec"), "segmentGranularity");
    json_t *unit = local_unit(wishes, table, chunk);
    json_object_set_new(answer, "replaceBy", unit);
    Granularity granularity;
    TRY(granularity_from_json(&(Field){unit, .key = "replaceBy"}, &granularity, error));
    if (!wishes->intervals_by)
        return STATUS_OK;
    Intervals spans;
    TRY(survey_intervals(survey, task, wishes->intervals_by, &spans, error));
    TRY(granularity_from_json(&(Field){chunk}, &granularity, error));
    json_object_set_new(answer, "intervals", spell_intervals(spans));
    json_object_set_new(answer, "otherIntervals",
                        spell_intervals(beside(spans, &granularity, survey->arena)));
    return STATUS_OK;
}
