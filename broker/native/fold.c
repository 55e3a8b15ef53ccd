#include "broker/native/fold.h"

static const struct {
    const char *function, *aggregate;
} folds[] = {
    {"add", "sum"}, {"greatest", "max"},        {"max", "max"},           {"least", "min"},
    {"min", "min"}, {"bitwise_and", "bit_and"}, {"bitwise_or", "bit_or"}, {"bitwise_xor", "bit_xor"},
};

/* One name, and for all others an outer scope if there is one. */
typedef struct {
    Builder *builder;
    const char *name;
    const Expr *value;
    const Scope *outer;
    size_t use_count;
} Binding;

const Expr *aggregates_add(Builder *builder, Aggregates *aggregates, AggregateCall call) {
    arena_append(builder->arena, aggregates->calls, aggregates->count, call);
    return expr_column(builder, aggregates->first_column + aggregates->count - 1, call.type, false);
}

static const Expr *find(void *context, const char *name) {
    Binding *binding = context;
    if (g_str_equal(name, binding->name)) {
        binding->use_count++;
        return binding->value;
    }
    return binding->outer
               ? binding->outer->find(binding->outer->context, name)
               : builder_reject(binding->builder, STATUS_INVALID, "\"%.200s\" cannot be used here", name);
}

static Status read_expression(const Field *spec, const char *key, Binding *binding, const Expr **out,
                              Error *error) {
    Field source = field_child(spec, key);
    return expression_from_json(binding->builder, &source, &(Scope){find, binding}, out, error);
}

static bool is_accumulator(const Expr *expr, const Expr *accumulator) {
    return expr == accumulator || (expr_is_call(expr, "to_double") && expr->args[0] == accumulator);
}

/* Finds the row of `folds`, and the operand that is not the accumulator. */
static Status read_fold(Builder *builder, const Field *spec, const Scope *scope, ValueType type, size_t *row,
                        const Expr **term, Error *error) {
    Builder plain = {builder->arena}; /* the legacy null mode would wrap the call */
    Binding binding = {&plain, "__acc", expr_column(builder, PLAN_COLUMN_LIMIT, type, false), scope};
    const Expr *fold;
    TRY(field_optional_string(spec, "accumulatorIdentifier", &binding.name, error));
    TRY(read_expression(spec, "fold", &binding, &fold, error));
    for (*row = 0; *row < G_N_ELEMENTS(folds) && binding.use_count == 1 && fold->arg_count == 2 &&
                   fold->type != TYPE_STRING;
         ++*row) {
        bool first = is_accumulator(fold->args[0], binding.value);
        *term = fold->args[first];
        if (expr_is_call(fold, folds[*row].function) &&
            (first || is_accumulator(fold->args[1], binding.value)))
            return STATUS_OK;
    }
    Field field = field_child(spec, "fold");
    field_format_error(&field, error, STATUS_UNSUPPORTED, "Henge does not support this fold");
    error_hint(error, "It must join the accumulator and one number with +, greatest, least, max, min or a "
                      "bitwise function.");
    return STATUS_UNSUPPORTED;
}

Status fold_from_json(Builder *builder, const Field *spec, const Scope *scope, Aggregates *aggregates,
                      const Expr **out, Error *error) {
    const char *name;
    const Expr *initial, *term;
    size_t row;
    bool null_if_empty = true, takes_nulls = true;
    TRY(field_required_string(spec, "name", &name, error));
    TRY(field_optional_bool(spec, "isNullUnlessAggregated", &null_if_empty, error));
    TRY(field_optional_bool(spec, "shouldAggregateNullInputs", &takes_nulls, error));
    TRY(read_expression(spec, "initialValue", &(Binding){builder, ""}, &initial, error));
    TRY(read_fold(builder, spec, scope, initial->type, &row, &term, error));
    if (field_has(spec, "compare"))
        return field_error(spec, error, STATUS_UNSUPPORTED, "Henge does not support \"compare\"");

    const Expr *total =
        aggregates_add(builder, aggregates, aggregate_call(builder, folds[row].aggregate, &term, 1, name));
    const Expr *taken = aggregates_add(builder, aggregates, aggregate_call(builder, "count", &term, 1, name));
    const Expr *rows =
        takes_nulls ? aggregates_add(builder, aggregates, aggregate_call(builder, "count", NULL, 0, name))
                    : taken;
    /* One null makes the whole fold null, unless its function passes over nulls. */
    const Expr *spoilt = function_find(folds[row].function)->sees_nulls
                             ? expr_long(builder, 0)
                             : expr_call(builder, "less", taken, rows);
    const Expr *null = expr_null(builder, total->type);
    *out = expr_call(builder, "case", expr_call(builder, "equal", rows, expr_long(builder, 0)),
                     null_if_empty ? null : initial, spoilt, null, expr_long(builder, 1),
                     expr_call(builder, folds[row].function, initial, total));
    if (field_has(spec, "finalize"))
        TRY(read_expression(spec, "finalize", &(Binding){builder, "o", *out}, out, error));
    return spec_check(builder, spec, error);
}
