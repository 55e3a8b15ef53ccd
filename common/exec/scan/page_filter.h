/* page_filter.h: a scan's filter, compiled for one segment into steps on a page's bit mask.
 *
 * Whatever tests one column becomes a set of its keys, which the column answers from statistics, bitmaps or
 * encoded values. A test of a string that is no range, such as a regular expression, becomes one too, by
 * asking each dictionary entry, once enough rows have come by for that to pay. The rest is evaluated on the
 * rows that the cheaper tests have left. */
#pragma once

#include "common/exec/scan/reader.h"

typedef struct PageFilter PageFilter;

/* For the segment that `reader` is in. `times`, unless NULL, also restricts the rows' instants. */
PageFilter *page_filter_new(Arena *arena, SegmentReader *reader, const Expr *condition, const KeySet *times);

/* What the page's statistics alone can tell. */
Match page_filter_match(const PageFilter *filter, size_t page);

/* Clears the rows that do not pass. *count is how many the mask has, before and after. `scratch` is reset. */
MUST_USE Status page_filter_apply(PageFilter *filter, size_t page, Mask *mask, size_t *count, Arena *scratch,
                                  Error *error);
