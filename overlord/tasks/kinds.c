#include "overlord/tasks/kinds.h"

#include "common/catalog/model/commit.h"
#include "overlord/compact/compact.h"
#include "overlord/sql/task.h"

static bool has_type(const json_t *document, const char *type) {
    return g_strcmp0(json_string_value(json_object_get(document, "type")), type) == 0;
}

Names spec_datasources_read(json_t *document, Arena *arena) {
    Names datasources = {0};
    json_t *named = json_object_get(document, "readsFrom");
    for (size_t i = 0; i < json_array_size(named); i++)
        names_add(arena, &datasources, json_string_value(json_array_get(named, i)));
    if (has_type(document, TASK_TYPE_COMPACT))
        names_add(arena, &datasources, json_string_value(json_object_get(document, "dataSource")));
    spec_survey_source(
        json_object_get(json_object_get(json_object_get(document, "spec"), "ioConfig"), "inputSource"), arena,
        &datasources);
    return datasources;
}

Status spec_parse(json_t *document, Access access, Arena *arena, TaskSpec *out, Error *error) {
    SpecParser parser = {arena, access};
    *out = (TaskSpec){0};
    Field task = {document}, id = field_child(&task, "id");
    if (field_present(&id))
        TRY(name_check(&id, "task's id", &out->id, error));
    if (has_type(document, TASK_TYPE_COMPACT))
        TRY(compact_parse(&parser, &task, out, error));
    else if (has_type(document, SQL_TASK_TYPE))
        TRY(sql_task_parse(&parser, &task, out, error));
    else
        TRY(index_task_parse(&parser, &task, out, error));
    out->ignored = parser.ignored;
    return STATUS_OK;
}
