/* layout.h: a group as one record of 64-bit words, for hash tables, partitions and spill files alike.
 *
 *   words       field
 *   1 or more   header: the keys' hash in bits 0 to 31, and from bit 32 on a bit for each key that is null
 *   1 each      keys that are numbers; a double as its order key
 *   2 each      keys that are texts: pointer and size
 *   the rest    the states of the aggregates
 *
 * A null key is all zeros, so two records are one group exactly if the words before the texts are equal and
 * so are the texts. A *packed* record is followed by the bytes that it points to. */
#pragma once

#include "common/expr/aggregate.h"

/* Some words, of which those at `references` are a pointer and then a 32-bit size: a text or a Payload. */
typedef struct {
    size_t word_count;
    size_t *references;
    size_t reference_count;
} Shape;

typedef struct {
    size_t key_count;
    const ValueType *key_types;
    size_t *key_offsets;
    size_t plain_words, text_count;
    size_t key_words; /* where the states start */

    const AggregateCall *calls;
    size_t call_count;
    size_t *state_offsets; /* from the start of the states */
    Shape record, states;
} Layout;

const Layout *layout_new(Arena *arena, const ValueType *key_types, size_t key_count,
                         const AggregateCall *calls, size_t call_count);

static inline uint32_t record_hash(const uint64_t *record) { return (uint32_t)record[0]; }

/* Records without states for flat key vectors. Their texts are borrowed. */
const uint64_t **records_of_keys(const Layout *layout, const Vector *keys, size_t count, Arena *arena);

/* The reverse, for one key. */
Vector key_of_records(const Layout *layout, size_t key, const uint64_t *const *records, size_t count,
                      Arena *arena);

/* Merges the states at others[i] + offset into `states`, whose `words` point to where a record's states
 * start. */
MUST_USE Status states_merge(const Layout *layout, States states, const uint64_t *const *others,
                             size_t offset, Error *error);

/* In words, with the bytes pointed to. */
size_t packed_word_count(const Shape *shape, const uint64_t *words);
void pack_words(const Shape *shape, const uint64_t *words, uint64_t *out);

/* Points the references of a packed record at the bytes after it, and returns its packed size in words. */
size_t unpack_words(const Shape *shape, uint64_t *words);
