#include "common/exec/group/table.h"

enum { FEWEST_SLOTS = 256, SLOTS_PER_GROUP = 3, PREFETCH_DISTANCE = 12, CACHED_SLOTS = 1 << 14 };

GroupTable group_table_new(const Layout *layout, Budget *budget) {
    return (GroupTable){layout, .records.budget = budget, .slots.budget = budget, .texts.budget = budget};
}

void group_table_clear(GroupTable *table) {
    buffer_clear(&table->records);
    buffer_clear(&table->slots);
    arena_clear(&table->texts);
    table->count = 0;
}

void group_table_reset(GroupTable *table) {
    table->records.size = table->slots.size = table->count = 0;
    arena_reset(&table->texts);
}

size_t group_table_size_bytes(const GroupTable *table) {
    return table->records.size + table->slots.size + arena_size_bytes(&table->texts);
}

static size_t slot_count(const GroupTable *table) { return table->slots.size / sizeof(uint32_t); }

static void make_room(GroupTable *table, size_t added_count) {
    const Layout *layout = table->layout;
    buffer_reserve(&table->records, added_count * layout->record.word_count * sizeof(uint64_t));
    size_t wanted = SLOTS_PER_GROUP * (table->count + added_count),
           count = MAX(slot_count(table), FEWEST_SLOTS);
    if (wanted <= slot_count(table))
        return;
    while (count < wanted)
        count *= 4;
    table->slots.size = 0;
    uint32_t *slots = memset(buffer_extend(&table->slots, count * sizeof *slots), 0, count * sizeof *slots);
    const uint64_t *words = group_table_words(table);
    for (size_t offset = 0; offset < table->count * layout->record.word_count;
         offset += layout->record.word_count) {
        size_t at = record_hash(words + offset) & (count - 1);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = (uint32_t)(offset + layout->key_words);
    }
}

static ALWAYS_INLINE Text text_at(const uint64_t *words) {
    Text text;
    memcpy(&text, words, sizeof text);
    return text;
}

static ALWAYS_INLINE bool same_keys(const uint64_t *a, const uint64_t *b, size_t plain_words,
                                    size_t text_count) {
    uint64_t difference = 0;
    for (size_t i = 0; i < plain_words; i++)
        difference |= a[i] ^ b[i];
    for (size_t i = 0; !difference && i < text_count; i++)
        difference = !text_equal(text_at(a + plain_words + 2 * i), text_at(b + plain_words + 2 * i));
    return !difference;
}

static ALWAYS_INLINE void locate(GroupTable *table, const uint64_t *const *records, size_t count,
                                 uint32_t *groups, size_t plain_words, size_t text_count) {
    const size_t key_words = plain_words + 2 * text_count, word_count = table->layout->record.word_count,
                 mask = slot_count(table) - 1;
    uint32_t *slots = (uint32_t *)table->slots.data;
    uint64_t *words = group_table_words(table), *end = words + table->count * word_count;
    size_t prefetched =
        mask >= CACHED_SLOTS && count > 2 * PREFETCH_DISTANCE ? count - 2 * PREFETCH_DISTANCE : 0;
    for (size_t i = 0; i < count; i++) {
        if (i < prefetched) {
            __builtin_prefetch(&slots[record_hash(records[i + 2 * PREFETCH_DISTANCE]) & mask]);
            __builtin_prefetch(words + slots[record_hash(records[i + PREFETCH_DISTANCE]) & mask] - 1);
        }
        const uint64_t *record = records[i];
        size_t at = record_hash(record) & mask;
        while (slots[at] && !same_keys(words + slots[at] - key_words, record, plain_words, text_count))
            at = (at + 1) & mask;
        if (!slots[at]) {
            memcpy(end, record, key_words * sizeof *end);
            for (size_t t = 0; !table->borrows_keys && t < text_count; t++) {
                Text copy = arena_text(&table->texts, text_at(record + plain_words + 2 * t));
                memcpy(end + plain_words + 2 * t, &copy, sizeof copy);
            }
            slots[at] = (uint32_t)(end + key_words - words);
            end += word_count;
        }
        groups[i] = slots[at];
    }
    uint64_t *added = words + table->count * word_count;
    for (size_t w = key_words; w < word_count; w++)
        for (uint64_t *record = added; record < end; record += word_count)
            record[w] = 0;
    table->count = (size_t)(end - words) / word_count;
    table->records.size = (size_t)(end - words) * sizeof *words;
}

void group_table_locate(GroupTable *table, const uint64_t *const *records, size_t count, uint32_t *groups) {
    make_room(table, count);
    size_t plain_words = table->layout->plain_words, text_count = table->layout->text_count;
    if (plain_words == 2 && text_count == 0)
        locate(table, records, count, groups, 2, 0);
    else if (plain_words == 3 && text_count == 0)
        locate(table, records, count, groups, 3, 0);
    else if (plain_words == 1 && text_count == 1)
        locate(table, records, count, groups, 1, 1);
    else
        locate(table, records, count, groups, plain_words, text_count);
}

const uint64_t **group_table_records(const GroupTable *table, size_t start, size_t count, Arena *arena) {
    const uint64_t **records = arena_array(arena, const uint64_t *, count);
    for (size_t i = 0, word_count = table->layout->record.word_count; i < count; i++)
        records[i] = group_table_words(table) + (start + i) * word_count;
    return records;
}

Status group_table_absorb(GroupTable *table, const uint64_t *const *records, size_t count, Arena *arena,
                          Error *error) {
    uint32_t *groups = arena_array(arena, uint32_t, count);
    group_table_locate(table, records, count, groups);
    return states_merge(table->layout, group_table_states(table, groups, count), records,
                        table->layout->key_words, error);
}
