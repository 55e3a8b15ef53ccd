/* roster.h: the columns of a load: the spec's, and after them those that threads discover as they read. */
#pragma once

#include "common/base/pack.h"
#include "overlord/format/format.h"
#include "overlord/spec/data_schema.h"

typedef struct {
    ColumnSpec spec;
    atomic_bool has_values; /* some row of the input has its field */
    uint64_t first_seen[3]; /* of a discovered column: its file, its split and its place there */
} RosterColumn;

typedef struct {
    const DataSchema *schema;
    RosterColumn *columns; /* room for INPUT_MAX_COLUMNS, so that they never move */
    atomic_size_t count;
    GMutex lock; /* guards the two below, and adding columns */
    GHashTable *by_name;
    Arena arena;

    /* Set by roster_finish: columns by index. */
    size_t *stored;    /* all, in a segment's order */
    size_t *sort_keys; /* the time and the dimensions, as they order rows */
    size_t sort_key_count;
} Roster;

void roster_init(Roster *roster, const DataSchema *schema);
void roster_clear(Roster *roster);

/* The index of the dimension for an input field, which it adds if need be, or 0 if the field is excluded from
 * discovery. Thread-safe. */
MUST_USE Status roster_discover(Roster *roster, const char *field, const uint64_t seen[3], size_t *index,
                                Error *error);

/* Adds the way out to the failure to discover a field. */
Status roster_hint_exclusion(const char *field, Error *error);

/* Carry what one process has found over to another's roster. Column c of the first is (*map)[c] of the
 * second. */
void roster_pack(const Roster *roster, Buffer *out);
MUST_USE Status roster_merge(Roster *roster, Record *record, Arena *arena, size_t **map, size_t *count,
                             Error *error);

/* When all input is read. Discovered columns are put in the order in which the input has them. */
void roster_finish(Roster *roster);

/* Afterwards: a column's index, or the count if there is none. */
size_t roster_find(const Roster *roster, const char *name);
