/* schema.h: the fields of a file that a task wants, as trees of lists, maps and structs over leaves.
 *
 * Parquet stores only leaves. Each entry of a leaf has a *definition level*, the number of optional or
 * repeated fields on its path that are present, and a *repetition level*, which tells in which of the
 * repeated ones it starts a new item, or is 0 for a new row. For a nullable list of nullable strings:
 *
 *     row           ["b", null]   []   null
 *     repetition      0    1      0    0
 *     definition      3    2      1    0
 *
 * The groups that only wrap a list's items, in any of the layouts that writers have used, get no node. */
#pragma once

#include "overlord/format/format.h"
#include "overlord/format/parquet/leaf.h"

typedef struct SchemaNode {
    enum { NODE_VALUE, NODE_STRUCT, NODE_LIST, NODE_MAP } kind;
    Text name;
    uint32_t definition; /* the level from which it is not null. A list or map has items from the next one */
    uint32_t repetition; /* of a list or map: the level of an item after its first */
    struct SchemaNode *children; /* a struct's members, a list's item, or a map's key and value */
    size_t child_count;
    size_t first_leaf, leaf_count;
    const char *nanos_name; /* of a top-level field with timestamps: see instants.h */
} SchemaNode;

#define VARIANT_OBSTACLE "Henge does not support Parquet's type VARIANT"

typedef struct {
    SchemaNode *fields;
    size_t field_count;
    Leaf *leaves; /* of those fields */
    size_t leaf_count;
    size_t file_leaf_count;
    Names variants;   /* the fields that discovery finds and cannot read */
    bool only_counts; /* the task wants no field, and the one here is read to confirm the number of rows */
} FileSchema;

/* `elements` is the footer's list of them: the tree, depth first. */
MUST_USE Status file_schema_parse(Cursor elements, size_t element_count, const ReadRequest *request,
                                  bool binary_as_string, Arena *arena, FileSchema *out, Error *error);
