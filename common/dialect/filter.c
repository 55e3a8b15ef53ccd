#include "common/dialect/filter.h"

#include "common/base/text/number.h"
#include "common/dialect/bound.h"
#include "common/dialect/dimension.h"
#include "common/dialect/nested.h"
#include "common/dialect/search.h"
#include "common/dialect/time_spec.h"

typedef struct {
    Builder *builder;
    const Field *spec;
    const Scope *scope;
    const Expr *subject; /* the column, after any extraction function */
} Filter;

static const char *const order_names[] = {"lexicographic", "alphanumeric", "numeric", "strlen", "version"};

Status string_order_from_json(const Field *field, StringOrder *out, Error *error) {
    Field name = json_is_object(field->json) ? field_child(field, "type") : *field;
    size_t row = *out;
    if (field_present(field))
        TRY(field_choose(&name, "sorting order", order_names, &row, error));
    *out = row;
    return STATUS_OK;
}

const Expr *string_order_key(Builder *builder, const Expr *value, StringOrder order) {
    if ((order == ORDER_NUMERIC && value->type != TYPE_STRING) || type_is_array(value->type))
        return value;
    value = expr_cast(builder, value, TYPE_STRING);
    return order == ORDER_LEXICOGRAPHIC
               ? value
               : expr_call(builder, "sort_key", value, expr_string(builder, order_names[order]));
}

Status literal_from_json(Builder *builder, const Field *field, const Expr **out, Error *error) {
    const json_t *json = field->json;
    if (json_is_array(json) || json_is_object(json))
        return field_mismatch(field, "a string, a number or null", error);
    *out = json_is_integer(json)   ? expr_long(builder, json_integer_value(json))
           : json_is_real(json)    ? expr_double(builder, json_real_value(json))
           : json_is_boolean(json) ? expr_long(builder, json_is_true(json))
                                   : expr_string(builder, json_string_value(json));
    return STATUS_OK;
}

/* The older filters take every value as a string. */
static Status text_literal(const Filter *filter, const Field *field, const Expr **out, Error *error) {
    TRY(literal_from_json(filter->builder, field, out, error));
    *out = json_is_boolean(field->json)
               ? expr_string(filter->builder, json_is_true(field->json) ? "true" : "false")
               : expr_cast_as_is(filter->builder, *out, TYPE_STRING);
    return STATUS_OK;
}

/* The newer ones say which type their values have. */
static Status typed_literal(const Filter *filter, const Field *field, const Expr **out, Error *error) {
    const char *name;
    TRY(field_required_string(filter->spec, "matchValueType", &name, error));
    ValueType type;
    if (!type_parse(name, &type)) {
        Field named = field_child(filter->spec, "matchValueType");
        return field_error(&named, error, STATUS_UNSUPPORTED, "values of type \"%.100s\" are not supported",
                           name);
    }
    if (type_is_nested(type) || type_is_array(filter->subject->type))
        return nested_literal_from_json(filter->builder, field, filter->subject->type, out, error);
    TRY((type == TYPE_STRING ? text_literal(filter, field, out, error)
                             : literal_from_json(filter->builder, field, out, error)));
    *out = expr_cast_as_is(filter->builder, *out, type);
    return field_present(field) && expr_is_null(*out) ? field_mismatch(field, "a number", error) : STATUS_OK;
}

/* A value as a column of numbers compares with it, without loss. NULL if it is no number. */
static const Expr *fitted(const Filter *filter, const Expr *value) {
    Builder *builder = filter->builder;
    ValueType type = filter->subject->type;
    if (type_is_nested(value->type) || type == TYPE_JSON)
        return value;
    type = type_element(type);
    if (type == TYPE_STRING || (type == TYPE_LONG && value->type == TYPE_LONG))
        return value;
    WholePart part;
    if (type == TYPE_LONG && value->type == TYPE_STRING && whole_part_of_text(value->value.as_text, &part))
        return part.rest_sign ? value : expr_long(builder, part.whole);
    value = expr_cast_as_is(builder, value, type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE);
    if (expr_is_null(value))
        return NULL;
    int64_t whole = long_of_double(value->value.as_double);
    return type == TYPE_LONG && (double)whole == value->value.as_double && whole != INT64_MAX
               ? expr_long(builder, whole)
               : value;
}

