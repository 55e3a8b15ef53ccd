#include "common/catalog/patience.h"

#include "common/base/log.h"

enum { PAUSE_MS = 200 };

bool patience_wait(Status status, const Error *error) {
    if (status != STATUS_UNAVAILABLE)
        return false;
    log_warning("waiting for the catalog", log_cause(error));
    g_usleep(PAUSE_MS * 1000);
    return true;
}
