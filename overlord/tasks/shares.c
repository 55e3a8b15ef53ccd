#include "overlord/tasks/shares.h"

#include "common/base/time/timestamp.h"

enum { LOOK_UP_US = 10000 };

Status share_take(Shares *shares, size_t size_bytes, Patience patience, Share *out, Error *error) {
    TRY(turn_take(&shares->turns, size_bytes, patience, error));
    *out = (Share){shares, {shares->budget}};
    charge_in_advance(&out->charge, size_bytes);
    return STATUS_OK;
}

bool share_await_vacancy(const Share *share, int64_t wait_ms) {
    for (int64_t end_ms = monotonic_ms() + wait_ms; budget_exceeded(share->from->budget);
         g_usleep(LOOK_UP_US))
        if (monotonic_ms() >= end_ms)
            return false;
    /* What they have freed is of no use to another process. */
    memory_trim();
    return true;
}

void share_return(Share *share) {
    size_t size_bytes = share->charge.size_bytes;
    charge_clear(&share->charge);
    if (share->from)
        turn_end(&g_steal_pointer(&share->from)->turns, size_bytes);
}
