#include "overlord/source/s3.h"

#include "overlord/source/glob.h"
#include "overlord/source/own_servers.h"

typedef struct {
    const char *bucket, *key;
    enum { OBJECT, PREFIX, PATTERN } kind;
} Location;

typedef struct {
    S3Options options;
    bool has_own_keys; /* or none at all; otherwise they are the cluster's */
    const GRegex *glob;
    Location *locations;
    size_t location_count;
} S3Source;

bool s3_is_url(const char *path) {
    return g_str_has_prefix(path, "s3://") || g_str_has_prefix(path, "s3a://") ||
           g_str_has_prefix(path, "s3n://");
}

static Status parse_url(const char *url, Arena *arena, Location *out, Error *error) {
    const char *bucket = s3_is_url(url) ? strstr(url, "://") + 3 : "";
    size_t size = strcspn(bucket, "/");
    if (size == 0 || strcspn(bucket, ":@") < size)
        return error_set(error, STATUS_INVALID, "expected s3://BUCKET/KEY, without a user or a port");
    out->bucket = arena_string(arena, (Text){bucket, size});
    out->key = bucket + size + (bucket[size] == '/');
    return STATUS_OK;
}

Status s3_check(const char *url, Error *error) {
    g_auto(Arena) arena = {0};
    return parse_url(url, &arena, &(Location){0}, error);
}

typedef struct {
    InputFile file;
    Store *store;
    const char *key;
} S3File;

static Status read_object(InputFile *file, uint64_t offset, size_t size_bytes, void *out, Error *error) {
    const S3File *object = (S3File *)file;
    return size_bytes ? store_get_range(object->store, object->key, offset, size_bytes, out, error)
                      : STATUS_OK;
}

static Status open_object(const Input *input, const char *scratch_folder G_GNUC_UNUSED, Arena *arena,
                          InputFile **out, Error *error) {
    S3File *object = arena_copy(arena, input->locator, sizeof *object);
    *out = &object->file;
    /* The first read fixes the version. It may be a later one than was listed, so the size comes after it. */
    TRY(read_object(*out, 0, MIN(input->size_bytes, 1), &(uint8_t){0}, error));
    return store_size(object->store, object->key, &object->file.size_bytes, error);
}

/* The store compares the version of each range with that of the first. */
static Status check_object(const Input *input, Error *error) {
    S3File object = *(const S3File *)input->locator;
    return read_object(&object.file, 0, 1, &(uint8_t){0}, error);
}

typedef struct {
    const S3Source *source;
    Listing *listing;
    Location location;
    const GRegex *pattern;
    size_t prefix_size;
    Store *store;
    GHashTable *seen;
} Search;

/* Servers differ in whether they resolve "..", and in whether they take a backslash for a slash. */
static bool may_lie_below(const char *path, const char *prefix) {
    g_autofree char *slashed = g_strdelimit(g_strdup(path), "\\", '/');
    const char *spellings[] = {path, slashed};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *resolved = g_canonicalize_filename(spellings[i], NULL);
        if (g_str_has_prefix(spellings[i], prefix) || g_str_has_prefix(resolved, prefix))
            return true;
    }
    return false;
}

static Status check_not_deep_storage(const Search *search, const char *key, Error *error) {
    Location deep;
    const char *location = search->listing->access.deep_storage;
    if (search->source->has_own_keys || !location || !s3_is_url(location))
        return STATUS_OK;
    g_auto(Arena) arena = {0};
    TRY(parse_url(location, &arena, &deep, error));
    g_autofree char *root =
        g_canonicalize_filename(arena_printf(&arena, "/%s/%s", deep.bucket, deep.key), NULL);
    /* As part of a host's name, a bucket's has no case. */
    const char *bucket = search->location.bucket;
    const char *path =
        arena_printf(&arena, "/%s/%s", g_ascii_strcasecmp(bucket, deep.bucket) ? bucket : deep.bucket, key);
    if (!may_lie_below(path, arena_printf(&arena, "%s/", root)))
        return STATUS_OK;
    /* A key that was found by listing is not the user's to see. */
    error_format(error, STATUS_INVALID, "s3://%s/%.500s reaches into the cluster's deep storage", bucket,
                 search->location.key);
    return error_hint(error, "To read a datasource, use the druid input source.");
}

static Status add_object(Search *search, const char *key, uint64_t size_bytes, const char *relative_path,
                         Error *error) {
    if (search->source->glob && !glob_matches(search->source->glob, key))
        return STATUS_OK;
    TRY(check_not_deep_storage(search, key, error));
    Arena *arena = search->listing->arena;
    g_autofree char *shown = g_utf8_make_valid(key, -1);
    char *name = arena_printf(arena, "s3://%s/%s", search->location.bucket, shown);
    if (!g_hash_table_add(search->seen, name))
        return STATUS_OK;
    S3File *object = arena_new(arena, S3File);
    *object = (S3File){{name, size_bytes, read_object}, search->store, arena_string(arena, text_of(key))};
    return listing_add(
        search->listing,
        (Input){name, size_bytes, .open = open_object, .locator = object, .check_unchanged = check_object},
        relative_path, error);
}

