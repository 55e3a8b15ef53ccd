/* cast.c: conversions between SQL's types. Only those of times and booleans differ from the engine's. */
#include "common/dialect/expression.h"
#include "common/expr/nested.h"
#include "common/sql/bind/binder.h"

static const Expr *string_as_timestamp(Binder *binder, const Expr *string, SqlType type) {
    Builder *builder = binder->builder;
    if (string->kind != EXPR_CONSTANT || string->value.is_null)
        return expression_call(builder, "timestamp_parse", string, expr_string(builder, NULL),
                               binder_zone(binder));
    /* A mistyped bound must not pass as a null, which would match no row. */
    int64_t instant = 0;
    if (!timestamp_parse(string->value.as_text, binder->session.zone, &instant))
        binder_reject(binder, STATUS_INVALID,
                      type == SQL_DATE ? "Write it like '2024-03-01'."
                                       : "Write it like '2024-03-01 09:30:00'.",
                      "'%.*s' is not a valid %s", TEXT_SHOWN(string->value.as_text), sql_types[type].name);
    return expr_long(builder, instant);
}

static const Expr *cast_to_time(Binder *binder, Typed value, SqlType type) {
    Builder *builder = binder->builder;
    const Expr *instant = sql_is_string(value.type) ? string_as_timestamp(binder, value.expr, type)
                                                    : expr_cast(builder, value.expr, TYPE_LONG);
    if (type == SQL_TIMESTAMP)
        return instant;
    return expression_call(builder, "timestamp_floor", instant, expr_string(builder, "P1D"),
                           expr_string(builder, NULL), binder_zone(binder));
}

Typed typed_cast(Binder *binder, Typed value, SqlType type) {
    Builder *builder = binder->builder;
    if (value.type == type)
        return value;
    if (value.type == SQL_NULL)
        return (Typed){expr_or_default(builder, expr_null(builder, sql_types[type].runtime)), type};
    if (sql_is_interval(value.type) && !sql_is_number(type))
        return binder_reject(binder, STATUS_INVALID, NULL, "an %s cannot be converted to %s",
                             sql_types[value.type].name, sql_types[type].name);
    if (sql_is_array(value.type) && !sql_is_nested(type))
        return binder_reject(binder, STATUS_INVALID, "Use ARRAY_TO_STRING, ARRAY_ORDINAL or UNNEST.",
                             "a %s cannot be converted to %s", sql_type_describe(value.type),
                             sql_types[type].name);
    if (value.type == SQL_JSON && sql_is_time(type))
        return (Typed){expr_call(builder, "coalesce", cast_to_time(binder, value, type),
                                 cast_to_time(binder, typed_cast(binder, value, SQL_VARCHAR), type)),
                       type};
    if (sql_is_time(type))
        return (Typed){cast_to_time(binder, value, type), type};
    if (sql_is_time(value.type) && sql_is_string(type)) {
        const char *pattern = value.type == SQL_DATE ? "yyyy-MM-dd" : "yyyy-MM-dd HH:mm:ss";
        return (Typed){expression_call(builder, "timestamp_format", value.expr, expr_string(builder, pattern),
                                       binder_zone(binder)),
                       type};
    }
    if (type == SQL_BOOLEAN)
        return (Typed){expr_or_default(builder, expr_truth(builder, value.expr)), type};
    return (Typed){expr_cast(builder, value.expr, sql_types[type].runtime), type};
}

SqlType binder_unify(Binder *binder, SqlType a, SqlType b) {
    SqlType common;
    if (sql_type_unify(a, b, &common))
        return common;
    return binder_reject(binder, STATUS_INVALID, "Use CAST.", "values of types %s and %s cannot be mixed",
                         sql_type_describe(a), sql_type_describe(b))
        .type;
}
