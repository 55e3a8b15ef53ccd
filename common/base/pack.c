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
void pack_double(Buffer *out, double value) { msgpack_pack_double(PACKER(out), value); }
void pack_text(Buffer *out, Text value) { msgpack_pack_str_with_body(PACKER(out), value.data, value.size); }
void pack_string(Buffer *out, const char *value) { pack_text(out, text_of(value)); }
void pack_bytes(Buffer *out, Bytes value) { msgpack_pack_bin_with_body(PACKER(out), value.data, value.size); }

void *pack_room(Buffer *out, size_t size) {
    msgpack_pack_bin(PACKER(out), size);
    return buffer_extend(out, size);
}

void unpacker_clear(Unpacker *unpacker) { msgpack_unpacked_destroy(&unpacker->unpacked); }

Record unpacker_next(Unpacker *unpacker, Bytes *messages) {
    size_t size = 0;
    bool whole = msgpack_unpack_next(&unpacker->unpacked, (const char *)messages->data, messages->size,
                                     &size) == MSGPACK_UNPACK_SUCCESS;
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
double record_double(Record *record) { return take(record, MSGPACK_OBJECT_FLOAT64).f64; }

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
