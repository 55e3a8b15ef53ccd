/* functions.c: prints, in Markdown, the CPU time for a row of every function and aggregate of the engine.
 *
 * Inputs are flat and in random order, so nothing is saved by a dictionary or by runs of equal times. It
 * fails if some overload is in no formula. An argument restricts it to the formulas that contain that text.
 */
#include <stdio.h>
#include <time.h>

#include "common/base/time/timestamp.h"
#include "common/dialect/expression.h"
#include "common/expr/aggregate.h"
#include "common/expr/evaluate.h"
#include "common/expr/functions/key_test.h"
#include "common/expr/functions/lambda.h"
#include "common/expr/lookup.h"
#include "common/expr/sketch/calls.h"
#include "common/vector/list.h"
#include "tests/unit/support/formula.h"
#include "tests/unit/support/segments.h"

enum { ROWS = 1 << 20, DISTINCT_ROWS = 16 * BATCH_ROWS, GROUPS = 1000 };

/* n and m are longs, x and y doubles, t and u times, and s a URL. After "druid: " comes the expression
 * language. */
static const char *const scalars[] = {
    "add(n, m)",
    "add(x, y)",
    "subtract(n, m)",
    "subtract(x, y)",
    "multiply(n, m)",
    "multiply(x, y)",
    "divide(n, m)",
    "divide(x, y)",
    "modulo(n, m)",
    "modulo(x, y)",
    "divide_or_zero(x, y)",
    "pow(x, y)",
    "long_pow(m, 3)",
    "equal(n, m)",
    "equal(x, y)",
    "equal(s, word)",
    "not_equal(n, m)",
    "not_equal(x, y)",
    "not_equal(s, word)",
    "less(n, m)",
    "less(x, y)",
    "less(s, word)",
    "less_equal(n, m)",
    "less_equal(x, y)",
    "less_equal(s, word)",
    "greater(n, m)",
    "greater(x, y)",
    "greater(s, word)",
    "greater_equal(n, m)",
    "greater_equal(x, y)",
    "greater_equal(s, word)",
    "same(n, m)",
    "same(x, y)",
    "same(s, word)",
    "null_if(n, m)",
    "and(n, m)",
    "or(n, m)",
    "not(n)",
    "is_true(n)",
    "is_null(n)",
    "case(less(x, 500), s, 1, word)",
    "coalesce(null_if(n, m), m)",
    "greatest(n, m)",
    "least(s, word)",
    "in(m, 1, 2, 3)",
    "in(x, 1.5, 2.5)",
    "in(s, 'a', 'b')",
    "map_lookup(word, 'Word1', 'a', 'Word2', 'b')",
    "lookup(digits, 'million', 1)",
    "literal_at(m, 'a', 'b')",
    "to_long(digits)",
    "to_long(x)",
    "to_double(n)",
    "to_double(digits)",
    "to_float(x)",
    "to_string(n)",
    "to_string(x)",
    "to_boolean(word)",
    "abs(n)",
    "abs(x)",
    "acos(y)",
    "asin(y)",
    "atan(x)",
    "atan2(x, y)",
    "cbrt(x)",
    "ceil(x)",
    "copysign(x, y)",
    "cos(x)",
    "cosh(y)",
    "cot(x)",
    "degrees(x)",
    "exp(y)",
    "expm1(y)",
    "floor(x)",
    "get_exponent(x)",
    "hypot(x, y)",
    "log(x)",
    "log10(x)",
    "log1p(x)",
    "max(n, m)",
    "max(x, y)",
    "min(n, m)",
    "min(x, y)",
    "next_up(x)",
    "nextafter(x, y)",
    "radians(x)",
    "remainder(x, y)",
    "rint(x)",
    "round(n, -2)",
    "round(x, 2)",
    "scalb(x, y)",
    "signum(x)",
    "sin(x)",
    "sinh(y)",
    "sqrt(x)",
    "tan(x)",
    "tanh(y)",
    "truncate(n, -2)",
    "truncate(x, 2)",
    "ulp(x)",
    "bitwise_and(n, m)",
    "bitwise_or(n, m)",
    "bitwise_xor(n, m)",
    "shift_left(n, m)",
    "shift_right(n, m)",
    "bits_of_double(x)",
    "double_of_bits(n)",
    "concat(s, '/', word)",
    "contains_string(s, 'item7')",
    "decode_base64_utf8(base64)",
    "fold_case(s)",
    "format('%s: %05d', word, n)",
    "format('%.2f', x)",
    "human_readable_binary_byte_format(n)",
    "human_readable_decimal_byte_format(n)",
    "human_readable_decimal_format(n)",
    "left(s, 20)",
    "like(s, '%item7%')",
    "lower(s)",
    "lower(accented)",
    "lpad(word, 20, '.')",
    "ltrim(s, 'htps')",
    "parse_long(digits)",
    "whole_part(digits)",
    "rest_sign(digits)",
    "repeat(word, 3)",
    "replace(s, 'item', 'thing')",
    "reverse(s)",
    "right(s, 20)",
    "rpad(word, 20)",
    "rtrim(s)",
    "starts_with(s, 'https')",
    "strlen(s)",
    "strlen(accented)",
    "strpos(s, 'item')",
    "substring(s, 8, 20)",
    "trim(s)",
    "upper(s)",
    "upper(accented)",
    "regexp_extract(s, 'item([0-9]+)', 1)",
    "regexp_like(s, 'item[0-4]7')",
    "regexp_matches(s, 'https.*7')",
    "regexp_replace(s, 'item([0-9]+)', '$1')",
    "regexp_split(s, '/')",
    "sort_key(s, 'alphanumeric')",
    "sort_key(digits, 'numeric')",
    "sort_key(s, 'strlen')",
    "sort_key(ipv4, 'version')",
    "ipv4_match(ipv4, '10.0.0.0/8')",
    "ipv4_parse(ipv4)",
    "ipv4_stringify(n)",
    "ipv6_match(ipv6, '2001:db8::/32')",
    "bucket_start(t, 'UTC', 0, 0, 3600000, 0)",
    "bucket_start(t, 'America/New_York', 0, 1, 0, 18000000)",
    "bucket_ceiling(t, 'UTC', 1, 0, 0, 0)",
    "months_between(t, u, 'UTC')",
    "time_field(t, 'America/New_York', 8)",
    "time_format(t, 'UTC', null, null)",
    "time_format(t, 'America/New_York', 'yyyy-MM-dd HH:mm:ss', null)",
    "time_format_by(t, 'yyyy-MM-dd', literal_at(modulo(m, 2), 'Asia/Seoul', 'Europe/Oslo'))",
    "time_parse_by(iso, null, literal_at(modulo(m, 2), 'Asia/Seoul', 'Europe/Oslo'), 1)",
    "time_shift_by(t, 'P1M', m, literal_at(modulo(m, 2), 'Asia/Seoul', 'Europe/Oslo'))",
    "local_time(t, literal_at(modulo(m, 2), 'Asia/Seoul', 'Europe/Oslo'))",
    "bucket_start_by(t, 'P1D', null, literal_at(modulo(m, 2), 'Asia/Seoul', 'Europe/Oslo'))",
    "bucket_ceiling_by(t, 'PT1H', u, null)",
    "time_offset(t, 3600000)",
    "upper_in_locale(accented, 'tr')",
    "lower_in_locale(accented, 'tr')",
    "point_in_box(point, 0, 50, 0, 50)",
    "point_in_ball(point, 20, 50, 50)",
    "point_in_cap(point, 2000000, 50, 50)",
    "point_in_polygon(point, 0, 0, 90, 10, 50, 90)",
    "time_parse(iso, 'UTC', null, 1)",
    "time_parse(iso, 'UTC', 'yyyy-MM-dd\\'T\\'HH:mm:ss.SSSZ', 1)",
    "time_shift(t, m, 'America/New_York', 1, 0, 0)",
    "any_holds(equal(tags, 'Word1'))",
    "fit_for_double(n, 'n', '')",
    "list_as_plain_text(tags)",
    "list_as_text(tags)",
    "list_concat(tags, tags)",
    "list_distinct(tags)",
    "list_each(tags)",
    "list_element(tags, 1)",
    "list_index_of(tags, word)",
    "list_join(tags, ',')",
    "list_keep(tags, less(tags, 'Word5'))",
    "list_length(tags)",
    "list_max(tags)",
    "list_min(tags)",
    "list_of(s, word)",
    "list_only_value(list_slice(tags, 0, 1))",
    "list_slice(tags, 1, 2)",
    "list_sum(list_of(n, m))",
    "list_sum(list_of(x, y))",
    "list_without_nulls(tags)",
    "druid: map((tag) -> concat(tag, word), tags)",
    "druid: cartesian_map((a, b) -> a * b, [n, m], [x, y])",
    "druid: fold((tag, total) -> total * 2 + strlen(tag), tags, 0)",
    "druid: fold((tag, all) -> array_prepend(tag, all), tags, [])",
    "rows_fold(product_body, 1, row_bytes(m), 8192)",
    "rows_fold_to_list(product_body, 1, row_bytes(m), 8192)",
    "equal(names, names)",
    "not_equal(names, names)",
    "less(names, names)",
    "less_equal(names, names)",
    "greater(names, names)",
    "greater_equal(names, names)",
    "same(names, names)",
    "array_concat(names, names)",
    "array_has_all(names, names)",
    "array_has_any(names, names)",
    "in(names, string_array_of('Word1'))",
    "array_length(names)",
    "array_element(names, 1)",
    "array_index_of(names, word)",
    "array_slice(names, 1, 2)",
    "array_distinct(names)",
    "array_join(names, ',')",
    "long_array_of(n, m)",
    "double_array_of(x, y)",
    "string_array_of(word, s)",
    "json_array_of(doc)",
    "long_elements(numbers)",
    "double_elements(to_double_array(numbers))",
    "string_elements(names)",
    "json_elements(to_json_array(doc))",
    "list_to_array(tags)",
    "list_to_array(list_of(n))",
    "list_to_array(list_of(x))",
    "list_to_array(list_of(doc))",
    "list_or_null(tags)",
    "to_long_array(n)",
    "longs_where_exact(names)",
    "doubles_where_exact(names)",
    "to_string_array(numbers)",
    "json_to_long(json_at(doc, json_path('$.n')))",
    "json_to_float(to_json(x))",
    "json_to_double(to_json(x))",
    "json_to_string(to_json(s))",
    "json_path(concat('$.', word))",
    "json_scalar(names)",
    "json_keys(doc)",
    "json_paths(doc)",
    "json_object('n', n, 's', s)",
    "json_merge(doc, doc)",
    "json_text(doc)",
    "parse_json(json)",
    "try_parse_json(json)",
    "sketch_hash(n)",
    "sketch_hash(s)",
    "sketch_of(n, 2, 0)",
    "sketch_of(x, 3, 0)",
    "sketch_as(ids, 2, 0)",
    "sketch_union(ids, ids)",
    "sketch_intersection(ids, ids)",
    "sketch_difference(ids, ids)",
    "sketch_encode(ids)",
    "sketch_decode(sketch_encode(ids))",
    "to_bytes(null_if(n, n))",
    "sketch_estimate(ids)",
    "sketch_count(ids)",
    "sketch_as_double(ids)",
    "sketch_as_long(ids)",
    "sketch_quantile(sizes, y)",
    "sketch_values_below(sizes, x)",
    "sketch_summary(ids)",
};

