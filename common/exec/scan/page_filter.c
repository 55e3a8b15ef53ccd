#include "common/exec/scan/page_filter.h"

#include "common/plan/key_set.h"

typedef enum { STEP_KEYS, STEP_ROWS, STEP_ALL_OF, STEP_ANY_OF } StepKind;

struct PageFilter {
    StepKind kind;
    Arena *arena;
    SegmentReader *reader;
    double selectivity;
    Mask *spares[2];

    PageFilter **parts; /* STEP_ALL_OF and STEP_ANY_OF. With no parts they are true and false */
    size_t part_count;

    /* STEP_KEYS. For a multi-value row, "no value is in the set" is not a set of values, hence `inverted`. */
    size_t read;
    const Column *column;
    ColumnReader *column_reader;
    KeySet keys;
    bool inverted;
    ColumnFilter *column_filter;

    const Expr *condition; /* STEP_ROWS: it must be `wanted` */
    bool wanted;
    const Expr *value_test; /* the same of single stored values, if there is one */
    Evaluator *evaluator;
    bool *used_reads;
    size_t rows_until_keys; /* 0 if it never becomes STEP_KEYS */
};

static PageFilter *step_new(Arena *arena, SegmentReader *reader, StepKind kind) {
    PageFilter *step = arena_new(arena, PageFilter);
    *step = (PageFilter){kind, arena, reader, .selectivity = kind != STEP_ANY_OF};
    return step;
}

static KeySpace space_of(const Column *column) {
    if (!type_is_text(column_schema(column)->type))
        return NUMBER_KEYS;
    return (KeySpace){{NULL_ID + 1, (int64_t)column_dictionary(column)->size - 1}, column_find, column};
}

static void prepare_keys(PageFilter *step) {
    step->kind = STEP_KEYS;
    step->column_filter = column_filter_new(step->arena, step->column_reader, step->keys);
    double share = column_filter_selectivity(step->column_filter);
    step->selectivity = step->inverted ? 1 - share : share;
}

/* The test of single values in a leaf, or NULL if the leaf needs whole multi-value rows. */
static const Expr *value_test(const Expr *leaf) {
    const Expr *test = expr_is_call(leaf, "any_holds") ? leaf->args[0] : leaf;
    return test->handles_lists ? NULL : test;
}

/* any_holds is false for a row only if the test is false for all its values. */
static void set_keys(PageFilter *step, KeySet keys) {
    KeySpace space = space_of(step->column);
    step->inverted = !step->wanted && column_schema(step->column)->multi_value;
    step->keys = step->inverted ? key_set_complement(step->arena, &space, keys) : keys;
    step->kind = STEP_KEYS;
}

static PageFilter *compile_leaf(Arena *arena, SegmentReader *reader, const Expr *condition, bool wanted) {
    PageFilter *step = step_new(arena, reader, STEP_ROWS);
    step->condition = condition;
    step->wanted = wanted;
    const Expr *test = value_test(condition);
    if (!test || condition->only_column < 0 ||
        !read_is_of_column(&reader->scan->reads[condition->only_column]))
        return step;
    step->read = (size_t)condition->only_column;
    const Source *source = segment_reader_source(reader, step->read);
    if (!source->column) {
        Value truth;
        Error ignored;
        if (expr_evaluate_at(test, value_null(reader->scan->reads[step->read].column.type), arena, &truth,
                             &ignored) != STATUS_OK)
            return step;
        return step_new(arena, reader, !truth.is_null && truth.as_long == wanted ? STEP_ALL_OF : STEP_ANY_OF);
    }
    test = step->value_test = conversion_of_test(source->conversion, source->column, test, arena);
    if (!test)
        return step;
    step->column = source->column;
    step->column_reader = source->reader;
    KeySpace space = space_of(step->column);
    KeySet keys;
    if (key_set_of(arena, &space, test, wanted, &keys))
        set_keys(step, keys);
    else if (space.find) /* an entry costs about a quarter of a row, as entries are decoded in order */
        step->rows_until_keys = column_dictionary(step->column)->size / 4 + 1;
    return step;
}

