/* ingest.h: runs a load from its listed inputs to its segment files. It knows nothing of the cluster. */
#pragma once

#include "overlord/segments/generate.h"

/* Fails if no row is kept, unless the spec clears its intervals on purpose. */
MUST_USE Status ingest(Load *load, const Listing *listing, SegmentSink sink, Error *error);

/* Stand-ins for read_inputs and generate_segments. */
typedef struct {
    Status (*read)(void *context, const Listing *listing, Shuffle *chunks, Error *error);
    Status (*generate)(void *context, Shuffle *chunks, Error *error);
    void *context;
} Stages;

MUST_USE Status ingest_in_stages(Load *load, const Listing *listing, Stages stages, Error *error);
