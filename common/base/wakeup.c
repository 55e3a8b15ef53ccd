#include "common/base/wakeup.h"

void wakeup_raise(Wakeup *wakeup) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&wakeup->mutex);
    wakeup->count++;
    g_cond_broadcast(&wakeup->raised);
}

void wakeup_wait(Wakeup *wakeup, uint64_t seen, int64_t timeout_ms) {
    int64_t deadline_us = g_get_monotonic_time() + timeout_ms * 1000;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&wakeup->mutex);
    while (wakeup->count == seen && g_cond_wait_until(&wakeup->raised, &wakeup->mutex, deadline_us))
        continue;
}
