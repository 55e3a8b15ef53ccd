#include "overlord/rows/shuffle.h"

#include <unistd.h>

#include "common/base/file.h"
#include "common/vector/sort.h"
#include "overlord/rows/kernels.h"
#include "overlord/rows/slice.h"

/* An address is a pointer, or with this bit set an offset in the scratch file. 0 is none. */
#define SPILLED (UINT64_C(1) << 63)

enum { SHORT_RUN_BYTES = 4 << 20 };

/* Stands before each slice. */
typedef struct {
    uint64_t previous;
    uint64_t block; /* the address of the Block that it is in, if it is in memory */
    SliceLabel label;
} Link;

/* Slices that were stored together follow it. Fresh memory is dear, so it is handed back as soon as they have
 * been used: by then the segment files need as much. */
typedef struct {
    size_t size_bytes, held_bytes, unreleased_bytes;
} Block;

typedef struct {
    ShuffleGroup group;
    uint64_t latest;
} Chain;

struct Shuffle {
    ShuffleSpace *space;
    GMutex lock; /* guards the rest */
    GHashTable *chains;
    GHashTable *blocks;
    Descriptor file;
    uint64_t file_bytes;
    atomic_size_t claimed_bytes;
};

Shuffle *shuffle_new(ShuffleSpace *space) {
    Shuffle *shuffle = g_new(Shuffle, 1);
    *shuffle = (Shuffle){.space = space,
                         .chains = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                         .blocks = g_hash_table_new(NULL, NULL),
                         .file = -1};
    g_mutex_init(&shuffle->lock);
    return shuffle;
}

static void free_block(void *block, void *unused G_GNUC_UNUSED, void *context) {
    ShuffleSpace *space = context;
    space->resident_bytes -= ((Block *)block)->size_bytes;
    memory_give(space->budget, block, ((Block *)block)->held_bytes);
}

void shuffle_destroy(Shuffle *shuffle) {
    g_hash_table_foreach(shuffle->blocks, free_block, shuffle->space);
    g_hash_table_destroy(shuffle->blocks);
    shuffle->space->resident_bytes -= shuffle->claimed_bytes;
    if (shuffle->file >= 0)
        descriptor_close(shuffle->file);
    g_hash_table_destroy(shuffle->chains);
    g_mutex_clear(&shuffle->lock);
    g_free(shuffle);
}

static bool take_room(ShuffleSpace *space, size_t size_bytes) {
    if (atomic_fetch_add(&space->resident_bytes, size_bytes) + size_bytes <= space->resident_limit_bytes)
        return true;
    space->resident_bytes -= size_bytes;
    return false;
}

bool shuffle_claim_room(Shuffle *shuffle, size_t size_bytes) {
    bool fits = take_room(shuffle->space, size_bytes);
    shuffle->claimed_bytes += fits ? size_bytes : 0;
    return fits;
}

static Status find_room(Shuffle *shuffle, size_t size_bytes, uint64_t *address, Error *error) {
    ShuffleSpace *space = shuffle->space;
    if (take_room(space, size_bytes)) {
        size_t held_bytes = sizeof(Block) + size_bytes;
        Block *block = memory_take(space->budget, &held_bytes);
        *block = (Block){size_bytes, held_bytes, size_bytes};
        g_hash_table_add(shuffle->blocks, block);
        *address = (uintptr_t)(block + 1);
        return STATUS_OK;
    }
    if (shuffle->file < 0)
        TRY(scratch_file_open(space->folder, &shuffle->file, error));
    *address = SPILLED | shuffle->file_bytes;
    shuffle->file_bytes += size_bytes;
    space->spilled_bytes += size_bytes;
    return STATUS_OK;
}

