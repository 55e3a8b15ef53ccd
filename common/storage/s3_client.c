#include "common/storage/s3_client.h"

#include "common/base/arena.h"
#include "common/base/time/timestamp.h"
#include "common/storage/fence.h"
#include "common/storage/s3_endpoint.h"
#include "common/storage/sigv4.h"
#include "common/storage/xml.h"

/* The signed Content-MD5 already guards the body, and hashes several times faster than SHA-256. */
#define PAYLOAD_HASH "UNSIGNED-PAYLOAD"

enum {
    DEFAULT_RETRY_MS = 40000, /* outlasts a restart of SeaweedFS */
    LEAST_ATTEMPTS = 3,       /* even if the first ones stalled for all of that time */
    FIRST_PAUSE_MS = 25,
    LONGEST_PAUSE_MS = 1000,
    STALL_LIMIT_SECONDS = 30,
    XML_LIMIT_BYTES = 16 << 20, /* a page of the longest keys has 4 MiB */
};

typedef struct {
    const char *region, *scheme, *host;
    const char *base_path; /* empty, or starts with a slash; ends with the bucket unless `host` has it */
} Address;

struct S3Client {
    Arena arena; /* holds the strings */
    S3Options options;
    const char *bucket;
    Address given, moved;
    const Address *_Atomic address; /* one of those two */
    GMutex lock;                    /* guards the arena, and the one change of `address` */
    Connections *connections;
    const atomic_bool *cancelled;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Client, s3_client_destroy)

void s3_client_destroy(S3Client *client) {
    connections_destroy(client->connections);
    arena_clear(&client->arena);
    g_mutex_clear(&client->lock);
    g_free(client);
}

const char *s3_client_region(S3Client *client) { return client->address->region; }

static bool is_name(const char *text) {
    return g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$", text, G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool fits_header(const char *text) {
    return !text || g_regex_match_simple("^[!-~]+$", text, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0);
}

static Status check_options(const S3Options *options, const char *bucket, Error *error) {
    if (!is_name(bucket))
        return error_set(error, STATUS_INVALID, "\"%s\" is not the name of an S3 bucket", bucket);
    if (options->region && !is_name(options->region))
        return error_set(error, STATUS_INVALID, "\"%s\" is not the name of an S3 region", options->region);
    if (!options->access_key != !options->secret_key)
        return error_set(error, STATUS_INVALID, "S3 needs both an access key and a secret key, or neither");
    if (!fits_header(options->access_key) || !fits_header(options->session_token))
        return error_set(error, STATUS_INVALID,
                         "the S3 access key or session token is empty, or holds a space or a line break");
    return STATUS_OK;
}

static Status find_address(S3Client *client, const char *region, Address *out, Error *error) {
    Arena *arena = &client->arena;
    const S3Options *options = &client->options;
    g_autofree char *given = s3_endpoint_for(options, region);
    const char *endpoint = strstr(given, "://") ? given : arena_printf(arena, "https://%s", given);
    g_autoptr(GUri) uri = g_uri_parse(endpoint, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !fits_header(host) || g_uri_get_userinfo(uri) || g_uri_get_query(uri) ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return error_set(error, STATUS_INVALID, "the S3 endpoint is not of the form http[s]://HOST[:PORT]");

    /* AWS's certificate does not cover a bucket with dots in its name, and a host has no capitals. */
    bool in_host = options->addressing == S3_ADDRESS_DEFAULT
                       ? !options->endpoint && !strpbrk(client->bucket, "._" G_CSET_A_2_Z)
                       : options->addressing == S3_ADDRESS_HOST;
    host = strchr(host, ':') ? arena_printf(arena, "[%s]", host) : arena_string(arena, text_of(host));
    if (g_uri_get_port(uri) > 0)
        host = arena_printf(arena, "%s:%d", host, g_uri_get_port(uri));
    Text path = text_of(g_uri_get_path(uri));
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    const char *base_path = arena_string(arena, path);
    out->region = arena_string(arena, text_of(region));
    out->scheme = arena_string(arena, text_of(g_uri_get_scheme(uri)));
    out->host = in_host ? arena_printf(arena, "%s.%s", client->bucket, host) : host;
    out->base_path = in_host ? base_path : arena_printf(arena, "%s/%s", base_path, client->bucket);
    return STATUS_OK;
}

Status s3_client_open(const S3Options *options, const char *bucket, const atomic_bool *cancelled,
                      S3Client **out, Error *error) {
    TRY(check_options(options, bucket, error));
    g_autoptr(S3Client) client = g_new(S3Client, 1);
    *client = (S3Client){
        .options = *options, .bucket = bucket, .connections = connections_new(), .cancelled = cancelled};
    g_mutex_init(&client->lock);
    S3Options *own = &client->options;
    own->region = own->region ? own->region : S3_DEFAULT_REGION;
    own->retry_ms = own->retry_ms ? own->retry_ms : DEFAULT_RETRY_MS;
    const char **strings[] = {&client->bucket,  &own->endpoint,      &own->region,    &own->access_key,
                              &own->secret_key, &own->session_token, &own->ca_bundle, &own->fence};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (*strings[i])
            *strings[i] = arena_string(&client->arena, text_of(*strings[i]));
    Address *address = &client->given;
    client->address = address;
    TRY(find_address(client, own->region, address, error));
    if (own->fence &&
        fence_check_url(own->fence, arena_printf(&client->arena, "%s://%s", address->scheme, address->host),
                        error) != STATUS_OK)
        return error_prefix(error, "cannot use the S3 endpoint %.300s", address->host);
    *out = g_steal_pointer(&client);
    return STATUS_OK;
}

/* A request on its way, with what all of its attempts share. */
typedef struct {
    S3Client *client;
    const S3Request *request;
    const char *key, *query, *body_md5; /* escaped */
    const Address *address;             /* of this attempt */
    uint64_t received_bytes;            /* likewise */
} Call;

static const char *escape(Arena *arena, const char *text, const char *kept) {
    g_autofree char *escaped = g_uri_escape_string(text, kept, false);
    return arena_string(arena, text_of(escaped));
}

static const char *query_text(Arena *arena, const char *const *query) {
    const char *text = "";
    for (; query && query[0]; query += 2)
        if (query[1])
            text = arena_printf(arena, "%s%s%s=%s", text, *text ? "&" : "", query[0],
                                escape(arena, query[1], NULL));
    return text;
}

static const char *md5_text(Arena *arena, Bytes body) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, body.data, body.size);
    uint8_t digest[16];
    size_t size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *text = g_base64_encode(digest, size);
    return arena_string(arena, text_of(text));
}

