#include "overlord/tasks/worker.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/lasting.h"
#include "common/base/log.h"
#include "common/base/wakeup.h"
#include "common/catalog/document.h"
#include "common/catalog/patience.h"
#include "common/expr/lookup.h"
#include "common/node/node.h"
#include "overlord/job/job.h"
#include "overlord/segments/uploader.h"
#include "overlord/subtasks/assistant.h"
#include "overlord/subtasks/spread.h"
#include "overlord/tasks/allowance.h"
#include "overlord/tasks/kinds.h"
#include "overlord/tasks/report.h"
#include "overlord/tasks/submitter.h"

enum { ANNOUNCE_PERIOD_MS = 100, REPORT_PERIOD_MS = 1000 };

typedef struct {
    const Node *node;
    const Settings *settings;
    Attempt attempt;
    Catalog *catalog;
    Store *store;
    Arena *arena;
    Load *load; /* NULL until the spec is read */
    Uploader *uploader;
    size_t overlord_count;
    const char *assisting_url; /* of its overlord if it is an assistant, or NULL */
    Wakeup done;               /* raised when the load is */
    const User *user;          /* who submitted the task */
} Worker;

/* Tells the cluster how far the load is, and ends the process if another attempt has taken over. */
static void *tell_progress(void *context) {
    Worker *worker = context;
    for (int64_t reported_ms = monotonic_ms();;) {
        wakeup_wait(&worker->done, 0, ANNOUNCE_PERIOD_MS);
        if (wakeup_count(&worker->done))
            return NULL;
        memory_trim(); /* what one phase is done with, the kernel can give to the next */
        g_auto(Arena) arena = {0};
        const Shard *shards;
        size_t count = uploader_take_news(worker->uploader, &arena, &shards);
        Error error;
        Status status =
            count ? task_announce(worker->catalog, worker->attempt, shards, count, &error) : STATUS_OK;
        if (status == STATUS_OK && monotonic_ms() - reported_ms >= REPORT_PERIOD_MS) {
            g_autofree char *report = report_write(worker->load, NULL, 0);
            status =
                task_save_report(worker->catalog, worker->attempt, bytes_of_text(text_of(report)), &error);
            reported_ms = monotonic_ms();
        }
        if (status == STATUS_CONFLICT) {
            log_warning("stopped, because the task has moved on", log_cause(&error));
            _exit(0);
        }
    }
}

static Status share_load(void *context, Load *load, const Listing *listing, Error *error) {
    const Worker *worker = context;
    Venue venue = {worker->catalog, worker->store, worker->attempt};
    if (worker->assisting_url)
        return assist(venue, load->spec, load->resources, listing, worker->assisting_url, error);
    CrewOptions options = {worker->overlord_count, (uint64_t)worker->settings->subtask_size_bytes};
    return spread_ingest(venue, options, load, listing, worker->uploader, error);
}

static Status make_shards(Worker *worker, Publication *publication, Error *error) {
    SpillArea spill_area = {
        worker->load->resources.scratch_folder, "task", {.limit_bytes = worker->settings->spill_limit_bytes}};
    Job job = {worker->load,
               {worker->arena,
                access_of_settings(worker->settings, g_getenv(OWN_SERVERS_VARIABLE), worker->user),
                worker->catalog, worker->store, worker->attempt.ticket, .readings = &publication->readings},
               uploader_sink(worker->uploader),
               &spill_area,
               publication,
               .share = share_load,
               .context = worker,
               .input_is_optional = worker->assisting_url != NULL};
    TRY(job_run(&job, error));
    return uploader_finish(worker->uploader, &publication->shards, &publication->shard_count, error);
}

static Status load_and_publish(Worker *worker, Error *error) {
    const TaskSpec *spec = worker->load->spec;
    Publication publication = {.replaces = !spec->appends,
                               .replaced = spec->drops_existing ? spec->schema.intervals : (Intervals){0}};
    GThread *teller = g_thread_new("progress", tell_progress, worker);
    Status status = make_shards(worker, &publication, error);
    wakeup_raise(&worker->done);
    g_thread_join(teller);
    TRY(status);

    g_autofree char *report = report_write(worker->load, publication.shards, publication.shard_count);
    publication.report = bytes_of_text(text_of(report));
    log_info("publishing", log_number("segments", (int64_t)publication.shard_count),
             log_number("rows", worker->load->account.stored),
             log_number("rolled_up", worker->load->account.rolled_up));
    TRY(PATIENTLY(task_publish(worker->catalog, worker->attempt, &publication, error)));
    return STATUS_OK;
}

