#include "overlord/format/parquet/thrift.h"

enum { YES = 1, NO, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID };
enum { MAX_DEPTH = 32 };

static void read_fields(Cursor *cursor, int depth, ThriftStruct *out);
static void skip_value(Cursor *cursor, unsigned type, int depth);

static uint64_t read_list_header(Cursor *cursor, unsigned *item_type) {
    uint64_t byte = cursor_uint(cursor, 1);
    *item_type = byte & 15;
    return byte >> 4 == 15 ? cursor_varint(cursor) : byte >> 4;
}

/* A boolean field is all in its header, but a boolean item takes a byte. So every item takes at least one,
 * and a count that lies ends with the input. */
static void skip_item(Cursor *cursor, unsigned type, int depth) {
    skip_value(cursor, type == YES || type == NO ? BYTE : type, depth);
}

static void skip_value(Cursor *cursor, unsigned type, int depth) {
    if (!cursor_require(cursor, depth < MAX_DEPTH))
        return;
    switch (type) {
    case YES:
    case NO: break;
    case BYTE: cursor_take(cursor, 1); break;
    case I16:
    case I32:
    case I64: cursor_varint(cursor); break;
    case DOUBLE: cursor_take(cursor, 8); break;
    case UUID: cursor_take(cursor, 16); break;
    case BINARY: cursor_take(cursor, cursor_varint(cursor)); break;
    case LIST:
    case SET:
        for (uint64_t count = read_list_header(cursor, &type); count > 0 && !cursor->damaged; count--)
            skip_item(cursor, type, depth + 1);
        break;
    case MAP: {
        uint64_t count = cursor_varint(cursor);
        for (unsigned types = count ? cursor_uint(cursor, 1) : 0; count > 0 && !cursor->damaged; count--) {
            skip_item(cursor, types >> 4, depth + 1);
            skip_item(cursor, types & 15, depth + 1);
        }
        break;
    }
    case STRUCT: read_fields(cursor, depth + 1, NULL); break;
    default: cursor->damaged = true;
    }
}

static void read_fields(Cursor *cursor, int depth, ThriftStruct *out) {
    uint64_t id = 0;
    for (uint64_t header; (header = cursor_uint(cursor, 1));) {
        id = header >> 4 ? id + (header >> 4) : (uint64_t)cursor_zigzag(cursor);
        if (out && id < THRIFT_FIELD_COUNT) {
            out->types[id] = header & 15;
            out->starts[id] = cursor->at;
        }
        skip_value(cursor, header & 15, depth);
    }
}

ThriftStruct thrift_struct(Cursor *cursor) {
    ThriftStruct out = {0};
    read_fields(cursor, 0, &out);
    out.end = cursor->at;
    return cursor->damaged ? (ThriftStruct){0} : out;
}

static Cursor value_of(const ThriftStruct *parent, int id) {
    return cursor_of((Bytes){parent->starts[id], (size_t)(parent->end - parent->starts[id])});
}

int64_t thrift_int(const ThriftStruct *parent, int id, int64_t fallback) {
    unsigned type = parent->types[id];
    if (type == YES || type == NO)
        return type == YES;
    if (type < BYTE || type > I64)
        return fallback;
    Cursor value = value_of(parent, id);
    return type == BYTE ? (int8_t)*value.at : cursor_zigzag(&value);
}

Text thrift_text(const ThriftStruct *parent, int id) {
    if (parent->types[id] != BINARY)
        return text_of("");
    Cursor value = value_of(parent, id);
    size_t size = cursor_varint(&value);
    return (Text){(const char *)value.at, size};
}

ThriftStruct thrift_child(const ThriftStruct *parent, int id) {
    if (parent->types[id] != STRUCT)
        return (ThriftStruct){0};
    Cursor value = value_of(parent, id);
    return thrift_struct(&value);
}

size_t thrift_list(const ThriftStruct *parent, int id, Cursor *items) {
    *items = (Cursor){0};
    if (parent->types[id] != LIST)
        return 0;
    *items = value_of(parent, id);
    unsigned type;
    size_t count = read_list_header(items, &type);
    return type == STRUCT ? count : 0;
}

int thrift_choice(const ThriftStruct *choice) {
    int id = THRIFT_FIELD_COUNT - 1;
    while (id > 0 && choice->types[id] != STRUCT)
        id--;
    return id;
}
