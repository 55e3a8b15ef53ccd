/* block_write.c: writes a block in a given layout, or in the one that suits its values. */
#include "common/base/hash.h"
#include "common/encoding/compression.h"
#include "common/encoding/integer/layouts.h"
#include "common/encoding/integer/survey.h"
#include "common/vector/sort.h"

/* The distinct values of a block, in the order in which they first appear. */
typedef struct {
    int64_t *values;
    size_t count;
    uint16_t *indexes; /* for each row */
} Distinct;

typedef struct {
    const int64_t *values;
    size_t count;
    bool narrow;
    Arena *arena;
    Survey survey;
    Frame frame;
    int64_t usual;
    Distinct distinct; /* empty until it is needed */
} Draft;

static void bitpack_put(Draft *draft, Buffer *out) {
    packed_put_framed(draft->frame, draft->values, draft->count, out);
}

static void plain_put(Draft *draft, Buffer *out) {
    packed_put_framed((Frame){0, 1, draft->narrow ? 32 : 64}, draft->values, draft->count, out);
}

static size_t marked_size(const Draft *draft, size_t marked_count) {
    return row_set_size_bytes(marked_count) + packed_size_bytes(marked_count, draft->frame.width);
}

static void marked_put(const Draft *draft, const uint16_t *rows, size_t count, Buffer *out) {
    int64_t *values = arena_array(draft->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        values[i] = draft->values[rows[i]];
    row_set_put(rows, count, out);
    packed_put(values, count, out);
}

static size_t rle_size(Draft *draft, size_t to_beat G_GNUC_UNUSED) {
    return marked_size(draft, draft->survey.run_count);
}

static void rle_put(Draft *draft, Buffer *out) {
    const int64_t *values = draft->values;
    uint16_t *starts = arena_array(draft->arena, uint16_t, draft->count + 1);
    size_t found = 1;
    starts[0] = 0;
    for (size_t row = 1, count = draft->count; row < count; row++) {
        starts[found] = (uint16_t)row;
        found += values[row] != values[row - 1];
    }
    marked_put(draft, starts, found, out);
}

/* A majority vote among a sample: a value that is rarer than that is no use to the sparse layout. */
static int64_t usual_value(const Draft *draft) {
    enum { SAMPLES = 251 };
    int64_t leader = 0;
    for (size_t i = 0, lead = 0; i < SAMPLES; i++) {
        int64_t value = draft->values[i * draft->count / SAMPLES];
        leader = lead ? leader : value;
        lead += value == leader ? 1 : (size_t)-1;
    }
    return leader;
}

static size_t sparse_size(Draft *draft, size_t to_beat G_GNUC_UNUSED) {
    size_t usual_count = ISA_PICK(survey_kernels)->count_equal(draft->values, draft->count, draft->usual);
    return 8 + marked_size(draft, draft->count - usual_count);
}

static void sparse_put(Draft *draft, Buffer *out) {
    uint16_t *others = arena_array(draft->arena, uint16_t, draft->count + 1);
    size_t found = 0;
    for (size_t row = 0; row < draft->count; row++) {
        others[found] = (uint16_t)row;
        found += draft->values[row] != draft->usual;
    }
    put_uint(out, (uint64_t)draft->usual, 8);
    marked_put(draft, others, found, out);
}

static size_t delta_size(Draft *draft, size_t to_beat G_GNUC_UNUSED) {
    KeyRange deltas = draft->survey.deltas;
    unsigned width = bit_width(((uint64_t)deltas.max - (uint64_t)deltas.min) / draft->frame.step);
    return packed_size_bytes(draft->count / DELTA_GROUP_ROWS + 1, draft->frame.width) +
           packed_size_bytes(draft->count, width);
}

static void delta_put(Draft *draft, Buffer *out) {
    const int64_t *values = draft->values;
    size_t count = draft->count, group_count = 0;
    int64_t anchors[PAGE_ROWS / DELTA_GROUP_ROWS], *deltas = arena_array(draft->arena, int64_t, count);
    bool ascends = true;
    for (size_t row = 1; row < count; row++) {
        deltas[row] = (int64_t)((uint64_t)values[row] - (uint64_t)values[row - 1]);
        ascends &= values[row] >= values[row - 1];
    }
    for (size_t row = 0; row < count; row += DELTA_GROUP_ROWS) {
        anchors[group_count++] = values[row];
        deltas[row] = count > 1 ? deltas[1] : 0; /* never read, so it must only not widen the frame */
    }
    put_uint(out, ascends, 1);
    packed_put(anchors, group_count, out);
    packed_put(deltas, count, out);
}

/* Gives up, and returns false, at more than `most` values. */
static bool find_distinct(Draft *draft, size_t most) {
    unsigned slot_bits = bit_width(most) + 2;
    uint32_t *slots = arena_zeroed(draft->arena, uint32_t, (size_t)1 << slot_bits); /* an index + 1 */
    Distinct found = {arena_array(draft->arena, int64_t, most), 0,
                      arena_array(draft->arena, uint16_t, draft->count)};
    for (size_t row = 0; row < draft->count; row++) {
        int64_t value = draft->values[row];
        size_t slot = hash_word(0, (uint64_t)value) >> (64 - slot_bits);
        while (slots[slot] && found.values[slots[slot] - 1] != value)
            slot = (slot + 1) & (((size_t)1 << slot_bits) - 1);
        if (!slots[slot]) {
            if (found.count == most)
                return false;
            found.values[found.count++] = value;
            slots[slot] = (uint32_t)found.count;
        }
        found.indexes[row] = (uint16_t)(slots[slot] - 1);
    }
    draft->distinct = found;
    return true;
}

static size_t dictionary_size(Draft *draft, size_t to_beat) {
    enum { WIDEST_INDEX = 12 }; /* beyond it, the values crowd a scan out of the first level of cache */
    size_t width = MIN((to_beat - 1) * 8 / draft->count, WIDEST_INDEX);
    if (!width || !find_distinct(draft, MIN((size_t)1 << width, draft->count)))
        return SIZE_MAX;
    return 4 + packed_size_bytes(draft->distinct.count, draft->frame.width) +
           packed_size_bytes(draft->count, bit_width(draft->distinct.count - 1));
}

static void dictionary_put(Draft *draft, Buffer *out) {
    if (!draft->distinct.count)
        find_distinct(draft, draft->count);
    Distinct distinct = draft->distinct;
    uint32_t *order = arena_array(draft->arena, uint32_t, distinct.count);
    uint32_t *ranks = arena_array(draft->arena, uint32_t, distinct.count);
    int64_t *integers = arena_array(draft->arena, int64_t, draft->count);
    SortColumn by_value = {{.type = TYPE_LONG, .longs = distinct.values}};
    sort_rows(&by_value, 1, distinct.count, draft->arena->budget, order);
    for (uint32_t i = 0; i < distinct.count; i++) {
        integers[i] = distinct.values[order[i]];
        ranks[order[i]] = i;
    }
    put_uint(out, distinct.count, 4);
    packed_put(integers, distinct.count, out);
    for (size_t row = 0; row < draft->count; row++)
        integers[row] = ranks[distinct.indexes[row]];
    packed_put_framed((Frame){0, 1, bit_width(distinct.count - 1)}, integers, draft->count, out);
}

static void bitshuffle_put(Draft *draft, Buffer *out) {
    Frame frame = draft->frame;
    Divider divider = divider_of(frame.step);
    size_t word_count = (draft->count + 63) / 64;
    uint64_t *codes = arena_zeroed(draft->arena, uint64_t, 64 * word_count);
    uint64_t *planes = arena_array(draft->arena, uint64_t, frame.width * word_count);
    for (size_t row = 0; row < draft->count; row++)
        codes[row] = frame_code(frame, divider, draft->values[row]);
    ISA_PICK(shuffle_kernels)->shuffle(codes, word_count, frame.width, planes);
    frame_put(frame, out);
    buffer_extend(out, 4);
    size_t start = out->size;
    compression_put(COMPRESSION_LZ4, (Bytes){(const uint8_t *)planes, 8 * frame.width * word_count}, out);
    store_u32(out->data + start - 4, (uint32_t)(out->size - start));
}

static const struct {
    void (*put)(Draft *draft, Buffer *out);
    /* An estimate, for the layouts that may be chosen. It may give up once it cannot be below `to_beat`. */
    size_t (*size)(Draft *draft, size_t to_beat);
    /* Bit packing scans fastest, so another layout must be at most this share of its size. */
    size_t worthwhile_percent;
} writers[LAYOUT_COUNT] = {
    [LAYOUT_BITPACK] = {bitpack_put},
    [LAYOUT_PLAIN] = {plain_put},
    [LAYOUT_RLE] = {rle_put, rle_size, 70},
    [LAYOUT_SPARSE] = {sparse_put, sparse_size, 70},
    [LAYOUT_DELTA] = {delta_put, delta_size, 70},
    [LAYOUT_DICTIONARY] = {dictionary_put, dictionary_size, 60},
    [LAYOUT_BITSHUFFLE] = {bitshuffle_put},
};

static Layout choose_layout(Draft *draft) {
    Layout best = LAYOUT_BITPACK;
    size_t packed_bytes = packed_size_bytes(draft->count, draft->frame.width), best_bytes = packed_bytes;
    for (Layout layout = 0; layout < LAYOUT_COUNT && draft->frame.width; layout++) {
        if (!writers[layout].size)
            continue;
        size_t to_beat = MIN(best_bytes, packed_bytes * writers[layout].worthwhile_percent / 100);
        size_t size = writers[layout].size(draft, to_beat);
        if (size < to_beat) {
            best = layout;
            best_bytes = size;
        }
    }
    return best;
}

KeyRange block_put(Layout layout, const int64_t *values, size_t count, bool narrow, Arena *arena,
                   Buffer *out) {
    Draft draft = {values, count, narrow, arena, ISA_PICK(survey_kernels)->survey(values, count)};
    draft.frame = frame_fit(values, count, draft.survey.bounds);
    draft.usual = usual_value(&draft);
    if (layout == LAYOUT_AUTO)
        layout = choose_layout(&draft);
    put_uint(out, layout, 1);
    writers[layout].put(&draft, out);
    return draft.survey.bounds;
}
