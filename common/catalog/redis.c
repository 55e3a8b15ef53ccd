#include "common/catalog/redis.h"

#include <errno.h>
#include <fcntl.h>

#include "common/base/time/timestamp.h"

enum { REPLY_TIMEOUT_S = 2, PATIENCE_MS = 4000, LONGEST_PAUSE_MS = 100, MOST_IDLE_CONNECTIONS = 64 };

static const unsigned char program[] = {
#include "program.inc"
};

struct Catalog {
    GUri *uri;
    char *address; /* for messages: no password */
    char *program_sha;
    GMutex mutex;
    GQueue idle; /* of redisContext, the last used first */
};

Status catalog_open(const char *url, Catalog **out, Error *error) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    bool local = g_str_equal(scheme, "unix") && *g_uri_get_path(uri);
    bool remote = g_str_equal(scheme, "redis") && g_uri_get_host(uri) && *g_uri_get_host(uri) &&
                  g_strv_contains((const char *[]){"", "/", "/0", NULL}, g_uri_get_path(uri));
    if ((!local && !remote) || g_uri_get_query(uri)) {
        error_format(error, STATUS_INVALID, "the address of Redis is not valid");
        return error_hint(error, "Write redis://[[USER]:PASSWORD@]HOST[:PORT] or unix:///PATH, with special "
                                 "characters percent-encoded. TLS and database numbers are not supported.");
    }
    Catalog *catalog = g_new0(Catalog, 1);
    catalog->address = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    catalog->uri = g_steal_pointer(&uri);
    catalog->program_sha = g_compute_checksum_for_data(G_CHECKSUM_SHA1, program, sizeof program);
    *out = catalog;
    return STATUS_OK;
}

static void close_idle(Catalog *catalog) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->mutex);
    g_queue_clear_full(&catalog->idle, (GDestroyNotify)redisFree);
}

static void keep_idle(Catalog *catalog, redisContext *connection) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->mutex);
    if (catalog->idle.length < MOST_IDLE_CONNECTIONS)
        g_queue_push_head(&catalog->idle, connection);
    else
        redisFree(connection);
}

void catalog_destroy(Catalog *catalog) {
    close_idle(catalog);
    g_uri_unref(catalog->uri);
    g_free(catalog->address);
    g_free(catalog->program_sha);
    g_free(catalog);
}

static Status unreachable(const Catalog *catalog, const redisContext *connection, Error *error) {
    bool silent = connection->err == REDIS_ERR_IO && errno == EAGAIN;
    error_format(error, STATUS_UNAVAILABLE, "cannot reach Redis at %s: %s", catalog->address,
                 silent ? "it does not answer" : connection->errstr);
    if (!silent)
        error_hint(error, "If it has exited, its log says why. It does so when its disk is full.");
    return STATUS_UNAVAILABLE;
}

/* The first word of an error reply: those of scripts/, then Redis's own. */
static const struct {
    const char *word;
    Status status;
} refusals[] = {
    {"CONFLICT ", STATUS_CONFLICT},       {"NOT_FOUND ", STATUS_NOT_FOUND}, {"CORRUPT ", STATUS_CORRUPT},
    {"UNAVAILABLE ", STATUS_UNAVAILABLE}, {"NOAUTH ", STATUS_INVALID},      {"WRONGPASS ", STATUS_INVALID},
    {"NOPERM ", STATUS_INVALID},          {"LIMIT ", STATUS_LIMIT},         {"CROWDED ", STATUS_BUSY},
};

static bool is_error(const redisReply *reply, const char *word) {
    return reply->type == REDIS_REPLY_ERROR && g_str_has_prefix(reply->str, word);
}

