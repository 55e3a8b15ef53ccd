/* general.c: Druid's operators, and its functions of numbers and strings. */
#include "common/dialect/expression/library.h"
#include "common/expr/lookup.h"

static bool are_longs(const Use *use) {
    return use->args[0]->type == TYPE_LONG && use->args[1]->type == TYPE_LONG;
}

BUILD(plus) {
    bool are_strings = use->args[0]->type == TYPE_STRING && use->args[1]->type == TYPE_STRING;
    return expr_apply(use->builder, are_strings ? "concat" : "add", use->args, 2);
}

BUILD(minus) {
    if (use->count == 2)
        return expr_apply(use->builder, "subtract", use->args, 2);
    return expr_call(use->builder, "multiply", use->args[0], expr_long(use->builder, -1));
}

BUILD(power) { return expr_apply(use->builder, are_longs(use) ? "long_pow" : "pow", use->args, 2); }

BUILD(whole_quotient) {
    return expr_cast(use->builder, expr_apply(use->builder, "divide", use->args, 2), TYPE_LONG);
}

BUILD(safe_divide) {
    Builder *builder = use->builder;
    const Expr *divisor =
        use->args[1]->type == TYPE_STRING ? expr_cast(builder, use->args[1], TYPE_DOUBLE) : use->args[1];
    divisor = expr_call_as_is(builder, "null_if", divisor, expr_long(builder, 0));
    return expr_or_default(builder, expr_call_as_is(builder, "divide", use->args[0], divisor));
}

BUILD(complement) {
    return expr_call(use->builder, "bitwise_xor", use->args[0], expr_long(use->builder, -1));
}

BUILD(pi) { return expr_double(use->builder, G_PI); }

BUILD(null_if_no_args) {
    if (use->count == 0)
        return expr_or_default(use->builder, expr_null(use->builder, TYPE_STRING));
    return expr_apply(use->builder, use->function->name, use->args, use->count);
}

enum { NOT_BEFORE = 1, NOT_AFTER = 2 };

BUILD(negated) {
    Builder *builder = use->builder;
    const Expr *test =
        use->function->variant & NOT_BEFORE
            ? expr_call(builder, use->function->target, expr_call(builder, "not", use->args[0]))
            : expr_apply(builder, use->function->target, use->args, use->count);
    return use->function->variant & NOT_AFTER ? expr_call(builder, "not", test) : test;
}

/* Pairs of a test and a result, and perhaps a last result for all else. With a subject, tests are values. */
BUILD(choice) {
    Builder *builder = use->builder;
    bool has_subject = use->function->variant;
    ExprList pairs = {0};
    for (size_t i = has_subject; i < use->count; i += 2) {
        bool is_last = i + 1 == use->count;
        expr_list_add(builder, &pairs,
                      is_last       ? expr_long(builder, 1)
                      : has_subject ? expr_call(builder, "equal", use->args[0], use->args[i])
                                    : use->args[i]);
        expr_list_add(builder, &pairs, use->args[i + !is_last]);
    }
    return expr_apply(builder, "case", pairs.items, pairs.count);
}

BUILD(cast) {
    const char *name = use_literal(use, 1, "null");
    g_autofree char *plain = g_ascii_strup(name, -1);
    bool has_suffix = g_str_has_suffix(plain, "_ARRAY");
    if (has_suffix)
        plain[strlen(plain) - strlen("_ARRAY")] = '\0';
    ValueType type;
    if (!type_parse(plain, &type))
        return builder_reject(use->builder, strchr(name, '<') ? STATUS_UNSUPPORTED : STATUS_INVALID,
                              "cannot cast to the type %.100s", name);
    type = has_suffix ? type_array_of(type) : type;
    if (!type_is_array(type) || type == TYPE_JSON_ARRAY || type_is_nested(use->args[0]->type))
        return expr_cast(use->builder, use->args[0], type);
    const Expr *array = array_cast(use->builder, use_array(use, 0), type_element(type));
    return array->list_source ? array : expr_call_as_is(use->builder, "list_each", array);
}

/* An array or an object is shown as its JSON text. */
BUILD(format) {
    Builder *builder = use->builder;
    const Expr **args = arena_copy(builder->arena, use->args, use->count * sizeof *args);
    for (size_t i = 1; i < use->count; i++)
        if (type_is_nested(args[i]->type))
            args[i] =
                expr_call_as_is(builder, "coalesce",
                                args[i]->type == TYPE_JSON ? expr_cast_as_is(builder, args[i], TYPE_STRING)
                                                           : expr_null(builder, TYPE_STRING),
                                expr_call_as_is(builder, "json_text", args[i]));
    return expr_apply(builder, "format", args, use->count);
}

