/* names.h: a list of names, such as some columns of a table. It does not own them. */
#pragma once

#include "common/base/arena.h"

typedef struct {
    const char **items;
    size_t count;
    GHashTable *places; /* names_add indexes a long list: name → 1 + its place. A copy may have fewer names */
} Names;

/* Its place, or the count if it is not there. */
size_t names_find(Names names, const char *name);
bool names_contain(Names names, const char *name);

/* In byte order. */
void names_sort(Names names);

/* Unless it is there already, or NULL. The list must have started empty. */
void names_add(Arena *arena, Names *names, const char *name);
