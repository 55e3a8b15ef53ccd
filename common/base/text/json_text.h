/* json_text.h: JSON scalars appended straight to a buffer, for results too large to build as a document. */
#pragma once

#include "common/base/buffer.h"

/* Quoted and escaped. `text` is UTF-8. */
void json_write_text(Buffer *out, Text text);

void json_write_long(Buffer *out, int64_t value);

/* NaN and the infinities are quoted, as in Druid. `single` prints the digits of a float. */
void json_write_double(Buffer *out, double value, bool single);