static bool can_merge(const PageFilter *step, StepKind junction) {
    return step->kind == STEP_KEYS && !step->inverted && !key_set_is_unwieldy(step->keys) &&
           (junction == STEP_ANY_OF || !column_schema(step->column)->multi_value);
}

/* Makes one key set of all those on one column, so BETWEEN is one pass, and a long OR one lookup. */
static void merge_keys(PageFilter *junction) {
    size_t kept = 0;
    KeySet *sets = arena_array(junction->arena, KeySet, junction->part_count);
    for (size_t i = 0; i < junction->part_count; i++) {
        PageFilter *part = junction->parts[i];
        if (!part)
            continue;
        junction->parts[kept++] = part;
        if (!can_merge(part, junction->kind))
            continue;
        size_t set_count = 0;
        sets[set_count++] = part->keys;
        for (size_t j = i + 1; j < junction->part_count; j++) {
            const PageFilter *other = junction->parts[j];
            if (other && can_merge(other, junction->kind) && other->column == part->column) {
                sets[set_count++] = other->keys;
                junction->parts[j] = NULL;
            }
        }
        KeySpace space = space_of(part->column);
        part->keys = key_set_combine(junction->arena, &space, sets, set_count, junction->kind == STEP_ANY_OF);
    }
    junction->part_count = kept;
}

static void add_part(PageFilter *junction, PageFilter *part) {
    bool same = part->kind == junction->kind;
    for (size_t i = 0; i < (same ? part->part_count : 1); i++)
        arena_append(junction->arena, junction->parts, junction->part_count, same ? part->parts[i] : part);
}

static PageFilter *simplest(PageFilter *junction) {
    merge_keys(junction);
    return junction->part_count == 1 ? junction->parts[0] : junction;
}

static PageFilter *compile(Arena *arena, SegmentReader *reader, const Expr *condition, bool wanted) {
    if (expr_is_call(condition, "not"))
        return compile(arena, reader, condition->args[0], !wanted);
    if (expr_is_call(condition, "is_true") && wanted)
        return compile(arena, reader, condition->args[0], true);
    if (!expr_is_call(condition, "and") && !expr_is_call(condition, "or"))
        return compile_leaf(arena, reader, condition, wanted);
    PageFilter *junction =
        step_new(arena, reader, expr_is_call(condition, "and") == wanted ? STEP_ALL_OF : STEP_ANY_OF);
    for (size_t i = 0; i < condition->arg_count; i++)
        add_part(junction, compile(arena, reader, condition->args[i], wanted));
    return simplest(junction);
}

static bool evaluates_rows(const PageFilter *step) {
    bool found = step->kind == STEP_ROWS;
    for (size_t i = 0; i < step->part_count; i++)
        found = found || evaluates_rows(step->parts[i]);
    return found;
}

/* What settles most rows goes first. Steps that evaluate rows come last and keep the user's order, since an
 * earlier one may be what keeps a later one from failing. */
static int compare_parts(const void *left, const void *right, void *junction) {
    const PageFilter *a = *(PageFilter *const *)left, *b = *(PageFilter *const *)right;
    if (evaluates_rows(a) || evaluates_rows(b))
        return evaluates_rows(a) - evaluates_rows(b);
    int order = (a->selectivity > b->selectivity) - (a->selectivity < b->selectivity);
    return ((PageFilter *)junction)->kind == STEP_ALL_OF ? order : -order;
}

static void prepare(PageFilter *step) {
    if (step->kind == STEP_KEYS)
        prepare_keys(step);
    for (size_t i = 0; i < step->part_count; i++) {
        prepare(step->parts[i]);
        double share = step->parts[i]->selectivity;
        step->selectivity =
            step->kind == STEP_ALL_OF ? step->selectivity * share : MIN(step->selectivity + share, 1);
    }
    if (step->part_count > 1)
        g_qsort_with_data(step->parts, (int)step->part_count, sizeof *step->parts, compare_parts, step);
}

