#include "common/exec/join/matcher.h"

#include "common/base/buffer.h"
#include "common/exec/join/band.h"
#include "common/exec/projection.h"
#include "common/vector/key_index.h"

struct Matcher {
    const JoinTerms *terms;
    const Batch *right;
    KeyIndex index;
    uint32_t *rows;   /* those with key k are rows[starts[k], starts[k + 1]) */
    uint32_t *starts; /* NULL if each key has one row: rows[k] */
    Band band;
};

struct Probe {
    const Matcher *matcher;
    Projection keys;
    Evaluator *test, *rest, *bounds[BOUND_SIDE_COUNT];
    bool *rest_reads; /* for each column of both sides */

    /* A key that comes as ids is looked up once for each of them. */
    const Dictionary *dictionary;
    Buffer known; /* for each id: 0 if it has not been, and otherwise its key + KNOWN */

    Batch left;
    uint32_t *rows, *row_keys; /* the left rows that have candidates */
    size_t count, next;
    uint32_t *starts, *ends; /* of each one's untried candidates, unless each key has one row */
    size_t tried_count;      /* of those of rows[next] */
};

enum { KNOWN = 2, FIRST_TRIES = 64 };

static void keep_only(uint32_t *rows, const uint32_t *kept, size_t count) {
    for (size_t i = 0; i < count; i++)
        rows[i] = rows[kept[i]];
}

/* Narrows `batch` to the rows that pass `test`, which may be NULL, and lists them. */
static Status pass(Evaluator *test, Batch *batch, Arena *arena, uint32_t **rows, Error *error) {
    size_t count = batch->row_count;
    *rows = rows_ascending(arena, 0, count);
    if (test && count)
        TRY(evaluator_select(test, batch, arena, *rows, &count, error));
    if (count < batch->row_count)
        *batch = batch_take(batch, *rows, count, arena);
    return STATUS_OK;
}

/* With those rows out of the index, a null on the left finds nothing either. */
static void drop_null_keys(const JoinTerms *terms, Batch *keys, uint32_t *rows, Arena *arena) {
    for (size_t k = 0; k < keys->column_count; k++) {
        const uint8_t *nulls = keys->columns[k].nulls;
        if (terms->nulls_match[k] || !nulls || !memchr(nulls, 1, keys->row_count))
            continue;
        uint32_t *kept = arena_array(arena, uint32_t, keys->row_count);
        size_t count = 0;
        for (uint32_t row = 0; row < keys->row_count; row++) {
            kept[count] = row;
            count += !nulls[row];
        }
        *keys = batch_take(keys, kept, count, arena);
        keep_only(rows, kept, count);
    }
}

static void group_by_key(Matcher *matcher, size_t count, Arena *arena) {
    const uint32_t *ids = matcher->index.ids, *rows = matcher->rows;
    g_assert(ids);
    uint32_t *starts = matcher->starts = arena_zeroed(arena, uint32_t, matcher->index.count + 2);
    for (size_t i = 0; i < count; i++)
        starts[ids[i] + 2]++;
    for (size_t key = 0; key < matcher->index.count; key++)
        starts[key + 2] += starts[key + 1];
    matcher->rows = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        matcher->rows[starts[ids[i] + 1]++] = rows[i];
}

Status matcher_new(Arena *home, const JoinTerms *terms, const Batch *right, const Matcher **out,
                   Error *error) {
    Matcher *matcher = arena_new(home, Matcher);
    *matcher = (Matcher){terms, right};
    Batch keys = *right;
    TRY(pass(terms->right_test ? evaluator_new(home, terms->right_test) : NULL, &keys, home, &matcher->rows,
             error));
    if (keys.row_count) {
        TRY(projection_run(projection_new(home, terms->right_keys), &keys, home, &keys, error));
        TRY(batch_flatten(&keys, home, error));
        drop_null_keys(terms, &keys, matcher->rows, home);
    }
    *out = matcher;
    if (keys.row_count == 0)
        return STATUS_OK;
    matcher->index = key_index_new(home, keys.columns, keys.column_count, keys.row_count);
    if (matcher->index.count < keys.row_count)
        group_by_key(matcher, keys.row_count, home);
    if (matcher->starts && (terms->right_bounds[LOW_BOUND] || terms->right_bounds[HIGH_BOUND]))
        TRY(band_new(home, terms, right, matcher->starts, matcher->index.count, matcher->rows, &matcher->band,
                     error));
    return STATUS_OK;
}

bool matcher_is_unique(const Matcher *matcher) { return !matcher->starts && !matcher->terms->has_list_key; }

