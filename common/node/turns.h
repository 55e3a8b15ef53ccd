/* turns.h: shares out slots, or bytes, in the order in which they are asked for. Thread-safe. */
#pragma once

#include <glib.h>

#include "common/base/status.h"

/* Set `capacity` and leave the rest zero. */
typedef struct {
    size_t capacity;
    GMutex lock; /* guards the two below */
    size_t taken;
    GQueue waiting;
} Turns;

typedef struct {
    int64_t wait_ms;
    Status (*check)(void *context, Error *error); /* optional: asked now and then whether to go on waiting */
    void *context;
} Patience;

/* STATUS_BUSY, for which the caller fills `error`, if the wait was in vain. An `amount` beyond the capacity
 * is granted while nothing else is taken. */
MUST_USE Status turn_take(Turns *turns, size_t amount, Patience patience, Error *error);
void turn_end(Turns *turns, size_t amount);

bool turns_are_awaited(Turns *turns);
