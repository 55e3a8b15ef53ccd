/* lookup.h: registered lookups, which map strings to strings.
 *
 * An expression holds only a lookup's name and version. Each process reads that version once, and keeps it
 * until a later one arrives, its room is needed or ten minutes pass without its use. Those that a process
 * holds may take a third of its budget. As stored, a lookup is the msgpack array
 *
 *     [label, settings, entries]
 *
 * `label` is the version that its author gave it, `settings` the JSON of its factory without the map, and
 * `entries` its keys and values in turn, each a 32-bit size and a text. A null value has the highest size. */
#pragma once

#include "common/base/buffer.h"
#include "common/expr/expr.h"

typedef struct {
    Text label, settings;
    Bytes entries;
} StoredLookup;

void stored_lookup_add(Buffer *entries, Text key, Value value);
void stored_lookup_pack(Buffer *out, StoredLookup lookup);

/* The parts point into `stored`. */
MUST_USE Status stored_lookup_unpack(Bytes stored, StoredLookup *out, Error *error);

MUST_USE Status stored_lookup_count(StoredLookup lookup, size_t *count, Error *error);

/* Two columns of strings, which point into the entries. */
MUST_USE Status stored_lookup_rows(StoredLookup lookup, Arena *arena, Batch *out, Error *error);

/* Immutable. Each function that gives one keeps it alive until `arena` is reset. */
typedef struct Lookup {
    const char *name;
    uint64_t version;
    Batch rows; /* keys and values */
} Lookup;

/* The latest version that this process has, or NULL. */
const Lookup *lookup_cached(const char *name, Arena *arena);

/* STATUS_LIMIT if it is too large for this process, and STATUS_BUSY while others that are in use leave no
 * room. */
MUST_USE Status lookup_install(const char *name, uint64_t version, Bytes stored, Arena *arena,
                               const Lookup **out, Error *error);

typedef enum {
    KEEP_A_WHILE,
    KEEP_WHILE_USED,
    KEEP_FOR_GOOD, /* the first version of each that is read serves for the process's life */
} LookupKeeping;

/* Where a process finds the lookups that it lacks. */
typedef struct {
    /* The latest version; 0 if there is none. */
    Status (*read)(void *context, const char *name, Arena *arena, uint64_t *version, Bytes *stored,
                   Error *error);
    void *context;
    LookupKeeping keeping;
} LookupSource;

/* Before any thread uses lookups. */
void lookups_set_source(LookupSource given);

/* Equal in two processes that hold the same versions of the same lookups. */
uint64_t lookups_fingerprint(void);

/* The version is that of the builder's snapshot if it has one. */
MUST_USE Status builder_lookup(const Builder *builder, const char *name, const Lookup **out, Error *error);

/* The value of the key in that version, or null. */
const Expr *expr_lookup(Builder *builder, const Expr *key, const char *name);

/* STATUS_INVALID. */
Status lookup_not_found(const char *name, Error *error);
