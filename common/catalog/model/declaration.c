#include "common/catalog/model/declaration.h"

#include <jansson.h>

#include "common/base/json.h"
#include "common/base/time/timestamp.h"

static const DeclaredType types[] = {
    {"BOOLEAN", TYPE_LONG, 0, 1, SPELLED_AS_BOOLEAN},
    {"TINYINT", TYPE_LONG, INT8_MIN, INT8_MAX},
    {"SMALLINT", TYPE_LONG, INT16_MIN, INT16_MAX},
    {"INTEGER", TYPE_LONG, INT32_MIN, INT32_MAX},
    {"BIGINT", TYPE_LONG, INT64_MIN, INT64_MAX},
    {"TIMESTAMP", TYPE_LONG, TIME_MIN, TIME_MAX, SPELLED_AS_TIME},
    {"FLOAT", TYPE_FLOAT},
    {"DOUBLE", TYPE_DOUBLE},
    {"VARCHAR", TYPE_STRING},
    {"BIGINT ARRAY", TYPE_LONG_ARRAY},
    {"DOUBLE ARRAY", TYPE_DOUBLE_ARRAY},
    {"VARCHAR ARRAY", TYPE_STRING_ARRAY},
    {"JSON", TYPE_JSON},
};

const DeclaredType *declared_type_find(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i].name, name))
            return &types[i];
    return NULL;
}

DeclaredColumn *declaration_find(const Declaration *declaration, const char *name) {
    for (size_t c = 0; c < declaration->column_count; c++)
        if (g_str_equal(declaration->columns[c].name, name))
            return &declaration->columns[c];
    return NULL;
}

Granularity granularity_of_text(const char *period) {
    Period parsed;
    return period_parse(text_of(period), &parsed) ? granularity_of_period(parsed, NULL) : GRANULARITY_ALL;
}

#define COLUMN_FORMAT "{s:s, s:s, s:b, s:I, s:s, s:s}"

Bytes declaration_encode(const Declaration *declaration, Arena *arena) {
    json_t *columns = json_array();
    for (size_t c = 0; c < declaration->column_count; c++) {
        const DeclaredColumn *column = &declaration->columns[c];
        json_array_append_new(columns, json_pack(COLUMN_FORMAT, "name", column->name, "type",
                                                 column->type->name, "notNull", column->not_null, "maxLength",
                                                 (json_int_t)column->max_chars, "encoding",
                                                 encoding_name(column->options.encoding), "compression",
                                                 compression_name(column->options.compression)));
    }
    g_autoptr(json_t) json =
        json_pack("{s:o, s:o, s:o, s:I, s:s?, s:o}", "columns", columns, "primaryKey",
                  json_of_names(declaration->key), "hashColumns", json_of_names(declaration->hashed),
                  "hashPartitions", (json_int_t)declaration->bucket_count, "partitionedBy",
                  declaration->period, "clusteredBy", json_of_names(declaration->clustered));
    return bytes_of_text(text_of(json_spell(arena, json)));
}

static bool decode_column(json_t *json, DeclaredColumn *out) {
    const char *type, *encoding, *compression;
    int not_null;
    json_int_t max_chars;
    if (json_unpack(json, COLUMN_FORMAT, "name", &out->name, "type", &type, "notNull", &not_null, "maxLength",
                    &max_chars, "encoding", &encoding, "compression", &compression) != 0)
        return false;
    *out = (DeclaredColumn){out->name, declared_type_find(type), not_null, max_chars};
    Error error;
    return out->type && encoding_parse(encoding, &out->options.encoding, &error) == STATUS_OK &&
           compression_parse(compression, &out->options.compression, &error) == STATUS_OK;
}

static bool decode_names(const Declaration *declaration, json_t *list, Arena *arena, Names *out) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name || !declaration_find(declaration, name))
            return false;
        arena_append(arena, out->items, out->count, name);
    }
    return true;
}

Status declaration_decode(Bytes value, Arena *arena, Declaration **out, Error *error) {
    *out = NULL;
    if (value.size == 0)
        return STATUS_OK;
    json_t *json = json_kept(arena, json_loadb((const char *)value.data, value.size, 0, NULL)),
           *columns = json_object_get(json, "columns");
    Declaration *declaration = arena_new(arena, Declaration);
    *declaration =
        (Declaration){arena_array(arena, DeclaredColumn, json_array_size(columns)), json_array_size(columns),
                      .bucket_count = json_integer_value(json_object_get(json, "hashPartitions")),
                      .period = json_string_value(json_object_get(json, "partitionedBy"))};
    bool valid = declaration->column_count > 0;
    for (size_t c = 0; valid && c < declaration->column_count; c++)
        valid = decode_column(json_array_get(columns, c), &declaration->columns[c]);
    if (!valid || !decode_names(declaration, json_object_get(json, "primaryKey"), arena, &declaration->key) ||
        !decode_names(declaration, json_object_get(json, "hashColumns"), arena, &declaration->hashed) ||
        !decode_names(declaration, json_object_get(json, "clusteredBy"), arena, &declaration->clustered))
        return error_set(error, STATUS_CORRUPT, "a table's declaration is damaged, or from a newer release");
    *out = declaration;
    return STATUS_OK;
}
