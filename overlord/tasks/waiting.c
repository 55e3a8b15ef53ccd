#include "overlord/tasks/waiting.h"

#include "common/catalog/document.h"
#include "overlord/job/govern.h"
#include "overlord/tasks/kinds.h"

/* A load into a table with a primary key reads the keys. A table that has since been dropped may have had
 * one, and an open undo may be about to change the declaration. */
static Status find_key_writer(Catalog *catalog, const TaskRecord *task, TaskRecords open, Arena *arena,
                              const TaskRecord **out, Error *error) {
    const TaskRecord *latest = NULL;
    *out = NULL;
    for (size_t i = 0; i < open.count && open.items[i].ticket < task->ticket; i++) {
        if (!g_str_equal(open.items[i].datasource, task->datasource))
            continue;
        latest = &open.items[i];
        *out = g_str_equal(latest->type, TASK_TYPE_UNDO) ? latest : *out;
    }
    if (!latest)
        return STATUS_OK;
    Declaration *declared;
    bool has_changed;
    TRY(declaration_read(&(Listing){arena, .catalog = catalog}, task->datasource, &declared, error));
    TRY(document_changed_after(catalog, KIND_TABLE, task->datasource, task->ticket, &has_changed, error));
    if (has_changed || (declared && declared->key.count))
        *out = latest;
    return STATUS_OK;
}

Status task_find_blocker(Catalog *catalog, const TaskRecord *task, TaskRecords open, const TaskRecord **out,
                         Error *error) {
    *out = NULL;
    if (task->state != TASK_QUEUED || open.count == 0 || open.items[0].ticket >= task->ticket)
        return STATUS_OK;
    if (task_type_is_edit(task->type)) {
        for (size_t i = 0; i < open.count && open.items[i].ticket < task->ticket; i++)
            if (g_str_equal(open.items[i].datasource, task->datasource))
                *out = &open.items[i];
        return STATUS_OK;
    }
    g_auto(Arena) arena = {0};
    TRY(find_key_writer(catalog, task, open, &arena, out, error));
    if (*out)
        return STATUS_OK;
    Bytes payload;
    TRY(task_read(catalog, task->id, DOCUMENT_PAYLOAD, &arena, &payload, error));
    if (g_str_has_prefix(task->type, "index") &&
        !strstr((const char *)payload.data, "\"druid\"")) /* spares parsing inline data */
        return STATUS_OK;
    g_autoptr(json_t) document = NULL;
    TRY(document_parse(payload, "stored payload", &document, error));
    Names read = spec_datasources_read(document, &arena);
    for (size_t i = 0; i < open.count && open.items[i].ticket < task->ticket; i++)
        if (names_contain(read, open.items[i].datasource))
            *out = &open.items[i];
    return STATUS_OK;
}
