#include "overlord/rows/string_set.h"

#include "common/base/hash.h"

/* So many strings are hashed, and their slots fetched, before the first is looked up. */
enum { GROUP_SIZE = 64, FIRST_SLOT_COUNT = 256 };

/* Up to about so many strings, a set stays in the nearer caches. */
enum { CACHED_COUNT = 8192 };

void string_set_clear(StringSet *set) {
    buffer_clear(&set->texts);
    buffer_clear(&set->slots);
    arena_clear(&set->chars);
    set->count = set->char_count = set->offered_count = 0;
}

static size_t slot_count(const StringSet *set) { return set->slots.size / sizeof(uint64_t); }

/* By the high bits, so that growing moves through both tables in order. */
static size_t home_slot(uint64_t hash, size_t count) { return ((hash >> 32) * count) >> 32; }

static void grow(StringSet *set) {
    size_t old_count = slot_count(set),
           count = MAX(FIRST_SLOT_COUNT, old_count * (old_count < 65536 ? 4 : 2));
    g_auto(Buffer) old = set->slots;
    set->slots = (Buffer){.budget = old.budget};
    uint64_t *slots = memset(buffer_extend(&set->slots, count * sizeof *slots), 0, count * sizeof *slots);
    for (size_t i = 0; i < old_count; i++) {
        uint64_t slot = ((const uint64_t *)old.data)[i];
        if (!slot)
            continue;
        size_t at = home_slot(slot, count);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = slot;
    }
}

/* Most strings are short enough that calling memcmp would cost more than comparing. */
static ALWAYS_INLINE bool same_text(Text a, Text b) {
    size_t size = a.size;
    if (size != b.size || size > 16)
        return size == b.size && memcmp(a.data, b.data, size) == 0;
    if (size >= 8)
        return load_u64(a.data) == load_u64(b.data) &&
               load_u64(a.data + size - 8) == load_u64(b.data + size - 8);
    if (size >= 4)
        return load_u32(a.data) == load_u32(b.data) &&
               load_u32(a.data + size - 4) == load_u32(b.data + size - 4);
    return size == 0 || (a.data[0] == b.data[0] && a.data[size / 2] == b.data[size / 2] &&
                         a.data[size - 1] == b.data[size - 1]);
}

static ALWAYS_INLINE uint32_t add(StringSet *set, Text text, bool borrows) {
    *(Text *)buffer_extend(&set->texts, sizeof text) = borrows ? text : arena_text(&set->chars, text);
    set->char_count += text.size;
    return (uint32_t)++set->count;
}

static ALWAYS_INLINE uint32_t intern(StringSet *set, uint64_t *slots, size_t count, Text text, uint64_t hash,
                                     bool borrows) {
    size_t at = home_slot(hash, count);
    for (; slots[at]; at = (at + 1) & (count - 1))
        if ((slots[at] ^ hash) >> 32 == 0 && same_text(string_set_texts(set)[(uint32_t)slots[at] - 1], text))
            return (uint32_t)slots[at];
    uint32_t id = add(set, text, borrows);
    slots[at] = (hash >> 32 << 32) | id;
    return id;
}

/* A match is three loads, each of which needs the one before. This starts the second and third for a whole
 * group. */
static void prefetch_matches(const StringSet *set, const uint64_t *hashes, size_t count) {
    const uint64_t *slots = (const uint64_t *)set->slots.data;
    const Text *matches[GROUP_SIZE];
    size_t match_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = slots[home_slot(hashes[i], slot_count(set))];
        bool matched = slot && (slot ^ hashes[i]) >> 32 == 0;
        matches[match_count] = string_set_texts(set) + (matched ? (uint32_t)slot - 1 : 0);
        __builtin_prefetch(matches[match_count]);
        match_count += matched;
    }
    for (size_t i = 0; i < match_count; i++)
        __builtin_prefetch(matches[i]->data);
}

void string_set_intern(StringSet *set, const Vector *strings, size_t count, bool lasting, uint32_t *ids) {
    bool borrows = lasting && set->is_final;
    for (size_t start = 0; start < count; start += GROUP_SIZE) {
        size_t size = MIN(GROUP_SIZE, count - start);
        const Text *texts = strings->texts + start;
        const uint8_t *nulls = strings->nulls ? strings->nulls + start : NULL;
        if (!set->is_final && set->count >= CACHED_COUNT && set->count * 4 > set->offered_count * 3) {
            for (size_t i = 0; i < size; i++)
                ids[start + i] = nulls && nulls[i] ? 0 : add(set, texts[i], false);
            continue;
        }
        if ((set->count + size) * 2 > slot_count(set))
            grow(set);
        uint64_t *slots = (uint64_t *)set->slots.data, hashes[GROUP_SIZE];
        size_t room = slot_count(set);
        for (size_t i = 0; i < size; i++) {
            hashes[i] = hash_text(texts[i]);
            __builtin_prefetch(&slots[home_slot(hashes[i], room)]);
        }
        if (set->count >= CACHED_COUNT)
            prefetch_matches(set, hashes, size);
        for (size_t i = 0; i < size; i++)
            ids[start + i] = nulls && nulls[i] ? 0 : intern(set, slots, room, texts[i], hashes[i], borrows);
        set->offered_count += size;
    }
}
