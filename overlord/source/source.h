/* source.h: a spec's inputSource, and the list of files that it stands for. */
#pragma once

#include "common/base/time/interval.h"
#include "common/catalog/catalog.h"
#include "common/storage/store.h"
#include "overlord/input/input.h"
#include "overlord/parsing/keys.h"

enum { TASK_MAX_FILES = 1000000 };

typedef struct {
    const char *name;
    const char *reason;
} SkippedFile;

/* The caller sets the fields up to `ticket`. */
typedef struct {
    Arena *arena;
    Access access;
    Catalog *catalog; /* this and the next two are for reading datasources */
    Store *store;
    uint64_t ticket; /* of the task; 0 to read the latest rows */

    Input *inputs; /* in the order that the spec gives, and within a folder by name */
    size_t input_count;
    SkippedFile *skipped;
    size_t skipped_count;
    struct Readings *readings; /* of its task's commit, or NULL */
} Listing;

/* Adds a file, unless it was found by listing and is empty or a by-product of the tool that wrote its
 * neighbours. `relative_path` is its path below the folder or prefix; NULL if the spec names it. */
MUST_USE Status listing_add(Listing *listing, Input input, const char *relative_path, Error *error);

typedef struct {
    const char *name;
    const Key *keys;
    /* Runs on submission too, so it checks what it can but touches no network. */
    Status (*parse)(SpecParser *parser, const Field *source, const void **options, Error *error);
    Status (*list)(const void *options, Listing *listing, Error *error);
} SourceType;

extern const SourceType local_source, inline_source, http_source, s3_source, hdfs_source, druid_source,
    combining_source, upload_source;

typedef struct {
    const SourceType *type;
    const void *options;
} InputSource;

MUST_USE Status source_parse(SpecParser *parser, const Field *field, InputSource *out, Error *error);
