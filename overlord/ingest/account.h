/* account.h: what became of every row of a load. Thread-safe.
 *
 *     read = stored + rolled up + filtered + outside the intervals + rejected */
#pragma once

#include <jansson.h>

#include "common/base/pack.h"
#include "common/base/time/interval.h"
#include "overlord/source/source.h"

typedef struct {
    size_t input; /* its place in the listing */
    const char *file;
    bool by_line; /* otherwise `number` counts rows */
    int64_t number;
    char *cause;
} Reject;

typedef enum { PHASE_READ, PHASE_DETERMINE_PARTITIONS, PHASE_BUILD_SEGMENTS, PHASE_COMPLETED } Phase;

typedef struct {
    _Atomic Phase phase;
    _Atomic int64_t read, stored, rolled_up, filtered, outside, rejected;
    _Atomic int64_t file_count, total_bytes, read_bytes; /* of the input */

    GMutex lock;     /* guards the rest */
    GArray *rejects; /* the first few, in the order of the input */
    size_t reject_limit;
    json_t *notes;
    json_t *skipped_files;
    size_t skipped_count;
    json_t *subtasks; /* by overlord, how many succeeded and failed */
} Account;

void account_init(Account *account, size_t reject_limit);
void account_clear(Account *account);

/* Forgets the input that has been read, before any row is stored. */
void account_restart(Account *account);

/* Copies the cause. */
void account_reject(Account *account, Reject reject);

/* STATUS_INVALID, with the earliest reject, if there are more than `most`. */
MUST_USE Status account_check_rejects(Account *account, int64_t most, Error *error);

/* Logs a sentence and puts it in the report, once. */
void account_note(Account *account, const char *format, ...) G_GNUC_PRINTF(2, 3);
void account_skip_file(Account *account, SkippedFile file);

void account_count_subtask(Account *account, const char *overlord, bool succeeded);

/* Carry the account of a subtask, whose threads have ended, over to its task's. */
void account_pack(const Account *account, Buffer *out);
void account_merge(Account *account, Record *record, const Listing *listing);

/* The payload of Druid's ingestionStatsAndErrors, with Henge's own keys added. */
json_t *account_report(Account *account);
