/* s3_store.c: a store whose objects lie under one prefix of an S3 bucket. */
#include <inttypes.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/file.h"
#include "common/base/text/number.h"
#include "common/base/time/timestamp.h"
#include "common/storage/s3_client.h"
#include "common/storage/store_kind.h"
#include "common/storage/xml.h"

enum { PART_BYTES = 16 << 20, PART_LIMIT = 10000 /* S3's */ };

typedef struct {
    Store store;
    S3Client *client;
    char *prefix;
    GMutex lock;          /* guards `versions` */
    GHashTable *versions; /* by key, the ETag of the first range that was read. NULL in deep storage */
} S3Store;

static S3Store *s3_of(Store *store) { return (S3Store *)store; }

/* Sends `request`, whose key is relative to the store's prefix. `reply` may be NULL. */
static Status send(Store *store, S3Request request, TransferReply *reply, Error *error) {
    if (request.key && !*request.key)
        return error_set(error, STATUS_INVALID, "\"\" is not a valid key in %s", store->location);
    g_autofree char *key = request.key ? g_strconcat(s3_of(store)->prefix, request.key, NULL) : NULL;
    g_auto(TransferReply) ignored = {0};
    request.key = key;
    return s3_request(s3_of(store)->client, &request, reply ? reply : &ignored, error);
}

static Status malformed_reply(const Store *store, const char *what, Error *error) {
    return error_set(error, STATUS_IO, "the server of %s sent a malformed %s", store->location, what);
}

static Status create(Store *store, Error *error) {
    /* Unlike a HEAD of the bucket, a listing needs rights to the prefix alone and says why it failed. */
    const char *query[] = {"list-type", "2", "max-keys", "1", "prefix", s3_of(store)->prefix, NULL};
    g_auto(TransferReply) reply = {0};
    Status status = send(store, (S3Request){"GET", .query = query}, &reply, error);
    if (status == STATUS_OK || reply.code != 404)
        return status;

    const char *region = s3_client_region(s3_of(store)->client);
    g_autofree char *body = g_markup_printf_escaped(
        "<CreateBucketConfiguration><LocationConstraint>%s</LocationConstraint></CreateBucketConfiguration>",
        region);
    S3Request request = {"PUT", .body = bytes_of_text(text_of(g_str_equal(region, "us-east-1") ? "" : body))};
    status = send(store, request, &reply, error);
    return reply.code == 409 ? send(store, (S3Request){"GET", .query = query}, NULL, error) : status;
}

static Status put_parts(Store *store, const char *key, const char *upload, Bytes bytes, Error *error) {
    size_t part_bytes = MAX(PART_BYTES, bytes.size / PART_LIMIT + 1);
    g_autoptr(GString) parts = g_string_new("<CompleteMultipartUpload>");
    g_auto(TransferReply) reply = {0};
    for (size_t offset = 0; offset < bytes.size; offset += part_bytes) {
        g_autofree char *number = g_strdup_printf("%zu", offset / part_bytes + 1);
        S3Request request = {"PUT", key, (const char *[]){"partNumber", number, "uploadId", upload, NULL},
                             .body = {bytes.data + offset, MIN(part_bytes, bytes.size - offset)}};
        TRY(send(store, request, &reply, error));
        const char *tag = transfer_reply_header(&reply, "etag");
        if (!tag)
            return malformed_reply(store, "receipt for a part", error);
        g_autofree char *part =
            g_markup_printf_escaped("<Part><PartNumber>%s</PartNumber><ETag>%s</ETag></Part>", number, tag);
        g_string_append(parts, part);
    }
    g_string_append(parts, "</CompleteMultipartUpload>");
    S3Request request = {"POST", key, (const char *[]){"uploadId", upload, NULL},
                         .body = bytes_of_text(text_of(parts->str)), .root = "CompleteMultipartUploadResult"};
    TRY(send(store, request, &reply, error));
    g_autofree char *result = xml_find(buffer_bytes(&reply.body), request.root);
    return result ? STATUS_OK : malformed_reply(store, "receipt for an upload", error);
}

static Status put_multipart(Store *store, const char *key, Bytes bytes, Error *error) {
    g_auto(TransferReply) reply = {0};
    S3Request request = {"POST", key, (const char *[]){"uploads", "", NULL},
                         .root = "InitiateMultipartUploadResult"};
    TRY(send(store, request, &reply, error));
    g_autofree char *upload = xml_find(buffer_bytes(&reply.body), "InitiateMultipartUploadResult/UploadId");
    if (!upload)
        return malformed_reply(store, "upload id", error);
    Status status = put_parts(store, key, upload, bytes, error);
    if (status != STATUS_OK) {
        Error ignored;
        send(store, (S3Request){"DELETE", key, (const char *[]){"uploadId", upload, NULL}}, NULL, &ignored);
    }
    return status;
}

