#include "common/base/text/number.h"

#include <glib.h>
#include <math.h>

#include "common/base/text/decimal.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static size_t sign_size(Text text, size_t at) {
    return at < text.size && (text.data[at] == '-' || text.data[at] == '+');
}

bool long_parse(Text text, int64_t *out) {
    size_t at = sign_size(text, 0);
    if (at == text.size)
        return false;
    int64_t negated = 0; /* the negative range is the larger one */
    for (; at < text.size; at++)
        if (!is_digit(text.data[at]) || __builtin_mul_overflow(negated, 10, &negated) ||
            __builtin_sub_overflow(negated, text.data[at] - '0', &negated))
            return false;
    if (text.data[0] != '-' && negated == INT64_MIN)
        return false;
    *out = text.data[0] == '-' ? negated : -negated;
    return true;
}

static bool parse_named(Text name, bool negative, double *out) {
    if (text_equal(name, text_of("NaN")))
        *out = NAN;
    else if (text_equal(name, text_of("Infinity")))
        *out = negative ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

static bool is_exponent(Text text, size_t at) {
    if (text.data[at] != 'e' && text.data[at] != 'E')
        return false;
    at += 1 + sign_size(text, at + 1);
    size_t start = at;
    while (at < text.size && is_digit(text.data[at]))
        at++;
    return at > start && at == text.size;
}

bool double_parse(Text text, double *out) {
    size_t start = sign_size(text, 0), at = start, digits = 0, decimals = 0;
    if (start == text.size)
        return false;
    bool negative = text.data[0] == '-', past_point = false;
    uint64_t mantissa = 0;
    for (; at < text.size; at++) {
        if (is_digit(text.data[at])) {
            mantissa = mantissa * 10 + (uint64_t)(text.data[at] - '0');
            digits++;
            decimals += past_point;
        } else if (text.data[at] == '.' && !past_point) {
            past_point = true;
        } else {
            break;
        }
    }
    if (digits == 0)
        return parse_named((Text){text.data + start, text.size - start}, negative, out);
    if (at == text.size && digits <= 15) {
        *out = (negative ? -1 : 1) * ((double)mantissa / exact_powers_of_ten[decimals]);
        return true;
    }
    if (at < text.size && !is_exponent(text, at))
        return false;
    g_autofree char *string = g_strndup(text.data, text.size);
    *out = g_ascii_strtod(string, NULL);
    return true;
}

enum { EIGHT_DIGITS = 100000000 };

/* A byte for each digit, the first lowest. Each step splits all the fields of the word at once. */
static inline uint64_t spread_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f, twos = hundreds | (fours - hundreds * 100)
                                                                                        << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

static inline char *put_eight_digits(char *out, uint64_t value, bool with_leading_zeros) {
    uint64_t digits = spread_digits(value);
    int skipped = with_leading_zeros ? 0 : __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_u64(out, (digits | 0x3030303030303030) >> 8 * skipped);
    return out + 8 - skipped;
}

size_t long_format(int64_t value, char *out) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value, upper = magnitude / EIGHT_DIGITS;
    *out = '-';
    char *at = out + (value < 0);
    if (upper >= EIGHT_DIGITS)
        at = put_eight_digits(at, upper / EIGHT_DIGITS, false);
    if (upper)
        at = put_eight_digits(at, upper % EIGHT_DIGITS, upper >= EIGHT_DIGITS);
    return (size_t)(put_eight_digits(at, magnitude % EIGHT_DIGITS, upper > 0) - out);
}

static char *put(char *out, const char *data, size_t size) { return mempcpy(out, data, size); }

