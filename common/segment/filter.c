/* filter.c: finds a column's rows with given keys, by statistics, by an index or by comparing values. */
#include "common/base/text/number.h"
#include "common/encoding/bitmap/roaring.h"
#include "common/segment/reader.h"

enum {
    MOST_IDS_TO_COUNT = 64,      /* for an exact selectivity */
    MOST_IDS_FOR_PAGES = 256,    /* more than this are bound to be in every page */
    WIDEST_NUMBER_SET = 1 << 22, /* bits */
};

/* Rough costs in nanoseconds. Only their ratios matter. */
static const double bitmap_visit_ns = 30, bitset_ns = 250, array_byte_ns = 0.3;
static const double scanned_bit_ns = 0.005, scanned_set_row_ns = 0.1, list_row_ns = 3;

struct ColumnFilter {
    ColumnReader *reader;
    const Column *column;
    bool nulls;
    Predicate keys;      /* those that the column may have; for strings, with NULL_ID if it is wanted */
    double key_count;    /* in `keys` */
    uint64_t *pages;     /* a bit for each page that the index allows, or NULL */
    double bitmaps_ns;   /* for a page; 0 without bitmaps */
    Scratch page_ranges; /* of reals: `keys` in one page's integers */
};

static double range_size(KeyRange range) { return (double)((uint64_t)range.max - (uint64_t)range.min) + 1; }

/* The bounds of all keys that the column's blocks hold. */
static KeyRange stored_keys(const Column *column) {
    if (type_is_text(column->schema.type))
        return (KeyRange){NULL_ID, column->dictionary.size - 1};
    return (KeyRange){column->statistics.min, column->statistics.max};
}

static void clip_keys(ColumnFilter *filter, Arena *arena, KeySet keys) {
    KeyRange bounds = stored_keys(filter->column);
    Predicate touching = predicate_within((Predicate){keys.ranges, keys.range_count}, bounds);
    KeyRange *ranges = arena_array(arena, KeyRange, touching.range_count + 1);
    size_t count = 0;
    if (filter->nulls && type_is_text(filter->column->schema.type))
        ranges[count++] = (KeyRange){NULL_ID, NULL_ID};
    for (size_t i = 0; i < touching.range_count; i++) {
        KeyRange range = {MAX(touching.ranges[i].min, bounds.min), MIN(touching.ranges[i].max, bounds.max)};
        if (range.min > range.max)
            continue;
        if (count && ranges[count - 1].max == range.min - 1)
            ranges[count - 1].max = range.max;
        else
            ranges[count++] = range;
    }
    filter->keys = (Predicate){ranges, count};
    for (size_t i = 0; i < count; i++)
        filter->key_count += range_size(ranges[i]);
}

static bool is_worth_a_set(const Column *column, size_t range_count) {
    ValueType type = column->schema.type;
    size_t most_bits = CLAMP(range_count * SET_BITS_PER_RANGE, WIDEST_NUMBER_SET, INT32_MAX);
    return range_count > FEW_RANGES && !type_is_real(type) &&
           (type != TYPE_LONG || range_size(stored_keys(column)) <= (double)most_bits);
}

/* A join's keys may be so many ranges that going through them would cost more than the segment's rows. */
static bool adopt_bits(ColumnFilter *filter, Arena *arena, KeySet keys) {
    KeyRange bounds = stored_keys(filter->column);
    Predicate touching = predicate_within((Predicate){keys.ranges, keys.range_count}, bounds);
    if (!keys.bits.words || !is_worth_a_set(filter->column, touching.range_count))
        return false;
    int64_t first = floor_divide(bounds.min, 64), end = floor_divide(bounds.max, 64) + 1,
            offset = keys.bits.base / 64;
    uint64_t *words = arena_zeroed(arena, uint64_t, (size_t)MAX(end - first, SET_MIN_BITS / 64) + 1),
             count = 0;
    for (int64_t w = MAX(first, offset); w < MIN(end, offset + keys.bits.size / 64); w++)
        count += (uint64_t)__builtin_popcountll(words[w - first] = keys.bits.words[w - offset]);
    filter->keys = (Predicate){
        touching.ranges, touching.range_count, {words, 64 * first, (uint32_t)(64 * (end - first))}};
    filter->key_count = (double)count;
    return true;
}

