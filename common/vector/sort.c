/* Rows are sorted by one 64-bit key at a time: a number, or seven bytes of a text. Only the runs that tie
 * go on to the next key, so a column is read no further than it takes to tell rows apart. */
#include "common/vector/sort.h"

#include "common/base/text/number.h"

enum { FEW_ROWS = 24, MOST_DIGIT_BITS = 11, TEXT_KEY_BYTES = 7, TEXT_GOES_ON = 8 };

/* Rows that tie on everything before byte `offset` of `column`. */
typedef struct {
    uint32_t start, count;
    size_t column, offset;
} Tie;

typedef struct {
    const SortColumn *columns;
    size_t column_count;
    uint32_t *rows, *spare_rows;
    uint64_t *keys, *spare_keys;
    Buffer ties;
    Buffer *lasting_ties; /* for the RowRuns that tie on all columns, or NULL */
} Sorter;

static void insertion_sort(uint64_t *keys, uint32_t *rows, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint32_t row = rows[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
            rows[at] = rows[at - 1];
        }
        keys[at] = key;
        rows[at] = row;
    }
}

/* Most significant digit first, over the bits in which the keys differ. */
static void radix_sort(Sorter *sorter, uint64_t *keys, uint32_t *rows, size_t count) {
    if (count <= FEW_ROWS) {
        insertion_sort(keys, rows, count);
        return;
    }
    uint64_t low = keys[0], high = keys[0];
    bool ascends = true;
    for (size_t i = 1; i < count; i++) {
        low = MIN(low, keys[i]);
        high = MAX(high, keys[i]);
        ascends &= keys[i - 1] <= keys[i];
    }
    if (ascends)
        return;
    int digit_bits = MIN(MOST_DIGIT_BITS, 64 - __builtin_clzll(count));
    int shift = MAX(0, 64 - __builtin_clzll(high - low) - digit_bits);
    size_t digit_count = ((high - low) >> shift) + 1;

    uint32_t ends[(1 << MOST_DIGIT_BITS) + 1];
    memset(ends, 0, (digit_count + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((keys[i] - low) >> shift) + 1]++;
    uint32_t largest = 0;
    for (size_t digit = 1; digit <= digit_count; digit++) {
        largest = MAX(largest, ends[digit]);
        ends[digit] += ends[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t at = ends[(keys[i] - low) >> shift]++;
        sorter->spare_keys[at] = keys[i];
        sorter->spare_rows[at] = rows[i];
    }
    memcpy(keys, sorter->spare_keys, count * sizeof *keys);
    memcpy(rows, sorter->spare_rows, count * sizeof *rows);

    /* If all buckets are small, one pass over them all has fewer surprises than a call for each. */
    if (shift > 0 && largest <= FEW_ROWS) {
        insertion_sort(keys, rows, count);
        return;
    }
    for (size_t digit = 0, start = 0; shift > 0 && digit < digit_count; start = ends[digit++])
        if (ends[digit] - start > 1)
            radix_sort(sorter, keys + start, rows + start, ends[digit] - start);
}

/* Seven bytes, and then how many there were, so that a prefix sorts first. */
static uint64_t text_key(Text text, size_t offset) {
    size_t rest = text.size - offset;
    if (rest > TEXT_KEY_BYTES)
        return (__builtin_bswap64(load_u64(text.data + offset)) & ~UINT64_C(0xff)) | TEXT_GOES_ON;
    if (text.size >= sizeof(uint64_t)) /* its last bytes, moved up */
        return __builtin_bswap64(load_u64(text.data + text.size - 8)) << 8 << 8 * (TEXT_KEY_BYTES - rest) |
               rest;
    uint64_t key = rest;
    for (size_t i = 0; i < rest; i++)
        key |= (uint64_t)(uint8_t)text.data[offset + i] << (56 - 8 * i);
    return key;
}

static const char *text_at(Text text, size_t offset) { return offset ? text.data + offset : text.data; }

/* Rows that tie lie anywhere in memory, so their texts are fetched well before they are read. */
static void load_text_keys(const Text *texts, size_t offset, const uint32_t *rows, size_t count,
                           uint64_t flip, uint64_t *keys) {
    enum { AHEAD = 16 };
    for (size_t i = 0; i < MIN(count, AHEAD); i++)
        __builtin_prefetch(text_at(texts[rows[i]], offset));
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&texts[rows[MIN(i + 2 * (size_t)AHEAD, count - 1)]]);
        __builtin_prefetch(text_at(texts[rows[MIN(i + AHEAD, count - 1)]], offset));
        keys[i] = text_key(texts[rows[i]], offset) ^ flip;
    }
}

