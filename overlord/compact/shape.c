#include "overlord/compact/shape.h"

#include "common/catalog/model/key_range.h"
#include "common/segment/facts.h"
#include "overlord/parsing/keys.h"

static void merge_columns(Shape *shape, Sightings sightings, Segment *const *segments, Schema whole,
                          Arena *arena) {
    size_t option_count = 0;
    for (size_t i = sightings.count; i-- > 0;) {
        Schema schema = sightings.items[i].shard->schema;
        if (i + 1 < sightings.count && schema.columns == sightings.items[i + 1].shard->schema.columns)
            continue;
        for (const SchemaColumn *column = schema.columns; column < schema.columns + schema.count; column++) {
            SchemaColumn *known = (SchemaColumn *)schema_find(shape->schema, column->name);
            if (known && known->type != column->type) {
                known->type = schema_find(whole, column->name)->type;
                known->is_blank = false;
            }
        }
        schema_merge(arena, &shape->schema, schema);
        while (option_count < shape->schema.count) {
            const Column *column = segment_column(segments[i], shape->schema.columns[option_count].name);
            arena_append(arena, shape->options, option_count, column_facts(column, arena).options);
        }
    }
    for (size_t c = 0; c < option_count; c++)
        if (!encoding_suits(shape->options[c].encoding, shape->schema.columns[c].type))
            shape->options[c].encoding = ENCODING_AUTO;
}

static void merge_origin(Shape *shape, json_t *origin) {
    json_t *metrics = json_object_get(shape->origin, "aggregators"),
           *own = json_object_get(origin, "aggregators"), *metric;
    if (!json_is_true(json_object_get(origin, "rollup")) || !json_equal(metrics, own))
        json_object_set_new(shape->origin, "rollup", json_false());
    if (!json_equal(json_object_get(shape->origin, "queryGranularity"),
                    json_object_get(origin, "queryGranularity")))
        json_object_set_new(shape->origin, "queryGranularity", json_pack("{s:s}", "type", "none"));
    const char *name;
    json_object_foreach(own, name, metric) {
        if (!json_object_get(metrics, name))
            json_object_set(metrics, name, metric);
        if (!json_equal(json_object_get(metrics, name), metric))
            json_object_set_new(shape->disputed, name, json_true());
    }
}

static void merge_origins(Shape *shape, Segment *const *segments, size_t count, Arena *arena) {
    g_auto(Arena) scratch = {0};
    Text previous = {0};
    for (size_t i = count; i-- > 0;) {
        Text text = column_facts(segment_column(segments[i], TIME_COLUMN), &scratch).origin;
        if (shape->origin && text_equal(text, previous))
            continue;
        previous = text;
        g_autoptr(json_t) origin = text.size ? json_loadb(text.data, text.size, 0, NULL) : NULL;
        if (!shape->origin)
            shape->origin =
                json_kept(arena, origin ? json_deep_copy(origin) : json_pack("{s:{}}", "aggregators"));
        merge_origin(shape, origin);
    }
}

static json_t *find_partitioning(Sightings sightings) {
    for (size_t i = sightings.count; i-- > 0;) {
        const char *text = sightings.items[i].shard->spec;
        json_t *spec = text ? json_loads(text, 0, NULL) : NULL;
        if (!spec)
            continue;
        json_object_del(spec, "bucketId");
        json_object_del(spec, "start");
        json_object_del(spec, "end");
        json_object_del(spec, KEY_RANGE);
        return spec;
    }
    return NULL;
}

static json_t *find_partial_columns(Schema schema, Sightings sightings) {
    json_t *partial = json_object();
    for (size_t i = 0; i < sightings.count; i++) {
        Schema own = sightings.items[i].shard->schema;
        for (size_t c = 0; own.count < schema.count && c < schema.count; c++)
            if (!schema_find(own, schema.columns[c].name))
                json_object_set_new(partial, schema.columns[c].name, json_true());
    }
    return partial;
}

static json_t *find_inexact_columns(Schema schema, Segment *const *segments, size_t count) {
    json_t *inexact = json_object();
    for (const SchemaColumn *column = schema.columns; column < schema.columns + schema.count; column++) {
        for (size_t i = 0; type_element(column->type) == TYPE_DOUBLE && i < count; i++) {
            const Column *stored = segment_column(segments[i], column->name);
            if (stored && column_has_wide_longs(stored))
                json_object_set_new(inexact, column->name, json_true());
        }
    }
    return inexact;
}

Shape shape_of(Sightings sightings, Segment *const *segments, Schema whole, Arena *arena) {
    Shape shape = {.partitioning = json_kept(arena, find_partitioning(sightings)),
                   .disputed = json_kept(arena, json_object())};
    merge_columns(&shape, sightings, segments, whole, arena);
    merge_origins(&shape, segments, sightings.count, arena);
    shape.partial = json_kept(arena, find_partial_columns(shape.schema, sightings));
    shape.inexact = json_kept(arena, find_inexact_columns(shape.schema, segments, sightings.count));
    return shape;
}

bool shapes_alike(const Shape *a, const Shape *b) {
    bool alike = a->schema.count == b->schema.count;
    for (size_t c = 0; alike && c < a->schema.count; c++) {
        const SchemaColumn *x = &a->schema.columns[c], *y = &b->schema.columns[c];
        alike = g_str_equal(x->name, y->name) && x->type == y->type &&
                memcmp(&a->options[c], &b->options[c], sizeof *a->options) == 0;
    }
    return alike && json_equal(a->origin, b->origin) && json_equal(a->disputed, b->disputed) &&
           json_equal(a->partial, b->partial) && json_equal(a->inexact, b->inexact) &&
           (a->partitioning == b->partitioning || json_equal(a->partitioning, b->partitioning));
}
