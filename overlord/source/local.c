#include "overlord/source/local.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "overlord/source/glob.h"

/* Follows the links in as much of the path as exists. */
static char *resolve(const char *path) {
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *folder = g_path_get_dirname(path);

    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = strcmp(folder, path) == 0 ? g_strdup("/") : resolve(folder);
    return g_canonicalize_filename(name, real_folder);
}

static Status refuse(const char *path, Error *error) {
    error_format(error, STATUS_INVALID, "%.500s is not in a folder that tasks may read", path);
    error_hint(error, "Start the overlord with --allow-local FOLDER.");
    return STATUS_INVALID;
}

static bool lies_in(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* The real paths of the folders that a task may read, and of those that hold every datasource, other users'
 * specs, the catalog and secrets. The latter stay closed unless they, or folders within them, are allowed by
 * name. */
typedef struct {
    GPtrArray *allowed, *closed;
} Folders;

static void folders_clear(Folders *folders) {
    g_ptr_array_unref(folders->allowed);
    g_ptr_array_unref(folders->closed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folders, folders_clear)

static Folders folders_of(Access access) {
    Folders folders = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    for (char *const *folder = access.folders; folder && *folder; folder++)
        g_ptr_array_add(folders.allowed, resolve(*folder));
    const char *deep = access.deep_storage;
    g_autofree char *deep_folder =
        deep && strstr(deep, "://") ? g_filename_from_uri(deep, NULL, NULL) : g_strdup(deep);
    g_autoptr(GUri) redis = access.redis ? g_uri_parse(access.redis, G_URI_FLAGS_HAS_PASSWORD, NULL) : NULL;
    bool is_local = redis && g_str_equal(g_uri_get_scheme(redis), "unix");
    g_autofree char *redis_folder = is_local ? g_path_get_dirname(g_uri_get_path(redis)) : NULL;
    const char *own[] = {deep_folder, redis_folder, access.own_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (own[i])
            g_ptr_array_add(folders.closed, resolve(own[i]));
    g_auto(GStrv) private_paths = g_strsplit(access.private_paths ? access.private_paths : "", "\n", -1);
    for (char **path = private_paths; *path; path++)
        if (**path)
            g_ptr_array_add(folders.closed, resolve(*path));
    return folders;
}

typedef enum { PLACE_OUTSIDE, PLACE_CLOSED, PLACE_ALLOWED } Place;

static Place place_of(const Folders *folders, const char *real) {
    Place best = PLACE_OUTSIDE;
    for (guint i = 0; i < folders->allowed->len; i++) {
        const char *allowed = folders->allowed->pdata[i];
        Place place = lies_in(real, allowed) ? PLACE_ALLOWED : PLACE_OUTSIDE;
        for (guint j = 0; j < folders->closed->len; j++)
            if (lies_in(real, folders->closed->pdata[j]) && !lies_in(allowed, folders->closed->pdata[j]))
                place = MIN(place, PLACE_CLOSED);
        best = MAX(best, place);
    }
    return best;
}

static Status resolve_allowed(const Folders *folders, const char *path, char **out, Error *error) {
    if (strlen(path) >= PATH_MAX)
        return error_set(error, STATUS_INVALID, "the path %.100s... is too long", path);
    *out = resolve(path);
    Place place = place_of(folders, *out);
    if (place == PLACE_CLOSED)
        return error_set(error, STATUS_INVALID, "%.500s is among the cluster's own files", path);
    return place == PLACE_ALLOWED ? STATUS_OK : refuse(path, error);
}

Status local_check(Access access, const char *path, Error *error) {
    g_autofree char *real = NULL;
    g_auto(Folders) folders = folders_of(access);
    return resolve_allowed(&folders, path, &real, error);
}

static Status open_local(const Input *input, const char *scratch_folder G_GNUC_UNUSED, Arena *arena,
                         InputFile **out, Error *error) {
    Descriptor descriptor;
    uint64_t size_bytes;
    TRY(file_open(input->locator, &descriptor, &size_bytes, error));
    *out = input_file_of_descriptor(arena, input->name, descriptor, size_bytes);
    /* The path had no link in it when it was checked, which may be long ago. */
    g_autofree char *opened = g_file_read_link(arena_printf(arena, "/proc/self/fd/%d", descriptor), NULL);
    if (g_strcmp0(opened, input->locator) != 0)
        return error_set(error, STATUS_IO, "%s was moved or became a link after it was listed", input->name);
    return STATUS_OK;
}

typedef struct {
    Listing *listing;
    const Folders *folders;
    GHashTable *seen;   /* real paths, so that a file is loaded once and a loop of links ends */
    const char *filter; /* for the names of files found in folders; NULL for any */
} Walk;

static Status add_path(Walk *walk, const char *path, const char *relative_path, Error *error);

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static Status add_entry(Walk *walk, const char *folder, const char *relative_folder, const char *name,
                        Error *error) {
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return STATUS_OK;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (walk->filter && !g_pattern_match_simple(walk->filter, name) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return STATUS_OK;
    g_autofree char *relative_path = g_build_filename(relative_folder ? relative_folder : "", name, NULL);
    return add_path(walk, path, relative_path, error);
}

static Status add_folder(Walk *walk, const char *path, const char *relative_path, Error *error) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, by_name);
    if (count < 0)
        return error_errno(error, "cannot list %s", path);
    Status status = STATUS_OK;
    for (int i = 0; i < count; i++) {
        if (status == STATUS_OK)
            status = add_entry(walk, path, relative_path, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static int64_t modified_ns(const struct stat *file) {
    return (int64_t)((uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec);
}

static Status check_local(const Input *input, Error *error) {
    struct stat file;
    if (stat(input->locator, &file) != 0)
        return error_errno(error, "cannot read %s", input->name);
    if ((uint64_t)file.st_size != input->size_bytes || modified_ns(&file) != input->modified_ns)
        return error_set(error, STATUS_IO, "%s was changed while it was being read", input->name);
    return STATUS_OK;
}

static Status add_path(Walk *walk, const char *path, const char *relative_path, Error *error) {
    g_autofree char *real = NULL;
    Status status = resolve_allowed(walk->folders, path, &real, error);
    if (status != STATUS_OK && relative_path && real && place_of(walk->folders, real) == PLACE_CLOSED) {
        g_autofree char *name = g_utf8_make_valid(path, -1);
        Listing *listing = walk->listing;
        arena_append(listing->arena, listing->skipped, listing->skipped_count,
                     (SkippedFile){arena_string(listing->arena, text_of(name)), "it is the cluster's own"});
        return STATUS_OK;
    }
    TRY(status);
    struct stat file;
    if (stat(real, &file) != 0)
        return error_errno(error, "cannot read %s", path);
    Arena *arena = walk->listing->arena;
    char *kept = arena_string(arena, text_of(real));
    if (!g_hash_table_add(walk->seen, kept))
        return STATUS_OK;
    if (S_ISDIR(file.st_mode))
        return add_folder(walk, path, relative_path, error);
    if (!S_ISREG(file.st_mode))
        return error_set(error, STATUS_INVALID, "%s is neither a regular file nor a folder", path);
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    Input input = {.name = arena_string(arena, text_of(shown)),
                   .size_bytes = (uint64_t)file.st_size,
                   .open = open_local,
                   .locator = kept,
                   .identity = kept,
                   .modified_ns = modified_ns(&file),
                   .check_unchanged = check_local};
    return listing_add(walk->listing, input, relative_path, error);
}

/* What glob(3) is searching for on this thread. Its callbacks have no context. */
static _Thread_local struct {
    const Folders *folders;
    bool left_them;
} search;

/* Otherwise a pattern that leaves by ".." and comes back would show the names that it passed. */
static void *open_if_allowed(const char *path) {
    g_autofree char *real = resolve(path);
    Place place = place_of(search.folders, real);
    search.left_them |= place == PLACE_OUTSIDE;
    errno = ENOENT;
    return place == PLACE_ALLOWED ? opendir(real) : NULL;
}

static struct dirent *read_folder(void *folder) { return readdir(folder); }
static void close_folder(void *folder) { closedir(folder); }

Status local_list_pattern(const char *pattern, Listing *listing, Error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Folders) folders = folders_of(listing->access);
    Walk walk = {listing, &folders, seen, NULL};
    /* What follows the folder of the first wildcard counts as found by listing. */
    const char *slash = memrchr(pattern, '/', strcspn(pattern, GLOB_WILDCARDS));
    size_t fixed_size = slash ? (size_t)(slash - pattern) + 1 : 0;
    glob_t matches = {.gl_opendir = open_if_allowed,
                      .gl_readdir = read_folder,
                      .gl_closedir = close_folder,
                      .gl_stat = stat,
                      .gl_lstat = lstat};
    search.folders = &folders;
    search.left_them = false;
    int failed = glob(pattern, GLOB_BRACE | GLOB_NOCHECK | GLOB_ALTDIRFUNC, NULL, &matches);
    search.folders = NULL;
    if (failed)
        return error_errno(error, "cannot list %s", pattern);
    Status status = search.left_them ? refuse(pattern, error) : STATUS_OK;
    for (size_t i = 0; i < matches.gl_pathc && status == STATUS_OK; i++) {
        const char *path = matches.gl_pathv[i];
        g_autofree char *real = NULL;
        if (resolve_allowed(&folders, path, &real, error) != STATUS_OK) /* not even its name may show */
            status = refuse(pattern, error);
        else
            status = add_path(
                &walk, path, strcmp(path, pattern) == 0 ? NULL : path + MIN(fixed_size, strlen(path)), error);
    }
    globfree(&matches);
    return status;
}

typedef struct {
    const char *folder, *filter;
    Names files;
} Local;

static Status parse_local(SpecParser *parser, const Field *source, const void **options, Error *error) {
    Local *local = arena_new(parser->arena, Local);
    TRY(field_optional_string(source, "baseDir", &local->folder, error));
    TRY(field_optional_string(source, "filter", &local->filter, error));
    TRY(spec_names(parser, source, "files", &local->files, error));
    if (!local->folder && local->files.count == 0)
        return field_error(source, error, STATUS_INVALID, "missing baseDir or files");
    if (local->folder && local_check(parser->access, local->folder, error) != STATUS_OK)
        return field_locate(source, error);
    for (size_t i = 0; i < local->files.count; i++)
        if (local_check(parser->access, local->files.items[i], error) != STATUS_OK)
            return field_locate(source, error);
    *options = local;
    return STATUS_OK;
}

static Status list_local(const void *options, Listing *listing, Error *error) {
    const Local *local = options;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Folders) folders = folders_of(listing->access);
    Walk walk = {listing, &folders, seen, local->filter};
    for (size_t i = 0; i < local->files.count; i++)
        TRY(add_path(&walk, local->files.items[i], NULL, error));
    return local->folder ? add_path(&walk, local->folder, NULL, error) : STATUS_OK;
}

static const Key keys[] = {{"type"}, {"baseDir"}, {"filter"}, {"files"}, {"systemFields", KEY_REFUSED}, {0}};

const SourceType local_source = {"local", keys, parse_local, list_local};
