#include "overlord/ingest/row_time.h"

#include <math.h>

#include "overlord/format/text/text.h"
#include "overlord/ingest/convert.h"
#include "overlord/ingest/exact.h"

/* The years 0 to 9999. A time beyond them is nearly always a number in the wrong unit. */
#define EARLIEST_MS INT64_C(-62167219200000)
#define LATEST_MS INT64_C(253402300799999)
#define YEAR_1000_MS INT64_C(-30610224000000)

/* As milliseconds, a smaller number lies within four months of 1970; as seconds it reaches the year 2286. */
#define LEAST_AUTO_MS INT64_C(10000000000)

/* The year 2286. A larger number is a finer unit, or yyyyMMddHHmmss. */
#define MOST_AUTO_MS (1000 * LEAST_AUTO_MS)

typedef struct {
    const TimestampSpec *spec;
    Arena *arena;
    const char *problem;
} TimeReader;

static bool fail(TimeReader *reader, const char *problem) {
    reader->problem = problem;
    return false;
}

static bool fail_format(TimeReader *reader) {
    const TimestampSpec *spec = reader->spec;
    if (spec->format > TIME_ISO)
        return fail(reader,
                    arena_printf(reader->arena, "is not a time in the format \"%s\"", spec->format_name));
    return fail(reader, "is not an ISO 8601 time such as 2024-03-01T09:00:00Z; for another spelling, set "
                        "timestampSpec.format to millis, posix or a pattern such as dd/MM/yyyy HH:mm");
}

/* Whether the digits read as yyyyMMddHHmm too. As milliseconds, they are all in 1976. */
static bool looks_like_minute(int64_t digits) {
    int64_t year = digits / 100000000, month = digits / 1000000 % 100, day = digits / 10000 % 100;
    return year >= 1900 && year <= 2100 && month >= 1 && month <= 12 && day >= 1 && day <= 31 &&
           digits / 100 % 100 < 24 && digits % 100 < 60;
}

static bool is_surely_millis(int64_t whole) {
    return whole <= -LEAST_AUTO_MS || (whole >= LEAST_AUTO_MS && whole < MOST_AUTO_MS &&
                                       (whole >= 100 * LEAST_AUTO_MS || !looks_like_minute(whole)));
}

/* Like Joda, a pattern takes "24" for yyyy as the year 24. */
static bool read_by_pattern(TimeReader *reader, Text text, int64_t *out) {
    if (!time_patterns_parse(reader->spec->patterns, text, out))
        return fail_format(reader);
    if (*out >= YEAR_1000_MS || *out < EARLIEST_MS)
        return true;
    TimestampText read = timestamp_format(*out, NULL);
    return memmem(text.data, text.size, read.text, 4) ||
           fail(reader, arena_printf(reader->arena,
                                     "would be %s; for years of two digits, the format needs yy", read.text));
}

/* `fraction` is at least 0 and below 1. */
static bool read_number(TimeReader *reader, int64_t whole, double fraction, int64_t *out) {
    switch (reader->spec->format) {
    case TIME_POSIX: /* a microsecond makes up for the rounding of a decimal fraction */
        *out = CLAMP(whole, EARLIEST_MS, LATEST_MS) * SECOND_MS + (int64_t)(fraction * 1000 + 0.001);
        return true;
    case TIME_MICRO: *out = floor_divide(whole, 1000); return true;
    case TIME_NANO: *out = floor_divide(whole, 1000000); return true;
    default: *out = whole;
    }
    if (reader->spec->format == TIME_MILLIS || is_surely_millis(whole) ||
        whole > LATEST_MS) /* the caller refuses that */
        return true;
    return fail(reader,
                arena_printf(reader->arena,
                             "would be %s as milliseconds; set timestampSpec.format to posix if it is "
                             "seconds, to a pattern such as yyyyMMdd if it is a date, or else to millis",
                             timestamp_format(whole, NULL).text));
}

static bool read_real(TimeReader *reader, double real, int64_t *out) {
    return isfinite(real) ? read_number(reader, long_of_double(floor(real)), real - floor(real), out)
                          : fail_format(reader);
}

