#include "common/plan/lookup.h"

#include "common/expr/lookup.h"

Status plan_lookup(Builder *builder, const char *name, const Plan **out, Error *error) {
    static SchemaColumn columns[] = {{"k", TYPE_STRING}, {"v", TYPE_STRING}};
    const Lookup *lookup;
    TRY(builder_lookup(builder, name, &lookup, error));
    Batch rows = batch_slice(&lookup->rows, 0, lookup->rows.row_count, builder->arena);
    rows.columns[0].nulls = NULL;
    if (builder->default_for_null) /* a null has an empty text */
        rows.columns[1].nulls = NULL;
    Plan values = {PLAN_VALUES, {columns, G_N_ELEMENTS(columns)}, .values = rows};
    if (!builder->default_for_null && rows.row_count && !memchr(rows.columns[1].nulls, 1, rows.row_count))
        values.lookup = name;
    *out = plan_node(builder, values, NULL, 0);
    return STATUS_OK;
}
