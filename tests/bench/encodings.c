/* encodings.c: prints, in Markdown, the size and scan speed of every encoding and compression on several
 * kinds of column, and how `auto` compares. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "common/segment/facts.h"
#include "tests/unit/support/segments.h"

enum { ROWS = 32 * PAGE_ROWS, REPEATS = 7, WORDS = 2000, PAGES_ON_SITE = 1 << 20 };

static double uniform(uint64_t *seed) { return ((double)(random_next(seed) >> 11) + 0.5) * 0x1p-53; }

/* Below `limit`, with rank r about as likely as 1 / r. */
static size_t skewed(uint64_t *seed, size_t limit) { return (size_t)pow((double)limit, uniform(seed)) - 1; }

static ColumnData sorted(uint64_t *seed, Arena *arena) {
    int64_t *values = arena_array(arena, int64_t, ROWS), time = 1709251200000;
    for (size_t row = 0; row < ROWS; row++)
        values[row] = time += (int64_t)(-40 * log(uniform(seed)));
    return (ColumnData){"c", TYPE_LONG, .longs = values};
}

static ColumnData repetitive(uint64_t *seed, Arena *arena) {
    int64_t *values = arena_array(arena, int64_t, ROWS), value = 0;
    for (size_t row = 0; row < ROWS; row++)
        values[row] = value = random_below(seed, 50) ? value : (int64_t)random_below(seed, 100000);
    return (ColumnData){"c", TYPE_LONG, .longs = values};
}