static bool read_text(TimeReader *reader, Text text, int64_t *out) {
    const TimestampSpec *spec = reader->spec;
    int64_t whole;
    double real;
    if (spec->format == TIME_PATTERN)
        return read_by_pattern(reader, text, out);
    if (spec->format != TIME_ISO && long_parse(text, &whole))
        return read_number(reader, whole, 0, out);
    if (spec->format > TIME_ISO)
        return double_parse(text, &real) ? read_real(reader, real, out) : fail_format(reader);
    return timestamp_parse(text, NULL, out) || fail_format(reader);
}

static bool read_cell(TimeReader *reader, const Cell *cell, int64_t *out) {
    const TimestampSpec *spec = reader->spec;
    bool takes_numbers = spec->format != TIME_ISO && spec->format != TIME_PATTERN;
    if (cell->kind == CELL_LONG && takes_numbers)
        return read_number(reader, cell->as_long, 0, out);
    if (cell->kind == CELL_DOUBLE && takes_numbers)
        return read_real(reader, cell->as_double, out);
    if (cell->kind >= CELL_LIST)
        return fail_format(reader);
    char room[NUMBER_TEXT_BYTES];
    Text text = text_trim(cell_spelling(cell, room));
    if (text.size)
        return read_text(reader, text, out);
    *out = spec->missing_value;
    return spec->has_missing_value ||
           fail(reader, "has no time; check timestampSpec.column, or set timestampSpec.missingValue");
}

static bool check_exact(TimeReader *reader, const Cell *cell) {
    static const double ticks_per_ms[TIME_PATTERN + 1] = {
        [TIME_POSIX] = 1e-3, [TIME_MILLIS] = 1, [TIME_MICRO] = 1e3, [TIME_NANO] = 1e6};
    bool is_auto_number = reader->spec->format == TIME_AUTO && cell->kind != CELL_STRING;
    double ticks = is_auto_number ? 1 : ticks_per_ms[reader->spec->format];
    char room[NUMBER_TEXT_BYTES];
    return (cell->kind == CELL_LONG && ticks <= 1) ||
           !time_is_finer_than_ms(text_trim(cell_spelling(cell, room)), ticks) ||
           fail(reader, "is finer than a millisecond, which timestampSpec.exact forbids");
}

static bool are_valid_millis(const TimestampSpec *spec, const RecordColumn *input, size_t count) {
    const Vector *vector = &input->vector;
    bool valid = !input->cells && vector->type == TYPE_LONG && vector->shape == SHAPE_FLAT &&
                 !vector->nulls &&
                 (input->meaning == MEANING_INSTANT ||
                  (input->meaning == MEANING_PLAIN && spec->format == TIME_MILLIS));
    for (size_t row = 0; valid && row < count; row++)
        valid = vector->longs[row] >= EARLIEST_MS && vector->longs[row] <= LATEST_MS;
    return valid;
}

Status row_times_read(const TimestampSpec *spec, const RecordColumn *input, Sieve *sieve, Arena *arena,
                      int64_t **out, Error *error) {
    size_t count = sieve->records->row_count;
    if (input && are_valid_millis(spec, input, count)) {
        *out = arena_copy(arena, input->vector.longs, count * sizeof **out);
        return STATUS_OK;
    }
    const Cell *cells = input ? NULL : arena_zeroed(arena, Cell, count);
    if (input)
        TRY(record_column_cells(input, count, arena, &cells, error));
    TimestampSpec effective = *spec;
    if (input && input->meaning == MEANING_INSTANT)
        effective.format = TIME_MILLIS;
    TimeReader reader = {&effective, arena};
    int64_t *times = *out = arena_array(arena, int64_t, count);
    for (size_t row = 0; row < count; row++) {
        bool known = read_cell(&reader, &cells[row], &times[row]) &&
                     (!spec->exact || check_exact(&reader, &cells[row]));
        if (G_LIKELY(known && times[row] >= EARLIEST_MS && times[row] <= LATEST_MS))
            continue;
        sieve_reject(
            sieve, row, &cells[row], spec->column,
            known ? "is not within the years 0 to 9999; if it is a number, set timestampSpec.format to "
                    "its unit: posix, millis, micro or nano"
                  : reader.problem);
        times[row] = 0;
    }
    return STATUS_OK;
}
