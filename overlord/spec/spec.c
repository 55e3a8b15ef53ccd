#include "overlord/spec/spec.h"

static const Key io_keys[] = {
    {"type"},
    {"inputSource"},
    {"inputFormat"},
    {"appendToExisting"},
    {"dropExisting"},
    {"firehose", KEY_REFUSED},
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
    {0},
};

static Status parse_io(SpecParser *parser, const Field *io, TaskSpec *spec, Error *error) {
    TRY(field_as_object(io, error));
    TRY(keys_check(parser, io, io_keys, error));
    Field source = field_child(io, "inputSource"), format = field_child(io, "inputFormat");
    TRY(source_parse(parser, &source, &spec->source, error));
    TRY(format_parse(parser, &format, &spec->format, error));
    TRY(field_optional_bool(io, "appendToExisting", &spec->appends, error));
    TRY(field_optional_bool(io, "dropExisting", &spec->drops_existing, error));
    if (spec->appends && spec->drops_existing)
        return field_error(io, error, STATUS_INVALID, "both appendToExisting and dropExisting are set");
    if (spec->drops_existing && !spec->schema.has_intervals)
        return field_error(io, error, STATUS_INVALID, "dropExisting needs granularitySpec.intervals");
    return STATUS_OK;
}

static Status parse_type(const Field *task, TaskSpec *spec, Error *error) {
    static const char *const types[] = {"index_parallel", "index"};
    static const char *const lacking[] = {"index_hadoop", "compact",       "kill", "query_controller",
                                          "index_kafka",  "index_kinesis", "noop", "archive",
                                          "restore",      "move",          NULL};
    Field type = field_child(task, "type");
    TRY(spec_refuse_any_of(&type, "task type", lacking, error));
    size_t index;
    TRY(field_choose(&type, "task type", types, &index, error));
    spec->type = types[index];
    spec->single_threaded = strcmp(spec->type, "index") == 0;
    return STATUS_OK;
}

Status spec_parse(json_t *document, Access access, Arena *arena, TaskSpec *out, Error *error) {
    SpecParser parser = {.arena = arena, .access = access, .root_keys = task_keys};
    *out = (TaskSpec){0};
    Field task = {.json = document}, id = field_child(&task, "id"), body = field_child(&task, "spec"),
          schema = field_child(&body, "dataSchema"), io = field_child(&body, "ioConfig"),
          tuning = field_child(&body, "tuningConfig");
    TRY(parse_type(&task, out, error));
    TRY(keys_check(&parser, &task, task_keys, error));
    if (field_present(&id))
        TRY(name_check(&id, "task's id", &out->id, error));
    TRY(field_as_object(&body, error));
    TRY(keys_check(&parser, &body, spec_keys, error));
    TRY(field_as_object(&schema, error));
    TRY(keys_check(&parser, &schema, data_schema_keys, error));
    TRY(data_schema_parse(&parser, &schema, &schema, &out->schema, error));
    const char *datasource = out->schema.datasource;
    TRY(field_optional_string(&task, "dataSource", &datasource, error));
    if (strcmp(datasource, out->schema.datasource) != 0)
        return field_error(&task, error, STATUS_INVALID,
                           "dataSource differs from spec.dataSchema.dataSource");
    TRY(parse_io(&parser, &io, out, error));
    TRY(tuning_parse(&parser, &tuning, &out->schema, &out->tuning, error));
    out->ignored = parser.ignored;
    return STATUS_OK;
}