BUILD(contains_in_any_case) {
    Builder *builder = use->builder;
    return expr_call(builder, "contains_string", expr_call(builder, "fold_case", use->args[0]),
                     expr_call(builder, "fold_case", use->args[1]));
}

BUILD(looked_up) {
    Builder *builder = use->builder;
    const Expr *key = expr_cast(builder, use->args[0], TYPE_STRING);
    const Expr *value = expr_empty_as_null(builder, expr_lookup(builder, key, use_literal(use, 1, "")));
    if (use->count > 2)
        value = expr_call_as_is(builder, "coalesce", value, use->args[2]);
    return expr_or_default(builder, value);
}

const DruidFunction druid_logic_functions[] = {
    {"+", 2, 2, .build = plus},
    {"-", 1, 2, .build = minus},
    {"*", 2, 2, "multiply"},
    {"/", 2, 2, "divide"},
    {"%", 2, 2, "modulo"},
    {"^", 2, 2, .build = power},
    {"<", 2, 2, "less"},
    {"<=", 2, 2, "less_equal"},
    {">", 2, 2, "greater"},
    {">=", 2, 2, "greater_equal"},
    {"==", 2, 2, "equal"},
    {"!=", 2, 2, "not_equal"},
    {"&&", 2, MANY_ARGS, "and"},
    {"||", 2, MANY_ARGS, "or"},
    {"!", 1, 1, "not"},

    {"case_searched", 2, MANY_ARGS, .build = choice, .arguments = "test, result, ...[, else]",
     .summary = "The result of the first test that is true. A branch that is not taken cannot fail"},
    {"case_simple", 3, MANY_ARGS, .build = choice, .variant = true,
     .arguments = "x, value, result, ...[, else]",
     .summary = "The same, for the first value that equals `x`"},
    {"cast", 2, 2, .build = cast, .arguments = "x, type",
     .summary = "`x` as `'LONG'`, `'FLOAT'`, `'DOUBLE'`, `'STRING'` or an array type; in SQL, `CAST(x AS "
                "type)`. A string that is no number becomes null"},
    {"coalesce", 1, MANY_ARGS, .arguments = "x", .summary = "The first that is not null"},
    {"greatest", 0, MANY_ARGS, .build = null_if_no_args, .arguments = "x",
     .summary = "The highest. Nulls are passed over"},
    {"if", 3, 3, .build = choice, .arguments = "test, a, b",
     .summary = "`a` if the test is true, and otherwise `b`. The other cannot fail"},
    {"isdistinctfrom", 2, 2, "same", negated, NOT_AFTER, .arguments = "x, y",
     .summary = "Whether they differ, with null as a value like any other. Never null"},
    {"isfalse", 1, 1, "is_true", negated, NOT_BEFORE, .arguments = "x",
     .summary = "Whether `x` is false. Never null"},
    {"isnull", 1, 1, "is_null", .arguments = "x", .summary = "Whether `x` is null. Never null"},
    {"istrue", 1, 1, "is_true", .arguments = "x", .summary = "Whether `x` is true. Never null"},
    {"least", 0, MANY_ARGS, .build = null_if_no_args, .arguments = "x",
     .summary = "The lowest. Nulls are passed over"},
    {"notdistinctfrom", 2, 2, "same", .arguments = "x, y", .summary = "The opposite of `isdistinctfrom`"},
    {"notfalse", 1, 1, "is_true", negated, NOT_BEFORE | NOT_AFTER, .arguments = "x",
     .summary = "The opposite of `isfalse`"},
    {"notnull", 1, 1, "is_null", negated, NOT_AFTER, .arguments = "x", .summary = "The opposite of `isnull`"},
    {"nottrue", 1, 1, "is_true", negated, NOT_AFTER, .arguments = "x", .summary = "The opposite of `istrue`"},
    {"nvl", 2, 2, "coalesce", .arguments = "x, y", .summary = "`x`, or `y` if that is null"},
    {0},
};

