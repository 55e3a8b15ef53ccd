/* glob.h: patterns for paths that are not on a local disk. */
#pragma once

#include "common/base/arena.h"
#include "common/base/status.h"

#define GLOB_WILDCARDS "*?[{"

/* `*` and `?` stay within one part of a path, and `**` does not. Also [a-z], [!a-z] and {a,b}. */
MUST_USE Status glob_compile(const char *pattern, Arena *arena, const GRegex **out, Error *error);

static inline bool glob_matches(const GRegex *glob, const char *path) {
    return g_regex_match(glob, path, 0, NULL);
}
