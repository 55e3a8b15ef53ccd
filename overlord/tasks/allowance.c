#include "overlord/tasks/allowance.h"

#include <inttypes.h>

#include "common/base/text/json_size.h"

enum {
    OVERLORD_SHARE = 8,
    LEAST_OVERLORD_BYTES = 24 << 20,
    PROGRAM_BYTES = 20 << 20, /* what a worker holds besides its load */
    LEAST_SHARE_BYTES = PROGRAM_BYTES + LEAST_LOAD_BYTES,
    STARTING_PROGRAM_BYTES = 8 << 20, /* the same, while it reads its spec */
};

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

static int64_t all_slots_bytes(const Settings *settings) {
    int64_t total = settings->memory_bytes;
    return total - MIN(MAX(total / OVERLORD_SHARE, LEAST_OVERLORD_BYTES), total / 2);
}

static int64_t share_bytes(const Settings *settings) {
    return MAX(all_slots_bytes(settings) / slot_count_of(settings), LEAST_SHARE_BYTES);
}

int64_t slot_count_of(const Settings *settings) {
    return CLAMP(all_slots_bytes(settings) / LEAST_SHARE_BYTES, 1, settings->task_slots);
}

/* An eighth of any memory is outside the budgets, and holds freed blocks. */
static int64_t counted(int64_t size_bytes) { return size_bytes / 8 * 7; }

size_t slot_budget_bytes(const Settings *settings) {
    return (size_t)counted(MIN(share_bytes(settings), all_slots_bytes(settings)));
}

LoadResources resources_of_settings(const Settings *settings, const char *scratch) {
    int64_t memory_bytes = counted(share_bytes(settings) - PROGRAM_BYTES);
    return (LoadResources){scratch, (size_t)MAX(memory_bytes, LEAST_LOAD_BYTES), (size_t)settings->threads};
}

size_t spec_held_bytes(Bytes text) { return text.size + json_parsed_size_bytes(text); }

Status spec_check_fits(const Settings *settings, Bytes text, Error *error) {
    size_t limit_bytes = (size_t)counted(share_bytes(settings) - STARTING_PROGRAM_BYTES);
    if (spec_held_bytes(text) <= limit_bytes)
        return STATUS_OK;
    error_format(error, STATUS_LIMIT,
                 "the spec needs more than the limit of %zu MiB that the overlord's memory setting leaves "
                 "for that of one task",
                 limit_bytes >> 20);
    return error_hint(error, "Upload its rows as a file, raise --memory, or lower --task-slots.");
}
