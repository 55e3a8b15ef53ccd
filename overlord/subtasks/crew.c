#include "overlord/subtasks/crew.h"

#include "common/base/log.h"
#include "common/catalog/patience.h"

/* Silence is counted in waits that Redis answered, so an outage of Redis loses no assistant. */
enum { MOST_SILENT_SECONDS = 4 };

typedef struct {
    const CrewJob *job; /* NULL for no subtask */
    SubtaskKind kind;
    Units units;
    uint32_t number;
} Subtask;

/* One assistant, and the thread that talks to it. */
typedef struct {
    Crew *crew;
    GThread *thread;
    char *url;
    Mailbox orders, replies;
    bool is_able[SUBTASK_KIND_COUNT]; /* until it fails at one. Guarded by the crew's lock, like the rest */
    bool is_silent;
    Subtask subtask;
} Liaison;

struct Crew {
    Venue venue;
    Load *load;
    CrewOptions options;
    GThread *reception;
    atomic_bool stopping;

    GMutex lock; /* guards the rest */
    GCond changed;
    GPtrArray *liaisons;
    const CrewJob *job; /* NULL between jobs */
    Backlog backlog;
    size_t taken_count;   /* subtasks of the job that are out */
    size_t calling_count; /* threads within its callbacks */
    uint32_t subtask_count;
    Error failure;
};

static bool can_do(const Liaison *liaison, const CrewJob *job) {
    return !liaison->is_silent && liaison->is_able[job->kind];
}

/* Gives each idle assistant a share, as far as there is work. */
static void hand_out(Crew *crew) {
    for (guint i = 0; crew->job && i < crew->liaisons->len && crew->subtask_count < TASK_MAX_SUBTASKS; i++) {
        Liaison *liaison = crew->liaisons->pdata[i];
        Units units;
        if (liaison->subtask.job || !can_do(liaison, crew->job) || !backlog_take_back(&crew->backlog, &units))
            continue;
        liaison->subtask = (Subtask){crew->job, crew->job->kind, units, ++crew->subtask_count};
        crew->taken_count++;
    }
    g_cond_broadcast(&crew->changed);
}

/* Returns false when the crew stops. */
static bool await_subtask(Liaison *liaison, Subtask *out) {
    Crew *crew = liaison->crew;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    liaison->is_silent = false;
    hand_out(crew);
    while (!crew->stopping && !liaison->subtask.job)
        g_cond_wait(&crew->changed, &crew->lock);
    *out = liaison->subtask;
    return !crew->stopping;
}

/* A job that has failed is gone without waiting for its subtasks, and no other follows it. */
static Status enter_job(Crew *crew, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    crew->calling_count += crew->job != NULL;
    return crew->job ? STATUS_OK : error_set(error, STATUS_CANCELLED, "the task has failed");
}

static void leave_job(Crew *crew) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    crew->calling_count--;
    g_cond_broadcast(&crew->changed);
}

static Status send_order(Liaison *liaison, Subtask subtask, Error *error) {
    Crew *crew = liaison->crew;
    g_auto(Buffer) order = {0};
    TRY(enter_job(crew, error));
    Status status =
        subtask.job->write_order(subtask.job->context, subtask.units, subtask.number, &order, error);
    leave_job(crew);
    TRY(status);
    g_auto(Buffer) message = {0};
    pack_array(&message, 4);
    pack_uint(&message, subtask.number);
    pack_uint(&message, subtask.kind);
    pack_uint(&message, crew->load->resources.memory_bytes);
    pack_bytes(&message, buffer_bytes(&order));
    log_info("started a subtask", log_number("subtask", subtask.number),
             log_text("work", subtask.kind == SUBTASK_READ ? "read input" : "build segments"),
             log_text("overlord", liaison->url));
    return mail_send(&liaison->orders, buffer_bytes(&message), error);
}

typedef struct {
    Buffer message;
    Text failure;
    Bytes outcome;
} Reply;

