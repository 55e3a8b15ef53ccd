/* segment.h: an open segment file. It is immutable, so any number of threads may read it. */
#pragma once

#include "common/base/time/interval.h"
#include "common/vector/vector.h"

typedef struct Segment Segment;
typedef struct Column Column;

/* Maps the file and checks every checksum and all structure, so that no later read can fail.
 * Returns STATUS_CORRUPT for a damaged file or one of a newer format. */
MUST_USE Status segment_open(const char *path, Segment **out, Error *error);
void segment_destroy(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_destroy)

/* Gives back the memory of the pages read so far. They are read again when they are needed. */
void segment_release_pages(Segment *segment);

/* Reads the whole file as queries see it. The result changes only if the file does. */
uint64_t segment_checksum(const Segment *segment);

size_t segment_size_bytes(const Segment *segment);
size_t segment_memory_bytes(const Segment *segment); /* what it holds besides its mapping */
size_t segment_row_count(const Segment *segment);    /* at least 1 */
size_t segment_page_count(const Segment *segment);
uint32_t segment_page_rows(const Segment *segment, size_t page);

/* From the earliest row to just after the latest. */
Interval segment_data_interval(const Segment *segment);
bool segment_sorted_by_time(const Segment *segment);

/* TIME_COLUMN, a long that is never null, comes first. */
Schema segment_schema(const Segment *segment);

/* NULL if the segment has none of that name. */
const Column *segment_column(const Segment *segment, const char *name);
const Column *segment_time(const Segment *segment);

/* For one who goes from segment to segment: it tries *place first, and leaves there where the column was. */
const Column *segment_column_near(const Segment *segment, const char *name, size_t *place);

/* Asks the processor for what reading the start of the columns at `places` touches in each of the segments.
 */
void segments_prefetch(const Segment *const *segments, size_t count, const size_t *places,
                       size_t place_count);
