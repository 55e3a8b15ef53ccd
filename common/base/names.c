#include "common/base/names.h"

bool names_contain(Names names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(Names names) {
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
}

void names_add(Arena *arena, Names *names, const char *name) {
    if (name && !names_contain(*names, name))
        arena_append(arena, names->items, names->count, name);
}
