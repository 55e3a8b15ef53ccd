/* wakeup.h: lets threads sleep until something has happened, without missing it.
 *
 *     for (;;) {
 *         uint64_t seen = wakeup_count(&wakeup);
 *         if (look())
 *             break;
 *         wakeup_wait(&wakeup, seen, timeout_ms);
 *     }
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

/* Zeroed, it is ready. Thread-safe. */
typedef struct {
    GMutex mutex;
    GCond raised;
    _Atomic uint64_t count;
} Wakeup;

static inline uint64_t wakeup_count(Wakeup *wakeup) { return wakeup->count; }
void wakeup_raise(Wakeup *wakeup);

/* Returns at once if it has been raised since its count was `seen`. */
void wakeup_wait(Wakeup *wakeup, uint64_t seen, int64_t timeout_ms);
