/* keys.isa.c: works a word of the record at a time, so that the loops vectorise, and interleaves them last.
 */
#include "common/exec/group/keys.h"

#include "common/base/hash.h"
#include "common/base/text/number.h"

#ifdef __AVX512VBMI2__
#include <immintrin.h>
#endif

/* Unlike hash_word it needs no wide product, which vectors lack. */
static ALWAYS_INLINE uint64_t mix(uint64_t hash, uint64_t word) {
    uint64_t mixed = (hash ^ word ^ word >> 32) * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u;
}

static ALWAYS_INLINE void load_short(Text text, uint64_t *low, uint64_t *high) {
#ifdef __AVX512VBMI2__
    __m128i bytes = _mm_maskz_loadu_epi8((__mmask16)((1u << text.size) - 1), text.data);
    *low = (uint64_t)bytes[0];
    *high = (uint64_t)bytes[1];
#else
    const uint8_t *at = (const uint8_t *)text.data;
    size_t size = text.size;
    *high = size > 8 ? load_u64(at + size - 8) >> 8 * (16 - size) : 0;
    *low = size >= 8   ? load_u64(at)
           : size >= 4 ? load_u32(at) | (uint64_t)load_u32(at + size - 4) << 8 * (size - 4)
           : size
               ? at[0] | (uint64_t)at[size / 2] << 8 * (size / 2) | (uint64_t)at[size - 1] << 8 * (size - 1)
               : 0;
#endif
    *high |= (SHORT_TEXT | text.size) << 56;
}

/* Returns a word for each text that stands for it in the hash. */
static const uint64_t *split_texts(const Vector *key, size_t count, Arena *arena, const uint64_t **columns) {
    uint64_t *restrict low = arena_array(arena, uint64_t, count),
                       *restrict high = arena_array(arena, uint64_t, count),
                       *restrict digests = arena_array(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        Text text = key->texts[i];
        if (key->nulls && key->nulls[i]) {
            low[i] = high[i] = digests[i] = 0;
        } else if (text.size <= LONGEST_SHORT_TEXT) {
            load_short(text, &low[i], &high[i]);
            digests[i] = hash_word(low[i] * 0x9e3779b97f4a7c15u, high[i]);
        } else {
            low[i] = (uintptr_t)text.data;
            high[i] = text.size;
            digests[i] = hash_text(text);
        }
    }
    columns[0] = low;
    columns[1] = high;
    return digests;
}

static const uint64_t *number_words(const Vector *key, size_t count, Arena *arena) {
    if (key->type == TYPE_LONG && !key->nulls)
        return key->values;
    int64_t *restrict words = arena_array(arena, int64_t, count);
    if (key->type == TYPE_LONG)
        memcpy(words, key->longs, count * sizeof *words);
    for (size_t i = 0; key->type != TYPE_LONG && i < count; i++)
        words[i] = double_to_key(key->doubles[i] + 0.0);
    const uint8_t *restrict nulls = key->nulls;
    for (size_t i = 0; nulls && i < count; i++)
        words[i] &= (int64_t)nulls[i] - 1;
    return (const uint64_t *)words;
}

static const uint64_t *by_ids(const uint64_t *restrict entries, const uint32_t *restrict ids, size_t count,
                              Arena *arena) {
    uint64_t *restrict words = arena_array(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        words[i] = entries[ids[i]];
    return words;
}

static const uint64_t *text_words(const Vector *key, size_t count, Arena *arena, const uint64_t **columns) {
    if (key->shape != SHAPE_CODED)
        return split_texts(key, count, arena, columns);
    const uint64_t *digests = split_texts(key->elements, key->dictionary->size, arena, columns);
    for (size_t w = 0; w < 2; w++)
        columns[w] = by_ids(columns[w], key->ids, count, arena);
    return by_ids(digests, key->ids, count, arena);
}

/* Leaves the key's one or two words in `columns`. */
static void add_key(const Vector *key, size_t count, Arena *arena, const uint64_t **columns,
                    uint64_t *restrict hashes) {
    const uint64_t *restrict words = type_is_text(key->type) ? text_words(key, count, arena, columns)
                                                             : (columns[0] = number_words(key, count, arena));
    for (size_t i = 0; i < count; i++)
        hashes[i] = mix(hashes[i], words[i]);
}

static const uint32_t *hashes_of(const Vector *keys, size_t key_count, size_t count, uint64_t salt,
                                 unsigned bit_count, Arena *arena) {
    uint64_t *restrict hashes = arena_array(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        hashes[i] = salt;
    for (const Vector *key = keys; key < keys + key_count; key++) {
        const uint32_t *restrict ids = key->ids;
        if (key->shape == SHAPE_CODED)
            for (size_t i = 0; i < count; i++)
                hashes[i] = mix(hashes[i], ids[i]);
        else
            add_key(key, count, arena, (const uint64_t *[2]){0}, hashes);
    }
    uint32_t *restrict short_hashes = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        short_hashes[i] = (uint32_t)(hashes[i] >> (64 - bit_count));
    return short_hashes;
}

static ALWAYS_INLINE void interleave(const uint64_t *const *columns, size_t width, size_t count,
                                     uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t w = 0; w < width; w++)
            out[i * width + w] = columns[w][i];
}

static void write_records(const Layout *layout, const Vector *keys, size_t count, size_t width, Arena *arena,
                          uint64_t *out) {
    size_t header_words = (FIRST_NULL_BIT + layout->key_count + 63) / 64;
    const uint64_t **columns = arena_array(arena, const uint64_t *, width);
    uint64_t *restrict header = arena_zeroed(arena, uint64_t, header_words * count);
    for (size_t w = 0; w < header_words; w++)
        columns[w] = header + w * count;
    for (size_t k = 0; k < layout->key_count; k++)
        add_key(&keys[k], count, arena, columns + layout->key_offsets[k], header);
    for (size_t i = 0; i < count; i++)
        header[i] >>= 32;
    for (size_t k = 0; k < layout->key_count; k++) {
        if (type_is_text(keys[k].type))
            continue;
        size_t bit = FIRST_NULL_BIT + k;
        const uint8_t *restrict nulls = keys[k].nulls;
        for (size_t i = 0; nulls && i < count; i++)
            header[bit / 64 * count + i] |= (uint64_t)nulls[i] << bit % 64;
    }
    const uint64_t *zeros = arena_zeroed(arena, uint64_t, width > layout->key_words ? count : 0);
    for (size_t w = layout->key_words; w < width; w++)
        columns[w] = zeros;
    switch (width) {
    case 2: interleave(columns, 2, count, out); break;
    case 3: interleave(columns, 3, count, out); break;
    case 4: interleave(columns, 4, count, out); break;
    default: interleave(columns, width, count, out);
    }
}

const KeyKernels PER_ISA(key_kernels) = {write_records, hashes_of};
