/* format.c: Java's String.format, and Druid's human-readable sizes, which are written with it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/text/decimal.h"
#include "common/base/text/number.h"
#include "common/expr/functions/text/writer.h"

/* In the order of FLAG_LETTERS. */
typedef enum {
    LEFT = 1,
    PREFIX = 2,
    PLUS = 4,
    SPACE = 8,
    ZEROS = 16,
    GROUPS = 32,
    PARENTHESES = 64,
    SAME_ARG = 128
} Flag;
#define FLAG_LETTERS "-#+ 0,(<"

/* %[index$][flags][width][.precision]conversion */
typedef struct {
    Text source;
    int index, flags, width;
    int precision;   /* -1 for none */
    char conversion; /* in small letters */
    bool upper;
} Directive;

static int read_count(Text text, size_t *at) {
    int count = 0;
    for (; *at < text.size && g_ascii_isdigit(text.data[*at]); ++*at)
        count = MIN(count * 10 + text.data[*at] - '0', COMPOSED_TEXT_LIMIT_BYTES + 1);
    return count;
}

static Directive read_directive(Text text) {
    g_assert(text.data); /* it starts with the percent sign */
    size_t at = 1;
    Directive directive = {.index = read_count(text, &at), .precision = -1};
    if (at < text.size && text.data[at] == '$' && directive.index) {
        at++;
    } else {
        at = 1;
        directive.index = 0;
    }
    for (const char *letters = FLAG_LETTERS, *flag;
         at < text.size && text.data[at] <= '<' && text.data[at] && (flag = strchr(letters, text.data[at]));
         at++)
        directive.flags |= 1 << (flag - letters);
    directive.width = read_count(text, &at);
    if (at < text.size && text.data[at] == '.') {
        at++;
        directive.precision = read_count(text, &at);
    }
    char letter = at < text.size ? text.data[at++] : '?';
    directive.upper = g_ascii_isupper(letter);
    directive.conversion = directive.upper ? (char)(letter | 0x20) : letter;
    directive.source = (Text){text.data, at};
    return directive;
}

static Text written_since(const TextWriter *writer, size_t start) {
    return text_from(text_of_bytes(buffer_bytes(&writer->bytes)), start);
}

/* Fills what was written from `start` on up to `width`, by inserting at `place`. */
static void fill(TextWriter *writer, size_t start, size_t place, int width, char filler) {
    size_t units = width ? text_units(written_since(writer, start)) : 0, moved = writer->bytes.size - place;
    if ((size_t)width <= units || !writer_extend(writer, (size_t)width - units))
        return;
    memmove(writer->bytes.data + place + ((size_t)width - units), writer->bytes.data + place, moved);
    memset(writer->bytes.data + place, filler, (size_t)width - units);
}

/* The places [from, to) of `digits`, which have endless zeros on both sides. */
static void write_digits(TextWriter *writer, Text digits, int from, int to, bool grouped) {
    size_t count = (size_t)MAX(to - from, 0);
    char *room = count ? writer_extend(writer, count + (grouped ? (count - 1) / 3 : 0)) : NULL;
    for (int place = from; room && place < to; place++) {
        if (grouped && place > from && (to - place) % 3 == 0)
            *room++ = ',';
        *room++ = place >= 0 && place < (int)digits.size ? digits.data[place] : '0';
    }
}

static void write_decimal(TextWriter *writer, Decimal decimal, const Directive *directive) {
    char room[NUMBER_TEXT_BYTES];
    int decimals = directive->precision < 0 ? 6 : directive->precision;
    bool general = directive->conversion == 'g', scientific = directive->conversion == 'e';
    decimals = general ? MAX(decimals, 1) - 1 : decimals;
    int lowest = general || scientific
                     ? (int)long_format(decimal.digits, room) + decimal.exponent - 1 - decimals
                     : -decimals;
    decimal = decimal_round(decimal, lowest, true);
    Text digits = {room, long_format(decimal.digits, room)};
    int point = decimal.digits ? (int)digits.size + decimal.exponent : 1, exponent = point - 1;
    scientific |= general && (exponent < -4 || exponent > decimals);
    if (scientific)
        point = 1;
    else if (general)
        decimals -= exponent;
    write_digits(writer, digits, MIN(point - 1, 0), point, directive->flags & GROUPS);
    writer_repeat(writer, '.', decimals > 0 || (directive->flags & PREFIX));
    write_digits(writer, digits, point, point + decimals, false);
    if (scientific) {
        writer_append(writer, text_of(exponent < 0 ? "e-" : "e+"));
        int count = (int)long_format(abs(exponent), room);
        write_digits(writer, (Text){room, (size_t)count}, MIN(count - 2, 0), count, false);
    }
}

