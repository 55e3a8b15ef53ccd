#include "overlord/ingest/conform.h"

#include <inttypes.h>

#include "common/base/text/number.h"
#include "common/base/time/timestamp.h"
#include "common/catalog/model/declaration.h"
#include "overlord/format/text/text.h"

static bool is_word(Text text, const char *word) {
    return text.size == strlen(word) && g_ascii_strncasecmp(text.data, word, text.size) == 0;
}

static bool read_spelled(Text text, const DeclaredType *type, int64_t *out) {
    if (long_parse(text, out))
        return true;
    if (type->spelling == SPELLED_AS_TIME)
        return timestamp_parse(text, NULL, out);
    *out = is_word(text, "true");
    return *out || is_word(text, "false");
}

/* Turns the strings that stand for a boolean or a time into longs. */
static Status read_strings(RecordColumn *input, const ColumnSpec *column, Sieve *sieve, Arena *arena,
                           Error *error) {
    const DeclaredType *type = column->declared->type;
    size_t count = sieve->records->row_count;
    const Cell *given;
    TRY(record_column_cells(input, count, arena, &given, error));
    Cell *cells = arena_copy(arena, given, count * sizeof *cells);
    for (size_t row = 0; row < count; row++) {
        if (given[row].kind != CELL_STRING)
            continue;
        Text text = text_trim(cell_text(&given[row]));
        cells[row] = (Cell){text.size ? CELL_LONG : CELL_NULL};
        if (text.size && !read_spelled(text, type, &cells[row].as_long))
            sieve_reject(sieve, row, &given[row], column->name,
                         type->spelling == SPELLED_AS_TIME ? "is not an ISO 8601 time"
                                                           : "is neither true nor false");
    }
    *input = (RecordColumn){input->name, cells};
    return STATUS_OK;
}

static void check_range(const Vector *values, const ColumnSpec *column, Sieve *sieve, Arena *arena) {
    const DeclaredType *type = column->declared->type;
    for (size_t row = 0; row < sieve->records->row_count; row++) {
        int64_t value = values->longs[row];
        if (G_UNLIKELY(value < type->min || value > type->max) && !(values->nulls && values->nulls[row]))
            sieve_reject(sieve, row, &(Cell){CELL_LONG, .as_long = value}, column->name,
                         arena_printf(arena, "is outside the range of a %s, which is %" PRId64 " to %" PRId64,
                                      type->name, type->min, type->max));
    }
}

static void check_lengths(const Vector *values, const ColumnSpec *column, Sieve *sieve, Arena *arena) {
    const uint32_t *offsets = values->shape == SHAPE_LIST ? values->offsets : NULL;
    const Vector *strings = offsets ? values->elements : values;
    int64_t most = column->declared->max_chars;
    for (size_t row = 0; row < sieve->records->row_count; row++) {
        for (size_t at = offsets ? offsets[row] : row; at < (offsets ? offsets[row + 1] : row + 1); at++) {
            Text text = strings->texts[at];
            if (G_LIKELY((int64_t)text.size <= most) || (strings->nulls && strings->nulls[at]) ||
                g_utf8_strlen(text.data, (gssize)text.size) <= most)
                continue;
            Cell cell = cell_of_text(text);
            sieve_reject(sieve, row, &cell, column->name,
                         arena_printf(arena, "is longer than VARCHAR(%" PRId64 ")", most));
        }
    }
}

static void check_nulls(const Vector *values, const ColumnSpec *column, Sieve *sieve) {
    bool is_list = values->shape == SHAPE_LIST;
    for (size_t row = 0; (is_list || values->nulls) && row < sieve->records->row_count; row++)
        if (G_UNLIKELY((values->nulls && values->nulls[row]) ||
                       (is_list && values->offsets[row] == values->offsets[row + 1])))
            sieve_reject(sieve, row, &(Cell){0}, column->name, "is null, and is declared NOT NULL");
}

Status conform_column(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve, Arena *arena,
                      Vector *out, Error *error) {
    const DeclaredColumn *declared = column->declared;
    *out = vector_constant(arena, value_null(column->type));
    if (input) {
        RecordColumn given = *input;
        if (declared->type->spelling != SPELLED_PLAINLY && (given.cells || given.vector.type == TYPE_STRING))
            TRY(read_strings(&given, column, sieve, arena, error));
        TRY(convert_column(&given, column, sieve, arena, out, error));
    }
    bool is_narrow = column->type == TYPE_LONG && declared->type->max < INT64_MAX;
    if (!is_narrow && !declared->max_chars && !declared->not_null)
        return STATUS_OK;
    Vector values = *out;
    TRY(vector_flatten(&values, sieve->records->row_count, arena, error));
    if (is_narrow)
        check_range(&values, column, sieve, arena);
    if (declared->max_chars)
        check_lengths(&values, column, sieve, arena);
    if (declared->not_null)
        check_nulls(&values, column, sieve);
    return STATUS_OK;
}
