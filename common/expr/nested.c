#include "common/expr/nested.h"

#include "common/vector/nested/convert.h"

#define CALL(...) expr_call_as_is(builder, __VA_ARGS__)

/* The functions that take a document to each type, and by the type of an array's elements, those that list
 * them and that make one. */
static const char *const casts[TYPE_COUNT] = {
    [TYPE_LONG] = "json_to_long",
    [TYPE_FLOAT] = "json_to_float",
    [TYPE_DOUBLE] = "json_to_double",
    [TYPE_STRING] = "json_to_string",
    [TYPE_LONG_ARRAY] = "to_long_array",
    [TYPE_DOUBLE_ARRAY] = "to_double_array",
    [TYPE_STRING_ARRAY] = "to_string_array",
    [TYPE_JSON_ARRAY] = "to_json_array",
    [TYPE_JSON] = "to_json",
};
static const char *const listings[TYPE_COUNT] = {
    [TYPE_LONG] = "long_elements",
    [TYPE_DOUBLE] = "double_elements",
    [TYPE_STRING] = "string_elements",
    [TYPE_JSON] = "json_elements",
};

static const char *const makers[TYPE_COUNT] = {
    [TYPE_LONG] = "long_array_of",
    [TYPE_DOUBLE] = "double_array_of",
    [TYPE_STRING] = "string_array_of",
    [TYPE_JSON] = "json_array_of",
};

static bool is_one_of(const Expr *expr, const char *const names[TYPE_COUNT]) {
    return names[expr->type] && expr_is_call(expr, names[expr->type]);
}

const Expr *expr_elements(Builder *builder, const Expr *array) {
    if (array->list_source)
        return array;
    array = expr_as_array(builder, array);
    return expr_is_call(array, "list_to_array") ? array->args[0]
                                                : CALL(listings[type_element(array->type)], array);
}

const Expr *expr_unnested(Builder *builder, const Expr *value) {
    bool is_converted = expr_is_call(value, "list_to_array") || expr_is_call(value, "to_string_array");
    const Expr *strings = is_converted ? value->args[0] : value;
    const Expr *source = strings->list_source;
    if (strings->type != TYPE_STRING ||
        (source && source->kind == EXPR_CALL && !expr_is_call(source, "list_keep")))
        return expr_elements(builder, value);
    return source ? CALL("list_or_null", strings) : strings;
}