static Status link_slices(Shuffle *shuffle, Buffer *slices, uint64_t *address, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shuffle->lock);
    TRY(find_room(shuffle, slices->size, address, error));
    for (size_t offset = 0; offset < slices->size;) {
        Link *link = (Link *)(slices->data + offset);
        Chain *chain = g_hash_table_lookup(shuffle->chains, &link->label.key);
        if (!chain && g_hash_table_size(shuffle->chains) == shuffle->space->key_limit) {
            error_format(error, STATUS_LIMIT, "the load would make more segments than the limit of %zu",
                         shuffle->space->key_limit);
            return error_hint(error, "Use a coarser segmentGranularity, or larger partitions.");
        }
        if (!chain) {
            chain = g_memdup2(&(Chain){.group.key = link->label.key}, sizeof *chain);
            g_hash_table_add(shuffle->chains, chain);
        }
        link->previous = chain->latest;
        link->block = *address - sizeof(Block);
        chain->latest = *address + offset;
        chain->group.row_count += link->label.row_count;
        chain->group.cost_bytes += link->label.cost_bytes;
        offset += sizeof *link + link->label.size_bytes;
    }
    return STATUS_OK;
}

static uint8_t *pointer_of(uint64_t address) {
    return (uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): it was one
}

static Status store_slices(Shuffle *shuffle, Buffer *slices, Error *error) {
    uint64_t address;
    TRY(link_slices(shuffle, slices, &address, error));
    if (!(address & SPILLED))
        memcpy(pointer_of(address), slices->data, slices->size);
    else
        TRY(file_require_room(shuffle->file, slices->size, SCRATCH_NAME, error));
    for (size_t done = 0; address & SPILLED && done < slices->size;) {
        ssize_t written = pwrite(shuffle->file, slices->data + done, slices->size - done,
                                 (off_t)((address & ~SPILLED) + done));
        if (written < 0)
            return error_errno(error, "cannot write to " SCRATCH_NAME " in %s", shuffle->space->folder);
        done += (size_t)written;
    }
    slices->size = 0;
    return STATUS_OK;
}

Status shuffle_add_slice(Shuffle *shuffle, SliceLabel label, Bytes slice, Error *error) {
    g_auto(Buffer) linked = {.budget = shuffle->space->budget};
    label.size_bytes = (uint32_t)slice.size;
    buffer_reserve(&linked, sizeof(Link) + slice.size);
    buffer_append(&linked, &(Link){.label = label}, sizeof(Link));
    buffer_append(&linked, slice.data, slice.size);
    return store_slices(shuffle, &linked, error);
}

struct ShuffleWriter {
    Shuffle *shuffle;
    uint32_t place[3];
    GArray *columns; /* ColumnBuilder */
    Buffer keys;
    bool has_several_keys;
    size_t row_count;
};

static ColumnBuilder *column_at(const ShuffleWriter *writer, size_t index) {
    return &g_array_index(writer->columns, ColumnBuilder, index);
}

ShuffleWriter *shuffle_writer_new(Shuffle *shuffle, size_t major, size_t minor) {
    ShuffleWriter *writer = g_new(ShuffleWriter, 1);
    *writer = (ShuffleWriter){shuffle,
                              {(uint32_t)major, (uint32_t)minor},
                              g_array_new(false, false, sizeof(ColumnBuilder)),
                              {.budget = shuffle->space->budget}};
    g_array_set_clear_func(writer->columns, (GDestroyNotify)column_builder_clear);
    return writer;
}

void shuffle_writer_destroy(ShuffleWriter *writer) {
    g_array_unref(writer->columns);
    buffer_clear(&writer->keys);
    g_free(writer);
}

void shuffle_writer_forget_dictionaries(ShuffleWriter *writer) {
    for (size_t c = 0; c < writer->columns->len; c++)
        column_builder_forget_source(column_at(writer, c));
}

