/* cells.h: one value of a result as JSON. */
#pragma once

#include "common/base/buffer.h"
#include "common/vector/vector.h"

/* Of a flattened vector. A multi-value row is an array, unless it has one value or none. */
void cell_write_json(Buffer *out, const Vector *column, size_t row);
