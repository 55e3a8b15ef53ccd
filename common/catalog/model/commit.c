#include "common/catalog/model/commit.h"

enum { COMMIT_FORMAT = 1 };

void commit_destroy(Commit *commit) {
    for (size_t i = 0; i < commit->shard_count; i++)
        g_free((char *)commit->shards[i].spec);
    g_free(commit->shards);
    g_free((Interval *)commit->replaced.items);
    g_free(commit->task_id);
    g_free(commit->datasource);
    g_clear_pointer(&commit->owned, g_ptr_array_unref);
    g_free(commit);
}

size_t commit_footprint_bytes(const Commit *commit) {
    enum { COMMIT_BYTES = 1024, SHARD_BYTES = 1024, DOCUMENT_BYTES = 256 };
    size_t size_bytes =
        COMMIT_BYTES + commit->shard_count * SHARD_BYTES + commit->dropped_count * sizeof(Dropped);
    for (size_t i = 0; i < commit->shard_count; i++)
        size_bytes += commit->shards[i].spec ? strlen(commit->shards[i].spec) : 0;
    for (size_t i = 0; i < commit->documents.count; i++)
        size_bytes += DOCUMENT_BYTES + commit->documents.items[i].value.size;
    return size_bytes;
}

struct SchemaPool {
    Arena arena;
    GHashTable *known; /* encoded schema → Pooled */
};

typedef struct {
    Schema schema;
    size_t index; /* in order of arrival */
} Pooled;

SchemaPool *schema_pool_new(void) {
    SchemaPool *pool = g_new0(SchemaPool, 1);
    pool->known = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return pool;
}

void schema_pool_destroy(SchemaPool *pool) {
    g_hash_table_unref(pool->known);
    arena_clear(&pool->arena);
    g_free(pool);
}

static void pack_schema(Buffer *out, Schema schema) {
    pack_array(out, schema.count);
    for (size_t i = 0; i < schema.count; i++) {
        pack_array(out, 4);
        pack_string(out, schema.columns[i].name);
        pack_uint(out, schema.columns[i].type);
        pack_bool(out, schema.columns[i].multi_value);
        pack_bool(out, schema.columns[i].is_blank);
    }
}

static Schema record_schema(Record *record, Arena *arena) {
    Record columns = record_array(record);
    Schema schema = {arena_array(arena, SchemaColumn, record_remaining(&columns)), 0};
    while (record_remaining(&columns)) {
        Record fields = record_array(&columns);
        SchemaColumn *column = &schema.columns[schema.count++];
        column->name = arena_string(arena, record_text(&fields));
        column->type = record_index(&fields, TYPE_COUNT);
        column->multi_value = record_bool(&fields);
        column->is_blank = record_bool(&fields);
    }
    return schema;
}

static const Pooled *schema_pool_add(SchemaPool *pool, Schema schema) {
    g_auto(Buffer) encoded = {0};
    pack_schema(&encoded, schema);
    g_autoptr(GBytes) key = g_bytes_new(encoded.data, encoded.size);
    Pooled *pooled = g_hash_table_lookup(pool->known, key);
    if (pooled)
        return pooled;
    pooled = arena_new(&pool->arena, Pooled);
    pooled->index = g_hash_table_size(pool->known);
    pooled->schema.count = schema.count;
    pooled->schema.columns = arena_array(&pool->arena, SchemaColumn, schema.count);
    for (size_t i = 0; i < schema.count; i++) {
        pooled->schema.columns[i] = schema.columns[i];
        pooled->schema.columns[i].name = arena_string(&pool->arena, text_of(schema.columns[i].name));
    }
    g_hash_table_insert(pool->known, g_steal_pointer(&key), pooled);
    return pooled;
}

static int compare_chunks(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    Interval left = ((const Shard *)a)->chunk, right = ((const Shard *)b)->chunk;
    if (left.start != right.start)
        return left.start < right.start ? -1 : 1;
    return (left.end > right.end) - (left.end < right.end);
}

static void pack_intervals(Buffer *out, Intervals intervals) {
    pack_array(out, 2 * intervals.count);
    for (size_t i = 0; i < intervals.count; i++)
        pack_interval(out, intervals.items[i]);
}

static Intervals replaced_by(const Publication *publication, Arena *arena) {
    Interval *all = arena_array(arena, Interval, publication->replaced.count + publication->shard_count);
    size_t count = 0;
    for (size_t i = 0; publication->replaces && i < publication->replaced.count; i++)
        all[count++] = publication->replaced.items[i];
    for (size_t i = 0; publication->replaces && i < publication->shard_count; i++)
        all[count++] = publication->shards[i].chunk;
    return intervals_condense(all, count);
}

