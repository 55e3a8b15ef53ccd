#include "overlord/job/local_run.h"

#include "common/exec/scan/scan.h"
#include "overlord/rows/column_builder.h"
#include "overlord/source/stored.h"

struct LocalRun {
    Job *job;
    Arena *arena;
    Execution execution;
    GHashTable *segments; /* by Shard */
    GHashTable *feeds;    /* by scan */
};

typedef struct {
    bool is_external;
    SegmentSlices slices;
    Pieces pieces;
} Feed;

LocalRun *local_run_new(Job *job, Arena *arena) {
    Load *load = job->load;
    LocalRun *run = arena_new(arena, LocalRun);
    /* The rest of the readers' share is for the rows on their way into the shuffle. */
    *run = (LocalRun){job,
                      arena,
                      {.budget = {&load->budget, load->work_bytes / 4 * 3},
                       load->resources.thread_count,
                       .spill_area = job->spill_area},
                      g_hash_table_new(NULL, NULL),
                      g_hash_table_new(NULL, NULL)};
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, run->segments);
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, run->feeds);
    return run;
}

Status local_run_fetch(LocalRun *run, Sightings sightings, SegmentSlices *slices, Error *error) {
    const LoadResources *resources = &run->job->load->resources;
    Sightings lacking = {0};
    for (size_t i = 0; i < sightings.count; i++)
        if (!g_hash_table_contains(run->segments, sightings.items[i].shard))
            arena_append(run->arena, lacking.items, lacking.count, sightings.items[i]);
    Segment **fetched;
    TRY(stored_open_all(run->job->listing.store, lacking, resources->scratch_folder, resources->thread_count,
                        run->arena, &fetched, error));
    for (size_t i = 0; i < lacking.count; i++)
        g_hash_table_insert(run->segments, (void *)lacking.items[i].shard, fetched[i]);
    for (const Sighting *sighting = sightings.items; sighting < sightings.items + sightings.count; sighting++)
        arena_append(run->arena, slices->items, slices->count,
                     (SegmentSlice){g_hash_table_lookup(run->segments, sighting->shard), sighting->visible,
                                    "", shard_key_label(sighting->shard->key)});
    return STATUS_OK;
}

static void add_feed(LocalRun *run, const Plan *scan, Feed feed) {
    g_hash_table_insert(run->feeds, (void *)scan, arena_copy(run->arena, &feed, sizeof feed));
}
void local_run_feed_segments(LocalRun *run, const Plan *scan, SegmentSlices slices) {
    add_feed(run, scan, (Feed){.slices = slices});
}
void local_run_feed_pieces(LocalRun *run, const Plan *scan, Pieces pieces) {
    add_feed(run, scan, (Feed){true, .pieces = pieces});
}
bool local_run_is_fed(const LocalRun *run, const Plan *scan) {
    return g_hash_table_contains(run->feeds, scan);
}

typedef struct {
    Operator base;
    Pieces pieces;
    atomic_size_t next_piece;
} PieceScan;

typedef struct {
    Arena arena;
    Batch rows;
    size_t done_count;
} PieceCursor;

static Status open_pieces(Operator *self, Error *error G_GNUC_UNUSED) {
    self->worker_count = CLAMP(((PieceScan *)self)->pieces.count, 1, self->execution->thread_count);
    return STATUS_OK;
}

/* Rows go out flat, because a piece's dictionaries do not last as long as operators expect. */
static Status next_of_pieces(Operator *self, size_t worker, Batch *out, Error *error) {
    PieceScan *scan = (PieceScan *)self;
    Worker *own = &self->workers[worker];
    if (!own->state) {
        own->state =
            arena_copy(&own->home, &(PieceCursor){.arena.budget = own->home.budget}, sizeof(PieceCursor));
        arena_defer(&own->home, (GDestroyNotify)arena_clear, own->state);
    }
    PieceCursor *cursor = own->state;
    Schema schema = self->plan->schema;
    while (cursor->done_count == cursor->rows.row_count) {
        size_t index = scan->next_piece++;
        if (index >= scan->pieces.count)
            return STATUS_OK;
        arena_reset(&cursor->arena);
        TRY(piece_read(&scan->pieces.items[index], schema.count + 1, &cursor->arena, &cursor->rows, error));
        cursor->rows = (Batch){cursor->rows.row_count, schema.count, cursor->rows.columns + 1};
        cursor->done_count = 0;
        for (size_t c = 0; c < schema.count; c++)
            if (vector_is_absent(&cursor->rows.columns[c]))
                cursor->rows.columns[c] = vector_constant(&cursor->arena, value_null(schema.columns[c].type));
    }
    *out = batch_slice(&cursor->rows, cursor->done_count,
                       MIN(BATCH_ROWS, cursor->rows.row_count - cursor->done_count), &own->scratch);
    cursor->done_count += out->row_count;
    TRY(batch_flatten(out, &own->scratch, error));
    return execution_check(self->execution, error);
}

static Operator *make_source(void *context, Arena *arena, const Plan *plan, Execution *execution) {
    static const OperatorKind kind = {.open = open_pieces, .next = next_of_pieces};
    const Feed *feed = g_hash_table_lookup(((LocalRun *)context)->feeds, plan);
    if (!feed->is_external)
        return scan_new(arena, plan, execution, feed->slices.items, feed->slices.count);
    PieceScan *scan = operator_new(arena, sizeof *scan, &kind, plan, execution);
    scan->pieces = feed->pieces;
    return &scan->base;
}

Operator *local_run_build(LocalRun *run, const Plan *plan) {
    return operator_build(run->arena, plan, &run->execution, (Sources){make_source, run});
}
