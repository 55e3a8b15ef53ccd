#include "common/vector/type.h"

#include "common/base/number.h"

static const char *const names[TYPE_COUNT] = {"LONG", "FLOAT", "DOUBLE", "STRING", "COMPLEX"};

const char *type_name(ValueType type) { return names[type]; }

bool type_parse(const char *name, ValueType *out) {
    for (ValueType type = 0; type <= TYPE_STRING; type++) {
        if (g_ascii_strcasecmp(name, names[type]) == 0) {
            *out = type;
            return true;
        }
    }
    return false;
}

ValueType type_unify(ValueType a, ValueType b) {
    if (a == b)
        return a;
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

void schema_merge(Arena *arena, Schema *schema, Schema other) {
    Schema before = *schema; /* `other` repeats no name, so what it adds need not be searched */
    for (size_t i = 0; i < other.count; i++) {
        SchemaColumn added = other.columns[i];
        bool in_step = i < before.count && g_str_equal(before.columns[i].name, added.name);
        const SchemaColumn *found = in_step ? &before.columns[i] : schema_find(before, added.name);
        if (found) {
            SchemaColumn *column = &schema->columns[found - before.columns];
            column->type = type_unify(column->type, added.type);
            column->multi_value |= added.multi_value;
        } else {
            added.name = arena_string(arena, text_of(added.name));
            arena_append(arena, schema->columns, schema->count, added);
        }
    }
}
