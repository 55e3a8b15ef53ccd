#include "common/vector/memo.h"

#include "common/vector/builder.h"

/* A guess at what an entry takes, and how many memos memory must have room for, as each worker has its own.
 */
enum { ENTRY_BYTES = 96, MEMOS_AT_ONCE = 16 };

typedef struct Memo {
    Dictionary dictionary;
    const Dictionary *source;
    size_t scattered_count, lookup_cost;
    bool may_remember;
    VectorBuilder entries; /* all or none */
} Memo;

static void forget(void *resource) {
    Memo *memo = resource;
    memo->may_remember = false;
    vector_builder_clear(&memo->entries);
}

/* An entry that fails may belong to no row that counts, so then nothing is remembered. */
static void remember(Memo *memo) {
    const Dictionary *source = memo->source;
    g_auto(Arena) scratch = {.budget = memo->entries.values.budget};
    memo->may_remember = false;
    if (budget_is_short(scratch.budget, (size_t)source->size * ENTRY_BYTES * MEMOS_AT_ONCE))
        return;
    for (size_t start = 0; start < source->size; start += BATCH_ROWS) {
        size_t count = MIN(BATCH_ROWS, source->size - start);
        arena_reset(&scratch);
        Vector values;
        Error ignored;
        if (budget_is_short(scratch.budget, arena_size_bytes(&memo->entries.texts)) ||
            source->lookup(source, rows_ascending(&scratch, start, count), count, &scratch, &values,
                           &ignored) != STATUS_OK) {
            forget(memo);
            return;
        }
        vector_builder_append(&memo->entries, &values, count);
    }
}

static bool strictly_ascend(const uint32_t *ids, size_t count) {
    size_t at = 1;
    while (at < count && ids[at - 1] < ids[at])
        at++;
    return at >= count;
}

/* A long ascending run asks for each entry once, as remembering would. Scattered ids cost more each, and
 * repeat. */
static Status memo_lookup(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena,
                          Vector *out, Error *error) {
    Memo *memo = (Memo *)self;
    if (memo->may_remember && (count < BATCH_ROWS / 8 || !strictly_ascend(ids, count))) {
        memo->scattered_count += count;
        if (memo->scattered_count > self->size / memo->lookup_cost + BATCH_ROWS / 8)
            remember(memo);
    }
    if (memo->entries.count == 0)
        return memo->source->lookup(memo->source, ids, count, arena, out, error);
    Vector entries = vector_builder_view(&memo->entries);
    *out = vector_take(&entries, ids, count, arena);
    return STATUS_OK;
}

static uint32_t memo_seek(const Dictionary *self, Text value, bool *equal) {
    const Dictionary *source = ((const Memo *)self)->source;
    return source->seek(source, value, equal);
}

const Dictionary *memos_add(Memos *memos, Arena *home, const Dictionary *source, unsigned lookup_cost) {
    if (memos->previous)
        forget(memos->previous);
    Memo *memo = arena_array(home, Memo, 1);
    *memo = (Memo){{source->type, source->size, memo_lookup, source->seek ? memo_seek : NULL},
                   source,
                   .lookup_cost = lookup_cost,
                   .may_remember = true,
                   .entries = vector_builder_new(source->type, home->budget)};
    arena_defer(home, forget, memo);
    *memos = (Memos){memo, memos->latest};
    return &memo->dictionary;
}