static void load_keys(const SortColumn *column, size_t offset, const uint32_t *rows, size_t count,
                      uint64_t *keys) {
    const Vector *values = &column->values;
    uint64_t flip = column->descending ? UINT64_MAX : 0, sign = UINT64_C(1) << 63;
    if (values->shape == SHAPE_CODED)
        for (size_t i = 0; i < count; i++)
            keys[i] = values->ids[rows[i]] ^ flip;
    else if (type_is_text(values->type))
        load_text_keys(values->texts, offset, rows, count, flip, keys);
    else if (type_is_real(values->type))
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint64_t)double_to_key(values->doubles[rows[i]] + 0.0) ^ sign ^ flip;
    else
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint64_t)values->longs[rows[i]] ^ sign ^ flip;
}

static void add_tie(Sorter *sorter, size_t start, size_t count, size_t column, size_t offset) {
    if (count > 1 && column < sorter->column_count)
        *(Tie *)buffer_extend(&sorter->ties, sizeof(Tie)) =
            (Tie){(uint32_t)start, (uint32_t)count, column, offset};
    else if (count > 1 && sorter->lasting_ties)
        *(RowRun *)buffer_extend(sorter->lasting_ties, sizeof(RowRun)) =
            (RowRun){(uint32_t)start, (uint32_t)count};
}

/* Moves the null rows to their end of `tie` as a tie of their own, and returns the rest. */
static Tie split_nulls(Sorter *sorter, Tie tie) {
    const SortColumn *column = &sorter->columns[tie.column];
    uint32_t *rows = sorter->rows + tie.start, front = 0, back = 0;
    for (size_t i = 0; i < tie.count; i++) {
        if (column->values.nulls[rows[i]] != column->descending)
            rows[front++] = rows[i];
        else
            sorter->spare_rows[back++] = rows[i];
    }
    memcpy(rows + front, sorter->spare_rows, back * sizeof *rows);
    Tie first = {tie.start, front, tie.column, 0}, second = {tie.start + front, back, tie.column, 0};
    Tie nulls = column->descending ? second : first;
    add_tie(sorter, nulls.start, nulls.count, tie.column + 1, 0);
    return column->descending ? first : second;
}

static void break_tie(Sorter *sorter, Tie tie) {
    const SortColumn *column = &sorter->columns[tie.column];
    if (tie.offset == 0 && column->values.nulls)
        tie = split_nulls(sorter, tie);
    uint64_t *keys = sorter->keys;
    if (tie.count < 2)
        return;
    load_keys(column, tie.offset, sorter->rows + tie.start, tie.count, keys);
    radix_sort(sorter, keys, sorter->rows + tie.start, tie.count);

    bool is_text = column->values.shape == SHAPE_FLAT && type_is_text(column->values.type);
    if (!is_text && tie.column + 1 == sorter->column_count && !sorter->lasting_ties)
        return;
    uint8_t goes_on = column->descending ? (uint8_t)~TEXT_GOES_ON : TEXT_GOES_ON;
    for (size_t start = 0, end = 0; start < tie.count; start = end) {
        while (end < tie.count && keys[end] == keys[start])
            end++;
        if (end - start == 1)
            continue;
        if (is_text && (uint8_t)keys[start] == goes_on)
            add_tie(sorter, tie.start + start, end - start, tie.column, tie.offset + TEXT_KEY_BYTES);
        else
            add_tie(sorter, tie.start + start, end - start, tie.column + 1, 0);
    }
}

static void sort_runs(const SortColumn *columns, size_t column_count, const RowRun *runs, size_t run_count,
                      Budget *budget, uint32_t *order, Buffer *lasting_ties) {
    size_t longest = 0;
    for (size_t i = 0; i < run_count; i++)
        longest = MAX(longest, runs[i].count);
    g_auto(Buffer) scratch = {.budget = budget};
    uint64_t *keys = buffer_reserve(&scratch, longest * (2 * sizeof *keys + sizeof *order));
    Sorter sorter = {columns,        column_count,       order,       (uint32_t *)(keys + 2 * longest), keys,
                     keys + longest, {.budget = budget}, lasting_ties};
    for (size_t i = 0; i < run_count; i++) {
        add_tie(&sorter, runs[i].start, runs[i].count, 0, 0);
        while (sorter.ties.size > 0) {
            sorter.ties.size -= sizeof(Tie);
            break_tie(&sorter, *(Tie *)(sorter.ties.data + sorter.ties.size));
        }
    }
    buffer_clear(&sorter.ties);
}

void sort_rows(const SortColumn *columns, size_t column_count, size_t count, Budget *budget,
               uint32_t *order) {
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    sort_runs(columns, column_count, &(RowRun){0, (uint32_t)count}, 1, budget, order, NULL);
}

void sort_ties(const SortColumn *columns, size_t column_count, uint32_t *order, Buffer *ties) {
    g_auto(Buffer) runs = *ties;
    *ties = (Buffer){.budget = runs.budget};
    sort_runs(columns, column_count, (const RowRun *)runs.data, runs.size / sizeof(RowRun), runs.budget,
              order, ties);
}