static const char *const aggregates[] = {
    "any(s)",
    "array_concat_agg(numbers, 0, 100000000)",
    "bit_and(n)",
    "bit_or(n)",
    "bit_xor(n)",
    "count()",
    "earliest(s, t)",
    "latest(n, t)",
    "max(n)",
    "max(x)",
    "max_string(names)",
    "max_string(s)",
    "mean(n)",
    "mean(x)",
    "min(n)",
    "min(x)",
    "min_string(names)",
    "min_string(s)",
    "stddev_pop(x)",
    "stddev_samp(x)",
    "string_agg(word, ',', 100000000)",
    "sum(n)",
    "sum(x)",
    "var_pop(x)",
    "var_samp(x)",
    "in_order(row_bytes(n), t, m)",
    "sketch(sketch_hash(n), 1, 0)",
    "sketch(sketch_hash(n), 2, 0)",
    "sketch(x, 3, 0)",
    "sketch(ids)",
    "sketch(sizes)",
    "sketch_count(sketch_hash(m), 1, 0)",
    "sketch_count(ids, 2, 0)",
    "sketch_quantile(x, 3, 0, 0.5)",
    "sketch_quantile(sizes, 3, 0, 0.5)",
};

enum {
    N,
    M,
    T,
    U,
    X,
    Y,
    S,
    WORD,
    ACCENTED,
    DIGITS,
    BASE64,
    ISO,
    IPV4,
    IPV6,
    POINT,
    TAGS,
    NAMES,
    NUMBERS,
    DOC,
    JSON,
    COLUMN_COUNT
};
static const char *const column_names[] = {"n",     "m",        "t",      "u",       "x",   "y",    "s",
                                           "word",  "accented", "digits", "base64",  "iso", "ipv4", "ipv6",
                                           "point", "tags",     "names",  "numbers", "doc", "json"};

