#include "overlord/spec/spec.h"

#include "overlord/spec/hadoop.h"

static const Key io_keys[] = {
    {"type"},
    {"inputSource"},
    {"inputFormat"},
    {"appendToExisting"},
    {"dropExisting"},
    {"inputSpec"},
    {"firehose", KEY_REFUSED},
    {"metadataUpdateSpec", KEY_NO_EFFECT},
    {"segmentOutputPath", KEY_NO_EFFECT},
    {0},
};

static const Key spec_keys[] = {
    {"type"},
    {"dataSchema", KEY_USED, data_schema_keys},
    {"ioConfig", KEY_USED, io_keys},
    {"tuningConfig", KEY_USED, tuning_keys},
    {"context", KEY_NO_EFFECT},
    {0},
};

static const Key task_keys[] = {
    {"type"},
    {"id"},
    {"spec", KEY_USED, spec_keys},
    {"dataSource"},
    {"context", KEY_NO_EFFECT},
    {"groupId", KEY_NO_EFFECT},
    {"resource", KEY_NO_EFFECT},
    {"hadoopDependencyCoordinates", KEY_NO_EFFECT},
    {"hadoopCoordinates", KEY_NO_EFFECT},
    {"classpathPrefix", KEY_NO_EFFECT},
    {0},
};

bool spec_survey_source(json_t *source, Arena *arena, Names *datasources) {
    json_t *delegates = json_object_get(source, "delegates");
    const char *datasource = json_string_value(json_object_get(source, "dataSource"));
    names_add(arena, datasources, datasource);
    bool reads_files = !datasource && !delegates;
    for (size_t i = 0; i < json_array_size(delegates); i++)
        reads_files |= spec_survey_source(json_array_get(delegates, i), arena, datasources);
    return reads_files;
}

static Status parse_input(SpecParser *parser, const Field *io, const Field *old_parser, TaskSpec *spec,
                          Error *error) {
    Field source = field_child(io, "inputSource"), old_source = field_child(io, "inputSpec"),
          format = field_child(io, "inputFormat");
    if (field_present(&source) && field_present(&old_source))
        return field_error(io, error, STATUS_INVALID, "both inputSource and inputSpec are set");
    TRY(field_present(&old_source) ? hadoop_parse_source(parser, &old_source, &spec->source, error)
                                   : source_parse(parser, &source, &spec->source, error));
    if (field_present(old_parser) && field_present(&format))
        return field_error(io, error, STATUS_INVALID, "both dataSchema.parser and an inputFormat are set");
    if (field_present(old_parser))
        return hadoop_parse_format(parser, old_parser, &spec->format, error);
    if (spec_survey_source(source.json, parser->arena, &(Names){0}))
        return format_parse(parser, &format, &spec->format, error);
    spec_ignore(parser, &format);
    return STATUS_OK;
}

static Status parse_io(SpecParser *parser, const Field *io, const Field *old_parser, TaskSpec *spec,
                       Error *error) {
    TRY(field_as_object(io, error));
    TRY(keys_check(parser, io, io_keys, error));
    TRY(parse_input(parser, io, old_parser, spec, error));
    TRY(field_optional_bool(io, "appendToExisting", &spec->appends, error));
    TRY(field_optional_bool(io, "dropExisting", &spec->drops_existing, error));
    if (spec->appends && spec->drops_existing)
        return field_error(io, error, STATUS_INVALID, "both appendToExisting and dropExisting are set");
    if (spec->drops_existing && !spec->schema.has_intervals)
        return field_error(io, error, STATUS_INVALID, "dropExisting needs granularitySpec.intervals");
    return STATUS_OK;
}

static Status parse_type(const Field *task, TaskSpec *spec, Error *error) {
    static const char *const types[] = {"index_parallel", "index", "index_hadoop"};
    static const char *const lacking[] = {"index_kafka", "index_kinesis", "noop", "archive",
                                          "restore",     "move",          NULL};
    Field type = field_child(task, "type");
    TRY(spec_refuse_any_of(&type, "task type", lacking, error));
    size_t index;
    TRY(field_choose(&type, "task type", types, &index, error));
    spec->type = types[index];
    spec->single_threaded = strcmp(spec->type, "index") == 0;
    if (strcmp(spec->type, "index_hadoop") == 0)
        spec->tuning.partitioning.kind = PARTITION_HASHED;
    return STATUS_OK;
}

Status index_task_parse(SpecParser *parser, const Field *task, TaskSpec *out, Error *error) {
    parser->root_keys = task_keys;
    Field body = field_child(task, "spec"), schema = field_child(&body, "dataSchema"),
          io = field_child(&body, "ioConfig"), tuning = field_child(&body, "tuningConfig");
    TRY(parse_type(task, out, error));
    TRY(keys_check(parser, task, task_keys, error));
    TRY(field_as_object(&body, error));
    TRY(keys_check(parser, &body, spec_keys, error));
    TRY(field_as_object(&schema, error));
    TRY(keys_check(parser, &schema, data_schema_keys, error));
    Field old_parser = field_child(&schema, "parser"), parse_spec = field_child(&old_parser, "parseSpec");
    bool is_old = field_present(&old_parser);
    if (is_old && (field_has(&schema, "timestampSpec") || field_has(&schema, "dimensionsSpec")))
        return field_error(&schema, error, STATUS_INVALID,
                           "with a parser, timestampSpec and dimensionsSpec belong in its parseSpec");
    TRY(data_schema_parse(parser, &schema, is_old ? &parse_spec : &schema, &out->schema, error));
    const char *datasource = out->schema.datasource;
    TRY(field_optional_string(task, "dataSource", &datasource, error));
    if (strcmp(datasource, out->schema.datasource) != 0)
        return field_error(task, error, STATUS_INVALID, "dataSource differs from spec.dataSchema.dataSource");
    TRY(parse_io(parser, &io, &old_parser, out, error));
    return tuning_parse(parser, &tuning, &out->schema, &out->tuning, error);
}
