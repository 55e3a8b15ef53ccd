#include "common/plan/key_set.h"

#include <stdlib.h>

#include "common/base/text/number.h"
#include "common/expr/evaluate.h"
#include "common/expr/functions/key_test.h"
#include "common/expr/functions/like.h"
#include "common/plan/comparison.h"

static int compare_minimums(const void *left, const void *right) {
    const KeyRange *a = left, *b = right;
    return (a->min > b->min) - (a->min < b->min);
}

static KeySet condense(KeyRange *ranges, size_t count, bool nulls) {
    if (count > 1)
        qsort(ranges, count, sizeof *ranges, compare_minimums);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        KeyRange *last = kept ? &ranges[kept - 1] : NULL;
        if (ranges[i].min > ranges[i].max)
            continue;
        if (last && (ranges[i].min <= last->max || ranges[i].min - 1 == last->max))
            last->max = MAX(last->max, ranges[i].max);
        else
            ranges[kept++] = ranges[i];
    }
    return (KeySet){ranges, kept, nulls};
}

static KeyRange keys_below(const KeySpace *space, int64_t key) {
    return key > space->all.min ? (KeyRange){space->all.min, key - 1} : (KeyRange){1, 0};
}
static KeyRange keys_above(const KeySpace *space, int64_t key) {
    return key < space->all.max ? (KeyRange){key + 1, space->all.max} : (KeyRange){1, 0};
}

KeySet key_set_complement(Arena *arena, const KeySpace *space, KeySet set) {
    KeyRange *gaps = arena_array(arena, KeyRange, set.range_count + 1);
    gaps[0] = set.range_count ? keys_below(space, set.ranges[0].min) : space->all;
    for (size_t i = 0; i < set.range_count; i++)
        gaps[i + 1] = i + 1 < set.range_count ? (KeyRange){set.ranges[i].max + 1, set.ranges[i + 1].min - 1}
                                              : keys_above(space, set.ranges[i].max);
    return condense(gaps, set.range_count + 1, !set.nulls);
}

KeySet key_set_combine(Arena *arena, const KeySpace *space, const KeySet *sets, size_t count, bool unite) {
    if (count == 1)
        return sets[0];
    KeyRange *ranges = NULL;
    size_t range_count = 0;
    bool nulls = false;
    for (size_t i = 0; i < count; i++) {
        KeySet set = unite ? sets[i] : key_set_complement(arena, space, sets[i]);
        for (size_t r = 0; r < set.range_count; r++)
            arena_append(arena, ranges, range_count, set.ranges[r]);
        nulls |= set.nulls;
    }
    KeySet all = condense(ranges, range_count, nulls);
    return unite ? all : key_set_complement(arena, space, all);
}

/* The keys that equal `value`. If there are none, the range is empty and lies where they would be. */
static KeyRange keys_equal(const KeySpace *space, Value value) {
    if (type_is_text(value.type)) {
        bool equal;
        int64_t id = space->find(space->column, value.as_text, &equal);
        return (KeyRange){id, id - !equal};
    }
    if (!type_is_real(value.type))
        return (KeyRange){value.as_long, value.as_long};
    double real = value.as_double;
    return real == 0 ? (KeyRange){double_to_key(-0.0), double_to_key(0.0)}
                     : (KeyRange){double_to_key(real), double_to_key(real)};
}

static KeyRange keys_with_prefix(Arena *arena, const KeySpace *space, Text prefix) {
    char *beyond = arena_string(arena, prefix);
    beyond[prefix.size] = '\xff'; /* above every byte of UTF-8 */
    return (KeyRange){keys_equal(space, value_string(prefix)).min,
                      keys_equal(space, value_string((Text){beyond, prefix.size + 1})).min - 1};
}

/* Whether `expr` has the column's value wherever that is not null. */
static bool shows_column(const Expr *expr) {
    bool transparent = expr_is_call(expr, "coalesce") ||
                       (expr_is_call(expr, "to_double") && type_is_real(expr->args[0]->type));
    return transparent ? shows_column(expr->args[0]) : expr->kind == EXPR_COLUMN;
}