static Status receive(void *context, Bytes piece, Error *error) {
    Call *call = context;
    call->received_bytes += piece.size;
    return call->request->receive(call->request->context, call->received_bytes - piece.size, piece, error);
}

static bool cancelled(void *context) {
    const S3Client *client = ((Call *)context)->client;
    return *client->cancelled || waiter_has_left(client->options.waiter);
}

static Status send_once(Call *call, TransferReply *reply, Error *error) {
    const S3Client *client = call->client;
    const S3Request *request = call->request;
    g_auto(Arena) arena = {0};
    const Address *address = call->address = client->address;
    const char *path = *call->key || !*address->base_path
                           ? arena_printf(&arena, "%s/%s", address->base_path, call->key)
                           : address->base_path;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    const char *const fields[][2] = {{"content-md5", call->body_md5},
                                     {"host", address->host},
                                     {"range", request->range},
                                     {"x-amz-content-sha256", PAYLOAD_HASH},
                                     {"x-amz-date", time},
                                     {"x-amz-security-token", client->options.session_token}};
    const char *headers[G_N_ELEMENTS(fields) + 2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i][1])
            headers[count++] = arena_printf(&arena, "%s: %s", fields[i][0], fields[i][1]);
    if (client->options.access_key) {
        SignedRequest to_sign = {request->method, path, call->query,    headers,
                                 PAYLOAD_HASH,    time, address->region};
        g_autofree char *authorization = sigv4_authorization(&client->options, &to_sign);
        headers[count] = arena_printf(&arena, "authorization: %s", authorization);
    }

    call->received_bytes = 0;
    Transfer transfer = {.method = request->method,
                         .url = arena_printf(&arena, "%s://%s%s%s%s", address->scheme, address->host, path,
                                             *call->query ? "?" : "", call->query),
                         .headers = headers,
                         .body = request->body,
                         .connections = client->connections,
                         .ca_bundle = client->options.ca_bundle,
                         .fence = client->options.fence,
                         .stall_limit_seconds = STALL_LIMIT_SECONDS,
                         .body_limit_bytes = XML_LIMIT_BYTES,
                         .context = call,
                         .receive = request->receive ? receive : NULL,
                         .cancelled = cancelled};
    TRY(transfer_run(&transfer, reply, error));
    /* An empty body must replace what an earlier attempt received. */
    bool is_empty = request->receive && reply->code / 100 == 2 && call->received_bytes == 0;
    return is_empty ? receive(call, bytes_of_text(text_of("")), error) : STATUS_OK;
}

/* Whether the request should go out again at once, because its bucket is in another region. As in AWS's SDKs,
 * only the region is taken from the reply, and never a Location: the keys stay with their endpoint, or with
 * AWS. */
