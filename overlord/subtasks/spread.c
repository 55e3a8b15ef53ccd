#include "overlord/subtasks/spread.h"

#include "overlord/job/ingest.h"
#include "overlord/subtasks/building.h"
#include "overlord/subtasks/reading.h"

static Status read_stage(void *context, const Listing *listing, Shuffle *chunks, Error *error) {
    Spread *spread = context;
    spread->chunks = chunks;
    return spread_reading(spread, listing, error);
}

static Status build_stage(void *context, Shuffle *chunks, Error *error) {
    g_autoptr(Shuffle) owned = chunks;
    return spread_building(context, error);
}

typedef struct {
    Store *store;
    GHashTable *kept;
} Sweep;

static Status delete_unless_kept(void *context, const StoreEntry *entry, Error *error) {
    const Sweep *sweep = context;
    return g_hash_table_contains(sweep->kept, entry->key) ? STATUS_OK
                                                          : store_delete(sweep->store, entry->key, error);
}

/* Deletes the parcels, and the segments of subtasks that failed. If the attempt fails, the coordinator does.
 */
static Status sweep_folder(Venue venue, Uploader *uploader, Error *error) {
    const Shard *shards;
    size_t count;
    TRY(uploader_finish(uploader, &shards, &count, error));
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(kept, g_strdup(shard_path(shards[i].key).text));
    return store_list(venue.store, attempt_path(venue.attempt.ticket, venue.attempt.number).text, NULL,
                      delete_unless_kept, &(Sweep){venue.store, kept}, error);
}

Status spread_ingest(Venue venue, CrewOptions options, Load *load, const Listing *listing, Uploader *uploader,
                     Error *error) {
    if (options.machine_count < 2 || load->spec->single_threaded ||
        listing_weight(listing, options.subtask_bytes) < 2 * options.subtask_bytes)
        return ingest(load, listing, uploader_sink(uploader), error);
    options.input_fingerprint = input_fingerprint(listing);
    Spread spread = {venue, options, .load = load, .uploader = uploader};
    TRY(crew_open(venue, load, options, &spread.crew, error));
    g_mutex_init(&spread.lock);
    Status status = ingest_in_stages(load, listing, (Stages){read_stage, build_stage, &spread}, error);
    crew_destroy(spread.crew);
    g_mutex_clear(&spread.lock);
    arena_clear(&spread.arena);
    TRY(status);
    return sweep_folder(venue, uploader, error);
}
