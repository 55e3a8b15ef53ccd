/* path.h: picks values out of nested ones, by the part that JsonPath and jq share:
 *
 *     $.a.b   $['a b']   $.a[0]   $.a[-1]   $.a[*].b   $.a[?(@.k == 'v')].b   $.a.length()
 *      .a.b   .["a b"]    .a[0]    .a[-1]    .a[].b
 *
 * The functions are length, min, max, sum, avg and stddev. A path that leads nowhere gives null. */
#pragma once

#include "overlord/format/records.h"

typedef struct {
    const char *root; /* the top-level field that it starts from */
    struct PathStep *steps;
    size_t step_count;
    bool many; /* it can match several values, and gives a list of them */
    int function;
} Path;

/* STATUS_UNSUPPORTED for anything else that either language has. */
MUST_USE Status path_parse(const char *text, Arena *arena, Path *out, Error *error);

/* Adds a step into the member `name`, which must outlive the path. Start from a zeroed path. */
void path_add_member(Path *path, const char *name, Arena *arena);

/* `root` is the value of the path's top-level field. */
Cell path_evaluate(const Path *path, const Cell *root, Arena *arena);
