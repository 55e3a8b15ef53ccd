#include "overlord/parsing/formula.h"

#include "common/dialect/filter.h"
#include "common/dialect/key_log.h"
#include "common/dialect/sketch.h"

typedef struct {
    Builder *builder;
    Names names;
    const Expr *const *inputs; /* NULL to collect the names */
} Binding;

static const Expr *find_input(void *context, const char *name) {
    Binding *binding = context;
    Arena *arena = binding->builder->arena;
    size_t place = names_find(binding->names, name);
    if (binding->inputs && place < binding->names.count)
        return binding->inputs[place];
    if (!binding->inputs)
        names_add(arena, &binding->names, arena_string(arena, text_of(name)));
    return expr_null(binding->builder, TYPE_STRING);
}

static Status compile(FormulaKind kind, const Field *field, Binding *binding, const Expr **out,
                      Error *error) {
    Scope scope = {find_input, binding};
    TRY((kind == FORMULA_FILTER        ? filter_from_json
         : kind == FORMULA_CARDINALITY ? cardinality_input_from_json
                                       : expression_from_json)(binding->builder, field, &scope, out, error));
    return spec_check(binding->builder, field, error);
}

Status formula_parse(SpecParser *parser, const Field *object, const char *key, FormulaKind kind,
                     const Formula **out, Error *error) {
    Field field = key ? field_child(object, key) : *object;
    if (!field_present(&field))
        return STATUS_OK;
    Builder builder = user_builder(access_user(parser->access), parser->arena, false);
    Binding binding = {&builder};
    const Expr *unused;
    g_auto(KeyLog) keys = {0};
    field.log = &keys;
    TRY(compile(kind, &field, &binding, &unused, error));
    if (kind == FORMULA_FILTER)
        TRY(key_log_check(&field, error));
    *out = arena_copy(parser->arena, &(Formula){kind, field.json, binding.names}, sizeof(Formula));
    return STATUS_OK;
}

Status formula_compile(const Formula *formula, Builder *builder, const Expr *const *inputs, const Expr **out,
                       Error *error) {
    Field field = {formula->json, .key = formula->kind == FORMULA_FILTER ? "filter" : "expression"};
    return compile(formula->kind, &field, &(Binding){builder, formula->inputs, inputs}, out, error);
}