const Expr *expr_array_of(Builder *builder, const Expr *const *items, size_t count, ValueType type) {
    const Expr **cast = arena_array(builder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        cast[i] = expr_cast_as_is(builder, items[i], type_element(type));
    return expr_apply_as_is(builder, makers[type_element(type)], cast, count);
}

const Expr *expr_array_of_values(Builder *builder, const Expr *const *items, size_t count) {
    if (count > 1)
        return CALL("array_concat", expr_array_of_values(builder, items, count / 2),
                    expr_array_of_values(builder, items + count / 2, count - count / 2));
    return items[0]->list_source ? CALL("list_to_array", CALL("list_or_null", items[0]))
                                 : expr_array_of(builder, items, 1, TYPE_STRING_ARRAY);
}

const Expr *expr_literal_list(Builder *builder, const Expr *array) {
    ValueType type = type_element(array->type);
    ExprList literals = {0};
    for (Text items = document_elements(array->value.as_text), item; document_next(&items, &item);) {
        Value whole = {TYPE_JSON, document_kind(item) == DOCUMENT_NULL, .as_text = item};
        expr_list_add(
            builder, &literals,
            expr_constant(builder, type == TYPE_JSON ? whole : document_value(item, type, builder->arena)));
    }
    return expr_apply_as_is(builder, "list_of", literals.items, literals.count);
}

const Expr *expr_as_array(Builder *builder, const Expr *expr) {
    if (expr_is_call(expr, "list_of"))
        return expr_array_of(builder, expr->args, expr->arg_count, type_array_of(expr->type));
    if (expr->list_source)
        return CALL("list_to_array", expr);
    return type_is_array(expr->type) ? expr : expr_cast_as_is(builder, expr, type_array_of(expr->type));
}

/* A number is the same by way of its string, and a document by way of JSON. */
static const Expr *without_detour(const Expr *expr, ValueType type) {
    bool is_detour = (expr_is_call(expr, "json_to_string") && !type_is_text(type)) ||
                     (expr_is_call(expr, "json_scalar") && !type_is_nested(type)) ||
                     (expr_is_call(expr, "to_json") && type_is_array(type));
    return is_detour ? without_detour(expr->args[0], type) : expr;
}

const Expr *expr_cast_nested(Builder *builder, const Expr *expr, ValueType type) {
    expr = without_detour(expr, type);
    if (!type_is_nested(expr->type) && !type_is_nested(type))
        return NULL;
    if (expr->type == TYPE_BYTES || type == TYPE_BYTES)
        return builder_reject(builder, STATUS_INVALID, "a value of type %s cannot be converted to %s",
                              type_name(expr->type), type_name(type));
    if (expr->type == type)
        return expr;
    if (expr->list_source && !type_is_nested(expr->type))
        return expr_cast_as_is(builder, expr_as_array(builder, expr), type);
    if (type_is_array(expr->type) && !type_is_nested(type) && !expr->list_source)
        return expr_cast_as_is(builder, expr_elements(builder, expr), type);
    return CALL(casts[type], expr);
}

const Expr *expr_truth(Builder *builder, const Expr *expr) {
    if (!type_is_nested(without_detour(expr, TYPE_DOUBLE)->type))
        return CALL("to_boolean", expr);
    const Expr *of_number = CALL("to_boolean", expr_cast_as_is(builder, expr, TYPE_DOUBLE));
    return CALL("to_boolean",
                CALL("coalesce", of_number, CALL("to_boolean", expr_cast_as_is(builder, expr, TYPE_STRING))));
}

static bool is_at_literal(const Expr *expr) {
    return expr_is_call(expr, "json_at") && expr->args[1]->kind == EXPR_CONSTANT;
}

static Text path_of(const Expr *literal) {
    Text steps = document_items(literal->value.as_text);
    return (Text){steps.data, steps.size ? steps.size - 1 : 0};
}

const Expr *expr_json_at(Builder *builder, const Expr *document, Text path) {
    document = expr_cast_as_is(builder, document, TYPE_JSON);
    if (path.size == 0)
        return document;
    g_auto(Buffer) steps = {0};
    buffer_append_byte(&steps, TAG_ARRAY);
    if (is_at_literal(document)) {
        buffer_append_text(&steps, path_of(document->args[1]));
        document = document->args[0];
    }
    buffer_append_text(&steps, path);
    buffer_append_byte(&steps, TAG_END);
    Value literal = {TYPE_JSON_ARRAY, .as_text = text_of_bytes(buffer_bytes(&steps))};
    return CALL("json_at", document, expr_constant(builder, literal));
}

bool expr_is_extraction(const Expr *expr, Extraction *out) {
    bool is_length = expr_is_call(expr, "array_length") && expr->args[0]->type != TYPE_JSON_ARRAY;
    *out = (Extraction){.view = is_length                   ? VIEW_LENGTH
                                : is_one_of(expr, listings) ? VIEW_ELEMENTS
                                                            : VIEW_VALUE,
                        .type = expr->type};
    const Expr *inner = out->view == VIEW_VALUE ? expr : expr->args[0];
    inner = is_one_of(inner, casts) ? inner->args[0] : inner;
    if (is_at_literal(inner)) {
        out->path = path_of(inner->args[1]);
        inner = expr_is_call(inner->args[0], "to_json") ? inner->args[0]->args[0] : inner->args[0];
    }
    out->column = inner;
    return inner->kind == EXPR_COLUMN && type_is_nested(inner->type) &&
           (out->path.size || out->view != VIEW_VALUE);
}

const Expr *expr_extract(Builder *builder, Extraction extraction) {
    const Expr *value = expr_json_at(builder, extraction.column, extraction.path);
    if (extraction.view == VIEW_LENGTH)
        return CALL("array_length", expr_cast_as_is(builder, value, TYPE_STRING_ARRAY));
    if (extraction.view == VIEW_VALUE)
        return expr_cast_as_is(builder, value, extraction.type);
    return expr_elements(builder, expr_cast_as_is(builder, value, type_array_of(extraction.type)));
}
