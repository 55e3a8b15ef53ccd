/* regexp_syntax.h: Java's regular expressions, respelled for PCRE2. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/status.h"

/* Refuses what PCRE2 would accept with another meaning. Other mistakes are left for it to find. */
MUST_USE Status regexp_respell(Text java, Buffer *out, Error *error);