Probe *probe_new(Arena *home, const Matcher *matcher) {
    const JoinTerms *terms = matcher->terms;
    Probe *probe = arena_new(home, Probe);
    *probe = (Probe){matcher, projection_new(home, terms->left_keys), .known.budget = home->budget};
    arena_defer(home, (GDestroyNotify)buffer_clear, &probe->known);
    if (terms->left_test)
        probe->test = evaluator_new(home, terms->left_test);
    for (BoundSide side = 0; side < BOUND_SIDE_COUNT; side++)
        probe->bounds[side] = terms->left_bounds[side] ? evaluator_new(home, terms->left_bounds[side]) : NULL;
    if (terms->rest) {
        probe->rest = evaluator_new(home, terms->rest);
        probe->rest_reads = arena_zeroed(home, bool, terms->left_count + matcher->right->column_count);
        expr_mark_columns(terms->rest, probe->rest_reads);
    }
    return probe;
}

static Status find_coded(Probe *probe, const Vector *key, size_t count, Arena *arena, uint32_t *found,
                         Error *error) {
    if (probe->dictionary != key->dictionary) {
        size_t size_bytes = key->dictionary->size * sizeof(uint32_t);
        probe->dictionary = key->dictionary;
        probe->known.size = 0;
        memset(buffer_extend(&probe->known, size_bytes), 0, size_bytes);
    }
    uint32_t *known = (uint32_t *)probe->known.data, *missing = arena_array(arena, uint32_t, count);
    size_t missing_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (G_UNLIKELY(!known[key->ids[i]])) {
            known[key->ids[i]] = NO_KEY + KNOWN;
            missing[missing_count++] = key->ids[i];
        }
    }
    if (missing_count) {
        Vector values;
        TRY(key->dictionary->lookup(key->dictionary, missing, missing_count, arena, &values, error));
        key_index_find(&probe->matcher->index, &values, missing_count, found);
        for (size_t i = 0; i < missing_count; i++)
            known[missing[i]] = found[i] + KNOWN;
    }
    for (size_t i = 0; i < count; i++)
        found[i] = known[key->ids[i]] - KNOWN;
    return STATUS_OK;
}

static Status find(Probe *probe, Batch keys, Arena *arena, Error *error) {
    probe->row_keys = arena_array(arena, uint32_t, keys.row_count);
    if (keys.column_count == 1 && keys.columns->shape == SHAPE_CODED)
        return find_coded(probe, keys.columns, keys.row_count, arena, probe->row_keys, error);
    TRY(batch_flatten(&keys, arena, error));
    key_index_find(&probe->matcher->index, keys.columns, keys.row_count, probe->row_keys);
    return STATUS_OK;
}

/* A multi-value row has the candidates of each of its values, once. */
static Status find_in_lists(Probe *probe, const Vector *lists, size_t count, Arena *arena, Error *error) {
    size_t first = lists->offsets[0], value_count = lists->offsets[count] - first;
    Vector values = vector_skip(lists->elements, first);
    TRY(find(probe, (Batch){value_count, 1, &values}, arena, error));
    uint32_t *rows = arena_array(arena, uint32_t, value_count), *keys = probe->row_keys;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = lists->offsets[i] - first, own = probe->count; at < lists->offsets[i + 1] - first;
             at++) {
            bool is_new = keys[at] != NO_KEY;
            for (size_t earlier = own; is_new && earlier < probe->count; earlier++)
                is_new = keys[earlier] != keys[at];
            rows[probe->count] = probe->rows[i];
            keys[probe->count] = keys[at];
            probe->count += is_new;
        }
    }
    probe->rows = rows;
    return STATUS_OK;
}

static Status find_keys(Probe *probe, const Batch *left, Arena *arena, Error *error) {
    Batch keys = probe->left = *left;
    probe->count = probe->next = probe->tried_count = 0;
    if (probe->matcher->index.count == 0)
        return STATUS_OK;
    TRY(pass(probe->test, &keys, arena, &probe->rows, error));
    if (keys.row_count == 0)
        return STATUS_OK;
    TRY(projection_run(probe->keys, &keys, arena, &keys, error));
    if (keys.column_count == 1 && keys.columns->shape == SHAPE_LIST)
        return find_in_lists(probe, keys.columns, keys.row_count, arena, error);
    TRY(find(probe, keys, arena, error));

    /* After a scan that the keys have filtered, every row has candidates. */
    uint32_t *rows = probe->rows, *row_keys = probe->row_keys, highest = 0;
    for (size_t i = 0; i < keys.row_count; i++)
        highest = MAX(highest, row_keys[i]);
    size_t count = highest == NO_KEY ? 0 : keys.row_count;
    for (size_t i = 0; highest == NO_KEY && i < keys.row_count; i++) {
        uint32_t key = row_keys[i];
        rows[count] = rows[i];
        row_keys[count] = key;
        count += key != NO_KEY;
    }
    probe->count = count;
    return STATUS_OK;
}

