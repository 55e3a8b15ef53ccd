#include "overlord/tasks/allowance.h"

#include <inttypes.h>

/* What a worker holds before it reads a row, and the least with which it can load. */
enum { PROGRAM_BYTES = 20 << 20, LEAST_MEMORY_BYTES = 8 << 20 };

char *scratch_root(const Settings *settings) { return g_build_filename(settings->dir, "scratch", NULL); }

char *scratch_folder(const Settings *settings, Attempt attempt) {
    g_autofree char *root = scratch_root(settings);
    return g_strdup_printf("%s/%" PRIu64 "-%" PRIu32, root, attempt.ticket, attempt.number);
}

Access access_of_settings(const Settings *settings, const char *own_servers, const User *user) {
    return (Access){.folders = settings->allow_local,
                    .hosts = settings->allow_hosts,
                    .deep_storage = settings->deep_storage,
                    .own_folder = settings->dir,
                    .redis = settings->redis,
                    .private_paths = settings->private_paths,
                    .own_servers = own_servers,
                    .user = user};
}

LoadResources resources_of_settings(const Settings *settings, const char *scratch) {
    /* An eighth is for freed blocks that are kept for reuse. */
    int64_t memory_bytes = (settings->memory_bytes / settings->task_slots - PROGRAM_BYTES) / 8 * 7;
    return (LoadResources){scratch, (size_t)MAX(memory_bytes, LEAST_MEMORY_BYTES), (size_t)settings->threads};
}
