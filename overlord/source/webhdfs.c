#include "overlord/source/webhdfs.h"

#include "overlord/source/glob.h"
#include "overlord/source/hosts.h"
#include "overlord/source/http.h"

enum { DEFAULT_PORT = 9870, DEEPEST_FOLDER = 100 };

typedef struct {
    Listing *listing;
    const char *server; /* hdfs://HOST:PORT, for messages */
    const char *api;    /* http://HOST:PORT/webhdfs/v1 */
    const char *user;   /* "", or a parameter */
    const char *path;
    bool lacks_pages; /* as an older Hadoop does */
    bool has_match;
} Hdfs;

bool webhdfs_is_url(const char *path) {
    return g_str_has_prefix(path, "hdfs://") || g_str_has_prefix(path, "webhdfs://") ||
           g_str_has_prefix(path, "swebhdfs://");
}

static Status parse_url(Access access, const char *text, Arena *arena, Hdfs *out, Error *error) {
    const char *authority = strstr(text, "://") + 3;
    out->path = authority + strcspn(authority, "/");
    g_autoptr(GUri) url = g_uri_parse(arena_string(arena, (Text){text, (size_t)(out->path - text)}), 0, NULL);
    if (!url || !g_uri_get_host(url) || !*g_uri_get_host(url))
        return error_set(error, STATUS_INVALID, "expected hdfs://NAMENODE[:PORT]/PATH");
    int port = g_uri_get_port(url);
    if (port < 0 || (*text == 'h' && (port == 8020 || port == 9000 || port == 9820)))
        port = DEFAULT_PORT + (*text == 's');
    g_autoptr(GUri) api = g_uri_build(0, *text == 's' ? "https" : "http", NULL, g_uri_get_host(url), port,
                                      "/webhdfs/v1", NULL, NULL);
    g_autofree char *api_text = g_uri_to_string(api);
    g_autofree char *server = g_uri_to_string_partial(url, G_URI_HIDE_USERINFO);
    g_autofree char *user =
        g_uri_get_userinfo(url) ? g_uri_escape_string(g_uri_get_userinfo(url), NULL, false) : NULL;
    out->api = arena_string(arena, text_of(api_text));
    out->server = arena_string(arena, text_of(server));
    out->user = user ? arena_printf(arena, "&user.name=%s", user) : "";
    return host_check(access, api, error);
}

Status webhdfs_check(Access access, const char *url, Error *error) {
    g_auto(Arena) arena = {0};
    return parse_url(access, url, &arena, &(Hdfs){0}, error);
}

static WebFile request_for(const Hdfs *hdfs, const char *path, const char *operation) {
    Arena *arena = hdfs->listing->arena;
    g_autofree char *escaped = g_uri_escape_string(*path ? path : "/", "/", false);
    return (WebFile){hdfs->listing->access,
                     arena_printf(arena, "%s%s?op=%s%s", hdfs->api, escaped, operation, hdfs->user),
                     arena_printf(arena, "%s%s", hdfs->server, path)};
}

static Status refuse_listing(const Hdfs *hdfs, const char *path, Error *error) {
    return error_set(error, STATUS_INVALID, "the listing of %s%s is not one of WebHDFS", hdfs->server, path);
}

/* The entries of `path` that sort after `after`, as many as the name node gives at once. */
static Status fetch_page(Hdfs *hdfs, const char *path, const char *after, json_t **entries, bool *has_more,
                         Error *error) {
    g_autofree char *escaped = g_uri_escape_string(after, NULL, false);
    g_autofree char *paged = g_strconcat("LISTSTATUS_BATCH", *after ? "&startAfter=" : "", escaped, NULL);
    WebFile request = request_for(hdfs, path, hdfs->lacks_pages ? "LISTSTATUS" : paged);
    g_auto(Buffer) body = {0};
    long code;
    Status status = web_file_get(&request, &body, &code, error);
    if (code == 400 && !hdfs->lacks_pages && !*after) {
        hdfs->lacks_pages = true;
        return fetch_page(hdfs, path, after, entries, has_more, error);
    }
    TRY(status);
    g_autoptr(json_t) reply = body.size ? json_loadb((const char *)body.data, body.size, 0, NULL) : NULL;
    json_t *page = reply;
    json_int_t remaining = 0;
    if (!hdfs->lacks_pages && json_unpack(reply, "{s:{s:o, s:I}}", "DirectoryListing", "partialListing",
                                          &page, "remainingEntries", &remaining) != 0)
        return refuse_listing(hdfs, path, error);
    *entries = json_incref(json_object_get(json_object_get(page, "FileStatuses"), "FileStatus"));
    *has_more = remaining > 0;
    return json_is_array(*entries) ? STATUS_OK : refuse_listing(hdfs, path, error);
}