PageFilter *page_filter_new(Arena *arena, SegmentReader *reader, const Expr *condition, const KeySet *times) {
    PageFilter *all = step_new(arena, reader, STEP_ALL_OF);
    if (times) {
        PageFilter *step = step_new(arena, reader, STEP_KEYS);
        step->column = reader->time;
        step->column_reader = reader->time_reader;
        step->keys = *times;
        add_part(all, step);
    }
    if (condition)
        add_part(all, compile(arena, reader, condition, true));
    PageFilter *filter = simplest(all);
    prepare(filter);
    return filter;
}

static Match opposite(Match match) {
    return match == MATCH_SOME ? match : match == MATCH_ALL ? MATCH_NONE : MATCH_ALL;
}

Match page_filter_match(const PageFilter *filter, size_t page) {
    if (filter->kind == STEP_ROWS)
        return MATCH_SOME;
    if (filter->kind == STEP_KEYS) {
        Match match = column_filter_match(filter->column_filter, page);
        return filter->inverted ? opposite(match) : match;
    }
    Match deciding = filter->kind == STEP_ALL_OF ? MATCH_NONE : MATCH_ALL, match = opposite(deciding);
    for (size_t i = 0; i < filter->part_count && match != deciding; i++) {
        Match part = page_filter_match(filter->parts[i], page);
        match = part == opposite(deciding) ? match : part;
    }
    return match;
}

static Mask *spare_copy(PageFilter *step, size_t index, const Mask *mask) {
    if (!step->spares[index])
        step->spares[index] = arena_array(step->arena, Mask, 1);
    mask_copy(step->spares[index], mask);
    return step->spares[index];
}

/* Takes the rows of `taken`, a narrowed copy of `mask`, out of it. */
static void remove_rows(Mask *mask, const Mask *taken) {
    uint32_t first_word = mask->first_word, end_word = mask->end_word;
    mask->first_word = taken->first_word;
    mask->end_word = taken->end_word;
    mask_subtract(mask, taken->words);
    mask->first_word = first_word;
    mask->end_word = end_word;
}

static void apply_keys(PageFilter *step, size_t page, Mask *mask, size_t *count) {
    Mask *matching = step->inverted ? spare_copy(step, 0, mask) : mask;
    column_filter_apply(step->column_filter, page, *count, matching);
    if (step->inverted)
        remove_rows(mask, matching);
    *count = mask_count(mask);
}

static Status apply_any_of(PageFilter *step, size_t page, Mask *mask, size_t *count, Arena *scratch,
                           Error *error) {
    Mask *undecided = spare_copy(step, 0, mask);
    size_t undecided_count = *count;
    for (size_t i = 0; i < step->part_count && undecided_count; i++) {
        Mask *passing = spare_copy(step, 1, undecided);
        size_t passing_count = undecided_count;
        TRY(page_filter_apply(step->parts[i], page, passing, &passing_count, scratch, error));
        remove_rows(undecided, passing);
        undecided_count -= passing_count;
    }
    remove_rows(mask, undecided);
    *count -= undecided_count;
    return STATUS_OK;
}

static Batch batch_of_constants(const PageFilter *step, size_t row_count, Arena *arena) {
    Batch batch = {row_count, step->reader->scan->read_count,
                   arena_array(arena, Vector, step->reader->scan->read_count)};
    for (size_t i = 0; i < batch.column_count; i++)
        batch.columns[i] = (Vector){.shape = SHAPE_CONSTANT};
    return batch;
}

static Status evaluate(const PageFilter *step, Evaluator *evaluator, const Batch *batch, Arena *arena,
                       uint8_t **passes, Error *error) {
    Vector truth;
    TRY(evaluator_run(evaluator, batch, arena, &truth, error));
    TRY(vector_flatten(&truth, batch->row_count, arena, error));
    uint8_t *restrict out = arena_alloc(arena, batch->row_count);
    for (size_t i = 0; i < batch->row_count; i++)
        out[i] = truth.longs[i] == step->wanted;
    for (size_t i = 0; truth.nulls && i < batch->row_count; i++)
        out[i] &= !truth.nulls[i];
    *passes = out;
    return STATUS_OK;
}

