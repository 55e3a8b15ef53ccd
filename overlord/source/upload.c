#include "overlord/source/upload.h"

#include <inttypes.h>

#define UPLOAD_PREFIX "uploads/"
#define GONE_HINT "An upload is kept for a day, and only for the user who sent it. Send the file again."

static char *prefix_of(const User *owner, const char *id) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, owner->name, -1);
    return g_strdup_printf(UPLOAD_PREFIX "%s-%s/", id, digest);
}

Status upload_put(Store *store, const User *owner, const char *id, uint64_t offset, Bytes part,
                  Error *error) {
    g_autofree char *prefix = prefix_of(owner, id);
    g_autofree char *key = g_strdup_printf("%s%020" PRIu64, prefix, offset);
    return part.size ? store_put_bytes(store, key, part, error) : STATUS_OK;
}

json_t *upload_describe(const char *id, const char *name, uint64_t size_bytes) {
    return json_pack("{s:s, s:s, s:s, s:I}", "type", "upload", "id", id, "name", name, "size",
                     (json_int_t)size_bytes);
}

/* Those of the upload `id`, in order, or with NULL those of all. */
static Status visit_parts(Store *store, const User *owner, const char *id, StoreVisit visit, void *context,
                          Error *error) {
    if (id && !g_uuid_string_is_valid(id))
        return error_set(error, STATUS_INVALID, "\"%.100s\" is not the id of an upload", id);
    g_autofree char *prefix = id ? prefix_of(owner, id) : g_strdup(UPLOAD_PREFIX);
    Status status = store_list(store, prefix, NULL, visit, context, error);
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

typedef struct {
    Store *store;
    int64_t before_ms;
} Deletion;

static Status delete_part(void *context, const StoreEntry *entry, Error *error) {
    const Deletion *deletion = context;
    return entry->modified_ms < deletion->before_ms ? store_delete(deletion->store, entry->key, error)
                                                    : STATUS_OK;
}

Status upload_delete(Store *store, const User *owner, const char *id, Error *error) {
    return visit_parts(store, owner, id, delete_part, &(Deletion){store, INT64_MAX}, error);
}

Status uploads_delete_older(Store *store, int64_t before_ms, Error *error) {
    return visit_parts(store, NULL, NULL, delete_part, &(Deletion){store, before_ms}, error);
}

typedef struct {
    const char *key;
    uint64_t start, end;
} Part;

typedef struct {
    InputFile file;
    const User *owner;
    const char *id;
    int64_t start; /* of the file, in an upload of several */
    Store *store;
    Arena *arena;
    Part *parts;
    size_t part_count;
} Upload;

/* The last part that starts at `offset` or before, or NULL. */
static const Part *find_part(const Upload *upload, uint64_t offset) {
    size_t low = 0, high = upload->part_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (upload->parts[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &upload->parts[low - 1] : NULL;
}

static Status read_upload(InputFile *file, uint64_t offset, size_t size_bytes, void *out, Error *error) {
    const Upload *upload = (Upload *)file;
    offset += (uint64_t)upload->start;
    for (uint64_t at = offset, end = offset + size_bytes; at < end;) {
        const Part *part = find_part(upload, at);
        if (!part || at >= part->end) {
            error_format(error, STATUS_NOT_FOUND, "the upload of %s lacks byte %" PRIu64, file->name,
                         at - (uint64_t)upload->start);
            return error_hint(error, GONE_HINT);
        }
        size_t size = MIN(end, part->end) - at;
        TRY(store_get_range(upload->store, part->key, at - part->start, size, (uint8_t *)out + (at - offset),
                            error));
        at += size;
    }
    return STATUS_OK;
}

static Status add_part(void *context, const StoreEntry *entry, Error *error G_GNUC_UNUSED) {
    Upload *upload = context;
    uint64_t start;
    if (g_ascii_string_to_unsigned(strrchr(entry->key, '/') + 1, 10, 0, INT64_MAX, &start, NULL))
        arena_append(
            upload->arena, upload->parts, upload->part_count,
            (Part){arena_string(upload->arena, text_of(entry->key)), start, start + entry->size_bytes});
    return STATUS_OK;
}

static Status open_upload(const Input *input, const char *scratch_folder G_GNUC_UNUSED, Arena *arena,
                          InputFile **out, Error *error) {
    Upload *upload = arena_copy(arena, input->locator, sizeof *upload);
    upload->arena = arena;
    *out = &upload->file;
    return visit_parts(upload->store, upload->owner, upload->id, add_part, upload, error);
}

static Status list_upload(const void *options, Listing *listing, Error *error) {
    Upload *upload = arena_copy(listing->arena, options, sizeof *upload);
    upload->store = listing->store;
    upload->owner = access_user(listing->access);
    Input input = {upload->file.name, upload->file.size_bytes, .open = open_upload, .locator = upload};
    return listing_add(listing, input, NULL, error);
}

static Status parse_upload(SpecParser *parser, const Field *source, const void **options, Error *error) {
    Upload *upload = arena_new(parser->arena, Upload);
    *options = upload;
    Field id = field_child(source, "id"), size = field_child(source, "size");
    int64_t size_bytes;
    TRY(field_as_string(&id, &upload->id, error));
    TRY(field_required_string(source, "name", &upload->file.name, error));
    TRY(field_as_long(&size, 0, INT64_MAX, &size_bytes, error));
    TRY(field_optional_long(source, "offset", 0, INT64_MAX, &upload->start, error));
    upload->file.size_bytes = (uint64_t)size_bytes;
    upload->file.read = read_upload;
    return g_uuid_string_is_valid(upload->id) ? STATUS_OK : field_mismatch(&id, "the id of an upload", error);
}

const SourceType upload_source = {"upload",
                                  (const Key[]){{"type"}, {"id"}, {"name"}, {"size"}, {"offset"}, {0}},
                                  parse_upload, list_upload};