/* Returns the index of each shard's schema. */
static size_t *pack_schemas(Buffer *out, const Shard *shards, size_t count, Arena *arena) {
    g_autoptr(SchemaPool) pool = schema_pool_new();
    g_auto(Buffer) schemas = {0};
    size_t *indexes = arena_array(arena, size_t, count), schema_count = 0;
    for (size_t i = 0; i < count; i++) {
        indexes[i] = schema_pool_add(pool, shards[i].schema)->index;
        if (indexes[i] == schema_count) {
            pack_schema(&schemas, shards[i].schema);
            schema_count++;
        }
    }
    pack_array(out, schema_count);
    buffer_append(out, schemas.data, schemas.size);
    return indexes;
}

static void pack_shards(Buffer *body, const Commit *commit) {
    g_auto(Arena) arena = {0};
    const size_t *schemas = pack_schemas(body, commit->shards, commit->shard_count, &arena);
    pack_array(body, commit->shard_count);
    for (size_t i = 0; i < commit->shard_count; i++) {
        const Shard *shard = &commit->shards[i];
        g_assert(!interval_empty(shard->data) && interval_covers(shard->chunk, shard->data));
        pack_array(body, commit->holdings ? 15 : 9);
        pack_uint(body, shard->key.number);
        pack_interval(body, shard->chunk);
        pack_interval(body, shard->data);
        pack_uint(body, shard->row_count);
        pack_uint(body, shard->size_bytes);
        pack_uint(body, schemas[i]);
        pack_string(body, shard->spec ? shard->spec : "");
        if (!commit->holdings) {
            g_assert(shard->key.ticket == commit->ticket && shard->key.attempt == commit->attempt);
            continue;
        }
        pack_uint(body, shard->key.ticket);
        pack_uint(body, shard->key.attempt);
        pack_int(body, shard->version_ms);
        pack_uint(body, shard->partition);
        pack_intervals(body, commit->holdings[i].parts);
        pack_bool(body, commit->holdings[i].unused);
    }
}

void commit_pack(const Commit *commit, Buffer *body) {
    pack_array(body, 14);
    pack_uint(body, COMMIT_FORMAT);
    pack_uint(body, commit->ticket);
    pack_uint(body, commit->attempt);
    pack_string(body, commit->task_id);
    pack_string(body, commit->datasource);
    pack_intervals(body, commit->replaced);
    pack_shards(body, commit);
    pack_string(body, commit->type);
    pack_string(body, commit->note ? commit->note : "");
    pack_array(body, commit->readings.count);
    for (size_t i = 0; i < commit->readings.count; i++) {
        const Reading *reading = &commit->readings.items[i];
        pack_array(body, 3);
        pack_string(body, reading->datasource);
        pack_intervals(body, reading->intervals);
        pack_bool(body, reading->only_keys);
    }
    pack_array(body, commit->documents.count);
    for (size_t i = 0; i < commit->documents.count; i++) {
        const Document *document = &commit->documents.items[i];
        pack_array(body, 4);
        pack_string(body, document->kind);
        pack_string(body, document->name);
        pack_bytes(body, document->value);
        pack_bool(body, document->deleted);
    }
    pack_array(body, commit->dropped_count);
    for (size_t i = 0; i < commit->dropped_count; i++) {
        pack_array(body, 3);
        pack_shard_key(body, commit->dropped[i].key);
        pack_interval(body, commit->dropped[i].chunk);
    }
    pack_array(body, commit->undone_count);
    for (size_t i = 0; i < commit->undone_count; i++)
        pack_uint(body, commit->undone[i]);
}

void commit_pack_names(const Commit *commit, size_t checked_count, Buffer *out) {
    pack_array(out, commit->documents.count);
    for (size_t i = 0; i < commit->documents.count; i++) {
        const Document *document = &commit->documents.items[i];
        g_autofree char *key = g_strconcat(document->kind, ":", document->name, NULL);
        pack_array(out, 3);
        pack_string(out, key);
        pack_bool(out, document->deleted);
        pack_int(out, i < checked_count ? (int64_t)document->version : -1);
    }
}

