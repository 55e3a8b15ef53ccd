#include "cli/load/sending.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/client/interrupt.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/base/file.h"
#include "common/node/http/http.h"
#include "common/storage/s3_endpoint.h"

/* Enough to keep the network, the broker and deep storage busy at once. */
enum { SENDER_COUNT = 3 };

/* Files below this share an upload with their neighbours, which spares each a request and a write to disk. */
enum { SMALL_BYTES = HTTP_PART_BYTES / 4 };

typedef struct {
    const char *path;
    const char *id; /* of its upload; NULL for a URL */
    bool is_pipe;
    uint64_t size_bytes; /* as found; for a small file, as read */
    uint64_t offset;     /* above 0 if it lies in the upload of an earlier item */
    json_t *source;
} Item;

struct Sending {
    Client *client;
    Arena arena;
    Item *items;
    size_t count;
    bool is_kept, is_partial;

    GMutex lock; /* guards the rest, and the items while they are sent */
    uint64_t end_bytes, total_bytes, sent_bytes;
    size_t current;
    Descriptor file; /* of the current item, or -1 */
    uint64_t offset;
    Error failure;
};

static void add_file(Sending *sending, const char *path, const struct stat *facts) {
    char *id = g_uuid_string_random();
    arena_defer(&sending->arena, g_free, id);
    bool is_pipe = !S_ISREG(facts->st_mode);
    arena_append(
        &sending->arena, sending->items, sending->count,
        (Item){arena_string(&sending->arena, text_of(path)), id, is_pipe, is_pipe ? 0 : facts->st_size});
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

/* As a task lists a folder: without empty files, and without what Spark and Hadoop leave beside their output.
 */
static Status add_folder(Sending *sending, const char *folder, Error *error) {
    size_t earlier_count = sending->count;
    g_autoptr(FTS) tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_names);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        const char *name = entry->fts_name;
        bool is_partition = entry->fts_info == FTS_D && strchr(name, '=');
        if (entry->fts_level && (*name == '.' || (*name == '_' && !is_partition)))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && entry->fts_statp->st_size)
            add_file(sending, entry->fts_path, entry->fts_statp);
        else if (entry->fts_errno || entry->fts_info == FTS_SLNONE)
            return error_set(error, STATUS_INVALID, "cannot read %s: %s", entry->fts_path,
                             g_strerror(entry->fts_errno ? entry->fts_errno : ENOENT));
    }
    return sending->count > earlier_count ? STATUS_OK
                                          : error_set(error, STATUS_INVALID, "%s holds no files", folder);
}

/* The hdfs source takes S3 too, and there an object, a folder or a pattern alike. */
static json_t *source_of_url(const char *url) {
    bool is_web = g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://");
    return json_pack("{s:s, s:[s]}", "type", is_web ? "http" : "hdfs", is_web ? "uris" : "paths", url);
}

static Status add_name(Sending *sending, const char *name, Error *error) {
    struct stat facts = {0};
    if (g_regex_match_simple("^[a-z0-9]+://", name, G_REGEX_RAW, 0) && g_utf8_validate(name, -1, NULL))
        arena_append(&sending->arena, sending->items, sending->count,
                     (Item){name, .source = source_of_url(name)});
    else if (!g_str_equal(name, "-") && stat(name, &facts) != 0)
        return error_set(error, STATUS_INVALID, "cannot read %s: %s", name, g_strerror(errno));
    else if (S_ISDIR(facts.st_mode))
        return add_folder(sending, name, error);
    else
        add_file(sending, name, &facts);
    return STATUS_OK;
}

Status sending_open(Client *client, const char *const *names, size_t count, Sending **out, Error *error) {
    g_autoptr(Sending) sending = g_new0(Sending, 1);
    sending->client = client;
    sending->file = -1;
    g_mutex_init(&sending->lock);
    for (size_t i = 0; i < count; i++)
        TRY(add_name(sending, names[i], error));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Item *item = sending->items; item < sending->items + sending->count; item++)
        if (!g_hash_table_add(seen, g_canonicalize_filename(item->path, NULL)))
            return error_set(error, STATUS_INVALID, "%s would be loaded twice", item->path);
    *out = g_steal_pointer(&sending);
    return STATUS_OK;
}

/* It always names an endpoint, because the default would be the cluster's. */
static json_t *own_s3_source(const char *url) {
    S3Options own = s3_options_from_environment();
    const char *region = own.region ? own.region : S3_DEFAULT_REGION;
    g_autofree char *endpoint = s3_endpoint_for(&own, region);
    return json_pack("{s:s, s:[s], s:{s:s, s:s}, s:{s:s*, s:s*, s:s*}}", "type", "s3", "patterns", url,
                     "endpointConfig", "url", endpoint, "signingRegion", region, "properties", "accessKeyId",
                     own.access_key, "secretAccessKey", own.secret_key, "sessionToken", own.session_token);
}