typedef struct {
    Builder builder;
    Vector columns[COLUMN_COUNT];
    GHashTable *covered; /* the table rows that some formula has used */
    size_t missing_count;
} Bench;

static void fill_row(Vector *columns, size_t row, uint64_t *seed, Arena *arena) {
    int n = (int)random_below(seed, 1000000000), m = (int)random_below(seed, 100) + 1;
    columns[N].longs[row] = n;
    columns[M].longs[row] = m;
    for (int c = T; c <= U; c++)
        columns[c].longs[row] = 1600000000000 + (int64_t)random_below(seed, 1000 * DAY_MS);
    columns[X].doubles[row] = (double)(random_next(seed) >> 11) * 0x1p-53 * 1000;
    columns[Y].doubles[row] = (m - 0.5) / 100;
    const char *texts[] = {
        [S] = arena_printf(arena, "https://example.org/Shop/item%d?from=%d", n % 100000, m),
        [WORD] = arena_printf(arena, "Word%d", m),
        [ACCENTED] = arena_printf(arena, "Крупный Café %d", m),
        [DIGITS] = arena_printf(arena, "%d", n),
        [BASE64] = arena_printf(arena, "SGVsbG8sIFdvcmxk%s", m % 2 ? "IQ==" : ""),
        [ISO] = arena_printf(arena, "%s", timestamp_format(columns[T].longs[row], NULL).text),
        [IPV4] = arena_printf(arena, "%d.%d.%d.%d", m, n % 256, n % 251, n % 241),
        [POINT] = arena_printf(arena, "%d.%d,%d.%d", n % 90, n % 9973, m, n % 9967),
        [IPV6] = arena_printf(arena, "2001:db8:%x::%x", m, n % 65536)};
    for (int c = S; c < TAGS; c++)
        columns[c].texts[row] = text_of(texts[c]);
}

