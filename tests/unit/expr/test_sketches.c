/* Sketches keep to their stated error, however they are split and merged, and survive damaged bytes. */
#include <math.h>

#include "common/base/text/number.h"
#include "common/expr/sketch/sketch.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

static Sketch parsed(Text bytes) {
    Sketch sketch;
    Error error;
    assert_int_equal(sketch_parse(bytes, &sketch, &error), STATUS_OK);
    return sketch;
}

/* Of the numbers from `first` up to `end`, in a shuffled order. */
static Text sketch_of(SketchForm form, int64_t first, int64_t end, Arena *arena) {
    Sketch sketch = sketch_new(form);
    for (int64_t i = 0; i < end - first; i++) {
        int64_t value = first + i * 1000003 % (end - first);
        int64_t item = form.kind == SKETCH_QUANTILES ? double_to_key((double)value) : sketch_hash_long(value);
        sketch_add(&sketch, &item, 1, arena);
    }
    return sketch_serialize(&sketch, arena);
}

static Text merged(Text a, Text b, Arena *arena) {
    Sketch both = {0}, parts[] = {parsed(a), parsed(b)};
    Error error;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_int_equal(sketch_merge(&both, &parts[i], arena, &error), STATUS_OK);
    return sketch_serialize(&both, arena);
}

static void counts_keep_to_their_standard_error(void **state G_GNUC_UNUSED) {
    enum { TRIALS = 200, BITS = 8 };
    for (SketchKind kind = SKETCH_HLL; kind <= SKETCH_THETA; kind++) {
        for (int64_t count = 5; count < 30000; count *= 4) {
            g_auto(Arena) arena = {0};
            double squares = 0;
            for (int64_t trial = 0; trial < TRIALS; trial++) {
                Sketch sketch =
                    parsed(sketch_of((SketchForm){kind, BITS}, trial * count, (trial + 1) * count, &arena));
                squares += pow(distinct_estimate(&sketch, 0) / (double)count - 1, 2);
            }
            assert_true(sqrt(squares / TRIALS) <= (count <= 20 ? 0 : 1.2 * 1.04 / sqrt(1 << BITS)));
        }
    }
}

static void merged_counts_equal_those_of_the_whole(void **state G_GNUC_UNUSED) {
    g_auto(Arena) arena = {0};
    for (SketchKind kind = SKETCH_HLL; kind <= SKETCH_THETA; kind++) {
        for (int64_t count = 3; count < 10000; count *= 3) {
            SketchForm form = {kind, 8}, other = {kind, kind == SKETCH_HLL ? 11 : 8};
            Text a = sketch_of(form, 0, count / 2, &arena), b = sketch_of(other, count / 3, count, &arena);
            assert_true(text_equal(merged(a, b, &arena), sketch_of(form, 0, count, &arena)));
            assert_true(text_equal(merged(b, a, &arena), sketch_of(form, 0, count, &arena)));
        }
    }
}

static void quantiles_keep_to_their_rank_error(void **state G_GNUC_UNUSED) {
    enum { PARTS = 37 };
    for (int64_t part = 1; part < 5000; part *= 7) {
        g_auto(Arena) arena = {0};
        Text all = {0};
        for (int64_t i = 0; i < PARTS; i++)
            all = merged(
                all, sketch_of((SketchForm){SKETCH_QUANTILES, 7 + i % 2}, i * part, (i + 1) * part, &arena),
                &arena);
        Sketch sketch = parsed(all);
        double count = (double)(part * PARTS);
        assert_int_equal(sketch.value_count, part * PARTS);
        assert_true(quantiles_find(&sketch, 0) == 0 && quantiles_find(&sketch, 1) == count - 1);
        for (int percent = 1; percent < 100; percent++) {
            double wanted = count * percent / 100, allowed = 1 + 0.017 * count;
            assert_true(fabs(quantiles_find(&sketch, percent / 100.0) - wanted) <= allowed);
            assert_true(fabs((double)quantiles_count_below(&sketch, wanted) - wanted) <= allowed);
        }
    }
}

static void read_and_merge(Text damaged, Text sound, Arena *arena) {
    Sketch given, both = {0}, other = parsed(sound);
    Error error;
    if (sketch_parse(damaged, &given, &error) != STATUS_OK ||
        sketch_merge(&both, &given, arena, &error) != STATUS_OK ||
        sketch_merge(&both, &other, arena, &error) != STATUS_OK)
        return;
    sketch_serialize(&both, arena);
    if (given.kind == SKETCH_QUANTILES)
        quantiles_find(&given, 0.5);
    else
        distinct_estimate(&given, 1);
    if (given.kind == SKETCH_THETA)
        theta_keep(&given, &other, true, arena);
}

static void damaged_bytes_are_refused_or_harmless(void **state G_GNUC_UNUSED) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        g_auto(Arena) arena = {0};
        Text sound = sketch_of((SketchForm){1 + trial % 3, 5}, 0, 1 + trial % 101, &arena);
        size_t size = trial % 7 ? sound.size : 1 + random_below(&seed, sound.size);
        g_autofree char *bytes = g_memdup2(sound.data, size);
        bytes[random_below(&seed, trial % 2 ? size : MIN(size, 12))] ^= (char)(1 << random_below(&seed, 8));
        read_and_merge((Text){bytes, size}, sound, &arena);
    }
}

static void items_are_sorted(void **state G_GNUC_UNUSED) {
    uint64_t seed = 1;
    for (size_t count = 0; count < 300; count++) {
        int64_t items[300], spare[300], sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += items[i] = (int64_t)random_below(&seed, 1 + count * count % 1000) - 50;
        items_sort(items, count, spare);
        for (size_t i = 0; i < count; sum -= items[i++])
            assert_true(i == 0 || items[i - 1] <= items[i]);
        assert_int_equal(sum, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_keep_to_their_standard_error),
        cmocka_unit_test(merged_counts_equal_those_of_the_whole),
        cmocka_unit_test(quantiles_keep_to_their_rank_error),
        cmocka_unit_test(damaged_bytes_are_refused_or_harmless),
        cmocka_unit_test(items_are_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
