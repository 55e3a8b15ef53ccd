/* table.h: a hash table of groups. The records lie back to back in the order of their arrival. */
#pragma once

#include "common/base/buffer.h"
#include "common/exec/group/layout.h"

/* A *group* is where a record's states start, in words from the first record. So it is never 0. */
typedef struct {
    const Layout *layout;
    Buffer records;
    size_t count;
    Buffer slots;      /* a group each, or 0 */
    Arena texts;       /* keys and payloads */
    bool borrows_keys; /* their texts last until the table is reset, and need no copy */
} GroupTable;

GroupTable group_table_new(const Layout *layout, Budget *budget);
void group_table_clear(GroupTable *table);

/* Forgets the groups and keeps the room. */
void group_table_reset(GroupTable *table);

/* Finds the group with each record's keys, and adds those that are new, with zeroed states. */
void group_table_locate(GroupTable *table, const uint64_t *const *records, size_t count, uint32_t *groups);

/* Adds a group that group_table_locate will not find. Its keys are borrowed. */
static inline uint32_t group_table_append(GroupTable *table, const uint64_t *keys) {
    size_t key_words = table->layout->key_words, word_count = table->layout->record.word_count;
    uint64_t *record = buffer_extend(&table->records, word_count * sizeof *record);
    for (size_t i = 0; i < word_count; i++)
        record[i] = i < key_words ? keys[i] : 0;
    return (uint32_t)(table->count++ * word_count + key_words);
}

static inline uint64_t *group_table_words(const GroupTable *table) { return (uint64_t *)table->records.data; }

static inline States group_table_states(GroupTable *table, const uint32_t *groups, size_t count) {
    return (States){group_table_words(table), groups, count, .arena = &table->texts};
}

/* The records [start, start + count). */
const uint64_t **group_table_records(const GroupTable *table, size_t start, size_t count, Arena *arena);

size_t group_table_size_bytes(const GroupTable *table);

/* Locates whole records and merges their states in. */
MUST_USE Status group_table_absorb(GroupTable *table, const uint64_t *const *records, size_t count,
                                   Arena *arena, Error *error);
