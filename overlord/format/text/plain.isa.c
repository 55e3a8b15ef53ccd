#include "overlord/format/text/plain.h"

#include "common/base/text/decimal.h"
#include "overlord/format/json_shim.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __AVX2__
enum { WIDTH = 32 };
#else
enum { WIDTH = 16 };
#endif

typedef uint8_t Chars __attribute__((vector_size(WIDTH)));
typedef int8_t Hits __attribute__((vector_size(WIDTH)));

static ALWAYS_INLINE Chars chars_at(const char *at) {
    Chars chars;
    memcpy(&chars, at, sizeof chars);
    return chars;
}

/* The index of the first hit, or WIDTH. */
static ALWAYS_INLINE size_t first_hit(Hits hits) {
#ifdef __AVX2__
    return _tzcnt_u32((uint32_t)_mm256_movemask_epi8((__m256i)hits));
#elif defined(__x86_64__)
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)hits) | 1u << WIDTH);
#else
    uint64_t low = load_u64(&hits), high = load_u64((const char *)&hits + 8);
    return low ? (size_t)__builtin_ctzll(low) / 8 : high ? 8 + (size_t)__builtin_ctzll(high) / 8 : WIDTH;
#endif
}

/* The first `a`, `b` or byte below `least`, which is at least 1 so that the padding ends the search. */
static ALWAYS_INLINE const char *find(const char *at, uint8_t a, uint8_t b, uint8_t least) {
    for (;; at += WIDTH) {
        Chars chars = chars_at(at);
        size_t found = first_hit((chars == a) | (chars == b) | (chars < least));
        if (G_LIKELY(found < WIDTH))
            return at + found;
    }
}

static ALWAYS_INLINE const char *skip_digits(const char *at) {
    for (;; at += WIDTH) {
        size_t found = first_hit((Chars)(chars_at(at) - '0') > 9);
        if (G_LIKELY(found < WIDTH))
            return at + found;
    }
}

/* Of 1 to 8 digits: pairs, then fours, then all. */
static ALWAYS_INLINE uint64_t few_digits(const char *at, size_t count) {
    uint64_t word = (load_u64(at) << 8 * (8 - count)) & 0x0f0f0f0f0f0f0f0f;
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000ffff0000ffff;
    return word * (10000 * UINT64_C(0x100000000) + 1) >> 32;
}

/* Of 1 to 19. */
static ALWAYS_INLINE uint64_t digits_value(const char *at, size_t count) {
    if (G_LIKELY(count <= 8))
        return few_digits(at, count);
    uint64_t high = count <= 16 ? few_digits(at, count - 8)
                                : few_digits(at, count - 16) * 100000000 + few_digits(at + count - 16, 8);
    return high * 100000000 + few_digits(at + count - 8, 8);
}

static const char *read_long_real(const char *start, const char *at, Cell *out) {
    if ((*at | 0x20) == 'e') {
        const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
        at = skip_digits(exponent);
        if (at == exponent)
            return NULL;
    }
    *out = (Cell){CELL_DOUBLE};
    return real_parse(start, (size_t)(at - start), &out->as_double) ? at : NULL;
}

/* Returns the end of a number in JSON's grammar, or NULL. Minus zero, and integers beyond a long, are not
 * plain. */
static ALWAYS_INLINE const char *read_number(const char *start, Cell *out) {
    bool negative = *start == '-';
    const char *digits = G_UNLIKELY(negative) ? start + 1 : start, *at = skip_digits(digits);
    size_t count = (size_t)(at - digits);
    if (G_UNLIKELY((count - 1 >= 19) | ((*digits == '0') & (count > 1))))
        return NULL;
    uint64_t whole = digits_value(digits, count);
    if (*at != '.' && (*at | 0x20) != 'e') {
        *out = (Cell){CELL_LONG, .as_long = (int64_t)(negative ? -whole : whole)};
        return G_UNLIKELY(whole - negative > INT64_MAX) ? NULL : at;
    }
    if (*at != '.')
        return read_long_real(start, at, out);
    const char *fraction = at + 1;
    at = skip_digits(fraction);
    size_t decimals = (size_t)(at - fraction);
    if (decimals == 0)
        return NULL;
    if (count + decimals > 15 || (*at | 0x20) == 'e')
        return read_long_real(start, at, out);
    int64_t scaled =
        (int64_t)whole * long_powers_of_ten[decimals] + (int64_t)digits_value(fraction, decimals);
    double value = (double)scaled / exact_powers_of_ten[decimals];
    *out = (Cell){CELL_DOUBLE, .as_double = negative ? -value : value};
    return at;
}

/* Where the next line starts, if `at` ends this one, or NULL. */
static ALWAYS_INLINE const char *after_line_end(const char *at) {
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
}

static ALWAYS_INLINE const char *skip_spaces(const char *at) {
    while (*at == ' ')
        at++;
    return at;
}

static ALWAYS_INLINE const char *read_value(const char *at, Cell *out) {
    if (*at == '"') {
        const char *end = find(at + 1, '"', '\\', ' ');
        *out = cell_of_text((Text){at + 1, (size_t)(end - at - 1)});
        return *end == '"' ? end + 1 : NULL;
    }
    if (*at <= '9')
        return read_number(at, out);
    *out = (Cell){*at == 'n' ? CELL_NULL : CELL_BOOL, .as_long = *at == 't'};
    if (memcmp(at, "null", 4) == 0 || memcmp(at, "true", 4) == 0)
        return at + 4;
    return memcmp(at, "false", 5) == 0 ? at + 5 : NULL;
}

