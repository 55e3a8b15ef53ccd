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
    /* The next fill is likely to be as large as this one, and need not grow through every size again. */
    if (table->count * SLOTS_PER_GROUP * 8 < table->slots.size / sizeof(uint32_t))
        table->slots.size = 0;
    if (table->slots.size)
        memset(table->slots.data, 0, table->slots.size);
    table->records.size = table->count = 0;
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
        count *= 2;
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

/* A table while rows are being located in it, in registers. */
typedef struct {
    uint32_t *slots;
    uint64_t *words;
    size_t mask, word_count;
    uint32_t next_group;
} Probe;

static ALWAYS_INLINE void prefetch_ahead(const Probe *probe, const uint64_t *const *records) {
    __builtin_prefetch(&probe->slots[record_hash(records[2 * PREFETCH_DISTANCE]) & probe->mask]);
    __builtin_prefetch(probe->words + probe->slots[record_hash(records[PREFETCH_DISTANCE]) & probe->mask]);
}

static ALWAYS_INLINE uint32_t find_or_add(Probe *probe, const uint64_t *record, size_t plain_words,
                                          size_t text_count, Arena *texts) {
    size_t key_words = plain_words + 2 * text_count, at = record_hash(record) & probe->mask;
    for (; probe->slots[at]; at = (at + 1) & probe->mask)
        if (same_keys(probe->words + probe->slots[at] - key_words, record, plain_words, text_count))
            return probe->slots[at];
    uint64_t *added =
        memcpy(probe->words + probe->next_group - key_words, record, key_words * sizeof *record);
    for (size_t t = 0; texts && t < text_count; t++) {
        Text copy = arena_text(texts, text_at(record + plain_words + 2 * t));
        memcpy(added + plain_words + 2 * t, &copy, sizeof copy);
    }
    probe->slots[at] = probe->next_group;
    probe->next_group += (uint32_t)probe->word_count;
    return probe->slots[at];
}

/* Whether a row is new is a coin toss, so its first slot is tried without a branch: it is always written
 * after the last record, and counts there only if the slot was free. Returns whether that slot is its group.
 */
static ALWAYS_INLINE bool try_first_slot(Probe *probe, const uint64_t *record, size_t key_words,
                                         uint32_t *group) {
    uint32_t *slot = &probe->slots[record_hash(record) & probe->mask], held = *slot,
             is_free = -(uint32_t)(held == 0);
    const uint64_t *other = probe->words + MAX(held, key_words) - key_words;
    uint64_t difference = 0;
    for (size_t i = 0; i < key_words; i++)
        difference |= other[i] ^ record[i];
    memcpy(probe->words + probe->next_group - key_words, record, key_words * sizeof *record);
    *slot = *group = held | (probe->next_group & is_free);
    probe->next_group += (uint32_t)probe->word_count & is_free;
    return (difference == 0) | (is_free & 1);
}

static ALWAYS_INLINE void locate(GroupTable *table, const uint64_t *const *records, size_t count,
                                 uint32_t *groups, size_t plain_words, size_t text_count) {
    const size_t key_words = plain_words + 2 * text_count, word_count = table->layout->record.word_count;
    Probe probe = {(uint32_t *)table->slots.data, group_table_words(table), slot_count(table) - 1, word_count,
                   (uint32_t)(table->count * word_count + key_words)};
    Arena *texts = table->borrows_keys ? NULL : &table->texts;
    size_t prefetched =
        probe.mask >= CACHED_SLOTS && count > 2 * PREFETCH_DISTANCE ? count - 2 * PREFETCH_DISTANCE : 0;
    for (size_t start = 0; start < count; start += BATCH_ROWS) {
        uint32_t collided[BATCH_ROWS];
        size_t collided_count = 0;
        for (size_t i = start, end = MIN(start + BATCH_ROWS, count); i < end; i++) {
            if (i < prefetched)
                prefetch_ahead(&probe, records + i);
            if (text_count) {
                groups[i] = find_or_add(&probe, records[i], plain_words, text_count, texts);
            } else {
                collided[collided_count] = (uint32_t)i;
                collided_count += !try_first_slot(&probe, records[i], key_words, &groups[i]);
            }
        }
        for (size_t i = 0; i < collided_count; i++)
            groups[collided[i]] = find_or_add(&probe, records[collided[i]], plain_words, text_count, texts);
    }
    uint64_t *added = probe.words + table->count * word_count,
             *end = probe.words + probe.next_group - key_words;
    for (size_t w = key_words; w < word_count; w++)
        for (uint64_t *record = added; record < end; record += word_count)
            record[w] = 0;
    table->count = (size_t)(end - probe.words) / word_count;
    table->records.size = (size_t)(end - probe.words) * sizeof *end;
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
    else if (text_count == 0)
        locate(table, records, count, groups, plain_words, 0);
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