static void write_number(TextWriter *writer, Value value, const Directive *directive) {
    size_t start = writer->bytes.size;
    bool is_long = value.type == TYPE_LONG;
    if (!is_long && isnan(value.as_double)) {
        writer_append(writer, text_of("NaN"));
        return;
    }
    int flags = directive->flags;
    bool negative = is_long ? value.as_long < 0 : signbit(value.as_double),
         enclosed = negative && (flags & PARENTHESES);
    writer_repeat(writer,
                  enclosed       ? '('
                  : negative     ? '-'
                  : flags & PLUS ? '+'
                                 : ' ',
                  negative || (flags & (PLUS | SPACE)));
    size_t first_digit = writer->bytes.size;
    char room[NUMBER_TEXT_BYTES];
    if (is_long) {
        Text digits = text_from((Text){room, long_format(value.as_long, room)}, negative);
        write_digits(writer, digits, 0, (int)digits.size, flags & GROUPS);
    } else if (isinf(value.as_double)) {
        writer_append(writer, text_of("Infinity"));
        flags = 0;
    } else {
        write_decimal(writer, decimal_shortest(value.as_double, false), directive);
    }
    writer_repeat(writer, ')', enclosed);
    if (flags & ZEROS)
        fill(writer, start, first_digit, directive->width, '0');
}

static void write_bits(TextWriter *writer, uint64_t bits, const Directive *directive) {
    size_t start = writer->bytes.size;
    int step = directive->conversion == 'x' ? 4 : 3;
    if (directive->flags & PREFIX)
        writer_append(writer, text_of(step == 4 ? "0x" : "0"));
    size_t first_digit = writer->bytes.size;
    char room[NUMBER_TEXT_BYTES], *at = room + sizeof room;
    do
        *--at = "0123456789abcdef"[bits & ((1u << step) - 1)];
    while (bits >>= step);
    writer_append(writer, (Text){at, (size_t)(room + sizeof room - at)});
    if (directive->flags & ZEROS)
        fill(writer, start, first_digit, directive->width, '0');
}

static void write_plain(TextWriter *writer, Value value, const Directive *directive) {
    char room[NUMBER_TEXT_BYTES];
    Text text = directive->conversion == 'b' ? text_of(value.is_null ? "false" : "true")
                : value.is_null              ? text_of("null")
                : type_is_text(value.type)   ? value.as_text
                : value.type == TYPE_LONG    ? (Text){room, long_format(value.as_long, room)}
                                             : (Text){room, double_format(value.as_double, room)};
    writer_append_units(writer, text, 0, directive->precision < 0 ? text.size : (size_t)directive->precision);
}

static void write_value(TextWriter *writer, Value value, const Directive *directive) {
    char conversion = directive->conversion;
    bool wants_long = conversion == 'd' || conversion == 'x' || conversion == 'o';
    if (conversion == 's' || conversion == 'b' || value.is_null)
        write_plain(writer, value, directive);
    else if (wants_long ? value.type != TYPE_LONG : !type_is_real(value.type))
        writer_fail(writer, STATUS_INVALID, "the format %.*s needs a %s, not a %s",
                    TEXT_SHOWN(directive->source), type_name(wants_long ? TYPE_LONG : TYPE_DOUBLE),
                    type_name(value.type));
    else if (wants_long && conversion != 'd')
        write_bits(writer, (uint64_t)value.as_long, directive);
    else
        write_number(writer, value, directive);
}

static bool is_valid(const Directive *directive) {
    int flags = directive->flags & ~SAME_ARG, signs = PLUS | SPACE | PARENTHESES;
    bool plain = !directive->upper, whole = directive->precision < 0;
    if ((flags & (LEFT | ZEROS) && !directive->width) || (flags & LEFT && flags & ZEROS) ||
        (flags & PLUS && flags & SPACE))
        return false;
    switch (directive->conversion) {
    case 's':
    case 'b': return !(flags & ~LEFT);
    case 'd': return plain && whole && !(flags & PREFIX);
    case 'o': return plain && whole && !(flags & (signs | GROUPS));
    case 'x': return whole && !(flags & (signs | GROUPS));
    case 'f': return plain;
    case 'e': return !(flags & GROUPS);
    case 'g': return !(flags & PREFIX);
    case '%': return whole && !(flags & ~LEFT);
    case 'n': return plain && whole && !flags && !directive->width;
    default: return false;
    }
}

