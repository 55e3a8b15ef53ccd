#include "common/expr/evaluate.h"

#include "common/expr/derived.h"
#include "common/vector/list.h"

struct Evaluator {
    const Expr *expr;
    Arena *home;
    Evaluator *args;
    size_t arg_count; /* up to the last that is not a literal */
    Vector repeated;  /* a constant as a flat vector, kept from batch to batch */
    size_t repeated_count;
    Derivation derivation;
    bool careful; /* an argument has failed before, so each gets only the rows that need it */
};

static Status run_call(Evaluator *evaluator, const Batch *batch, Arena *arena, Vector *out, Error *error);

static Status run_on_entries(void *evaluator, const Batch *batch, Arena *arena, Vector *out, Error *error) {
    TRY(run_call(evaluator, batch, arena, out, error));
    return vector_flatten(out, batch->row_count, arena, error);
}

static void evaluator_init(Evaluator *evaluator, Arena *home, const Expr *expr) {
    *evaluator = (Evaluator){.expr = expr, .home = home, .arg_count = expr->arg_count};
    while (evaluator->arg_count > 0 &&
           (signature_arg(&expr->function->signature, evaluator->arg_count - 1) & ARG_LITERAL))
        evaluator->arg_count--;
    evaluator->args = arena_array(home, Evaluator, evaluator->arg_count);
    evaluator->derivation = (Derivation){home, expr->type, run_on_entries, evaluator};
    if (expr->kind == EXPR_COLUMN)
        evaluator->derivation.reads = (ColumnSet){1, {(size_t)expr->only_column}};
    for (size_t i = 0; i < evaluator->arg_count; i++) {
        evaluator_init(&evaluator->args[i], home, expr->args[i]);
        column_set_add(&evaluator->derivation.reads, &evaluator->args[i].derivation.reads);
    }
}

Evaluator *evaluator_new(Arena *home, const Expr *expr) {
    Evaluator *evaluator = arena_array(home, Evaluator, 1);
    evaluator_init(evaluator, home, expr);
    return evaluator;
}

/* Documents are long and mostly unique, so they are not looked up to learn whether they are null. */
static bool asks_only_for_nulls(const Expr *expr, const Vector *input) {
    if (!type_is_nested(input->type) || input->shape != SHAPE_CODED || !input->dictionary->seek)
        return false;
    expr = expr_is_call(expr, "not") ? expr->args[0] : expr;
    return expr_is_call(expr, "is_null") && expr->args[0]->kind == EXPR_COLUMN;
}

static Vector test_for_nulls(const Expr *expr, const Vector *coded, size_t count, Arena *arena) {
    Vector truths = vector_new(arena, TYPE_LONG, count);
    bool wants_null = expr_is_call(expr, "is_null");
    for (size_t row = 0; row < count; row++)
        truths.longs[row] = (coded->ids[row] == 0) == wants_null;
    vector_bound(&truths, 0, 1);
    return truths;
}

static bool coalesces_stored_strings(const Expr *expr, const Batch *batch) {
    if (expr->type != TYPE_STRING || expr->arg_count != 2 || expr->only_column != SEVERAL_COLUMNS ||
        !expr_is_call(expr, "coalesce"))
        return false;
    for (const Expr *const *arg = expr->args; arg < expr->args + 2; arg++) {
        const Vector *column = (*arg)->kind == EXPR_COLUMN ? &batch->columns[(*arg)->only_column] : NULL;
        if (!column || column->shape != SHAPE_CODED || !column->dictionary->seek ||
            column->dictionary->size > INT32_MAX)
            return false;
    }
    return true;
}

