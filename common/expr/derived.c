#include "common/expr/derived.h"

/* Beyond this, a segment has too few rows for each combination of several columns. */
enum { MOST_COMBINATIONS = 1 << 14 };

typedef Status (*EntryLookup)(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena,
                              Vector *out, Error *error);

typedef struct {
    Dictionary dictionary;
    const Derivation *derivation;
    const Dictionary *sources[MOST_DERIVED_COLUMNS];
} Derived;

void column_set_add(ColumnSet *set, const ColumnSet *more) {
    if (more->count > MOST_DERIVED_COLUMNS)
        set->count = more->count;
    for (size_t m = 0; set->count <= MOST_DERIVED_COLUMNS && m < more->count; m++) {
        size_t at = 0;
        while (at < set->count && set->columns[at] != more->columns[m])
            at++;
        if (at < MOST_DERIVED_COLUMNS)
            set->columns[at] = more->columns[m];
        set->count += at == set->count;
    }
}

Batch batch_unread(Arena *arena, size_t row_count, size_t column_count) {
    Batch batch = {row_count, column_count, arena_zeroed(arena, Vector, column_count)};
    for (size_t c = 0; c < column_count; c++)
        batch.columns[c].shape = SHAPE_CONSTANT;
    return batch;
}

static Status run_on_ids(const Derived *derived, const uint32_t *const *ids, size_t count, Arena *arena,
                         Vector *out, Error *error) {
    const Derivation *derivation = derived->derivation;
    const ColumnSet *reads = &derivation->reads;
    size_t column_count = 0;
    for (size_t s = 0; s < reads->count; s++)
        column_count = MAX(column_count, reads->columns[s] + 1);
    Batch batch = batch_unread(arena, count, column_count);
    for (size_t s = 0; s < reads->count; s++)
        TRY(derived->sources[s]->lookup(derived->sources[s], ids[s], count, arena,
                                        &batch.columns[reads->columns[s]], error));
    return derivation->run(derivation->context, &batch, arena, out, error);
}

/* An id is a number with a digit for each source, the first source's highest. */
static Status combination_lookup(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena,
                                 Vector *out, Error *error) {
    const Derived *derived = (const Derived *)self;
    const uint32_t *digits[MOST_DERIVED_COLUMNS] = {ids};
    for (size_t s = derived->derivation->reads.count - 1; s > 0; s--) {
        uint32_t *low = arena_array(arena, uint32_t, count), *high = arena_array(arena, uint32_t, count);
        for (size_t i = 0; i < count; i++) {
            low[i] = digits[0][i] % derived->sources[s]->size;
            high[i] = digits[0][i] / derived->sources[s]->size;
        }
        digits[s] = low;
        digits[0] = high;
    }
    return run_on_ids(derived, digits, count, arena, out, error);
}

/* The source that an id does not belong to stands at its null. */
static Status chain_lookup(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena,
                           Vector *out, Error *error) {
    const Derived *derived = (const Derived *)self;
    uint32_t *first = arena_array(arena, uint32_t, count), *second = arena_array(arena, uint32_t, count);
    uint32_t first_size = derived->sources[0]->size;
    for (size_t i = 0; i < count; i++) {
        first[i] = ids[i] < first_size ? ids[i] : 0;
        second[i] = ids[i] < first_size ? 0 : ids[i] - first_size;
    }
    return run_on_ids(derived, (const uint32_t *[MOST_DERIVED_COLUMNS]){first, second}, count, arena, out,
                      error);
}

static Vector coded_by(Derivation *derivation, const Dictionary *const *sources, uint32_t size,
                       EntryLookup lookup, uint32_t *ids) {
    size_t source_bytes = derivation->reads.count * sizeof *sources;
    if (memcmp(derivation->sources, sources, source_bytes) != 0) {
        Derived *derived = arena_new(derivation->home, Derived);
        *derived = (Derived){{derivation->type, size, lookup}, derivation};
        memcpy(derived->sources, sources, source_bytes);
        memcpy(derivation->sources, sources, source_bytes);
        derivation->derived =
            memos_add(&derivation->memos, derivation->home, &derived->dictionary, USUAL_LOOKUP_COST);
    }
    return (Vector){
        .type = derivation->type, .shape = SHAPE_CODED, .ids = ids, .dictionary = derivation->derived};
}

Vector derive_from_one(Derivation *derivation, const Vector *coded) {
    return coded_by(derivation, &coded->dictionary, coded->dictionary->size, combination_lookup, coded->ids);
}

bool derivation_is_possible(const Derivation *derivation, const Batch *batch) {
    const ColumnSet *reads = &derivation->reads;
    if (reads->count == 0 || reads->count > MOST_DERIVED_COLUMNS)
        return false;
    uint64_t combinations = 1;
    for (size_t s = 0; s < reads->count; s++) {
        const Vector *column = &batch->columns[reads->columns[s]];
        if (column->shape != SHAPE_CODED)
            return false;
        combinations *= column->dictionary->size;
        if (reads->count > 1 && combinations > MOST_COMBINATIONS)
            return false;
    }
    return true;
}

Vector derive(Derivation *derivation, const Batch *batch, Arena *arena) {
    const ColumnSet *reads = &derivation->reads;
    const Dictionary *sources[MOST_DERIVED_COLUMNS] = {batch->columns[reads->columns[0]].dictionary};
    uint32_t *ids = batch->columns[reads->columns[0]].ids, size = sources[0]->size;
    for (size_t s = 1; s < reads->count; s++) {
        const Vector *column = &batch->columns[reads->columns[s]];
        uint32_t *restrict more = arena_array(arena, uint32_t, batch->row_count),
                           base = column->dictionary->size;
        for (size_t row = 0, count = batch->row_count; row < count; row++)
            more[row] = ids[row] * base + column->ids[row];
        ids = more;
        size *= base;
        sources[s] = column->dictionary;
    }
    return coded_by(derivation, sources, size, combination_lookup, ids);
}

Vector derive_first_present(Derivation *derivation, const Batch *batch, Arena *arena) {
    const Vector first = batch->columns[derivation->reads.columns[0]],
                 second = batch->columns[derivation->reads.columns[1]];
    uint32_t *restrict ids = arena_array(arena, uint32_t, batch->row_count),
                       first_size = first.dictionary->size;
    for (size_t row = 0, count = batch->row_count; row < count; row++)
        ids[row] = first.ids[row] | ((first_size + second.ids[row]) & -(uint32_t)(first.ids[row] == 0));
    return coded_by(derivation,
                    (const Dictionary *[MOST_DERIVED_COLUMNS]){first.dictionary, second.dictionary},
                    first_size + second.dictionary->size, chain_lookup, ids);
}
