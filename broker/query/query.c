#include "broker/query/query.h"

#include "broker/query/gather.h"
#include "broker/query/lookups.h"
#include "broker/query/spool.h"
#include "common/base/charge.h"
#include "common/dialect/key_log.h"
#include "common/exec/admission.h"
#include "common/node/turns.h"

enum {
    DEFAULT_TIMEOUT_MS = 300000,
    /* Until the first byte is out, a failure can still be an error reply, or be tried again. */
    HELD_BACK_BYTES = 1 << 20,
    PIECE_BYTES = 256 << 10,
    LONGEST_ID = 256,
    SMALL_REPLY_BYTES = 128 << 10, /* the kernel takes so much at once, however slow the reader */
    SPARE_SLOT_SHARE = 8,
};

struct QueryService {
    Cluster *cluster;
    QueryOptions options;
    Turns slots;
    Turns spare_slots;  /* taken only on trial, so that short queries never wait behind long ones */
    Turns second_tries; /* of queries that took each other's memory, one at a time */
    GMutex lock;
    GQueue running; /* of Run, guarded by lock */
};

typedef struct {
    QueryService *service;
    GList link;
    json_t *document;
    Charge document_memory;
    KeyLog keys;
    char *id;
    Execution execution;
    Arena arena; /* of one attempt */
    Arena scratch;
    Query query;
    QueryOutput output;
    Operator *top;
    Batch unwritten; /* what is left of its latest batch */
    Turns *slot;     /* which kind it has, if any */
    bool is_second_try, is_past_trial;
} Run;

QueryService *query_service_new(Cluster *cluster, QueryOptions options) {
    QueryService *service = g_new(QueryService, 1);
    size_t spare_count = options.slot_count / SPARE_SLOT_SHARE;
    *service = (QueryService){cluster, options, {options.slot_count - spare_count}, {spare_count}, {1}};
    g_mutex_init(&service->lock);
    return service;
}

void query_service_destroy(QueryService *service) {
    g_mutex_clear(&service->lock);
    g_free(service);
}

bool query_cancel(QueryService *service, const User *user, const char *id) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&service->lock);
    bool found = false;
    for (GList *link = service->running.head; link; link = link->next) {
        Run *run = link->data;
        if (g_str_equal(run->id, id) &&
            (user->is_admin || g_str_equal(user->name, http_user(run->query.request)->name))) {
            run->execution.cancelled = true;
            found = true;
        }
    }
    return found;
}

static bool has_spare_slot(const Run *run) { return run->slot == &run->service->spare_slots; }

static void leave_slot(Run *run) {
    run->execution.slot_end_ms = 0;
    if (run->slot)
        turn_end(g_steal_pointer(&run->slot), 1);
}

static void run_destroy(Run *run) {
    if (run->link.data) {
        g_mutex_lock(&run->service->lock);
        g_queue_unlink(&run->service->running, &run->link);
        g_mutex_unlock(&run->service->lock);
    }
    arena_clear(&run->scratch);
    arena_clear(&run->arena);
    key_log_clear(&run->keys);
    admission_leave(&run->execution);
    leave_slot(run);
    g_clear_pointer(&run->query.view, view_destroy);
    if (run->is_second_try)
        turn_end(&run->service->second_tries, 1);
    json_decref(run->document);
    charge_clear(&run->document_memory);
    g_free(run->id);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_destroy)

static Run *run_new(QueryService *service, HttpRequest *request) {
    const QueryOptions *options = &service->options;
    Run *run = g_new(Run, 1);
    *run = (Run){service,
                 .execution = {.budget.parent = options->budget,
                               .thread_count = options->thread_count,
                               .abandoned = http_client_left,
                               .client = request,
                               .spill_area = options->spill_area},
                 .arena.budget = &run->execution.budget, .scratch.budget = &run->execution.budget,
                 .query = {.start_ms = wall_clock_ms(),
                           .cluster = service->cluster,
                           .execution = &run->execution,
                           .request = request}};
    return run;
}

