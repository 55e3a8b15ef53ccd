#include "overlord/format/parquet/values.h"

#include <inttypes.h>

#include "overlord/format/parquet/damage.h"

enum { MAX_PREFIX_BYTES_AT_ONCE = 256 << 10 };

/* Each reports damage through the cursors. */
typedef struct Decoder {
    const char *name;
    unsigned stored; /* the physical types that it can hold */
    void (*open)(Values *values, size_t entry_count);
    Stored (*read)(Values *values, size_t count, Arena *arena);
} Decoder;

static bool is_damaged(const Values *values) {
    return values->input.damaged || values->runs.input.damaged || values->deltas.input.damaged ||
           values->prefixes.input.damaged || values->alp.input.damaged;
}

static Bytes rest_of(const Cursor *cursor) { return (Bytes){cursor->at, cursor->remaining}; }

static Stored read_codes(Values *values, size_t count, Arena *arena) {
    uint32_t *codes = arena_array(arena, uint32_t, count);
    runs_read(&values->runs, count, codes);
    return (Stored){.codes = codes};
}

static void open_ids(Values *values, size_t entry_count G_GNUC_UNUSED) {
    uint64_t width = cursor_uint(&values->input, 1);
    if (cursor_require(&values->input, width <= 32))
        values->runs = runs_of(rest_of(&values->input), (unsigned)width);
}

static void open_boolean_runs(Values *values, size_t entry_count G_GNUC_UNUSED) {
    size_t size = cursor_uint(&values->input, 4);
    values->runs = runs_of((Bytes){cursor_take(&values->input, size), size}, 1);
}

