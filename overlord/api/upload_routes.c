/* Takes the files of overlord/source/upload.h. */
#include "common/base/log.h"
#include "overlord/api/api.h"
#include "overlord/source/upload.h"

enum { NAME_LIMIT_BYTES = 4096 };

static Status take_part(void *context, HttpRequest *request, Error *error) {
    const char *name = http_argument(request, "name");
    if (!name || !*name || strlen(name) > NAME_LIMIT_BYTES)
        return error_set(error, STATUS_INVALID, "an upload needs ?name=FILE, of at most %d bytes",
                         NAME_LIMIT_BYTES);
    const char *type = http_header(request, "Content-Type");
    if (type && g_str_has_prefix(type, "multipart/"))
        return error_set(error, STATUS_UNSUPPORTED,
                         "an upload takes the file's own bytes, not a multipart form");
    HttpPart part = http_part(request);
    Store *store = ((const Overlord *)context)->store;
    Status status = upload_put(store, http_user(request), part.id, part.offset, http_body(request), error);
    /* Otherwise the earlier parts would keep a full disk full, and the client may not know their id. */
    Error second;
    if (status == STATUS_IO && upload_delete(store, http_user(request), part.id, &second) != STATUS_OK)
        log_warning("cannot delete a failed upload", log_cause(&second));
    return status;
}

static Status take_last_part(void *context, HttpRequest *request, Error *error) {
    TRY(take_part(context, request, error));
    HttpPart part = http_part(request);
    json_t *source =
        upload_describe(part.id, http_argument(request, "name"), part.offset + http_body(request).size);
    return http_reply_json(request, 200, json_pack("{s:o}", "inputSource", source));
}

static Status delete_upload(void *context, HttpRequest *request, Error *error) {
    const char *id = http_parameter(request, "id");
    TRY(upload_delete(((const Overlord *)context)->store, http_user(request), id, error));
    return http_reply_json(request, 200, json_pack("{s:s}", "upload", id));
}

void upload_routes_add(Overlord *overlord) {
    static const HttpRoute routes[] = {
        {"POST", INDEXER "/uploads", PERMIT_LOADER, take_last_part, HTTP_PART_BYTES, take_part},
        {"DELETE", INDEXER "/uploads/{id}", PERMIT_LOADER, delete_upload},
    };
    node_add_routes(overlord->node, routes, G_N_ELEMENTS(routes), overlord);
}