/* Rows of `tags` have 1 to 4 values. */
static void fill_columns(Vector *columns, Arena *arena) {
    uint64_t seed = 1;
    for (int c = 0; c < TAGS; c++)
        columns[c] = vector_new(arena, c < X ? TYPE_LONG : c < S ? TYPE_DOUBLE : TYPE_STRING, DISTINCT_ROWS);
    uint32_t *offsets = arena_zeroed(arena, uint32_t, DISTINCT_ROWS + 1),
             *picks = arena_array(arena, uint32_t, 4 * DISTINCT_ROWS);
    for (size_t row = 0; row < DISTINCT_ROWS; row++) {
        fill_row(columns, row, &seed, arena);
        offsets[row + 1] = offsets[row] + 1 + (uint32_t)random_below(&seed, 4);
        for (uint32_t i = offsets[row]; i < offsets[row + 1]; i++)
            picks[i] = i % DISTINCT_ROWS;
    }
    columns[TAGS] =
        list_new(arena, offsets, vector_take(&columns[WORD], picks, offsets[DISTINCT_ROWS], arena));
}

/* It has a million entries, among them half of the values of `digits`. */
static Status read_lookup(void *digits, const char *name G_GNUC_UNUSED, Arena *arena, uint64_t *version,
                          Bytes *stored, Error *error G_GNUC_UNUSED) {
    g_auto(Buffer) entries = {0}, packed = {0};
    for (size_t i = 0; i < ROWS; i++) {
        Text key =
            i < DISTINCT_ROWS / 2 ? ((const Text *)digits)[2 * i] : text_of(arena_printf(arena, "k%zu", i));
        stored_lookup_add(&entries, key, value_string(key));
    }
    stored_lookup_pack(&packed, (StoredLookup){.entries = buffer_bytes(&entries)});
    *version = 1;
    *stored = (Bytes){arena_copy(arena, packed.data, packed.size), packed.size};
    return STATUS_OK;
}