/* The keys, null aside, for which a test is true. *two_valued tells whether it is false for all the others.
 */
static bool keys_passing(Arena *arena, const KeySpace *space, const Expr *test, KeySet *out,
                         bool *two_valued) {
    KeyRange *ranges = arena_array(arena, KeyRange, test->arg_count + 2);
    size_t count = 0;
    Comparison comparison;
    Text prefix;
    *two_valued = true;
    if (comparison_of(test, &comparison) && shows_column(comparison.subject)) {
        KeyRange equal = keys_equal(space, comparison.constant);
        if (comparison.below)
            ranges[count++] = keys_below(space, equal.min);
        if (comparison.equal)
            ranges[count++] = equal;
        if (comparison.above)
            ranges[count++] = keys_above(space, equal.max);
    } else if (test->arg_count == 0 || !shows_column(test->args[0])) {
        return false;
    } else if (expr_is_call(test, "in")) {
        for (size_t i = 1; i < test->arg_count; i++) {
            *two_valued &= !expr_is_null(test->args[i]);
            if (!expr_is_null(test->args[i]))
                ranges[count++] = keys_equal(space, test->args[i]->value);
        }
    } else if (expr_is_call(test, "in_bits")) {
        Predicate keys = in_bits_predicate(test);
        *out = (KeySet){keys.ranges, keys.range_count, .bits = keys.set};
        return true;
    } else if (expr_is_call(test, "like") && like_is_prefix(test, &prefix)) {
        ranges[count++] = keys_with_prefix(arena, space, prefix);
    } else if (!expr_is_call(test, "is_null")) {
        return false;
    }
    *out = condense(ranges, count, false);
    return true;
}

static bool passes_null(Arena *arena, const Expr *test, bool wanted, bool *passes) {
    const Expr *column = test;
    bool sees_null = false;
    for (; column->kind == EXPR_CALL; column = column->args[column->args[0]->kind == EXPR_CONSTANT])
        sees_null |= column->function->sees_nulls;
    Value truth = value_null(TYPE_LONG);
    Error ignored;
    if (sees_null && expr_evaluate_at(test, value_null(column->type), arena, &truth, &ignored) != STATUS_OK)
        return false;
    *passes = !truth.is_null && truth.as_long == wanted;
    return true;
}

bool key_set_of(Arena *arena, const KeySpace *space, const Expr *condition, bool wanted, KeySet *out) {
    if (expr_is_null(condition)) {
        *out = (KeySet){0};
        return true;
    }
    if (expr_is_call(condition, "not"))
        return key_set_of(arena, space, condition->args[0], !wanted, out);
    if (expr_is_call(condition, "is_true")) {
        if (!key_set_of(arena, space, condition->args[0], true, out) ||
            (!wanted && key_set_is_unwieldy(*out)))
            return false;
        *out = wanted ? *out : key_set_complement(arena, space, *out);
        return true;
    }
    if (expr_is_call(condition, "and") || expr_is_call(condition, "or")) {
        KeySet *sets = arena_array(arena, KeySet, condition->arg_count);
        for (size_t i = 0; i < condition->arg_count; i++)
            if (!key_set_of(arena, space, condition->args[i], wanted, &sets[i]) ||
                key_set_is_unwieldy(sets[i]))
                return false;
        *out = key_set_combine(arena, space, sets, condition->arg_count,
                               expr_is_call(condition, "or") == wanted);
        return true;
    }
    bool two_valued;
    if (!keys_passing(arena, space, condition, out, &two_valued) || (!wanted && key_set_is_unwieldy(*out)))
        return false;
    if (!wanted)
        *out = two_valued ? key_set_complement(arena, space, *out) : (KeySet){0};
    return passes_null(arena, condition, wanted, &out->nulls);
}
