#include "common/exec/scan/conversion.h"

#include "common/expr/mixed.h"
#include "common/expr/nested.h"
#include "common/plan/comparison.h"
#include "common/segment/facts.h"
#include "common/vector/list.h"

#define ONE_TYPE_HINT                                                                                        \
    "Give it one type, such as string: compact the table with that column and includeAllDimensions in "      \
    "dimensionsSpec."

Conversion *conversion_for(const Read *read, const Column *whole, PathSource source, Conversion **known,
                           Arena *home) {
    const SchemaColumn *stored = column_schema(source.column);
    bool extracts =
        read->kind == READ_PATH && !source.is_view && (source.rest.size || read->view != VIEW_VALUE);
    bool of_elements = source.is_view && read->view == VIEW_ELEMENTS;
    if (stored->type == read->column.type && !extracts)
        return NULL;
    bool may_round = type_element(read->column.type) == TYPE_DOUBLE && read->path.size == 0 &&
                     column_has_wide_longs(whole);
    for (Conversion *old = *known; old; old = old->earlier)
        if (old->stored.type == stored->type && old->stored.multi_value == stored->multi_value &&
            old->rest_bytes == source.rest.size && old->of_elements == of_elements &&
            old->may_round == may_round)
            return old;
    Builder builder = {home};
    const Expr *expr = expr_column(&builder, 0, stored->type, stored->multi_value && !of_elements);
    if (may_round)
        expr = expr_kept_exact(&builder, expr, read->column.type, read->column.name, ONE_TYPE_HINT);
    expr = extracts ? expr_extract(&builder, (Extraction){expr, source.rest, read->view, read->column.type})
                    : expr_cast(&builder, expr, read->column.type);
    Conversion added = {*known,    *stored, source.rest.size,         of_elements,
                        may_round, expr,    evaluator_new(home, expr)};
    return *known = arena_copy(home, &added, sizeof added);
}

Status conversion_apply(const Conversion *conversion, Vector *values, size_t count, Arena *arena,
                        Error *error) {
    Vector stored = conversion->of_elements ? *values->elements : *values, converted;
    Batch batch = {conversion->of_elements ? values->offsets[count] : count, 1, &stored};
    TRY(evaluator_run(conversion->evaluator, &batch, arena, &converted, error));
    *values = conversion->of_elements ? list_new(arena, values->offsets, converted) : converted;
    return STATUS_OK;
}

typedef struct {
    const Expr *stored, *converted;
    bool compares_documents; /* they are all of the kind that is wanted, and so order as their values do */
} Replacement;

static const Expr *replace_column(Builder *builder, const Expr *part, void *context) {
    const Replacement *replacement = context;
    if (part->kind == EXPR_COLUMN)
        return replacement->converted;
    Comparison comparison;
    if (!replacement->compares_documents || !(comparison_of(part, &comparison) || expr_is_call(part, "in")))
        return NULL;
    ExprList args = {0};
    for (size_t i = 0; i < part->arg_count; i++) {
        const Expr *arg = part->args[i];
        if (arg->kind == EXPR_CALL)
            return NULL;
        expr_list_add(builder, &args,
                      arg->kind == EXPR_COLUMN ? replacement->stored
                                               : expr_cast_as_is(builder, arg, TYPE_JSON));
    }
    return expr_apply_as_is(builder, part->function->signature.name, args.items, args.count);
}

/* The dictionary is sorted, so its ends tell. */
static bool holds_only(const Column *column, DocumentKind kind, Arena *arena) {
    if (column_schema(column)->type != TYPE_JSON || column_dictionary(column)->size <= NULL_ID + 1)
        return false;
    const Dictionary *dictionary = column_dictionary(column);
    Vector ends;
    Error ignored;
    return dictionary->lookup(dictionary, (uint32_t[]){NULL_ID + 1, dictionary->size - 1}, 2, arena, &ends,
                              &ignored) == STATUS_OK &&
           document_kind(ends.texts[0]) == kind && document_kind(ends.texts[1]) == kind;
}

const Expr *conversion_of_test(const Conversion *conversion, const Column *column, const Expr *test,
                               Arena *arena) {
    if (!conversion || conversion->expr->handles_lists)
        return conversion ? NULL : test;
    Builder builder = {arena};
    Replacement replacement = {
        expr_column(&builder, (size_t)test->only_column, conversion->stored.type, false)};
    replacement.converted = expr_substitute(&builder, conversion->expr, &replacement.stored);
    ValueType type = conversion->expr->type;
    replacement.compares_documents =
        conversion->of_elements && !conversion->may_round && (type == TYPE_LONG || type == TYPE_DOUBLE) &&
        holds_only(column, type == TYPE_LONG ? DOCUMENT_LONG : DOCUMENT_DOUBLE, arena);
    test = comparisons_unwrap(&builder, expr_rewrite(&builder, test, replace_column, &replacement));
    return builder.error.status == STATUS_OK && test->only_column >= 0 ? test : NULL;
}