/* Waits until a page is compared, as an index may spare every page that. */
static void build_set(ColumnFilter *filter) {
    KeyRange bounds = stored_keys(filter->column);
    if (filter->keys.set.words || !is_worth_a_set(filter->column, filter->keys.range_count))
        return;
    uint32_t size = (uint32_t)range_size(bounds);
    uint64_t *words = arena_zeroed(filter->reader->arena, uint64_t, MAX(size, SET_MIN_BITS) / 64 + 1);
    for (const KeyRange *range = filter->keys.ranges; range < filter->keys.ranges + filter->keys.range_count;
         range++)
        bits_set(words, (size_t)(range->min - bounds.min), (size_t)(range->max - bounds.min));
    filter->keys.set = (IntegerSet){words, bounds.min, size};
}

static double weigh_bitmaps(const ColumnFilter *filter) {
    const Column *column = filter->column;
    double total_ns = filter->key_count * bitmap_visit_ns;
    for (size_t i = 0; i < filter->keys.range_count; i++) {
        KeyRange ids = filter->keys.ranges[i];
        double page_bytes = (double)index_bitmaps(&column->index, ids).size / (double)column->page_count;
        bool are_bitsets = page_bytes >= 0.75 * BITSET_BYTES * range_size(ids);
        total_ns += are_bitsets ? range_size(ids) * bitset_ns : page_bytes * array_byte_ns;
    }
    return total_ns;
}

ColumnFilter *column_filter_new(Arena *arena, ColumnReader *reader, KeySet keys) {
    const Column *column = reader->column;
    ColumnFilter *filter = arena_new(arena, ColumnFilter);
    *filter = (ColumnFilter){reader, column, keys.nulls && column->statistics.null_count};
    if (!adopt_bits(filter, arena, keys))
        clip_keys(filter, arena, keys);
    if (column->index_kind == INDEX_BITMAPS)
        filter->bitmaps_ns = weigh_bitmaps(filter);
    if (column->index_kind == INDEX_PAGES && filter->key_count <= MOST_IDS_FOR_PAGES) {
        filter->pages = arena_zeroed(arena, uint64_t, column->page_count / 64 + 1);
        for (size_t i = 0; i < filter->keys.range_count; i++) {
            KeyRange ids = {MAX(filter->keys.ranges[i].min, NULL_ID + 1), filter->keys.ranges[i].max};
            if (ids.min <= ids.max)
                index_add_pages(&column->index, ids, column->page_count, filter->pages);
        }
    }
    return filter;
}

/* How the page's values other than null match. It must have some for MATCH_ALL. */
static Match match_values(const ColumnFilter *filter, size_t index) {
    KeyRange keys = filter->column->pages[index].keys;
    Predicate touching = predicate_within(filter->keys, keys);
    if (!touching.range_count || (filter->pages && !bit_test(filter->pages, index)))
        return MATCH_NONE;
    return touching.ranges[0].min <= keys.min && keys.max <= touching.ranges[0].max ? MATCH_ALL : MATCH_SOME;
}

Match column_filter_match(const ColumnFilter *filter, size_t page) {
    const Page *held = &filter->column->pages[page];
    Match of_nulls = filter->nulls ? MATCH_ALL : MATCH_NONE;
    if (!page_has_values(held))
        return of_nulls;
    Match of_values = match_values(filter, page);
    return !held->null_count || of_values == of_nulls ? of_values : MATCH_SOME;
}

/* As if the values were spread evenly between their bounds. */
static double share_of_values(const ColumnFilter *filter) {
    KeyRange bounds = stored_keys(filter->column);
    if (!filter->keys.range_count)
        return 0;
    if (!type_is_real(filter->column->schema.type))
        return filter->key_count / range_size(bounds);
    double span = 0;
    for (size_t i = 0; i < filter->keys.range_count; i++)
        span += double_from_key(filter->keys.ranges[i].max) - double_from_key(filter->keys.ranges[i].min);
    double share = span / (double_from_key(bounds.max) - double_from_key(bounds.min));
    return share >= 0 && share <= 1 ? share : 1; /* infinities make it NaN */
}

double column_filter_selectivity(const ColumnFilter *filter) {
    const Column *column = filter->column;
    double rows = 0, null_rows = (double)column->statistics.null_count;
    if (column->index_kind == INDEX_BITMAPS && filter->key_count <= MOST_IDS_TO_COUNT) {
        for (size_t i = 0; i < filter->keys.range_count; i++)
            for (int64_t id = filter->keys.ranges[i].min; id <= filter->keys.ranges[i].max; id++)
                rows += (double)roaring_row_count(index_bitmap(&column->index, id));
    } else {
        rows = share_of_values(filter) * ((double)column->row_count - null_rows) +
               (filter->nulls ? null_rows : 0);
    }
    return MIN(rows / (double)column->row_count, 1);
}