typedef Status (*ReadLiteral)(const Filter *filter, const Field *field, const Expr **out, Error *error);

/* Reads `values`, a list or else one value. A null among them matches null. */
static Status one_of(const Filter *filter, const Field *values, bool is_list, ReadLiteral read,
                     const Expr **out, Error *error) {
    Builder *builder = filter->builder;
    size_t count = 1;
    if (is_list)
        TRY(field_as_array(values, &count, error));
    ExprList args = {0};
    expr_list_add(builder, &args, filter->subject);
    bool has_null = false;
    for (size_t i = 0; i < count; i++) {
        Field item = is_list ? field_item(values, i) : *values;
        const Expr *value;
        TRY(read(filter, &item, &value, error));
        TRY(builder_check(builder, error));
        has_null |= expr_is_null(value);
        value = expr_is_null(value) ? NULL : fitted(filter, value);
        if (value && (filter->subject->type != TYPE_LONG || value->type == TYPE_LONG))
            expr_list_add(builder, &args, value);
    }
    *out = expr_apply(builder, args.count == 2 ? "equal" : "in", args.items, args.count);
    if (has_null) {
        const Expr *is_null = expr_call(builder, "is_null", filter->subject);
        *out = args.count == 1 ? is_null : expr_call(builder, "or", is_null, *out);
    }
    return STATUS_OK;
}

static Status selector(const Filter *filter, const Expr **out, Error *error) {
    Field value = field_child(filter->spec, "value");
    return one_of(filter, &value, false, text_literal, out, error);
}

static Status in(const Filter *filter, const Expr **out, Error *error) {
    Field values = field_child(filter->spec, "values");
    return one_of(filter, &values, true, text_literal, out, error);
}

static Status equals(const Filter *filter, const Expr **out, Error *error) {
    Field value = field_child(filter->spec, "matchValue");
    if (!field_present(&value))
        return field_mismatch(&value, "a value that is not null", error);
    return one_of(filter, &value, false, typed_literal, out, error);
}

static Status in_type(const Filter *filter, const Expr **out, Error *error) {
    Field values =
        field_child(filter->spec, field_has(filter->spec, "sortedValues") ? "sortedValues" : "values");
    return one_of(filter, &values, true, typed_literal, out, error);
}

static Status is_null(const Filter *filter, const Expr **out, Error *error G_GNUC_UNUSED) {
    *out = expr_call(filter->builder, "is_null", filter->subject);
    return STATUS_OK;
}

/* Between "lower" and "upper", each open if its key with `open_suffix` is true. Without an order, the types
 * decide. */
static Status between(const Filter *filter, const char *open_suffix, ReadLiteral read,
                      const StringOrder *order, const Expr **out, Error *error) {
    static const struct {
        const char *key, *closed, *open;
    } ends[] = {{"lower", "greater_equal", "greater"}, {"upper", "less_equal", "less"}};
    Builder *builder = filter->builder;
    bool as_strings = order && (*order != ORDER_NUMERIC || filter->subject->type == TYPE_STRING);
    const Expr *subject =
        as_strings ? string_order_key(builder, expr_cast(builder, filter->subject, TYPE_STRING), *order)
                   : filter->subject;
    ExprList tests = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        Field end = field_child(filter->spec, ends[i].key);
        if (!field_present(&end))
            continue;
        bool open = false;
        const Expr *value;
        TRY(field_optional_bool(filter->spec, arena_printf(builder->arena, "%s%s", ends[i].key, open_suffix),
                                &open, error));
        TRY(read(filter, &end, &value, error));
        value = as_strings ? string_order_key(builder, value, *order) : fitted(filter, value);
        if (!value)
            return field_mismatch(&end, "a number", error);
        expr_list_add(builder, &tests,
                      expr_call(builder, open ? ends[i].open : ends[i].closed, subject, value));
    }
    if (tests.count == 0)
        return field_error(filter->spec, error, STATUS_INVALID,
                           "the filter has neither \"lower\" nor \"upper\"");
    *out = expr_apply(builder, "and", tests.items, tests.count);
    return STATUS_OK;
}