/* An entry that fails may belong to no row that counts, so then the step stays as it is. */
static void try_keys_from_dictionary(PageFilter *step, Arena *scratch) {
    const Dictionary *dictionary = column_dictionary(step->column);
    Evaluator *evaluator = evaluator_new(step->arena, step->value_test);
    KeyRange *ranges = NULL;
    KeySet keys = {0};
    for (size_t start = 0; start < dictionary->size; start += BATCH_ROWS) {
        arena_reset(scratch);
        Batch batch = batch_of_constants(step, MIN(BATCH_ROWS, dictionary->size - start), scratch);
        uint8_t *passes;
        Error ignored;
        if (dictionary->lookup(dictionary, rows_ascending(scratch, start, batch.row_count), batch.row_count,
                               scratch, &batch.columns[step->read], &ignored) != STATUS_OK ||
            evaluate(step, evaluator, &batch, scratch, &passes, &ignored) != STATUS_OK)
            return;
        for (uint8_t *at = passes, *end = passes + batch.row_count; (at = memchr(at, 1, (size_t)(end - at)));
             at++) {
            int64_t id = (int64_t)start + (at - passes);
            if (id == NULL_ID)
                keys.nulls = true;
            else if (keys.range_count && ranges[keys.range_count - 1].max == id - 1)
                ranges[keys.range_count - 1].max = id;
            else
                arena_append(step->arena, ranges, keys.range_count, (KeyRange){id, id});
        }
    }
    keys.ranges = ranges;
    set_keys(step, keys);
    prepare_keys(step);
}

static Status apply_to_rows(PageFilter *step, size_t page, Mask *mask, size_t *count, Arena *scratch,
                            Error *error) {
    if (!step->evaluator) {
        step->evaluator = evaluator_new(step->arena, step->condition);
        step->used_reads = arena_zeroed(step->arena, bool, step->reader->scan->read_count);
        expr_mark_columns(step->condition, step->used_reads);
    }
    g_auto(Arena) room = {.budget = scratch->budget};
    uint16_t *list = arena_array(&room, uint16_t, *count + ROW_LIST_SLACK);
    size_t listed = mask_list(mask, list);
    for (size_t first = 0; first < listed; first += BATCH_ROWS) {
        arena_reset(scratch);
        Batch batch = batch_of_constants(step, MIN(BATCH_ROWS, listed - first), scratch);
        const uint16_t *chosen = list + first;
        bool dense = (size_t)(chosen[batch.row_count - 1] - chosen[0]) == batch.row_count - 1;
        Rows rows = {dense ? NULL : chosen, chosen[0], (uint32_t)batch.row_count};
        for (size_t i = 0; i < batch.column_count; i++)
            if (step->used_reads[i])
                TRY(segment_reader_read(step->reader, i, page, rows, scratch, &batch.columns[i], error));
        uint8_t *passes;
        TRY(evaluate(step, step->evaluator, &batch, scratch, &passes, error));
        mask_drop_failing(mask, chosen, passes, batch.row_count);
    }
    *count = mask_count(mask);
    return STATUS_OK;
}

Status page_filter_apply(PageFilter *filter, size_t page, Mask *mask, size_t *count, Arena *scratch,
                         Error *error) {
    if (filter->kind == STEP_ROWS && filter->rows_until_keys) {
        /* The pages to come will be like this one. */
        size_t expected = *count * (segment_page_count(filter->reader->segment) + 1) / 2;
        filter->rows_until_keys = expected >= filter->rows_until_keys ? 0 : filter->rows_until_keys - *count;
        if (!filter->rows_until_keys)
            try_keys_from_dictionary(filter, scratch);
    }
    Match match = page_filter_match(filter, page);
    if (match == MATCH_NONE) {
        mask_clear(mask);
        *count = 0;
    }
    if (match != MATCH_SOME)
        return STATUS_OK;
    switch (filter->kind) {
    case STEP_KEYS: apply_keys(filter, page, mask, count); break;
    case STEP_ROWS: return apply_to_rows(filter, page, mask, count, scratch, error);
    case STEP_ANY_OF: return apply_any_of(filter, page, mask, count, scratch, error);
    case STEP_ALL_OF:
        for (size_t i = 0; i < filter->part_count && *count; i++)
            TRY(page_filter_apply(filter->parts[i], page, mask, count, scratch, error));
    }
    return STATUS_OK;
}