Status probe_start(Probe *probe, const Batch *left, Arena *arena, Error *error) {
    const Matcher *matcher = probe->matcher;
    TRY(find_keys(probe, left, arena, error));
    if (!matcher->starts || probe->count == 0)
        return STATUS_OK;
    probe->starts = arena_array(arena, uint32_t, probe->count);
    probe->ends = arena_array(arena, uint32_t, probe->count);
    for (size_t i = 0; i < probe->count; i++) {
        probe->starts[i] = matcher->starts[probe->row_keys[i]];
        probe->ends[i] = matcher->starts[probe->row_keys[i] + 1];
    }
    if (!probe->bounds[LOW_BOUND] && !probe->bounds[HIGH_BOUND])
        return STATUS_OK;
    Batch rows = batch_take(left, probe->rows, probe->count, arena);
    return band_narrow(matcher->band, probe->bounds, &rows, arena, probe->starts, probe->ends, error);
}

bool probe_is_done(const Probe *probe) { return probe->next == probe->count; }

void probe_drop_rows(Probe *probe, const uint8_t *flags) {
    for (size_t i = probe->next; probe->matcher->starts && i < probe->count; i++)
        probe->ends[i] = flags[probe->rows[i]] ? probe->starts[i] : probe->ends[i];
}

static Pairs only_candidates(Probe *probe) {
    Pairs pairs = {probe->rows, probe->row_keys, probe->count};
    const uint32_t *rows = probe->matcher->rows;
    for (size_t i = 0; i < pairs.count; i++)
        pairs.right[i] = rows[pairs.right[i]];
    probe->next = probe->count;
    return pairs;
}

static Pairs more_candidates(Probe *probe, const uint8_t *skipped, Arena *arena) {
    const Matcher *matcher = probe->matcher;
    Pairs pairs = {arena_array(arena, uint32_t, BATCH_ROWS), arena_array(arena, uint32_t, BATCH_ROWS)};
    for (; probe->next < probe->count; probe->next++, probe->tried_count = 0) {
        uint32_t row = probe->rows[probe->next];
        if (skipped && skipped[row])
            continue;
        /* Where one match is enough, it is likely to come early. */
        size_t share = skipped ? MAX(probe->tried_count, FIRST_TRIES) : BATCH_ROWS;
        size_t start = probe->starts[probe->next];
        size_t wanted = skipped && !probe->rest ? 1 : probe->ends[probe->next] - start;
        size_t count = MIN(MIN(wanted, BATCH_ROWS - pairs.count), share);
        for (size_t i = 0; i < count; i++) {
            pairs.left[pairs.count + i] = row;
            pairs.right[pairs.count + i] = matcher->rows[start + i];
        }
        pairs.count += count;
        probe->starts[probe->next] += (uint32_t)count;
        probe->tried_count += count;
        if (count < wanted)
            break;
    }
    return pairs;
}

Status probe_next(Probe *probe, const uint8_t *skipped, Arena *arena, Pairs *out, Error *error) {
    const Batch *left = &probe->left, *right = probe->matcher->right;
    *out = probe->matcher->starts ? more_candidates(probe, skipped, arena) : only_candidates(probe);
    if (!probe->rest || out->count == 0)
        return STATUS_OK;
    size_t left_count = probe->matcher->terms->left_count, column_count = left_count + right->column_count;
    Batch both = {out->count, column_count, arena_array(arena, Vector, column_count)};
    for (size_t c = 0; c < column_count; c++)
        both.columns[c] = !probe->rest_reads[c] ? (Vector){.shape = SHAPE_CONSTANT}
                          : c < left_count
                              ? vector_take(&left->columns[c], out->left, out->count, arena)
                              : vector_take(&right->columns[c - left_count], out->right, out->count, arena);
    uint32_t *kept = arena_array(arena, uint32_t, out->count);
    TRY(evaluator_select(probe->rest, &both, arena, kept, &out->count, error));
    keep_only(out->left, kept, out->count);
    keep_only(out->right, kept, out->count);
    return STATUS_OK;
}
