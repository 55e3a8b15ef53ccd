#include "common/catalog/model/shard_spec.h"

#include "common/base/text/number.h"

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }
static uint32_t scramble(uint32_t word) { return rotate(word * 0xcc9e2d51, 15) * 0x1b873593; }

static uint32_t murmur3_32(Bytes bytes) {
    uint32_t hash = 0, tail = 0;
    size_t at = 0;
    for (; at + 4 <= bytes.size; at += 4)
        hash = rotate(hash ^ scramble(load_u32(bytes.data + at)), 13) * 5 + 0xe6546b64;
    memcpy(&tail, bytes.data + at, bytes.size - at);
    hash ^= scramble(tail) ^ (uint32_t)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

static Text spell(Value value, char room[NUMBER_TEXT_BYTES]) {
    if (type_is_text(value.type))
        return value.as_text;
    return (Text){room, value.type == TYPE_LONG ? long_format(value.as_long, room)
                                                : double_format(value.as_double, room)};
}

uint32_t shard_bucket(const Value *values, size_t count, uint32_t bucket_count, Buffer *scratch) {
    scratch->size = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(scratch, i ? ",[" : "[[");
        char room[NUMBER_TEXT_BYTES];
        if (!values[i].is_null) {
            buffer_append_byte(scratch, '"');
            buffer_append_text(scratch, spell(values[i], room));
            buffer_append_byte(scratch, '"');
        }
        buffer_append_byte(scratch, ']');
    }
    buffer_append_byte(scratch, ']');
    return (uint32_t)(llabs((int32_t)murmur3_32(buffer_bytes(scratch))) % bucket_count);
}
