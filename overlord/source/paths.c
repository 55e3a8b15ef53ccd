/* Hadoop's paths: the hdfs source, and the static inputSpec of index_hadoop. Each may be local, on S3 or in
 * HDFS. */
#include "overlord/source/local.h"
#include "overlord/source/s3.h"
#include "overlord/source/webhdfs.h"

static const char *local_path(const char *path) {
    return path + (g_str_has_prefix(path, "file://") ? 7 : g_str_has_prefix(path, "file:") ? 5 : 0);
}

/* A comma between braces is part of a pattern. */
static Names split_paths(const char *text, Arena *arena) {
    Names paths = {0};
    for (const char *at = text; *text; text = at += *at == ',') {
        for (int depth = 0; *at && (*at != ',' || depth > 0); at++)
            depth += (*at == '{') - (*at == '}');
        const char *path = g_strstrip(arena_string(arena, (Text){text, (size_t)(at - text)}));
        if (*path)
            arena_append(arena, paths.items, paths.count, path);
    }
    return paths;
}

static Status check_path(Access access, const char *path, Error *error) {
    if (webhdfs_is_url(path))
        return webhdfs_check(access, path, error);
    if (s3_is_url(path))
        return s3_check(path, error);
    if (strstr(local_path(path), "://"))
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not support paths that start with %.*s",
                         (int)strcspn(path, "/"), path);
    return local_check(access, local_path(path), error);
}

static Status parse_paths(SpecParser *parser, const Field *source, const void **options, Error *error) {
    Names *paths = arena_new(parser->arena, Names);
    *options = paths;
    Field field = field_child(source, "paths");
    if (json_is_string(field.json))
        *paths = split_paths(json_string_value(field.json), parser->arena);
    else
        TRY(spec_names(parser, source, "paths", paths, error));
    if (paths->count == 0)
        return field_mismatch(&field, "at least one path", error);
    for (size_t i = 0; i < paths->count; i++)
        if (check_path(parser->access, paths->items[i], error) != STATUS_OK)
            return field_locate(&field, error);
    return STATUS_OK;
}

/* Patterns may overlap. */
static void drop_repeats(Listing *listing, size_t start) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t count = listing->input_count;
    listing->input_count = start;
    for (const Input *input = listing->inputs + start; start < count; start++, input++)
        if (g_hash_table_add(seen, (void *)(input->identity ? input->identity : input->name)))
            listing->inputs[listing->input_count++] = *input;
}

static Status list_paths(const void *options, Listing *listing, Error *error) {
    const Names *paths = options;
    size_t start = listing->input_count;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        TRY(webhdfs_is_url(path) ? webhdfs_list_pattern(path, listing, error)
            : s3_is_url(path)    ? s3_list_pattern(path, listing, error)
                                 : local_list_pattern(local_path(path), listing, error));
    }
    if (listing->input_count > start)
        drop_repeats(listing, start);
    return STATUS_OK;
}

static const Key keys[] = {
    {"type"}, {"paths"}, {"inputFormat", KEY_NO_EFFECT}, {"systemFields", KEY_REFUSED}, {0},
};

const SourceType hdfs_source = {"hdfs", keys, parse_paths, list_paths};
