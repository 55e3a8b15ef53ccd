#include "common/exec/cutoff.h"

CutoffKeys cutoff_keys_below(CutoffKeys keys, ExprList outputs, size_t column_count) {
    CutoffKeys below = {0};
    for (size_t k = 0; k < keys.count; k++) {
        const Expr *key = outputs.items[keys.columns[k]];
        if (key->kind != EXPR_COLUMN || (size_t)key->only_column >= column_count)
            break;
        below.columns[below.count++] = (size_t)key->only_column;
    }
    return below;
}

Status cutoff_flag_late_rows(const Cutoff *cutoff, size_t worker, CutoffKeys keys, const Batch *rows,
                             Arena *arena, uint8_t *late, Error *error) {
    uint32_t *tied = rows_ascending(arena, 0, rows->row_count);
    for (size_t k = 0, count = rows->row_count; k < keys.count && count; k++) {
        Vector values = vector_take(&rows->columns[keys.columns[k]], tied, count, arena);
        TRY(vector_flatten(&values, count, arena, error));
        Value last = cutoff->last_rows[worker].keys[k];
        bool is_plain = values.type == TYPE_LONG && !values.nulls && !last.is_null;
        size_t tied_count = 0;
        for (size_t i = 0; i < count; i++) {
            int order = is_plain ? (values.longs[i] > last.as_long) - (values.longs[i] < last.as_long)
                                 : value_compare(vector_value(&values, i), last);
            late[tied[i]] = cutoff->order[k].descending ? order < 0 : order > 0;
            tied[tied_count] = tied[i];
            tied_count += order == 0;
        }
        count = tied_count;
    }
    return STATUS_OK;
}
