#include "common/expr/interner.h"

enum { SHORT_LIST_COUNT = 32 };

static guint hash_of(const void *expr) {
    return (guint)(((const Expr *)expr)->hash * 0x9e3779b97f4a7c15 >> 32);
}
static gboolean are_equal(const void *a, const void *b) { return expr_equal(a, b); }

size_t interner_add(Builder *builder, Interner *interner, const Expr *expr) {
    ExprList *list = interner->list;
    if (list->count < SHORT_LIST_COUNT)
        return expr_list_intern(builder, list, expr);
    if (!interner->places) {
        interner->places = g_hash_table_new(hash_of, are_equal);
        arena_defer(builder->arena, (GDestroyNotify)g_hash_table_unref, interner->places);
    }
    for (; interner->indexed_count < list->count; interner->indexed_count++) {
        void *item = (void *)list->items[interner->indexed_count];
        if (!g_hash_table_contains(interner->places, item))
            g_hash_table_insert(interner->places, item, GSIZE_TO_POINTER(interner->indexed_count));
    }
    void *place;
    if (g_hash_table_lookup_extended(interner->places, expr, NULL, &place))
        return GPOINTER_TO_SIZE(place);
    expr_list_add(builder, list, expr);
    return list->count - 1;
}
