#include "overlord/ingest/roster.h"

#include "overlord/spec/columns.h"

void roster_init(Roster *roster, const DataSchema *schema) {
    *roster = (Roster){.schema = schema,
                       .columns = g_new0(RosterColumn, INPUT_MAX_COLUMNS),
                       .count = schema->column_count,
                       .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    g_mutex_init(&roster->lock);
    for (size_t c = 0; c < schema->column_count; c++)
        roster->columns[c].spec = schema->columns[c];
    for (size_t i = 0; i < schema->exclusions.count; i++)
        g_hash_table_insert(roster->by_name, (void *)schema->exclusions.items[i], roster->columns);
}

void roster_clear(Roster *roster) {
    g_hash_table_destroy(roster->by_name);
    g_free(roster->columns);
    arena_clear(&roster->arena);
    g_mutex_clear(&roster->lock);
}

static int compare_sightings(const uint64_t a[3], const uint64_t b[3]) {
    size_t i = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

Status roster_hint_exclusion(const char *field, Error *error) {
    return error_hint(error, "List the field \"%.100s\" in dimensionExclusions to leave it out.", field);
}

Status roster_discover(Roster *roster, const char *field, const uint64_t seen[3], size_t *index,
                       Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&roster->lock);
    RosterColumn *column = g_hash_table_lookup(roster->by_name, field);
    if (!column) {
        if (column_name_check(field, error) != STATUS_OK)
            return roster_hint_exclusion(field, error);
        if (roster->schema->is_closed) {
            error_format(error, STATUS_INVALID, "the table is declared without a column \"%.100s\"", field);
            return roster_hint_exclusion(field, error);
        }
        if (roster->count == INPUT_MAX_COLUMNS)
            return error_set(error, STATUS_LIMIT, "the input has more fields than the limit of %d",
                             INPUT_MAX_COLUMNS);
        char *name = arena_string(&roster->arena, text_of(field));
        column = &roster->columns[roster->count];
        column->spec = (ColumnSpec){name, COLUMN_DIMENSION, name, TYPE_STRING,
                                    .typed_by_data = roster->schema->discovery == DISCOVER_TYPES};
        column->first_seen[0] = UINT64_MAX;
        g_hash_table_insert(roster->by_name, name, column);
        roster->count++;
    }
    if (compare_sightings(seen, column->first_seen) < 0)
        memcpy(column->first_seen, seen, sizeof column->first_seen);
    *index = (size_t)(column - roster->columns);
    return STATUS_OK;
}

void roster_pack(const Roster *roster, Buffer *out) {
    pack_array(out, roster->count);
    for (const RosterColumn *column = roster->columns; column < roster->columns + roster->count; column++) {
        pack_array(out, 2 + G_N_ELEMENTS(column->first_seen));
        pack_bool(out, column->has_values);
        pack_string(out, column->spec.name);
        for (size_t i = 0; i < G_N_ELEMENTS(column->first_seen); i++)
            pack_uint(out, column->first_seen[i]);
    }
}

Status roster_merge(Roster *roster, Record *record, Arena *arena, size_t **map, size_t *count, Error *error) {
    Record columns = record_array(record);
    *count = record_remaining(&columns);
    *map = arena_array(arena, size_t, *count);
    for (size_t c = 0; c < *count; c++) {
        Record fields = record_array(&columns);
        bool has_values = record_bool(&fields);
        const char *name = arena_string(arena, record_text(&fields));
        uint64_t seen[3];
        for (size_t i = 0; i < G_N_ELEMENTS(seen); i++)
            seen[i] = record_uint(&fields);
        (*map)[c] = c;
        if (c >= roster->schema->column_count)
            TRY(roster_discover(roster, name, seen, &(*map)[c], error));
        if (has_values)
            roster->columns[(*map)[c]].has_values = true;
    }
    return STATUS_OK;
}

static int by_sighting(const void *a, const void *b, void *context) {
    const RosterColumn *first = (RosterColumn *)context + *(const size_t *)a;
    const RosterColumn *second = (RosterColumn *)context + *(const size_t *)b;
    int order = compare_sightings(first->first_seen, second->first_seen);
    return order ? order : strcmp(first->spec.name, second->spec.name);
}

void roster_finish(Roster *roster) {
    size_t declared_count = roster->schema->column_count, count = roster->count, first_metric = 1;
    while (first_metric < declared_count && roster->columns[first_metric].spec.kind == COLUMN_DIMENSION)
        first_metric++;
    size_t discovered_count = count - declared_count, key_count = first_metric + discovered_count;
    size_t *stored = roster->stored = arena_array(&roster->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        stored[i] = i < first_metric ? i
                    : i < key_count  ? declared_count + i - first_metric
                                     : i - discovered_count;
    qsort_r(stored + first_metric, discovered_count, sizeof *stored, by_sighting, roster->columns);

    roster->sort_keys = arena_copy(&roster->arena, stored, key_count * sizeof *stored);
    roster->sort_key_count = key_count;
    Names order = roster->schema->sort_order;
    for (size_t placed = 0; placed < order.count; placed++) {
        size_t index = roster_find(roster, order.items[placed]), at = placed;
        while (roster->sort_keys[at] != index)
            at++;
        memmove(roster->sort_keys + placed + 1, roster->sort_keys + placed, (at - placed) * sizeof *stored);
        roster->sort_keys[placed] = index;
    }
}

size_t roster_find(const Roster *roster, const char *name) {
    size_t index = 0;
    while (index < roster->count && strcmp(roster->columns[index].spec.name, name) != 0)
        index++;
    return index;
}
