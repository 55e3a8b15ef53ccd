#include "overlord/source/http.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/storage/fence.h"
#include "common/storage/transfer.h"
#include "overlord/source/hosts.h"

enum {
    MOST_REDIRECTS = 10,
    MOST_TRIES = 4,
    FIRST_PAUSE_MS = 100,
    DOCUMENT_MAX_BYTES = 256 << 20,
    REFUSAL_MAX_BYTES = 4 << 20
};

/* Where a body goes: into `buffer` if that is set. */
typedef struct {
    Buffer *buffer;
    Descriptor file;
    uint64_t size_bytes;
    uint64_t least_bytes; /* as a listing said. A reply without a length can be cut off unnoticed */
    long code;
    Waiter waiter;
} Target;

static Status receive(void *context, Bytes piece, Error *error) {
    Target *target = context;
    target->size_bytes += piece.size;
    if (!target->buffer)
        return file_write_all(target->file, piece, SCRATCH_NAME, error);
    if (target->size_bytes > DOCUMENT_MAX_BYTES)
        return error_set(error, STATUS_LIMIT, "the reply is longer than the limit of %d MiB",
                         DOCUMENT_MAX_BYTES >> 20);
    buffer_append(target->buffer, piece.data, piece.size);
    return STATUS_OK;
}

static bool is_abandoned(void *target) { return waiter_has_left(((Target *)target)->waiter); }

static bool same_server(GUri *a, GUri *b) {
    return strcmp(g_uri_get_scheme(a), g_uri_get_scheme(b)) == 0 &&
           strcmp(g_uri_get_host(a), g_uri_get_host(b)) == 0 && g_uri_get_port(a) == g_uri_get_port(b);
}

static Status parse_url(Access access, GUri *base, const char *text, GUri **out, Error *error) {
    *out = g_uri_parse_relative(base, text, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    return *out ? host_check(access, *out, error)
                : error_set(error, STATUS_INVALID, "expected an http or https URL");
}

/* WebHDFS answers 403 for every IOException, so only the body tells a lack of rights from a name node that
 * stands by. */
static Status refusal_of(const TransferReply *reply, Error *error) {
    g_autoptr(json_t) body =
        reply->body.size ? json_loadb((const char *)reply->body.data, reply->body.size, 0, NULL) : NULL;
    Status status =
        reply->code >= 500 || reply->code == 408 || reply->code == 429 ? STATUS_UNAVAILABLE : STATUS_INVALID;
    const char *exception, *message;
    if (json_unpack(body, "{s:{s:s, s:s}}", "RemoteException", "exception", &exception, "message",
                    &message) != 0)
        return error_set(error, status, "the server answered HTTP %ld", reply->code);
    error_format(error, g_str_equal(exception, "RetriableException") ? STATUS_UNAVAILABLE : status,
                 "the server answered HTTP %ld with %.60s: %.*s", reply->code, exception,
                 (int)MIN(strcspn(message, "\n"), 300), message);
    return g_str_equal(exception, "StandbyException") ? error_hint(error, "Name the active name node.")
                                                      : error->status;
}

static Status fetch_once(const WebFile *file, Target *target, Error *error) {
    g_autoptr(GUri) first = NULL;
    TRY(parse_url(file->access, NULL, file->url, &first, error));
    g_autoptr(GUri) url = g_uri_ref(first);
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        g_autofree char *text = g_uri_to_string(url);
        g_auto(TransferReply) reply = {0};
        TRY(fence_check_url("", text, error));
        TRY(transfer_run(&(Transfer){"GET", text, same_server(first, url) ? file->headers : NULL, .fence = "",
                                     .body_limit_bytes = REFUSAL_MAX_BYTES, .context = target,
                                     .receive = receive, .cancelled = is_abandoned},
                         &reply, error));
        target->code = reply.code;
        const char *location = reply.code / 100 == 3 ? transfer_reply_header(&reply, "location") : NULL;
        if (reply.code == 200 && target->size_bytes < target->least_bytes)
            return error_set(error, STATUS_UNAVAILABLE, "it ended after %" PRIu64 " of its %" PRIu64 " bytes",
                             target->size_bytes, target->least_bytes);
        if (reply.code == 200)
            return STATUS_OK;
        if (!location)
            return refusal_of(&reply, error);
        g_autoptr(GUri) base = g_steal_pointer(&url);
        TRY(parse_url(file->access, base, location, &url, error));
    }
    return error_set(error, STATUS_LIMIT, "it redirects more than the limit of %d times", MOST_REDIRECTS);
}

