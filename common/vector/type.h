/* type.h: the types of values, single values, and named lists of columns. */
#pragma once

#include "common/base/arena.h"

/* The numbers are stored in segments and in the catalog: add at the end. */
typedef enum {
    TYPE_LONG,   /* int64_t. Also timestamps, and booleans as 0 and 1 */
    TYPE_FLOAT,  /* in memory, a double that a float can hold */
    TYPE_DOUBLE, /* double */
    TYPE_STRING, /* Text, in UTF-8 */
    TYPE_BYTES,  /* Text, opaque: a sketch, or the partial state of an aggregate */
    /* The nested types: Text, in the form of nested/document.h. Any element may be null. */
    TYPE_LONG_ARRAY,
    TYPE_DOUBLE_ARRAY,
    TYPE_STRING_ARRAY,
    TYPE_JSON_ARRAY,
    TYPE_JSON,
    TYPE_COUNT,
} ValueType;

#define TIME_COLUMN "__time"

/* A first or last metric that was rolled up has the time of the row that it was picked from beside it, in a
 * column of this prefix and its own name. Listings of columns leave those out. */
#define PICK_TIME_PREFIX "__time_of_"

static inline bool column_is_listed(const char *name) { return !g_str_has_prefix(name, PICK_TIME_PREFIX); }

static inline bool type_is_real(ValueType type) { return type == TYPE_FLOAT || type == TYPE_DOUBLE; }
static inline bool type_is_text(ValueType type) { return type >= TYPE_STRING; }
static inline bool type_is_array(ValueType type) {
    return type >= TYPE_LONG_ARRAY && type <= TYPE_JSON_ARRAY;
}
static inline bool type_is_nested(ValueType type) { return type >= TYPE_LONG_ARRAY && type <= TYPE_JSON; }
static inline size_t type_width(ValueType type) {
    return type_is_text(type) ? sizeof(Text) : sizeof(int64_t);
}

const char *type_name(ValueType type);             /* Druid's: "LONG" */
bool type_parse(const char *name, ValueType *out); /* in any case */

/* Floats make an array of doubles, and nested values one of JSON. */
ValueType type_array_of(ValueType element);
ValueType type_element(ValueType type); /* a type that is not an array is its own */

/* The narrowest type that holds the values of both. An array holds a scalar as its only element. */
ValueType type_unify(ValueType a, ValueType b);

typedef struct {
    ValueType type;
    bool is_null;
    union {
        int64_t as_long;
        double as_double;
        Text as_text;
    };
} Value;

static inline Value value_null(ValueType type) {
    return (Value){.type = type, .is_null = true, .as_text = {0}};
}
static inline Value value_long(int64_t value) { return (Value){.type = TYPE_LONG, .as_long = value}; }
static inline Value value_double(double value) { return (Value){.type = TYPE_DOUBLE, .as_double = value}; }
static inline Value value_string(Text value) { return (Value){.type = TYPE_STRING, .as_text = value}; }

/* Of one type. Null is the lowest value, -0.0 equals 0.0, and NaN is the highest and equals itself. */
int value_compare(Value a, Value b);

typedef struct {
    const char *name;
    ValueType type;
    bool multi_value; /* a string column in which some row holds several values */
    bool is_blank; /* a stored string column with only nulls and "", which may be text for want of values */
} SchemaColumn;

/* Makes `column` hold the values of `other` too. A blank column has no say in the type. */
void schema_column_widen(SchemaColumn *column, const SchemaColumn *other);

typedef struct {
    SchemaColumn *columns;
    size_t count;
} Schema;

/* NULL if there is none. */
const SchemaColumn *schema_find(Schema schema, const char *name);

/* Adds the columns of `other` to a schema that started empty, and widens those that it has already. */
void schema_merge(Arena *arena, Schema *schema, Schema other);