static ColumnData random_longs(uint64_t *seed, Arena *arena) {
    int64_t *values = arena_array(arena, int64_t, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        values[row] = (int64_t)random_below(seed, 10000000);
    return (ColumnData){"c", TYPE_LONG, .longs = values};
}

static ColumnData prices(uint64_t *seed, Arena *arena) {
    double *values = arena_array(arena, double, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        values[row] = (double)random_below(seed, 100000) / 100;
    return (ColumnData){"c", TYPE_DOUBLE, .doubles = values};
}

static ColumnData urls(uint64_t *seed, Arena *arena) {
    char words[WORDS][12] = {0};
    for (size_t word = 0; word < WORDS; word++)
        for (size_t i = 0, size = 3 + random_below(seed, 8); i < size; i++)
            words[word][i] = (char)('a' + skewed(seed, 27));
    Text *strings = arena_array(arena, Text, PAGES_ON_SITE);
    for (size_t i = 0; i < PAGES_ON_SITE; i++) {
        const char *site = words[skewed(seed, 200)], *section = words[skewed(seed, 30)],
                   *title = words[skewed(seed, WORDS)];
        strings[i] = text_of(arena_printf(arena, "https://www.%s.com/%s/%s?id=%zu", site, section, title, i));
    }
    uint32_t *ids = arena_array(arena, uint32_t, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        ids[row] = 1 + (uint32_t)skewed(seed, PAGES_ON_SITE);
    strings_sort(strings, PAGES_ON_SITE, ids, ROWS, NULL);
    return (ColumnData){"c", TYPE_STRING, .ids = ids, .strings = strings, .string_count = PAGES_ON_SITE};
}

static const struct {
    const char *title;
    ColumnData (*generate)(uint64_t *seed, Arena *arena);
} kinds[] = {
    {"Sorted: times 40 ms apart on average", sorted},
    {"Repetitive: longs below 100,000 in runs of 50 on average", repetitive},
    {"Random: longs below 10 million", random_longs},
    {"Random: doubles with two decimals below 1,000", prices},
    {"Text: URLs, a few frequent and most rare", urls},
};

/* Marks the strings that end in 7, as a filter on an expression would. */
static const uint8_t *test_strings(const Dictionary *dictionary, Arena *arena) {
    uint8_t *matches = arena_array(arena, uint8_t, dictionary->size);
    g_auto(Arena) batch = {0};
    for (uint32_t start = 0; start < dictionary->size; start += BATCH_ROWS, arena_reset(&batch)) {
        uint32_t ids[BATCH_ROWS], count = MIN(BATCH_ROWS, dictionary->size - start);
        for (uint32_t i = 0; i < count; i++)
            ids[i] = start + i;
        Vector texts;
        Error error;
        dictionary->lookup(dictionary, ids, count, &batch, &texts, &error);
        for (size_t i = 0; i < count; i++)
            matches[start + i] = texts.texts[i].size && texts.texts[i].data[texts.texts[i].size - 1] == '7';
    }
    return matches;
}

/* Decodes every row. The result is the same for every way of storing a column. */
static uint64_t scan(const Column *column) {
    g_auto(Arena) arena = {0};
    g_auto(Arena) batch = {0};
    const uint8_t *matches =
        column_schema(column)->type == TYPE_STRING ? test_strings(column_dictionary(column), &arena) : NULL;
    ColumnReader *reader = column_reader_new(&arena, column);
    uint64_t sums[8] = {0}, total = 0;
    for (size_t row = 0; row < ROWS; row += BATCH_ROWS, arena_reset(&batch)) {
        Vector vector;
        column_read(reader, row / PAGE_ROWS, (Rows){NULL, row % PAGE_ROWS, BATCH_ROWS}, &batch, &vector);
        for (size_t i = 0; matches && i < BATCH_ROWS; i++)
            total += matches[vector.ids[i]];
        for (size_t i = 0; !matches && i < BATCH_ROWS; i += 8) {
#pragma GCC unroll 8
            for (size_t lane = 0; lane < 8; lane++)
                sums[lane] += load_u64(vector.longs + i + lane);
        }
    }
    for (size_t lane = 0; lane < 8; lane++)
        total += sums[lane];
    return total;
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

typedef struct {
    ColumnOptions options;
    double row_bytes, rows_per_second;
    uint64_t answer;
} Result;

static Result measure(ColumnData data, ColumnOptions options) {
    g_auto(Arena) arena = {0};
    data.options = options;
    const Column *column = segment_column(open_segment(write_segment(&data, 1, ROWS, &arena), &arena), "c");
    ColumnFacts facts = column_facts(column, &arena);
    Result result = {options, (double)(facts.total_bytes - facts.index_bytes) / ROWS};
    for (size_t repeat = 0; repeat < REPEATS; repeat++) {
        double start = cpu_seconds();
        result.answer = scan(column);
        result.rows_per_second = fmax(result.rows_per_second, ROWS / (cpu_seconds() - start));
    }
    return result;
}

/* results[0] is auto. */
static void print_verdict(const Result *results, size_t count) {
    double fastest = 0;
    for (size_t i = 0; i < count; i++)
        fastest = fmax(fastest, results[i].rows_per_second);
    const Result *smallest = NULL;
    for (const Result *result = results + 1; result < results + count; result++)
        if (2 * result->rows_per_second >= fastest && (!smallest || result->row_bytes <= smallest->row_bytes))
            smallest = result;
    smallest = smallest ? smallest : results;
    printf("\n`auto` takes %.2f times the space of the smallest fast choice, `%s` with `%s`, and scans at "
           "%.2f of the best speed.\n\n",
           results->row_bytes / smallest->row_bytes, encoding_name(smallest->options.encoding),
           compression_name(smallest->options.compression), results->rows_per_second / fastest);
}

static void print_table(const char *title, ColumnData data) {
    printf("### %s\n\n| Encoding |", title);
    for (Compression compression = 0; compression < COMPRESSION_COUNT; compression++)
        printf(" %s |", compression_name(compression));
    printf("\n|---|");
    for (Compression compression = 0; compression < COMPRESSION_COUNT; compression++)
        printf("--:|");
    Result results[ENCODING_COUNT * COMPRESSION_COUNT];
    size_t count = 0;
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        if (!encoding_suits(encoding, data.type))
            continue;
        printf("\n| %s |", encoding_name(encoding));
        for (Compression compression = 0; compression < COMPRESSION_COUNT; compression++) {
            Result result = results[count++] =
                measure(data, (ColumnOptions){encoding, compression, BITMAPS_NO});
            g_assert(result.answer == results[0].answer);
            printf(" %.2f / %.0f |", result.row_bytes, result.rows_per_second / 1e6);
        }
    }
    printf("\n");
    print_verdict(results, count);
}

int main(void) {
    printf("Bytes per row / million rows per second, over %d rows with %s.\n\n", ROWS, isa_name(isa_current));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(Arena) arena = {0};
        uint64_t seed = i;
        print_table(kinds[i].title, kinds[i].generate(&seed, &arena));
    }
    return 0;
}
