/* sort_key.c: Druid's orders of strings, as keys whose bytes are in that order. A key is not UTF-8. */
#include "common/base/text/number.h"
#include "common/expr/expr.h"
#include "common/expr/functions/text/writer.h"

static void put_byte(TextWriter *writer, int byte) { writer_repeat(writer, (char)byte, 1); }

static void put_count(TextWriter *writer, size_t count) {
    uint32_t big_endian = GUINT32_TO_BE((uint32_t)count);
    writer_append(writer, (Text){(const char *)&big_endian, sizeof big_endian});
}

/* Cuts off and returns the digits, or the other characters, at the start of `text`. */
static Text take_run(Text *text, bool digits) {
    Text run = {text->data, 0};
    while (run.size < text->size && (bool)g_ascii_isdigit(text->data[run.size]) == digits)
        run.size++;
    *text = text_from(*text, run.size);
    return run;
}

static bool take_byte(Text *text, char byte) {
    bool found = text->size && text->data[0] == byte;
    *text = text_from(*text, found);
    return found;
}

static Text without_leading_zeros(Text digits) {
    while (take_byte(&digits, '0'))
        continue;
    return digits;
}

static void put_integer(TextWriter *writer, Text digits) {
    put_count(writer, digits.size);
    writer_append(writer, digits);
}

/* In any case. Each byte is raised by one, which UTF-8 has room for, so that a zero can end the word. */
static void put_word(TextWriter *writer, Text word) {
    size_t start = writer->bytes.size;
    writer_append_in_case(writer, word, false);
    for (size_t at = start; at < writer->bytes.size; at++)
        writer->bytes.data[at]++;
    put_byte(writer, 0);
}

static void lexicographic_key(TextWriter *writer) { writer_append(writer, writer_text(writer, 0)); }

static void strlen_key(TextWriter *writer) {
    put_count(writer, text_units(writer_text(writer, 0)));
    lexicographic_key(writer);
}

/* Numbers come before words. Of two equal numbers, that with fewer leading zeros is first. */
static void alphanumeric_key(TextWriter *writer) {
    for (Text rest = writer_text(writer, 0); rest.size;) {
        bool is_number = g_ascii_isdigit(rest.data[0]);
        Text run = take_run(&rest, is_number);
        put_byte(writer, !is_number);
        if (is_number) {
            put_integer(writer, without_leading_zeros(run));
            put_count(writer, run.size);
        } else {
            put_word(writer, run);
        }
    }
}

/* What is not a number comes first. A number is its sign, the place of its first digit, and its digits, so
 * that any length compares exactly and 1.0 equals 1. */
static void numeric_key(TextWriter *writer) {
    enum { NOT_A_NUMBER, NEGATIVE, ZERO, POSITIVE, EXPONENT_BIAS = INT32_MAX };
    Text rest = writer_text(writer, 0);
    bool negative = !take_byte(&rest, '+') && take_byte(&rest, '-');
    Text whole = take_run(&rest, true), fraction = take_byte(&rest, '.') ? take_run(&rest, true) : (Text){0};
    int64_t exponent = 0;
    bool has_exponent = take_byte(&rest, 'e') || take_byte(&rest, 'E');
    if (whole.size + fraction.size == 0 || (has_exponent ? !long_parse(rest, &exponent) : rest.size > 0) ||
        exponent < -EXPONENT_BIAS / 2 || exponent > EXPONENT_BIAS / 2) {
        put_byte(writer, NOT_A_NUMBER);
        lexicographic_key(writer);
        return;
    }
    whole = without_leading_zeros(whole);
    Text decimals = whole.size ? fraction : without_leading_zeros(fraction);
    bool is_zero = whole.size + decimals.size == 0;
    put_byte(writer, is_zero ? ZERO : negative ? NEGATIVE : POSITIVE);
    if (is_zero)
        return;
    size_t start = writer->bytes.size;
    put_count(writer, (size_t)(exponent + EXPONENT_BIAS) + whole.size - (fraction.size - decimals.size));
    writer_append(writer, whole);
    writer_append(writer, decimals);
    while (!writer->status && writer->bytes.data[writer->bytes.size - 1] == '0')
        writer->bytes.size--;
    put_byte(writer, 0);
    for (size_t at = start; negative && at < writer->bytes.size; at++)
        writer->bytes.data[at] ^= 0xff;
}

