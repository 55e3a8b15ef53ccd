/* builder_room.h: stops the building of expressions and plans that outgrow their memory. */
#pragma once

#include "common/base/shortage.h"
#include "common/expr/expr.h"

static inline void builder_require_room(Builder *builder, size_t extra_bytes) {
    enum { SMALL_PLAN_BYTES = 1 << 20 };
    Error error;
    if (builder->arena->held_bytes > SMALL_PLAN_BYTES && builder->error.status == STATUS_OK &&
        budget_require_room(builder->arena->budget, extra_bytes, "the query's plan", &error) != STATUS_OK)
        builder_fail(builder, &error);
}
