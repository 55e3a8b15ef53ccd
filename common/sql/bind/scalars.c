/* scalars.c: the functions of numbers, strings and addresses. */
#include "common/dialect/expression.h"
#include "common/sql/bind/function.h"

static Typed round_to_whole(const SqlCall *call) {
    return call->args[0].expr->type == TYPE_LONG ? call_result(call, call->args[0].expr) : call_native(call);
}

/* SQL counts characters from 1, and the expression language from 0. */
static const Expr *offset_by(const SqlCall *call, const Expr *index, int64_t distance) {
    Builder *builder = call->builder;
    return expr_call(builder, "add", expr_cast(builder, index, TYPE_LONG), expr_long(builder, distance));
}

static Typed substring(const SqlCall *call) {
    const Expr **args = call_exprs(call);
    return call_result(call,
                       expression_call(call->builder, "substring", args[0], offset_by(call, args[1], -1),
                                       call->count > 2 ? args[2] : expr_long(call->builder, -1)));
}

static Typed find(const SqlCall *call, const Expr *haystack, const Expr *needle) {
    const Expr *args[] = {haystack, needle, call->count > 2 ? offset_by(call, call->args[2].expr, -1) : NULL};
    return call_result(call,
                       offset_by(call, expression_apply(call->builder, "strpos", args, call->count), 1));
}

static Typed strpos(const SqlCall *call) { return find(call, call->args[0].expr, call->args[1].expr); }
static Typed position(const SqlCall *call) { return find(call, call->args[1].expr, call->args[0].expr); }

static Typed pad(const SqlCall *call) {
    const Expr **args = call_exprs(call);
    return call_result(call, expression_call(call->builder, call->function->target, args[0], args[1],
                                             call->count > 2 ? args[2] : expr_string(call->builder, " ")));
}

#define NUMBER WANT_NUMBER
#define STRING WANT_STRING

