/* preview.h: the sampler and suggestions read input in the overlord's own process, within a share of its
 * memory.
 *
 * A preview starts with a small share, which takes nothing from the tasks. If that is too little, it starts
 * again with a task's. */
#pragma once

#include "overlord/api/api.h"
#include "overlord/ingest/load.h"

typedef Status (*Preview)(const Overlord *overlord, HttpRequest *request, LoadResources resources,
                          Error *error);

/* STATUS_BUSY if its turn or its memory does not come soon. */
MUST_USE Status preview_run(Preview preview, const Overlord *overlord, HttpRequest *request, Error *error);
