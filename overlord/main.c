/* henge-overlord: takes tasks, and runs each in a child process, which is this program too. */
#include "common/base/file.h"
#include "common/catalog/document.h"
#include "common/expr/lookup.h"
#include "common/node/forward.h"
#include "overlord/api/api.h"
#include "overlord/api/upload_sweeper.h"
#include "overlord/tasks/allowance.h"
#include "overlord/tasks/worker.h"

static Status check_ready(void *context, Error *error) {
    const Overlord *overlord = context;
    TRY(catalog_check(overlord->catalog, error));
    bool default_for_null;
    TRY(catalog_default_for_null(overlord->catalog, &default_for_null, error));
    return node_check_null_mode(overlord->node, default_for_null, error);
}

static Status run(Node *node, Error *error) {
    g_autofree char *lock_path = g_build_filename(node->settings.dir, "lock", NULL);
    g_auto(Descriptor) lock = -1;
    Status status = file_lock(lock_path, &lock, error);
    if (status == STATUS_CONFLICT)
        return error_hint(error, "Give each overlord a --dir of its own.");
    TRY(status);
    g_autofree char *scratch = scratch_root(&node->settings);
    TRY(folder_remove(scratch, error));

    g_autoptr(Catalog) catalog = NULL;
    TRY(catalog_open(node->settings.redis, &catalog, error));
    lookups_set_source((LookupSource){document_read_lookup, catalog, KEEP_WHILE_USED});
    g_autoptr(Store) store = NULL;
    TRY(store_open(node->settings.deep_storage, &store, error));
    Shares shares = {&node->budget, {node->budget.limit_bytes}};
    g_autoptr(Scheduler) scheduler = scheduler_start(node, catalog, store, &shares);
    Overlord overlord = {node, catalog, store, scheduler, &shares};
    task_routes_add(&overlord);
    sql_routes_add(&overlord);
    list_routes_add(&overlord);
    forward_segment_routes(node, catalog);
    sampler_routes_add(&overlord);
    upload_routes_add(&overlord);
    suggest_routes_add(&overlord);
    g_autoptr(UploadSweeper) sweeper G_GNUC_UNUSED =
        upload_sweeper_start(catalog, node->settings.deep_storage);
    return node_serve(node, &(NodeHooks){.context = &overlord, .ready = check_ready}, error);
}

int main(int argc, char **argv) {
    if (argc == WORKER_ARGUMENT_COUNT &&
        (g_str_equal(argv[1], WORKER_COMMAND) || g_str_equal(argv[1], ASSISTANT_COMMAND)))
        return worker_main(argv);
    return node_main(ROLE_OVERLORD, argc, argv, run);
}
