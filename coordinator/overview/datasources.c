/* datasources.c: totals of the datasources, and of one its timeline, its chunks, and the shards of a chunk.
 */
#include <math.h>

#include "common/base/json.h"
#include "common/catalog/cluster/listing.h"
#include "common/catalog/model/sizing.h"
#include "coordinator/api/request.h"
#include "coordinator/overview/overview.h"
#include "coordinator/overview/survey.h"

enum { BAR_COUNT = 120, DEFAULT_PAGE = 50, LARGEST_PAGE = 1000, VERSIONS_LISTED_AT_MOST = 20 };

static const char *const state_names[] = {
    [SHARD_PENDING] = "pending", [SHARD_LIVE] = "live", [SHARD_HIDDEN] = "hidden"};

/* Of the live shards, apart from the last two. */
typedef struct {
    Interval span;
    Sizing sizing;
    uint64_t copy_count, unserved_count, under_replicated_count, hidden_in_part_count;
    uint64_t pending_count, hidden_count;
} Totals;

/* A chunk of all time would leave no room for the others, so it stands where its rows are. */
static Interval place_of(const Shard *shard) {
    return interval_equal(shard->chunk, ETERNITY) ? shard->data : shard->chunk;
}

static void totals_add(Totals *totals, const Survey *survey, const Surveyed *surveyed) {
    totals->span = interval_hull(totals->span, place_of(surveyed->shard));
    totals->pending_count += surveyed->state == SHARD_PENDING;
    totals->hidden_count += surveyed->state == SHARD_HIDDEN;
    if (surveyed->state != SHARD_LIVE)
        return;
    size_t served = fleet_served_count(survey->fleet, surveyed->shard->key);
    sizing_add(&totals->sizing, surveyed->shard);
    totals->copy_count += served;
    totals->unserved_count += served == 0;
    totals->under_replicated_count += served > 0 && surveyed->lacks_replicas;
    totals->hidden_in_part_count += surveyed->hidden_in_part;
}

static Totals totals_of(const Survey *survey, SurveyedShards shards) {
    Totals totals = {0};
    for (size_t i = 0; i < shards.count; i++)
        totals_add(&totals, survey, &shards.items[i]);
    return totals;
}

static json_t *totals_json(const Totals *totals) {
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"chunks", totals->sizing.chunk_count},
        {"segments", totals->sizing.segment_count},
        {"rows", totals->sizing.row_count},
        {"bytes", totals->sizing.size_bytes},
        {"copies", totals->copy_count},
        {"unserved", totals->unserved_count},
        {"underReplicated", totals->under_replicated_count},
        {"hiddenInPart", totals->hidden_in_part_count},
        {"pending", totals->pending_count},
        {"hidden", totals->hidden_count},
    };
    json_t *json = json_pack("{s:s?, s:o}", "interval",
                             interval_empty(totals->span) ? NULL : interval_format(totals->span).text,
                             "advice", sizing_advice(&totals->sizing));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(json, counts[i].key, json_integer((json_int_t)counts[i].count));
    return json;
}

/* Each bar is as wide as a whole number of the first chunk, so that equal chunks give equal bars. */
static json_t *bars_json(Survey *survey, SurveyedShards shards, Interval span) {
    json_t *list = json_array();
    if (interval_empty(span))
        return list;
    Interval first = place_of(shards.items[0].shard);
    double length = (double)(span.end - span.start), unit = (double)(first.end - first.start);
    double width = length / BAR_COUNT > unit ? ceil(length / BAR_COUNT / unit) * unit : length / BAR_COUNT;
    Totals *bars = arena_zeroed(&survey->arena, Totals, BAR_COUNT);
    for (size_t i = 0; i < shards.count; i++) {
        double bar = (double)(place_of(shards.items[i].shard).start - span.start) / width;
        totals_add(&bars[(size_t)CLAMP(bar, 0, BAR_COUNT - 1)], survey, &shards.items[i]);
    }
    for (const Totals *bar = bars; bar < bars + BAR_COUNT; bar++) {
        if (interval_empty(bar->span))
            continue;
        json_t *json = totals_json(bar);
        if (bar->sizing.chunk_count == 1 && interval_covers(bar->sizing.last_chunk, bar->span))
            json_object_set_new(json, "onlyChunk", json_string(interval_format(bar->sizing.last_chunk).text));
        json_array_append_new(list, json);
    }
    return list;
}

static Status get_datasources(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Survey) survey = {0};
    TRY(survey_begin(coordinator, &survey, error));
    json_t *list = json_array();
    for (const char **name = user_filter(http_user(request), RIGHT_READ, survey_datasources(&survey)); *name;
         name++) {
        Totals totals = totals_of(&survey, survey_shards(&survey, *name, ETERNITY, false));
        json_t *json = totals_json(&totals);
        json_object_set_new(json, "name", json_string(*name));
        json_array_append_new(list, json);
    }
    return http_reply_json(request, 200, list);
}

typedef struct {
    Interval span;
    int64_t offset, limit;
} Wanted;

