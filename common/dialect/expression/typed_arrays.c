/* typed_arrays.c: Druid's array functions where they meet a typed array or JSON. Those of multi-value strings
 * are in arrays.c. */
#include "common/dialect/expression/library.h"
#include "common/expr/nested.h"
#include "common/vector/nested/convert.h"

static const Expr *array_arg(const Use *use, size_t index) {
    return expr_as_array(use->builder, use->args[index]);
}

/* A single value, as the JSON that it would be in `array`. */
static const Expr *element_arg(const Use *use, size_t index, const Expr *array) {
    const Expr *value = use->args[index];
    if (array->type == TYPE_JSON_ARRAY)
        return expr_cast_as_is(use->builder, value, TYPE_JSON);
    if (value->list_source || type_is_array(value->type))
        return builder_reject(use->builder, STATUS_INVALID, "argument %zu of %s must be a single value",
                              index + 1, use->function->name);
    return expr_cast_as_is(use->builder, value, type_element(array->type));
}

/* The type in which `array` meets `wanted`: its own, unless that would drop fractions. */
static ValueType meeting_type(const Expr *array, const Expr *wanted) {
    if (expr_is_null(array))
        return type_array_of(type_element(wanted->type));
    return array->type == TYPE_LONG_ARRAY && type_is_real(type_element(wanted->type)) ? TYPE_DOUBLE_ARRAY
                                                                                      : array->type;
}

static const Expr *meeting_arg(const Use *use, size_t index, const Expr *wanted) {
    const Expr *array = array_arg(use, index);
    return expr_cast_as_is(use->builder, array, meeting_type(array, wanted));
}

/* A cast to the type of `array` would find "x" where it has a null, and "1.5" where it has 1. */
static bool seeks_text_among_numbers(const Expr *wanted, const Expr *array) {
    return type_is_text(type_element(wanted->type)) && !type_is_text(type_element(array->type));
}

/* The values in the array `wanted`, as they would be in `array`. */
static const Expr *as_sought(Builder *builder, const Expr *wanted, const Expr *array) {
    if (!seeks_text_among_numbers(wanted, array))
        return expr_cast_as_is(builder, wanted, array->type);
    wanted = CALL(array->type == TYPE_LONG_ARRAY ? "longs_where_exact" : "doubles_where_exact", wanted);
    bool fits = wanted->kind == EXPR_CONSTANT && !expr_is_null(wanted) &&
                !(document_contents(wanted->value.as_text) & (HAS_STRING | HAS_DOUBLE | HAS_NESTING));
    return fits ? expr_cast_as_is(builder, wanted, array->type) : wanted;
}

/* What to seek in `array`: an array, or else the array of one value. */
static const Expr *elements_arg(const Use *use, size_t index, const Expr *array) {
    const Expr *value = use->args[index];
    bool is_many = value->list_source || type_is_array(value->type);
    ValueType type = seeks_text_among_numbers(value, array) ? type_array_of(value->type) : array->type;
    return as_sought(use->builder,
                     is_many ? array_arg(use, index) : expr_array_of(use->builder, &value, 1, type), array);
}

/* A multi-value column gives its values. Any other list is an array, and becomes one element. */
BUILD(array_of) {
    ValueType type = TYPE_COUNT;
    for (size_t i = 0; i < use->count; i++) {
        const Expr *item = use->args[i];
        bool is_column = item->kind == EXPR_COLUMN && item->type == TYPE_STRING;
        ValueType own = item->list_source && !is_column ? TYPE_JSON : item->type;
        type = expr_is_null(item) ? type : type == TYPE_COUNT ? own : type_unify(type, own);
    }
    if (type == TYPE_STRING)
        return expr_array_of_values(use->builder, use->args, use->count);
    return expr_array_of(use->builder, use->args, use->count,
                         type == TYPE_COUNT ? TYPE_STRING_ARRAY : type_array_of(type));
}

BUILD(of_array) {
    const Expr **args = arena_copy(use->builder->arena, use->args, use->count * sizeof *args);
    args[0] = array_arg(use, 0);
    return expr_or_default(use->builder,
                           expr_apply_as_is(use->builder, use->function->target, args, use->count));
}

/* The variant is the place of the first element. */
BUILD(element_at) {
    Builder *builder = use->builder;
    const Expr *array = array_arg(use, 0);
    const Expr *place = CALL("subtract", expr_cast_as_is(builder, use->args[1], TYPE_LONG),
                             expr_long(builder, use->function->variant));
    return expr_or_default(
        builder, expr_cast_as_is(builder, CALL("array_element", array, place), type_element(array->type)));
}

BUILD(place_of) {
    Builder *builder = use->builder;
    const Expr *array = meeting_arg(use, 0, use->args[1]);
    const Expr *wanted = element_arg(use, 1, array);
    if (seeks_text_among_numbers(use->args[1], array))
        wanted = CALL("array_element", elements_arg(use, 1, array), expr_long(builder, 0));
    const Expr *place =
        CALL("add", CALL("array_index_of", array, wanted), expr_long(builder, use->function->variant));
    return builder->default_for_null ? CALL("coalesce", place, expr_long(builder, -1)) : place;
}

