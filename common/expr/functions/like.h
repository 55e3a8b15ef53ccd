/* like.h: what the planner may know of a LIKE pattern. */
#pragma once

#include "common/expr/expr.h"

/* Whether a call of `like` holds for exactly the strings that start with *prefix. */
bool like_is_prefix(const Expr *call, Text *prefix);
