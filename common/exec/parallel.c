#include "common/exec/parallel.h"

#include <stdatomic.h>

/* Lives on its caller's stack. The pool's lock guards all but the first four fields. */
typedef struct {
    Work work;
    void *context;
    size_t worker_count;
    int priority;
    size_t started_count, running_count;
    GList link; /* in `jobs` while it wants more workers */
    GCond ended;
    Status status;
    Error *error;
} Job;

static GMutex lock;
static GCond job_posted;
static GQueue jobs = G_QUEUE_INIT;
static size_t thread_count;
static _Thread_local int thread_priority;

void parallel_set_priority(int priority) { thread_priority = priority; }

static void post(Job *job) {
    GList *ahead = jobs.tail;
    while (ahead && ((Job *)ahead->data)->priority < job->priority)
        ahead = ahead->prev;
    g_queue_insert_after_link(&jobs, ahead, &job->link);
    g_cond_broadcast(&job_posted);
}

/* Called, and returns, with the lock held. */
static void take_part(Job *job) {
    size_t worker = job->started_count++;
    job->running_count++;
    if (job->started_count == job->worker_count)
        g_queue_unlink(&jobs, &job->link);
    g_mutex_unlock(&lock);
    Error error;
    Status status = job->work(job->context, worker, &error);
    g_mutex_lock(&lock);
    if (status != STATUS_OK && job->status == STATUS_OK) {
        job->status = status;
        *job->error = error;
    }
    if (--job->running_count == 0)
        g_cond_signal(&job->ended);
}

static void *serve(void *unused G_GNUC_UNUSED) {
    g_mutex_lock(&lock);
    for (;;) {
        while (g_queue_is_empty(&jobs))
            g_cond_wait(&job_posted, &lock);
        take_part(g_queue_peek_head(&jobs));
    }
    return NULL;
}

Status parallel_run(size_t worker_count, Work work, void *context, Error *error) {
    if (worker_count <= 1)
        return work(context, 0, error);
    Job job = {.work = work,
               .context = context,
               .worker_count = worker_count,
               .priority = thread_priority,
               .link.data = &job,
               .error = error};
    g_cond_init(&job.ended);
    g_mutex_lock(&lock);
    for (; thread_count < worker_count - 1; thread_count++)
        g_thread_unref(g_thread_new("worker", serve, NULL));
    post(&job);
    take_part(&job);
    if (job.started_count < worker_count)
        g_queue_unlink(&jobs, &job.link);
    while (job.running_count > 0)
        g_cond_wait(&job.ended, &lock);
    g_mutex_unlock(&lock);
    g_cond_clear(&job.ended);
    return job.status;
}

typedef struct {
    ItemWork work;
    void *context;
    size_t item_count;
    atomic_size_t next_item;
} Loop;

static Status run_items(void *context, size_t worker, Error *error) {
    Loop *loop = context;
    for (size_t item; (item = loop->next_item++) < loop->item_count;) {
        Status status = loop->work(loop->context, item, worker, error);
        if (status != STATUS_OK) {
            loop->next_item = loop->item_count;
            return status;
        }
    }
    return STATUS_OK;
}

Status parallel_for(size_t worker_count, size_t item_count, ItemWork work, void *context, Error *error) {
    Loop loop = {.work = work, .context = context, .item_count = item_count};
    return parallel_run(MIN(worker_count, item_count), run_items, &loop, error);
}
