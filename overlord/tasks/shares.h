/* shares.h: hands out an overlord's budget to its tasks' processes and to previews, in the order of asking.
 *
 * A share counts as used from the start, so request bodies wait for what tasks may yet take, and can have the
 * memory of a slot that is idle. Thread-safe. */
#pragma once

#include "common/base/charge.h"
#include "common/node/turns.h"

/* Set `budget`, and its limit as the capacity of `turns`. */
typedef struct {
    Budget *budget;
    Turns turns;
} Shares;

/* Zeroed, it is ready. */
typedef struct {
    Shares *from;
    Charge charge;
} Share;

/* STATUS_BUSY, for which the caller fills `error`, if other shares leave no room in time. */
MUST_USE Status share_take(Shares *shares, size_t size_bytes, Patience patience, Share *out, Error *error);

/* Waits for the requests that were using its memory, and returns whether they have ended. */
bool share_await_vacancy(const Share *share, int64_t wait_ms);

void share_return(Share *share);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Share, share_return)