static Status fetch(const WebFile *file, Target *target, Error *error) {
    target->waiter = file->access.client;
    for (int tries = 1;; tries++) {
        target->size_bytes = 0;
        if (target->buffer)
            target->buffer->size = 0;
        else
            lseek(target->file, 0, SEEK_SET);
        Status status = fetch_once(file, target, error);
        if (status == STATUS_OK)
            return STATUS_OK;
        if (status != STATUS_UNAVAILABLE || tries == MOST_TRIES)
            return error_prefix(error, "cannot read %s", file->name);
        g_usleep((gulong)FIRST_PAUSE_MS * 1000 << 2 * (tries - 1));
    }
}

Status web_file_get(const WebFile *file, Buffer *out, long *code, Error *error) {
    Target target = {out};
    Status status = fetch(file, &target, error);
    *code = target.code;
    return status;
}

static Status open_web_file(const Input *input, const char *scratch_folder, Arena *arena, InputFile **out,
                            Error *error) {
    Target target = {.least_bytes = input->size_bytes};
    TRY(scratch_file_open(scratch_folder, &target.file, error));
    *out = input_file_of_descriptor(arena, input->name, target.file, 0);
    TRY(fetch(input->locator, &target, error));
    (*out)->size_bytes = target.size_bytes;
    return STATUS_OK;
}

Input web_file_input(WebFile file, uint64_t size_bytes, Arena *arena) {
    return (Input){file.name, size_bytes, .open = open_web_file,
                   .locator = arena_copy(arena, &file, sizeof file)};
}

typedef struct {
    WebFile *files;
    size_t count;
} HttpSource;

static Status parse_headers(SpecParser *parser, const Field *field, const char *const **out, Error *error) {
    const char *user = NULL, *password = "";
    TRY(field_optional_string(field, "httpAuthenticationUsername", &user, error));
    TRY(spec_secret(field, "httpAuthenticationPassword", &password, error));
    const char **headers = arena_zeroed(parser->arena, const char *, 2);
    *out = headers;
    if (!user)
        return STATUS_OK;
    const char *login = arena_printf(parser->arena, "%s:%s", user, password);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    headers[0] = arena_printf(parser->arena, "Authorization: Basic %s", encoded);
    return STATUS_OK;
}

static Status parse_http(SpecParser *parser, const Field *field, const void **options, Error *error) {
    HttpSource *source = arena_new(parser->arena, HttpSource);
    *options = source;
    const char *const *headers;
    TRY(parse_headers(parser, field, &headers, error));
    Field list = field_child(field, "uris");
    TRY(field_as_array(&list, &source->count, error));
    source->files = arena_array(parser->arena, WebFile, source->count);
    for (size_t i = 0; i < source->count; i++) {
        Field item = field_item(&list, i);
        const char *text;
        TRY(field_as_string(&item, &text, error));
        g_autoptr(GUri) url = NULL;
        if (parse_url(parser->access, NULL, text, &url, error) != STATUS_OK)
            return field_locate(&item, error);
        g_autofree char *name = g_uri_to_string_partial(url, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
        source->files[i] =
            (WebFile){parser->access, text, arena_string(parser->arena, text_of(name)), headers};
    }
    return STATUS_OK;
}

static Status list_http(const void *options, Listing *listing, Error *error) {
    const HttpSource *source = options;
    for (size_t i = 0; i < source->count; i++)
        TRY(listing_add(listing, web_file_input(source->files[i], 0, listing->arena), NULL, error));
    return STATUS_OK;
}

static const Key keys[] = {
    {"type"},
    {"uris"},
    {"httpAuthenticationUsername"},
    {"httpAuthenticationPassword"},
    {"requestHeaders", KEY_REFUSED},
    {"systemFields", KEY_REFUSED},
    {0},
};

const SourceType http_source = {"http", keys, parse_http, list_http};