Status sending_use_own_s3(Sending *sending, Error *error) {
    bool found = false;
    for (Item *item = sending->items; item < sending->items + sending->count; item++) {
        if (item->id || !g_str_has_prefix(item->path, "s3"))
            continue;
        found = true;
        json_decref(item->source);
        if (!(item->source = own_s3_source(item->path)))
            return error_set(error, STATUS_INVALID, "an AWS_* variable is not UTF-8 text");
    }
    return found ? STATUS_OK : error_set(error, STATUS_INVALID, "--own-s3 needs an s3:// URL");
}

void sending_keep(Sending *sending, bool keep) { sending->is_kept = keep; }
bool sending_is_partial(const Sending *sending) { return sending->is_partial; }

void sending_destroy(Sending *sending) {
    interrupt_catch();
    bool deletes = !sending->is_kept;
    for (Item *item = sending->items; item < sending->items + sending->count; item++) {
        Error ignored; /* the cluster deletes what is left */
        if (deletes && item->id && item->source && item->offset == 0)
            deletes = client_call(sending->client, "DELETE",
                                  arena_printf(&sending->arena, INDEXER_API "/uploads/%s", item->id), NULL,
                                  NULL, &ignored) == STATUS_OK;
        json_decref(item->source);
    }
    if (sending->file >= 0)
        descriptor_close(sending->file);
    g_mutex_clear(&sending->lock);
    arena_clear(&sending->arena);
    g_free(sending);
}

typedef struct {
    Item *item;         /* NULL if nothing is left */
    size_t small_count; /* of the items from there on that it holds whole */
    uint64_t offset;
    Buffer bytes;
} Part;

static Status fill_part(Sending *sending, Part *part, Error *error) {
    part->bytes.size = 0;
    for (ssize_t got = 1; got && part->bytes.size < HTTP_PART_BYTES;) {
        size_t room = HTTP_PART_BYTES - part->bytes.size;
        TRY(interrupt_check(error));
        got = read(sending->file, buffer_reserve(&part->bytes, room), room);
        if (got < 0 && errno != EINTR)
            return error_errno(error, "cannot read %s", part->item->path);
        part->bytes.size += (size_t)MAX(got, 0);
    }
    return STATUS_OK;
}

static Status read_part(Sending *sending, Part *part, Error *error) {
    Item *item = &sending->items[sending->current];
    if (sending->file < 0) {
        sending->offset = 0;
        sending->file =
            g_str_equal(item->path, "-") ? dup(STDIN_FILENO) : open(item->path, O_RDONLY | O_CLOEXEC);
        if (sending->file < 0)
            return error_set(error, STATUS_INVALID, "cannot read %s: %s", item->path, g_strerror(errno));
    }
    uint64_t tail =
        (item->size_bytes - MIN(item->size_bytes, sending->end_bytes)) / HTTP_PART_BYTES * HTTP_PART_BYTES;
    if (!item->is_pipe && sending->offset >= sending->end_bytes && sending->offset < tail) {
        sending->is_partial = true;
        sending->offset = (uint64_t)lseek(sending->file, (off_t)tail, SEEK_SET);
    }
    part->item = item;
    part->offset = sending->offset;
    TRY(fill_part(sending, part, error));
    sending->offset += part->bytes.size;
    if (part->bytes.size < HTTP_PART_BYTES) {
        descriptor_close(g_steal_fd(&sending->file));
        sending->current++;
    }
    return STATUS_OK;
}

static bool is_small(const Item *item) {
    return item->id && item->size_bytes && item->size_bytes < SMALL_BYTES;
}

static Status read_small_files(Sending *sending, Part *part, Error *error) {
    part->item = &sending->items[sending->current];
    part->offset = part->bytes.size = 0;
    for (Item *item = part->item; sending->current < sending->count && is_small(item) &&
                                  part->bytes.size + item->size_bytes <= HTTP_PART_BYTES;
         item++, sending->current++, part->small_count++) {
        item->offset = part->bytes.size;
        if (file_read(item->path, &part->bytes, error) != STATUS_OK)
            return error->status = STATUS_INVALID;
        item->size_bytes = part->bytes.size - item->offset;
    }
    return STATUS_OK;
}

