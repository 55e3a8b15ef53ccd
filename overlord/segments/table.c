#include "overlord/segments/table.h"

#include "common/exec/parallel.h"
#include "common/vector/sort.h"
#include "overlord/rows/slice.h"

void table_clear(Table *table) {
    for (size_t c = 0; c < table->column_count; c++)
        column_builder_clear(&table->columns[c]);
    buffer_clear(&table->ties);
    arena_clear(&table->arena);
}

/* If an eighth of the rows have hardly a repeat, hashing the rest would spare the sort little. */
static bool is_nearly_unique(const ColumnBuilder *column, size_t row_count) {
    return column->count >= row_count / 8 && column->strings.count > column->count - column->count / 200;
}

Status table_load_column(Table *table, size_t index, Error *error) {
    const ColumnSpec *spec = &table->load->roster.columns[index].spec;
    ColumnBuilder *column = &table->columns[index];
    bool is_folded = table->folds_metrics && spec->aggregate;
    column->strings.is_final = true;
    column->strings.keeps_repeats = is_folded;
    if (!spec->typed_by_data) {
        column_builder_widen(column, spec->type);
        column_builder_reserve(column, table->row_count);
    }
    size_t string_count = 0; /* at most; room that stays untouched costs nothing */
    for (size_t i = 0; i < table->pieces.count; i++)
        string_count += MIN(slice_string_count(table->slices[i], index), table->pieces.items[i].row_count);
    buffer_reserve(&column->strings.texts, string_count * sizeof(Text));
    g_auto(Arena) arena = {.budget = &table->load->budget};
    for (size_t i = 0; i < table->pieces.count; i++) {
        const Piece *piece = &table->pieces.items[i];
        arena_reset(&arena);
        Vector vector = slice_read(table->slices[i], index, piece->start, piece->row_count, &arena);
        column->copies_strings = slice_is_borrowed(table->slices[i]);
        bool is_plain =
            vector.shape == SHAPE_CODED && (vector.type == TYPE_STRING || is_folded) && !spec->typed_by_data;
        if (is_plain && vector.dictionary->size <= piece->row_count + 1)
            TRY(column_builder_meet_all(column, vector.dictionary, error));
        TRY(column_builder_append(column, &vector, piece->row_count, error));
        if (vector.shape == SHAPE_CODED && is_nearly_unique(column, table->row_count))
            column->strings.keeps_repeats = true;
        column_builder_forget_source(column);
    }
    if (!column->typed)
        column_builder_widen(column, spec->type);
    if (spec->typed_by_data)
        column_builder_narrow(column);
    if (!is_folded)
        column_builder_sort_strings(column);
    table->vectors[index] = column_builder_view(column);
    return STATUS_OK;
}

/* Big-endian ids. A single null is the same as no value. */
static Vector lists_as_bytes(const Vector *lists, size_t count, Arena *arena) {
    const uint32_t *ids = lists->elements->ids, *offsets = lists->offsets;
    uint32_t *swapped = arena_array(arena, uint32_t, offsets[count]);
    for (size_t i = 0; i < offsets[count]; i++)
        swapped[i] = __builtin_bswap32(ids[i]);
    Vector out = vector_new(arena, TYPE_BYTES, count);
    for (size_t row = 0; row < count; row++) {
        size_t size = offsets[row + 1] - offsets[row];
        size -= size == 1 && ids[offsets[row]] == 0;
        out.texts[row] = (Text){(const char *)(swapped + offsets[row]), size * sizeof *ids};
    }
    return out;
}

void table_sort_by(Table *table, size_t first_key, size_t key_count) {
    const size_t *sort_keys = table->load->roster.sort_keys;
    SortColumn *columns = arena_array(&table->arena, SortColumn, key_count);
    for (size_t k = first_key; k < first_key + key_count; k++) {
        const Vector *vector = &table->vectors[sort_keys[k]];
        table->keys[k] =
            vector->shape == SHAPE_LIST ? lists_as_bytes(vector, table->row_count, &table->arena) : *vector;
        columns[k - first_key] = (SortColumn){table->keys[k]};
    }
    sort_ties(columns, key_count, table->order, &table->ties);
}

typedef struct {
    Table *table;
    const size_t *indexes;
} Gathering;

static Status gather_column(void *context, size_t item, size_t worker G_GNUC_UNUSED, Error *error) {
    const Gathering *gathering = context;
    return table_load_column(gathering->table, gathering->indexes[item], error);
}

Status table_load_columns(Table *table, const size_t *indexes, size_t count, Error *error) {
    return parallel_for(table->load->resources.thread_count, count, gather_column,
                        &(Gathering){table, indexes}, error);
}

Status table_open(Load *load, Pieces pieces, Table *table, Error *error) {
    *table = (Table){.arena.budget = &load->budget,
                     .column_count = load->roster.count,
                     .load = load,
                     .pieces = pieces,
                     .ties.budget = &load->budget};
    table->columns = arena_array(&table->arena, ColumnBuilder, table->column_count);
    table->vectors = arena_array(&table->arena, Vector, table->column_count);
    table->keys = arena_array(&table->arena, Vector, load->roster.sort_key_count);
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c] = column_builder_new(&load->budget);
    table->slices = arena_array(&table->arena, const uint8_t *, pieces.count);
    for (size_t i = 0; i < pieces.count; i++) {
        TRY(piece_load(&pieces.items[i], &table->arena, &table->slices[i], error));
        table->row_count += pieces.items[i].row_count;
    }
    uint32_t *order = table->order = arena_array(&table->arena, uint32_t, table->row_count);
    for (size_t row = 0, count = table->row_count; row < count; row++)
        order[row] = (uint32_t)row;
    buffer_append(&table->ties, &(RowRun){0, (uint32_t)table->row_count}, sizeof(RowRun));
    return STATUS_OK;
}

Status table_load(Load *load, Pieces pieces, Table *table, Error *error) {
    TRY(table_open(load, pieces, table, error));
    table->folds_metrics = true;
    TRY(table_load_columns(table, load->roster.stored, table->column_count, error));
    table_sort_by(table, 0, load->roster.sort_key_count);
    buffer_clear(&table->ties);
    return STATUS_OK;
}
