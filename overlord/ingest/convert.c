#include "overlord/ingest/convert.h"

#include <math.h>

#include "common/vector/nested/convert.h"
#include "overlord/format/documents.h"
#include "overlord/format/text/text.h"
#include "overlord/rows/column_builder.h"

/* These return NULL, with *out set or with *is_null, or else what is wrong with the value. */

static const char *unwrap(const Cell **cell) {
    static const Cell null;
    if ((*cell)->kind == CELL_LIST && (*cell)->size <= 1)
        *cell = (*cell)->size ? (*cell)->items : &null;
    return (*cell)->kind >= CELL_LIST ? "is not a single value" : NULL;
}

static const char *read_double(const Cell *cell, double *out, bool *is_null) {
    Text text = cell->kind == CELL_STRING ? text_trim(cell_text(cell)) : (Text){0};
    if (cell->kind == CELL_DOUBLE)
        *out = cell->as_double;
    else if (cell->kind == CELL_LONG || cell->kind == CELL_BOOL)
        *out = (double)cell->as_long;
    else if (text.size == 0)
        *is_null = true;
    else if (!double_parse(text, out))
        return "is not a number";
    else if (isinf(*out) && text.data[text.size - 1] != 'y')
        return "is beyond the range of a double";
    return NULL;
}

static const char *read_long(const Cell *cell, int64_t *out, bool *is_null) {
    if (cell->kind == CELL_LONG || cell->kind == CELL_BOOL) {
        *out = cell->as_long;
        return NULL;
    }
    if (cell->kind == CELL_STRING && long_parse(text_trim(cell_text(cell)), out))
        return NULL;
    double real = 0;
    const char *problem = read_double(cell, &real, is_null);
    if (problem)
        return problem;
    if (real != trunc(real))
        return "is not a whole number";
    if (fabs(real) >= 0x1p53) /* it may have lost digits on the way */
        return fabs(real) >= 0x1p63 ? "is beyond the range of a long"
                                    : "is too large to be exact as a decimal";
    *out = (int64_t)real;
    return NULL;
}

static void set_null(Vector *vector, size_t row, size_t count, Arena *arena) {
    if (!vector->nulls)
        vector->nulls = arena_zeroed(arena, uint8_t, count);
    vector->nulls[row] = 1;
    memset((char *)vector->values + row * type_width(vector->type), 0, type_width(vector->type));
}

static Vector convert_numbers(const Cell *cells, const char *field, ValueType type, Sieve *sieve,
                              Arena *arena) {
    size_t count = sieve->records->row_count;
    Vector out = vector_new(arena, type, count);
    CellKind ready = type == TYPE_LONG ? CELL_LONG : CELL_DOUBLE;
    for (size_t row = 0; row < count; row++) {
        const Cell *cell = &cells[row];
        if (G_LIKELY(cell->kind == ready)) {
            store_u64(&out.longs[row], load_u64(&cell->as_long));
            continue;
        }
        bool is_null = false;
        const char *problem = unwrap(&cell);
        if (!problem)
            problem = type == TYPE_LONG ? read_long(cell, &out.longs[row], &is_null)
                                        : read_double(cell, &out.doubles[row], &is_null);
        if (problem)
            sieve_reject(sieve, row, cell, field, problem);
        if (problem || is_null)
            set_null(&out, row, count, arena);
    }
    for (size_t row = 0; type == TYPE_FLOAT && row < count; row++) {
        float rounded = (float)out.doubles[row];
        if (isinf(rounded) && !isinf(out.doubles[row]))
            sieve_reject(sieve, row, &cells[row], field, "is beyond the range of a float");
        out.doubles[row] = rounded;
    }
    return out;
}

static Text shorten(Text text, int64_t max_chars) {
    size_t size = 0;
    for (int64_t chars = 0; size < text.size && chars < max_chars; chars++)
        size = (size_t)(g_utf8_next_char(text.data + size) - text.data);
    return (Text){text.data, size};
}

