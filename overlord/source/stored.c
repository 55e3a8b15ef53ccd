#include "overlord/source/stored.h"

#include <unistd.h>

#include "common/catalog/patience.h"
#include "common/exec/parallel.h"

/* Each takes two of the 65,530 mappings that Linux gives a process by default. */
enum { MOST_OPEN_SEGMENTS = 30000 };

Status stored_follow_one(const Listing *listing, const char *datasource, Follower **out, Error *error) {
    Follower *follower = *out = follower_new(listing->catalog);
    arena_defer(listing->arena, (GDestroyNotify)follower_destroy, follower);
    follower->below_ticket = listing->ticket;
    follower->skips_lookups = true;
    follower->only_datasource = datasource;
    return PATIENTLY_IF(listing->ticket, follower_catch_up(follower, error));
}

Status stored_follow(const Listing *listing, Follower **out, Error *error) {
    return stored_follow_one(listing, NULL, out, error);
}

void stored_note_reading(const Listing *listing, Reading reading) {
    Readings *readings = listing->readings;
    if (!readings)
        return;
    Reading *items = (Reading *)readings->items;
    reading.datasource = arena_string(listing->arena, text_of(reading.datasource));
    reading.intervals = intervals_intersect(listing->arena, reading.intervals, ALL_TIME);
    arena_append(listing->arena, items, readings->count, reading);
    readings->items = items;
}

static Status open_in_place_or_copy(Store *store, const char *key, const char *scratch_folder, Segment **out,
                                    Error *error) {
    g_autofree char *path = NULL;
    TRY(store_local_path(store, key, &path, error));
    if (path)
        return segment_open(path, out, error);
    g_autofree char *name = g_uuid_string_random();
    path = g_build_filename(scratch_folder, name, NULL);
    TRY(store_get_file(store, key, path, error));
    Status status = segment_open(path, out, error);
    unlink(path);
    return status;
}

Status stored_open(Store *store, ShardKey key, const char *id, const char *scratch_folder, Segment **out,
                   Error *error) {
    Status status = open_in_place_or_copy(store, shard_path(key).text, scratch_folder, out, error);
    return status == STATUS_OK ? STATUS_OK : error_prefix(error, "cannot read the segment %s", id);
}

typedef struct {
    Store *store;
    Sightings sightings;
    const char *scratch_folder;
    Segment **segments;
} Opening;

static Status open_one(void *context, size_t index, size_t worker G_GNUC_UNUSED, Error *error) {
    const Opening *opening = context;
    const Sighting *sighting = &opening->sightings.items[index];
    g_auto(Arena) arena = {0};
    TRY(stored_open(opening->store, sighting->shard->key,
                    shard_id(&arena, sighting->commit->datasource, sighting->shard), opening->scratch_folder,
                    &opening->segments[index], error));
    segment_release_pages(opening->segments[index]);
    return STATUS_OK;
}

Status stored_open_all(Store *store, Sightings sightings, const char *scratch_folder, size_t thread_count,
                       Arena *arena, Segment ***out, Error *error) {
    if (sightings.count > MOST_OPEN_SEGMENTS) {
        error_format(error, STATUS_LIMIT, "the task would read %zu segments at once, and the limit is %d",
                     sightings.count, MOST_OPEN_SEGMENTS);
        return error_hint(error, "Narrow its interval, or compact the datasource in parts first.");
    }
    Opening opening = {store, sightings, scratch_folder,
                       *out = arena_zeroed(arena, Segment *, sightings.count)};
    Status status = parallel_for(thread_count, sightings.count, open_one, &opening, error);
    for (size_t i = 0; i < sightings.count; i++)
        arena_defer(arena, (GDestroyNotify)segment_destroy, opening.segments[i]);
    return status;
}