Status shuffle_writer_add(ShuffleWriter *writer, const Batch *batch, const int64_t *keys, Error *error) {
    ShuffleSpace *space = writer->shuffle->space;
    while (writer->columns->len < batch->column_count) {
        ColumnBuilder column = column_builder_new(space->budget);
        column_builder_append_nulls(&column, writer->row_count);
        g_array_append_val(writer->columns, column);
    }
    buffer_append(&writer->keys, keys, batch->row_count * sizeof *keys);
    writer->row_count += batch->row_count;
    uint64_t key_range;
    writer->has_several_keys |=
        batch->row_count && (ISA_PICK(row_kernels)->least(keys, batch->row_count, &key_range) !=
                                 *(const int64_t *)writer->keys.data ||
                             key_range);
    size_t string_bytes = 0;
    size_t run_bytes = writer->row_count * 4 * sizeof *keys; /* with the room to sort them */
    for (size_t c = 0; c < writer->columns->len; c++) {
        if (c < batch->column_count)
            TRY(column_builder_append(column_at(writer, c), &batch->columns[c], batch->row_count, error));
        else
            column_builder_append_nulls(column_at(writer, c), batch->row_count);
        run_bytes += column_builder_bytes(column_at(writer, c));
        string_bytes += column_at(writer, c)->strings.char_count + column_at(writer, c)->strings.texts.size;
    }
    /* A long run makes fewer slices for scattered keys, and stores fewer strings twice. Without either, a
     * short one stays in cache. */
    bool is_enough =
        run_bytes >= SHORT_RUN_BYTES && !writer->has_several_keys && string_bytes < run_bytes / 32;
    return is_enough || run_bytes >= space->run_bytes ? shuffle_writer_flush(writer, error) : STATUS_OK;
}

Status shuffle_writer_flush(ShuffleWriter *writer, Error *error) {
    enum { STORED_AT_BYTES = 1 << 20 };
    size_t count = writer->row_count;
    if (count == 0)
        return STATUS_OK;
    Budget *budget = writer->keys.budget;
    const int64_t *keys = (const int64_t *)writer->keys.data;
    g_auto(Buffer) slices = {.budget = budget};
    g_auto(Buffer) order = {.budget = budget};
    uint32_t *rows = writer->has_several_keys ? buffer_reserve(&order, count * sizeof *rows) : NULL;
    if (!rows)
        buffer_reserve(&slices, slice_bytes_guess(column_at(writer, 0), writer->columns->len));
    else
        sort_rows(&(SortColumn){{TYPE_LONG, .values = writer->keys.data}}, 1, count, budget, rows);
    for (size_t start = 0, end = 0; start < count; start = end) {
        Link link = {.label.key = keys[rows ? rows[start] : 0]};
        end = rows ? end : count;
        while (end < count && keys[rows[end]] == link.label.key)
            end++;
        size_t offset = slices.size;
        buffer_extend(&slices, sizeof link);
        link.label.cost_bytes = slice_write(column_at(writer, 0), writer->columns->len,
                                            rows ? rows + start : NULL, end - start, &slices);
        if (slices.size > INT32_MAX)
            return error_set(error, STATUS_LIMIT, "%d rows take more than the limit of 2 GiB", BATCH_ROWS);
        link.label.size_bytes = (uint32_t)(slices.size - offset - sizeof link);
        link.label.row_count = (uint32_t)(end - start);
        memcpy(link.label.place, writer->place, sizeof link.label.place);
        memcpy(slices.data + offset, &link, sizeof link);
        if (slices.size >= STORED_AT_BYTES || end == count)
            TRY(store_slices(writer->shuffle, &slices, error));
    }
    g_array_set_size(writer->columns, 0);
    writer->keys.size = writer->row_count = 0;
    writer->has_several_keys = false;
    writer->place[2]++;
    return STATUS_OK;
}

int shuffle_group_compare(const void *a, const void *b) {
    int64_t first = ((const ShuffleGroup *)a)->key, second = ((const ShuffleGroup *)b)->key;
    return (first > second) - (first < second);
}

size_t shuffle_groups_within(Shuffle *shuffle, Interval keys, Arena *arena, const ShuffleGroup **out) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shuffle->lock);
    ShuffleGroup *groups = arena_array(arena, ShuffleGroup, g_hash_table_size(shuffle->chains));
    size_t count = 0;
    GHashTableIter chains;
    g_hash_table_iter_init(&chains, shuffle->chains);
    for (void *chain; g_hash_table_iter_next(&chains, &chain, NULL);)
        if (interval_contains(keys, ((const Chain *)chain)->group.key))
            groups[count++] = ((const Chain *)chain)->group;
    qsort(groups, count, sizeof *groups, shuffle_group_compare);
    *out = groups;
    return count;
}

static int compare_places(const void *a, const void *b) {
    const uint32_t *first = ((const Piece *)a)->place, *second = ((const Piece *)b)->place;
    size_t i = first[0] != second[0] ? 0 : first[1] != second[1] ? 1 : 2;
    return (first[i] > second[i]) - (first[i] < second[i]);
}

