#include "overlord/subtasks/parcel.h"

#include <unistd.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/exec/parallel.h"
#include "overlord/rows/slice.h"

typedef struct {
    SliceLabel label;
    uint64_t checksum;
} Heading;

static uint64_t checksum_of_slice(const SliceLabel *label, const uint8_t *slice) {
    return XXH3_64bits_withSeed(slice, label->size_bytes, XXH3_64bits(label, sizeof *label));
}

static char *parcel_key(Venue venue, uint32_t subtask) {
    return g_strdup_printf("%s%u.parcel", attempt_path(venue.attempt.ticket, venue.attempt.number).text,
                           subtask_first_file(subtask));
}

static Status write_group(Load *load, Shuffle *chunks, int64_t key, NewFile *file, uint64_t *size_bytes,
                          Error *error) {
    g_auto(Arena) arena = {.budget = &load->budget};
    g_auto(Arena) loaded = {.budget = &load->budget};
    Pieces pieces;
    TRY(shuffle_pieces(chunks, key, &arena, &pieces, error));
    for (const Piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
        const uint8_t *slice;
        arena_reset(&loaded);
        TRY(piece_load(piece, &loaded, &slice, error));
        Heading heading = {piece_label(piece, key)};
        heading.checksum = checksum_of_slice(&heading.label, slice);
        TRY(file_write_all(file->descriptor, (Bytes){(uint8_t *)&heading, sizeof heading}, file->path,
                           error));
        TRY(file_write_all(file->descriptor, (Bytes){slice, piece->size_bytes}, file->path, error));
        *size_bytes += sizeof heading + piece->size_bytes;
    }
    return STATUS_OK;
}

Status parcel_write(Venue venue, Load *load, Shuffle *chunks, Interval keys, uint32_t subtask, Arena *arena,
                    Parcel *out, Error *error) {
    const ShuffleGroup *groups;
    size_t count = shuffle_groups_within(chunks, keys, arena, &groups);
    *out = (Parcel){subtask, arena_array(arena, ParcelGroup, count), count};
    if (count == 0)
        return STATUS_OK;
    g_auto(NewFile) file = {0};
    TRY(new_file_open(arena_printf(arena, "%s/%u.parcel", load->resources.scratch_folder, subtask), &file,
                      error));
    uint64_t size_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(write_group(load, chunks, groups[i].key, &file, &size_bytes, error));
        out->groups[i] = (ParcelGroup){groups[i], size_bytes};
    }
    g_autofree char *key = parcel_key(venue, subtask);
    TRY(store_move_file(venue.store, key, file.temporary_path, error));
    return store_settle_moves(venue.store, key, error);
}

static uint64_t offset_of_key(const Parcel *parcel, int64_t key) {
    size_t low = 0, high = parcel->group_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (parcel->groups[middle].group.key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? parcel->groups[low - 1].end : 0;
}

ParcelRange parcel_range(const Parcel *parcel, Interval keys) {
    return (ParcelRange){parcel->subtask, offset_of_key(parcel, keys.start), offset_of_key(parcel, keys.end),
                         parcel->column_map, parcel->column_count};
}

typedef struct {
    Venue venue;
    Load *load;
    const ParcelRange *ranges;
    Shuffle *chunks;
} Fetching;

static Status damaged(const char *key, Error *error) {
    return error_set(error, STATUS_CORRUPT, "%s in deep storage is damaged", key);
}

/* Takes the whole slices off the front of `bytes`. */
static Status add_slices(const Fetching *fetching, const ParcelRange *range, const char *key, Buffer *bytes,
                         Error *error) {
    g_auto(Buffer) renumbered = {.budget = bytes->budget};
    size_t at = 0;
    for (Heading heading; bytes->size - at >= sizeof heading;
         at += sizeof heading + heading.label.size_bytes) {
        memcpy(&heading, bytes->data + at, sizeof heading);
        Bytes slice = {bytes->data + at + sizeof heading, heading.label.size_bytes};
        if (slice.size > bytes->size - at - sizeof heading)
            break;
        if (heading.checksum != checksum_of_slice(&heading.label, slice.data))
            return damaged(key, error);
        slice = slice_renumber(slice, range->column_map, range->column_count, &renumbered);
        TRY(shuffle_add_slice(fetching->chunks, heading.label, slice, error));
    }
    bytes->size -= at;
    memmove(bytes->data, bytes->data + at, bytes->size);
    return STATUS_OK;
}

static Status read_range(void *context, size_t index, size_t worker G_GNUC_UNUSED, Error *error) {
    const Fetching *fetching = context;
    const ParcelRange *range = &fetching->ranges[index];
    g_autofree char *key = parcel_key(fetching->venue, range->subtask);
    g_auto(Buffer) bytes = {.budget = &fetching->load->budget};
    for (uint64_t offset = range->start; offset < range->end;) {
        size_t size = MIN(range->end - offset, fetching->load->space.run_bytes);
        TRY(store_get_range(fetching->venue.store, key, offset, size, buffer_extend(&bytes, size), error));
        offset += size;
        TRY(add_slices(fetching, range, key, &bytes, error));
    }
    return bytes.size ? damaged(key, error) : STATUS_OK;
}

Status parcels_read(Venue venue, Load *load, const ParcelRange *ranges, size_t count, Shuffle *chunks,
                    Error *error) {
    return parallel_for(
        threads_that_fit(load->resources.thread_count, load->work_bytes, 4 * load->space.run_bytes), count,
        read_range, &(Fetching){venue, load, ranges, chunks}, error);
}

void pack_parcel_groups(Buffer *out, const Parcel *parcel) {
    pack_array(out, 4 * parcel->group_count);
    for (const ParcelGroup *each = parcel->groups; each < parcel->groups + parcel->group_count; each++) {
        pack_int(out, each->group.key);
        pack_uint(out, each->group.row_count);
        pack_uint(out, each->group.cost_bytes);
        pack_uint(out, each->end);
    }
}

void record_parcel_groups(Record *record, Arena *arena, Parcel *out) {
    Record fields = record_array(record);
    out->group_count = record_remaining(&fields) / 4;
    out->groups = arena_array(arena, ParcelGroup, out->group_count);
    for (ParcelGroup *each = out->groups; each < out->groups + out->group_count; each++) {
        each->group.key = record_int(&fields);
        each->group.row_count = record_uint(&fields);
        each->group.cost_bytes = record_uint(&fields);
        each->end = record_uint(&fields);
    }
}

void pack_parcel_range(Buffer *out, const ParcelRange *range) {
    pack_array(out, 3 + range->column_count);
    pack_uint(out, range->subtask);
    pack_uint(out, range->start);
    pack_uint(out, range->end);
    for (size_t c = 0; c < range->column_count; c++)
        pack_uint(out, range->column_map[c]);
}

ParcelRange record_parcel_range(Record *record, Arena *arena) {
    Record fields = record_array(record);
    ParcelRange range = {(uint32_t)record_uint(&fields)};
    range.start = record_uint(&fields);
    range.end = record_uint(&fields);
    range.column_map = arena_array(arena, size_t, record_remaining(&fields));
    while (record_remaining(&fields))
        range.column_map[range.column_count++] = record_index(&fields, INPUT_MAX_COLUMNS);
    return range;
}
