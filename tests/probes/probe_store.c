/* probe_store.c: one call of store.h from the command line. It exits with the call's Status.
 *
 *     probe_store LOCATION VERB [ARGUMENT]...
 *
 * RETRY_MS, if set, makes LOCATION a bucket whose requests are repeated for that long. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/storage/store.h"

static Status print_entry(void *context G_GNUC_UNUSED, const StoreEntry *entry, Error *error G_GNUC_UNUSED) {
    printf("%" PRIu64 " %" PRId64 " %s%c", entry->size_bytes, entry->modified_ms, entry->key, '\0');
    return STATUS_OK;
}

static Status run(Store *store, const char *verb, char **words, Buffer *out, Error *error) {
    if (g_str_equal(verb, "create"))
        return store_create(store, error);
    if (g_str_equal(verb, "put")) { /* each key holds its own name */
        for (; *words; words++)
            TRY(store_put_bytes(store, *words, bytes_of_text(text_of(*words)), error));
        return STATUS_OK;
    }
    if (g_str_equal(verb, "put-file"))
        return store_put_file(store, words[0], words[1], error);
    if (g_str_equal(verb, "get"))
        return store_get_bytes(store, words[0], out, error);
    if (g_str_equal(verb, "get-file"))
        return store_get_file(store, words[0], words[1], error);
    if (g_str_equal(verb, "range")) {
        size_t size = g_ascii_strtoull(words[2], NULL, 10);
        return store_get_range(store, words[0], g_ascii_strtoull(words[1], NULL, 10), size,
                               buffer_extend(out, size), error);
    }
    if (g_str_equal(verb, "size")) {
        uint64_t size;
        TRY(store_size(store, words[0], &size, error));
        printf("%" PRIu64, size);
        return STATUS_OK;
    }
    if (g_str_equal(verb, "delete"))
        return store_delete(store, words[0], error);
    g_assert(g_str_equal(verb, "list"));
    return store_list(store, words[0], words[1], print_entry, NULL, error);
}

int main(int argc, char **argv) {
    g_assert(argc >= 3);
    g_autoptr(Store) store = NULL;
    g_auto(Buffer) out = {0};
    Error error;
    const char *retry_ms = g_getenv("RETRY_MS");
    S3Options options = s3_options_from_environment();
    options.retry_ms = retry_ms ? g_ascii_strtoll(retry_ms, NULL, 10) : 0;
    Status status =
        retry_ms ? store_open_s3(&options, argv[1], &store, &error) : store_open(argv[1], &store, &error);
    if (status == STATUS_OK)
        status = run(store, argv[2], argv + 3, &out, &error);
    if (status == STATUS_OK)
        status = file_write_all(STDOUT_FILENO, buffer_bytes(&out), "the output", &error);
    if (status != STATUS_OK)
        fprintf(stderr, "%s. %s\n", error.message, error.hint);
    return status;
}