static ALWAYS_INLINE bool has_lead(const char *at, const Member *member) {
    size_t same = first_hit(chars_at(at) != chars_at(member->lead));
    if (sizeof(Chars) < LEAD_BYTES && same == WIDTH)
        same += first_hit(chars_at(at + WIDTH) != chars_at(member->lead + WIDTH));
    return member->lead_size - 1 < same;
}

/* Makes the member that is named at `start` the next after `previous`. Returns where its value starts, or
 * NULL. */
static const char *read_name(const char *start, Member *previous, GHashTable *members) {
    const char *quote = skip_spaces(start), *end = *quote == '"' ? find(quote + 1, '"', '\\', ' ') : NULL;
    const char *colon = end && *end == '"' ? skip_spaces(end + 1) : NULL;
    if (!colon || *colon != ':')
        return NULL;
    Text name = {quote + 1, (size_t)(end - quote - 1)};
    if (!previous->next || !text_equal(previous->next->name, name))
        previous->next = g_hash_table_lookup(members, &name);
    if (!previous->next)
        return NULL;
    const char *value = skip_spaces(colon + 1);
    previous->next->lead_size = value - start <= LEAD_BYTES ? (size_t)(value - start) : 0;
    memcpy(previous->next->lead, start, LEAD_BYTES);
    return value;
}

static ALWAYS_INLINE const char *read_object(Member *member, GHashTable *members, const char *at,
                                             size_t row) {
    if (*at != '{')
        return NULL;
    do {
        at++;
        if (G_LIKELY(member->next && has_lead(at, member->next)))
            at += member->next->lead_size;
        else if (!(at = read_name(at, member, members)))
            return NULL;
        member = member->next;
        Cell unused;
        if (!(at = read_value(at, member->cells ? &member->cells[row] : &unused)))
            return NULL;
    } while (G_LIKELY(*at == ',') || *(at = skip_spaces(at)) == ',');
    return *at == '}' ? after_line_end(at + 1) : NULL;
}

static void take_until(Text *text, const char *at) {
    *text = (Text){at, text->size - (size_t)(at - text->data)};
}

static size_t read_objects(Member *start, GHashTable *members, Text *text, size_t row, size_t end_row) {
    const char *at = text->data;
    for (const char *next; row < end_row && (next = read_object(start, members, at, row)); row++)
        at = next;
    take_until(text, at);
    return row;
}

/* Returns the byte after the field, whatever that is. */
static ALWAYS_INLINE const char *read_field(const char *at, bool is_number, char delimiter, bool quotes,
                                            Cell *out) {
    const char *end;
    if (is_number && (end = read_number(at, out)) && (*end == delimiter || *end == '\n' || *end == '\r'))
        return end;
    if (*at == '"' && quotes) {
        end = find(at + 1, '"', '\n', 1);
        *out = cell_of_text((Text){at + 1, (size_t)(end - at - 1)});
        return *end == '"' ? end + 1 : at;
    }
    end = find(at, (uint8_t)delimiter, (uint8_t)delimiter, '\r' + 1);
    *out = (Cell){end > at ? CELL_STRING : CELL_NULL, (uint32_t)(end - at), .chars = at};
    return end;
}

static ALWAYS_INLINE const char *read_line(const PlainColumn *columns, size_t column_count, char delimiter,
                                           bool quotes, const char *at, size_t row) {
    bool has_value = false;
    for (const PlainColumn *column = columns;; column++, at++) {
        Cell unused;
        has_value |= ((uint8_t)*at > '"') & (*at != delimiter);
        has_value |= (*at == '"') & ((uint8_t)at[1] > '"');
        at = read_field(at, column->is_number, delimiter, quotes,
                        column->cells ? &column->cells[row] : &unused);
        if (column + 1 == columns + column_count)
            return has_value ? after_line_end(at) : NULL;
        if (*at != delimiter)
            return NULL;
    }
}

static size_t read_fields(const PlainColumn *columns, size_t column_count, char delimiter, bool quotes,
                          Text *text, size_t row, size_t end_row) {
    const char *at = text->data;
    for (const char *next;
         row < end_row && (next = read_line(columns, column_count, delimiter, quotes, at, row)); row++)
        at = next;
    take_until(text, at);
    return row;
}

static int64_t count_lines(Text text) {
    enum { BLOCK_BYTES = 128 * WIDTH }; /* so that no byte of a sum overflows */
    int64_t count = 0;
    size_t at = 0;
    for (; at + BLOCK_BYTES <= text.size; at += BLOCK_BYTES) {
        Chars sums = {0};
        for (size_t i = 0; i < BLOCK_BYTES; i += WIDTH)
            sums -= (Chars)(chars_at(text.data + at + i) == '\n');
        for (size_t i = 0; i < WIDTH; i++)
            count += sums[i];
    }
    for (; at < text.size; at++)
        count += text.data[at] == '\n';
    return count;
}

const PlainKernels PER_ISA(plain_kernels) = {read_objects, read_fields, count_lines};
