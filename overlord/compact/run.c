/* run.c: chooses the chunks of a compact task, and rewrites them, as many at once as have the same shape. */
#include "common/catalog/cluster/listing.h"
#include "common/catalog/model/chunk_groups.h"
#include "overlord/compact/rewrite.h"
#include "overlord/format/segment.h"
#include "overlord/source/stored.h"

/* Chunks are fetched in windows of about this size, which bounds the scratch space. */
enum { WINDOW_BYTES = 1 << 30, WINDOW_SEGMENTS = 4096 };

enum { LARGEST_SEGMENT_BYTES = 700 * 1000 * 1000, MOST_SEGMENT_ROWS = 100 * 1000 * 1000 };

static int by_age(const void *a, const void *b) {
    const Shard *first = ((const Sighting *)a)->shard, *second = ((const Sighting *)b)->shard;
    if (first->key.ticket != second->key.ticket)
        return first->key.ticket < second->key.ticket ? -1 : 1;
    return (first > second) - (first < second); /* in their commit's order */
}

/* Whole output chunks. */
static Intervals widened_intervals(const TaskSpec *spec, Arena *arena) {
    Intervals asked = ((const Compaction *)spec->details)->intervals;
    Interval *widened = arena_array(arena, Interval, asked.count);
    for (size_t i = 0; i < asked.count; i++)
        widened[i] = whole_chunks(&spec->schema.segment_granularity, asked.items[i]);
    return intervals_condense(widened, asked.count);
}

/* The segments of each are oldest first. */
static ChunkGroups find_groups(const Timeline *timeline, const TaskSpec *spec, Arena *arena) {
    const Compaction *asked = spec->details;
    const Granularity *granularity =
        asked->sets_segment_granularity ? &spec->schema.segment_granularity : NULL;
    Sightings all = timeline_select(timeline, spec->schema.datasource,
                                    granularity ? widened_intervals(spec, arena) : ALL_TIME, LATEST, arena);
    ChunkGroups groups = chunk_groups(all, granularity, arena), kept = {groups.items};
    for (size_t i = 0; i < groups.count; i++) {
        ChunkGroup group = groups.items[i];
        qsort(group.sightings.items, group.sightings.count, sizeof(Sighting), by_age);
        if (granularity || intervals_touching(asked->intervals, group.span).count)
            kept.items[kept.count++] = group;
    }
    return kept;
}

/* Exactly what is read: with a new granularity, a segment may reach across a gap between the intervals. */
static Intervals replaced_by(ChunkGroups groups, const TaskSpec *spec, Arena *arena) {
    const Compaction *asked = spec->details;
    Interval *spans = arena_array(arena, Interval, groups.count);
    for (size_t i = 0; i < groups.count; i++)
        spans[i] = groups.items[i].span;
    Intervals replaced = intervals_condense(spans, groups.count);
    return asked->sets_segment_granularity
               ? intervals_intersect(arena, replaced, widened_intervals(spec, arena))
               : replaced;
}

/* They would be replaced without having been read, and markUsed could not bring them back. */
static Status refuse_unused(const Timeline *timeline, const char *datasource, Intervals replaced,
                            Arena *arena, Error *error) {
    Sightings unused = timeline_select_unused(timeline, datasource, replaced, arena);
    for (size_t i = 0; i < unused.count; i++) {
        if (!intervals_intersect(arena, unused.items[i].visible, replaced).count)
            continue;
        error_format(error, STATUS_INVALID, "the compaction would replace the unused segment %s",
                     shard_id(arena, datasource, unused.items[i].shard));
        return error_hint(error, "Mark it as used or kill it first, or leave its chunk out of the interval.");
    }
    return STATUS_OK;
}

/* Stored hash buckets are kept, unless they have grown too large. */
static void choose_sizes(ChunkGroups groups, Partitioning *partitioning) {
    uint64_t rows = 0, bytes = 0, largest_bytes = 0;
    for (size_t i = 0; i < groups.count; i++) {
        rows += groups.items[i].row_count;
        bytes += groups.items[i].size_bytes;
        largest_bytes = MAX(largest_bytes, groups.items[i].size_bytes);
    }
    /* Small segments take more bytes for a row than the merged one will. */
    double fitting_rows = (double)rows / (double)MAX(bytes, 1) * LARGEST_SEGMENT_BYTES;
    partitioning->segment_rows = (int64_t)CLAMP(fitting_rows, 1, MOST_SEGMENT_ROWS);
    if (largest_bytes > (uint64_t)partitioning->shard_count * LARGEST_SEGMENT_BYTES)
        partitioning->shard_count = 0;
}

static Status open_input(const Input *input, const char *scratch_folder G_GNUC_UNUSED, Arena *arena,
                         InputFile **out, Error *error G_GNUC_UNUSED) {
    SegmentInput *file = (SegmentInput *)input->locator;
    arena_defer(arena, (GDestroyNotify)segment_release_pages, file->segment);
    *out = &file->file;
    return STATUS_OK;
}

