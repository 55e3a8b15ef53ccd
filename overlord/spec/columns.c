#include "overlord/spec/columns.h"

#include "overlord/format/format.h"

Status column_options_parse(const Field *object, ColumnOptions *options, Error *error) {
    const char *encoding = "auto", *compression = "auto";
    TRY(field_optional_string(object, "encoding", &encoding, error));
    TRY(field_optional_string(object, "compression", &compression, error));
    if (encoding_parse(encoding, &options->encoding, error) != STATUS_OK ||
        compression_parse(compression, &options->compression, error) != STATUS_OK)
        return field_locate(object, error);
    return STATUS_OK;
}

Status column_name_check(const char *name, Error *error) {
    if (!*name)
        return error_set(error, STATUS_INVALID, "a column's name is empty");
    if (!column_is_listed(name))
        return error_set(error, STATUS_INVALID,
                         "the name \"%.100s\" is reserved, like all that start with " PICK_TIME_PREFIX, name);
    return STATUS_OK;
}

Status column_add(SpecParser *parser, const Field *field, ColumnSpec column, DataSchema *schema,
                  Error *error) {
    if (column.kind != COLUMN_PICK_TIME && column_name_check(column.name, error) != STATUS_OK)
        return field_locate(field, error);
    if (schema->column_count == INPUT_MAX_COLUMNS)
        return field_error(field, error, STATUS_LIMIT, "more columns than the limit of %d",
                           INPUT_MAX_COLUMNS);
    for (size_t c = 0; c < schema->column_count; c++)
        if (strcmp(schema->columns[c].name, column.name) == 0)
            return field_error(field, error, STATUS_INVALID, "there is already a column \"%.100s\"",
                               column.name);
    if (!column.typed_by_data && column_options_check(column.options, column.type, error) != STATUS_OK)
        return field_locate(field, error);
    arena_append(parser->arena, schema->columns, schema->column_count, column);
    return STATUS_OK;
}
