#include "common/catalog/document.h"

#include "common/base/names.h"
#include "common/catalog/model/commit.h"
#include "common/catalog/redis.h"

enum { DURABLE_WITHIN_MS = 30000 };

Document document_copy(Arena *arena, const Document *document) {
    Document copy = *document;
    copy.kind = arena_string(arena, text_of(document->kind));
    copy.name = arena_string(arena, text_of(document->name));
    copy.value.data = (const uint8_t *)arena_string(arena, text_of_bytes(document->value));
    return copy;
}

Status document_read(Catalog *catalog, const char *kind, const char *name, Arena *arena, Document *out,
                     Error *error) {
    g_autoptr(redisReply) record = NULL;
    TRY(redis_run(catalog, &record, error, "commit_of_document %s %s", kind, name));
    *out = document_copy(arena, &(Document){kind, name, .deleted = true});
    if (!record->elements)
        return STATUS_OK;
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    g_autoptr(Commit) commit = NULL;
    Manifest manifest = manifest_of_reply(record);
    TRY(manifest_commit(&manifest, schemas, &commit, error));
    for (size_t i = 0; i < commit->documents.count; i++) {
        const Document *document = &commit->documents.items[i];
        if (g_str_equal(document->kind, kind) && g_str_equal(document->name, name))
            *out = document_copy(arena, document);
    }
    return STATUS_OK;
}

Status document_read_lookup(void *catalog, const char *name, Arena *arena, uint64_t *version, Bytes *stored,
                            Error *error) {
    Document document;
    TRY(document_read(catalog, KIND_LOOKUP, arena_printf(arena, SERVED_LOOKUPS "%s", name), arena, &document,
                      error));
    *version = document.version;
    *stored = document.value;
    return STATUS_OK;
}

Status document_names(Catalog *catalog, const char *kind, Arena *arena, const char ***out, Error *error) {
    g_autoptr(redisReply) keys = NULL;
    TRY(redis_run(catalog, &keys, error, "document_keys"));
    const char *prefix = arena_printf(arena, "%s:", kind);
    const char **names = *out = arena_zeroed(arena, const char *, keys->elements + 1);
    size_t count = 0;
    for (size_t i = 0; i < keys->elements; i++)
        if (g_str_has_prefix(reply_string(reply_at(keys, i)), prefix))
            names[count++] = reply_copy(arena, reply_at(keys, i)) + strlen(prefix);
    names_sort((Names){names, count});
    return STATUS_OK;
}

Status document_changed_after(Catalog *catalog, const char *kind, const char *name, uint64_t ticket,
                              bool *out, Error *error) {
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "document_changed_after %s %s %" G_GUINT64_FORMAT, kind, name,
                  ticket));
    *out = reply_number(reply) != 0;
    return STATUS_OK;
}

static Status gather_documents(const Amendment *amendment, Arena *arena, Documents *out, Error *error) {
    bool has_table = false;
    for (size_t i = 0; i < amendment->document_count; i++) {
        const Document *document = &amendment->documents[i];
        if (document->value.size > DOCUMENT_MOST_BYTES)
            return error_set(error, STATUS_LIMIT, "the %s \"%.255s\" takes more than %d MiB", document->kind,
                             document->name, DOCUMENT_MOST_BYTES >> 20);
        has_table |= g_str_equal(document->kind, KIND_TABLE);
        arena_append(arena, out->items, out->count, *document);
    }
    if (amendment->drops && !has_table)
        arena_append(arena, out->items, out->count,
                     (Document){KIND_TABLE, amendment->datasource, .deleted = true});
    return STATUS_OK;
}

Status catalog_amend(Catalog *catalog, const Amendment *amendment, uint64_t *ticket, Error *error) {
    g_auto(Arena) arena = {0};
    g_autofree char *nonce = g_uuid_string_random();
    Commit commit = {.task_id = arena_printf(&arena, "%s_%s", amendment->type, nonce),
                     .datasource = (char *)(amendment->datasource ? amendment->datasource : ""),
                     .replaced = {&ETERNITY, amendment->drops},
                     .type = amendment->type,
                     .note = amendment->note};
    TRY(gather_documents(amendment, &arena, &commit.documents, error));
    g_auto(Buffer) body = {0}, names = {0};
    commit_pack(&commit, &body);
    commit_pack_names(&commit, amendment->checks_versions ? amendment->document_count : 0, &names);
    TRY(catalog_require_room(catalog, body.size, error));
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_run(catalog, &reply, error, "amend %s %s %s %d %b %b", commit.task_id, commit.type,
                  commit.datasource, amendment->drops, BINARY(names), BINARY(body)));
    if (ticket)
        *ticket = reply_number(reply);

    TaskRecord task;
    TRY(task_get_ended(catalog, commit.task_id, DURABLE_WITHIN_MS, &arena, &task, error));
    if (task.state == TASK_SUCCESS)
        return STATUS_OK;
    error_format(error, STATUS_UNAVAILABLE, "the change is in force, but not yet recorded in deep storage");
    return error_hint(error, "Check that a coordinator runs and can write there.");
}
