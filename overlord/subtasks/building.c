#include "overlord/subtasks/building.h"

#include "common/catalog/model/commit.h"
#include "overlord/segments/table.h"

typedef struct {
    Spread *spread;
    ShuffleGroup *groups; /* one for each unit */
    size_t count;
} Building;

/* Adds up what the worker and the parcels have of each chunk. */
static void list_chunks(Building *building, Arena *arena) {
    const Spread *spread = building->spread;
    const ShuffleGroup *own;
    size_t own_count = shuffle_groups(spread->chunks, arena, &own), count = own_count;
    for (size_t p = 0; p < spread->parcel_count; p++)
        count += spread->parcels[p].group_count;
    ShuffleGroup *all = building->groups = arena_array(arena, ShuffleGroup, count);
    for (count = 0; count < own_count; count++)
        all[count] = own[count];
    for (size_t p = 0; p < spread->parcel_count; p++)
        for (size_t i = 0; i < spread->parcels[p].group_count; i++)
            all[count++] = spread->parcels[p].groups[i].group;
    qsort(all, count, sizeof *all, shuffle_group_compare);
    for (size_t i = 0; i < count; i++) {
        if (building->count && all[building->count - 1].key == all[i].key) {
            all[building->count - 1].row_count += all[i].row_count;
            all[building->count - 1].cost_bytes += all[i].cost_bytes;
        } else {
            all[building->count++] = all[i];
        }
    }
}

static Interval keys_of(const Building *building, Units units) {
    return (Interval){building->groups[units.start].key, building->groups[units.end - 1].key + 1};
}

/* `own` may be NULL. */
static size_t find_ranges(const Spread *spread, const Parcel *own, Interval keys, Arena *arena,
                          ParcelRange **out) {
    size_t count = 0;
    *out = NULL;
    for (size_t p = 0; p < spread->parcel_count + (own != NULL); p++) {
        ParcelRange range = parcel_range(p < spread->parcel_count ? &spread->parcels[p] : own, keys);
        if (range.start < range.end)
            arena_append(arena, *out, count, range);
    }
    return count;
}

static Status build_here(void *context, Units units, Error *error) {
    Spread *spread = ((Building *)context)->spread;
    Interval keys = keys_of(context, units);
    g_auto(Arena) arena = {0};
    ParcelRange *ranges;
    size_t count = find_ranges(spread, NULL, keys, &arena, &ranges);
    TRY(parcels_read(spread->venue, spread->load, ranges, count, spread->chunks, error));
    return generate_some_segments(spread->load, spread->chunks, keys, uploader_sink(spread->uploader), error);
}

static Status write_order(void *context, Units units, uint32_t subtask, Buffer *out, Error *error) {
    const Building *building = context;
    Spread *spread = building->spread;
    Interval keys = keys_of(building, units);
    g_auto(Arena) arena = {0};
    Parcel own;
    TRY(parcel_write(spread->venue, spread->load, spread->chunks, keys, subtask, &arena, &own, error));
    uint64_t largest_bytes = 0;
    for (size_t i = units.start; i < units.end; i++)
        largest_bytes = MAX(largest_bytes, building->groups[i].cost_bytes);
    ParcelRange *ranges;
    size_t count = find_ranges(spread, &own, keys, &arena, &ranges);
    pack_array(out, 3);
    pack_uint(out, largest_bytes);
    roster_pack(&spread->load->roster, out);
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_parcel_range(out, &ranges[i]);
    return STATUS_OK;
}

static Status take_outcome(void *context, uint32_t subtask G_GNUC_UNUSED, Bytes outcome, Error *error) {
    const Spread *spread = ((Building *)context)->spread;
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, outcome);
    account_merge(&spread->load->account, &record, &(Listing){0});
    Bytes body = record_bytes(&record);
    TRY(unpacker_check(&unpacker, "outcome of a subtask", error));
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    g_autoptr(Commit) commit = NULL;
    TRY(commit_decode(body, NULL, schemas, &commit, error));
    uploader_adopt(spread->uploader, commit->shards, commit->shard_count);
    return STATUS_OK;
}

Status spread_building(Spread *spread, Error *error) {
    Load *load = spread->load;
    g_auto(Arena) arena = {0};
    Building building = {spread};
    list_chunks(&building, &arena);
    TRY(generate_begin(load, building.groups, building.count, error));
    Unit *units = arena_array(&arena, Unit, building.count);
    for (size_t i = 0; i < building.count; i++)
        units[i] = (Unit){building.groups[i].cost_bytes};
    CrewJob job = {SUBTASK_BUILD, units, building.count, &building, build_here, write_order, take_outcome};
    TRY(crew_run(spread->crew, &job, error));
    const Shard *shards;
    size_t count;
    TRY(uploader_finish(spread->uploader, &shards, &count, error));
    return segment_count_check(count, error);
}

Status assist_building(Venue venue, Load *load, bool less_memory, uint32_t subtask, Bytes order,
                       Buffer *outcome, Error *error) {
    g_auto(Arena) arena = {0};
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, order);
    if (record_uint(&record) > table_max_bytes(load) && less_memory)
        return error_set(error, STATUS_LIMIT, "a chunk needs more memory than a task has on this overlord");
    size_t *column_map, column_count;
    TRY(roster_merge(&load->roster, &record, &arena, &column_map, &column_count, error));
    roster_finish(&load->roster);
    Record list = record_array(&record);
    size_t count = record_remaining(&list);
    ParcelRange *ranges = arena_array(&arena, ParcelRange, count);
    for (size_t i = 0; i < count; i++)
        ranges[i] = record_parcel_range(&list, &arena);
    TRY(unpacker_check(&unpacker, "order of a subtask", error));

    g_autoptr(Shuffle) chunks = shuffle_new(&load->space);
    TRY(parcels_read(venue, load, ranges, count, chunks, error));
    g_autoptr(Uploader) uploader = uploader_new(venue.store, venue.attempt);
    load->first_segment = subtask_first_file(subtask);
    TRY(generate_some_segments(load, chunks, ALL_KEYS, uploader_sink(uploader), error));
    Publication built = {0};
    TRY(uploader_finish(uploader, &built.shards, &built.shard_count, error));
    g_auto(Buffer) body = {0};
    g_autoptr(GString) unused = g_string_new("");
    commit_encode(venue.attempt, load->spec->type, load->spec->schema.datasource, &built, &body, unused);
    pack_array(outcome, 2);
    account_pack(&load->account, outcome);
    pack_bytes(outcome, buffer_bytes(&body));
    return STATUS_OK;
}
