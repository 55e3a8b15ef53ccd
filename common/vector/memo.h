/* memo.h: a dictionary that answers from another, and keeps all its entries once that is the cheaper way. */
#pragma once

#include "common/vector/vector.h"

/* The latest two memos of one column; it starts zeroed. The one before the latest is kept because whoever
 * holds ids looks them up when the dictionary changes. Older ones still answer, but from their source. */
typedef struct {
    struct Memo *latest, *previous;
} Memos;

/* How many entries in a row cost as much as a scattered one, unless the source knows better. */
enum { USUAL_LOOKUP_COST = 8 };

/* The new memo lives in `home`, and belongs to that arena's thread. */
const Dictionary *memos_add(Memos *memos, Arena *home, const Dictionary *source, unsigned lookup_cost);
