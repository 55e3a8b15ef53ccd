#include "common/base/file.h"
#include "common/storage/store_kind.h"

static const char *variable(const char *name, const char *second_name) {
    const char *value = g_getenv(name);
    if (value && *value)
        return value;
    return second_name ? variable(second_name, NULL) : NULL;
}

S3Options s3_options_from_environment(void) {
    return (S3Options){.endpoint = variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
                       .region = variable("AWS_REGION", "AWS_DEFAULT_REGION"),
                       .access_key = variable("AWS_ACCESS_KEY_ID", NULL),
                       .secret_key = variable("AWS_SECRET_ACCESS_KEY", NULL),
                       .session_token = variable("AWS_SESSION_TOKEN", NULL),
                       .ca_bundle = variable("AWS_CA_BUNDLE", NULL)};
}

static Status open_bucket(const char *bucket_and_prefix, Store **out, Error *error) {
    g_auto(GStrv) parts = g_strsplit(bucket_and_prefix, "/", -1);
    g_autoptr(GString) prefix = g_string_new(NULL);
    for (size_t i = 1; parts[0] && parts[i]; i++)
        if (*parts[i])
            g_string_append_printf(prefix, "%s/", parts[i]);
    S3Options options = s3_options_from_environment();
    return s3_store_open(&options, parts[0] ? parts[0] : "", prefix->str, false, out, error);
}

Status store_open(const char *location, Store **out, Error *error) {
    if (g_str_has_prefix(location, "s3://"))
        return open_bucket(location + strlen("s3://"), out, error);
    g_autofree char *path =
        strstr(location, "://") ? g_filename_from_uri(location, NULL, NULL) : g_strdup(location);
    if (!path || !*path) {
        error_format(error, STATUS_INVALID, "\"%s\" is not a place for deep storage", location);
        return error_hint(error, "Give a directory or s3://BUCKET/PREFIX.");
    }
    *out = directory_store_new(path);
    return STATUS_OK;
}

Status store_open_s3(const S3Options *options, const char *bucket, Store **out, Error *error) {
    return s3_store_open(options, bucket, "", true, out, error);
}

void store_destroy(Store *store) {
    if (!store)
        return;
    if (store->kind->clear)
        store->kind->clear(store);
    g_free(store->location);
    g_free(store);
}

void store_cancel(Store *store) { store->cancelled = true; }

const char *store_location(const Store *store) { return store->location; }

Status store_create(Store *store, Error *error) { return store->kind->create(store, error); }

Status store_put_bytes(Store *store, const char *key, Bytes bytes, Error *error) {
    return store->kind->put_bytes(store, key, bytes, error);
}

Status store_put_file(Store *store, const char *key, const char *path, Error *error) {
    return store->kind->put_file(store, key, path, error);
}

Status store_move_file(Store *store, const char *key, const char *path, Error *error) {
    return (store->kind->move_file ? store->kind->move_file : store->kind->put_file)(store, key, path, error);
}

Status store_settle_moves(const Store *store, const char *key, Error *error) {
    g_autofree char *path = NULL;
    TRY(store_local_path(store, key, &path, error));
    return path ? file_sync_folder_of(path, error) : STATUS_OK;
}

Status store_get_bytes(Store *store, const char *key, Buffer *out, Error *error) {
    return store->kind->get_bytes(store, key, out, error);
}

Status store_get_file(Store *store, const char *key, const char *path, Error *error) {
    return store->kind->get_file(store, key, path, error);
}

Status store_local_path(const Store *store, const char *key, char **path, Error *error) {
    *path = NULL;
    return store->kind->path_of ? store->kind->path_of(store, key, path, error) : STATUS_OK;
}

Status store_get_range(Store *store, const char *key, uint64_t offset, size_t size_bytes, void *out,
                       Error *error) {
    return size_bytes ? store->kind->get_range(store, key, offset, size_bytes, out, error) : STATUS_OK;
}

Status store_size(Store *store, const char *key, uint64_t *size_bytes, Error *error) {
    return store->kind->size(store, key, size_bytes, error);
}

Status store_delete(Store *store, const char *key, Error *error) {
    return store->kind->delete (store, key, error);
}

Status store_list(Store *store, const char *prefix, const char *after, StoreVisit visit, void *context,
                  Error *error) {
    return store->kind->list(store, prefix, after, visit, context, error);
}