static Status check_reply(const Catalog *catalog, const redisReply *reply, Error *error) {
    if (reply->type != REDIS_REPLY_ERROR)
        return STATUS_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (is_error(reply, refusals[i].word))
            return error_set(error, refusals[i].status, "%s%s",
                             refusals[i].status == STATUS_INVALID ? "Redis refuses access: " : "",
                             reply->str + strlen(refusals[i].word));
    }
    /* Such as LOADING, BUSY, OOM and MISCONF, which pass. */
    return error_set(error, STATUS_UNAVAILABLE, "Redis at %s answered: %s", catalog->address, reply->str);
}

static Status authenticate(const Catalog *catalog, redisContext *connection, Error *error) {
    const char *user = g_uri_get_user(catalog->uri), *password = g_uri_get_password(catalog->uri);
    if (!password)
        return STATUS_OK;
    g_autoptr(redisReply) reply = redisCommand(connection, "AUTH %s %s", *user ? user : "default", password);
    return reply ? check_reply(catalog, reply, error) : unreachable(catalog, connection, error);
}

Status redis_connect(Catalog *catalog, redisContext **out, Error *error) {
    struct timeval timeout = {.tv_sec = REPLY_TIMEOUT_S};
    int port = g_uri_get_port(catalog->uri);
    g_autoptr(redisContext) connection =
        g_str_equal(g_uri_get_scheme(catalog->uri), "unix")
            ? redisConnectUnixWithTimeout(g_uri_get_path(catalog->uri), timeout)
            : redisConnectWithTimeout(g_uri_get_host(catalog->uri), port < 0 ? 6379 : port, timeout);
    g_assert(connection);
    if (connection->err || redisSetTimeout(connection, timeout) != REDIS_OK)
        return unreachable(catalog, connection, error);
    /* A child that kept the connection would make a dead leader look connected. */
    fcntl(connection->fd, F_SETFD, FD_CLOEXEC);
    TRY(authenticate(catalog, connection, error));
    *out = g_steal_pointer(&connection);
    return STATUS_OK;
}

static redisReply *exchange(redisContext *connection, Text command) {
    void *reply = NULL;
    redisAppendFormattedCommand(connection, command.data, command.size);
    return redisGetReply(connection, &reply) == REDIS_OK ? reply : NULL;
}

/* Returns NULL if the connection broke. */
static redisReply *exchange_with_program(redisContext *connection, Text command) {
    redisReply *reply = exchange(connection, command);
    if (!reply || !is_error(reply, "NOSCRIPT "))
        return reply;
    freeReplyObject(reply);
    reply = redisCommand(connection, "SCRIPT LOAD %b", program, sizeof program);
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        return reply;
    freeReplyObject(reply);
    return exchange(connection, command);
}

static Status send_once(Catalog *catalog, Text command, redisReply **out, Error *error) {
    g_mutex_lock(&catalog->mutex);
    g_autoptr(redisContext) connection = g_queue_pop_head(&catalog->idle);
    g_mutex_unlock(&catalog->mutex);

    g_autoptr(redisReply) reply = connection ? exchange_with_program(connection, command) : NULL;
    if (connection && !reply) {
        /* After a restart of Redis every idle connection is dead, which says nothing about a new one. */
        bool silent = connection->err == REDIS_ERR_IO && errno == EAGAIN;
        Status status = unreachable(catalog, connection, error);
        close_idle(catalog);
        if (silent)
            return status;
        g_clear_pointer(&connection, redisFree);
    }
    if (!connection) {
        TRY(redis_connect(catalog, &connection, error));
        reply = exchange_with_program(connection, command);
        if (!reply)
            return unreachable(catalog, connection, error);
    }

    /* A server that has become a replica keeps its connections, though the address may lead to another now.
     */
    if (is_error(reply, "READONLY "))
        close_idle(catalog);
    else
        keep_idle(catalog, g_steal_pointer(&connection));
    TRY(check_reply(catalog, reply, error));
    if (out)
        *out = g_steal_pointer(&reply);
    return STATUS_OK;
}