/* These would change the answer, so they cannot be ignored like the keys that tune Druid. */
static Status refuse_context(const Field *context, const QueryLanguage *language, Error *error) {
    bool only_realtime = false;
    const char *mode = "",
               *lacking = field_has(context, language->lacking_key) ? language->lacking_key : NULL;
    TRY(field_optional_bool(context, "realtimeSegmentsOnly", &only_realtime, error));
    TRY(field_optional_string(context, "realtimeSegmentsMode", &mode, error));
    if (only_realtime || g_ascii_strcasecmp(mode, "exclusive") == 0)
        lacking = only_realtime ? "realtimeSegmentsOnly" : "realtimeSegmentsMode";
    return lacking ? field_error(context, error, STATUS_UNSUPPORTED, "Henge does not support \"%s\"", lacking)
                   : STATUS_OK;
}

static Status read_id(Run *run, const QueryLanguage *language, Error *error) {
    const char *id = NULL;
    TRY(field_optional_string(&run->query.context, language->id_key, &id, error));
    if (id && strlen(id) > LONGEST_ID)
        return error_set(error, STATUS_LIMIT, "context.%s is longer than the limit of %d bytes",
                         language->id_key, LONGEST_ID);
    run->query.id = run->id = id && *id ? g_strdup(id) : g_uuid_string_random();
    http_add_header(run->query.request, language->id_header, run->id);
    run->link.data = run;
    g_mutex_lock(&run->service->lock);
    g_queue_push_tail_link(&run->service->running, &run->link);
    g_mutex_unlock(&run->service->lock);
    return STATUS_OK;
}

static Status check_wanted(void *execution, Error *error) { return execution_check_wanted(execution, error); }

/* In exchange for the one that it has. */
static Status take_slot(Run *run, Turns *kind, int64_t wait_ms, Error *error) {
    Status status = turn_take(kind, 1, (Patience){wait_ms, check_wanted, &run->execution}, error);
    if (status == STATUS_BUSY) {
        error_format(error, STATUS_BUSY,
                     "all %zu of the broker's query-slots stayed taken for the queue-wait",
                     run->service->options.slot_count);
        return error_hint(error, "Try again later.");
    }
    TRY(status);
    leave_slot(run);
    run->slot = kind;
    return STATUS_OK;
}

static Status take_first_slot(Run *run, Error *error) {
    QueryService *service = run->service;
    if (take_slot(run, &service->slots, 0, error) == STATUS_OK)
        return STATUS_OK;
    return take_slot(run, service->spare_slots.capacity ? &service->spare_slots : &service->slots,
                     service->options.queue_wait_ms, error);
}

Status query_end_trial(Query *query, Error *error) {
    Run *run = (Run *)((char *)query - offsetof(Run, query));
    TRY(admission_end_trial(&run->execution, error));
    Status status = has_spare_slot(run) ? take_slot(run, &run->service->slots, 0, error) : STATUS_OK;
    run->execution.outgrown = status != STATUS_OK;
    run->is_past_trial = status == STATUS_OK;
    return status;
}

static Status run_start(Run *run, const QueryLanguage *language, Error *error) {
    Query *query = &run->query;
    TRY(language->read_request ? language->read_request(query->request, &run->document, error)
                               : document_parse(http_body(query->request), "query", &run->document, error));
    run->document_memory.budget = run->keys.arena.budget = &run->execution.budget;
    charge_set(&run->document_memory, http_take_over_document(query->request));
    query->root = (Field){run->document, .log = &run->keys};
    query->context = field_child(&query->root, "context");
    if (field_present(&query->context))
        TRY(field_as_object(&query->context, error));
    TRY(read_id(run, language, error));
    TRY(refuse_context(&query->context, language, error));

    int64_t timeout_ms = DEFAULT_TIMEOUT_MS, priority = 0;
    ReadOptions options = {0};
    TRY(field_optional_long(&query->context, "timeout", 0, INT64_MAX, &timeout_ms, error));
    TRY(field_optional_long(&query->context, "priority", INT32_MIN, INT32_MAX, &priority, error));
    TRY(field_optional_bool(&query->context, "allowStale", &options.allow_stale, error));
    TRY(field_optional_bool(&query->context, "skipLoadingBlocks", &options.skip_loading_blocks, error));
    run->execution.deadline_ms = timeout_ms && timeout_ms < INT32_MAX ? monotonic_ms() + timeout_ms : 0;
    run->execution.priority = (int)priority;
    TRY(take_first_slot(run, error));
    return view_open(run->service->cluster, http_user(query->request), options, &run->execution, &query->view,
                     error);
}

