#include "common/vector/type.h"

#include "common/base/text/number.h"

static const char *const names[TYPE_COUNT] = {"LONG",          "FLOAT",         "DOUBLE",
                                              "STRING",        "COMPLEX",       "ARRAY<LONG>",
                                              "ARRAY<DOUBLE>", "ARRAY<STRING>", "ARRAY<COMPLEX<json>>",
                                              "COMPLEX<json>"};

const char *type_name(ValueType type) { return names[type]; }

bool type_parse(const char *name, ValueType *out) {
    for (ValueType type = 0; type < TYPE_COUNT; type++) {
        if (type != TYPE_BYTES && g_ascii_strcasecmp(name, names[type]) == 0) {
            *out = type;
            return true;
        }
    }
    return g_ascii_strcasecmp(name, "ARRAY<FLOAT>") == 0 && (*out = TYPE_DOUBLE_ARRAY, true);
}

ValueType type_array_of(ValueType element) {
    return element == TYPE_LONG      ? TYPE_LONG_ARRAY
           : type_is_real(element)   ? TYPE_DOUBLE_ARRAY
           : type_is_nested(element) ? TYPE_JSON_ARRAY
                                     : TYPE_STRING_ARRAY;
}

ValueType type_element(ValueType type) {
    static const ValueType elements[] = {TYPE_LONG, TYPE_DOUBLE, TYPE_STRING, TYPE_JSON};
    return type_is_array(type) ? elements[type - TYPE_LONG_ARRAY] : type;
}

ValueType type_unify(ValueType a, ValueType b) {
    if (a == b)
        return a;
    if (a == TYPE_BYTES || b == TYPE_BYTES) /* no value may pass for a sketch, nor a sketch for a value */
        return TYPE_BYTES;
    if (a == TYPE_JSON || b == TYPE_JSON)
        return TYPE_JSON;
    if (type_is_array(a) || type_is_array(b))
        return type_array_of(type_unify(type_element(a), type_element(b)));
    return type_is_text(a) || type_is_text(b) ? TYPE_STRING : TYPE_DOUBLE;
}

int value_compare(Value a, Value b) {
    if (a.is_null || b.is_null)
        return b.is_null - a.is_null;
    if (type_is_text(a.type))
        return text_compare(a.as_text, b.as_text);
    int64_t left = type_is_real(a.type) ? double_to_key(a.as_double + 0.0) : a.as_long;
    int64_t right = type_is_real(a.type) ? double_to_key(b.as_double + 0.0) : b.as_long;
    return (left > right) - (left < right);
}

const SchemaColumn *schema_find(Schema schema, const char *name) {
    for (size_t i = 0; i < schema.count; i++)
        if (g_str_equal(schema.columns[i].name, name))
            return &schema.columns[i];
    return NULL;
}

static GHashTable *schema_index(Schema schema) {
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < schema.count; i++)
        g_hash_table_insert(by_name, (char *)schema.columns[i].name, &schema.columns[i]);
    return by_name;
}

void schema_column_widen(SchemaColumn *column, const SchemaColumn *other) {
    if (other->is_blank)
        return;
    column->type = column->is_blank ? other->type : type_unify(column->type, other->type);
    column->multi_value = (column->multi_value || other->multi_value) && !type_is_nested(column->type);
    column->is_blank = false;
}

void schema_merge(Arena *arena, Schema *schema, Schema other) {
    Schema before = *schema; /* `other` repeats no name, so what it adds need not be searched */
    g_autoptr(GHashTable) by_name = NULL;
    for (size_t i = 0; i < other.count; i++) {
        SchemaColumn added = other.columns[i];
        bool in_step = i < before.count && g_str_equal(before.columns[i].name, added.name);
        if (!in_step && !by_name && before.count)
            by_name = schema_index(before);
        const SchemaColumn *found = in_step   ? &before.columns[i]
                                    : by_name ? g_hash_table_lookup(by_name, added.name)
                                              : NULL;
        if (found) {
            schema_column_widen(&schema->columns[found - before.columns], &added);
        } else {
            added.name = arena_string(arena, text_of(added.name));
            arena_append(arena, schema->columns, schema->count, added);
        }
    }
}
