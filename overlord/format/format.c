#include "overlord/format/format.h"

#include "overlord/format/flatten.h"
#include "overlord/format/folders.h"

static const FormatType *const types[] = {&json_format,  &csv_format,   &tsv_format,
                                          &regex_format, &lines_format, &parquet_format};

Status format_parse(SpecParser *parser, const Field *field, InputFormat *out, Error *error) {
    static const char *const lacking[] = {"orc",   "avro_ocf", "avro_stream", "protobuf",
                                          "kafka", "kinesis",  "javascript",  NULL};
    TRY(field_as_object(field, error));
    Field type = field_child(field, "type");
    TRY(spec_refuse_any_of(&type, "input format", lacking, error));
    const char *names[G_N_ELEMENTS(types)];
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        names[i] = types[i]->name;
    size_t index;
    TRY(field_choose(&type, "input format", names, &index, error));
    *out = (InputFormat){.type = types[index]};
    TRY(keys_check(parser, field, out->type->keys, error));
    Field flatten = field_child(field, "flattenSpec");
    if (field_present(&flatten))
        TRY(flatten_parse(parser, &flatten, &out->flatten, error));
    TRY(out->type->parse(parser, field, &out->options, error));
    folders_wrap_format(out, parser->arena);
    return STATUS_OK;
}
