/* segment_report.h: prints what a segment holds, for `henge inspect`. */
#pragma once

#include "common/segment/segment.h"

typedef struct {
    char **columns; /* ends with NULL; NULL for all */
    gboolean dictionary, ids, bitmaps;
} ReportOptions;

/* STATUS_INVALID, before anything is printed, if the segment lacks one of the columns. */
MUST_USE Status segment_report(const Segment *segment, const ReportOptions *options, Error *error);