/* Appends rows until `out` has `size_bytes` or there are no more. */
static Status write_rows(Run *run, size_t size_bytes, Buffer *out, bool *done, Error *error) {
    *done = false;
    while (out->size < size_bytes && !*done) {
        if (run->unwritten.row_count == 0) {
            arena_reset(&run->scratch);
            TRY(operator_next(run->top, 0, &run->unwritten, error));
            TRY(batch_flatten(&run->unwritten, &run->scratch, error));
        }
        *done = run->unwritten.row_count == 0;
        if (*done) {
            run->output.end(run->output.state, out);
        } else {
            Batch part = batch_split_off(&run->unwritten, PIECE_BYTES, &run->scratch);
            run->output.write(run->output.state, &part, out);
        }
    }
    return STATUS_OK;
}

static Status attempt(Run *run, const QueryLanguage *language, Buffer *body, bool *done, Error *error) {
    Query *query = &run->query;
    query->builder = (Builder){&run->arena, view_default_for_null(query->view), .find_lookup = view_lookup,
                               .snapshot = query->view};
    if (has_spare_slot(run))
        run->execution.slot_end_ms = monotonic_ms() + TRIAL_MS;
    run->unwritten = (Batch){0};
    TRY(language->plan(query, &run->output, error));
    TRY(query_operators(query, run->output.plan, true, &run->top, error));
    TRY(operator_open(run->top, error));
    run->output.begin(run->output.state, body);
    TRY(write_rows(run, HELD_BACK_BYTES, body, done, error));
    return *done ? STATUS_OK : query_end_trial(query, error);
}

/* Succeeds if the attempt that failed with `error` is to be followed by another. */
static Status prepare_next_attempt(Run *run, Error *error) {
    Execution *execution = &run->execution;
    bool lost_replica = error->status == STATUS_REPLICA_LOST;
    bool was_crowded_out =
        error->status == STATUS_BUSY && !execution->outgrown && !run->is_past_trial && !run->is_second_try;
    if (!lost_replica && !execution->outgrown && !was_crowded_out)
        return error->status;
    arena_clear(&run->scratch);
    arena_clear(&run->arena);
    admission_leave(execution);
    if (has_spare_slot(run)) {
        leave_slot(run);
        TRY(take_slot(run, &run->service->slots, run->service->options.queue_wait_ms, error));
    }
    if (was_crowded_out) {
        Patience patience = {run->service->options.queue_wait_ms, check_wanted, execution};
        TRY(turn_take(&run->service->second_tries, 1, patience, error));
        run->is_second_try = true;
    }
    return lost_replica ? view_recover(run->query.view, error) : STATUS_OK;
}

static Status next_piece(void *run, Buffer *out, bool *done, Error *error) {
    return write_rows(run, PIECE_BYTES, out, done, error);
}

Status query_serve(QueryService *service, const QueryLanguage *language, HttpRequest *request, Error *error) {
    g_autoptr(Run) run = run_new(service, request);
    TRY(run_start(run, language, error));
    g_auto(Buffer) body = {.budget = &run->execution.budget};
    bool done = false;
    while (attempt(run, language, &body, &done, error) != STATUS_OK) {
        buffer_clear(&body);
        TRY(prepare_next_attempt(run, error));
    }
    const char *content_type = run->output.content_type;
    if (done && body.size <= SMALL_REPLY_BYTES)
        return http_reply(request, 200, content_type, &body);
    Execution *execution = &run->execution;
    HttpStream rest = {g_steal_pointer(&run), next_piece, (GDestroyNotify)run_destroy};
    return http_reply_stream(request, content_type, NULL,
                             spool_start(&body, rest, done, execution, service->options.client_timeout_ms));
}
