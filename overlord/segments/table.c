#include "overlord/segments/table.h"

#include "common/exec/parallel.h"
#include "common/vector/sort.h"
#include "overlord/rows/slice.h"

void table_clear(Table *table) {
    for (size_t c = 0; c < table->column_count; c++)
        column_builder_clear(&table->columns[c]);
    arena_clear(&table->arena);
}

typedef struct {
    Load *load;
    Pieces pieces;
    const uint8_t **slices;
    Table *table;
} Gathering;

static Status gather_column(void *context, size_t index, size_t worker G_GNUC_UNUSED, Error *error) {
    const Gathering *gathering = context;
    const ColumnSpec *spec = &gathering->load->roster.columns[index].spec;
    ColumnBuilder *column = &gathering->table->columns[index];
    column->strings.is_final = true;
    if (!spec->typed_by_data) {
        column_builder_widen(column, spec->type);
        column_builder_reserve(column, gathering->table->row_count);
    }
    g_auto(Arena) arena = {.budget = &gathering->load->budget};
    for (size_t i = 0; i < gathering->pieces.count; i++) {
        const Piece *piece = &gathering->pieces.items[i];
        arena_reset(&arena);
        Vector vector = slice_read(gathering->slices[i], index, piece->start, piece->row_count, &arena);
        TRY(column_builder_append(column, &vector, piece->row_count, error));
        column_builder_forget_source(column);
    }
    if (!column->typed)
        column_builder_widen(column, spec->type);
    column_builder_sort_strings(column);
    gathering->table->vectors[index] = column_builder_view(column);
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

static void sort_table(Load *load, Table *table) {
    const Roster *roster = &load->roster;
    table->keys = arena_array(&table->arena, Vector, roster->sort_key_count);
    SortColumn *columns = arena_array(&table->arena, SortColumn, roster->sort_key_count);
    for (size_t k = 0; k < roster->sort_key_count; k++) {
        const Vector *vector = &table->vectors[roster->sort_keys[k]];
        table->keys[k] =
            vector->shape == SHAPE_LIST ? lists_as_bytes(vector, table->row_count, &table->arena) : *vector;
        columns[k] = (SortColumn){table->keys[k]};
    }
    table->order = arena_array(&table->arena, uint32_t, table->row_count);
    sort_rows(columns, roster->sort_key_count, table->row_count, &load->budget, table->order);
}

Status table_load(Load *load, Pieces pieces, Table *table, Error *error) {
    *table = (Table){.arena.budget = &load->budget, .column_count = load->roster.count};
    table->columns = arena_array(&table->arena, ColumnBuilder, table->column_count);
    table->vectors = arena_array(&table->arena, Vector, table->column_count);
    for (size_t c = 0; c < table->column_count; c++)
        table->columns[c] = column_builder_new(&load->budget);

    Gathering gathering = {load, pieces, arena_array(&table->arena, const uint8_t *, pieces.count), table};
    for (size_t i = 0; i < pieces.count; i++) {
        TRY(piece_load(&pieces.items[i], &table->arena, &gathering.slices[i], error));
        table->row_count += pieces.items[i].row_count;
    }
    TRY(parallel_for(load->resources.thread_count, table->column_count, gather_column, &gathering, error));

    sort_table(load, table);
    return STATUS_OK;
}