static Status bound(const Filter *filter, const Expr **out, Error *error) {
    bool alphanumeric = false;
    TRY(field_optional_bool(filter->spec, "alphaNumeric", &alphanumeric, error));
    StringOrder order = alphanumeric ? ORDER_ALPHANUMERIC : ORDER_LEXICOGRAPHIC;
    Field ordering = field_child(filter->spec, "ordering");
    TRY(string_order_from_json(&ordering, &order, error));
    TRY(between(filter, "Strict", text_literal, &order, out, error));
    /* Unlike a range, it takes a null string for the lowest of all. */
    if (filter->subject->type == TYPE_STRING && !field_has(filter->spec, "lower") &&
        !filter->builder->default_for_null)
        *out = expr_call(filter->builder, "or", expr_call(filter->builder, "is_null", filter->subject), *out);
    return STATUS_OK;
}

static Status range(const Filter *filter, const Expr **out, Error *error) {
    return between(filter, "Open", typed_literal, NULL, out, error);
}

static Status like(const Filter *filter, const Expr **out, Error *error) {
    const char *pattern, *escape = NULL;
    TRY(field_required_string(filter->spec, "pattern", &pattern, error));
    TRY(field_optional_string(filter->spec, "escape", &escape, error));
    *out = expr_call(filter->builder, "like", filter->subject, expr_string(filter->builder, pattern),
                     expr_string(filter->builder, escape));
    return STATUS_OK;
}

static Status regex(const Filter *filter, const Expr **out, Error *error) {
    const char *pattern;
    TRY(field_required_string(filter->spec, "pattern", &pattern, error));
    *out = expr_call(filter->builder, "regexp_like", filter->subject, expr_string(filter->builder, pattern));
    return STATUS_OK;
}

static Status search(const Filter *filter, const Expr **out, Error *error) {
    Field query = field_child(filter->spec, "query");
    return search_spec_from_json(filter->builder, &query,
                                 expr_cast(filter->builder, filter->subject, TYPE_STRING), out, error);
}

static Status spatial(const Filter *filter, const Expr **out, Error *error) {
    Field shape = field_child(filter->spec, "bound");
    return bound_from_json(filter->builder, &shape, filter->subject, out, error);
}

const Expr *intervals_test(Builder *builder, const Expr *instant, Intervals intervals) {
    ExprList tests = {0};
    for (size_t i = 0; i < intervals.count; i++)
        expr_list_add(
            builder, &tests,
            expr_call(
                builder, "and",
                expr_call(builder, "greater_equal", instant, expr_long(builder, intervals.items[i].start)),
                expr_call(builder, "less", instant, expr_long(builder, intervals.items[i].end))));
    return expr_apply(builder, "or", tests.items, tests.count);
}

static Status interval(const Filter *filter, const Expr **out, Error *error) {
    Field field = field_child(filter->spec, "intervals");
    Intervals intervals;
    TRY(intervals_from_json(&field, filter->builder->arena, &intervals, error));
    *out = intervals_test(filter->builder, expr_cast(filter->builder, filter->subject, TYPE_LONG), intervals);
    return STATUS_OK;
}

static Status column_comparison(const Filter *filter, const Expr **out, Error *error) {
    Builder *builder = filter->builder;
    Field list = field_child(filter->spec, "dimensions");
    if (json_array_size(list.json) < 2)
        return field_mismatch(&list, "a list of at least two dimensions", error);
    ExprList tests = {0};
    Dimension previous = {0};
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        Field item = field_item(&list, i);
        Dimension dimension;
        TRY(dimension_from_json(builder, &item, filter->scope, &dimension, error));
        if (previous.expr)
            expr_list_add(builder, &tests, expr_call(builder, "same", previous.expr, dimension.expr));
        previous = dimension;
    }
    *out = expr_apply(builder, "and", tests.items, tests.count);
    return STATUS_OK;
}

static Status expression(const Filter *filter, const Expr **out, Error *error) {
    Field source = field_child(filter->spec, "expression");
    return expression_from_json(filter->builder, &source, filter->scope, out, error);
}

