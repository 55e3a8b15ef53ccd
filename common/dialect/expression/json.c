/* json.c: Druid's JSON functions. */
#include "common/dialect/expression/library.h"
#include "common/expr/nested.h"
#include "common/vector/nested/path.h"

static const Expr *json_arg(const Use *use, size_t index) {
    return expr_cast_as_is(use->builder, use->args[index], TYPE_JSON);
}

/* The first argument at the path in the second. */
BUILD(query) {
    Builder *builder = use->builder;
    const Expr *path = expr_cast_as_is(builder, use->args[1], TYPE_STRING);
    if (path->kind != EXPR_CONSTANT || expr_is_null(path))
        return CALL("json_at", json_arg(use, 0), CALL("json_path", path));
    g_auto(Buffer) steps = {0};
    Error error;
    if (path_from_text(path->value.as_text, false, &steps, &error) != STATUS_OK)
        builder_fail(builder, &error);
    return expr_json_at(builder, use->args[0], text_of_bytes(buffer_bytes(&steps)));
}

BUILD(query_array) { return expr_as_array(use->builder, query(use)); }

/* Without a type, it stays JSON until a use gives it one. */
BUILD(value) {
    Builder *builder = use->builder;
    const char *name = use_literal(use, 2, NULL);
    ValueType type = TYPE_JSON;
    if (name && !type_parse(name, &type))
        return builder_reject(builder, STATUS_INVALID, "json_value cannot give the type \"%.100s\"", name);
    return type == TYPE_JSON ? CALL("json_scalar", query(use))
                             : expr_or_default(builder, expr_cast_as_is(builder, query(use), type));
}

BUILD(keys) { return expr_call_as_is(use->builder, "json_keys", query(use)); }

BUILD(of_json) {
    return expr_or_default(use->builder,
                           expr_call_as_is(use->builder, use->function->target, json_arg(use, 0)));
}

BUILD(object) {
    if (use->count % 2)
        return builder_reject(use->builder, STATUS_INVALID, "json_object takes keys and values in pairs");
    return expr_apply_as_is(use->builder, "json_object", use->args, use->count);
}

/* A string is parsed, also where JSON holds it. The variant is whether anything else is an error. */
BUILD(parse) {
    Builder *builder = use->builder;
    const Expr *text = use->args[0];
    if (text->type == TYPE_STRING || expr_is_null(text))
        return CALL(use->function->name, expr_empty_as_null(builder, text));
    if (text->type == TYPE_JSON)
        return CALL(use->function->name, text);
    return use->function->variant
               ? builder_reject(builder, STATUS_INVALID, "parse_json takes a string, not a value of type %s",
                                type_name(text->type))
               : expr_null(builder, TYPE_JSON);
}

BUILD(merge) {
    Builder *builder = use->builder;
    const Expr *merged = NULL;
    for (size_t i = 0; i < use->count; i++) {
        const Expr *next =
            use->args[i]->type == TYPE_STRING ? CALL("parse_json", use->args[i]) : json_arg(use, i);
        merged = merged ? CALL("json_merge", merged, next) : next;
    }
    return merged;
}

const DruidFunction druid_json_functions[] = {
    {"json_keys", 2, 2, .build = keys, .arguments = "j, path",
     .summary = "The names of an object's members, or an array's indexes"},
    {"json_merge", 2, MANY_ARGS, .build = merge, .arguments = "a, b",
     .summary = "Objects are merged member by member, arrays are joined, and otherwise the last value wins. "
                "Strings are parsed"},
    {"json_object", 0, MANY_ARGS, .build = object, .arguments = "key, value, ...",
     .summary = "An object. SQL also writes a pair as `k: v`"},
    {"json_paths", 1, 1, "json_paths", of_json, .arguments = "j",
     .summary = "The paths of the scalars and of the arrays of scalars. For a scalar or a null that is `$`"},
    {"json_query", 2, 2, .build = query, .arguments = "j, path", .summary = "The JSON at the path"},
    {"json_query_array", 2, 2, .build = query_array, .arguments = "j, path",
     .summary = "The same as an array of JSON, for `UNNEST`. Another value becomes an array of one"},
    {"json_value", 2, 3, .build = value, .arguments = "j, path, type",
     .summary =
         "The scalar at the path, or with an array type the array of scalars; otherwise null. Booleans are 1 "
         "and 0. In SQL without `RETURNING` it is a `VARCHAR`, but is read as a number where one is wanted"},
    {"parse_json", 1, 1, .build = parse, .variant = true, .arguments = "s",
     .summary = "The JSON that `s` spells, of at most 1,024 levels. Invalid text is an error"},
    {"to_json_string", 1, 1, "json_text", of_json, .arguments = "x", .summary = "The JSON text of `x`"},
    {"try_parse_json", 1, 1, .build = parse, .arguments = "s",
     .summary = "The same as `parse_json`, but invalid text gives null"},
    {0},
};
