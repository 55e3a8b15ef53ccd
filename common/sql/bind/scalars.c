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

const SqlFunction sql_number_functions[] = {
    {"PI", "pi", .bare = true},
    {"ABS", "abs", TAKES(NUMBER)},
    {"CEIL", "ceil", TAKES(NUMBER), .bind = round_to_whole},
    {"CEILING", "ceil", TAKES(NUMBER), .bind = round_to_whole},
    {"FLOOR", "floor", TAKES(NUMBER), .bind = round_to_whole},
    {"ROUND", "round", TAKES(NUMBER, NUMBER), .optional = 1},
    {"TRUNCATE", "truncate", TAKES(NUMBER, NUMBER), .optional = 1},
    {"TRUNC", "truncate", TAKES(NUMBER, NUMBER), .optional = 1},
    {"MOD", "%", TAKES(NUMBER, NUMBER), .arguments = "x, y",
     .summary = "The remainder, with the sign of `x`. Both languages also have `x % y`"},
    {"DIV", "div", TAKES(NUMBER, NUMBER), SQL_BIGINT},
    {"SAFE_DIVIDE", "safe_divide", TAKES(NUMBER, NUMBER)},
    {"POWER", "pow", TAKES(NUMBER, NUMBER), SQL_DOUBLE},
    {"SQRT", "sqrt", TAKES(NUMBER)},
    {"EXP", "exp", TAKES(NUMBER)},
    {"LN", "log", TAKES(NUMBER)},
    {"LOG10", "log10", TAKES(NUMBER)},
    {"SIN", "sin", TAKES(NUMBER)},
    {"COS", "cos", TAKES(NUMBER)},
    {"TAN", "tan", TAKES(NUMBER)},
    {"COT", "cot", TAKES(NUMBER)},
    {"ASIN", "asin", TAKES(NUMBER)},
    {"ACOS", "acos", TAKES(NUMBER)},
    {"ATAN", "atan", TAKES(NUMBER)},
    {"ATAN2", "atan2", TAKES(NUMBER, NUMBER)},
    {"DEGREES", "todegrees", TAKES(NUMBER)},
    {"RADIANS", "toradians", TAKES(NUMBER)},
    {"BITWISE_AND", "bitwiseAnd", TAKES(NUMBER, NUMBER)},
    {"BITWISE_OR", "bitwiseOr", TAKES(NUMBER, NUMBER)},
    {"BITWISE_XOR", "bitwiseXor", TAKES(NUMBER, NUMBER)},
    {"BITWISE_COMPLEMENT", "bitwiseComplement", TAKES(NUMBER)},
    {"BITWISE_SHIFT_LEFT", "bitwiseShiftLeft", TAKES(NUMBER, NUMBER)},
    {"BITWISE_SHIFT_RIGHT", "bitwiseShiftRight", TAKES(NUMBER, NUMBER)},
    {"BITWISE_CONVERT_DOUBLE_TO_LONG_BITS", "bitwiseConvertDoubleToLongBits", TAKES(NUMBER)},
    {"BITWISE_CONVERT_LONG_BITS_TO_DOUBLE", "bitwiseConvertLongBitsToDouble", TAKES(NUMBER)},
    {"HUMAN_READABLE_BINARY_BYTE_FORMAT", "human_readable_binary_byte_format", TAKES(NUMBER, NUMBER),
     .optional = 1},
    {"HUMAN_READABLE_DECIMAL_BYTE_FORMAT", "human_readable_decimal_byte_format", TAKES(NUMBER, NUMBER),
     .optional = 1},
    {"HUMAN_READABLE_DECIMAL_FORMAT", "human_readable_decimal_format", TAKES(NUMBER, NUMBER), .optional = 1},
    {0},
};

const SqlFunction sql_string_functions[] = {
    {"CONCAT", "concat", TAKES(STRING), .repeated = true},
    {"TEXTCAT", "concat", TAKES(STRING, STRING), .arguments = "a, b"},
    {"CONTAINS_STRING", "contains_string", TAKES(STRING, STRING), SQL_BOOLEAN},
    {"ICONTAINS_STRING", "icontains_string", TAKES(STRING, STRING), SQL_BOOLEAN},
    {"DECODE_BASE64_UTF8", "decode_base64_utf8", TAKES(STRING)},
    {"LEFT", "left", TAKES(STRING, NUMBER)},
    {"RIGHT", "right", TAKES(STRING, NUMBER)},
    {"LENGTH", "strlen", TAKES(STRING), SQL_INTEGER},
    {"CHAR_LENGTH", "strlen", TAKES(STRING), SQL_INTEGER},
    {"CHARACTER_LENGTH", "strlen", TAKES(STRING), SQL_INTEGER},
    {"STRLEN", "strlen", TAKES(STRING), SQL_INTEGER},
    {"LOOKUP", "lookup", TAKES(STRING, STRING, STRING), SQL_VARCHAR, .optional = 1},
    {"LOWER", "lower", TAKES(STRING)},
    {"UPPER", "upper", TAKES(STRING)},
    {"LPAD", "lpad", TAKES(STRING, NUMBER, STRING), .optional = 1, .bind = pad},
    {"RPAD", "rpad", TAKES(STRING, NUMBER, STRING), .optional = 1, .bind = pad},
    {"PARSE_LONG", "parse_long", TAKES(STRING, NUMBER), .optional = 1},
    {"POSITION", NULL, TAKES(STRING, STRING, NUMBER), SQL_INTEGER, .optional = 1, .bind = position,
     .arguments = "part IN s[ FROM from]", .twin = "strpos"},
    {"STRPOS", NULL, TAKES(STRING, STRING), SQL_INTEGER, .bind = strpos, .twin = "strpos"},
    {"REGEXP_EXTRACT", "regexp_extract", TAKES(STRING, STRING, NUMBER), .optional = 1},
    {"REGEXP_LIKE", "regexp_like", TAKES(STRING, STRING), SQL_BOOLEAN},
    {"REGEXP_REPLACE", "regexp_replace", TAKES(STRING, STRING, STRING)},
    {"REPLACE", "replace", TAKES(STRING, STRING, STRING)},
    {"REPEAT", "repeat", TAKES(STRING, NUMBER)},
    {"REVERSE", "reverse", TAKES(STRING)},
    {"STRING_FORMAT", "format", TAKES(STRING, WANT_ANY), .optional = 1, .repeated = true},
    {"SUBSTRING", NULL, TAKES(STRING, NUMBER, NUMBER), .optional = 1, .bind = substring, .twin = "substring"},
    {"SUBSTR", NULL, TAKES(STRING, NUMBER, NUMBER), .optional = 1, .bind = substring, .twin = "substring"},
    {"TRIM", "trim", TAKES(STRING, STRING), .optional = 1, .arguments = "[BOTH characters FROM ]s"},
    {"BTRIM", "trim", TAKES(STRING, STRING), .optional = 1},
    {"LTRIM", "ltrim", TAKES(STRING, STRING), .optional = 1},
    {"RTRIM", "rtrim", TAKES(STRING, STRING), .optional = 1},

    {"IPV4_MATCH", "ipv4_match", TAKES(WANT_ANY, STRING), SQL_BOOLEAN},
    {"IPV4_PARSE", "ipv4_parse", TAKES(WANT_ANY)},
    {"IPV4_STRINGIFY", "ipv4_stringify", TAKES(WANT_ANY)},
    {"IPV6_MATCH", "ipv6_match", TAKES(STRING, STRING), SQL_BOOLEAN},
    {0},
};