static bool names_key_or_folder(const GRegex *pattern, const char *key) {
    g_autofree char *path = g_strdup(key);
    for (char *slash; !glob_matches(pattern, path); *slash = '\0')
        if (!(slash = strrchr(path, '/')))
            return false;
    return true;
}

static Status visit_object(void *context, const StoreEntry *entry, Error *error) {
    Search *search = context;
    if (g_str_has_suffix(entry->key, "/") ||
        (search->pattern && !names_key_or_folder(search->pattern, entry->key)))
        return STATUS_OK;
    const char *slash = g_strrstr_len(entry->key, (gssize)search->prefix_size, "/");
    const char *below = entry->key[search->prefix_size] == '/' ? entry->key + search->prefix_size : slash;
    bool named = strcmp(entry->key, search->location.key) == 0;
    return add_object(search, entry->key, entry->size_bytes,
                      named   ? NULL
                      : below ? below + 1
                              : entry->key,
                      error);
}

static Status search_location(Search *search, Error *error) {
    Arena *arena = search->listing->arena;
    const char *key = search->location.key;
    if (search->location.kind == OBJECT) {
        uint64_t size_bytes;
        TRY(check_not_deep_storage(search, key, error));
        TRY(store_size(search->store, key, &size_bytes, error));
        return add_object(search, key, size_bytes, NULL, error);
    }
    search->prefix_size = search->location.kind == PATTERN ? strcspn(key, GLOB_WILDCARDS) : strlen(key);
    const char *prefix = arena_string(arena, (Text){key, search->prefix_size});
    if (search->location.kind == PATTERN && *key)
        TRY(glob_compile(arena_string(arena, (Text){key, strlen(key) - g_str_has_suffix(key, "/")}), arena,
                         &search->pattern, error));
    size_t earlier_count = g_hash_table_size(search->seen);
    TRY(store_list(search->store, prefix, NULL, visit_object, search, error));
    if (search->location.kind == PATTERN && g_hash_table_size(search->seen) == earlier_count)
        return error_set(error, STATUS_NOT_FOUND, "nothing matches s3://%s/%.500s", search->location.bucket,
                         key);
    return STATUS_OK;
}

static Status list_s3(const void *options, Listing *listing, Error *error) {
    const S3Source *source = options;
    S3Options connection = source->options;
    connection.waiter = listing->access.client;
    if (source->has_own_keys && connection.endpoint)
        TRY(own_servers_find(listing->access, listing->catalog, listing->arena, &connection.fence, error));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) stores = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < source->location_count; i++) {
        Location location = source->locations[i];
        Search search = {source, listing, location, .store = g_hash_table_lookup(stores, location.bucket),
                         .seen = seen};
        if (!search.store) {
            TRY(store_open_s3(&connection, location.bucket, &search.store, error));
            arena_defer(listing->arena, (GDestroyNotify)store_destroy, search.store);
            g_hash_table_insert(stores, (void *)location.bucket, search.store);
        }
        TRY(search_location(&search, error));
    }
    return STATUS_OK;
}

Status s3_list_pattern(const char *url, Listing *listing, Error *error) {
    Location location = {.kind = PATTERN};
    TRY(parse_url(url, listing->arena, &location, error));
    return list_s3(&(S3Source){s3_options_from_environment(), .locations = &location, .location_count = 1},
                   listing, error);
}

static Status parse_locations(SpecParser *parser, const Field *field, S3Source *source, Error *error) {
    static const char *const keys[] = {
        [OBJECT] = "uris", [PREFIX] = "prefixes", [PATTERN] = "patterns", "objects"};
    static const Key object_keys[] = {{"bucket"}, {"path"}, {0}};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        Field list;
        size_t count;
        TRY(field_optional_array(field, keys[k], &list, &count, error));
        for (size_t i = 0; i < count; i++) {
            Field item = field_item(&list, i);
            Location location = {.kind = k <= PATTERN ? k : OBJECT};
            if (strcmp(keys[k], "objects") == 0) {
                TRY(keys_check(parser, &item, object_keys, error));
                TRY(field_required_string(&item, "bucket", &location.bucket, error));
                TRY(field_required_string(&item, "path", &location.key, error));
                location.key += *location.key == '/';
            } else {
                const char *url;
                TRY(field_as_string(&item, &url, error));
                if (parse_url(url, parser->arena, &location, error) != STATUS_OK)
                    return field_locate(&item, error);
                /* As in Druid it is a URI, but a % that is no escape stands for itself. */
                g_autofree char *key = k == PATTERN ? NULL : g_uri_unescape_string(location.key, NULL);
                location.key = key ? arena_string(parser->arena, text_of(key)) : location.key;
            }
            arena_append(parser->arena, source->locations, source->location_count, location);
        }
    }
    return source->location_count
               ? STATUS_OK
               : field_error(field, error, STATUS_INVALID, "missing uris, prefixes or objects");
}

