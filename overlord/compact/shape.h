/* shape.h: what the segments of one chunk have in common. */
#pragma once

#include <jansson.h>

#include "common/catalog/model/timeline.h"
#include "common/segment/options.h"
#include "common/segment/segment.h"

typedef struct {
    Schema schema;          /* in the order in which queries show the columns */
    ColumnOptions *options; /* of each column, from the newest segment that has it */
    json_t *origin;         /* the newest segment's, with what the others add or contradict */
    json_t *partitioning;   /* the newest shardSpec that is not "numbered", without its own range or bucket */
    json_t *disputed;       /* has as keys the metrics on whose aggregator the segments disagree */
    json_t *partial;        /* and the columns that some of them lack */
    json_t *inexact;        /* and those whose type would round some segment's longs */
} Shape;

/* The shape lives in `arena`, and needs the segments no longer. Where they disagree on a column's type, it
 * gets the one that queries see: that of `whole`, the schema of the datasource. */
Shape shape_of(Sightings sightings, Segment *const *segments, Schema whole, Arena *arena);

/* Whether one load can rewrite the chunks of both. */
bool shapes_alike(const Shape *a, const Shape *b);
