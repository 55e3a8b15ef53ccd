#include "common/vector/key_index.h"

#include "common/base/hash.h"
#include "common/base/text/number.h"

/* An array may have so many places for each row, and so many whatever the rows. */
enum { PLACES_PER_ROW = 8, FREE_PLACES_PER_ROW = 256, MOST_FREE_PLACES = 1 << 21 };
/* The slots of so many rows are asked for before the first is read. */
enum { HASHED_AT_ONCE = 256 };
/* Many rows often have no more keys than this, and then a small table will do. */
enum { FEW_KEYS = (1 << 13) - 1 };

static ALWAYS_INLINE bool is_null(const Vector *key, size_t row) { return key->nulls && key->nulls[row]; }

static ALWAYS_INLINE void hash_key(const Vector key, ValueType type, size_t count,
                                   uint64_t *restrict hashes) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word = is_null(&key, i)     ? 0
                        : type == TYPE_LONG  ? (uint64_t)key.longs[i]
                        : type_is_real(type) ? (uint64_t)double_to_key(key.doubles[i] + 0.0)
                                             : hash_text(key.texts[i]);
        hashes[i] = hash_word(hashes[i], word);
    }
}

void keys_hash(const Vector *keys, size_t key_count, size_t start, size_t count, uint64_t *hashes) {
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t k = 0; k < key_count; k++) {
        Vector key = vector_skip(&keys[k], start);
        if (key.type == TYPE_LONG)
            hash_key(key, TYPE_LONG, count, hashes);
        else if (type_is_real(key.type))
            hash_key(key, TYPE_DOUBLE, count, hashes);
        else
            hash_key(key, TYPE_STRING, count, hashes);
    }
}

static ALWAYS_INLINE bool equal_at(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    if (is_null(a, a_row) || is_null(b, b_row))
        return is_null(a, a_row) == is_null(b, b_row);
    if (a->type == TYPE_LONG)
        return a->longs[a_row] == b->longs[b_row];
    if (type_is_real(a->type))
        return double_to_key(a->doubles[a_row] + 0.0) == double_to_key(b->doubles[b_row] + 0.0);
    return text_equal(a->texts[a_row], b->texts[b_row]);
}

/* The slot that holds the row's key, or the empty one where it would go. */
static ALWAYS_INLINE uint64_t *slot_of(const KeyIndex *index, const Vector *keys, size_t row, uint64_t hash) {
    for (size_t at = hash >> index->shift;; at = (at + 1) & (UINT64_MAX >> index->shift)) {
        uint64_t slot = index->slots[at];
        if (!slot)
            return &index->slots[at];
        if (slot >> 32 != (uint32_t)hash)
            continue;
        size_t held = index->first_rows[(uint32_t)slot - 1], k = 0;
        while (k < index->key_count && equal_at(&index->keys[k], held, &keys[k], row))
            k++;
        if (k == index->key_count)
            return &index->slots[at];
    }
}

static size_t hash_ahead(const KeyIndex *index, const Vector *keys, size_t start, size_t end,
                         uint64_t *hashes) {
    size_t count = MIN(end - start, HASHED_AT_ONCE);
    keys_hash(keys, index->key_count, start, count, hashes);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&index->slots[hashes[i] >> index->shift]);
    return count;
}

/* Makes room for `most_count` keys, and enters those that there are. */
static void make_slots(KeyIndex *index, size_t most_count, Arena *arena) {
    int bits = (int)g_bit_storage(most_count) + 1;
    index->shift = 64 - bits;
    index->slots = arena_zeroed(arena, uint64_t, (size_t)1 << bits);
    for (size_t id = 0; id < index->count; id++) {
        uint64_t hash;
        keys_hash(index->keys, index->key_count, index->first_rows[id], 1, &hash);
        *slot_of(index, index->keys, index->first_rows[id], hash) = hash << 32 | (id + 1);
    }
}

static void fill_slots(KeyIndex *index, size_t row_count, Arena *arena) {
    size_t room = row_count > 4 * (size_t)FEW_KEYS ? FEW_KEYS : row_count;
    make_slots(index, room, arena);
    uint64_t hashes[HASHED_AT_ONCE];
    for (size_t row = 0; row < row_count;) {
        if (room < row_count && index->count + HASHED_AT_ONCE > room)
            make_slots(index, room = row_count, arena);
        for (size_t i = 0, count = hash_ahead(index, index->keys, row, row_count, hashes); i < count;
             i++, row++) {
            uint64_t *slot = slot_of(index, index->keys, row, hashes[i]);
            if (!*slot) {
                index->first_rows[index->count++] = (uint32_t)row;
                *slot = hashes[i] << 32 | index->count;
            }
            index->ids[row] = (uint32_t)*slot - 1;
        }
    }
}

