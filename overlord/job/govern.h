/* govern.h: makes a load heed the declaration of its table, whether it came as a spec, as SQL or as a
 * compaction. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "overlord/source/source.h"
#include "overlord/spec/spec.h"

/* As the tickets below the listing's left it, or with no ticket the latest. NULL if there is none. */
MUST_USE Status declaration_read(const Listing *listing, const char *datasource, Declaration **out,
                                 Error *error);

/* The declaration decides on types, encodings, order and partitions. A spec that would store another column,
 * or replace other chunks than it means to, fails. */
MUST_USE Status govern(const Declaration *declared, Arena *arena, TaskSpec *spec, Error *error);