static void apply_bitmaps(const ColumnFilter *filter, size_t page, Mask *mask) {
    _Alignas(64) uint64_t words[MASK_WORDS] = {0};
    for (size_t i = 0; i < filter->keys.range_count; i++)
        for (int64_t id = filter->keys.ranges[i].min; id <= filter->keys.ranges[i].max; id++)
            roaring_add_page_to(index_bitmap(&filter->column->index, id), page, words);
    mask_intersect(mask, words);
}

static double weigh_scan(const ColumnFilter *filter, size_t index, size_t chosen_count) {
    const Page *page = &filter->column->pages[index];
    double rows = page_rows(filter->column->row_count, index), visited = MIN(rows, 64 * (double)chosen_count);
    double load_ns = page->compression != COMPRESSION_NONE && filter->reader->page != index
                         ? (double)page->expanded_bytes
                         : 0;
    if (filter->column->schema.multi_value)
        return load_ns + rows + (double)chosen_count * list_row_ns;
    double row_ns = bit_width(filter->column->dictionary.size) * scanned_bit_ns;
    return load_ns +
           visited * (filter->keys.range_count > FEW_RANGES ? MAX(row_ns, scanned_set_row_ns) : row_ns);
}

static void apply_to_lists(const ColumnFilter *filter, const Predicate *ids, Mask *mask) {
    const ColumnReader *reader = filter->reader;
    for (size_t w = mask->first_word; w < mask->end_word; w++)
        for (uint64_t left = mask->words[w]; left; left &= left - 1) {
            size_t bit = (size_t)__builtin_ctzll(left);
            size_t at = reader->offsets[w * 64 + bit], end = reader->offsets[w * 64 + bit + 1];
            bool matches = at == end && filter->nulls;
            for (; at < end; at++)
                matches |= predicate_test(ids, reader->ids[at]);
            mask->words[w] ^= (uint64_t)!matches << bit;
        }
}

static Predicate real_predicate(ColumnFilter *filter, const Page *page) {
    Predicate keys = predicate_within(filter->keys, page->keys);
    KeyRange *ranges =
        scratch_reserve(&filter->page_ranges, filter->reader->arena, keys.range_count * sizeof *ranges);
    size_t count = 0;
    for (size_t i = 0; i < keys.range_count; i++) {
        ranges[count] = real_integers(page_real_form(filter->column, page), page->bounds, keys.ranges[i]);
        count += ranges[count].min <= ranges[count].max;
    }
    return (Predicate){ranges, count};
}

static void apply_to_block(const ColumnFilter *filter, const Predicate *integers, Mask *mask) {
    const ColumnReader *reader = filter->reader;
    if (!reader->nulls) {
        block_filter(&reader->block, integers, mask);
        return;
    }
    Mask null_rows;
    if (filter->nulls) {
        mask_copy(&null_rows, mask);
        mask_intersect(&null_rows, reader->nulls);
    }
    mask_subtract(mask, reader->nulls);
    if (filter->nulls && !integers->range_count) {
        mask_copy(mask, &null_rows);
        return;
    }
    block_filter(&reader->block, integers, mask);
    for (size_t w = mask->first_word; filter->nulls && w < mask->end_word; w++)
        mask->words[w] |= null_rows.words[w];
}

void column_filter_apply(ColumnFilter *filter, size_t page, size_t chosen_count, Mask *mask) {
    const Column *column = filter->column;
    Match match = column_filter_match(filter, page);
    if (match == MATCH_NONE)
        mask_clear(mask);
    if (match != MATCH_SOME || mask->first_word >= mask->end_word)
        return;
    if (filter->bitmaps_ns > 0 && filter->bitmaps_ns < weigh_scan(filter, page, chosen_count)) {
        apply_bitmaps(filter, page, mask);
        return;
    }
    const Page *held = reader_turn_to(filter->reader, page);
    build_set(filter);
    Predicate integers = type_is_real(column->schema.type)
                             ? real_predicate(filter, held)
                             : predicate_within(filter->keys, stored_bounds(column, held));
    if (column->schema.multi_value)
        apply_to_lists(filter, &integers, mask);
    else
        apply_to_block(filter, &integers, mask);
}
