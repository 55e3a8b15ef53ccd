#include "common/expr/functions/key_test.h"

#include "common/expr/map.h"
#include "common/vector/key_index.h"

enum { KEYS_PER_WORD = 4, MOST_BITS = 1 << 28, SAMPLING_PERIOD = 16 };

static const Expr *expr_bytes(Builder *builder, const void *data, size_t size_bytes) {
    return expr_constant(builder, (Value){TYPE_BYTES, .as_text = {data, size_bytes}});
}

static Text bytes_of(const Expr *call) {
    return call->args[1]->type == TYPE_BYTES ? call->args[1]->value.as_text : (Text){0};
}

const Expr *expr_in_bits(Builder *builder, const Expr *subject, const Vector *keys, size_t count,
                         size_t *distinct_count) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        min = row_is_null(keys, i) ? min : MIN(min, keys->longs[i]);
        max = row_is_null(keys, i) ? max : MAX(max, keys->longs[i]);
    }
    uint64_t base = (uint64_t)min / 64 * 64, last_bit = (uint64_t)max - base;
    if (min > max || last_bit >= MIN(count * SET_BITS_PER_RANGE, MOST_BITS))
        return NULL;
    g_auto(Arena) scratch = {.budget = builder->arena->budget};
    size_t word_count = last_bit / 64 + 2, found = 0;
    uint64_t *words = arena_zeroed(&scratch, uint64_t, word_count);
    words[0] = base;
    for (size_t i = 0; i < count; i++) {
        if (row_is_null(keys, i))
            continue;
        uint64_t bit = (uint64_t)keys->longs[i] - base;
        found += !bit_test(words + 1, bit);
        words[1 + bit / 64] |= UINT64_C(1) << bit % 64;
    }
    *distinct_count = found;
    return expr_call_as_is(builder, "in_bits", subject,
                           expr_bytes(builder, words, word_count * sizeof *words));
}

/* Every rewrite of a plan prepares its calls anew, so the ranges wait until a scan asks for them. */
typedef struct {
    int64_t base;
    Text bits;
    GOnce once;
    Predicate predicate;
    Arena arena; /* for what `predicate` points to */
} Bits;

static Status prepare_bits(const Expr *call, Arena *arena, const void **out, Error *error) {
    Text bytes = bytes_of(call);
    uint64_t base = bytes.size > sizeof base ? load_u64(bytes.data) : 1;
    size_t bit_count = 8 * (bytes.size - sizeof base);
    if (base % 64 || bit_count % 64 || bit_count > MOST_BITS || bit_count - 1 > (uint64_t)INT64_MAX - base)
        return error_set(error, STATUS_INVALID, "the bits of in_bits are damaged");
    Bits *bits = arena_new(arena, Bits);
    *bits = (Bits){
        (int64_t)base, {bytes.data + sizeof base, bit_count / 8}, G_ONCE_INIT, .arena.budget = arena->budget};
    arena_defer(arena, (GDestroyNotify)arena_clear, &bits->arena);
    *out = bits;
    return STATUS_OK;
}

static void *find_ranges(void *context) {
    Bits *bits = context;
    const uint64_t *words = arena_copy(&bits->arena, bits->bits.data, bits->bits.size);
    size_t word_count = bits->bits.size / sizeof *words, count = 0, ended_count = 0;
    for (size_t w = 0; w < word_count; w++)
        count += (size_t)__builtin_popcountll(words[w] & ~(words[w] << 1));
    KeyRange *ranges = arena_array(&bits->arena, KeyRange, count);
    count = 0;
    for (size_t w = 0; w < word_count; w++) {
        int64_t first = bits->base + (int64_t)(64 * w);
        uint64_t before = words[w] << 1 | (w ? words[w - 1] >> 63 : 0);
        uint64_t after = words[w] >> 1 | (w + 1 < word_count ? words[w + 1] << 63 : 0);
        for (uint64_t starts = words[w] & ~before; starts; starts &= starts - 1)
            ranges[count++].min = first + __builtin_ctzll(starts);
        for (uint64_t ends = words[w] & ~after; ends; ends &= ends - 1)
            ranges[ended_count++].max = first + __builtin_ctzll(ends);
    }
    bits->predicate = (Predicate){ranges, count, {words, bits->base, (uint32_t)(64 * word_count)}};
    return &bits->predicate;
}

Predicate in_bits_predicate(const Expr *call) {
    Bits *bits = (Bits *)call->prepared;
    return *(const Predicate *)g_once(&bits->once, find_ranges, bits);
}

