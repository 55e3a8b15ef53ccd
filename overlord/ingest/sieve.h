/* sieve.h: which rows of a batch are still on their way to a segment. The first reason to drop a row counts.
 */
#pragma once

#include "overlord/format/records.h"
#include "overlord/ingest/account.h"

typedef struct {
    Account *account;
    size_t input;
    const char *file;
    const Records *records;
    uint8_t *dropped; /* 1 for each row that is */
    size_t dropped_count;
    bool has_rejected; /* in this batch or an earlier one */
} Sieve;

/* Turns to another batch, and rejects the rows in which its format found a fault. */
void sieve_start(Sieve *sieve, const Records *records, Arena *arena);

/* Counts as read and rejected a line that is in no batch, because it could not be parsed. */
void sieve_reject_line(Sieve *sieve, int64_t line, const char *cause);

/* Returns whether the row was still there. The caller counts it. */
static inline bool sieve_drop(Sieve *sieve, size_t row) {
    bool was_kept = !sieve->dropped[row];
    sieve->dropped[row] = 1;
    sieve->dropped_count += was_kept;
    return was_kept;
}

/* Rejects the row, unless it is dropped already, with the cause `the VALUE in column "COLUMN" PROBLEM`. */
void sieve_reject(Sieve *sieve, size_t row, const Cell *value, const char *column, const char *problem);