static const Expr *find_column(void *context, const char *name) {
    Bench *bench = context;
    if (g_str_equal(name, "product_body")) {
        const Expr *product = expr_variable(&bench->builder, 0, TYPE_LONG, false);
        const Expr *step = expr_call(&bench->builder, "multiply", product, find_column(bench, "m"));
        return row_fold_of(&bench->builder, (Fold){expr_long(&bench->builder, 1), product, step}).body;
    }
    if (g_str_equal(name, "ids"))
        return expr_sketch_of_row(&bench->builder, find_column(bench, "n"), (SketchForm){SKETCH_THETA});
    if (g_str_equal(name, "sizes"))
        return expr_sketch_of_row(&bench->builder, find_column(bench, "x"), (SketchForm){SKETCH_QUANTILES});
    for (size_t c = 0; c < COLUMN_COUNT; c++)
        if (g_str_equal(column_names[c], name))
            return expr_column(&bench->builder, c, bench->columns[c].type, c == TAGS);
    return builder_reject(&bench->builder, STATUS_INVALID, "no column %s", name);
}

static Status fill_nested_columns(Bench *bench, Error *error) {
    static const char *const formulas[] = {"list_to_array(tags)", "long_array_of(n, m)",
                                           "json_object('url', s, 'tags', names, 'n', n, 'x', x)",
                                           "json_text(doc)"};
    Arena *arena = bench->builder.arena;
    for (size_t c = NAMES; c < COLUMN_COUNT; c++) {
        const Expr *expr = formula_build(&bench->builder, formulas[c - NAMES], &(Scope){find_column, bench});
        TRY(evaluator_run(evaluator_new(arena, expr), &(Batch){DISTINCT_ROWS, c, bench->columns}, arena,
                          &bench->columns[c], error));
    }
    return STATUS_OK;
}

static const Expr *note_covered(Builder *builder G_GNUC_UNUSED, const Expr *part, void *covered) {
    g_hash_table_add(covered, (void *)part->function);
    return NULL;
}

static Batch batch_at(const Bench *bench, size_t start, Arena *arena) {
    Batch batch = {BATCH_ROWS, COLUMN_COUNT, arena_array(arena, Vector, COLUMN_COUNT)};
    for (size_t c = 0; c < COLUMN_COUNT; c++)
        batch.columns[c] = vector_skip(&bench->columns[c], start % DISTINCT_ROWS);
    return batch;
}

