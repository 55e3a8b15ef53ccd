#include "common/base/shortage.h"

#include "common/base/charge.h"
#include "common/base/lasting.h"

enum { SMALL_SHARE = 64, OTHERS_SHARE = 16 };

Status budget_require_room(Budget *budget, size_t extra_bytes, const char *what, Error *error) {
    g_auto(Charge) extra = {budget};
    charge_set(&extra, extra_bytes);
    if (!budget_exceeded(budget))
        return STATUS_OK;
    const Budget *query = budget;
    while (query->parent && query->parent->parent)
        query = query->parent;
    const Budget *node = query->parent;
    size_t alone_bytes = query->used_bytes + lasting_budget.used_bytes;
    if (node && node->limit_bytes && alone_bytes <= node->limit_bytes &&
        alone_bytes + node->limit_bytes / OTHERS_SHARE < node->used_bytes) {
        /* One that holds next to nothing is not the cause, and its failing would be no cure. */
        if (query->used_bytes < node->limit_bytes / SMALL_SHARE)
            return STATUS_OK;
        error_format(error, STATUS_BUSY, "other queries hold the memory that this one needs");
        return error_hint(error, "Try again, or raise --memory.");
    }
    error_format(error, STATUS_LIMIT, "%s needs more memory than this node's memory setting leaves for it",
                 what);
    return error_hint(error, "Narrow the query, or raise --memory.");
}