const DruidFunction druid_number_functions[] = {
    {"abs", 1, 1, .arguments = "x", .summary = "The absolute value"},
    {"acos", 1, 1, .arguments = "x", .summary = "The arc cosine"},
    {"asin", 1, 1, .arguments = "x", .summary = "The arc sine"},
    {"atan", 1, 1, .arguments = "x", .summary = "The arc tangent"},
    {"atan2", 2, 2, .arguments = "y, x", .summary = "The angle of the point (`x`, `y`)"},
    {"bitwiseAnd", 2, 2, "bitwise_and", .arguments = "x, y", .summary = "The bits that both have"},
    {"bitwiseComplement", 1, 1, .build = complement, .arguments = "x", .summary = "Every bit inverted"},
    {"bitwiseConvertDoubleToLongBits", 1, 1, "bits_of_double", .arguments = "x",
     .summary = "The IEEE 754 bits of a double, as a long"},
    {"bitwiseConvertLongBitsToDouble", 1, 1, "double_of_bits", .arguments = "x",
     .summary = "The double with those IEEE 754 bits"},
    {"bitwiseOr", 2, 2, "bitwise_or", .arguments = "x, y", .summary = "The bits that either has"},
    {"bitwiseShiftLeft", 2, 2, "shift_left", .arguments = "x, n", .summary = "`x` shifted left by `n` bits"},
    {"bitwiseShiftRight", 2, 2, "shift_right", .arguments = "x, n",
     .summary = "`x` shifted right by `n` bits, with its sign kept"},
    {"bitwiseXor", 2, 2, "bitwise_xor", .arguments = "x, y", .summary = "The bits that only one has"},
    {"cbrt", 1, 1, .arguments = "x", .summary = "The cube root"},
    {"ceil", 1, 1, .arguments = "x", .summary = "Rounded up to a whole number"},
    {"copysign", 2, 2, .arguments = "x, y", .summary = "`x` with the sign of `y`"},
    {"cos", 1, 1, .arguments = "x", .summary = "The cosine"},
    {"cosh", 1, 1, .arguments = "x", .summary = "The hyperbolic cosine"},
    {"cot", 1, 1, .arguments = "x", .summary = "The cotangent"},
    {"div", 2, 2, .build = whole_quotient, .arguments = "x, y",
     .summary = "The quotient without its fraction"},
    {"exp", 1, 1, .arguments = "x", .summary = "e to the power of `x`"},
    {"expm1", 1, 1, .arguments = "x", .summary = "`exp(x) - 1`, precise near 0"},
    {"floor", 1, 1, .arguments = "x", .summary = "Rounded down to a whole number"},
    {"getExponent", 1, 1, "get_exponent", .arguments = "x", .summary = "The binary exponent"},
    {"human_readable_binary_byte_format", 1, 2, .arguments = "x, precision",
     .summary = "Such as `1.50 KiB`. The precision is 0 to 3, by default 2"},
    {"human_readable_decimal_byte_format", 1, 2, .arguments = "x, precision",
     .summary = "The same in powers of 1,000, such as `1.50 KB`"},
    {"human_readable_decimal_format", 1, 2, .arguments = "x, precision",
     .summary = "The same without the unit, such as `1.50 K`"},
    {"hypot", 2, 2, .arguments = "x, y", .summary = "`sqrt(x * x + y * y)`"},
    {"log", 1, 1, .arguments = "x", .summary = "The natural logarithm"},
    {"log10", 1, 1, .arguments = "x", .summary = "The logarithm to base 10"},
    {"log1p", 1, 1, .arguments = "x", .summary = "`log(1 + x)`, precise near 0"},
    {"max", 2, 2, .arguments = "x, y", .summary = "The higher of two numbers"},
    {"min", 2, 2, .arguments = "x, y", .summary = "The lower of two numbers"},
    {"nextafter", 2, 2, .arguments = "x, y", .summary = "The next double after `x` in the direction of `y`"},
    {"nextUp", 1, 1, "next_up", .arguments = "x", .summary = "The next higher double"},
    {"pi", 0, 0, .build = pi, .summary = "3.14159..."},
    {"pow", 2, 2, .arguments = "x, y", .summary = "`x` to the power of `y`"},
    {"remainder", 2, 2, .arguments = "x, y",
     .summary = "The IEEE 754 remainder: `x` less the nearest multiple of `y`"},
    {"rint", 1, 1, .arguments = "x",
     .summary = "The nearest whole number, with halves going to the even one"},
    {"round", 1, 2, .arguments = "x, places",
     .summary = "Rounded on the printed digits, with halves going away from zero: `round(1.005, 2)` is 1.01"},
    {"safe_divide", 2, 2, .build = safe_divide, .arguments = "x, y",
     .summary = "`x / y`, or null if `y` is 0"},
    {"scalb", 2, 2, .arguments = "x, n", .summary = "`x` times 2 to the power of `n`"},
    {"signum", 1, 1, .arguments = "x", .summary = "-1, 0 or 1, by the sign"},
    {"sin", 1, 1, .arguments = "x", .summary = "The sine"},
    {"sinh", 1, 1, .arguments = "x", .summary = "The hyperbolic sine"},
    {"sqrt", 1, 1, .arguments = "x", .summary = "The square root"},
    {"tan", 1, 1, .arguments = "x", .summary = "The tangent"},
    {"tanh", 1, 1, .arguments = "x", .summary = "The hyperbolic tangent"},
    {"todegrees", 1, 1, "degrees", .arguments = "x", .summary = "Radians as degrees"},
    {"toradians", 1, 1, "radians", .arguments = "x", .summary = "Degrees as radians"},
    {"truncate", 1, 2, .arguments = "x, places",
     .summary = "Cut on the printed digits: `truncate(0.29, 2)` is 0.29"},
    {"ulp", 1, 1, .arguments = "x", .summary = "The distance to the next double of larger size"},
    {0},
};