/* Past either limit Redis closes the connection, which would look like an outage that never ends. */
static Status check_size(Catalog *catalog, size_t size_bytes, Error *error) {
    enum { LOWEST_LIMIT_BYTES = 1 << 20 };
    if (size_bytes < LOWEST_LIMIT_BYTES)
        return STATUS_OK;
    g_autoptr(redisReply) limits = NULL;
    TRY(send_once(catalog, text_of("CONFIG GET proto-max-bulk-len client-query-buffer-limit\r\n"), &limits,
                  error));
    for (size_t i = 0; i < limits->elements; i += 2) {
        const redisReply *name = reply_at(limits, i), *limit = reply_at(limits, i + 1);
        if (size_bytes > reply_number(limit))
            return error_set(error, STATUS_LIMIT, "Redis cannot take %zu bytes at once, as its %s is %s",
                             size_bytes, reply_string(name), reply_string(limit));
    }
    return STATUS_OK;
}

static Status send_formatted(Catalog *catalog, int64_t patience_ms, const char *format, va_list arguments,
                             redisReply **reply, Error *error) {
    char *command = NULL;
    int size = redisvFormatCommand(&command, format, arguments);
    g_assert(size > 0);
    int64_t deadline_ms = monotonic_ms() + patience_ms;
    Status status;
    for (int64_t pause_ms = 2;; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        status = check_size(catalog, size, error);
        if (status == STATUS_OK)
            status = send_once(catalog, (Text){command, size}, reply, error);
        if (status != STATUS_UNAVAILABLE || monotonic_ms() >= deadline_ms)
            break;
        g_usleep(pause_ms * 1000);
    }
    redisFreeCommand(command);
    return status;
}

static Status send_operation(Catalog *catalog, int64_t patience_ms, const char *format, va_list arguments,
                             redisReply **reply, Error *error) {
    g_autofree char *whole = g_strconcat("EVALSHA ", catalog->program_sha, " 0 ", format, NULL);
    return send_formatted(catalog, patience_ms, whole, arguments, reply, error);
}

Status redis_command(Catalog *catalog, redisReply **reply, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = send_formatted(catalog, 0, format, arguments, reply, error);
    va_end(arguments);
    return status;
}

Status redis_try(Catalog *catalog, redisReply **reply, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = send_operation(catalog, 0, format, arguments, reply, error);
    va_end(arguments);
    return status;
}

Status redis_run(Catalog *catalog, redisReply **reply, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Status status = send_operation(catalog, PATIENCE_MS, format, arguments, reply, error);
    va_end(arguments);
    return status;
}

const redisReply *reply_at(const redisReply *array, size_t index) {
    static const redisReply nil = {.type = REDIS_REPLY_NIL};
    return index < array->elements ? array->element[index] : &nil;
}

const char *reply_string(const redisReply *reply) { return reply->str ? reply->str : ""; }
Bytes reply_bytes(const redisReply *reply) {
    return (Bytes){(const uint8_t *)reply_string(reply), reply->len};
}

char *reply_copy(Arena *arena, const redisReply *reply) {
    return arena_string(arena, text_of_bytes(reply_bytes(reply)));
}

uint64_t reply_number(const redisReply *reply) {
    return reply->type == REDIS_REPLY_INTEGER ? (uint64_t)reply->integer
                                              : g_ascii_strtoull(reply_string(reply), NULL, 10);
}

Manifest manifest_of_reply(const redisReply *record) {
    return (Manifest){
        .live_seq = reply_number(reply_at(record, COMMIT_LIVE)),
        .live_ms = reply_number(reply_at(record, COMMIT_LIVE_MS)),
        .body = reply_bytes(reply_at(record, COMMIT_BODY)),
        .labels = text_of_bytes(reply_bytes(reply_at(record, COMMIT_LABELS))),
        .ticket = reply_number(reply_at(record, COMMIT_TICKET)),
        .previous_seq = reply_number(reply_at(record, COMMIT_PREVIOUS)),
    };
}
