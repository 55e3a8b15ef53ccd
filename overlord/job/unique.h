/* unique.h: makes sure that a load repeats no primary key, within itself or with the rows that it leaves
 * visible.
 *
 * Loads into such a table wait for the earlier ones (tasks/waiting.h), so each sees all keys that could
 * clash. Within a segment, equal keys are neighbours. Segments that could share keys are grouped by them.
 * Each shardSpec gets a key range, so that later loads fetch only the segments that could clash. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "overlord/job/job.h"

typedef struct KeyCheck KeyCheck;

/* Puts itself before the job's sink, to see each new segment. It lives in the job's arena. */
KeyCheck *key_check_start(Job *job, const Declaration *declared);

/* When all segments are built. STATUS_INVALID names a key that would repeat. */
MUST_USE Status key_check_finish(KeyCheck *check, Error *error);
