/* damage.h: the error for bytes that break Parquet's rules. Callers put the file and the column before it. */
#pragma once

#include "common/base/status.h"

#define error_damaged(error, ...)                                                                            \
    error_set((error), STATUS_CORRUPT, "the Parquet file is damaged: " __VA_ARGS__)
