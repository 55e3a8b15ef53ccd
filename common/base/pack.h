/* pack.h: msgpack for messages and stored records.
 *
 * A record is an array whose fields are known by position. A format grows by adding fields at the end:
 * old readers ignore them, and new ones ask record_remaining. A missing or mistyped field reads as zero and
 * marks the whole message as damaged, so a decoder reads everything and checks once:
 *
 *     g_auto(Unpacker) unpacker = {0};
 *     Record shard = unpacker_open(&unpacker, bytes);
 *     int64_t rows = record_int(&shard);
 *     TRY(unpacker_check(&unpacker, "shard record", error));
 */
#pragma once

#include <msgpack.h>

#include "common/base/buffer.h"
#include "common/base/status.h"

void pack_array(Buffer *out, size_t count); /* the next `count` values are its fields */
void pack_bool(Buffer *out, bool value);
void pack_int(Buffer *out, int64_t value);
void pack_uint(Buffer *out, uint64_t value);
void pack_text(Buffer *out, Text value);
void pack_string(Buffer *out, const char *value);
void pack_bytes(Buffer *out, Bytes value);
void *pack_room(Buffer *out, size_t size); /* bytes that the caller fills in before it packs more */

typedef struct {
    msgpack_unpacked unpacked;
    bool damaged;
} Unpacker;

void unpacker_clear(Unpacker *unpacker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unpacker, unpacker_clear)

/* The unread fields of one array. Texts and bytes point into the message. */
typedef struct {
    Unpacker *unpacker;
    const msgpack_object *fields;
    size_t remaining;
} Record;

/* `message` must hold exactly one array, nested at most 32 deep. */
Record unpacker_open(Unpacker *unpacker, Bytes message);

/* The same for the first of several messages that stand back to back. It is taken off `messages`. */
Record unpacker_next(Unpacker *unpacker, Bytes *messages);

/* STATUS_CORRUPT, naming `what`, if any read failed. */
MUST_USE Status unpacker_check(const Unpacker *unpacker, const char *what, Error *error);

static inline size_t record_remaining(const Record *record) { return record->remaining; }

/* Marks the message as damaged unless `holds`, which it returns. */
bool record_require(Record *record, bool holds);

Record record_array(Record *record);
bool record_bool(Record *record);
int64_t record_int(Record *record);
uint64_t record_uint(Record *record);
size_t record_index(Record *record, size_t limit); /* below `limit`, or 0 and damaged */
Text record_text(Record *record);
Bytes record_bytes(Record *record);
