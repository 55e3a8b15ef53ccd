#include "common/catalog/model/shard.h"

#include "common/base/hash.h"

guint shard_key_hash(gconstpointer key) {
    const ShardKey *shard = key;
    return hash_word(hash_word(0, shard->ticket), (uint64_t)shard->attempt << 32 | shard->number) >> 32;
}

gboolean shard_key_equal(gconstpointer a, gconstpointer b) { return memcmp(a, b, sizeof(ShardKey)) == 0; }

ShardPath attempt_path(uint64_t ticket, uint32_t attempt) {
    ShardPath path;
    g_snprintf(path.text, sizeof path.text, "segments/%" G_GUINT64_FORMAT "/%u/", ticket, attempt);
    return path;
}

ShardPath shard_path(ShardKey key) {
    ShardPath path;
    g_snprintf(path.text, sizeof path.text, "%s%u.segment", attempt_path(key.ticket, key.attempt).text,
               key.number);
    return path;
}

Status shard_key_parse(const char *text, ShardKey *out, Error *error) {
    g_auto(GStrv) parts = g_strsplit(text, "-", 3);
    guint64 numbers[3];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (!parts[i] ||
            !g_ascii_string_to_unsigned(parts[i], 10, 0, i ? UINT32_MAX : UINT64_MAX, &numbers[i], NULL))
            return error_set(error, STATUS_INVALID, "\"%.100s\" is not TICKET-ATTEMPT-NUMBER", text);
    }
    *out = (ShardKey){numbers[0], (uint32_t)numbers[1], (uint32_t)numbers[2]};
    return STATUS_OK;
}

ShardPath shard_key_format(ShardKey key) {
    ShardPath path;
    g_snprintf(path.text, sizeof path.text, "%" G_GUINT64_FORMAT "-%u-%u", key.ticket, key.attempt,
               key.number);
    return path;
}

char *shard_id(Arena *arena, const char *datasource, const Shard *shard) {
    char *id = arena_printf(arena, "%s_%s_%s_%s", datasource, timestamp_format(shard->chunk.start, NULL).text,
                            timestamp_format(shard->chunk.end, NULL).text,
                            timestamp_format(shard->version_ms, NULL).text);
    return shard->partition ? arena_printf(arena, "%s_%u", id, shard->partition) : id;
}

void pack_shard_key(Buffer *out, ShardKey key) {
    pack_bytes(out, (Bytes){(const uint8_t *)&key, sizeof key});
}

ShardKey record_shard_key(Record *record) {
    ShardKey key = {0};
    Bytes bytes = record_bytes(record);
    if (record_require(record, bytes.size == sizeof key))
        memcpy(&key, bytes.data, sizeof key);
    return key;
}

void pack_interval(Buffer *out, Interval interval) {
    pack_int(out, interval.start);
    pack_int(out, interval.end);
}

Interval record_interval(Record *record) {
    int64_t start = record_int(record), end = record_int(record);
    record_require(record, TIME_MIN <= start && start < end && end <= TIME_MAX);
    return (Interval){start, end};
}
