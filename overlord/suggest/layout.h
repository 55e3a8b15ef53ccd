/* layout.h: tells a file's format from its first bytes, and for delimited text its delimiter and header. */
#pragma once

#include "overlord/input/input.h"
#include "overlord/suggest/wishes.h"

/* *out is a new inputFormat, or NULL if the file is blank. */
MUST_USE Status layout_find(InputFile *file, const Wishes *wishes, Remarks *remarks, json_t **out,
                            Error *error);