/* STATUS_NOT_FOUND if the assistant falls silent first. */
static Status await_reply(Liaison *liaison, uint32_t number, Reply *reply, Error *error) {
    for (int silent_seconds = 0; silent_seconds < MOST_SILENT_SECONDS;) {
        if (liaison->crew->stopping)
            return error_set(error, STATUS_CANCELLED, "the task has ended");
        Status status = mail_receive(&liaison->replies, &reply->message, error);
        silent_seconds = status == STATUS_NOT_FOUND ? silent_seconds + 1 : 0;
        if (status != STATUS_NOT_FOUND)
            TRY(status);
        if (status == STATUS_NOT_FOUND || reply->message.size == 0)
            continue;
        g_auto(Unpacker) unpacker = {0};
        Record record = unpacker_open(&unpacker, buffer_bytes(&reply->message));
        bool is_awaited = record_uint(&record) == number;
        reply->failure = record_text(&record);
        reply->outcome = record_bytes(&record);
        TRY(unpacker_check(&unpacker, "reply to a subtask", error));
        if (is_awaited)
            return STATUS_OK;
    }
    return STATUS_NOT_FOUND;
}

typedef enum { SUCCEEDED, FAILED, FELL_SILENT } Ending;

static void end_subtask(Liaison *liaison, Subtask subtask, Ending ending, const char *cause) {
    Crew *crew = liaison->crew;
    account_count_subtask(&crew->load->account, liaison->url, ending == SUCCEEDED);
    if (ending != SUCCEEDED)
        log_warning("a subtask failed, and its work will be done again",
                    log_number("subtask", subtask.number), log_text("overlord", liaison->url),
                    log_text("cause", cause));
    else
        log_info("a subtask succeeded", log_number("subtask", subtask.number));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    subtask.units.loss_count++;
    if (ending != SUCCEEDED && crew->job)
        backlog_put_back(&crew->backlog, subtask.units);
    liaison->is_silent = ending == FELL_SILENT;
    liaison->is_able[subtask.kind] = ending != FAILED;
    liaison->subtask.job = NULL;
    crew->taken_count--;
    hand_out(crew);
}

/* An assistant that is only paused, or cut off from Redis, may store files long after the task has ended. */
static Status disown_files(Venue venue, uint32_t subtask, Error *error) {
    return PATIENTLY(task_discard_files(venue.catalog, venue.attempt, subtask_first_file(subtask),
                                        subtask_first_file(subtask + 1), error));
}

static Status run_subtask(Liaison *liaison, Subtask subtask, Reply *reply, Error *error) {
    TRY(send_order(liaison, subtask, error));
    Status status = await_reply(liaison, subtask.number, reply, error);
    if (status == STATUS_NOT_FOUND) {
        TRY(disown_files(liaison->crew->venue, subtask.number, error));
        end_subtask(liaison, subtask, FELL_SILENT, "its process or its machine has fallen silent");
        while (status == STATUS_NOT_FOUND) /* if it was only paused, it may have more work */
            status = await_reply(liaison, subtask.number, reply, error);
        return status;
    }
    TRY(status);
    if (reply->failure.size) {
        g_autofree char *cause = g_strndup(reply->failure.data, reply->failure.size);
        end_subtask(liaison, subtask, FAILED, cause);
        return STATUS_OK;
    }
    TRY(enter_job(liaison->crew, error));
    status = subtask.job->take_outcome(subtask.job->context, subtask.number, reply->outcome, error);
    leave_job(liaison->crew);
    TRY(status);
    end_subtask(liaison, subtask, SUCCEEDED, NULL);
    return STATUS_OK;
}

static void *liaise(void *context) {
    Liaison *liaison = context;
    Crew *crew = liaison->crew;
    Reply reply = {0};
    Error error;
    Status status = STATUS_OK;
    for (Subtask subtask; status == STATUS_OK && await_subtask(liaison, &subtask);)
        status = run_subtask(liaison, subtask, &reply, &error);
    buffer_clear(&reply.message);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    if (status != STATUS_OK && crew->failure.status == STATUS_OK)
        crew->failure = error;
    g_cond_broadcast(&crew->changed);
    return NULL;
}

