#include "overlord/api/preview.h"

#include "common/base/file.h"
#include "overlord/tasks/allowance.h"

enum { MOST_PREVIEWS = 4, WAIT_MS = 5000 };

static Status run_in_share(Preview preview, const Overlord *overlord, HttpRequest *request,
                           LoadResources resources, Error *error) {
    g_auto(Share) share = {0};
    if (share_take(overlord->shares, resources.memory_bytes, (Patience){WAIT_MS}, &share, error) ==
            STATUS_OK &&
        share_await_vacancy(&share, WAIT_MS))
        return preview(overlord, request, resources, error);
    error_format(
        error, STATUS_BUSY,
        "tasks and other requests hold the %zu MiB of the overlord's memory that reading this input needs",
        resources.memory_bytes >> 20);
    return error_hint(error, "Try again later, or raise --memory.");
}

static Status run_in_turn(Preview preview, const Overlord *overlord, HttpRequest *request, Error *error) {
    const Settings *settings = &overlord->node->settings;
    g_autofree char *scratch = scratch_root(settings);
    TRY(folder_create(scratch, error));
    LoadResources large = resources_of_settings(settings, scratch), small = large;
    size_t spare_bytes =
        overlord->node->budget.limit_bytes - slot_count_of(settings) * slot_budget_bytes(settings);
    small.memory_bytes = CLAMP(spare_bytes / (MOST_PREVIEWS + 1), LEAST_LOAD_BYTES, large.memory_bytes);
    Status status = run_in_share(preview, overlord, request, small, error);
    return status == STATUS_LIMIT && small.memory_bytes < large.memory_bytes
               ? run_in_share(preview, overlord, request, large, error)
               : status;
}

Status preview_run(Preview preview, const Overlord *overlord, HttpRequest *request, Error *error) {
    static Turns turns = {MOST_PREVIEWS};
    if (turn_take(&turns, 1, (Patience){WAIT_MS}, error) != STATUS_OK) {
        error_format(error, STATUS_BUSY, "the overlord is at its limit of %d samples and suggestions at once",
                     MOST_PREVIEWS);
        return error_hint(error, "Try again later.");
    }
    Status status = run_in_turn(preview, overlord, request, error);
    turn_end(&turns, 1);
    return status;
}