/* A place in the search. */
typedef struct {
    const char *path;
    char **parts;      /* the rest of the pattern */
    const char *below; /* NULL while the spec has named every part of `path` */
    int depth;
} Place;

static Status search(Hdfs *hdfs, Place place, Error *error);

/* A file lists itself, without a name. */
static Status add_entry(Hdfs *hdfs, Place place, const char *name, const char *type, uint64_t size_bytes,
                        Error *error) {
    Arena *arena = hdfs->listing->arena;
    if (*name) {
        place.path = arena_printf(arena, "%s/%s", place.path, name);
        place.below = arena_printf(arena, "%s/%s", place.below ? place.below : "", name);
    }
    hdfs->has_match |= !*place.parts;
    if (++place.depth > DEEPEST_FOLDER)
        return error_set(error, STATUS_LIMIT, "the folders of %s are nested deeper than the limit of %d",
                         hdfs->server, DEEPEST_FOLDER);
    if (strcmp(type, "DIRECTORY") == 0)
        return search(hdfs, place, error);
    if (strcmp(type, "FILE") != 0)
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not follow the link %s%s", hdfs->server,
                         place.path);
    if (*place.parts)
        return STATUS_OK;
    return listing_add(hdfs->listing,
                       web_file_input(request_for(hdfs, place.path, "OPEN"), size_bytes, arena), place.below,
                       error);
}

static Status search(Hdfs *hdfs, Place place, Error *error) {
    Arena *arena = hdfs->listing->arena;
    for (; *place.parts && !strpbrk(*place.parts, GLOB_WILDCARDS) && !place.below; place.parts++)
        place.path = arena_printf(arena, "%s/%s", place.path, *place.parts);
    const GRegex *glob = NULL;
    if (*place.parts)
        TRY(glob_compile(*place.parts++, arena, &glob, error));
    const char *after = "";
    for (bool has_more = true; has_more;) {
        g_autoptr(json_t) entries = NULL;
        TRY(fetch_page(hdfs, place.path, after, &entries, &has_more, error));
        const char *name = after, *type;
        for (size_t i = 0; i < json_array_size(entries); i++) {
            json_int_t size_bytes;
            if (json_unpack(json_array_get(entries, i), "{s:s, s:s, s:I}", "pathSuffix", &name, "type", &type,
                            "length", &size_bytes) != 0)
                return refuse_listing(hdfs, place.path, error);
            if (!glob || glob_matches(glob, name))
                TRY(add_entry(hdfs, place, name, type, (uint64_t)size_bytes, error));
        }
        if (has_more && strcmp(name, after) <= 0)
            return refuse_listing(hdfs, place.path, error);
        after = arena_string(arena, text_of(name));
    }
    return STATUS_OK;
}

Status webhdfs_list_pattern(const char *url, Listing *listing, Error *error) {
    Hdfs hdfs = {listing};
    TRY(parse_url(listing->access, url, listing->arena, &hdfs, error));
    g_auto(GStrv) pieces = g_strsplit(hdfs.path, "/", -1);
    g_autofree char **parts = g_new0(char *, g_strv_length(pieces) + 1);
    for (size_t i = 0, count = 0; pieces[i]; i++)
        if (*pieces[i])
            parts[count++] = pieces[i];
    TRY(search(&hdfs, (Place){"", parts}, error));
    if (!hdfs.has_match && strpbrk(hdfs.path, GLOB_WILDCARDS))
        return error_set(error, STATUS_NOT_FOUND, "nothing matches %s%.500s", hdfs.server, hdfs.path);
    return STATUS_OK;
}
