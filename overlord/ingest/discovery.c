#include "overlord/ingest/discovery.h"

#include "overlord/format/documents.h"
#include "overlord/format/flatten.h"
#include "overlord/ingest/convert.h"

/* Nanoseconds go with their timestamp, unless the spec or a declaration asks for coarser times. */
static bool keeps_nanos_of(const DataSchema *schema, const char *field) {
    if (schema->is_closed)
        return false;
    if (g_strcmp0(field, schema->timestamp.column) == 0)
        return !schema->rollup && granularity_fixed_ms(&schema->query_granularity) == 1;
    const ColumnSpec *named = data_schema_find(schema, field);
    return named ? named->kind == COLUMN_DIMENSION : !names_contain(schema->exclusions, field);
}

Status discovery_place(Roster *roster, const InputFormat *format, const RecordColumn *field,
                       const uint64_t seen[3], size_t *index, Error *error) {
    const DataSchema *schema = roster->schema;
    *index = 0;
    if ((field->refined && !keeps_nanos_of(schema, field->refined)) ||
        (schema->is_closed && flatten_picks_from(format->flatten, field->name)))
        return STATUS_OK;
    TRY(roster_discover(roster, field->name, seen, index, error));
    if (!*index || !field->obstacle)
        return STATUS_OK;
    error_format(error, STATUS_UNSUPPORTED, "column \"%.100s\": %s", field->name, field->obstacle);
    return roster_hint_exclusion(field->name, error);
}

/* A list stays one, and so becomes a multi-value string. */
static Cell spell_nested(const Cell *cell, Arena *arena) {
    if (cell->kind == CELL_OBJECT)
        return cell_as_json(cell, arena);
    Cell *items = arena_array(arena, Cell, cell->size);
    for (size_t i = 0; i < cell->size; i++)
        items[i] = cell->items[i].kind >= CELL_LIST ? cell_as_json(&cell->items[i], arena) : cell->items[i];
    return (Cell){CELL_LIST, cell->size, .items = items};
}

/* As in Druid, a value that a flattenSpec picks from is not stored whole as well. */
Status discovery_spell_nested(const InputFormat *format, const RecordColumn **field, size_t row_count,
                              Arena *arena, Error *error) {
    const char *name = (*field)->name;
    if (!(*field)->cells && (*field)->vector.type != TYPE_JSON)
        return STATUS_OK;
    const Cell *given;
    TRY(record_column_cells(*field, row_count, arena, &given, error));
    Cell *cells = NULL;
    bool is_picked_from = false;
    for (size_t row = 0; row < row_count; row++) {
        if (G_LIKELY(!cell_is_nested(&given[row])))
            continue;
        if (!cells) {
            cells = arena_copy(arena, given, row_count * sizeof *cells);
            is_picked_from = flatten_picks_from(format->flatten, name);
        }
        cells[row] = is_picked_from ? (Cell){0} : spell_nested(&given[row], arena);
    }
    if (cells)
        *field = arena_copy(arena, &(RecordColumn){name, cells}, sizeof **field);
    return STATUS_OK;
}