KERNEL(in_bits) {
    const Bits *bits = call->prepared;
    const uint8_t *bytes = (const uint8_t *)bits->bits.data;
    const uint64_t base = (uint64_t)bits->base, last_bit = 8 * bits->bits.size - 1;
    for (size_t i = 0, count = call->count; i < count; i++) {
        uint64_t bit = (uint64_t)call->args[0].longs[i] - base;
        out->longs[i] = (bit <= last_bit) & bytes[MIN(bit, last_bit) / 8] >> bit % 8;
    }
    return STATUS_OK;
}

static size_t word_of(uint64_t hash, size_t word_count) {
    return (size_t)((__uint128_t)hash * word_count >> 64);
}

static uint64_t bits_of(uint64_t hash) {
    return UINT64_C(1) << (hash >> 8 & 63) | UINT64_C(1) << (hash >> 14 & 63) |
           UINT64_C(1) << (hash >> 20 & 63) | UINT64_C(1) << (hash >> 26 & 63);
}

const Expr *expr_may_be_in(Builder *builder, const Expr *subject, const Vector *keys, size_t count) {
    g_auto(Arena) scratch = {.budget = builder->arena->budget};
    size_t word_count = count / KEYS_PER_WORD + 1;
    uint64_t *words = arena_zeroed(&scratch, uint64_t, word_count),
             *hashes = arena_array(&scratch, uint64_t, count);
    keys_hash(keys, 1, 0, count, hashes);
    for (size_t i = 0; i < count; i++)
        words[word_of(hashes[i], word_count)] |= bits_of(hashes[i]);
    return expr_call_as_is(builder, "may_be_in", subject,
                           expr_bytes(builder, words, word_count * sizeof *words));
}

typedef struct {
    Text words;
    atomic_size_t streak; /* batches in a row, of any thread, that have passed nearly whole */
} Sieve;

static Status prepare_words(const Expr *call, Arena *arena, const void **out, Error *error) {
    Sieve *sieve = arena_new(arena, Sieve);
    sieve->words = bytes_of(call);
    *out = sieve;
    return sieve->words.size >= sizeof(uint64_t) ? STATUS_OK
                                                 : error_set(error, STATUS_INVALID, "may_be_in has no words");
}

/* Where nearly all rows pass, the test costs more than it saves, and only a sample of batches takes it. */
KERNEL(may_be_in) {
    Sieve *sieve = (Sieve *)call->prepared;
    const size_t count = call->count, word_count = sieve->words.size / sizeof(uint64_t);
    size_t streak = sieve->streak++;
    if (streak > SAMPLING_PERIOD && streak % SAMPLING_PERIOD) {
        for (size_t i = 0; i < count; i++)
            out->longs[i] = 1;
        return STATUS_OK;
    }
    const char *words = sieve->words.data;
    uint64_t *hashes = arena_array(call->arena, uint64_t, count);
    keys_hash(call->args, 1, 0, count, hashes);
    size_t passed_count = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(words + word_of(hashes[MIN(i + 32, count - 1)], word_count) * sizeof(uint64_t));
        bool passes =
            !(bits_of(hashes[i]) & ~load_u64(words + word_of(hashes[i], word_count) * sizeof(uint64_t)));
        out->longs[i] = passes;
        passed_count += passes;
    }
    if (passed_count < count - count / 16)
        sieve->streak = 0;
    return STATUS_OK;
}

/* It fails, so that nothing that has it is taken for a constant. */
static Status parameter(const Call *call G_GNUC_UNUSED, Vector *out G_GNUC_UNUSED, Error *error) {
    return error_set(error, STATUS_UNSUPPORTED, "a column of an outer query is not supported here");
}

const ScalarFunction join_functions[] = {
    {{"in_bits", {ARG_LONG, ARG_ANY | ARG_LITERAL}},
     .run = in_bits,
     .prepare = prepare_bits,
     .predicate = true},
    {{"may_be_in", {ARG_ANY, ARG_ANY | ARG_LITERAL}},
     .run = may_be_in,
     .prepare = prepare_words,
     .predicate = true},
    /* A column of an outer query, by its number and a null of its type, until plan_subquery replaces it. */
    {{"parameter", {ARG_LONG | ARG_LITERAL, ARG_COMMON}, .common_result = true},
     .run = parameter,
     .sees_nulls = true},
    {{0}},
};