/* What may come next in a version, in Maven's order. */
typedef enum {
    ALPHA,
    BETA,
    MILESTONE,
    CANDIDATE,
    SNAPSHOT,
    RELEASE,
    SERVICE_PACK,
    OTHER_WORD,
    NUMBER_AFTER_DASH,
    NUMBER_AFTER_DOT
} VersionPart;

static VersionPart version_qualifier(Text word, bool before_digit) {
    static const struct {
        const char *name;
        VersionPart part;
    } known[] = {{"alpha", ALPHA},         {"a", ALPHA},       {"beta", BETA},       {"b", BETA},
                 {"milestone", MILESTONE}, {"m", MILESTONE},   {"rc", CANDIDATE},    {"cr", CANDIDATE},
                 {"ga", RELEASE},          {"final", RELEASE}, {"release", RELEASE}, {"snapshot", SNAPSHOT},
                 {"sp", SERVICE_PACK}};
    for (size_t i = 0; i < G_N_ELEMENTS(known) && (word.size > 1 || before_digit); i++)
        if ((word.data[0] | 0x20) == known[i].name[0] && strlen(known[i].name) == word.size &&
            g_ascii_strncasecmp(word.data, known[i].name, word.size) == 0)
            return known[i].part;
    return OTHER_WORD;
}

/* Zeros count only if another number follows them after a dot: 1.0-rc is 1-rc, and 1.0 is 1. */
static void version_key(TextWriter *writer) {
    size_t significant_end = writer->bytes.size;
    VersionPart number = NUMBER_AFTER_DOT;
    for (Text rest = writer_text(writer, 0); rest.size && !writer->status;) {
        if (number == NUMBER_AFTER_DASH)
            writer->bytes.size = significant_end;
        if (g_ascii_isdigit(rest.data[0]) || rest.data[0] == '.' || rest.data[0] == '-') {
            Text digits = without_leading_zeros(take_run(&rest, true));
            put_byte(writer, number);
            put_integer(writer, digits);
            significant_end = digits.size ? writer->bytes.size : significant_end;
        } else {
            Text word = {rest.data, 0};
            for (; rest.size && !g_ascii_isdigit(rest.data[0]) && rest.data[0] != '.' && rest.data[0] != '-';
                 word.size++)
                rest = text_from(rest, 1);
            VersionPart part = version_qualifier(word, rest.size && g_ascii_isdigit(rest.data[0]));
            writer->bytes.size = significant_end;
            if (part != RELEASE)
                put_byte(writer, part);
            if (part == OTHER_WORD)
                put_word(writer, word);
            significant_end = writer->bytes.size;
        }
        number = !take_byte(&rest, '-') && take_byte(&rest, '.') ? NUMBER_AFTER_DOT : NUMBER_AFTER_DASH;
    }
    writer->bytes.size = significant_end;
    put_byte(writer, RELEASE);
}

typedef struct {
    const char *name;
    void (*write)(TextWriter *writer);
} Ordering;

static Status prepare_ordering(const Expr *call, Arena *arena G_GNUC_UNUSED, const void **out, Error *error) {
    static const Ordering orderings[] = {{"lexicographic", lexicographic_key},
                                         {"alphanumeric", alphanumeric_key},
                                         {"numeric", numeric_key},
                                         {"strlen", strlen_key},
                                         {"version", version_key}};
    Text name = call->args[1]->value.as_text;
    for (size_t i = 0; name.size && i < G_N_ELEMENTS(orderings); i++) {
        *out = &orderings[i];
        if (g_ascii_strcasecmp(name.data, orderings[i].name) == 0)
            return STATUS_OK;
    }
    error_format(error, STATUS_INVALID, "unrecognized ordering \"%.*s\"", TEXT_SHOWN(name));
    return error_hint(error, "Use lexicographic, alphanumeric, numeric, strlen or version.");
}

KERNEL(sort_key) {
    return map_writing_with(call, out, ((const Ordering *)call->prepared)->write, NULL, error);
}

const ScalarFunction sort_key_functions[] = {
    {{"sort_key", {ARG_STRING, ARG_STRING | ARG_LITERAL}, .result = TYPE_STRING},
     .run = sort_key,
     .prepare = prepare_ordering},
    {{0}},
};