void commit_encode(Attempt attempt, const char *type, const char *datasource, const Publication *publication,
                   Buffer *body, GString *chunks) {
    g_auto(Arena) arena = {0};
    size_t count = publication->shard_count;
    Shard *shards = arena_copy(&arena, publication->shards, count * sizeof *shards);
    g_qsort_with_data(shards, count, sizeof *shards, compare_chunks, NULL); /* It is stable. */
    commit_pack(&(Commit){attempt.ticket, attempt.number, (char *)attempt.task_id, (char *)datasource,
                          replaced_by(publication, &arena), shards, count, .type = type,
                          .readings = publication->readings},
                body);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i + 1 == count || !interval_equal(shards[i].chunk, shards[i + 1].chunk)) {
            g_string_append_printf(chunks, "%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT " %zu ",
                                   shards[i].chunk.start, shards[i].chunk.end, i + 1 - first);
            first = i + 1;
        }
    }
}

static void *own(Commit *commit, void *block) {
    if (block)
        g_ptr_array_add(commit->owned, block);
    return block;
}

static char *record_string(Record *record) {
    Text text = record_text(record);
    return g_strndup(text.size ? text.data : "", text.size);
}

static Intervals record_intervals(Record *record) {
    Record bounds = record_array(record);
    size_t count = record_remaining(&bounds) / 2;
    Interval *items = g_new(Interval, count);
    for (size_t i = 0; i < count; i++)
        items[i] = record_interval(&bounds);
    return (Intervals){items, count};
}

static Intervals record_owned_intervals(Record *record, Commit *commit) {
    Intervals intervals = record_intervals(record);
    own(commit, (Interval *)intervals.items);
    return intervals;
}

static Holding record_adoption(Record *fields, Commit *commit, Shard *shard) {
    shard->key.ticket = record_uint(fields);
    shard->key.attempt = record_uint(fields);
    shard->version_ms = record_int(fields);
    shard->partition = record_uint(fields);
    Holding holding = {record_owned_intervals(fields, commit)};
    holding.unused = record_bool(fields);
    record_require(fields, holding.parts.count > 0);
    return holding;
}

static void record_shards(Record *record, SchemaPool *pool, Commit *commit) {
    g_auto(Arena) arena = {0};
    Record encoded = record_array(record);
    size_t schema_count = record_remaining(&encoded);
    Schema *schemas = arena_zeroed(&arena, Schema, schema_count + 1);
    for (size_t i = 0; i < schema_count; i++)
        schemas[i] = schema_pool_add(pool, record_schema(&encoded, &arena))->schema;

    Record shards = record_array(record);
    commit->shards = g_new0(Shard, record_remaining(&shards));
    Holding *holdings = NULL;
    while (record_remaining(&shards)) {
        Record fields = record_array(&shards);
        Shard *shard = &commit->shards[commit->shard_count++];
        shard->key = (ShardKey){commit->ticket, commit->attempt, record_uint(&fields)};
        shard->chunk = record_interval(&fields);
        shard->data = record_interval(&fields);
        record_require(&fields, interval_covers(shard->chunk, shard->data));
        shard->row_count = record_uint(&fields);
        shard->size_bytes = record_uint(&fields);
        shard->schema = schemas[record_index(&fields, schema_count)];
        Text spec = record_text(&fields);
        shard->spec = spec.size ? g_strndup(spec.data, spec.size) : NULL;
        if (commit->shard_count == 1 && record_remaining(&fields))
            commit->holdings = holdings = own(commit, g_new0(Holding, record_remaining(&shards) + 1));
        if (holdings)
            holdings[commit->shard_count - 1] = record_adoption(&fields, commit, shard);
    }
}

static void record_readings(Record *record, Commit *commit) {
    Record list = record_array(record);
    Reading *readings = own(commit, g_new(Reading, record_remaining(&list)));
    commit->readings.items = readings;
    while (record_remaining(&list)) {
        Record fields = record_array(&list);
        Reading *reading = &readings[commit->readings.count++];
        reading->datasource = own(commit, record_string(&fields));
        reading->intervals = record_owned_intervals(&fields, commit);
        reading->only_keys = record_bool(&fields);
    }
}

static void record_documents(Record *record, Commit *commit) {
    Record list = record_array(record);
    commit->documents.items = own(commit, g_new0(Document, record_remaining(&list)));
    while (record_remaining(&list)) {
        Record fields = record_array(&list);
        Document *document = &commit->documents.items[commit->documents.count++];
        document->kind = own(commit, record_string(&fields));
        document->name = own(commit, record_string(&fields));
        Bytes value = record_bytes(&fields);
        uint8_t *copy = own(commit, g_malloc0(value.size + 1));
        document->value = (Bytes){value.size ? memcpy(copy, value.data, value.size) : copy, value.size};
        document->deleted = record_bool(&fields);
    }
}

