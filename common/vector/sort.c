/* Rows are sorted by one 64-bit key at a time: a number, or seven bytes of a text. Only the runs that tie
 * go on to the next key, so a column is read no further than it takes to tell rows apart. */
#include "common/vector/sort.h"

#include "common/base/text/number.h"

enum { FEW_ROWS = 24, MOST_DIGIT_BITS = 11, TEXT_KEY_BYTES = 7, TEXT_GOES_ON = 8 };

typedef struct {
    const SortColumn *columns;
    size_t column_count;
    uint32_t *rows, *spare_rows;
    uint64_t *keys, *spare_keys;
    Buffer ties;
    Buffer *lasting_ties; /* for the RowRuns that tie on all columns, or NULL */
    uint8_t *differs;     /* the same as flags, or NULL */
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

void tie_keys(const SortColumn *columns, Tie tie, const uint32_t *rows, size_t count, uint64_t *keys) {
    const SortColumn *column = &columns[tie.column];
    const Vector *values = &column->values;
    uint64_t flip = column->descending ? UINT64_MAX : 0, sign = UINT64_C(1) << 63;
    if (values->shape == SHAPE_CODED)
        for (size_t i = 0; i < count; i++)
            keys[i] = values->ids[rows[i]] ^ flip;
    else if (type_is_text(values->type))
        load_text_keys(values->texts, tie.offset, rows, count, flip, keys);
    else if (type_is_real(values->type))
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint64_t)double_to_key(values->doubles[rows[i]] + 0.0) ^ sign ^ flip;
    else
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint64_t)values->longs[rows[i]] ^ sign ^ flip;
}

static bool has_texts(const SortColumn *column) {
    return column->values.shape == SHAPE_FLAT && type_is_text(column->values.type);
}

Tie tie_past(const SortColumn *columns, Tie tie, uint64_t key) {
    const SortColumn *column = &columns[tie.column];
    bool goes_on = has_texts(column) && (uint8_t)(column->descending ? ~key : key) == TEXT_GOES_ON;
    return (Tie){tie.start, tie.count, tie.column + !goes_on, goes_on ? tie.offset + TEXT_KEY_BYTES : 0};
}

static void add_tie(Sorter *sorter, Tie tie) {
    if (tie.count < 2)
        return;
    if (tie.column < sorter->column_count)
        *(Tie *)buffer_extend(&sorter->ties, sizeof(Tie)) = tie;
    else if (sorter->lasting_ties)
        *(RowRun *)buffer_extend(sorter->lasting_ties, sizeof(RowRun)) = (RowRun){tie.start, tie.count};
    else if (sorter->differs)
        memset(sorter->differs + tie.start + 1, 0, tie.count - 1);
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
    add_tie(sorter, (Tie){nulls.start, nulls.count, tie.column + 1});
    return column->descending ? first : second;
}

/* Texts that all tie on one key tend to go on alike, as URLs and documents do. */
static Tie past_shared_prefix(const Sorter *sorter, Tie tie) {
    const Text *texts = sorter->columns[tie.column].values.texts;
    const uint32_t *rows = sorter->rows + tie.start;
    Text shared = text_from(texts[rows[0]], tie.offset);
    for (size_t i = 1; i < tie.count && shared.size; i++)
        shared.size = text_shared_size(shared, text_from(texts[rows[i]], tie.offset));
    tie.offset += shared.size;
    return tie;
}

static void break_tie(Sorter *sorter, Tie tie) {
    const SortColumn *column = &sorter->columns[tie.column];
    if (tie.offset == 0 && column->values.nulls)
        tie = split_nulls(sorter, tie);
    uint64_t *keys = sorter->keys;
    if (tie.count < 2)
        return;
    tie_keys(sorter->columns, tie, sorter->rows + tie.start, tie.count, keys);
    radix_sort(sorter, keys, sorter->rows + tie.start, tie.count);

    if (!has_texts(column) && tie.column + 1 == sorter->column_count && !sorter->lasting_ties) {
        for (size_t i = 1; sorter->differs && i < tie.count; i++)
            sorter->differs[tie.start + i] = keys[i] != keys[i - 1];
        return;
    }
    for (uint32_t start = 0, end = 0; start < tie.count; start = end) {
        while (end < tie.count && keys[end] == keys[start])
            end++;
        if (end - start < 2)
            continue;
        Tie run = {tie.start + start, end - start, tie.column, tie.offset};
        run = tie_past(sorter->columns, run, keys[start]);
        add_tie(sorter, run.offset && run.count == tie.count ? past_shared_prefix(sorter, run) : run);
    }
}

static Sorter sorter_new(const SortColumn *columns, size_t column_count, uint32_t *order, size_t longest,
                         Buffer *scratch) {
    uint64_t *keys = buffer_reserve(scratch, longest * (2 * sizeof *keys + sizeof *order));
    return (Sorter){columns,
                    column_count,
                    order,
                    (uint32_t *)(keys + 2 * longest),
                    keys,
                    keys + longest,
                    {.budget = scratch->budget}};
}

static void finish_tie(Sorter *sorter, Tie tie) {
    add_tie(sorter, tie);
    while (sorter->ties.size > 0) {
        sorter->ties.size -= sizeof(Tie);
        break_tie(sorter, *(Tie *)(sorter->ties.data + sorter->ties.size));
    }
}

void tie_sort(const SortColumn *columns, size_t column_count, Tie tie, Budget *budget, uint32_t *order,
              uint8_t *differs) {
    g_auto(Buffer) scratch = {.budget = budget};
    Sorter sorter =
        sorter_new(columns, column_count, order, tie.column < column_count ? tie.count : 0, &scratch);
    sorter.differs = differs;
    finish_tie(&sorter, tie);
    buffer_clear(&sorter.ties);
}

void sort_rows(const SortColumn *columns, size_t column_count, size_t count, Budget *budget,
               uint32_t *order) {
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    tie_sort(columns, column_count, (Tie){0, (uint32_t)count}, budget, order, NULL);
}

void sort_ties(const SortColumn *columns, size_t column_count, uint32_t *order, Buffer *ties) {
    g_auto(Buffer) listed = *ties;
    *ties = (Buffer){.budget = listed.budget};
    const RowRun *runs = (const RowRun *)listed.data;
    size_t run_count = listed.size / sizeof *runs, longest = 0;
    for (size_t i = 0; i < run_count; i++)
        longest = MAX(longest, runs[i].count);
    g_auto(Buffer) scratch = {.budget = listed.budget};
    Sorter sorter = sorter_new(columns, column_count, order, longest, &scratch);
    sorter.lasting_ties = ties;
    for (size_t i = 0; i < run_count; i++)
        finish_tie(&sorter, (Tie){runs[i].start, runs[i].count});
    buffer_clear(&sorter.ties);
}
