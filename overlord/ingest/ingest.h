/* ingest.h: runs a load from its listed inputs to its segment files. It knows nothing of the cluster. */
#pragma once

#include "overlord/segments/generate.h"

/* Fails if no row is kept, unless the spec clears its intervals on purpose. */
MUST_USE Status ingest(Load *load, const Listing *listing, SegmentSink sink, Error *error);