static bool follow_region(const Call *call, const TransferReply *reply) {
    S3Client *client = call->client;
    if (call->address != &client->given || (reply->code / 100 != 3 && reply->code != 400))
        return false;
    g_autofree char *in_body = xml_find(buffer_bytes(&reply->body), "Error/Region");
    const char *region = in_body ? in_body : transfer_reply_header(reply, "x-amz-bucket-region");
    if (!region || !is_name(region) || strchr(region, '.') || g_str_equal(region, client->given.region))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&client->lock);
    Error ignored;
    if (client->address == &client->given &&
        find_address(client, region, &client->moved, &ignored) == STATUS_OK)
        client->address = &client->moved;
    return client->address == &client->moved;
}

/* S3 sends 200 before it has the outcome of a long call, so the body may be an error, or break off. */
static bool is_unfinished(const char *root, Bytes body) {
    g_autofree char *whole = xml_find(body, root);
    bool is_blank = true;
    for (size_t i = 0; is_blank && i < body.size; i++)
        is_blank = g_ascii_isspace(body.data[i]);
    return !whole && (is_blank || memmem(body.data, body.size, root, strlen(root)));
}

static const char *hint_for(const S3Client *client, long http, const char *code) {
    static const char *const hints[][2] = {
        {"RequestTimeTooSkewed", "Set this machine's clock."},
        {"ExpiredToken", "Give a new session token. A node reads its own only when it starts."},
        {"InvalidObjectState", "Restore the object from its archive first."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (g_strcmp0(code, hints[i][0]) == 0)
            return hints[i][1];
    if (http != 403)
        return NULL;
    return client->options.access_key ? "Check the S3 keys and their rights." : "No S3 keys were given.";
}

/* STATUS_UNAVAILABLE stands for whatever another attempt may cure. */
static Status judge(const Call *call, const TransferReply *reply, Error *error) {
    long http = reply->code;
    const char *root = call->request->root;
    if (http / 100 == 2 && !root)
        return STATUS_OK;
    g_autofree char *code = xml_find(buffer_bytes(&reply->body), "Error/Code");
    if (http / 100 == 2 && !code)
        return is_unfinished(root, buffer_bytes(&reply->body))
                   ? error_set(error, STATUS_UNAVAILABLE, "the server's reply breaks off")
                   : STATUS_OK;

    static const char *const passing[] = {"RequestTimeout", "BadDigest", "OperationAborted", NULL};
    Status status = STATUS_INVALID;
    if (http / 100 == 2 || (http >= 500 && http != 501) || http == 307 || http == 408 || http == 429 ||
        (code && g_strv_contains(passing, code)))
        status = STATUS_UNAVAILABLE;
    else if (http == 404 && call->request->key && g_strcmp0(code, "NoSuchBucket") != 0)
        status = STATUS_NOT_FOUND;
    else if (http == 416)
        return error_set(error, STATUS_IO, "the object is shorter than expected");

    /* Only these two elements: others repeat the access key. */
    g_autofree char *message = xml_find(buffer_bytes(&reply->body), "Error/Message");
    error_format(error, status, "the server answered %ld%s%s%s%s", http, code ? " " : "", code ? code : "",
                 message ? ": " : "", message ? message : "");
    const char *region = transfer_reply_header(reply, "x-amz-bucket-region");
    if (region && !g_str_equal(region, call->address->region))
        return error_hint(error, "The bucket is in the region %s.", region);
    const char *hint = hint_for(call->client, http, code);
    return hint ? error_hint(error, "%s", hint) : status;
}

Status s3_request(S3Client *client, const S3Request *request, TransferReply *reply, Error *error) {
    g_auto(Arena) arena = {0};
    const char *key = request->key ? request->key : "";
    Call call = {.client = client,
                 .request = request,
                 .key = escape(&arena, key, "/"),
                 .query = query_text(&arena, request->query),
                 .body_md5 = request->body.size ? md5_text(&arena, request->body) : NULL};

    int64_t deadline_ms = monotonic_ms() + client->options.retry_ms;
    int pause_ms = FIRST_PAUSE_MS;
    for (int attempts = 1;; attempts++) {
        Status status = send_once(&call, reply, error);
        if (status == STATUS_OK && follow_region(&call, reply))
            continue;
        if (status == STATUS_OK)
            status = judge(&call, reply, error);
        if (status == STATUS_OK)
            return STATUS_OK;
        if (status != STATUS_UNAVAILABLE || (attempts >= LEAST_ATTEMPTS && monotonic_ms() >= deadline_ms))
            return error_prefix(error, "%s s3://%s/%s at %s", request->method, client->bucket, key,
                                call.address->host);
        g_usleep(g_random_int_range(pause_ms * 500, pause_ms * 1000));
        pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS);
    }
}