static Status list_group(const ChunkGroup *group, Segment *const *segments, Listing *listing, Error *error) {
    static const InputFormat format = {&segment_format};
    for (size_t i = 0; i < group->sightings.count; i++) {
        const Sighting *sighting = &group->sightings.items[i];
        SegmentInput *file = arena_new(listing->arena, SegmentInput);
        *file = (SegmentInput){{shard_id(listing->arena, sighting->commit->datasource, sighting->shard),
                                sighting->shard->size_bytes},
                               segments[i],
                               sighting->visible};
        Input input = {file->file.name, file->file.size_bytes, .open = open_input,
                       .locator = file, .format = &format,     .lasting_segment = file};
        TRY(listing_add(listing, input, NULL, error));
    }
    return STATUS_OK;
}

static Status rewrite_groups(Job *job, const TaskSpec *task, ChunkGroups groups, Segment **const *segments,
                             const Shape *shape, Error *error) {
    const Compaction *asked = task->details;
    Listing listing = job->listing;
    TaskSpec *spec = arena_copy(listing.arena, task, sizeof *spec);
    TRY(rewrite_spec(shape, listing.arena, spec, error));
    if (!asked->sets_partitions)
        choose_sizes(groups, &spec->tuning.partitioning);
    Interval *chunks = arena_array(listing.arena, Interval, groups.count);
    for (size_t i = 0; i < groups.count; i++) {
        chunks[i] = groups.items[i].span;
        TRY(list_group(&groups.items[i], segments[i], &listing, error));
    }
    spec->schema.chunks = chunks;
    spec->schema.chunk_count = asked->sets_segment_granularity ? 0 : groups.count;
    TRY(job_ingest(job, spec, &listing, error));
    for (size_t i = 0; i < listing.input_count; i++)
        segment_release_pages(listing.inputs[i].lasting_segment->segment);
    return STATUS_OK;
}

/* Gives the segments of each group. */
static Status open_window(const Job *job, ChunkGroups window, Arena *arena, Segment ***out, Error *error) {
    Sightings all = {0};
    for (size_t i = 0; i < window.count; i++)
        for (size_t j = 0; j < window.items[i].sightings.count; j++)
            arena_append(arena, all.items, all.count, window.items[i].sightings.items[j]);
    const LoadResources *resources = &job->load->resources;
    Segment **segments;
    TRY(stored_open_all(job->listing.store, all, resources->scratch_folder, resources->thread_count, arena,
                        &segments, error));
    for (size_t i = 0; i < window.count; segments += window.items[i++].sightings.count)
        out[i] = segments;
    return STATUS_OK;
}

static Status compact_window(Job *job, const TaskSpec *task, ChunkGroups window, Schema whole, Error *error) {
    g_auto(Arena) arena = {0};
    Segment ***segments = arena_array(&arena, Segment **, window.count);
    TRY(open_window(job, window, &arena, segments, error));
    for (size_t start = 0, end; start < window.count; start = end) {
        Shape shape = shape_of(window.items[start].sightings, segments[start], whole, job->listing.arena);
        for (end = start + 1; end < window.count; end++) {
            g_auto(Arena) scratch = {0};
            Shape next = shape_of(window.items[end].sightings, segments[end], whole, &scratch);
            if (!shapes_alike(&shape, &next))
                break;
        }
        TRY(rewrite_groups(job, task, (ChunkGroups){window.items + start, end - start}, segments + start,
                           &shape, error));
    }
    return STATUS_OK;
}

Status compact_run(Job *job, Error *error) {
    const TaskSpec *task = job->load->spec;
    const char *datasource = task->schema.datasource;
    Arena *arena = job->listing.arena;
    Follower *follower;
    TRY(stored_follow(&job->listing, &follower, error));
    ChunkGroups groups = find_groups(follower->timeline, task, arena);
    if (groups.count == 0)
        return error_set(error, STATUS_NOT_FOUND,
                         "the datasource \"%s\" has no segments to compact in the interval", datasource);
    job->publication->replaced = replaced_by(groups, task, arena);
    TRY(refuse_unused(follower->timeline, datasource, job->publication->replaced, arena, error));
    stored_note_reading(&job->listing, (Reading){datasource, job->publication->replaced});
    Schema whole =
        sightings_schema(timeline_select(follower->timeline, datasource, ALL_TIME, LATEST, arena), arena);
    for (size_t end = 0; end < groups.count;) {
        ChunkGroups window = {&groups.items[end]};
        for (uint64_t bytes = 0, segments = 0;
             end < groups.count && bytes < WINDOW_BYTES && segments < WINDOW_SEGMENTS; window.count++) {
            bytes += groups.items[end].size_bytes;
            segments += groups.items[end++].sightings.count;
        }
        TRY(compact_window(job, task, window, whole, error));
    }
    return STATUS_OK;
}
