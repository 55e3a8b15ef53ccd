#include "common/exec/projection.h"

Projection projection_new(Arena *home, ExprList exprs) {
    Projection projection = {arena_array(home, Evaluator *, exprs.count), exprs.count};
    for (size_t i = 0; i < exprs.count; i++)
        projection.evaluators[i] = evaluator_new(home, exprs.items[i]);
    return projection;
}

Status projection_run(Projection projection, const Batch *batch, Arena *arena, Batch *out, Error *error) {
    Vector *columns = arena_array(arena, Vector, projection.count);
    for (size_t i = 0; i < projection.count; i++)
        TRY(evaluator_run(projection.evaluators[i], batch, arena, &columns[i], error));
    *out = (Batch){batch->row_count, projection.count, columns};
    return STATUS_OK;
}