static double row_ns_since(clock_t start) { return (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / ROWS; }

static Status time_expr(Bench *bench, const char *formula, const Expr *expr, Error *error) {
    TRY(builder_check(&bench->builder, error));
    expr_rewrite(&bench->builder, expr, note_covered, bench->covered);
    Evaluator *evaluator = evaluator_new(bench->builder.arena, expr);
    g_auto(Arena) scratch = {0};
    clock_t start = clock();
    for (size_t row = 0; row < ROWS; row += BATCH_ROWS) {
        arena_reset(&scratch);
        Batch batch = batch_at(bench, row, &scratch);
        Vector result;
        TRY(evaluator_run(evaluator, &batch, &scratch, &result, error));
    }
    printf("| `%s` | %.1f |\n", formula, row_ns_since(start));
    return STATUS_OK;
}

static Status time_scalar(Bench *bench, const char *formula, Error *error) {
    const Scope scope = {find_column, bench};
    const Expr *expr;
    if (g_str_has_prefix(formula, "druid: "))
        TRY(expression_parse(&bench->builder, text_of(formula + strlen("druid: ")), &scope, &expr, error));
    else
        expr = formula_build(&bench->builder, formula, &scope);
    return time_expr(bench, formula, expr, error);
}

/* Only a join makes these, from the keys of its other side. */
static Status time_key_tests(Bench *bench, Error *error) {
    Builder *builder = &bench->builder;
    const Expr *subject = formula_build(builder, "n", &(Scope){find_column, bench});
    Vector keys = vector_new(builder->arena, TYPE_LONG, BATCH_ROWS);
    for (size_t i = 0; i < BATCH_ROWS; i++)
        keys.longs[i] = (int64_t)(7 * i);
    size_t distinct_count;
    g_hash_table_add(bench->covered, (void *)&function_find("parameter")->signature); /* it never runs */
    TRY(time_expr(bench, "in_bits(n, keys)",
                  expr_in_bits(builder, subject, &keys, BATCH_ROWS, &distinct_count), error));
    return time_expr(bench, "may_be_in(n, keys)", expr_may_be_in(builder, subject, &keys, BATCH_ROWS), error);
}

static Status time_updates(Bench *bench, const AggregateCall *call, size_t group_count, Error *error) {
    g_auto(Arena) arena = {0};
    const AggregateFunction *function = call->function;
    size_t words = function->state_bytes / sizeof(uint64_t);
    uint32_t *groups = arena_array(&arena, uint32_t, BATCH_ROWS);
    uint64_t seed = 1;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        groups[row] = (uint32_t)(random_below(&seed, group_count) * words);
    bool reduces = group_count == 1 && function->reduce;
    States states = {arena_zeroed(&arena, uint64_t, group_count * words), reduces ? NULL : groups, BATCH_ROWS,
                     call, &arena};
    Batch all = {DISTINCT_ROWS, COLUMN_COUNT, bench->columns};
    Vector inputs[SIGNATURE_ARGS];
    for (size_t i = 0; i < call->arg_count; i++)
        TRY(evaluator_run(evaluator_new(&arena, call->args[i]), &all, &arena, &inputs[i], error));
    clock_t start = clock();
    for (size_t row = 0; row < ROWS; row += BATCH_ROWS) {
        Vector args[SIGNATURE_ARGS];
        for (size_t i = 0; i < call->arg_count; i++)
            args[i] = vector_skip(&inputs[i], row % DISTINCT_ROWS);
        TRY((reduces ? function->reduce : function->update)(&states, args, error));
    }
    printf(" %.1f |", row_ns_since(start));
    return STATUS_OK;
}

static Status time_aggregate(Bench *bench, const char *formula, Error *error) {
    AggregateCall call = formula_build_aggregate(&bench->builder, formula, &(Scope){find_column, bench});
    TRY(builder_check(&bench->builder, error));
    g_hash_table_add(bench->covered, (void *)call.function);
    printf("| `%s` |", formula);
    TRY(time_updates(bench, &call, 1, error));
    TRY(time_updates(bench, &call, GROUPS, error));
    printf("\n");
    return STATUS_OK;
}

static void expect_covered(Bench *bench, const Signature *row) {
    if (!g_hash_table_contains(bench->covered, row)) {
        fprintf(stderr, "An overload of %s is in no formula.\n", row->name);
        bench->missing_count++;
    }
}

static void expect_overloads_covered(const ScalarFunction *first, void *bench) {
    for (const ScalarFunction *row = first; !g_strcmp0(row->signature.name, first->signature.name); row++)
        expect_covered(bench, &row->signature);
}

static Status time_all(Bench *bench, const char *part, Error *error) {
    TRY(fill_nested_columns(bench, error));
    printf("| Function | ns a row |\n|---|--:|\n");
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++)
        if (strstr(scalars[i], part))
            TRY(time_scalar(bench, scalars[i], error));
    if (!*part)
        TRY(time_key_tests(bench, error));
    printf("\n| Aggregate | ns a row, 1 group | %d groups |\n|---|--:|--:|\n", GROUPS);
    for (size_t i = 0; i < G_N_ELEMENTS(aggregates); i++)
        if (strstr(aggregates[i], part))
            TRY(time_aggregate(bench, aggregates[i], error));
    if (*part)
        return STATUS_OK;
    function_each(expect_overloads_covered, bench);
    for (size_t i = 0; aggregate_table(i); i++)
        for (const AggregateFunction *row = aggregate_table(i); row->signature.name; row++)
            expect_covered(bench, &row->signature);
    return bench->missing_count ? error_set(error, STATUS_INVALID, "add them to " __FILE__) : STATUS_OK;
}

int main(int argc, char **argv) {
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    Bench bench = {{&arena}, .covered = covered};
    fill_columns(bench.columns, &arena);
    lookups_set_source((LookupSource){read_lookup, bench.columns[DIGITS].texts});
    Error error;
    if (time_all(&bench, argc > 1 ? argv[1] : "", &error) == STATUS_OK)
        return 0;
    fprintf(stderr, "Failed: %s\n", error.message);
    return 1;
}