Status evaluator_run(Evaluator *evaluator, const Batch *batch, Arena *arena, Vector *out, Error *error) {
    const Expr *expr = evaluator->expr;
    const Vector *input = expr->only_column >= 0 ? &batch->columns[expr->only_column] : NULL;
    if (expr->kind != EXPR_CALL) {
        *out = input ? *input : vector_constant(arena, expr->value);
    } else if (input && asks_only_for_nulls(expr, input)) {
        *out = test_for_nulls(expr, input, batch->row_count, arena);
    } else if (!expr->handles_lists && derivation_is_possible(&evaluator->derivation, batch)) {
        *out = derive(&evaluator->derivation, batch, arena);
    } else if (coalesces_stored_strings(expr, batch)) {
        *out = derive_first_present(&evaluator->derivation, batch, arena);
    } else if (input && input->shape == SHAPE_LIST && input->elements->shape == SHAPE_CODED &&
               !expr->handles_lists && !list_has_empty_row(input, batch->row_count)) {
        *out = list_new(arena, input->offsets, derive_from_one(&evaluator->derivation, input->elements));
    } else {
        return run_call(evaluator, batch, arena, out, error);
    }
    return STATUS_OK;
}

/* Leaves a constant as it is, and gives a list flat elements. */
static Status run_arg(Evaluator *arg, const Batch *batch, Arena *arena, Vector *out, Error *error) {
    TRY(evaluator_run(arg, batch, arena, out, error));
    return out->shape == SHAPE_CONSTANT ? STATUS_OK : vector_flatten(out, batch->row_count, arena, error);
}

/* Computes argument `next` only in the rows that need it. The others get copies of one that does. */
static Status run_needed_rows(Evaluator *evaluator, Vector *args, size_t next, const Batch *batch,
                              Arena *arena, Error *error) {
    size_t count = batch->row_count, needed_count = 0;
    uint8_t *needed = memset(arena_alloc(arena, count), 1, count);
    bool has_lists = false;
    for (size_t i = 0; i < next; i++) {
        TRY(vector_flatten(&args[i], count, arena, error));
        has_lists |= args[i].shape == SHAPE_LIST;
    }
    if (!has_lists)
        evaluator->expr->function->needs(args, next, count, needed);
    uint32_t *rows = arena_array(arena, uint32_t, count), *places = arena_array(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++) {
        rows[needed_count] = (uint32_t)row;
        places[row] = needed[row] ? (uint32_t)needed_count++ : 0;
    }
    if (needed_count == 0) {
        args[next] = vector_constant(arena, value_null(evaluator->expr->args[next]->type));
        return STATUS_OK;
    }
    Batch part = batch_take(batch, rows, needed_count, arena);
    TRY(run_arg(&evaluator->args[next], &part, arena, &args[next], error));
    args[next] = vector_take(&args[next], places, count, arena);
    return STATUS_OK;
}

static Status run_args(Evaluator *evaluator, const Batch *batch, Arena *arena, Vector *args, Error *error) {
    const ScalarFunction *function = evaluator->expr->function;
    for (size_t i = 0; i < evaluator->arg_count; i++) {
        if (!evaluator->careful || i == 0) {
            Status status = run_arg(&evaluator->args[i], batch, arena, &args[i], error);
            if (status == STATUS_OK)
                continue;
            if (!function->needs || i == 0)
                return status;
            evaluator->careful = true;
        }
        TRY(run_needed_rows(evaluator, args, i, batch, arena, error));
    }
    return STATUS_OK;
}

static Status repeat_constant(Evaluator *arg, size_t count, Arena *arena, Vector *vector, Error *error) {
    if (arg->expr->kind != EXPR_CONSTANT || count == 1 || count > BATCH_ROWS)
        return vector_flatten(vector, count, arena, error);
    if (arg->repeated_count < count) {
        arg->repeated_count = MIN(2 * count, BATCH_ROWS);
        arg->repeated = vector_constant(arg->home, arg->expr->value);
        TRY(vector_flatten(&arg->repeated, arg->repeated_count, arg->home, error));
    }
    *vector = arg->repeated;
    return STATUS_OK;
}

static uint8_t *unite_nulls(const Vector *args, size_t arg_count, size_t count, Arena *arena) {
    uint8_t *restrict nulls = NULL;
    for (size_t i = 0; i < arg_count; i++) {
        const uint8_t *restrict more = args[i].nulls;
        if (more && !nulls)
            nulls = arena_copy(arena, more, count);
        else if (more)
            for (size_t row = 0; row < count; row++)
                nulls[row] |= more[row];
    }
    return nulls;
}

