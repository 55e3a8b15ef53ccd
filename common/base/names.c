#include "common/base/names.h"

enum { FEWEST_TO_INDEX = 32 };

static size_t indexed_count(Names names) { return names.places ? g_hash_table_size(names.places) : 0; }

size_t names_find(Names names, const char *name) {
    size_t place = names.places ? GPOINTER_TO_SIZE(g_hash_table_lookup(names.places, name)) : 0;
    if (place)
        return MIN(place - 1, names.count);
    for (size_t i = indexed_count(names); i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return i;
    return names.count;
}

bool names_contain(Names names, const char *name) { return names_find(names, name) < names.count; }

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(Names names) {
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    if (names.places)
        g_hash_table_remove_all(names.places);
}

void names_add(Arena *arena, Names *names, const char *name) {
    if (!name || names_contain(*names, name))
        return;
    arena_append(arena, names->items, names->count, name);
    if (names->count >= FEWEST_TO_INDEX && !names->places) {
        names->places = g_hash_table_new(g_str_hash, g_str_equal);
        arena_defer(arena, (GDestroyNotify)g_hash_table_unref, names->places);
    }
    for (size_t i = indexed_count(*names); names->places && i < names->count; i++)
        g_hash_table_insert(names->places, (char *)names->items[i], GSIZE_TO_POINTER(i + 1));
}
