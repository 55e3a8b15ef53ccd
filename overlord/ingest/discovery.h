/* discovery.h: which fields that a spec does not name become dimensions, and with which values. */
#pragma once

#include "overlord/ingest/roster.h"

/* Sets *index to the roster's column for `field`, or to 0 if it is not to be stored. `seen` is as for
 * roster_discover. Fails at a field that can be neither stored nor left out unasked. */
MUST_USE Status discovery_place(Roster *roster, const InputFormat *format, const RecordColumn *field,
                                const uint64_t seen[3], size_t *index, Error *error);

/* For the discovery of strings: `field` with its objects, and the lists in its lists, as JSON text. */
MUST_USE Status discovery_spell_nested(const InputFormat *format, const RecordColumn **field,
                                       size_t row_count, Arena *arena, Error *error);