Status shuffle_pieces(Shuffle *shuffle, int64_t key, Arena *arena, Pieces *out, Error *error) {
    *out = (Pieces){0};
    g_mutex_lock(&shuffle->lock);
    Link link = {.previous = ((const Chain *)g_hash_table_lookup(shuffle->chains, &key))->latest};
    g_mutex_unlock(&shuffle->lock);
    do {
        uint64_t address = link.previous;
        if (address & SPILLED)
            TRY(file_read_at(shuffle->file, address & ~SPILLED, sizeof link, &link, SCRATCH_NAME, error));
        else
            memcpy(&link, pointer_of(address), sizeof link);
        Piece piece = {.shuffle = shuffle,
                       .address = address + sizeof link,
                       .size_bytes = link.label.size_bytes,
                       .row_count = link.label.row_count,
                       .cost_bytes = link.label.cost_bytes};
        memcpy(piece.place, link.label.place, sizeof piece.place);
        arena_append(arena, out->items, out->count, piece);
    } while (link.previous);
    qsort(out->items, out->count, sizeof *out->items, compare_places);
    return STATUS_OK;
}

void shuffle_release(Shuffle *shuffle, Pieces pieces) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shuffle->lock);
    for (const Piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
        if (piece->address & SPILLED)
            continue;
        Block *block = (Block *)pointer_of(((const Link *)pointer_of(piece->address) - 1)->block);
        block->unreleased_bytes -= sizeof(Link) + piece->size_bytes;
        if (block->unreleased_bytes == 0 && g_hash_table_remove(shuffle->blocks, block))
            free_block(block, NULL, shuffle->space);
    }
}

SliceLabel piece_label(const Piece *piece, int64_t key) {
    const uint32_t *place = piece->place;
    return (SliceLabel){
        key, piece->cost_bytes, {place[0], place[1], place[2]}, piece->size_bytes, piece->row_count};
}

Status piece_load(const Piece *piece, Arena *arena, const uint8_t **slice, Error *error) {
    if (!(piece->address & SPILLED)) {
        *slice = pointer_of(piece->address);
        return STATUS_OK;
    }
    uint8_t *room = arena_alloc(arena, piece->size_bytes);
    *slice = room;
    return file_read_at(piece->shuffle->file, piece->address & ~SPILLED, piece->size_bytes, room,
                        SCRATCH_NAME, error);
}

Status piece_read(const Piece *piece, size_t column_count, Arena *arena, Batch *out, Error *error) {
    const uint8_t *slice;
    TRY(piece_load(piece, arena, &slice, error));
    *out = (Batch){piece->row_count, column_count, arena_array(arena, Vector, column_count)};
    for (size_t c = 0; c < column_count; c++)
        out->columns[c] = slice_read(slice, c, piece->start, piece->row_count, arena);
    return STATUS_OK;
}

uint64_t pieces_cost(Pieces pieces) {
    uint64_t cost_bytes = 0;
    for (size_t i = 0; i < pieces.count; i++)
        cost_bytes += pieces.items[i].cost_bytes;
    return cost_bytes;
}

size_t pieces_cut(Pieces pieces, uint64_t max_rows, uint64_t max_cost_bytes, Arena *arena, Pieces **out) {
    *out = NULL;
    size_t count = 0;
    uint64_t row_count = 0, cost_bytes = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        for (Piece rest = pieces.items[i]; rest.row_count;) {
            if (count == 0 || row_count == max_rows || cost_bytes + rest.cost_bytes > max_cost_bytes) {
                arena_append(arena, *out, count, (Pieces){0});
                row_count = cost_bytes = 0;
            }
            Piece taken = rest;
            taken.row_count = (uint32_t)MIN(rest.row_count, max_rows - row_count);
            taken.cost_bytes = rest.cost_bytes * taken.row_count / rest.row_count;
            Pieces *part = &(*out)[count - 1];
            arena_append(arena, part->items, part->count, taken);
            row_count += taken.row_count;
            cost_bytes += taken.cost_bytes;
            rest.start += taken.row_count;
            rest.row_count -= taken.row_count;
            rest.cost_bytes -= taken.cost_bytes;
        }
    }
    return count;
}