static Status run_attempt(Worker *worker, Error *error) {
    Arena *arena = worker->arena;
    Bytes text;
    TRY(PATIENTLY(task_read(worker->catalog, worker->attempt.task_id, DOCUMENT_SPEC, arena, &text, error)));
    TRY(PATIENTLY(submitter_read(worker->catalog, worker->attempt.task_id, arena, &worker->user, error)));
    json_t *document;
    TRY(document_parse(text, "task spec", &document, error));
    json_kept(arena, document);
    TaskSpec *spec = arena_new(arena, TaskSpec);
    TRY(spec_parse(document,
                   access_of_settings(worker->settings, g_getenv(OWN_SERVERS_VARIABLE), worker->user), arena,
                   spec, error));
    for (size_t i = 0; i < spec->ignored.count; i++)
        log_info("a key of the spec has no effect", log_text("key", spec->ignored.items[i]));

    char *scratch = scratch_folder(worker->settings, worker->attempt);
    arena_defer(arena, g_free, scratch);
    if (g_mkdir_with_parents(scratch, 0700) != 0)
        return error_errno(error, "cannot create %s", scratch);
    TRY(store_open(worker->settings->deep_storage, &worker->store, error));
    arena_defer(arena, (GDestroyNotify)store_destroy, worker->store);
    LoadResources resources = resources_of_settings(worker->settings, scratch);
    TRY(PATIENTLY(catalog_default_for_null(worker->catalog, &resources.default_for_null, error)));
    TRY(node_check_null_mode(worker->node, resources.default_for_null, error));
    memory_keep_at_most(resources.memory_bytes / 10);
    worker->load = load_new(spec, resources);
    load_give_up(worker->load, spec_held_bytes(text) + lasting_budget.used_bytes);
    arena_defer(arena, (GDestroyNotify)load_destroy, worker->load);
    g_autoptr(Uploader) uploader = worker->uploader = uploader_new(worker->store, worker->attempt);
    return worker->assisting_url ? make_shards(worker, &(Publication){0}, error)
                                 : load_and_publish(worker, error);
}

static Status record_failure(const Worker *worker, Error *error) {
    g_autofree char *failure = error_describe(error);
    g_autofree char *report = worker->load ? report_write(worker->load, NULL, 0) : g_strdup("");
    Status status = PATIENTLY(
        task_fail(worker->catalog, worker->attempt, failure, bytes_of_text(text_of(report)), error));
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static Status run_worker(char **argv, Error *error) {
    /* The signal comes when the thread that started this process ends, and that thread waits for it. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != g_ascii_strtoll(argv[2], NULL, 10))
        return error_set(error, STATUS_CANCELLED, "the overlord that started this task is gone");
    g_auto(Node) node = {0};
    TRY(node_init(ROLE_OVERLORD, 1, argv, &node, error));
    bool assists = g_str_equal(argv[1], ASSISTANT_COMMAND);
    /* An assistant writes to its overlord's log, and the worker tells of its subtasks. */
    log_configure("task", assists ? LEVEL_WARNING : MIN(LEVEL_INFO, (LogLevel)node.settings.log_level));
    g_autoptr(Catalog) catalog = NULL;
    TRY(catalog_open(node.settings.redis, &catalog, error));
    node.budget.limit_bytes = slot_budget_bytes(&node.settings);
    lookups_set_source((LookupSource){document_read_lookup, catalog, KEEP_FOR_GOOD});
    g_auto(Arena) arena = {0};
    Attempt attempt = {argv[5], g_ascii_strtoull(argv[3], NULL, 10),
                       (uint32_t)g_ascii_strtoull(argv[4], NULL, 10)};
    Worker worker = {&node, &node.settings, attempt, catalog, .arena = &arena};
    if (assists)
        worker.assisting_url = argv[6];
    else
        worker.overlord_count = g_ascii_strtoull(argv[6], NULL, 10);
    log_info("started", log_text("task", attempt.task_id), log_number("attempt", attempt.number));
    Status status = run_attempt(&worker, error);
    if (!assists)
        return status == STATUS_OK ? STATUS_OK : record_failure(&worker, error);
    if (status != STATUS_CONFLICT && status != STATUS_NOT_FOUND) /* with those, the attempt is over */
        log_warning("cannot help with a task", log_text("task", attempt.task_id), log_cause(error));
    return STATUS_OK;
}

int worker_main(char **argv) {
    signal(SIGPIPE, SIG_IGN);
    Error error;
    if (run_worker(argv, &error) == STATUS_OK)
        return 0;
    log_error("cannot run the task", log_cause(&error));
    return 1;
}
