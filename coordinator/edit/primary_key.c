#include "coordinator/edit/primary_key.h"

#include "common/catalog/model/declaration.h"
#include "common/catalog/model/key_range.h"

static json_t *spec_of(const File *file, Arena *arena) {
    json_t *spec = file->shard->spec ? json_loads(file->shard->spec, JSON_ALLOW_NUL, NULL) : NULL;
    arena_defer(arena, (GDestroyNotify)json_decref, spec);
    return spec;
}

/* Then their keys differ. A file's commit is the last that changed its state. */
static bool were_visible_together(const File *returning, const File *other, bool other_returns) {
    return returning->shard->key.ticket == other->shard->key.ticket ||
           (other_returns ? other->commit == returning->commit
                          : other->commit->ticket < returning->commit->ticket);
}

static Status refuse(const File *returning, const File *other, Arena *arena, Error *error) {
    const char *datasource = other->commit->datasource;
    error_format(error, STATUS_CONFLICT, "the segment %s may repeat a primary key of %s",
                 shard_id(arena, datasource, returning->shard), shard_id(arena, datasource, other->shard));
    return error_hint(error, "Only one of them can be in use.");
}

/* Not the latest one: a drop with a higher ticket may be undone. */
static Status find_declaration(CommitRecords own, Arena *arena, Declaration **out, Error *error) {
    const Document *document = NULL;
    for (size_t i = own.count; !document && i-- > 0;)
        document = commit_document(own.items[i].commit, KIND_TABLE, own.items[i].commit->datasource);
    return declaration_decode(document ? document->value : (Bytes){0}, arena, out, error);
}

Status primary_key_guard(CommitRecords own, Edit *marks, Arena *arena, Error *error) {
    Declaration *declared;
    TRY(find_declaration(own, arena, &declared, error));
    if (!declared || !declared->key.count || !marks->adopted_count)
        return STATUS_OK;
    Files after = {0}, present = files_now(own, arena);
    for (size_t i = 0; i < marks->adopted_count; i++)
        arena_append(arena, after.items, after.count, marks->adopted[i]);
    for (size_t i = 0; i < present.count; i++)
        if (!present.items[i].holding.unused)
            arena_append(arena, after.items, after.count, present.items[i]);
    json_t **specs = arena_array(arena, json_t *, after.count);
    for (size_t i = 0; i < after.count; i++)
        specs[i] = spec_of(&after.items[i], arena);
    bool has_time = names_contain(declared->key, TIME_COLUMN);
    for (size_t i = 0; i < marks->adopted_count; i++) {
        for (size_t j = i + 1; j < after.count; j++) {
            const File *returning = &after.items[i], *other = &after.items[j];
            if (!were_visible_together(returning, other, j < marks->adopted_count) &&
                (!has_time || interval_overlaps(returning->shard->data, other->shard->data)) &&
                may_share_keys(specs[i], specs[j]))
                return refuse(returning, other, arena, error);
        }
    }
    Reading keys = {own.items->commit->datasource, ALL_TIME, .only_keys = true};
    marks->readings = (Readings){arena_copy(arena, &keys, sizeof keys), 1};
    return STATUS_OK;
}