static void enrol(Crew *crew, Bytes hello) {
    g_auto(Unpacker) unpacker = {0};
    g_auto(Arena) arena = {0};
    Record record = unpacker_open(&unpacker, hello);
    uint64_t protocol = record_uint(&record);
    const char *name = arena_string(&arena, record_text(&record));
    const char *url = arena_string(&arena, record_text(&record));
    bool sees_input = record_uint(&record) == crew->options.input_fingerprint;
    if (unpacker.damaged || protocol != SUBTASK_PROTOCOL)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    for (guint i = 0; i < crew->liaisons->len; i++)
        if (g_str_equal(((Liaison *)crew->liaisons->pdata[i])->orders.name, name))
            return;
    log_info(sees_input
                 ? "an overlord helps"
                 : "an overlord helps, but only to build segments, since it does not see the same input",
             log_text("overlord", url));
    Venue venue = crew->venue;
    Liaison *liaison = g_new(Liaison, 1);
    *liaison = (Liaison){crew,
                         NULL,
                         g_strdup(url),
                         mailbox_of(venue.catalog, venue.attempt, name, ""),
                         mailbox_of(venue.catalog, venue.attempt, name, REPLY_SUFFIX),
                         {[SUBTASK_READ] = sees_input, [SUBTASK_BUILD] = true}};
    liaison->thread = g_thread_new("liaison", liaise, liaison);
    g_ptr_array_add(crew->liaisons, liaison);
}

static void *receive_assistants(void *context) {
    Crew *crew = context;
    Mailbox lobby = mailbox_of(crew->venue.catalog, crew->venue.attempt, LOBBY, "");
    g_auto(Buffer) hello = {0};
    Error error;
    for (Status status = STATUS_OK; !crew->stopping && (status == STATUS_OK || status == STATUS_NOT_FOUND);)
        if ((status = mail_receive(&lobby, &hello, &error)) == STATUS_OK && hello.size)
            enrol(crew, buffer_bytes(&hello));
    return NULL;
}

Status crew_open(Venue venue, Load *load, CrewOptions options, Crew **out, Error *error) {
    TRY(PATIENTLY(task_call_for_help(venue.catalog, venue.attempt, error)));
    Crew *crew = *out = g_new(Crew, 1);
    *crew = (Crew){venue, load, options, .liaisons = g_ptr_array_new(),
                   .backlog = {.least_bytes = options.subtask_bytes,
                               .machine_count = options.machine_count,
                               .thread_count = load->resources.thread_count}};
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->changed);
    crew->reception = g_thread_new("reception", receive_assistants, crew);
    return STATUS_OK;
}

/* Without it, the reader would notice within a second. */
static void wake_reader(Mailbox box) {
    Error error;
    if (mail_send(&box, (Bytes){0}, &error) != STATUS_OK)
        log_debug("cannot wake a thread", log_cause(&error));
}

void crew_destroy(Crew *crew) {
    g_mutex_lock(&crew->lock);
    crew->stopping = true;
    g_cond_broadcast(&crew->changed);
    g_mutex_unlock(&crew->lock);
    Venue venue = crew->venue;
    wake_reader(mailbox_of(venue.catalog, venue.attempt, LOBBY, ""));
    g_thread_join(crew->reception);
    for (guint i = 0; i < crew->liaisons->len; i++) {
        Liaison *liaison = crew->liaisons->pdata[i];
        wake_reader(mailbox_of(venue.catalog, venue.attempt, liaison->orders.name, REPLY_SUFFIX));
        g_thread_join(liaison->thread);
        g_free(liaison->url);
        g_free(liaison);
    }
    g_ptr_array_unref(crew->liaisons);
    backlog_clear(&crew->backlog);
    g_cond_clear(&crew->changed);
    g_mutex_clear(&crew->lock);
    g_free(crew);
}

static bool is_alone(const Crew *crew) {
    for (guint i = 0; i < crew->liaisons->len; i++)
        if (can_do(crew->liaisons->pdata[i], crew->job))
            return false;
    return true;
}

Status crew_run(Crew *crew, const CrewJob *job, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    crew->job = job;
    backlog_fill(&crew->backlog, job->units, job->unit_count);
    Status status = STATUS_OK;
    /* While the worker does its first share, assistants are still on their way. */
    for (bool is_first = true; status == STATUS_OK; is_first = false) {
        Units units;
        if (crew->failure.status != STATUS_OK) {
            *error = crew->failure;
            status = error->status;
        } else if (backlog_take_front(&crew->backlog, !is_first && is_alone(crew), &units)) {
            hand_out(crew);
            g_mutex_unlock(&crew->lock);
            status = job->work(job->context, units, error);
            g_mutex_lock(&crew->lock);
        } else if (crew->taken_count) {
            g_cond_wait(&crew->changed, &crew->lock);
        } else {
            break;
        }
    }
    crew->job = NULL;
    while (crew->calling_count)
        g_cond_wait(&crew->changed, &crew->lock);
    return status;
}