static ALWAYS_INLINE uint64_t place_of(const KeyIndex *index, const Vector *key, size_t row) {
    uint64_t place = MIN((uint64_t)key->longs[row] - (uint64_t)index->base, index->span);
    return is_null(key, row) ? index->span + 1 : place;
}

static bool fill_places(KeyIndex *index, size_t row_count, Arena *arena) {
    const Vector key = index->keys[0];
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t row = 0; row < row_count; row++) {
        min = is_null(&key, row) ? min : MIN(min, key.longs[row]);
        max = is_null(&key, row) ? max : MAX(max, key.longs[row]);
    }
    uint64_t distance = min <= max ? (uint64_t)max - (uint64_t)min : 0;
    if (distance > MAX(row_count * PLACES_PER_ROW, MIN(row_count * FREE_PLACES_PER_ROW, MOST_FREE_PLACES)))
        return false;
    index->base = min;
    index->span = distance + 1;
    index->places = arena_zeroed(arena, uint32_t, index->span + 2);
    for (size_t row = 0; row < row_count; row++) {
        uint32_t *place = &index->places[place_of(index, &key, row)];
        if (!*place) {
            index->first_rows[index->count++] = (uint32_t)row;
            *place = (uint32_t)index->count;
        }
        index->ids[row] = *place - 1;
    }
    return true;
}

KeyIndex key_index_new(Arena *arena, const Vector *keys, size_t key_count, size_t row_count) {
    KeyIndex index = {.ids = arena_array(arena, uint32_t, row_count),
                      .first_rows = arena_array(arena, uint32_t, row_count),
                      .keys = arena_copy(arena, keys, key_count * sizeof *keys),
                      .key_count = key_count};
    if (key_count != 1 || keys->type != TYPE_LONG || !fill_places(&index, row_count, arena))
        fill_slots(&index, row_count, arena);
    return index;
}

/* Gives each hash the first id in its run of slots that has the same low half. Whether a slot settles that is
 * a coin toss, so all rows take one step at a time, and those that must go on are listed without a branch. */
static void guess_ids(const KeyIndex *index, const uint64_t *hashes, size_t count, uint32_t *restrict ids) {
    uint16_t open[HASHED_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        open[i] = (uint16_t)i;
    for (size_t step = 0, left; count > 0; step++, count = left) {
        left = 0;
        for (size_t at = 0; at < count; at++) {
            size_t i = open[at];
            uint64_t slot = index->slots[((hashes[i] >> index->shift) + step) & (UINT64_MAX >> index->shift)];
            ids[i] = (uint32_t)slot - 1;
            open[left] = (uint16_t)i;
            left += (slot != 0) & (slot >> 32 != (uint32_t)hashes[i]);
        }
    }
}

/* Checks the guesses in passes, so that their misses of the cache overlap. */
static void check_ids(const KeyIndex *index, const Vector *keys, size_t start, const uint64_t *hashes,
                      size_t count, uint32_t *ids) {
    uint32_t guessed[HASHED_AT_ONCE], held[HASHED_AT_ONCE];
    size_t guessed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        guessed[guessed_count] = i;
        guessed_count += ids[i] != NO_KEY;
    }
    for (size_t g = 0; g < guessed_count; g++)
        held[g] = index->first_rows[ids[guessed[g]]];
    for (size_t k = 0; k < index->key_count; k++) {
        const Vector own = index->keys[k], key = keys[k];
        for (size_t g = 0; type_is_text(own.type) && g < guessed_count; g++)
            __builtin_prefetch(own.texts[held[g]].data);
        for (size_t g = 0; g < guessed_count; g++) {
            size_t i = guessed[g];
            if (G_UNLIKELY(!equal_at(&own, held[g], &key, start + i)))
                ids[i] = (uint32_t)*slot_of(index, keys, start + i, hashes[i]) - 1;
        }
    }
}

void key_index_find(const KeyIndex *index, const Vector *keys, size_t count, uint32_t *ids) {
    const KeyIndex own = *index; /* which no write to `ids` can change */
    if (own.places) {
        const Vector key = keys[0];
        for (size_t row = 0; row < count; row++)
            ids[row] = own.places[place_of(&own, &key, row)] - 1;
        return;
    }
    uint64_t hashes[HASHED_AT_ONCE];
    for (size_t row = 0, ready; row < count; row += ready) {
        ready = hash_ahead(&own, keys, row, count, hashes);
        guess_ids(&own, hashes, ready, ids + row);
        check_ids(&own, keys, row, hashes, ready, ids + row);
    }
}
