/* library.c: finds Druid's functions by name, and names those that Henge lacks. */
#include "common/dialect/expression/library.h"

static const DruidFunction *const tables[] = {
    druid_logic_functions, druid_number_functions, druid_string_functions, druid_time_functions,
    druid_array_functions, druid_json_functions,   druid_sketch_functions};

bool expression_refuses(Builder *builder, const char *name) {
    static const char *const lacking[] = {"bloom_filter*", "ds_tuple_*", "array_quantile"};
    g_autofree char *small = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++) {
        if (g_pattern_match_simple(lacking[i], small)) {
            builder_reject(builder, STATUS_UNSUPPORTED, "the function %.100s is not supported", name);
            return true;
        }
    }
    return false;
}

static void reject_unknown(Builder *builder, const char *name) {
    if (expression_refuses(builder, name))
        return;
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const DruidFunction *row = tables[i]; row->name; row++)
            if (g_ascii_isalpha(row->name[0]))
                suggestion_offer(&suggestion, row->name);
    for (const DruidFunction *row = druid_lambda_functions; row->name; row++)
        suggestion_offer(&suggestion, row->name);
    Error error;
    error_format(&error, STATUS_INVALID, "unknown function \"%.100s\"", name);
    suggestion_hint(&suggestion, &error);
    builder_fail(builder, &error);
}

const DruidFunction *druid_function_find(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const DruidFunction *row = tables[i]; row->name; row++)
            if ((row->name[0] | 0x20) == (name[0] | 0x20) && g_ascii_strcasecmp(row->name, name) == 0)
                return row;
    return NULL;
}

const Expr *library_call(Use use, const char *name) {
    const DruidFunction *function = use.function = druid_function_find(name);
    if (!function)
        reject_unknown(use.builder, name);
    if (!function || use.builder->error.status != STATUS_OK)
        return expr_null(use.builder, TYPE_LONG);
    size_t bound = use.count < function->fewest_args ? function->fewest_args : function->most_args;
    if (use.count < function->fewest_args || use.count > function->most_args)
        return builder_reject(use.builder, STATUS_INVALID, "%s takes %s%zu argument%s, not %zu",
                              function->name,
                              function->fewest_args == function->most_args ? ""
                              : use.count < bound                          ? "at least "
                                                                           : "at most ",
                              bound, bound == 1 ? "" : "s", use.count);
    const Expr *typed = typed_array_call(&use);
    if (typed)
        return typed;
    if (function->build)
        return function->build(&use);
    return expr_apply(use.builder, function->target ? function->target : function->name, use.args, use.count);
}

const Expr *expression_apply(Builder *builder, const char *name, const Expr *const *args, size_t arg_count) {
    return library_call((Use){builder, .args = args, .count = arg_count}, name);
}

const char *use_literal(const Use *use, size_t index, const char *otherwise) {
    if (index >= use->count || expr_is_null(use->args[index]))
        return otherwise;
    const Expr *arg = use->args[index];
    if (arg->kind != EXPR_CONSTANT || arg->type != TYPE_STRING) {
        builder_reject(use->builder, STATUS_INVALID, "argument %zu of %s must be a literal string", index + 1,
                       use->function->name);
        return otherwise;
    }
    return arg->value.as_text.size == 0 && use->builder->default_for_null ? otherwise
                                                                          : arg->value.as_text.data;
}
