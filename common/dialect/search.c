#include "common/dialect/search.h"

static const Expr *contains(Builder *builder, const Expr *text, const Expr *part, bool case_sensitive) {
    return case_sensitive
               ? expr_call_as_is(builder, "contains_string", text, part)
               : expr_call_as_is(builder, "contains_string", expr_call_as_is(builder, "fold_case", text),
                                 expr_call_as_is(builder, "fold_case", part));
}

/* The documentation has one spelling and Druid reads the other. */
static Status read_case_sensitive(const Field *spec, bool *out, Error *error) {
    *out = false;
    TRY(field_optional_bool(spec, "case_sensitive", out, error));
    return field_optional_bool(spec, "caseSensitive", out, error);
}

static Status search_value(Builder *builder, const Field *spec, bool case_sensitive, const Expr **value,
                           Error *error) {
    const Expr *part;
    TRY(string_from_json(builder, spec, "value", &part, error));
    *value = contains(builder, *value, part, case_sensitive);
    return STATUS_OK;
}

static Status search_in_any_case(Builder *builder, const Field *spec, const Expr **value, Error *error) {
    return search_value(builder, spec, false, value, error);
}

static Status search_contains(Builder *builder, const Field *spec, const Expr **value, Error *error) {
    bool case_sensitive;
    TRY(read_case_sensitive(spec, &case_sensitive, error));
    return search_value(builder, spec, case_sensitive, value, error);
}

static Status search_fragments(Builder *builder, const Field *spec, const Expr **value, Error *error) {
    bool case_sensitive;
    size_t count;
    Field fragments = field_child(spec, "values");
    TRY(read_case_sensitive(spec, &case_sensitive, error));
    TRY(field_as_array(&fragments, &count, error));
    ExprList tests = {0};
    for (size_t i = 0; i < MAX(count, 1); i++) {
        Field item = field_item(&fragments, i);
        const char *fragment = "";
        if (count)
            TRY(field_as_string(&item, &fragment, error));
        expr_list_add(builder, &tests,
                      contains(builder, *value, expr_string(builder, fragment), case_sensitive));
    }
    *value = expr_apply_as_is(builder, "and", tests.items, tests.count);
    /* A filter would look for each part of an AND in all the values of a multi-value row, not in one. */
    if (tests.count > 1 && (*value)->list_source)
        *value = expr_call_as_is(builder, "equal", *value, expr_long(builder, 1));
    return STATUS_OK;
}

static Status search_regex(Builder *builder, const Field *spec, const Expr **value, Error *error) {
    const Expr *pattern;
    TRY(string_from_json(builder, spec, "pattern", &pattern, error));
    *value = expr_call_as_is(builder, "regexp_like", *value, pattern);
    return STATUS_OK;
}

static Status search_all(Builder *builder, const Field *spec G_GNUC_UNUSED, const Expr **value,
                         Error *error G_GNUC_UNUSED) {
    *value = expr_long(builder, 1);
    return STATUS_OK;
}

static const struct {
    const char *name;
    Status (*apply)(Builder *builder, const Field *spec, const Expr **value, Error *error);
} searches[] = {{"insensitive_contains", search_in_any_case},
                {"contains", search_contains},
                {"fragment", search_fragments},
                {"regex", search_regex},
                {"all", search_all}};

Status search_spec_from_json(Builder *builder, const Field *spec, const Expr *input, const Expr **out,
                             Error *error) {
    TRY(field_as_object(spec, error));
    Field type = field_child(spec, "type");
    size_t row;
    TRY(field_choose(&type, "search query type", searches, &row, error));
    TRY(searches[row].apply(builder, spec, &input, error));
    TRY(spec_check(builder, spec, error));
    *out = input;
    return STATUS_OK;
}
