/* timeline_state.h: the insides of a Timeline, for the files that make it up. */
#pragma once

#include "common/base/charge.h"
#include "common/catalog/model/timeline.h"

typedef struct Held Held;

/* The commit that first hid some part of a shard. */
typedef struct {
    Held *by;
    uint64_t seq;
} Hiding;

typedef struct {
    Held *held;
    struct Chunk *chunk; /* NULL once it is forgotten */
    Hiding *hidings;     /* in order of seq */
    size_t hiding_count;
    uint64_t hidden_seq; /* 0 while a part is visible or unused */
    int64_t hidden_ms;
    GList in_chunk, in_hidden;
} Entry;

/* One of a document. */
typedef struct Version {
    const Document *document;
    Held *held;
    struct Version *older, *newer;
} Version;

struct Held {
    Commit *commit;
    /* Its entries; the hidings that it made; one while a lower ticket is open; one while it is young; each of
     * its documents until the next version has aged; and each earlier version that is still known. */
    size_t uses;
    uint64_t hidden_count, hidden_row_count;
    Version *versions;
    Entry entries[];
};

struct Timeline {
    GHashTable *datasources; /* name → Datasource */
    GHashTable *commits;     /* ticket → Held */
    GTree *unclosed;         /* ticket → Held, while a lower ticket is open */
    GQueue young, fleeting;  /* of Held in order of seq, until they age: with a datasource, and without */
    GQueue hidden;           /* of Entry, in order of hidden_seq */
    GHashTable *adopted;     /* ShardKey → the latest Entry by which an edit holds the file */
    GTree *documents;        /* Document → its latest Version, by kind and name */
    GArray *spent;
    Charge footprint;
};

void held_release(Timeline *timeline, Held *held);

GTree *versions_new(void);
void versions_add(Timeline *timeline, Held *held);
void versions_age(Timeline *timeline, const Held *held);
void versions_remove(Timeline *timeline, const Held *held);