static Status put_bytes(Store *store, const char *key, Bytes bytes, Error *error) {
    if (bytes.size <= PART_BYTES)
        return send(store, (S3Request){"PUT", key, .body = bytes}, NULL, error);
    /* An upload is gone if the server forgot it, or completed it and the reply was lost. */
    Status status = put_multipart(store, key, bytes, error);
    return status == STATUS_NOT_FOUND ? put_multipart(store, key, bytes, error) : status;
}

static Status put_file(Store *store, const char *key, const char *path, Error *error) {
    g_auto(Descriptor) file = -1;
    TRY(file_open(path, &file, NULL, error));
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, &failure);
    if (!mapped)
        return error_set(error, STATUS_IO, "cannot read %s: %s", path, failure->message);
    Bytes bytes = {(uint8_t *)g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped)};
    return put_bytes(store, key, bytes, error);
}

typedef struct {
    Buffer *buffer;
    size_t start;
} BufferSink;

static Status receive_bytes(void *context, uint64_t offset, Bytes piece, Error *error G_GNUC_UNUSED) {
    BufferSink *sink = context;
    sink->buffer->size = sink->start + offset;
    buffer_append(sink->buffer, piece.data, piece.size);
    return STATUS_OK;
}

static Status get_bytes(Store *store, const char *key, Buffer *out, Error *error) {
    BufferSink sink = {out, out->size};
    return send(store, (S3Request){"GET", key, .context = &sink, .receive = receive_bytes}, NULL, error);
}

static Status receive_file(void *context, uint64_t offset, Bytes piece, Error *error) {
    NewFile *file = context;
    if (offset == 0 && (ftruncate(file->descriptor, 0) != 0 || lseek(file->descriptor, 0, SEEK_SET) != 0))
        return error_errno(error, "cannot write %s", file->path);
    return file_write_all(file->descriptor, piece, file->path, error);
}

static Status get_file(Store *store, const char *key, const char *path, Error *error) {
    g_auto(NewFile) file = {0};
    TRY(new_file_open(path, &file, error));
    TRY(send(store, (S3Request){"GET", key, .context = &file, .receive = receive_file}, NULL, error));
    return new_file_publish(&file, FILE_CACHED, error);
}

typedef struct {
    uint8_t *out;
    size_t size_bytes, filled_bytes;
} RangeSink;

static Status receive_range(void *context, uint64_t offset, Bytes piece, Error *error) {
    RangeSink *sink = context;
    if (offset + piece.size > sink->size_bytes)
        return error_set(error, STATUS_IO, "the server sent more than the requested range");
    memcpy(sink->out + offset, piece.data, piece.size);
    sink->filled_bytes = offset + piece.size;
    return STATUS_OK;
}

/* Ranges of two versions of an input must never be put together. Deep storage goes without: its store lasts
 * as long as the node, and a key there keeps its content. */
static Status check_version(Store *store, const char *key, const TransferReply *reply, Error *error) {
    S3Store *s3 = s3_of(store);
    if (!s3->versions)
        return STATUS_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&s3->lock);
    const char *tag = transfer_reply_header(reply, "etag"), *first = g_hash_table_lookup(s3->versions, key);
    if (!first && tag)
        g_hash_table_insert(s3->versions, g_strdup(key), g_strdup(tag));
    if (first && g_strcmp0(first, tag) != 0)
        return error_set(error, STATUS_IO, "%s/%s was replaced while it was being read", store->location,
                         key);
    return STATUS_OK;
}

static Status get_range(Store *store, const char *key, uint64_t offset, size_t size_bytes, void *out,
                        Error *error) {
    RangeSink sink = {out, size_bytes};
    g_autofree char *range = g_strdup_printf("bytes=%" PRIu64 "-%" PRIu64, offset, offset + size_bytes - 1);
    g_auto(TransferReply) reply = {0};
    TRY(send(store, (S3Request){"GET", key, .range = range, .context = &sink, .receive = receive_range},
             &reply, error));
    TRY(check_version(store, key, &reply, error));
    const char *sent = transfer_reply_header(&reply, "content-range");
    g_autofree char *start = g_strdup_printf("bytes %" PRIu64 "-", offset);
    if (sent && !g_str_has_prefix(sent, start))
        return malformed_reply(store, "range", error);
    /* A 200 is the whole object, from its start. */
    if (sink.filled_bytes < size_bytes || (offset && reply.code != 206))
        return error_set(error, STATUS_IO, "%s/%s is shorter than expected", store->location, key);
    return STATUS_OK;
}

static Status size(Store *store, const char *key, uint64_t *size_bytes, Error *error) {
    g_auto(TransferReply) reply = {0};
    TRY(send(store, (S3Request){"HEAD", key}, &reply, error));
    const char *length = transfer_reply_header(&reply, "content-length");
    if (!length || !g_ascii_string_to_unsigned(length, 10, 0, INT64_MAX, size_bytes, NULL))
        return malformed_reply(store, "size", error);
    return STATUS_OK;
}

