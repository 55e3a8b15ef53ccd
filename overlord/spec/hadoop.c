#include "overlord/spec/hadoop.h"

Status hadoop_parse_format(SpecParser *parser, const Field *field, InputFormat *out, Error *error) {
    static const Key keys[] = {{"type"}, {"parseSpec"}, {"binaryAsString"}, {0}};
    static const char *const types[] = {"parquet", "hadoopyString", "string", "map"};
    static const char *const lacking[] = {"avro_hadoop", "orc", "parquet-avro", "protobuf", "thrift", NULL};
    Field type = field_child(field, "type"), parse_spec = field_child(field, "parseSpec");
    TRY(spec_refuse_any_of(&type, "parser", lacking, error));
    TRY(keys_check(parser, field, keys, error));
    size_t index = 1;
    if (field_present(&type))
        TRY(field_choose(&type, "parser", types, &index, error));
    const char *format;
    TRY(field_required_string(&parse_spec, "format", &format, error));

    json_t *equal = parse_spec.json = json_kept(parser->arena, json_copy(parse_spec.json));
    json_object_set_new(equal, "type", json_string(index == 0 ? types[0] : format));
    json_object_del(equal, "format");
    json_object_del(equal, "timestampSpec");
    json_object_del(equal, "dimensionsSpec");
    if (field_has(field, "binaryAsString"))
        json_object_set(equal, "binaryAsString", json_object_get(field->json, "binaryAsString"));
    return format_parse(parser, &parse_spec, out, error);
}

Status hadoop_parse_source(SpecParser *parser, const Field *field, InputSource *out, Error *error) {
    static const char *const types[] = {"static"};
    TRY(field_as_object(field, error));
    Field type = field_child(field, "type");
    TRY(spec_refuse_any_of(&type, "inputSpec", (const char *[]){"granularity", "dataSource", "multi", NULL},
                           error));
    size_t index;
    TRY(field_choose(&type, "inputSpec", types, &index, error));
    out->type = &hdfs_source;
    TRY(keys_check(parser, field, out->type->keys, error));
    return out->type->parse(parser, field, &out->options, error);
}
