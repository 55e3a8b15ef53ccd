#include "common/exec/buckets.h"

#include "common/exec/spill.h"
#include "common/vector/frame.h"
#include "common/vector/key_index.h"

/* So much is dealt at once, that a bucket's piece of it is worth the calls. */
enum { HAND_BYTES = 512 << 10 };
/* A KeyIndex of one bucket's rows takes the highest bits of their hashes, so those must not be all alike. */
enum { BUCKET_SHIFT = 26 };

/* A packed batch. */
typedef struct {
    const uint8_t *held; /* NULL once it is on disk */
    Extent extent;
} Piece;

/* One worker's rows of one bucket. */
typedef struct {
    Arena held;
    Piece *pieces;
    size_t piece_count, row_count;
    size_t spilled_piece_count, read_piece_count;
} Share;

typedef struct {
    _Alignas(64) Budget budget; /* counts just the held pieces */
    Arena home, scratch;
    BatchBuilder *hand; /* the rows still to be dealt; NULL until there are any */
    Buffer targets;     /* the bucket of each */
    Buffer packed;
    SpillFile file;
    Share shares[BUCKET_COUNT];
} Dealer;

struct Buckets {
    Schema schema;
    Execution *execution;
    Dealer *dealers; /* one for each worker */
};

static void buckets_clear(void *resource) {
    Buckets *buckets = resource;
    for (Dealer *dealer = buckets->dealers; dealer < buckets->dealers + buckets->execution->thread_count;
         dealer++) {
        for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
            arena_clear(&dealer->shares[bucket].held);
        arena_clear(&dealer->home);
        arena_clear(&dealer->scratch);
        buffer_clear(&dealer->targets);
        buffer_clear(&dealer->packed);
        spill_file_clear(&dealer->file);
    }
}

Buckets *buckets_new(Arena *home, Schema schema, Execution *execution) {
    Buckets *buckets = arena_new(home, Buckets);
    *buckets =
        (Buckets){schema, execution,
                  arena_alloc_aligned(home, execution->thread_count * sizeof(Dealer), _Alignof(Dealer))};
    Budget *budget = &execution->budget;
    for (Dealer *dealer = buckets->dealers; dealer < buckets->dealers + execution->thread_count; dealer++) {
        *dealer = (Dealer){.budget.parent = budget,
                           .home.budget = budget,
                           .scratch.budget = budget,
                           .targets.budget = budget,
                           .packed.budget = budget,
                           .file.spill_area = execution->spill_area};
        for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
            dealer->shares[bucket].held.budget = &dealer->budget;
    }
    arena_defer(home, buckets_clear, buckets);
    return buckets;
}

static Status spill_share(Dealer *dealer, Share *share, Error *error) {
    for (; share->spilled_piece_count < share->piece_count; share->spilled_piece_count++) {
        Piece *piece = &share->pieces[share->spilled_piece_count];
        piece->extent.offset = dealer->file.size_bytes;
        TRY(spill_write(&dealer->file, (Bytes){g_steal_pointer(&piece->held), piece->extent.size_bytes},
                        error));
    }
    arena_clear(&share->held);
    return STATUS_OK;
}

static void hold(Dealer *dealer, Share *share, Batch rows) {
    dealer->packed.size = 0;
    batch_pack(&dealer->packed, &rows);
    Piece piece = {arena_copy(&share->held, dealer->packed.data, dealer->packed.size),
                   {0, dealer->packed.size}};
    arena_append(&dealer->home, share->pieces, share->piece_count, piece);
    share->row_count += rows.row_count;
}