static void record_edit(Record *record, Commit *commit) {
    Record files = record_array(record), tickets = record_array(record);
    Dropped *dropped = own(commit, g_new(Dropped, record_remaining(&files)));
    for (commit->dropped = dropped; record_remaining(&files); commit->dropped_count++) {
        Record fields = record_array(&files);
        dropped[commit->dropped_count].key = record_shard_key(&fields);
        dropped[commit->dropped_count].chunk = record_interval(&fields);
    }
    uint64_t *undone = own(commit, g_new(uint64_t, record_remaining(&tickets)));
    for (commit->undone = undone; record_remaining(&tickets); commit->undone_count++)
        undone[commit->undone_count] = record_uint(&tickets);
}

static void apply_labels(Commit *commit, const char *labels) {
    char *rest = (char *)labels;
    for (size_t i = 0; i < commit->shard_count; i++) {
        Shard *shard = &commit->shards[i];
        bool follows = i > 0 && interval_equal(shard->chunk, shard[-1].chunk);
        shard->version_ms = follows ? shard[-1].version_ms : g_ascii_strtoll(rest, &rest, 10);
        shard->partition = follows ? shard[-1].partition + 1 : g_ascii_strtoull(rest, &rest, 10);
    }
}

Status commit_decode(Bytes body, const char *labels, SchemaPool *pool, Commit **out, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, body);
    uint64_t format = record_uint(&record);
    if (format > COMMIT_FORMAT)
        return error_set(error, STATUS_CORRUPT,
                         "a commit has format %" G_GUINT64_FORMAT ", which is newer than this release reads",
                         format);
    g_autoptr(Commit) commit = g_new0(Commit, 1);
    commit->owned = g_ptr_array_new_with_free_func(g_free);
    commit->ticket = record_uint(&record);
    commit->attempt = record_uint(&record);
    commit->task_id = record_string(&record);
    commit->datasource = record_string(&record);
    commit->replaced = record_intervals(&record);
    record_shards(&record, pool, commit);
    commit->type = own(commit, record_string(&record));
    Text note = record_text(&record);
    commit->note = note.size ? own(commit, g_strndup(note.data, note.size)) : NULL;
    record_readings(&record, commit);
    record_documents(&record, commit);
    record_edit(&record, commit);
    TRY(unpacker_check(&unpacker, "commit record", error));
    if (labels && !commit->holdings)
        apply_labels(commit, labels);
    *out = g_steal_pointer(&commit);
    return STATUS_OK;
}

void commit_mark_collected(Commit *commit, const char *indexes) {
    for (char *rest = (char *)indexes; rest && g_ascii_isdigit(*rest); rest += *rest == ' ') {
        size_t index = g_ascii_strtoull(rest, &rest, 10);
        if (index < commit->shard_count)
            commit->shards[index].collected = true;
    }
}

static void pack_chunk_effects(Buffer *out, const ChunkEffect *effects, size_t count) {
    pack_array(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_array(out, 6);
        pack_interval(out, effects[i].chunk);
        pack_uint(out, effects[i].segment_count);
        pack_uint(out, effects[i].row_count);
        pack_uint(out, effects[i].partial_count);
        pack_uint(out, effects[i].ticket);
    }
}

static ChunkEffect *record_chunk_effects(Record *record, Arena *arena, size_t *count) {
    Record list = record_array(record);
    *count = record_remaining(&list);
    ChunkEffect *effects = arena_array(arena, ChunkEffect, *count);
    for (size_t i = 0; i < *count; i++) {
        Record fields = record_array(&list);
        effects[i].chunk = record_interval(&fields);
        effects[i].segment_count = record_uint(&fields);
        effects[i].row_count = record_uint(&fields);
        effects[i].partial_count = record_uint(&fields);
        effects[i].ticket = record_uint(&fields);
    }
    return effects;
}

void effects_encode(const Effects *effects, Buffer *out) {
    pack_array(out, 2);
    pack_chunk_effects(out, effects->replaced, effects->replaced_count);
    pack_chunk_effects(out, effects->hidden, effects->hidden_count);
}

Status effects_decode(Bytes bytes, Arena *arena, Effects *out, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, bytes);
    Effects effects;
    effects.replaced = record_chunk_effects(&record, arena, &effects.replaced_count);
    effects.hidden = record_chunk_effects(&record, arena, &effects.hidden_count);
    TRY(unpacker_check(&unpacker, "record of a commit's effects", error));
    *out = effects;
    return STATUS_OK;
}
