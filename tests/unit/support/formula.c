#include "tests/unit/support/formula.h"

#include "common/dialect/expression/syntax.h"
#include "tests/unit/support/unit.h"

static const Expr *build(Builder *builder, const Syntax *syntax, const Scope *scope);

static ExprList build_args(Builder *builder, const Syntax *call, const Scope *scope) {
    ExprList args = {0};
    for (size_t i = 0; i < call->part_count; i++)
        expr_list_add(builder, &args, build(builder, call->parts[i], scope));
    return args;
}

static const Expr *build(Builder *builder, const Syntax *syntax, const Scope *scope) {
    if (syntax->kind == SYNTAX_LITERAL)
        return expr_constant(builder, syntax->value);
    if (syntax->kind == SYNTAX_NAME)
        return scope->find(scope->context, syntax->name);
    ExprList args = build_args(builder, syntax, scope);
    return expr_apply(builder, syntax->name, args.items, args.count);
}

static const Syntax *parse(Builder *builder, const char *source) {
    const Syntax *syntax = NULL;
    Error error;
    assert_ok(syntax_parse(text_of(source), builder->arena, &syntax, &error));
    return syntax;
}

const Expr *formula_build(Builder *builder, const char *source, const Scope *scope) {
    return build(builder, parse(builder, source), scope);
}

AggregateCall formula_build_aggregate(Builder *builder, const char *source, const Scope *scope) {
    const Syntax *call = parse(builder, source);
    ExprList args = build_args(builder, call, scope);
    return aggregate_call(builder, call->name, args.items, args.count, source);
}

typedef struct {
    Dictionary dictionary;
    Vector entries;
} ListedDictionary;

static Status look_up(const Dictionary *self, const uint32_t *ids, size_t count, Arena *arena, Vector *out,
                      Error *error G_GNUC_UNUSED) {
    *out = vector_take(&((const ListedDictionary *)self)->entries, ids, count, arena);
    return STATUS_OK;
}

Vector vector_as_coded(const Vector *flat, size_t count, Arena *arena) {
    uint32_t *ids = arena_array(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        ids[row] = (uint32_t)(count - 1 - row);
    ListedDictionary *listed = arena_new(arena, ListedDictionary);
    *listed =
        (ListedDictionary){{flat->type, (uint32_t)count, look_up}, vector_take(flat, ids, count, arena)};
    return (Vector){flat->type, SHAPE_CODED, .ids = ids, .dictionary = &listed->dictionary};
}