static void deal(Dealer *dealer) {
    const Batch *rows = &dealer->hand->rows;
    const uint8_t *targets = dealer->targets.data;
    g_auto(Arena) arena = {.budget = dealer->home.budget};
    uint32_t ends[BUCKET_COUNT + 1] = {0}, *order = arena_array(&arena, uint32_t, rows->row_count);
    for (size_t row = 0; row < rows->row_count; row++)
        ends[targets[row] + 1]++;
    for (size_t bucket = 1; bucket < BUCKET_COUNT; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (uint32_t row = 0; row < rows->row_count; row++)
        order[ends[targets[row]]++] = row;
    for (size_t bucket = 0, start = 0; bucket < BUCKET_COUNT; start = ends[bucket++]) {
        arena_reset(&dealer->scratch);
        if (ends[bucket] > start)
            hold(dealer, &dealer->shares[bucket],
                 batch_take(rows, order + start, ends[bucket] - start, &dealer->scratch));
    }
    batch_builder_clear(dealer->hand);
    dealer->targets.size = 0;
}

Status buckets_add(Buckets *buckets, size_t worker, const Batch *batch, const Vector *keys, size_t key_count,
                   Error *error) {
    Dealer *dealer = &buckets->dealers[worker];
    if (!dealer->hand)
        dealer->hand = batch_builder_new(&dealer->home, buckets->schema, dealer->home.budget);
    g_auto(Arena) slices = {.budget = dealer->home.budget};
    for (Batch rest = *batch; rest.row_count;) {
        size_t start = batch->row_count - rest.row_count;
        Batch part = batch_split_off(&rest, HAND_BYTES / 2, &slices);
        uint64_t hashes[BATCH_ROWS];
        keys_hash(keys, key_count, start, part.row_count, hashes);
        uint8_t *targets = buffer_extend(&dealer->targets, part.row_count);
        for (size_t row = 0; row < part.row_count; row++)
            targets[row] = (hashes[row] >> BUCKET_SHIFT) % BUCKET_COUNT;
        batch_builder_append(dealer->hand, &part);
        if (batch_builder_size_bytes(dealer->hand) + dealer->targets.size < HAND_BYTES)
            continue;
        deal(dealer);
        if (execution_should_spill(buckets->execution, dealer->budget.used_bytes))
            for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
                TRY(spill_share(dealer, &dealer->shares[bucket], error));
    }
    return execution_check(buckets->execution, error);
}

void buckets_close(Buckets *buckets) {
    for (size_t i = 0; i < buckets->execution->thread_count; i++)
        if (buckets->dealers[i].hand)
            deal(&buckets->dealers[i]);
}

size_t buckets_row_count(const Buckets *buckets, size_t bucket) {
    size_t count = 0;
    for (size_t i = 0; i < buckets->execution->thread_count; i++)
        count += buckets->dealers[i].shares[bucket].row_count;
    return count;
}

uint64_t buckets_spilled_bytes(const Buckets *buckets) {
    uint64_t size_bytes = 0;
    for (size_t i = 0; i < buckets->execution->thread_count; i++)
        size_bytes += buckets->dealers[i].file.size_bytes;
    return size_bytes;
}

static Status read_piece(const Dealer *dealer, Piece piece, Schema schema, Arena *arena, Batch *out,
                         Error *error) {
    if (!piece.held) {
        uint8_t *bytes = arena_alloc(arena, piece.extent.size_bytes);
        TRY(spill_read(&dealer->file, piece.extent, bytes, error));
        piece.held = bytes;
    }
    g_auto(Unpacker) unpacker = {0};
    *out =
        batch_unpack(unpacker_open(&unpacker, (Bytes){piece.held, piece.extent.size_bytes}), schema, arena);
    return unpacker_check(&unpacker, "spilled rows", error);
}

Status buckets_next(Buckets *buckets, size_t bucket, Arena *arena, Batch *out, Error *error) {
    *out = (Batch){0};
    for (size_t i = 0; i < buckets->execution->thread_count; i++) {
        Share *share = &buckets->dealers[i].shares[bucket];
        if (share->read_piece_count < share->piece_count)
            return read_piece(&buckets->dealers[i], share->pieces[share->read_piece_count++], buckets->schema,
                              arena, out, error);
        arena_clear(&share->held);
    }
    return STATUS_OK;
}

Status buckets_move(Buckets *buckets, size_t bucket, BatchBuilder *into, const char *what, Error *error) {
    size_t row_count = buckets_row_count(buckets, bucket), row_bytes = 0;
    for (size_t c = 0; c < buckets->schema.count; c++)
        row_bytes += type_width(buckets->schema.columns[c].type);
    TRY(execution_require_room(buckets->execution, row_count * row_bytes, what, error));
    batch_builder_reserve(into, row_count);
    g_auto(Arena) arena = {.budget = &buckets->execution->budget};
    for (Batch rows = {.row_count = 1}; rows.row_count; arena_reset(&arena)) {
        TRY(buckets_next(buckets, bucket, &arena, &rows, error));
        batch_builder_append(into, &rows);
        TRY(execution_require_room(buckets->execution, 0, what, error));
    }
    return STATUS_OK;
}
