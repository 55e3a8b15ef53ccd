#include "common/node/http/callers.h"

#include <sys/socket.h>

#include "common/base/charge.h"
#include "common/base/log.h"
#include "common/base/time/timestamp.h"
#include "common/base/wakeup.h"

enum {
    FEWEST_CONNECTIONS = 256,
    MOST_CONNECTIONS = 4096,
    CONNECTION_BYTES = CONNECTION_BUFFER_BYTES + (32 << 10), /* with its thread's stack */
    MEMORY_SHARE = 4,
    UNCOUNTED_CONNECTIONS = 32, /* the memory that a node keeps outside its budget has room for them */
    LEAST_BYTES_PER_SECOND = 1 << 10,
    /* While others wait for what a client holds, more is asked of it. */
    BRISK_BYTES_PER_SECOND = 64 << 10,
    CROWDED_LAG_MS = 2000,
    WATCH_PERIOD_MS = 500,
};

struct Callers {
    size_t limit;
    int64_t client_timeout_ms;
    Turns *bodies;
    GThread *watcher;
    Wakeup stop;
    GMutex lock; /* guards the three below, and `is_cut` */
    GQueue open; /* without those that were cut */
    size_t excess_count;
    Charge memory;
};

struct Caller {
    GList link;
    int socket;
    bool is_excess, is_cut;
    _Atomic Phase phase;
    /* When a client at the least pace, and one at the brisk pace, would have got this far. */
    _Atomic int64_t least_us, brisk_us;
};

void caller_enter(Caller *caller, Phase phase) {
    caller->least_us = caller->brisk_us = g_get_monotonic_time();
    caller->phase = phase;
}

void caller_note_progress(Caller *caller, size_t size_bytes) {
    int64_t now_us = g_get_monotonic_time(), byte_us = (int64_t)size_bytes * G_USEC_PER_SEC;
    int64_t least_us = caller->least_us + byte_us / LEAST_BYTES_PER_SECOND,
            brisk_us = caller->brisk_us + byte_us / BRISK_BYTES_PER_SECOND;
    caller->least_us = MIN(least_us, now_us);
    caller->brisk_us = MIN(brisk_us, now_us);
}

static int64_t ms_since(int64_t time_us) { return (g_get_monotonic_time() - time_us) / 1000; }

bool caller_is_excess(const Caller *caller) { return caller->is_excess; }

void caller_reset(Caller *caller) {
    /* Connecting to no address sends a reset at once. */
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (connect(caller->socket, &nowhere, sizeof nowhere) != 0)
        log_warning("cannot reset a connection");
}

static void count_memory(Callers *all) {
    charge_set(&all->memory, (MAX(all->open.length, UNCOUNTED_CONNECTIONS) - (size_t)UNCOUNTED_CONNECTIONS) *
                                 CONNECTION_BYTES);
}

static void forget(Callers *all, Caller *caller) {
    g_queue_unlink(&all->open, &caller->link);
    all->excess_count -= caller->is_excess;
    count_memory(all);
}

static void cut(Callers *all, Caller *caller, const char *cause) {
    if (caller->phase != PHASE_IDLE) {
        log_warning("cut off a slow client", log_text("cause", cause));
        caller_reset(caller);
    }
    shutdown(caller->socket, SHUT_RDWR);
    caller->is_cut = true;
    forget(all, caller);
}

/* Why it must be cut now, or NULL. */
static const char *fault_of(const Callers *all, const Caller *caller, bool bodies_wait) {
    Phase phase = caller->phase;
    int64_t lag_ms = ms_since(caller->least_us);
    if (caller->is_excess && lag_ms > CROWDED_LAG_MS)
        return "the node is at its limit of connections";
    if (phase == PHASE_IDLE && lag_ms > SILENCE_LIMIT_SECONDS * 1000L)
        return "it sent no request";
    if ((phase == PHASE_RECEIVING || phase == PHASE_RECEIVING_MUCH) && lag_ms > all->client_timeout_ms)
        return "its request fell behind by the client-timeout";
    if (phase == PHASE_RECEIVING_MUCH && bodies_wait && ms_since(caller->brisk_us) > CROWDED_LAG_MS)
        return "other requests wait for the memory that its body holds";
    return NULL;
}

static void *watch(void *context) {
    Callers *all = context;
    for (; wakeup_count(&all->stop) == 0; wakeup_wait(&all->stop, 0, WATCH_PERIOD_MS)) {
        bool bodies_wait = turns_are_awaited(all->bodies);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all->lock);
        for (GList *link = all->open.head, *next; link; link = next) {
            next = link->next;
            const char *fault = fault_of(all, link->data, bodies_wait);
            if (fault)
                cut(all, link->data, fault);
        }
    }
    return NULL;
}

static bool cut_laggard(Callers *all) {
    Caller *slowest = NULL;
    int64_t longest_ms = CROWDED_LAG_MS;
    for (GList *link = all->open.head; link; link = link->next) {
        Caller *caller = link->data;
        Phase phase = caller->phase;
        /* A reader would lose its answer, so it has longer. */
        int64_t lag_ms = ms_since(caller->least_us) - (phase == PHASE_SENDING) * all->client_timeout_ms;
        if (phase != PHASE_WORKING && !caller->is_excess && lag_ms > longest_ms) {
            slowest = caller;
            longest_ms = lag_ms;
        }
    }
    if (slowest)
        cut(all, slowest, "another client needs its connection");
    return slowest != NULL;
}

Caller *caller_open(Callers *all, int socket) {
    Caller *caller = g_new(Caller, 1);
    *caller = (Caller){{caller}, socket};
    caller_enter(caller, PHASE_IDLE);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all->lock);
    caller->is_excess = all->open.length - all->excess_count >= all->limit && !cut_laggard(all);
    all->excess_count += caller->is_excess;
    g_queue_push_tail_link(&all->open, &caller->link);
    count_memory(all);
    return caller;
}

void caller_close(Callers *all, Caller *caller) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all->lock);
    if (!caller->is_cut)
        forget(all, caller);
    g_free(caller);
}

size_t callers_limit(const Callers *all) { return all->limit; }

Callers *callers_new(Budget *budget, int64_t client_timeout_ms, Turns *bodies) {
    size_t affordable = budget->limit_bytes / MEMORY_SHARE / CONNECTION_BYTES;
    Callers *all = g_new(Callers, 1);
    *all = (Callers){CLAMP(affordable, FEWEST_CONNECTIONS, MOST_CONNECTIONS), client_timeout_ms, bodies,
                     .memory.budget = budget};
    all->watcher = g_thread_new("connections", watch, all);
    return all;
}

void callers_destroy(Callers *all) {
    wakeup_raise(&all->stop);
    g_thread_join(all->watcher);
    g_free(all);
}
