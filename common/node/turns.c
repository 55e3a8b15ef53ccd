#include "common/node/turns.h"

enum { CHECK_PERIOD_US = 50000 };

static bool fits(const Turns *turns, size_t amount) {
    return turns->taken == 0 || turns->taken + amount <= turns->capacity;
}

static void wake_first(Turns *turns) {
    if (turns->waiting.head)
        g_cond_signal(turns->waiting.head->data);
}

static Status wait_in_line(Turns *turns, size_t amount, Patience patience, Error *error) {
    GCond woken;
    g_cond_init(&woken);
    GList link = {&woken};
    g_queue_push_tail_link(&turns->waiting, &link);
    int64_t end_us = g_get_monotonic_time() + patience.wait_ms * G_TIME_SPAN_MILLISECOND;
    Status status = STATUS_OK;
    while (status == STATUS_OK && (turns->waiting.head != &link || !fits(turns, amount))) {
        int64_t now_us = g_get_monotonic_time();
        if (now_us >= end_us)
            status = STATUS_BUSY;
        else if (!g_cond_wait_until(&woken, &turns->lock, MIN(end_us, now_us + CHECK_PERIOD_US)) &&
                 patience.check)
            status = patience.check(patience.context, error);
    }
    g_queue_unlink(&turns->waiting, &link);
    g_cond_clear(&woken);
    wake_first(turns);
    return status;
}

Status turn_take(Turns *turns, size_t amount, Patience patience, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);
    if (turns->waiting.head || !fits(turns, amount))
        TRY(wait_in_line(turns, amount, patience, error));
    turns->taken += amount;
    return STATUS_OK;
}

void turn_end(Turns *turns, size_t amount) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);
    turns->taken -= amount;
    wake_first(turns);
}

bool turns_are_awaited(Turns *turns) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->lock);
    return turns->waiting.head != NULL;
}
