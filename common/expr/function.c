#include "common/expr/function.h"

static void *index_functions(void *unused G_GNUC_UNUSED) {
    const ScalarFunction *tables[] = {
        *ISA_PICK(arithmetic_functions),
        *ISA_PICK(cast_functions),
        *ISA_PICK(compare_functions),
        *ISA_PICK(logic_functions),
        bucket_functions,
        like_functions,
        list_functions,
        membership_functions,
    };
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const ScalarFunction *row = tables[i]; row->signature.name; row++)
            if (!g_hash_table_contains(index, row->signature.name))
                g_hash_table_insert(index, (void *)row->signature.name, (void *)row);
    return index;
}

const ScalarFunction *function_find(const char *name) {
    static GOnce once[ISA_COUNT];
    return g_hash_table_lookup(g_once(&once[isa_current], index_functions, NULL), name);
}