static Status delete_key(Store *store, const char *key, Error *error) {
    Status status = send(store, (S3Request){"DELETE", key}, NULL, error);
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

typedef struct {
    Arena arena;
    StoreEntry *entries, next;
    size_t count;
    const char *token;
    bool whole, truncated, escaped, malformed;
} Page;

static void page_clear(Page *page) { arena_clear(&page->arena); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

static void read_page_element(void *context, const char *path, const char *text) {
    Page *page = context;
    if (!g_str_has_prefix(path, "ListBucketResult"))
        return;
    path += strlen("ListBucketResult");
    if (g_str_equal(path, "/Contents/Key")) {
        page->next.key = arena_string(&page->arena, text_of(text));
    } else if (g_str_equal(path, "/Contents/Size")) {
        page->malformed |= !g_ascii_string_to_unsigned(text, 10, 0, INT64_MAX, &page->next.size_bytes, NULL);
    } else if (g_str_equal(path, "/Contents/LastModified")) {
        page->malformed |= !timestamp_parse(text_of(text), NULL, &page->next.modified_ms);
    } else if (g_str_equal(path, "/Contents")) {
        page->malformed |= !page->next.key;
        arena_append(&page->arena, page->entries, page->count, page->next);
        page->next = (StoreEntry){0};
    } else if (g_str_equal(path, "/NextContinuationToken")) {
        page->token = arena_string(&page->arena, text_of(text));
    } else if (g_str_equal(path, "/IsTruncated")) {
        page->truncated = g_str_equal(text, "true");
    } else if (g_str_equal(path, "/EncodingType")) {
        page->escaped = g_str_equal(text, "url");
    } else if (!*path) {
        page->whole = true;
    }
}

static Status visit_page(Store *store, const Page *page, StoreVisit visit, void *context, Error *error) {
    const char *prefix = s3_of(store)->prefix;
    for (size_t i = 0; i < page->count; i++) {
        StoreEntry entry = page->entries[i];
        g_autofree char *key = page->escaped
                                   ? g_uri_unescape_string(g_strdelimit((char *)entry.key, "+", ' '), NULL)
                                   : g_strdup(entry.key);
        if (!key || !g_str_has_prefix(key, prefix))
            return malformed_reply(store, "key in a listing", error);
        entry.key = key + strlen(prefix);
        if (*entry.key && !g_str_has_suffix(key, "/")) /* those only stand for folders */
            TRY(visit(context, &entry, error));
    }
    return STATUS_OK;
}

static Status list(Store *store, const char *prefix, const char *after, StoreVisit visit, void *context,
                   Error *error) {
    g_autofree char *whole_prefix = g_strconcat(s3_of(store)->prefix, prefix, NULL);
    g_autofree char *start = after && *after ? g_strconcat(s3_of(store)->prefix, after, NULL) : NULL;
    g_autofree char *token = NULL;
    for (;;) {
        /* Keys come escaped because XML cannot hold every character that a key can. */
        const char *query[] = {
            "continuation-token", token,         "encoding-type",      "url", "list-type", "2", "prefix",
            whole_prefix,         "start-after", token ? NULL : start, NULL};
        g_auto(TransferReply) reply = {0};
        g_auto(Page) page = {0};
        TRY(send(store, (S3Request){"GET", .query = query, .root = "ListBucketResult"}, &reply, error));
        if (!xml_walk(buffer_bytes(&reply.body), read_page_element, &page) || !page.whole || page.malformed ||
            (page.truncated && (!page.token || !*page.token || g_strcmp0(page.token, token) == 0)))
            return malformed_reply(store, "listing", error);
        TRY(visit_page(store, &page, visit, context, error));
        if (!page.truncated) /* a page may be short, or empty, without being the last */
            return STATUS_OK;
        g_free(token);
        token = g_strdup(page.token);
    }
}

static void clear(Store *store) {
    g_clear_pointer(&s3_of(store)->client, s3_client_destroy);
    g_free(s3_of(store)->prefix);
    g_clear_pointer(&s3_of(store)->versions, g_hash_table_destroy);
    g_mutex_clear(&s3_of(store)->lock);
}

Status s3_store_open(const S3Options *options, const char *bucket, const char *prefix, bool is_input,
                     Store **out, Error *error) {
    static const StoreKind kind = {create,    put_bytes, put_file,   get_bytes, get_file,
                                   get_range, size,      delete_key, list,      clear};
    S3Store *s3 = g_new0(S3Store, 1);
    g_autoptr(Store) store = &s3->store;
    store->kind = &kind;
    store->location = g_strdup_printf("s3://%s/%s", bucket, prefix);
    store->location[strlen(store->location) - 1] = '\0';
    s3->prefix = g_strdup(prefix);
    g_mutex_init(&s3->lock);
    s3->versions = is_input ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) : NULL;
    TRY(s3_client_open(options, bucket, &store->cancelled, &s3->client, error));
    *out = g_steal_pointer(&store);
    return STATUS_OK;
}
