#include "broker/native/aggregation/fold.h"

#include "common/dialect/expression.h"
#include "common/dialect/expression/syntax.h"
#include "common/expr/functions/lambda.h"
#include "common/expr/nested.h"

enum { DEFAULT_LIMIT_BYTES = 8192, HIGHEST_LIMIT_BYTES = 16 << 20 };

static const struct {
    const char *function, *aggregate;
} folds[] = {
    {"add", "sum"},
    {"greatest", "max"},
    {"max", "max"},
    {"least", "min"},
    {"min", "min"},
    {"bitwise_and", "bit_and"},
    {"bitwise_or", "bit_or"},
    {"bitwise_xor", "bit_xor"},
    {"sketch_union", "sketch"},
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

typedef struct {
    Builder *builder;
    const Field *spec;
    const char *name;
    Aggregates *aggregates;
    Relation *input;
    Scope scope;
    Binding accumulator;
    Fold fold;
    bool takes_nulls;
} FoldReading;

enum { ACCUMULATOR_VARIABLE = 100 }; /* beyond those of lambdas */

static const Expr *read_step(void *context, const Expr *accumulator) {
    FoldReading *reading = context;
    reading->accumulator.value = accumulator;
    reading->accumulator.use_count = 0;
    const Expr *step = accumulator;
    Error error;
    if (reading->accumulator.builder->error.status == STATUS_OK &&
        read_expression(reading->spec, "fold", &reading->accumulator, &step, &error) != STATUS_OK)
        builder_fail(reading->builder, &error);
    return step;
}

static const Expr *add_call(FoldReading *reading, const char *function, const Expr *term) {
    return aggregates_add(reading->builder, reading->aggregates,
                          aggregate_call(reading->builder, function, &term, term != NULL, reading->name));
}

/* A step that joins the accumulator and one number in an order that does not matter is a plain aggregate.
 * Returns NULL for any other. *row_count is set to the number of rows taken. */
static const Expr *as_plain_aggregate(FoldReading *reading, const Expr **row_count) {
    Builder *builder = reading->builder;
    const Expr *step = reading->fold.step, *accumulator = reading->fold.accumulator;
    if (builder->default_for_null && expr_is_call(step, "coalesce") && step->arg_count == 2 &&
        expr_equal(step, expr_or_default(builder, step->args[0])))
        step = step->args[0];
    size_t row = 0;
    while (row < G_N_ELEMENTS(folds) && !expr_is_call(step, folds[row].function))
        row++;
    if (row == G_N_ELEMENTS(folds) || reading->accumulator.use_count != 1 || step->arg_count != 2 ||
        (type_is_text(step->type) && step->type != TYPE_BYTES) || step->list_source ||
        (step->args[0] != accumulator && step->args[1] != accumulator))
        return NULL;
    const Expr *term = step->args[step->args[0] == accumulator];
    const Expr *total = add_call(reading, folds[row].aggregate, term),
               *taken = add_call(reading, "count", term);
    *row_count = reading->takes_nulls ? add_call(reading, "count", NULL) : taken;
    total = expr_call(builder, folds[row].function, reading->fold.start, total);
    /* One null makes the whole fold null, unless its function passes over nulls. */
    return step->function->sees_nulls
               ? total
               : expr_call(builder, "case", expr_call(builder, "equal", taken, *row_count), total);
}

static bool adds_to_set(const FoldReading *reading) {
    const char *source = json_string_value(field_child(reading->spec, "fold").json);
    const Syntax *step;
    Error error;
    return reading->accumulator.use_count == 1 &&
           syntax_parse(text_of(source), reading->builder->arena, &step, &error) == STATUS_OK &&
           step->kind == SYNTAX_CALL &&
           g_ascii_strncasecmp(step->name, "array_set_add", strlen("array_set_add")) == 0 &&
           step->parts[0]->kind == SYNTAX_NAME &&
           g_str_equal(step->parts[0]->name, reading->accumulator.name);
}

static Status in_order_of_time(FoldReading *reading, const Expr **row_count, const Expr **out, Error *error) {
    Builder *builder = reading->builder;
    int64_t limit_bytes = DEFAULT_LIMIT_BYTES;
    TRY(field_optional_long(reading->spec, "maxSizeBytes", 1, HIGHEST_LIMIT_BYTES, &limit_bytes, error));
    RowFold fold = row_fold_of(builder, reading->fold);
    /* A set does not depend on order or repeats, so one step for each different row is enough. */
    bool is_set = adds_to_set(reading);
    const Expr *zero = expr_long(builder, 0), *position = reading->input->position;
    const Expr *args[] = {fold.row, is_set ? zero : relation_column(reading->input, TIME_COLUMN),
                          is_set || !position ? zero : position};
    AggregateCall rows = aggregate_call_as_is(builder, "in_order", args, G_N_ELEMENTS(args), reading->name),
                  count = aggregate_call_as_is(builder, "count", NULL, 0, reading->name);
    rows.distinct = is_set;
    for (size_t i = 0; !reading->takes_nulls && i < fold.row->arg_count; i++)
        aggregate_restrict(builder, &rows, expression_call(builder, "notnull", fold.row->args[i]));
    count.filter = rows.filter;
    *row_count = aggregates_add(builder, reading->aggregates, count);
    *out = expr_fold_rows(builder, fold, aggregates_add(builder, reading->aggregates, rows), limit_bytes);
    return STATUS_OK;
}

static const Expr *first_as_second(Builder *builder, const Expr *part, void *first) {
    return part == first ? expr_column(builder, 1, part->type, part->list_source) : NULL;
}

/* Sorting takes a key, so a comparator must be `f(o1) - f(o2)`, or first ask whether f(o1) > f(o2) or
 * f(o1) < f(o2) and answer that with a literal. */
static Status read_compare(Builder *builder, const Field *spec, const Expr *value, const Expr **rank,
                           Error *error) {
    Builder plain = {builder->arena, .find_lookup = builder->find_lookup, .snapshot = builder->snapshot};
    const Expr *first = expr_column(builder, 0, value->type, value->list_source), *test;
    Binding second = {&plain, "o2", expr_column(builder, 1, value->type, value->list_source)};
    TRY(read_expression(spec, "compare", &(Binding){&plain, "o1", first, &(Scope){find, &second}}, &test,
                        error));
    int sign = expr_is_call(test, "subtract");
    if (expr_is_call(test, "case") && test->args[1]->kind == EXPR_CONSTANT && test->type == TYPE_LONG) {
        sign = (int)CLAMP(test->args[1]->value.as_long, -1, 1);
        test = test->args[0];
        sign *= expr_is_call(test, "greater") - expr_is_call(test, "less");
    }
    bool mirrored = sign && test->args[0]->only_column == 1;
    const Expr *key = sign ? test->args[mirrored] : first;
    sign = mirrored ? -sign : sign;
    if (sign && key->only_column == 0 && (sign > 0 || key->type != TYPE_STRING) &&
        expr_equal(expr_rewrite(builder, key, first_as_second, (void *)first), test->args[!mirrored])) {
        key = expr_substitute(builder, key, &value);
        *rank = sign > 0 ? key : expression_call(builder, "-", key);
        return STATUS_OK;
    }
    Field field = field_child(spec, "compare");
    field_format_error(&field, error, STATUS_UNSUPPORTED, "Henge does not support this comparator");
    error_hint(error, "Write it as f(o1) - f(o2), or as if(f(o1) > f(o2), 1, ...).");
    return STATUS_UNSUPPORTED;
}

Status fold_from_json(Relation *input, const Field *spec, Aggregates *aggregates, NamedColumn *out,
                      Error *error) {
    Builder *builder = input->builder;
    FoldReading reading = {builder,
                           spec,
                           out->name,
                           aggregates,
                           input,
                           relation_scope(input),
                           {builder, "__acc", .outer = &reading.scope},
                           .takes_nulls = true};
    const Expr *start, *row_count;
    bool null_if_empty = true;
    TRY(field_optional_bool(spec, "isNullUnlessAggregated", &null_if_empty, error));
    TRY(field_optional_bool(spec, "shouldAggregateNullInputs", &reading.takes_nulls, error));
    TRY(field_optional_string(spec, "accumulatorIdentifier", &reading.accumulator.name, error));
    TRY(read_expression(spec, "initialValue", &(Binding){builder, ""}, &start, error));
    reading.fold = fold_build(builder, start, ACCUMULATOR_VARIABLE, read_step, &reading);
    TRY(builder_check(builder, error));

    const Expr *value = as_plain_aggregate(&reading, &row_count);
    if (!value)
        TRY(in_order_of_time(&reading, &row_count, &value, error));
    const Expr *has_rows = expr_call(builder, "greater", row_count, expr_long(builder, 0));
    if (value->list_source) {
        const Expr *unused =
            expr_call_as_is(builder, "list_keep", reading.fold.start, expr_call(builder, "not", has_rows));
        out->expr = null_if_empty ? value : expr_call_as_is(builder, "list_concat", value, unused);
    } else {
        out->expr = expr_call(builder, "case", has_rows, value, expr_long(builder, !null_if_empty),
                              reading.fold.start);
    }
    if (field_has(spec, "compare"))
        TRY(read_compare(builder, spec, out->expr, &out->rank, error));
    if (field_has(spec, "finalize"))
        TRY(read_expression(spec, "finalize", &(Binding){builder, "o", out->expr}, &out->expr, error));
    if (out->expr->list_source) { /* unlike a multi-value row, it prints as a list with one value or none */
        const Expr *array = expr_as_array(builder, out->expr);
        array = expr_call(builder, "coalesce", array, expr_array_of(builder, NULL, 0, array->type));
        out->expr = null_if_empty ? expr_call(builder, "case", has_rows, array) : array;
    }
    return spec_check(builder, spec, error);
}
