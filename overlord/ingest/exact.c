#include "overlord/ingest/exact.h"

#include <math.h>

#include "common/base/text/decimal.h"
#include "overlord/format/text/text.h"
#include "overlord/rows/column_builder.h"

enum { MOST_DIGITS = 40 };

/* Copies the digits without the zeros at either end. Returns more than MOST_DIGITS if they do not fit. */
static size_t significant_digits(Text text, char out[MOST_DIGITS]) {
    size_t count = 0, last_nonzero = 0;
    for (size_t at = 0; at < text.size && (text.data[at] | 0x20) != 'e'; at++) {
        char digit = text.data[at];
        if (!g_ascii_isdigit(digit) || (digit == '0' && count == 0))
            continue;
        if (count < MOST_DIGITS)
            out[count] = digit;
        count++;
        last_nonzero = digit == '0' ? last_nonzero : count;
    }
    return last_nonzero;
}

/* Long digits are the double's own if they are the shortest for it, or what printf makes of it. */
static bool double_keeps_digits(Text text, double value) {
    char digits[MOST_DIGITS], own[MOST_DIGITS], printed[MOST_DIGITS + 16];
    size_t count = significant_digits(text, digits);
    if (count <= DBL_DIG)
        return count == 0 || isnormal(value);
    if (count > MOST_DIGITS || !isnormal(value))
        return false;
    Text spelled = {printed, long_format(decimal_shortest(value, false).digits, printed)};
    if (significant_digits(spelled, own) == count && memcmp(own, digits, count) == 0)
        return true;
    spelled.size = (size_t)g_snprintf(printed, sizeof printed, "%.*e", (int)count - 1, value);
    return significant_digits(spelled, own) == count && memcmp(own, digits, count) == 0;
}

static Fit long_fit(int64_t value) { return FITS_LONG | (long_fits_double(value) ? FITS_DOUBLE : 0); }

Fit text_fit(Text text) {
    size_t start = text.size && (text.data[0] == '-' || text.data[0] == '+'), end = start;
    while (end < text.size && g_ascii_isdigit(text.data[end]))
        end++;
    if (end > start + 1 && text.data[start] == '0')
        return 0;
    int64_t whole;
    if (end == text.size)
        return end > start && text.data[0] != '+' && long_parse(text, &whole) ? long_fit(whole) : 0;
    double real;
    return double_parse(text, &real) && double_keeps_digits(text, real) ? FITS_DOUBLE : 0;
}

Fit cell_fit(const Cell *cell) {
    switch (cell->kind) {
    case CELL_LONG: return long_fit(cell->as_long);
    case CELL_DOUBLE: return FITS_DOUBLE;
    case CELL_STRING: return text_fit(text_trim(cell_text(cell)));
    default: return 0;
    }
}

/* Of a value that has been read as a number. */
static ALWAYS_INLINE bool is_plainly_exact(const Cell *cell) {
    if (cell->kind != CELL_STRING)
        return cell->kind == CELL_NULL || cell->kind == CELL_DOUBLE;
    if (cell->size == 0 || cell->size > DBL_DIG)
        return false;
    const char *digits = cell->chars + (cell->size > 1 && cell->chars[0] == '-');
    return (*digits >= '1' && *digits <= '9') ||
           (*digits == '0' && (digits + 1 == cell->chars + cell->size || digits[1] == '.'));
}

Status exact_check(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve, Arena *arena,
                   Error *error) {
    if (column->type == TYPE_STRING || (!input->cells && input->vector.type == column->type))
        return STATUS_OK;
    const Cell *cells;
    TRY(record_column_cells(input, sieve->records->row_count, arena, &cells, error));
    for (size_t row = 0; row < sieve->records->row_count; row++) {
        const Cell *cell = &cells[row];
        if (G_LIKELY(is_plainly_exact(cell)) ||
            (cell->kind == CELL_STRING && !text_trim(cell_text(cell)).size))
            continue;
        Fit fit = cell_fit(cell); /* a long has taken a double only if that is whole */
        if (!(column->type == TYPE_LONG ? fit : fit & FITS_DOUBLE))
            sieve_reject(sieve, row, cell, column->field, "would not stay the same as a number");
    }
    return STATUS_OK;
}

static bool is_digits_with_marks(Text text) {
    size_t at = text.size && text.data[0] == '-';
    while (at < text.size && (g_ascii_isdigit(text.data[at]) || text.data[at] == ',' || text.data[at] == '.'))
        at++;
    return at && at == text.size && g_ascii_isdigit(text.data[at - 1]) && memchr(text.data, ',', at);
}

Status exact_refuse_numbers(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve, Arena *arena,
                            Error *error) {
    const Cell *cells;
    TRY(record_column_cells(input, sieve->records->row_count, arena, &cells, error));
    for (size_t row = 0; row < sieve->records->row_count; row++) {
        const Cell *cell = &cells[row];
        if (cell_fit(cell) || (cell->kind == CELL_STRING && is_digits_with_marks(text_trim(cell_text(cell)))))
            sieve_reject(sieve, row, cell, column->field,
                         "may be a number, in a column that was taken for text");
    }
    return STATUS_OK;
}

/* Whether a fraction has a digit other than 0 after its first three. */
static bool has_fine_fraction(Text text) {
    size_t at = text.size;
    while (at > 0 && text.data[at - 1] != '.' && text.data[at - 1] != ',')
        at--;
    for (size_t place = 0; at && at + place < text.size && g_ascii_isdigit(text.data[at + place]); place++)
        if (place >= 3 && text.data[at + place] != '0')
            return true;
    return false;
}

bool time_is_finer_than_ms(Text text, double ticks_per_ms) {
    if (!ticks_per_ms)
        return text.size > 20 && has_fine_fraction(text) && memchr(text.data, ':', text.size);
    int64_t whole;
    double real;
    if (long_parse(text, &whole))
        return ticks_per_ms > 1 && whole % (int64_t)ticks_per_ms;
    if (!double_parse(text, &real))
        return false;
    double ms = real / ticks_per_ms;
    return ticks_per_ms < 1 ? (double)long_of_double(ms + 0.5) / 1000 != real
                            : (double)long_of_double(ms) != ms;
}