static Status take_part(Sending *sending, Part *part, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sending->lock);
    part->item = NULL;
    part->small_count = 0;
    for (; sending->file < 0 && sending->current < sending->count; sending->current++) {
        const Item *item = &sending->items[sending->current];
        if (item->id && !(item->is_pipe && item->source))
            break;
    }
    bool is_over = sending->current == sending->count || sending->failure.status != STATUS_OK;
    if (is_over)
        return STATUS_OK;
    return (is_small(&sending->items[sending->current]) ? read_small_files : read_part)(sending, part, error);
}

static void point_into(Item *small, json_t *shared_source) {
    g_autofree char *name = g_utf8_make_valid(small->path, -1);
    json_decref(small->source);
    small->source = json_copy(shared_source);
    json_object_update_new(small->source,
                           json_pack("{s:s, s:I, s:I}", "name", name, "offset", (json_int_t)small->offset,
                                     "size", (json_int_t)small->size_bytes));
}

static Status send_part(Sending *sending, const Part *part, Error *error) {
    g_auto(Arena) arena = {0};
    Item *item = part->item;
    Request request = {
        "POST", arena_printf(&arena, INDEXER_API "/uploads?name=%s", url_part(&arena, item->path)),
        "application/octet-stream", buffer_bytes(&part->bytes),
        .header = arena_printf(&arena, HTTP_PART_HEADER ": %s %" PRIu64, item->id, part->offset)};
    g_autoptr(json_t) answer = NULL;
    TRY(client_insist(sending->client, &request, &answer, error));
    json_t *source = json_object_get(answer, "inputSource");
    if (!source)
        return error_set(error, STATUS_IO, "%s does not take uploads", client_url(sending->client));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sending->lock);
    if (member_long(source, "size") >= member_long(item->source, "size")) {
        json_decref(item->source);
        item->source = json_incref(source);
    }
    for (Item *small = item; small < item + part->small_count; small++)
        point_into(small, source);
    sending->sent_bytes += part->bytes.size;
    double fraction = sending->total_bytes ? (double)sending->sent_bytes / (double)sending->total_bytes : -1;
    if (sending->end_bytes == WHOLE_FILES)
        progress_show("Uploading", fraction, spell_size(&arena, (int64_t)sending->sent_bytes));
    return STATUS_OK;
}

static void *send_parts(void *context) {
    Sending *sending = context;
    Part part = {0};
    Error error;
    Status status;
    while ((status = take_part(sending, &part, &error)) == STATUS_OK && part.item &&
           (status = send_part(sending, &part, &error)) == STATUS_OK)
        ;
    buffer_clear(&part.bytes);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sending->lock);
    if (status != STATUS_OK && sending->failure.status == STATUS_OK)
        sending->failure = error;
    return NULL;
}

Status sending_run(Sending *sending, uint64_t end_bytes, Error *error) {
    sending->end_bytes = end_bytes;
    sending->is_partial = false;
    sending->current = sending->total_bytes = sending->sent_bytes = 0;
    for (size_t i = 0; i < sending->count; i++)
        sending->total_bytes += sending->items[i].size_bytes;
    /* A pipe is read on this thread, which is where a signal ends the wait. */
    size_t helper_count = sending->total_bytes > HTTP_PART_BYTES || sending->count > 1 ? SENDER_COUNT - 1 : 0;
    GThread *helpers[SENDER_COUNT];
    for (size_t i = 0; i < helper_count; i++)
        helpers[i] = g_thread_new("upload", send_parts, sending);
    send_parts(sending);
    for (size_t i = 0; i < helper_count; i++)
        g_thread_join(helpers[i]);
    progress_clear();
    *error = sending->failure;
    return error->status;
}

json_t *sending_source(const Sending *sending, bool by_path) {
    g_autoptr(json_t) sources = json_array();
    json_t *files = NULL;
    for (const Item *item = sending->items; item < sending->items + sending->count; item++) {
        if (!by_path || !item->id) {
            json_t *source = json_copy(item->source);
            if (by_path)
                json_object_del(source, "properties");
            json_array_append_new(sources, source);
            continue;
        }
        if (!files)
            json_array_append_new(sources,
                                  json_pack("{s:s, s:o}", "type", "local", "files", files = json_array()));
        g_autofree char *absolute = g_canonicalize_filename(item->path, NULL);
        g_autofree char *valid = g_utf8_make_valid(absolute, -1);
        json_array_append_new(files, json_string(valid));
    }
    return json_array_size(sources) == 1 ? json_incref(json_array_get(sources, 0))
                                         : json_pack("{s:s, s:O}", "type", "combining", "delegates", sources);
}
