/* splits.h: divides a Parquet file among threads, and fetches the bytes that each needs.
 *
 * A split is a row group, several small ones, or a part of a large one. Pages do not line up across columns,
 * so a part starts in each strip at the page that holds its first row. Threads find those pages as they get
 * to them, by walking the strip from the last one that is known. */
#pragma once

#include "overlord/format/parquet/footer.h"

typedef struct Splitter Splitter;

/* It lives in `arena`. */
Splitter *splitter_new(InputFile *file, const Footer *footer, const ReadRequest *request, Arena *arena);

/* As FormatType's next_split and read_split. */
MUST_USE Status splitter_next(void *splitter, Split *split, bool *found, Error *error);
MUST_USE Status splitter_read(void *splitter, const Split *split, RecordSink *sink, Error *error);
