/* thrift.h: reads Thrift's compact protocol, in which Parquet writes its footer and page headers.
 *
 * A struct is a run of fields and a zero byte. A field starts with a byte that has its type in the low half
 * and, in the high half, how far its id is above the last one. Integers are zigzag varints. So 15 06 00 is a
 * struct whose field 1 is the i32 3.
 *
 * Reading a struct checks all that is in it and notes where its fields are, so what follows cannot fail. A
 * field of another type than the caller expects counts as absent. */
#pragma once

#include "common/encoding/cursor.h"

/* Parquet uses no higher id that Henge needs. */
enum { THRIFT_FIELD_COUNT = 20 };

typedef struct {
    const uint8_t *end;
    uint8_t types[THRIFT_FIELD_COUNT]; /* 0 for an absent field */
    const uint8_t *starts[THRIFT_FIELD_COUNT];
} ThriftStruct;

ThriftStruct thrift_struct(Cursor *cursor);

static inline bool thrift_has(const ThriftStruct *parent, int id) { return parent->types[id] != 0; }

/* An integer of any width, or a boolean as 0 or 1. */
int64_t thrift_int(const ThriftStruct *parent, int id, int64_t fallback);

/* These give an empty one for an absent field. */
Text thrift_text(const ThriftStruct *parent, int id);
ThriftStruct thrift_child(const ThriftStruct *parent, int id);

/* Of a list of structs: how many there are, for calls of thrift_struct on *items. */
size_t thrift_list(const ThriftStruct *parent, int id, Cursor *items);

/* The id of a union's one field, or 0 if it is unknown. */
int thrift_choice(const ThriftStruct *choice);

/* Seven bits a byte, lowest first. */
static inline uint64_t cursor_varint(Cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; cursor_require(cursor, shift < 64); shift += 7) {
        uint64_t byte = cursor_uint(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return 0;
}

static inline int64_t cursor_zigzag(Cursor *cursor) {
    uint64_t value = cursor_varint(cursor);
    return (int64_t)(value >> 1 ^ -(value & 1));
}