const DruidFunction druid_string_functions[] = {
    {"concat", 0, MANY_ARGS, .build = null_if_no_args, .arguments = "s", .summary = "The strings, joined"},
    {"contains_string", 2, 2, .arguments = "s, part", .summary = "Whether `s` holds `part`"},
    {"decode_base64_utf8", 1, 1, .arguments = "s", .summary = "The UTF-8 text that the Base64 stands for"},
    {"format", 1, MANY_ARGS, .build = format, .arguments = "pattern, x",
     .summary = "Java's `%s %b %d %o %x %e %f %g %n %%`, with flags, width, precision and argument index. A "
                "null prints as `null`"},
    {"icontains_string", 2, 2, .build = contains_in_any_case, .arguments = "s, part",
     .summary = "Whether `s` holds `part`, in any case"},
    {"ipv4_match", 2, 2, .arguments = "address, subnet",
     .summary = "Whether the address is in the subnet. What is no address matches nothing"},
    {"ipv4_parse", 1, 1, .arguments = "address", .summary = "The address as a long, or null if it is none"},
    {"ipv4_stringify", 1, 1, .arguments = "address",
     .summary = "The address in dotted form, or null if it is none"},
    {"ipv6_match", 2, 2, .arguments = "address, subnet", .summary = "The same as `ipv4_match`, for IPv6"},
    {"left", 2, 2, .arguments = "s, n", .summary = "The first `n` characters"},
    {"like", 2, 3, .arguments = "s, pattern, escape",
     .summary = "Whether `s` matches the literal pattern, in which `%` is any text and `_` any character"},
    {"lookup", 2, 3, .build = looked_up, .arguments = "s, name, otherwise",
     .summary = "The value for `s` in a [registered lookup](querying.md#lookups)"},
    {"lower", 1, 1, .arguments = "s", .summary = "In small letters"},
    {"lpad", 2, 3, .arguments = "s, n, filler",
     .summary = "Filled on the left, or cut, to `n` characters. Null if `n` is 0"},
    {"ltrim", 1, 2, .arguments = "s, characters",
     .summary = "Without those characters, by default spaces, at its start"},
    {"parse_long", 1, 2, .arguments = "s, radix", .summary = "The integer that `s` spells, or null"},
    {"regexp_extract", 2, 3, .arguments = "s, pattern, group",
     .summary = "The first match, or that group of it. Null without a match"},
    {"regexp_like", 2, 2, .arguments = "s, pattern",
     .summary = "Whether the pattern matches anywhere in `s`"},
    {"regexp_replace", 3, 3, .arguments = "s, pattern, replacement",
     .summary = "Every match replaced. The replacement may hold `$1` and `${name}`"},
    {"repeat", 2, 2, .arguments = "s, n", .summary = "`s` written `n` times. Null if `n` is 0"},
    {"replace", 3, 3, .arguments = "s, old, new", .summary = "Every `old` replaced by `new`"},
    {"reverse", 1, 1, .arguments = "s", .summary = "The characters in reverse order"},
    {"right", 2, 2, .arguments = "s, n", .summary = "The last `n` characters"},
    {"rpad", 2, 3, .arguments = "s, n, filler",
     .summary = "Filled on the right, or cut, to `n` characters. Null if `n` is 0"},
    {"rtrim", 1, 2, .arguments = "s, characters",
     .summary = "Without those characters, by default spaces, at its end"},
    {"strlen", 1, 1, .arguments = "s", .summary = "The length"},
    {"strpos", 2, 3, .arguments = "s, part, from",
     .summary = "Where `part` first is. If it is absent, -1 in an expression and 0 in SQL"},
    {"substring", 2, 3, .arguments = "s, start, length",
     .summary = "That part of `s`. Null if `start` is past the last character"},
    {"trim", 1, 2, .arguments = "s, characters",
     .summary = "Without those characters, by default spaces, at both ends. In place of `BOTH`, SQL also "
                "takes `LEADING` and `TRAILING`"},
    {"upper", 1, 1, .arguments = "s", .summary = "In capital letters"},
    {0},
};
