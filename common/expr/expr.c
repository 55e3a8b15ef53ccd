/* expr.c: the leaves of expressions, and walks over whole ones. Calls are built in call.c. */
#include "common/expr/expr.h"

#include "common/base/hash.h"
#include "common/expr/builder_room.h"

Status builder_check(const Builder *builder, Error *error) {
    Status status = builder->error.status;
    if (status != STATUS_OK)
        *error = builder->error;
    return status;
}

void builder_fail(Builder *builder, const Error *error) {
    if (builder->error.status == STATUS_OK)
        builder->error = *error;
}

const Expr *builder_reject(Builder *builder, Status status, const char *format, ...) {
    if (builder->error.status == STATUS_OK) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        error_format(&builder->error, status, "%s", message);
    }
    return expr_null(builder, TYPE_LONG);
}

const Expr *expr_column(Builder *builder, size_t index, ValueType type, bool multi_value) {
    Expr *expr = arena_array(builder->arena, Expr, 1);
    *expr = (Expr){.kind = EXPR_COLUMN,
                   .type = type,
                   .only_column = (int)index,
                   .list_source = multi_value ? expr : NULL,
                   .depth = 1,
                   .size = 1,
                   .hash = hash_word(EXPR_COLUMN, index)};
    return expr;
}

const Expr *expr_constant(Builder *builder, Value value) {
    builder_require_room(builder, 0);
    if (value.is_null)
        value = value_null(value.type);
    else if (type_is_text(value.type))
        value.as_text.data = arena_string(builder->arena, value.as_text);
    Expr *expr = arena_array(builder->arena, Expr, 1);
    *expr = (Expr){.kind = EXPR_CONSTANT,
                   .type = value.type,
                   .value = value,
                   .only_column = NO_COLUMN,
                   .depth = 1,
                   .size = 1,
                   .hash = type_is_text(value.type) ? hash_text(value.as_text) : load_u64(&value.as_long)};
    return expr;
}

const Expr *expr_long(Builder *builder, int64_t value) { return expr_constant(builder, value_long(value)); }
const Expr *expr_double(Builder *builder, double value) {
    return expr_constant(builder, value_double(value));
}
const Expr *expr_null(Builder *builder, ValueType type) { return expr_constant(builder, value_null(type)); }

const Expr *expr_string(Builder *builder, const char *value) {
    return expr_constant(builder, value ? value_string(text_of(value)) : value_null(TYPE_STRING));
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || a->type != b->type || a->only_column != b->only_column ||
        a->function != b->function || a->arg_count != b->arg_count)
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    return a->kind != EXPR_CONSTANT || value_compare(a->value, b->value) == 0;
}

const Expr *expr_rewrite(Builder *builder, const Expr *expr, ExprRewrite rewrite, void *context) {
    const Expr *replacement = rewrite(builder, expr, context);
    if (replacement || expr->kind != EXPR_CALL)
        return replacement ? replacement : expr;
    const Expr **args = arena_array(builder->arena, const Expr *, expr->arg_count);
    bool changed = false;
    for (size_t i = 0; i < expr->arg_count; i++) {
        args[i] = expr_rewrite(builder, expr->args[i], rewrite, context);
        changed |= args[i] != expr->args[i];
    }
    return changed ? expr_cast_as_is(
                         builder,
                         expr_apply_as_is(builder, expr->function->signature.name, args, expr->arg_count),
                         expr->type)
                   : expr;
}

static const Expr *substitute_column(Builder *builder G_GNUC_UNUSED, const Expr *part, void *columns) {
    if (part->kind != EXPR_COLUMN)
        return NULL;
    const Expr *replacement = ((const Expr **)columns)[part->only_column];
    return expr_equal(replacement, part) ? part : replacement;
}

const Expr *expr_substitute(Builder *builder, const Expr *expr, const Expr *const *columns) {
    return expr_rewrite(builder, expr, substitute_column, (void *)columns);
}

void expr_mark_columns(const Expr *expr, bool *used) {
    if (expr->only_column >= 0)
        used[expr->only_column] = true;
    for (size_t i = 0; expr->only_column == SEVERAL_COLUMNS && i < expr->arg_count; i++)
        expr_mark_columns(expr->args[i], used);
}

void expr_list_add(Builder *builder, ExprList *list, const Expr *expr) {
    arena_append(builder->arena, list->items, list->count, expr);
}

size_t expr_list_find(const ExprList *list, const Expr *expr) {
    size_t index = 0;
    while (index < list->count && !expr_equal(list->items[index], expr))
        index++;
    return index;
}

size_t expr_list_intern(Builder *builder, ExprList *list, const Expr *expr) {
    size_t index = expr_list_find(list, expr);
    if (index == list->count)
        expr_list_add(builder, list, expr);
    return index;
}