static Status parse_keys(SpecParser *parser, const Field *properties, S3Options *out, Error *error) {
    static const Key keys[] = {
        {"accessKeyId"},
        {"secretAccessKey"},
        {"sessionToken"},
        {"s3AccessKey"},
        {"s3SecretKey"},
        {"assumeRoleArn", KEY_REFUSED},
        {"assumeRoleExternalId", KEY_REFUSED},
        {0},
    };
    TRY(keys_check(parser, properties, keys, error));
    TRY(spec_secret(properties, "s3AccessKey", &out->access_key, error));
    TRY(spec_secret(properties, "accessKeyId", &out->access_key, error));
    TRY(spec_secret(properties, "s3SecretKey", &out->secret_key, error));
    TRY(spec_secret(properties, "secretAccessKey", &out->secret_key, error));
    TRY(spec_secret(properties, "sessionToken", &out->session_token, error));
    if (!out->access_key != !out->secret_key)
        return field_error(properties, error, STATUS_INVALID,
                           "an access key and a secret key must come together");
    return STATUS_OK;
}

static Status parse_connection(SpecParser *parser, const Field *field, S3Source *source, Error *error) {
    static const Key endpoint_keys[] = {{"url"}, {"signingRegion"}, {0}};
    static const Key client_keys[] = {
        {"protocol"},
        {"enablePathStyleAccess"},
        {"disableChunkedEncoding", KEY_NO_EFFECT},
        {"forceGlobalBucketAccessEnabled", KEY_NO_EFFECT},
        {"crossRegionAccessEnabled", KEY_NO_EFFECT},
        {"connectionTimeout", KEY_NO_EFFECT},
        {"socketTimeout", KEY_NO_EFFECT},
        {"maxConnections", KEY_NO_EFFECT},
        {0},
    };
    Field properties = field_child(field, "properties"), endpoint = field_child(field, "endpointConfig"),
          client = field_child(field, "clientConfig");
    TRY(keys_check(parser, &endpoint, endpoint_keys, error));
    TRY(keys_check(parser, &client, client_keys, error));
    S3Options given = {0}, *options = &source->options;
    const char *protocol = "https";
    bool in_path = false;
    TRY(parse_keys(parser, &properties, &given, error));
    TRY(field_optional_string(&endpoint, "url", &given.endpoint, error));
    TRY(field_optional_string(&client, "protocol", &protocol, error));
    TRY(field_optional_bool(&client, "enablePathStyleAccess", &in_path, error));

    /* The cluster's keys go only to the cluster's endpoint. */
    *options = s3_options_from_environment();
    source->has_own_keys = given.endpoint || given.access_key;
    if (source->has_own_keys) {
        options->access_key = given.access_key;
        options->secret_key = given.secret_key;
        options->session_token = given.session_token;
    }
    if (given.endpoint)
        options->endpoint = strstr(given.endpoint, "://")
                                ? given.endpoint
                                : arena_printf(parser->arena, "%s://%s", protocol, given.endpoint);
    if (field_has(&client, "enablePathStyleAccess") && source->has_own_keys)
        options->addressing = in_path ? S3_ADDRESS_PATH : S3_ADDRESS_HOST;
    TRY(field_optional_string(&endpoint, "signingRegion", &options->region, error));
    /* Without an endpoint, the region is part of the host's name. */
    if (options->region &&
        options->region[strspn(options->region, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")])
        return field_error(&endpoint, error, STATUS_INVALID, "the signingRegion is not valid");
    return STATUS_OK;
}

static Status parse_s3(SpecParser *parser, const Field *field, const void **options, Error *error) {
    S3Source *source = arena_new(parser->arena, S3Source);
    *options = source;
    TRY(parse_locations(parser, field, source, error));
    TRY(parse_connection(parser, field, source, error));
    const char *glob = NULL;
    TRY(field_optional_string(field, "objectGlob", &glob, error));
    return !glob || glob_compile(glob, parser->arena, &source->glob, error) == STATUS_OK
               ? STATUS_OK
               : field_locate(field, error);
}

static const Key s3_keys[] = {
    {"type"},
    {"uris"},
    {"prefixes"},
    {"objects"},
    {"patterns"},
    {"objectGlob"},
    {"properties"},
    {"endpointConfig"},
    {"clientConfig"},
    {"proxyConfig", KEY_REFUSED},
    {"systemFields", KEY_REFUSED},
    {0},
};

const SourceType s3_source = {"s3", s3_keys, parse_s3, list_s3};
