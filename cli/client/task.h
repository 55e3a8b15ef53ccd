/* task.h: follows a task to its end, and tells what it did. */
#pragma once

#include "cli/client/client.h"

/* Start with `g_auto(TaskOutcome) outcome = {0};`. */
typedef struct {
    json_t *status;
    json_t *report; /* the payload of ingestionStatsAndErrors, or NULL */
    /* The rows that a query found where the task then replaced, or 0. A report counts only whole segments. */
    int64_t counted_rows;
} TaskOutcome;

void task_outcome_clear(TaskOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TaskOutcome, task_outcome_clear)

/* `rest` is "" or such as "/status". */
const char *task_path(Arena *arena, const char *id, const char *rest);

/* As it is now. */
MUST_USE Status task_look(Client *client, const char *id, TaskOutcome *out, Error *error);

typedef enum { INTERRUPT_LEAVES_TASK, INTERRUPT_STOPS_TASK } Interruption;

/* Shows progress until the task ends, also across a change of overlord or a restart of the broker. A task
 * that failed is STATUS_IO with its cause, and has an outcome too. */
MUST_USE Status task_await(Client *client, const char *id, Interruption interruption, TaskOutcome *out,
                           Error *error);

/* Of a task that succeeded: its rows, what it replaced or left out, and its notes. */
void task_print_summary(FILE *stream, const TaskOutcome *outcome, int64_t elapsed_ms);

static inline int64_t task_row_count(const TaskOutcome *outcome, const char *fate) {
    return member_long(json_object_get(outcome->report, "rows"), fate);
}

/* A list of sentences. */
void print_notes(FILE *stream, const json_t *notes);
