/* names.h: a short list of names, such as some columns of a table. It does not own them. */
#pragma once

#include "common/base/arena.h"

typedef struct {
    const char **items;
    size_t count;
} Names;

bool names_contain(Names names, const char *name);

/* In byte order. */
void names_sort(Names names);

/* Unless it is there already, or NULL. The list must have started empty. */
void names_add(Arena *arena, Names *names, const char *name);
