#include "common/base/pack.h"

static int append(void *out, const char *data, size_t size) {
    buffer_append(out, data, size);
    return 0;
}

#define PACKER(out) (&(msgpack_packer){.data = (out), .callback = append})

void pack_array(Buffer *out, size_t count) { msgpack_pack_array(PACKER(out), count); }
void pack_bool(Buffer *out, bool value) { (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(out)); }
void pack_int(Buffer *out, int64_t value) { msgpack_pack_int64(PACKER(out), value); }
void pack_uint(Buffer *out, uint64_t value) { msgpack_pack_uint64(PACKER(out), value); }
void pack_text(Buffer *out, Text value) { msgpack_pack_str_with_body(PACKER(out), value.data, value.size); }
void pack_string(Buffer *out, const char *value) { pack_text(out, text_of(value)); }
void pack_bytes(Buffer *out, Bytes value) { msgpack_pack_bin_with_body(PACKER(out), value.data, value.size); }

void *pack_room(Buffer *out, size_t size) {
    msgpack_pack_bin(PACKER(out), size);
    return buffer_extend(out, size);
}

void unpacker_clear(Unpacker *unpacker) { msgpack_unpacked_destroy(&unpacker->unpacked); }

/* Reads the big-endian count that follows a tag, as far as the bytes go. */
static size_t take_count(Bytes bytes, size_t *at, size_t size) {
    size_t count = 0;
    for (; size && *at < bytes.size; size--)
        count = count << 8 | bytes.data[(*at)++];
    return count;
}

/* The library allocates for as many fields as an array claims before it reads one, so five bytes could take
 * 100 GB. This checks that the first message has them all. Maps and extensions, which we never write, fail.
 */
static bool fields_present(Bytes bytes) {
    size_t at = 0;
    for (size_t awaited = 1; awaited; awaited--) {
        if (at > bytes.size || awaited > bytes.size - at)
            return false;
        unsigned tag = bytes.data[at++];
        size_t skipped = 0;
        switch (tag) {
        case 0x00 ... 0x7f:
        case 0xc0:
        case 0xc2:
        case 0xc3:
        case 0xe0 ... 0xff: break;
        case 0x90 ... 0x9f: awaited += tag - 0x90; break;
        case 0xdc:
        case 0xdd: awaited += take_count(bytes, &at, (size_t)2 << (tag - 0xdc)); break;
        case 0xa0 ... 0xbf: skipped = tag - 0xa0; break;
        case 0xc4 ... 0xc6: skipped = take_count(bytes, &at, (size_t)1 << (tag - 0xc4)); break;
        case 0xd9 ... 0xdb: skipped = take_count(bytes, &at, (size_t)1 << (tag - 0xd9)); break;
        case 0xca ... 0xd3: skipped = (size_t)1 << tag % 4; break; /* floats and integers */
        default: return false;
        }
        at += skipped;
    }
    return true;
}

Record unpacker_next(Unpacker *unpacker, Bytes *messages) {
    size_t size = 0;
    bool whole =
        fields_present(*messages) && msgpack_unpack_next(&unpacker->unpacked, (const char *)messages->data,
                                                         messages->size, &size) == MSGPACK_UNPACK_SUCCESS;
    *messages = whole ? (Bytes){messages->data + size, messages->size - size} : (Bytes){0};
    unpacker->damaged = false;
    Record outer = {unpacker, &unpacker->unpacked.data, whole};
    return record_array(&outer);
}

Record unpacker_open(Unpacker *unpacker, Bytes message) {
    Record record = unpacker_next(unpacker, &message);
    record_require(&record, message.size == 0);
    return record;
}

Status unpacker_check(const Unpacker *unpacker, const char *what, Error *error) {
    return unpacker->damaged ? error_set(error, STATUS_CORRUPT, "damaged %s", what) : STATUS_OK;
}

bool record_require(Record *record, bool holds) {
    record->unpacker->damaged |= !holds;
    return holds;
}

static bool next_is(const Record *record, msgpack_object_type type) {
    return record->remaining > 0 && record->fields->type == type;
}

/* A failed read also empties the record, which ends any loop over it. */
static msgpack_object_union take(Record *record, msgpack_object_type type) {
    if (!record_require(record, next_is(record, type))) {
        record->remaining = 0;
        static const msgpack_object_union zero;
        return zero;
    }
    record->remaining--;
    return record->fields++->via;
}

Record record_array(Record *record) {
    msgpack_object_array array = take(record, MSGPACK_OBJECT_ARRAY).array;
    return (Record){record->unpacker, array.ptr, array.size};
}

bool record_bool(Record *record) { return take(record, MSGPACK_OBJECT_BOOLEAN).boolean; }
uint64_t record_uint(Record *record) { return take(record, MSGPACK_OBJECT_POSITIVE_INTEGER).u64; }

int64_t record_int(Record *record) {
    if (next_is(record, MSGPACK_OBJECT_NEGATIVE_INTEGER))
        return take(record, MSGPACK_OBJECT_NEGATIVE_INTEGER).i64;
    uint64_t value = record_uint(record);
    return record_require(record, value <= INT64_MAX) ? (int64_t)value : 0;
}

size_t record_index(Record *record, size_t limit) {
    uint64_t value = record_uint(record);
    return record_require(record, value < limit) ? value : 0;
}

Text record_text(Record *record) {
    msgpack_object_str text = take(record, MSGPACK_OBJECT_STR).str;
    return (Text){text.ptr ? text.ptr : "", text.size};
}

Bytes record_bytes(Record *record) {
    msgpack_object_bin bytes = take(record, MSGPACK_OBJECT_BIN).bin;
    return (Bytes){(const uint8_t *)bytes.ptr, bytes.size};
}