static Status junction(const Filter *filter, const char *name, const Expr **out, Error *error) {
    Field fields = field_child(filter->spec, "fields");
    size_t count = json_array_size(fields.json);
    if (count == 0)
        return field_mismatch(&fields, "a list of at least one filter", error);
    const Expr **parts = arena_array(filter->builder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&fields, i);
        TRY(filter_from_json(filter->builder, &item, filter->scope, &parts[i], error));
    }
    *out = expr_apply(filter->builder, name, parts, count);
    return STATUS_OK;
}

static Status all_of(const Filter *filter, const Expr **out, Error *error) {
    return junction(filter, "and", out, error);
}
static Status any_of(const Filter *filter, const Expr **out, Error *error) {
    return junction(filter, "or", out, error);
}

static Status wrapping(const Filter *filter, bool negated, bool two_valued, const Expr **out, Error *error) {
    Field inner = field_child(filter->spec, "field");
    TRY(filter_from_json(filter->builder, &inner, filter->scope, out, error));
    *out = negated ? expr_call(filter->builder, "not", *out) : *out;
    *out = two_valued ? expr_call(filter->builder, "is_true", *out) : *out;
    return STATUS_OK;
}

static Status negation(const Filter *filter, const Expr **out, Error *error) {
    return wrapping(filter, true, false, out, error);
}
static Status is_true(const Filter *filter, const Expr **out, Error *error) {
    return wrapping(filter, false, true, out, error);
}
static Status is_false(const Filter *filter, const Expr **out, Error *error) {
    return wrapping(filter, true, true, out, error);
}

static Status contains_element(const Filter *filter, const Expr **out, Error *error) {
    return contains_element_from_json(filter->builder, filter->spec, filter->subject, out, error);
}

static Status always(const Filter *filter, const Expr **out, Error *error G_GNUC_UNUSED) {
    *out = expr_long(filter->builder, 1);
    return STATUS_OK;
}

static Status never(const Filter *filter, const Expr **out, Error *error G_GNUC_UNUSED) {
    *out = expr_long(filter->builder, 0);
    return STATUS_OK;
}

static const struct {
    const char *name;
    Status (*read)(const Filter *filter, const Expr **out, Error *error); /* NULL for one that Henge lacks */
    const char *subject_key;
} filters[] = {
    {"selector", selector, "dimension"},
    {"extraction", selector, "dimension"},
    {"in", in, "dimension"},
    {"bound", bound, "dimension"},
    {"like", like, "dimension"},
    {"regex", regex, "dimension"},
    {"search", search, "dimension"},
    {"interval", interval, "dimension"},
    {"equals", equals, "column"},
    {"inType", in_type, "column"},
    {"range", range, "column"},
    {"null", is_null, "column"},
    {"columnComparison", column_comparison},
    {"expression", expression},
    {"and", all_of},
    {"or", any_of},
    {"not", negation},
    {"istrue", is_true},
    {"isfalse", is_false},
    {"true", always},
    {"false", never},
    {"arrayContainsElement", contains_element, "column"},
    {"bloom"},
    {"javascript"},
    {"spatial", spatial, "dimension"},
};

/* A filter on arrays or JSON takes a column of scalars as that too. */
static const Expr *as_matched(const Filter *filter) {
    const char *name = json_string_value(field_child(filter->spec, "matchValueType").json);
    ValueType type;
    if (!name || !type_parse(name, &type) || !(type_is_nested(type) || type_is_array(filter->subject->type)))
        return filter->subject;
    return expr_cast_as_is(filter->builder, filter->subject, type_unify(type, filter->subject->type));
}

Status filter_from_json(Builder *builder, const Field *spec, const Scope *scope, const Expr **out,
                        Error *error) {
    size_t row;
    TRY(spec_choose(spec, "filter", filters, &row, error));
    Filter filter = {builder, spec, scope};
    if (filters[row].subject_key)
        TRY(extracted_column_from_json(builder, spec, filters[row].subject_key, scope, &filter.subject,
                                       error));
    if (filters[row].subject_key)
        filter.subject = as_matched(&filter);
    const Expr *test;
    TRY(filters[row].read(&filter, &test, error));
    /* Both ends of a range must hold for one and the same value of a multi-value row. */
    *out = filter.subject && test->list_source ? expr_call_as_is(builder, "any_holds", test)
                                               : expr_condition(builder, test);
    return spec_check(builder, spec, error);
}