const SqlFunction sql_scalars[] = {
    {"PI", "pi", .bare = true},
    {"ABS", "abs", {NUMBER}},
    {"CEIL", "ceil", {NUMBER}, .bind = round_to_whole},
    {"CEILING", "ceil", {NUMBER}, .bind = round_to_whole},
    {"FLOOR", "floor", {NUMBER}, .bind = round_to_whole},
    {"ROUND", "round", {NUMBER, NUMBER}, .optional = 1},
    {"TRUNCATE", "truncate", {NUMBER, NUMBER}, .optional = 1},
    {"TRUNC", "truncate", {NUMBER, NUMBER}, .optional = 1},
    {"MOD", "%", {NUMBER, NUMBER}},
    {"DIV", "div", {NUMBER, NUMBER}, SQL_BIGINT},
    {"SAFE_DIVIDE", "safe_divide", {NUMBER, NUMBER}},
    {"POWER", "pow", {NUMBER, NUMBER}, SQL_DOUBLE},
    {"SQRT", "sqrt", {NUMBER}},
    {"EXP", "exp", {NUMBER}},
    {"LN", "log", {NUMBER}},
    {"LOG10", "log10", {NUMBER}},
    {"SIN", "sin", {NUMBER}},
    {"COS", "cos", {NUMBER}},
    {"TAN", "tan", {NUMBER}},
    {"COT", "cot", {NUMBER}},
    {"ASIN", "asin", {NUMBER}},
    {"ACOS", "acos", {NUMBER}},
    {"ATAN", "atan", {NUMBER}},
    {"ATAN2", "atan2", {NUMBER, NUMBER}},
    {"DEGREES", "todegrees", {NUMBER}},
    {"RADIANS", "toradians", {NUMBER}},
    {"BITWISE_AND", "bitwiseAnd", {NUMBER, NUMBER}},
    {"BITWISE_OR", "bitwiseOr", {NUMBER, NUMBER}},
    {"BITWISE_XOR", "bitwiseXor", {NUMBER, NUMBER}},
    {"BITWISE_COMPLEMENT", "bitwiseComplement", {NUMBER}},
    {"BITWISE_SHIFT_LEFT", "bitwiseShiftLeft", {NUMBER, NUMBER}},
    {"BITWISE_SHIFT_RIGHT", "bitwiseShiftRight", {NUMBER, NUMBER}},
    {"BITWISE_CONVERT_DOUBLE_TO_LONG_BITS", "bitwiseConvertDoubleToLongBits", {NUMBER}},
    {"BITWISE_CONVERT_LONG_BITS_TO_DOUBLE", "bitwiseConvertLongBitsToDouble", {NUMBER}},
    {"HUMAN_READABLE_BINARY_BYTE_FORMAT",
     "human_readable_binary_byte_format",
     {NUMBER, NUMBER},
     .optional = 1},
    {"HUMAN_READABLE_DECIMAL_BYTE_FORMAT",
     "human_readable_decimal_byte_format",
     {NUMBER, NUMBER},
     .optional = 1},
    {"HUMAN_READABLE_DECIMAL_FORMAT", "human_readable_decimal_format", {NUMBER, NUMBER}, .optional = 1},

    {"CONCAT", "concat", {STRING}, .repeated = true},
    {"TEXTCAT", "concat", {STRING, STRING}},
    {"CONTAINS_STRING", "contains_string", {STRING, STRING}, SQL_BOOLEAN},
    {"ICONTAINS_STRING", "icontains_string", {STRING, STRING}, SQL_BOOLEAN},
    {"DECODE_BASE64_UTF8", "decode_base64_utf8", {STRING}},
    {"LEFT", "left", {STRING, NUMBER}},
    {"RIGHT", "right", {STRING, NUMBER}},
    {"LENGTH", "strlen", {STRING}, SQL_INTEGER},
    {"CHAR_LENGTH", "strlen", {STRING}, SQL_INTEGER},
    {"CHARACTER_LENGTH", "strlen", {STRING}, SQL_INTEGER},
    {"STRLEN", "strlen", {STRING}, SQL_INTEGER},
    {"LOOKUP", "lookup", {STRING, STRING, STRING}, SQL_VARCHAR, .optional = 1},
    {"LOWER", "lower", {STRING}},
    {"UPPER", "upper", {STRING}},
    {"LPAD", "lpad", {STRING, NUMBER, STRING}, .optional = 1, .bind = pad},
    {"RPAD", "rpad", {STRING, NUMBER, STRING}, .optional = 1, .bind = pad},
    {"PARSE_LONG", "parse_long", {STRING, NUMBER}, .optional = 1},
    {"POSITION", NULL, {STRING, STRING, NUMBER}, SQL_INTEGER, .optional = 1, .bind = position},
    {"STRPOS", NULL, {STRING, STRING}, SQL_INTEGER, .bind = strpos},
    {"REGEXP_EXTRACT", "regexp_extract", {STRING, STRING, NUMBER}, .optional = 1},
    {"REGEXP_LIKE", "regexp_like", {STRING, STRING}, SQL_BOOLEAN},
    {"REGEXP_REPLACE", "regexp_replace", {STRING, STRING, STRING}},
    {"REPLACE", "replace", {STRING, STRING, STRING}},
    {"REPEAT", "repeat", {STRING, NUMBER}},
    {"REVERSE", "reverse", {STRING}},
    {"STRING_FORMAT", "format", {STRING, WANT_ANY}, .optional = 1, .repeated = true},
    {"SUBSTRING", NULL, {STRING, NUMBER, NUMBER}, .optional = 1, .bind = substring},
    {"SUBSTR", NULL, {STRING, NUMBER, NUMBER}, .optional = 1, .bind = substring},
    {"TRIM", "trim", {STRING, STRING}, .optional = 1},
    {"BTRIM", "trim", {STRING, STRING}, .optional = 1},
    {"LTRIM", "ltrim", {STRING, STRING}, .optional = 1},
    {"RTRIM", "rtrim", {STRING, STRING}, .optional = 1},

    {"IPV4_MATCH", "ipv4_match", {WANT_ANY, STRING}, SQL_BOOLEAN},
    {"IPV4_PARSE", "ipv4_parse", {WANT_ANY}},
    {"IPV4_STRINGIFY", "ipv4_stringify", {WANT_ANY}},
    {"IPV6_MATCH", "ipv6_match", {STRING, STRING}, SQL_BOOLEAN},
    {0},
};
