/* The druid source: the rows of a datasource as the tasks with lower tickets left them. */
#include "common/dialect/time_spec.h"
#include "overlord/format/segment.h"
#include "overlord/parsing/formula.h"
#include "overlord/source/stored.h"

typedef struct {
    const char *datasource;
    Intervals intervals;
    InputFormat format;
} DruidSource;

static Status parse_druid(SpecParser *parser, const Field *field, const void **options, Error *error) {
    DruidSource *source = arena_new(parser->arena, DruidSource);
    *options = source;
    source->format.type = &segment_format;
    TRY(field_required_string(field, "dataSource", &source->datasource, error));
    TRY(user_require(access_user(parser->access), RIGHT_READ, source->datasource, error));
    Field interval = field_child(field, "interval");
    TRY(intervals_from_json(&interval, parser->arena, &source->intervals, error));
    return formula_parse(parser, field, "filter", FORMULA_FILTER, &source->format.filter, error);
}

typedef struct {
    Store *store;
    ShardKey key;
    Intervals visible;
} StoredShard;

static Status open_shard(const Input *input, const char *scratch_folder, Arena *arena, InputFile **out,
                         Error *error) {
    const StoredShard *shard = input->locator;
    SegmentInput *file = arena_new(arena, SegmentInput);
    *file = (SegmentInput){{input->name, input->size_bytes}, .visible = shard->visible};
    TRY(stored_open(shard->store, shard->key, input->name, scratch_folder, &file->segment, error));
    arena_defer(arena, (GDestroyNotify)segment_destroy, file->segment);
    *out = &file->file;
    return STATUS_OK;
}

static Status list_druid(const void *options, Listing *listing, Error *error) {
    const DruidSource *source = options;
    Follower *follower;
    TRY(stored_follow(listing, &follower, error));
    if (!timeline_changed_seq(follower->timeline, source->datasource))
        return error_set(error, STATUS_NOT_FOUND, "there is no datasource \"%.255s\" to read",
                         source->datasource);
    stored_note_reading(listing, (Reading){source->datasource, source->intervals});
    Arena *arena = listing->arena;
    Sightings sightings =
        timeline_select(follower->timeline, source->datasource, source->intervals, LATEST, arena);
    for (size_t i = 0; i < sightings.count; i++) {
        const Shard *shard = sightings.items[i].shard;
        Intervals visible = sightings.items[i].visible;
        visible.items = arena_copy(arena, visible.items, visible.count * sizeof *visible.items);
        StoredShard *stored =
            arena_copy(arena, &(StoredShard){listing->store, shard->key, visible}, sizeof *stored);
        Input input = {shard_id(arena, source->datasource, shard), shard->size_bytes, .open = open_shard,
                       .locator = stored, .format = &source->format};
        TRY(listing_add(listing, input, NULL, error));
    }
    return STATUS_OK;
}

static const Key keys[] = {
    {"type"},
    {"dataSource"},
    {"interval"},
    {"filter"},
    {"dimensions", KEY_NO_EFFECT},
    {"metrics", KEY_NO_EFFECT},
    {"segments", KEY_REFUSED},
    {0},
};

const SourceType druid_source = {"druid", keys, parse_druid, list_druid};