static Stored stored_of_fixed(const Leaf *leaf, const uint8_t *bytes, size_t count, Arena *arena) {
    if (!leaf_stores_bytes(leaf))
        return (Stored){.numbers = bytes};
    Text *texts = arena_array(arena, Text, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = (Text){(const char *)bytes + i * leaf->width, leaf->width};
    return (Stored){.texts = texts};
}

static void open_plain(Values *values, size_t entry_count G_GNUC_UNUSED) {
    values->runs = runs_of_bits(rest_of(&values->input), 1);
}

static Stored read_plain(Values *values, size_t count, Arena *arena) {
    const Leaf *leaf = values->leaf;
    if (leaf->stored == STORED_BOOLEAN)
        return read_codes(values, count, arena);
    if (leaf->width) {
        const uint8_t *bytes = cursor_take(&values->input, count * leaf->width);
        return stored_of_fixed(leaf, bytes, values->input.damaged ? 0 : count, arena);
    }
    Text *texts = arena_array(arena, Text, count);
    const char *start = (const char *)values->input.at;
    size_t size = 0, limit = values->input.remaining, i = 0;
    for (; i < count && size <= limit; i++) { /* the slack lets a length be read before it is checked */
        texts[i] = (Text){start + size + 4, load_u32(start + size)};
        size += 4 + texts[i].size;
    }
    cursor_take(&values->input, size);
    return (Stored){.texts = texts};
}

static void open_byte_streams(Values *values, size_t entry_count G_GNUC_UNUSED) {
    values->count = values->input.remaining / values->leaf->width;
    cursor_require(&values->input, values->input.remaining % values->leaf->width == 0);
}

/* The first bytes of all values, then their second bytes, and so on. */
static Stored read_byte_streams(Values *values, size_t count, Arena *arena) {
    if (!cursor_require(&values->input, count <= values->count - values->at))
        return (Stored){0};
    size_t width = values->leaf->width;
    uint8_t *bytes = arena_alloc(arena, count * width);
    for (size_t byte = 0; byte < width; byte++) {
        const uint8_t *stream = values->input.at + byte * values->count + values->at;
        for (size_t i = 0; i < count; i++)
            bytes[i * width + byte] = stream[i];
    }
    values->at += count;
    return stored_of_fixed(values->leaf, bytes, count, arena);
}

static void open_alp(Values *values, size_t entry_count G_GNUC_UNUSED) {
    values->alp = alp_of(values->input);
    values->count = values->alp.count;
}

static Stored read_alp(Values *values, size_t count, Arena *arena) {
    if (!cursor_require(&values->input, count <= values->count - values->at))
        return (Stored){0};
    uint8_t *reals = arena_alloc(arena, count * values->leaf->width);
    alp_read(&values->alp, values->at, count, values->leaf->width, reals);
    values->at += count;
    return (Stored){.numbers = reals};
}

static void open_deltas(Values *values, size_t entry_count G_GNUC_UNUSED) {
    values->deltas = deltas_of(values->input);
}

static Stored read_deltas(Values *values, size_t count, Arena *arena) {
    int64_t *numbers = arena_array(arena, int64_t, count);
    deltas_read(&values->deltas, count, numbers);
    for (size_t i = 0; values->leaf->width == 4 && i < count; i++)
        store_u32((uint8_t *)numbers + 4 * i, (uint32_t)numbers[i]);
    return (Stored){.numbers = (const uint8_t *)numbers};
}

typedef struct {
    size_t longest;
    uint64_t sum;
} Lengths;

/* Moves `input` past a list of lengths. */
static Lengths take_lengths(Cursor *input, size_t entry_count, Deltas *out) {
    Deltas ahead = *out = deltas_of(*input);
    Lengths all = {0};
    while (ahead.left && cursor_require(&ahead.input, ahead.left <= entry_count)) {
        int64_t lengths[512];
        size_t count = MIN(ahead.left, G_N_ELEMENTS(lengths));
        deltas_read(&ahead, count, lengths);
        for (size_t i = 0; i < count; i++)
            all = (Lengths){MAX(all.longest, (uint32_t)lengths[i]), all.sum + (uint32_t)lengths[i]};
    }
    *input = ahead.input;
    return all;
}

static void open_lengths(Values *values, size_t entry_count) {
    take_lengths(&values->input, entry_count, &values->deltas);
}

static Stored read_lengths(Values *values, size_t count, Arena *arena) {
    int64_t *lengths = arena_array(arena, int64_t, count);
    deltas_read(&values->deltas, count, lengths);
    Text *texts = arena_array(arena, Text, count);
    for (size_t i = 0; i < count; i++) {
        size_t size = (uint32_t)lengths[i];
        texts[i] = (Text){(const char *)cursor_take(&values->input, size), size};
    }
    return (Stored){.texts = texts};
}

static void open_prefixes(Values *values, size_t entry_count) {
    Lengths shared = take_lengths(&values->input, entry_count, &values->prefixes);
    values->most_at_once = 1 + MAX_PREFIX_BYTES_AT_ONCE / MAX(shared.longest, 1);
    open_lengths(values, entry_count);
    /* No value is longer than that, so the first read will find the damage. */
    bool is_possible = shared.longest <= values->previous.size + values->input.remaining;
    values->shared_bytes = is_possible ? shared.sum : 0;
}

/* Each value is the start of the one before it, and a suffix. */
static Stored read_prefixes(Values *values, size_t count, Arena *arena) {
    Text *texts = read_lengths(values, count, arena).texts;
    int64_t *prefixes = arena_array(arena, int64_t, count);
    deltas_read(&values->prefixes, count, prefixes);
    size_t total = 0, width = values->leaf->width;
    for (size_t i = 0, size = values->previous.size; i < count; i++) {
        cursor_require(&values->input, (uint32_t)prefixes[i] <= size);
        total += size = (uint32_t)prefixes[i] + texts[i].size;
        cursor_require(&values->input, !width || size == width);
    }
    if (is_damaged(values))
        return (Stored){0};
    char *chars = arena_alloc(arena, total);
    Text last = text_of_bytes(buffer_bytes(&values->previous));
    for (size_t i = 0; i < count; chars += texts[i++].size) {
        size_t prefix = (uint32_t)prefixes[i];
        if (prefix)
            memcpy(chars, last.data, prefix);
        memcpy(chars + prefix, texts[i].data, texts[i].size);
        last = texts[i] = (Text){chars, prefix + texts[i].size};
    }
    values->previous.size = 0;
    buffer_append_text(&values->previous, last);
    return (Stored){.texts = texts};
}

static const Decoder decoders[] = {
    [CODING_PLAIN] = {"PLAIN", ~0u, open_plain, read_plain},
    [CODING_OLD_DICTIONARY] = {"PLAIN_DICTIONARY", ~0u, open_ids, read_codes},
    [CODING_RUNS] = {"RLE", ON(BOOLEAN), open_boolean_runs, read_codes},
    [CODING_BIT_PACKED] = {"BIT_PACKED"},
    [CODING_DELTA] = {"DELTA_BINARY_PACKED", ON(INT32) | ON(INT64), open_deltas, read_deltas},
    [CODING_DELTA_LENGTHS] = {"DELTA_LENGTH_BYTE_ARRAY", ON(BYTES), open_lengths, read_lengths},
    [CODING_DELTA_PREFIXES] = {"DELTA_BYTE_ARRAY", ON(BYTES) | ON(FIXED_BYTES), open_prefixes, read_prefixes},
    [CODING_DICTIONARY] = {"RLE_DICTIONARY", ~0u, open_ids, read_codes},
    [CODING_BYTE_STREAMS] = {"BYTE_STREAM_SPLIT",
                             ON(INT32) | ON(INT64) | ON(FLOAT) | ON(DOUBLE) | ON(FIXED_BYTES),
                             open_byte_streams, read_byte_streams},
    [CODING_ALP] = {"ALP", ON(FLOAT) | ON(DOUBLE), open_alp, read_alp},
};

Status values_open(Values *values, const Leaf *leaf, const PageHeader *page, Bytes bytes, Room *room,
                   Error *error) {
    bool is_old_dictionary = page->kind == PAGE_DICTIONARY && page->coding == CODING_OLD_DICTIONARY;
    uint64_t coding = is_old_dictionary ? CODING_PLAIN : (uint64_t)page->coding;
    if (coding >= G_N_ELEMENTS(decoders) || !decoders[coding].name)
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not know Parquet's encoding %" PRId64,
                         page->coding);
    const Decoder *decoder = &decoders[coding];
    if (!(decoder->stored >> leaf->stored & 1) || (page->kind == PAGE_DICTIONARY && coding != CODING_PLAIN))
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not support the encoding %s for these values",
                         decoder->name);
    if (coding == CODING_ALP && bytes.size >= 2 && load_u16(bytes.data) != 0)
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not know this variant of the encoding ALP");
    /* Writers before parquet-mr 1.8 let a page's first value share a prefix with the page before. */
    Buffer previous = values->previous;
    previous.budget = &room->budget;
    *values = (Values){leaf, decoder, SIZE_MAX, .input = cursor_of(bytes), .previous = previous};
    decoder->open(values, page->entry_count);
    return STATUS_OK; /* damage shows at the first read, as a page of nulls may lack even a header */
}

bool values_are_ids(const Values *values) { return values->decoder->open == open_ids; }

Status values_read(Values *values, size_t count, Arena *arena, Stored *out, Error *error) {
    *out = (Stored){0};
    if (count && !is_damaged(values))
        *out = values->decoder->read(values, count, arena);
    if (count && is_damaged(values))
        return error_damaged(error, "a page's values are not valid as %s", values->decoder->name);
    return STATUS_OK;
}

Status values_pass(Values *values, size_t count, Arena *scratch, Error *error) {
    if (values->decoder->read == read_codes && !is_damaged(values)) {
        runs_read(&values->runs, count, NULL);
        return STATUS_OK;
    }
    for (size_t step; count > 0; count -= step) {
        step = MIN(count, MIN(values->most_at_once, BATCH_ROWS));
        Stored passed;
        arena_reset(scratch);
        TRY(values_read(values, step, scratch, &passed, error));
    }
    return STATUS_OK;
}

Status values_finish(const Values *values, Error *error) {
    if (values->at < values->count || values->deltas.left || values->prefixes.left)
        return error_damaged(error, "a page has more values than its header and levels say");
    return STATUS_OK;
}
