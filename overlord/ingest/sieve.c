#include "overlord/ingest/sieve.h"

#include "overlord/ingest/convert.h"

void sieve_reject(Sieve *sieve, size_t row, const Cell *value, const char *column, const char *problem) {
    if (!sieve_drop(sieve, row))
        return;
    sieve->has_rejected = true;
    char room[NUMBER_TEXT_BYTES];
    g_autofree char *cause =
        value->kind == CELL_NULL ? g_strdup_printf("column \"%.100s\" %s", column, problem)
        : value->kind >= CELL_LIST
            ? g_strdup_printf("the %s in column \"%.100s\" %s", value->kind == CELL_LIST ? "list" : "object",
                              column, problem)
            : g_strdup_printf("\"%.*s\" in column \"%.100s\" %s", TEXT_SHOWN(cell_spelling(value, room)),
                              column, problem);
    const Records *records = sieve->records;
    int64_t number = records->lines ? records->lines[row] : records->first_row + (int64_t)row;
    account_reject(sieve->account,
                   (Reject){sieve->input, sieve->file, records->lines != NULL, number, cause});
}

void sieve_start(Sieve *sieve, const Records *records, Arena *arena) {
    sieve->records = records;
    sieve->dropped = arena_zeroed(arena, uint8_t, records->row_count);
    sieve->dropped_count = 0;
    for (size_t i = 0; i < records->fault_count; i++) {
        const RecordFault *fault = &records->faults[i];
        sieve_reject(sieve, fault->row, &(Cell){0}, fault->column, fault->problem);
    }
}

void sieve_reject_line(Sieve *sieve, int64_t line, const char *cause) {
    sieve->account->read++;
    sieve->has_rejected = true;
    account_reject(sieve->account, (Reject){sieve->input, sieve->file, true, line, (char *)cause});
}