/* Which arguments the directives so far have taken. */
typedef struct {
    size_t latest, in_order;
} Progress;

static void write_directive(TextWriter *writer, const Directive *directive, Progress *progress) {
    size_t start = writer->bytes.size;
    if (!is_valid(directive)) {
        bool lacking = directive->conversion && strchr("aht", directive->conversion);
        writer_fail(writer, lacking ? STATUS_UNSUPPORTED : STATUS_INVALID, "the format %.*s is not %s",
                    TEXT_SHOWN(directive->source), lacking ? "supported" : "valid");
    } else if (directive->conversion == '%' || directive->conversion == 'n') {
        writer_repeat(writer, directive->conversion == 'n' ? '\n' : '%', 1);
    } else {
        if (!(directive->flags & SAME_ARG))
            progress->latest = directive->index ? (size_t)directive->index : ++progress->in_order;
        if (progress->latest == 0 || progress->latest >= writer->call->arg_count)
            writer_fail(writer, STATUS_INVALID, "the format %.*s has no argument",
                        TEXT_SHOWN(directive->source));
        else
            write_value(writer, vector_value(&writer->call->args[progress->latest], writer->row), directive);
    }
    if (directive->upper) {
        Text small = arena_text(writer->call->arena, written_since(writer, start));
        writer->bytes.size = start;
        writer_append_in_case(writer, small, true);
    }
    fill(writer, start, directive->flags & LEFT ? writer->bytes.size : start, directive->width, ' ');
}

WRITING_KERNEL(format) {
    writer->is_null = row_is_null(&writer->call->args[0], writer->row);
    Text rest = writer->is_null ? (Text){0} : writer_text(writer, 0);
    Progress progress = {0};
    for (size_t at; !writer->status && (at = text_find(rest, 0, text_of("%"))) != NOT_IN_TEXT;) {
        writer_append(writer, (Text){rest.data, at});
        Directive directive = read_directive(text_from(rest, at));
        write_directive(writer, &directive, &progress);
        rest = text_from(rest, at + directive.source.size);
    }
    writer_append(writer, rest);
}

/* Druid drops the remainder of each division by 1000 but the last. */
static void write_size(TextWriter *writer, int64_t step, const char *unit) {
    int64_t value = writer_long(writer, 0),
            precision = writer->call->arg_count > 1 ? writer_long(writer, 1) : 2;
    if (precision < 0 || precision > 3) {
        writer_fail(writer, STATUS_INVALID,
                    "the precision of a human-readable format must be 0 to 3, not %" PRId64, precision);
        return;
    }
    if (value > -step && value < step) {
        write_number(writer, value_long(value), &(Directive){0});
        writer_repeat(writer, ' ', *unit != '\0');
    } else {
        int prefix = 0;
        int64_t reduced = value;
        for (; reduced <= -step * step || reduced >= step * step; prefix++)
            reduced /= step;
        double scaled = step == 1024 ? ldexp((double)value, -10 * (prefix + 1)) : (double)reduced / 1000;
        write_number(writer, value_double(scaled),
                     &(Directive){.precision = (int)precision, .conversion = 'f'});
        writer_append(writer, (Text){(char[]){' ', "KMGTPE"[prefix], 'i'}, step == 1024 ? 3 : 2});
    }
    writer_append(writer, text_of(unit));
}

WRITING_KERNEL(binary_bytes) { write_size(writer, 1024, "B"); }
WRITING_KERNEL(decimal_bytes) { write_size(writer, 1000, "B"); }
WRITING_KERNEL(decimal_number) { write_size(writer, 1000, ""); }

#define SIZE(name)                                                                                           \
    { name, {ARG_LONG, ARG_LONG}, .optional = 1, .result = TYPE_STRING }

const ScalarFunction format_functions[] = {
    {{"format", {ARG_STRING, ARG_ANY}, .optional = 1, .repeated = 1, .result = TYPE_STRING},
     .run = format,
     .sees_nulls = true},
    {SIZE("human_readable_binary_byte_format"), .run = binary_bytes},
    {SIZE("human_readable_decimal_byte_format"), .run = decimal_bytes},
    {SIZE("human_readable_decimal_format"), .run = decimal_number},
    {{0}},
};