/* Begins the survey, and finds the shards of the request's datasource and interval. */
static Status find_shards(Coordinator *coordinator, const HttpRequest *request, Survey *survey,
                          Wanted *wanted, SurveyedShards *out, Error *error) {
    const char *datasource = http_parameter(request, "datasource"), *chunk = http_parameter(request, "chunk"),
               *interval = chunk ? chunk : http_argument(request, "interval");
    *wanted = (Wanted){ETERNITY, 0, DEFAULT_PAGE};
    TRY(parse_url_interval(interval, &wanted->span, error));
    TRY(number_argument(request, "offset", INT32_MAX, &wanted->offset, error));
    TRY(number_argument(request, "limit", LARGEST_PAGE, &wanted->limit, error));
    TRY(survey_begin(coordinator, survey, error));
    *out = survey_shards(survey, datasource, wanted->span, true);
    if (!out->count && !g_strv_contains(survey_datasources(survey), datasource))
        return error_set(error, STATUS_NOT_FOUND, "there is no datasource \"%s\"", datasource);
    return STATUS_OK;
}

static bool is_on_page(Wanted wanted, size_t position) {
    return position >= (size_t)wanted.offset && position < (size_t)(wanted.offset + wanted.limit);
}

/* A version's live and hidden shards are listed apart. */
static json_t *versions_json(SurveyedShards chunk) {
    json_t *list = json_array(), *version = NULL;
    for (size_t i = 0; i < chunk.count; i++) {
        const Surveyed *item = &chunk.items[i];
        if (i == 0 || item->state != item[-1].state ||
            item->shard->version_ms != item[-1].shard->version_ms) {
            if (json_array_size(list) == VERSIONS_LISTED_AT_MOST)
                break;
            version = json_pack("{s:s, s:s}", "version", timestamp_format(item->shard->version_ms, NULL).text,
                                "state", state_names[item->state]);
            json_array_append_new(list, version);
        }
        json_add(version, "segments", 1);
        json_add(version, "rows", (json_int_t)item->shard->row_count);
        json_add(version, "bytes", (json_int_t)item->shard->size_bytes);
    }
    return list;
}

static json_t *chunk_json(const Survey *survey, SurveyedShards chunk) {
    Totals totals = totals_of(survey, chunk);
    totals.span = chunk.items[0].shard->chunk;
    json_t *json = totals_json(&totals);
    json_object_set_new(json, "versions", versions_json(chunk));
    return json;
}

static SurveyedShards take_last_chunk(SurveyedShards *rest) {
    size_t end = rest->count;
    Interval chunk = rest->items[end - 1].shard->chunk;
    while (rest->count && interval_equal(rest->items[rest->count - 1].shard->chunk, chunk))
        rest->count--;
    return (SurveyedShards){rest->items + rest->count, end - rest->count};
}

static Status get_datasource(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Survey) survey = {0};
    Wanted wanted;
    SurveyedShards shards;
    TRY(find_shards(coordinator, request, &survey, &wanted, &shards, error));
    json_t *page = json_array();
    size_t count = 0;
    for (SurveyedShards rest = shards; rest.count; count++) {
        SurveyedShards chunk = take_last_chunk(&rest);
        if (is_on_page(wanted, count))
            json_array_append_new(page, chunk_json(&survey, chunk));
    }
    Totals totals = totals_of(&survey, shards);
    return http_reply_json(request, 200,
                           json_pack("{s:o, s:o, s:I, s:o}", "totals", totals_json(&totals), "bars",
                                     bars_json(&survey, shards, interval_intersect(totals.span, wanted.span)),
                                     "count", (json_int_t)count, "page", page));
}

static json_t *shard_json(Survey *survey, const Surveyed *surveyed) {
    const Shard *shard = surveyed->shard;
    return json_pack("{s:s, s:s, s:s, s:I, s:s, s:b, s:I, s:I, s:s, s:o, s:s, s:o}", "id",
                     shard_id(&survey->arena, surveyed->commit->datasource, shard), "file",
                     shard_key_format(shard->key).text, "version",
                     timestamp_format(shard->version_ms, NULL).text, "partition",
                     (json_int_t)shard->partition, "state", state_names[surveyed->state], "hiddenInPart",
                     surveyed->hidden_in_part, "rows", (json_int_t)shard->row_count, "bytes",
                     (json_int_t)shard->size_bytes, "data", interval_format(shard->data).text, "shardSpec",
                     shard_spec_json(shard), "task", surveyed->commit->task_id, "copies",
                     survey_copies_json(survey, shard->key));
}

static Status get_chunk(void *coordinator, HttpRequest *request, Error *error) {
    g_auto(Survey) survey = {0};
    Wanted wanted;
    SurveyedShards rest;
    TRY(find_shards(coordinator, request, &survey, &wanted, &rest, error));
    while (rest.count) {
        SurveyedShards chunk = take_last_chunk(&rest);
        if (!interval_equal(chunk.items[0].shard->chunk, wanted.span))
            continue;
        json_t *page = json_array();
        for (size_t i = (size_t)wanted.offset; i < chunk.count && is_on_page(wanted, i); i++)
            json_array_append_new(page, shard_json(&survey, &chunk.items[i]));
        return http_reply_json(request, 200,
                               json_pack("{s:o, s:I, s:o}", "totals", chunk_json(&survey, chunk), "count",
                                         (json_int_t)chunk.count, "page", page));
    }
    return error_set(error, STATUS_NOT_FOUND, "the datasource has no chunk %s",
                     interval_format(wanted.span).text);
}

void overview_datasources_add_routes(Coordinator *coordinator) {
    static const HttpRoute routes[] = {
        {"GET", OVERVIEW "/datasources", PERMIT_USER, get_datasources},
        {"GET", OVERVIEW "/datasources/{datasource}", PERMIT_READ, get_datasource},
        {"GET", OVERVIEW "/datasources/{datasource}/chunks/{chunk}", PERMIT_READ, get_chunk},
    };
    node_add_routes(coordinator->node, routes, G_N_ELEMENTS(routes), coordinator);
}
