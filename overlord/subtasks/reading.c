#include "overlord/subtasks/reading.h"

#include "common/base/hash.h"
#include "common/expr/lookup.h"
#include "overlord/ingest/read.h"

static uint64_t weight_of(const Input *input, uint64_t subtask_bytes) {
    return input->size_bytes ? input->size_bytes : subtask_bytes;
}

uint64_t listing_weight(const Listing *listing, uint64_t subtask_bytes) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < listing->input_count; i++)
        bytes += weight_of(&listing->inputs[i], subtask_bytes);
    return bytes;
}

uint64_t input_fingerprint(const Listing *listing) {
    uint64_t hash = lookups_fingerprint();
    for (const Input *input = listing->inputs; input < listing->inputs + listing->input_count; input++) {
        uint64_t facts[] = {hash, hash_text(text_of(input->name)), input->size_bytes,
                            (uint64_t)input->modified_ns};
        hash = XXH3_64bits(facts, sizeof facts);
    }
    return hash | 1;
}

/* A guess, which decides only how work is shared. */
static bool looks_compressed(const Input *input) {
    static const char *const suffixes[] = {".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4", ".zip", NULL};
    const char *dot = strrchr(input->name, '.');
    return dot && g_strv_contains(suffixes, dot);
}

typedef struct {
    Spread *spread;
    const Listing *listing;
    Portion *portions; /* one for each unit */
    Unit *units;
    size_t count;
} Sharing;

/* A file is striped if it would otherwise keep one machine busy long after the others. */
static void plan_units(Sharing *reading, Arena *arena) {
    const Listing *listing = reading->listing;
    CrewOptions options = reading->spread->options;
    uint64_t share_bytes = MAX(listing_weight(listing, options.subtask_bytes) / (2 * options.machine_count),
                               options.subtask_bytes);
    size_t unit_count = 0;
    for (size_t i = 0; i < listing->input_count; i++) {
        const Input *input = &listing->inputs[i];
        bool is_serial = looks_compressed(input);
        size_t stripes = is_serial || !input->check_unchanged
                             ? 1
                             : CLAMP(input->size_bytes / share_bytes, 1, options.machine_count);
        for (size_t stripe = 0; stripe < stripes; stripe++) {
            arena_append(arena, reading->portions, reading->count, (Portion){i, stripes, stripe, stripe + 1});
            arena_append(arena, reading->units, unit_count,
                         (Unit){weight_of(input, options.subtask_bytes) / stripes, is_serial, stripe > 0});
        }
    }
}

/* Stripes of two versions of a file must never be put together. */
static Status check_striped_files(const Sharing *reading, Error *error) {
    for (const Portion *portion = reading->portions; portion < reading->portions + reading->count;
         portion++) {
        const Input *input = &reading->listing->inputs[portion->input];
        if (portion->first_stripe == 1)
            TRY(input->check_unchanged(input, error));
    }
    return STATUS_OK;
}

/* With the stripes of each file as one. */
static size_t portions_of(const Sharing *reading, Units units, Arena *arena, Portion **out) {
    Portion *portions = *out = arena_array(arena, Portion, units.end - units.start);
    size_t count = 0;
    for (size_t i = units.start; i < units.end; i++) {
        if (count && reading->units[i].joins_earlier)
            portions[count - 1].end_stripe++;
        else
            portions[count++] = reading->portions[i];
    }
    return count;
}

static Status read_here(void *context, Units units, Error *error) {
    const Sharing *reading = context;
    g_auto(Arena) arena = {0};
    Portion *portions;
    size_t count = portions_of(reading, units, &arena, &portions);
    return read_portions(reading->spread->load, reading->listing, portions, count, reading->spread->chunks,
                         error);
}

static Status write_order(void *context, Units units, uint32_t subtask G_GNUC_UNUSED, Buffer *out,
                          Error *error G_GNUC_UNUSED) {
    const Sharing *reading = context;
    const Load *load = reading->spread->load;
    g_auto(Arena) arena = {0};
    Portion *portions;
    size_t count = portions_of(reading, units, &arena, &portions);
    pack_array(out, 3);
    pack_uint(out, load->split_bytes);
    pack_uint(out, load->reader_count);
    pack_array(out, 4 * count);
    for (const Portion *portion = portions; portion < portions + count; portion++) {
        pack_uint(out, portion->input);
        pack_uint(out, portion->stripe_count);
        pack_uint(out, portion->first_stripe);
        pack_uint(out, portion->end_stripe);
    }
    return STATUS_OK;
}

static Status take_outcome(void *context, uint32_t subtask, Bytes outcome, Error *error) {
    const Sharing *reading = context;
    Spread *spread = reading->spread;
    Load *load = spread->load;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spread->lock);
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, outcome);
    Parcel parcel = {subtask};
    account_merge(&load->account, &record, reading->listing);
    TRY(roster_merge(&load->roster, &record, &spread->arena, &parcel.column_map, &parcel.column_count,
                     error));
    record_parcel_groups(&record, &spread->arena, &parcel);
    arena_append(&spread->arena, spread->parcels, spread->parcel_count, parcel);
    return unpacker_check(&unpacker, "outcome of a subtask", error);
}

Status spread_reading(Spread *spread, const Listing *listing, Error *error) {
    Load *load = spread->load;
    g_auto(Arena) arena = {0};
    Sharing reading = {spread, listing};
    plan_units(&reading, &arena);
    load->reader_count *= spread->options.machine_count;
    read_begin(load, listing);
    TRY(check_striped_files(&reading, error));
    CrewJob job = {SUBTASK_READ, reading.units, reading.count, &reading,
                   read_here,    write_order,   take_outcome};
    TRY(crew_run(spread->crew, &job, error));
    TRY(check_striped_files(&reading, error));
    return read_end(load, error);
}

Status assist_reading(Venue venue, Load *load, const Listing *listing, uint32_t subtask, Bytes order,
                      Buffer *outcome, Error *error) {
    g_auto(Arena) arena = {0};
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, order);
    load->split_bytes = record_uint(&record);
    load->reader_count = record_uint(&record);
    load->listed_bytes = listing_weight(listing, 0);
    Record fields = record_array(&record);
    size_t count = record_remaining(&fields) / 4;
    Portion *portions = arena_array(&arena, Portion, count);
    for (Portion *portion = portions; portion < portions + count; portion++) {
        portion->input = record_index(&fields, listing->input_count);
        portion->stripe_count = record_uint(&fields);
        portion->first_stripe = record_index(&fields, portion->stripe_count);
        portion->end_stripe = record_uint(&fields);
    }
    TRY(unpacker_check(&unpacker, "order of a subtask", error));

    g_autoptr(Shuffle) chunks = shuffle_new(&load->space);
    TRY(read_portions(load, listing, portions, count, chunks, error));
    Parcel parcel;
    TRY(parcel_write(venue, load, chunks, ALL_KEYS, subtask, &arena, &parcel, error));
    pack_array(outcome, 3);
    account_pack(&load->account, outcome);
    roster_pack(&load->roster, outcome);
    pack_parcel_groups(outcome, &parcel);
    return STATUS_OK;
}
