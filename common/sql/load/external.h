/* external.h: what a table function stands for: an inputSource and an inputFormat, as a task spec has them.
 */
#pragma once

#include "common/sql/load/load.h"
#include "common/sql/syntax/change.h"

/* Also completes `function`. Everything lives in `arena`. */
MUST_USE Status external_of(TableFunction *function, Arena *arena, External *out, Error *error);

/* A string, a number, a list of them, or NULL for anything else. The caller gets the reference. */
json_t *argument_json(const SqlNode *value);
