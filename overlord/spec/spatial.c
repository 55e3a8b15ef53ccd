#include "overlord/spec/spatial.h"

#include "common/base/text/json_text.h"

static void append_call(Buffer *source, const char *before, const char *field, const char *after) {
    buffer_append_string(source, before);
    json_write_text(source, text_of(field));
    buffer_append_string(source, after);
}

Status spatial_parse(SpecParser *parser, const Field *spec, ColumnSpec *column, Error *error) {
    Names parts;
    TRY(spec_names(parser, spec, "dims", &parts, error));
    g_auto(Buffer) source = {0};
    append_call(&source, "case_searched(notnull(array_length(", column->name, ")), ");
    append_call(&source, "array_to_string(", column->name, ", ',')");
    for (size_t i = 0; i < parts.count; i++)
        append_call(&source, i ? " && notnull(" : ", notnull(", parts.items[i], ")");
    for (size_t i = 0; i < parts.count; i++)
        append_call(&source, i ? ", ',', " : ", concat(", parts.items[i], i + 1 < parts.count ? "" : ")");
    buffer_append_byte(&source, ')');
    Field field = *spec;
    field.json = json_kept(parser->arena, json_pack("{s:s%}", "dims", source.data, source.size));
    return formula_parse(parser, &field, "dims", FORMULA_EXPRESSION, &column->expression, error);
}
