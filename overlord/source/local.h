/* local.h: files on the overlord's machine, within the folders that the operator allows. */
#pragma once

#include "overlord/source/source.h"

/* STATUS_INVALID unless `path`, with its links followed, is in an allowed folder. It need not exist. */
MUST_USE Status local_check(Access access, const char *path, Error *error);

/* Adds the file, or all below the folder, that `pattern` names. It may have a shell's wildcards. */
MUST_USE Status local_list_pattern(const char *pattern, Listing *listing, Error *error);
