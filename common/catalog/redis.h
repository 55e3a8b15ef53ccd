/* redis.h: how the catalog's own files talk to Redis. */
#pragma once

#include <hiredis/hiredis.h>

#include "common/catalog/archive/manifest.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisContext, redisFree)

/* In a format, for a uint64_t and for an int64_t. */
#define U64 " %" G_GUINT64_FORMAT
#define I64 " %" G_GINT64_FORMAT

/* The two arguments of a %b. */
#define BINARY(bytes) ((bytes).size ? (const void *)(bytes).data : ""), (size_t)(bytes).size

/* A connection outside the pool. STATUS_INVALID if Redis refuses the password. */
MUST_USE Status redis_connect(Catalog *catalog, redisContext **out, Error *error);

/* Each takes a format of hiredis, in which every %s and %b is one argument whatever it holds. `reply` may be
 * NULL. An error reply becomes the Status that it names. */

/* A plain command, tried once. */
MUST_USE Status redis_command(Catalog *catalog, redisReply **reply, Error *error, const char *format, ...);

/* An operation of scripts/, tried once. */
MUST_USE Status redis_try(Catalog *catalog, redisReply **reply, Error *error, const char *format, ...);

/* An operation of scripts/, tried for some seconds while it is STATUS_UNAVAILABLE. */
MUST_USE Status redis_run(Catalog *catalog, redisReply **reply, Error *error, const char *format, ...);

/* A missing element reads as nil, and nil as empty or 0. */
const redisReply *reply_at(const redisReply *array, size_t index);
const char *reply_string(const redisReply *reply);
Bytes reply_bytes(const redisReply *reply);
uint64_t reply_number(const redisReply *reply);
char *reply_copy(Arena *arena, const redisReply *reply);

/* The elements of a commit's record. */
enum {
    COMMIT_TICKET,
    COMMIT_PUBLISHED,
    COMMIT_LIVE,
    COMMIT_LIVE_MS,
    COMMIT_COLLECTED,
    COMMIT_BODY,
    COMMIT_LABELS,
    COMMIT_PREVIOUS,
};

/* It points into the record, and has no cluster id. */
Manifest manifest_of_reply(const redisReply *record);

TaskRecords tasks_of_reply(const redisReply *list, Arena *arena);