static ALWAYS_INLINE void put_string(const Cell *cell, const ColumnSpec *column, Vector *out, size_t at,
                                     size_t count, Arena *arena) {
    char room[NUMBER_TEXT_BYTES];
    if (G_LIKELY(cell->kind == CELL_STRING))
        out->texts[at] = cell_text(cell);
    else if (cell->kind == CELL_NULL || cell->kind >= CELL_LIST)
        set_null(out, at, count, arena);
    else
        out->texts[at] = arena_text(arena, cell_spelling(cell, room));
    if (G_UNLIKELY(column->max_chars))
        out->texts[at] = shorten(out->texts[at], column->max_chars);
}

static int compare_texts(const void *a, const void *b) {
    return text_compare(*(const Text *)a, *(const Text *)b);
}

/* Sorts elements[start, end), nulls first, and returns the end of those that are kept. */
static size_t arrange(Vector *elements, size_t start, size_t end, bool distinct) {
    Text *texts = elements->texts;
    size_t first_string = end;
    for (size_t at = end; at-- > start;)
        if (!elements->nulls[at])
            texts[--first_string] = texts[at];
    qsort(texts + first_string, end - first_string, sizeof *texts, compare_texts);
    size_t kept = start;
    for (size_t at = start; at < end; at++) {
        bool is_null = at < first_string;
        if (distinct && kept > start && is_null == elements->nulls[kept - 1] &&
            (is_null || text_equal(texts[at], texts[kept - 1])))
            continue;
        elements->nulls[kept] = is_null;
        texts[kept++] = is_null ? (Text){0} : texts[at];
    }
    memset(elements->nulls + kept, 0, end - kept);
    return kept;
}

/* As Java prints lists and maps, which is what Druid stores: [1, {a=b}]. */
static void spell(const Cell *cell, Buffer *out) {
    char room[NUMBER_TEXT_BYTES];
    if (cell->kind < CELL_LIST) {
        buffer_append_text(out, cell->kind == CELL_NULL ? text_of("null") : cell_spelling(cell, room));
        return;
    }
    bool is_list = cell->kind == CELL_LIST;
    buffer_append_byte(out, is_list ? '[' : '{');
    for (size_t i = 0; i < (size_t)cell->size * (is_list ? 1 : 2); i++) {
        buffer_append_string(out, i == 0 ? "" : is_list || i % 2 == 0 ? ", " : "=");
        spell(&cell->items[i], out);
    }
    buffer_append_byte(out, is_list ? ']' : '}');
}

static Cell nested_as_string(const Cell *cell, Arena *arena) {
    g_auto(Buffer) text = {arena->budget};
    spell(cell, &text);
    return cell_of_text(arena_text(arena, text_of_bytes(buffer_bytes(&text))));
}

static Vector convert_lists(const Cell *cells, const ColumnSpec *column, Sieve *sieve, Arena *arena) {
    size_t count = sieve->records->row_count, total = 0, end = 0;
    for (size_t row = 0; row < count; row++)
        total += cells[row].kind == CELL_LIST ? cells[row].size : 1;
    Vector *elements = arena_new(arena, Vector);
    *elements = vector_new(arena, TYPE_STRING, total);
    elements->nulls = arena_zeroed(arena, uint8_t, total);
    Vector out = {TYPE_STRING, SHAPE_LIST, .offsets = arena_zeroed(arena, uint32_t, count + 1),
                  .elements = elements};
    for (size_t row = 0; row < count; row++) {
        bool is_list = cells[row].kind == CELL_LIST;
        size_t size = is_list ? cells[row].size : cells[row].kind != CELL_NULL;
        const Cell *items = is_list ? cells[row].items : &cells[row];
        if (cells[row].kind == CELL_OBJECT)
            sieve_reject(sieve, row, &cells[row], column->field,
                         "is nested; give the column the type json, or pick values with a flattenSpec");
        for (size_t i = 0; i < size; i++) {
            Cell item = items[i].kind >= CELL_LIST ? nested_as_string(&items[i], arena) : items[i];
            put_string(&item, column, elements, end++, total, arena);
        }
        if (size > 1 && column->lists != LISTS_AS_THEY_ARE)
            end = arrange(elements, end - size, end, column->lists == LISTS_SORTED_SET);
        out.offsets[row + 1] = (uint32_t)end;
    }
    return out;
}

