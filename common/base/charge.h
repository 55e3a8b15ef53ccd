/* charge.h: counts against a budget the memory that a library allocates, or that changes its owner. */
#pragma once

#include "common/base/buffer.h"

/* Zeroed, or with only `budget` set, it is ready. */
typedef struct {
    Budget *budget;
    size_t size_bytes;
} Charge;

void charge_set(Charge *charge, size_t size_bytes);

/* The same, for memory that is about to be allocated. */
void charge_in_advance(Charge *charge, size_t size_bytes);

static inline void charge_clear(Charge *charge) { charge_set(charge, 0); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Charge, charge_clear)

/* Takes the bytes of `buffer` without copying them, and leaves it empty. They count against `budget` now. */
Buffer buffer_hand_over(Buffer *buffer, Budget *budget);
