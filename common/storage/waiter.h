/* waiter.h: whoever waits for a server's reply, and may give up on it. */
#pragma once

#include <stdbool.h>

/* Zeroed, it never leaves. */
typedef struct {
    bool (*has_left)(void *context); /* thread-safe */
    void *context;
} Waiter;

static inline bool waiter_has_left(Waiter waiter) {
    return waiter.has_left && waiter.has_left(waiter.context);
}
