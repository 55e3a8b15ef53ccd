#include "common/catalog/commit.h"

enum { COMMIT_FORMAT = 1 };

void commit_destroy(Commit *commit) {
    for (size_t i = 0; i < commit->shard_count; i++)
        g_free((char *)commit->shards[i].spec);
    g_free(commit->shards);
    g_free((Interval *)commit->replaced.items);
    g_free(commit->task_id);
    g_free(commit->datasource);
    g_free(commit);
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
        pack_array(out, 3);
        pack_string(out, schema.columns[i].name);
        pack_uint(out, schema.columns[i].type);
        pack_bool(out, schema.columns[i].multi_value);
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

static void pack_replaced(Buffer *out, const Publication *publication, Arena *arena) {
    Interval *all = arena_array(arena, Interval, publication->replaced.count + publication->shard_count);
    size_t count = 0;
    for (size_t i = 0; publication->replaces && i < publication->replaced.count; i++)
        all[count++] = publication->replaced.items[i];
    for (size_t i = 0; publication->replaces && i < publication->shard_count; i++)
        all[count++] = publication->shards[i].chunk;
    Intervals replaced = intervals_condense(all, count);
    pack_array(out, 2 * replaced.count);
    for (size_t i = 0; i < replaced.count; i++)
        pack_interval(out, replaced.items[i]);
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

void commit_encode(Attempt attempt, const char *datasource, const Publication *publication, Buffer *body,
                   GString *chunks) {
    g_auto(Arena) arena = {0};
    size_t count = publication->shard_count;
    Shard *shards = arena_copy(&arena, publication->shards, count * sizeof *shards);
    g_qsort_with_data(shards, count, sizeof *shards, compare_chunks, NULL); /* It is stable. */

    pack_array(body, 8);
    pack_uint(body, COMMIT_FORMAT);
    pack_uint(body, attempt.ticket);
    pack_uint(body, attempt.number);
    pack_string(body, attempt.task_id);
    pack_string(body, datasource);
    pack_replaced(body, publication, &arena);
    const size_t *schemas = pack_schemas(body, shards, count, &arena);
    pack_array(body, count);
    for (size_t i = 0, first = 0; i < count; i++) {
        const Shard *shard = &shards[i];
        g_assert(shard->key.ticket == attempt.ticket && shard->key.attempt == attempt.number);
        g_assert(!interval_empty(shard->data) && interval_covers(shard->chunk, shard->data));
        pack_array(body, 9);
        pack_uint(body, shard->key.number);
        pack_interval(body, shard->chunk);
        pack_interval(body, shard->data);
        pack_uint(body, shard->row_count);
        pack_uint(body, shard->size_bytes);
        pack_uint(body, schemas[i]);
        pack_string(body, shard->spec ? shard->spec : "");
        if (i + 1 == count || !interval_equal(shard->chunk, shard[1].chunk)) {
            g_string_append_printf(chunks, "%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT " %zu ",
                                   shard->chunk.start, shard->chunk.end, i + 1 - first);
            first = i + 1;
        }
    }
}

static char *record_string(Record *record) {
    Text text = record_text(record);
    return g_strndup(text.data, text.size);
}

static Intervals record_replaced(Record *record) {
    Record bounds = record_array(record);
    size_t count = record_remaining(&bounds) / 2;
    Interval *items = g_new(Interval, count);
    for (size_t i = 0; i < count; i++)
        items[i] = record_interval(&bounds);
    return (Intervals){items, count};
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
    }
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
    commit->ticket = record_uint(&record);
    commit->attempt = record_uint(&record);
    commit->task_id = record_string(&record);
    commit->datasource = record_string(&record);
    commit->replaced = record_replaced(&record);
    record_shards(&record, pool, commit);
    TRY(unpacker_check(&unpacker, "commit record", error));
    if (labels)
        apply_labels(commit, labels);
    *out = g_steal_pointer(&commit);
    return STATUS_OK;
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