static Status run_kernel(Evaluator *evaluator, Vector *args, size_t count, Arena *arena, Vector *out,
                         Error *error) {
    const Expr *expr = evaluator->expr;
    for (size_t i = 0; i < evaluator->arg_count; i++) {
        if (args[i].shape == SHAPE_CONSTANT)
            TRY(repeat_constant(&evaluator->args[i], count, arena, &args[i], error));
        if (args[i].shape == SHAPE_FLAT &&
            (signature_arg(&expr->function->signature, i) & ARG_WHOLE) == ARG_LIST)
            args[i] = list_of_scalars(&args[i], count, arena);
    }
    *out = vector_new(arena, expr->type, count);
    if (!expr->function->sees_nulls)
        out->nulls = unite_nulls(args, evaluator->arg_count, count, arena);
    if (expr->function->predicate)
        vector_bound(out, 0, 1);
    Call call = {args, evaluator->arg_count, count, expr->prepared, arena};
    return expr->function->run(&call, out, error);
}

/* Gives the kernel one row for each value, or each combination of values, and returns lists again. */
static Status map_over_lists(Evaluator *evaluator, Vector *args, size_t count, Arena *arena, Vector *out,
                             Error *error) {
    const Expr *expr = evaluator->expr;
    int *families = arena_array(arena, int, evaluator->arg_count);
    for (size_t i = 0; i < evaluator->arg_count; i++) {
        bool mapped =
            args[i].shape == SHAPE_LIST && !(signature_arg(&expr->function->signature, i) & ARG_LIST);
        families[i] = mapped ? (int)i : NOT_EXPLODED;
        for (size_t j = 0; mapped && j < i && families[i] == (int)i; j++)
            if (families[j] != NOT_EXPLODED &&
                expr_equal(expr->args[i]->list_source, expr->args[j]->list_source))
                families[i] = families[j];
    }
    Batch exploded = {count, evaluator->arg_count, args};
    uint32_t *offsets;
    TRY(list_explode(&exploded, families, arena, &offsets, error));
    Vector results;
    TRY(run_kernel(evaluator, exploded.columns, exploded.row_count, arena, &results, error));
    for (size_t row = 0; results.shape == SHAPE_LIST && row <= count; row++)
        offsets[row] = results.offsets[offsets[row]];
    *out = list_new(arena, offsets, results.shape == SHAPE_LIST ? *results.elements : results);
    return STATUS_OK;
}

static Status run_call(Evaluator *evaluator, const Batch *batch, Arena *arena, Vector *out, Error *error) {
    const ScalarFunction *function = evaluator->expr->function;
    Vector *args = arena_array(arena, Vector, evaluator->arg_count);
    TRY(run_args(evaluator, batch, arena, args, error));

    bool constant = !function->returns_list;
    for (size_t i = 0; i < evaluator->arg_count; i++) {
        if (args[i].shape == SHAPE_LIST && !(signature_arg(&function->signature, i) & ARG_LIST))
            return map_over_lists(evaluator, args, batch->row_count, arena, out, error);
        constant &= args[i].shape == SHAPE_CONSTANT;
    }
    TRY(run_kernel(evaluator, args, constant ? 1 : batch->row_count, arena, out, error));
    if (constant) {
        TRY(vector_flatten(out, 1, arena, error));
        *out = vector_constant(arena, vector_value(out, 0));
    }
    return STATUS_OK;
}

Status evaluator_select(Evaluator *evaluator, const Batch *batch, Arena *arena, uint32_t *rows, size_t *count,
                        Error *error) {
    Vector truth;
    TRY(evaluator_run(evaluator, batch, arena, &truth, error));
    TRY(vector_flatten(&truth, batch->row_count, arena, error));
    *count = rows_where_true(&truth, batch->row_count, rows);
    return STATUS_OK;
}

Status expr_evaluate_at(const Expr *expr, Value input, Arena *arena, Value *out, Error *error) {
    size_t column = (size_t)MAX(expr->only_column, 0);
    Batch batch = batch_unread(arena, 1, column + 1);
    batch.columns[column] = vector_constant(arena, input);
    Vector result;
    TRY(evaluator_run(evaluator_new(arena, expr), &batch, arena, &result, error));
    *out = vector_value(&result, 0);
    return STATUS_OK;
}
