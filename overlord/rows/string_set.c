#include "overlord/rows/string_set.h"

#include "common/base/hash.h"

/* So many strings are hashed, and their slots fetched, before the first is looked up. */
enum { GROUP_SIZE = 64, FIRST_SLOT_COUNT = 256 };

void string_set_clear(StringSet *set) {
    buffer_clear(&set->texts);
    buffer_clear(&set->slots);
    arena_clear(&set->chars);
    set->count = set->char_count = 0;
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

static ALWAYS_INLINE uint32_t intern(StringSet *set, uint64_t *slots, size_t count, Text text,
                                     uint64_t hash) {
    size_t at = home_slot(hash, count);
    for (; slots[at]; at = (at + 1) & (count - 1))
        if ((slots[at] ^ hash) >> 32 == 0 && text_equal(string_set_texts(set)[(uint32_t)slots[at] - 1], text))
            return (uint32_t)slots[at];
    *(Text *)buffer_extend(&set->texts, sizeof text) = arena_text(&set->chars, text);
    set->char_count += text.size;
    slots[at] = (hash >> 32 << 32) | ++set->count;
    return (uint32_t)set->count;
}

void string_set_intern(StringSet *set, const Vector *strings, size_t count, uint32_t *ids) {
    for (size_t start = 0; start < count; start += GROUP_SIZE) {
        size_t size = MIN(GROUP_SIZE, count - start);
        if ((set->count + size) * 2 > slot_count(set))
            grow(set);
        uint64_t *slots = (uint64_t *)set->slots.data, hashes[GROUP_SIZE];
        size_t room = slot_count(set);
        const Text *texts = strings->texts + start;
        for (size_t i = 0; i < size; i++) {
            hashes[i] = hash_text(texts[i]);
            __builtin_prefetch(&slots[home_slot(hashes[i], room)]);
        }
        for (size_t i = 0; i < size; i++)
            ids[start + i] = strings->nulls && strings->nulls[start + i]
                                 ? 0
                                 : intern(set, slots, room, texts[i], hashes[i]);
    }
}
