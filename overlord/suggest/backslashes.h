/* backslashes.h: tells a database's dump, whose backslashes are escapes, from other tab-separated text. */
#pragma once

#include "overlord/format/text/escapes.h"
#include "overlord/suggest/wishes.h"

/* What the fields of an input have shown. Zeroed, it is ready. */
typedef struct {
    const char *examples[ESCAPING_COUNT]; /* NULL for what no field was */
    const char *path;                     /* of ESCAPING_POSSIBLE, such as C:\temp */
} BackslashClues;

void backslash_clues_add(BackslashClues *clues, const Cell *cells, size_t count, Arena *arena);

Backslashes backslashes_choose(const BackslashClues *clues, bool saw_all, Remarks *remarks);