static size_t format_like_java(double value, bool single, char *out) {
    if (isnan(value))
        return (size_t)(put(out, "NaN", 3) - out);
    char *at = signbit(value) ? put(out, "-", 1) : out;
    if (isinf(value))
        return (size_t)(put(at, "Infinity", 8) - out);

    Decimal decimal = decimal_shortest(value, single);
    char digits[NUMBER_TEXT_BYTES] = {0};
    int count = (int)long_format(decimal.digits, digits);
    memset(digits + count, '0', 8);
    int point = count + decimal.exponent; /* digits before the point */
    while (count > 1 && digits[count - 1] == '0')
        count--;

    bool scientific = point > 7 || point < -2;
    int whole = scientific ? 1 : MAX(point, 0);
    /* Copies of a fixed size take no call. What they bring too much is overwritten, or lies past the end. */
    memcpy(at, whole ? digits : "0.000000", 8);
    at[MAX(whole, 1)] = '.';
    at += whole ? whole + 1 : 2 - point;
    memcpy(at, digits + whole, 20);
    at += MAX(count - whole, 1);
    if (scientific) {
        at = put(at, "E", 1);
        at = put(at, digits, long_format(point - 1, digits));
    }
    return (size_t)(at - out);
}

size_t double_format(double value, char *out) { return format_like_java(value, false, out); }
size_t float_format(float value, char *out) { return format_like_java(value, true, out); }

static Text trimmed(Text text) {
    while (text.size && g_ascii_isspace(text.data[0]))
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && g_ascii_isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

bool long_of_text(Text text, int64_t *out) {
    if (long_parse(trimmed(text), out))
        return true;
    double real;
    bool valid = double_of_text(text, &real) && real >= -0x1p63 && real < 0x1p63;
    *out = long_of_double(real);
    WholePart part;
    if (fabs(real) >= 0x1p52 && fabs(real) <= 0x1p63 && whole_part_of_text(text, &part)) {
        *out = part.whole;
        valid = part.rest_sign == 0 || (part.whole != INT64_MAX && part.whole != INT64_MIN);
    }
    return valid;
}

bool double_of_text(Text text, double *out) {
    *out = 0;
    return double_parse(trimmed(text), out);
}

/* Of digits with an optional point and exponent. A magnitude beyond `most` is that, with a rest. */
static uint64_t whole_magnitude(Text text, uint64_t most, bool *has_rest) {
    size_t end = 0;
    while (end < text.size && is_digit(text.data[end]))
        end++;
    int64_t whole_digits = (int64_t)end, exponent = 0;
    while (end < text.size && g_ascii_tolower(text.data[end]) != 'e')
        end++;
    if (end < text.size && !long_parse((Text){text.data + end + 1, text.size - end - 1}, &exponent))
        exponent = text.data[end + 1] == '-' ? INT64_MIN : INT64_MAX;
    whole_digits += CLAMP(exponent, INT64_MIN / 2, INT64_MAX / 2);

    __uint128_t magnitude = 0;
    *has_rest = false;
    for (size_t at = 0; at < end && magnitude <= most; at++) {
        if (text.data[at] == '.')
            continue;
        if (whole_digits-- > 0)
            magnitude = magnitude * 10 + (unsigned)(text.data[at] - '0');
        else
            *has_rest |= text.data[at] != '0';
    }
    for (; whole_digits > 0 && magnitude > 0 && magnitude <= most; whole_digits--)
        magnitude *= 10;
    *has_rest |= magnitude > most;
    return (uint64_t)MIN(magnitude, most);
}

bool whole_part_of_text(Text text, WholePart *out) {
    text = trimmed(text);
    *out = (WholePart){0};
    if (long_parse(text, &out->whole))
        return true;
    double real;
    if (!double_parse(text, &real))
        return false;
    bool negative = text.data[0] == '-' && !isnan(real), has_rest = true;
    size_t start = sign_size(text, 0);
    uint64_t most = (uint64_t)INT64_MAX + negative;
    uint64_t magnitude = isfinite(real)
                             ? whole_magnitude((Text){text.data + start, text.size - start}, most, &has_rest)
                             : most;
    *out = (WholePart){(int64_t)(negative ? -magnitude : magnitude), negative ? -has_rest : has_rest};
    return true;
}
