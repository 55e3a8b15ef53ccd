/* preview.h: the sampler and suggestions read input in the overlord's own process, so only a few run at once.
 */
#pragma once

#include "overlord/api/api.h"

typedef Status (*Preview)(const Overlord *overlord, HttpRequest *request, Error *error);

/* STATUS_BUSY if its turn does not come soon. */
MUST_USE Status preview_run(Preview preview, const Overlord *overlord, HttpRequest *request, Error *error);