BUILD(joined) {
    Builder *builder = use->builder;
    int variant = use->function->variant;
    bool in_front = variant & IN_FRONT;
    const Expr *array = variant & AS_PAIR ? meeting_arg(use, 0, use->args[1]) : array_arg(use, in_front),
               *more;
    if (variant & AS_PAIR)
        more = expr_cast_as_is(builder, array_arg(use, 1), array->type);
    else
        more = expr_array_of(builder, &(const Expr *){element_arg(use, !in_front, array)}, 1, array->type);
    const Expr *all = in_front ? CALL("array_concat", more, array) : CALL("array_concat", array, more);
    return variant & AS_SET ? CALL("array_distinct", all) : all;
}

/* The variant is for the MV_ functions, which take a row without values for one null value. */
static const Expr *searched(const Use *use, const Expr *array) {
    Builder *builder = use->builder;
    if (!use->function->variant)
        return array;
    const Expr *null = expr_null(builder, TYPE_STRING);
    return CALL("case", CALL("array_length", array), array, expr_long(builder, 1),
                expr_array_of(builder, &null, 1, array->type));
}

BUILD(contains) {
    Builder *builder = use->builder;
    const Expr *array = searched(use, meeting_arg(use, 0, use->args[1]));
    return expr_or_default(builder, CALL("array_has_all", array, elements_arg(use, 1, array)));
}

BUILD(overlap) {
    Builder *builder = use->builder;
    const Expr *array = searched(use, meeting_arg(use, 0, use->args[1]));
    return expr_or_default(builder, CALL("array_has_any", array, searched(use, elements_arg(use, 1, array))));
}

BUILD(scalar_in_array) {
    Builder *builder = use->builder;
    const Expr *array = meeting_arg(use, 1, use->args[0]),
               *found = CALL("array_has_all", array, elements_arg(use, 0, array));
    return expr_or_default(
        builder, CALL("case", CALL("or", found, CALL("not", CALL("is_null", use->args[0]))), found));
}

BUILD(to_array) { return expr_cast_as_is(use->builder, array_arg(use, 0), TYPE_STRING_ARRAY); }

BUILD(to_multi_value) { return expr_or_default(use->builder, expr_elements(use->builder, to_array(use))); }

static const DruidFunction functions[] = {
    {"array", .build = array_of},
    {"array_append", .build = joined},
    {"array_concat", .build = joined, .variant = AS_PAIR},
    {"array_contains", .build = contains},
    {"array_length", .target = "array_length", of_array},
    {"array_offset", .build = element_at},
    {"array_offset_of", .build = place_of},
    {"array_ordinal", .build = element_at, .variant = 1},
    {"array_ordinal_of", .build = place_of, .variant = 1},
    {"array_overlap", .build = overlap},
    {"array_prepend", .build = joined, .variant = IN_FRONT},
    {"array_set_add", .build = joined, .variant = AS_SET},
    {"array_set_add_all", .build = joined, .variant = AS_PAIR | AS_SET},
    {"array_slice", .target = "array_slice", of_array},
    {"array_to_mv", .build = to_multi_value},
    {"array_to_string", .target = "array_join", of_array},
    {"mv_contains", .build = contains, .variant = true},
    {"mv_overlap", .build = overlap, .variant = true},
    {"mv_to_array", .build = to_array},
    {"scalar_in_array", .build = scalar_in_array},
    {0},
};

/* A test of strings against a literal array is left to the functions that their index can answer. */
static bool tests_strings(const DruidFunction *typed, const Expr **args) {
    if (typed->build == scalar_in_array)
        return args[1]->kind == EXPR_CONSTANT && !expr_is_null(args[1]) && !type_is_nested(args[0]->type) &&
               args[1]->type != TYPE_JSON_ARRAY && args[1]->type != TYPE_JSON;
    if (typed->build != contains && typed->build != overlap)
        return false;
    if (args[0]->kind == EXPR_CONSTANT && type_is_array(args[0]->type) && typed->build == overlap &&
        (args[1]->list_source || args[1]->type == args[0]->type)) {
        const Expr *literal = args[0];
        args[0] = args[1];
        args[1] = literal;
    }
    if (args[1]->kind != EXPR_CONSTANT)
        return false;
    args[0] = expr_is_call(args[0], "list_to_array") ? args[0]->args[0] : args[0];
    return !type_is_nested(args[0]->type);
}

const Expr *typed_array_call(Use *use) {
    Builder *builder = use->builder;
    const DruidFunction *typed = functions;
    while (typed->name && !g_str_equal(typed->name, use->function->name))
        typed++;
    bool is_typed = false;
    for (size_t i = 0; i < use->count; i++)
        is_typed |=
            type_is_nested(use->args[i]->type) || (typed->build == array_of && use->args[i]->list_source);
    if (!is_typed)
        return NULL;
    const Expr **args = arena_copy(builder->arena, use->args, use->count * sizeof *args);
    use->args = args;
    if (typed->name && !tests_strings(typed, args))
        return typed->build(&(Use){builder, typed, args, use->count});
    bool takes_lists = typed->name || g_str_has_prefix(use->function->name, "mv_");
    for (size_t i = 0; i < use->count; i++) {
        if (takes_lists && type_is_array(args[i]->type))
            args[i] = args[i]->kind == EXPR_CONSTANT ? expr_literal_list(builder, args[i])
                                                     : expr_elements(builder, args[i]);
        else if (g_str_has_prefix(use->function->name, "ipv4_") && type_is_nested(args[i]->type))
            args[i] = expr_cast_as_is(builder, args[i], TYPE_STRING); /* their signatures cast nothing */
        else if (!takes_lists && expr_is_call(args[i], "list_of"))
            args[i] = expr_as_array(builder, args[i]);
    }
    return NULL;
}