static Vector convert_strings(const Cell *cells, const ColumnSpec *column, Sieve *sieve, Arena *arena) {
    size_t count = sieve->records->row_count;
    Vector out = vector_new(arena, TYPE_STRING, count);
    for (size_t row = 0; row < count; row++) {
        const Cell *cell = &cells[row];
        if (G_UNLIKELY(cell->kind >= CELL_LIST) && column->lists != LISTS_REFUSED)
            return convert_lists(cells, column, sieve, arena);
        const char *problem = G_UNLIKELY(cell->kind >= CELL_LIST) ? unwrap(&cell) : NULL;
        if (problem)
            sieve_reject(sieve, row, cell, column->field, problem);
        put_string(cell, column, &out, row, count, arena);
    }
    return out;
}

/* What keeps a cell from being an array of `element`, if anything. */
static const char *check_array(const Cell *cell, ValueType element) {
    bool is_list = cell->kind == CELL_LIST, is_null;
    const char *problem = cell_is_nested(cell) ? "is not an array of single values" : NULL;
    for (size_t i = 0; element != TYPE_STRING && i < (is_list ? cell->size : 1) && !problem; i++) {
        const Cell *item = is_list ? &cell->items[i] : cell;
        if (element == TYPE_LONG ? read_long(item, &(int64_t){0}, &is_null)
                                 : read_double(item, &(double){0}, &is_null))
            problem = element == TYPE_LONG ? "is not an array of longs" : "is not an array of numbers";
    }
    return problem;
}

static Vector convert_nested(const Cell *cells, const char *field, ValueType type, Sieve *sieve,
                             Arena *arena) {
    size_t count = sieve->records->row_count;
    for (size_t row = 0; type_element(type) != TYPE_JSON && row < count; row++) {
        const char *problem = check_array(&cells[row], type_element(type));
        if (problem)
            sieve_reject(sieve, row, &cells[row], field, problem);
    }
    Vector documents = documents_of_cells(cells, count, arena);
    return nested_cast(&documents, count, type, arena);
}

/* The kind that can hold the values of all rows that are kept. */
static CellKind widest_kind(const Cell *cells, const Sieve *sieve) {
    CellKind widest = CELL_NULL;
    for (size_t row = 0; row < sieve->records->row_count; row++)
        widest = sieve->dropped[row] ? widest : MAX(widest, cells[row].kind);
    for (size_t row = 0; widest == CELL_DOUBLE && row < sieve->records->row_count; row++)
        if (!sieve->dropped[row] && cells[row].kind == CELL_LONG && !long_fits_double(cells[row].as_long))
            return CELL_STRING;
    return widest;
}

static bool is_ready(const RecordColumn *input, const ColumnSpec *column) {
    const Vector *vector = &input->vector;
    if (input->cells || column->max_chars)
        return false;
    if (vector->shape == SHAPE_LIST)
        return vector->type == TYPE_STRING && column->type == TYPE_STRING && !vector->nulls &&
               column->lists == LISTS_AS_THEY_ARE && !column->typed_by_data;
    return column->typed_by_data || vector->type == column->type;
}

Status convert_column(const RecordColumn *input, const ColumnSpec *column, Sieve *sieve, Arena *arena,
                      Vector *out, Error *error) {
    if (is_ready(input, column)) {
        *out = input->vector;
        return STATUS_OK;
    }
    const Cell *cells;
    TRY(record_column_cells(input, sieve->records->row_count, arena, &cells, error));
    ValueType type = column->type;
    if (column->typed_by_data) {
        CellKind kind = widest_kind(cells, sieve);
        if (kind == CELL_NULL) {
            *out = vector_constant(arena, value_null(type));
            return STATUS_OK;
        }
        type = kind >= CELL_LIST     ? TYPE_JSON
               : kind == CELL_STRING ? TYPE_STRING
               : kind == CELL_DOUBLE ? TYPE_DOUBLE
                                     : TYPE_LONG;
    }
    *out = type_is_nested(type)  ? convert_nested(cells, column->field, type, sieve, arena)
           : type == TYPE_STRING ? convert_strings(cells, column, sieve, arena)
                                 : convert_numbers(cells, column->field, type, sieve, arena);
    return STATUS_OK;
}
