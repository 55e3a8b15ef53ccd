#include "common/dialect/spec.h"

#include "common/dialect/expression.h"

Status spec_choose_row(const Field *spec, const char *what, const void *table, size_t row_count,
                       size_t row_bytes, size_t *index, Error *error) {
    TRY(field_as_object(spec, error));
    Field type = field_child(spec, "type");
    TRY(field_choose_row(&type, what, table, row_count, row_bytes, index, error));
    const void *row[2];
    memcpy(row, (const char *)table + *index * row_bytes, sizeof row);
    return row[1] ? STATUS_OK
                  : field_error(&type, error, STATUS_UNSUPPORTED, "Henge does not support the %s \"%s\"",
                                what, (const char *)row[0]);
}

Status spec_check(const Builder *builder, const Field *spec, Error *error) {
    Status status = builder_check(builder, error);
    if (status != STATUS_OK)
        field_locate(spec, error);
    return status;
}

Status expression_from_json(Builder *builder, const Field *source, const Scope *scope, const Expr **out,
                            Error *error) {
    const char *text;
    TRY(field_as_string(source, &text, error));
    Status status = expression_parse(builder, text_of(text), scope, out, error);
    if (status != STATUS_OK)
        field_locate(source, error);
    return status;
}

Status string_from_json(Builder *builder, const Field *object, const char *key, const Expr **out,
                        Error *error) {
    const char *string;
    TRY(field_required_string(object, key, &string, error));
    *out = expr_string(builder, string);
    return STATUS_OK;
}

Status column_from_json(const Field *spec, const char *key, const Scope *scope, const Expr **out,
                        Error *error) {
    const char *name;
    TRY(field_required_string(spec, key, &name, error));
    *out = scope->find(scope->context, name);
    return STATUS_OK;
}

Status output_type_from_json(Builder *builder, const Field *spec, const Expr **value, Error *error) {
    const char *name = NULL;
    TRY(field_optional_string(spec, "outputType", &name, error));
    ValueType type = (*value)->type;
    Field field = field_child(spec, "outputType");
    if (name && !type_parse(name, &type))
        return field_error(&field, error, STATUS_UNSUPPORTED, "Henge does not support the type \"%.100s\"",
                           name);
    *value = expr_cast(builder, *value, type);
    return STATUS_OK;
}
