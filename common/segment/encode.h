/* encode.h: turns one column's values into its parts. Private to this folder. */
#pragma once

#include "common/segment/format.h"
#include "common/segment/writer.h"

/* `column` comes with its row count and room for its pages, and gets its description. `out` gets its bytes.
 */
MUST_USE Status column_encode(const ColumnData *data, Budget *budget, Column *column, Buffer *out,
                              Error *error);
