#include "common/base/lasting.h"

#include <stdint.h>

Budget lasting_budget;

size_t lasting_share_bytes(size_t share) {
    return lasting_budget.parent ? lasting_budget.parent->limit_bytes / share : SIZE_MAX;
}
