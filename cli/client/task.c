#include "cli/client/task.h"

#include "cli/client/interrupt.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/base/time/timestamp.h"

enum { SHORTEST_PAUSE_MS = 4, LONGEST_PAUSE_MS = 250, QUIET_MS = 200, SHOWN_REJECTS = 5 };

void task_outcome_clear(TaskOutcome *outcome) {
    json_decref(outcome->status);
    json_decref(outcome->report);
    *outcome = (TaskOutcome){0};
}

const char *task_path(Arena *arena, const char *id, const char *rest) {
    return arena_printf(arena, INDEXER_API "/task/%s%s", url_part(arena, id), rest);
}

static bool has_status(const TaskOutcome *outcome, const char *code) {
    return g_str_equal(member_text(outcome->status, "status"), code);
}

static Status look(Client *client, const char *id, bool wants_progress, TaskOutcome *out, Error *error) {
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) status = NULL;
    g_autoptr(json_t) reports = NULL;
    task_outcome_clear(out);
    TRY(client_insist(client, &(Request){"GET", task_path(&arena, id, "/status")}, &status, error));
    out->status = json_incref(json_object_get(status, "status"));
    if (has_status(out, "RUNNING") && !wants_progress)
        return STATUS_OK;
    Status found =
        client_insist(client, &(Request){"GET", task_path(&arena, id, "/reports")}, &reports, error);
    out->report =
        json_incref(json_object_get(json_object_get(reports, "ingestionStatsAndErrors"), "payload"));
    return found == STATUS_NOT_FOUND ? STATUS_OK : found;
}

Status task_look(Client *client, const char *id, TaskOutcome *out, Error *error) {
    return look(client, id, true, out, error);
}

static void show_progress(const TaskOutcome *task) {
    g_auto(Arena) arena = {0};
    const char *reason = member_text(task->status, "waitingReason"),
               *phase = member_text(task->report, "ingestionState");
    const json_t *input = json_object_get(task->report, "input");
    double total = (double)member_long(input, "bytes"), read = (double)task_row_count(task, "read");
    const char *rows = spell_count(&arena, task_row_count(task, "read"), "row");
    if (*reason)
        progress_show("Waiting", -1, reason);
    else if (g_str_equal(phase, "READ_INPUT") || g_str_equal(phase, "NOT_STARTED"))
        progress_show("Reading", (double)member_long(input, "bytesRead") / MAX(total, 1), rows);
    else
        progress_show(
            "Writing",
            (double)(task_row_count(task, "stored") + task_row_count(task, "rolledUp")) / MAX(read, 1), rows);
}

static Status poll_to_end(Client *client, const char *id, TaskOutcome *out, Error *error) {
    for (int64_t start_ms = monotonic_ms();;) {
        int64_t waited_ms = monotonic_ms() - start_ms;
        bool shows = waited_ms >= QUIET_MS && progress_is_shown();
        TRY(look(client, id, shows, out, error));
        if (!has_status(out, "RUNNING"))
            return STATUS_OK;
        if (shows)
            show_progress(out);
        g_usleep((gulong)CLAMP(waited_ms / 30, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS) * 1000);
    }
}

Status task_await(Client *client, const char *id, Interruption interruption, TaskOutcome *out, Error *error) {
    g_auto(Arena) arena = {0};
    Status status = poll_to_end(client, id, out, error);
    bool stops = status == STATUS_CANCELLED && interruption == INTERRUPT_STOPS_TASK;
    if (stops) {
        interrupt_catch();
        status = client_insist(client, &(Request){"POST", task_path(&arena, id, "/shutdown")}, NULL, error);
        if (status == STATUS_OK) /* it may have been too late */
            status = poll_to_end(client, id, out, error);
    }
    progress_clear();
    if (status == STATUS_NOT_FOUND)
        return stops ? error_set(error, STATUS_CANCELLED, "interrupted before the task was submitted")
                     : status;
    if (status != STATUS_OK)
        return error_hint(error, "The task may still run: see `henge tasks %s`.", id);
    if (has_status(out, "SUCCESS"))
        return STATUS_OK;
    return stops ? error_set(error, STATUS_CANCELLED, "interrupted; the task was stopped and changed nothing")
                 : error_set(error, STATUS_IO, "the task failed: %s", member_text(out->status, "errorMsg"));
}

static void print_effects(FILE *stream, const json_t *chunks, const char *sentence, int64_t counted_rows,
                          Arena *arena) {
    int64_t row_count = 0, partial_count = 0;
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        row_count += member_long(json_array_get(chunks, i), "rows");
        partial_count += member_long(json_array_get(chunks, i), "segmentsInPart");
    }
    const char *rows = spell_count(arena, row_count, "row");
    const char *parts = arena_printf(arena, "a part of %s", spell_count(arena, partial_count, "segment"));
    if (partial_count && counted_rows)
        print_line(stream, "%s %s, as counted before the load.", sentence,
                   spell_count(arena, counted_rows, "row"));
    else if (row_count || partial_count)
        print_line(stream, "%s %s%s%s.", sentence, row_count ? rows : "",
                   row_count && partial_count ? " and " : "", partial_count ? parts : "");
}

void task_print_summary(FILE *stream, const TaskOutcome *outcome, int64_t elapsed_ms) {
    static const struct {
        const char *key, *words;
    } fates[] = {{"rolledUp", "Rolled up"},
                 {"filtered", "Filtered out"},
                 {"outsideIntervals", "Outside the intervals:"},
                 {"rejected", "Rejected"}};
    g_auto(Arena) arena = {0};
    const json_t *report = outcome->report;
    print_line(stream, "Loaded %s into %s in %s.",
               spell_count(&arena, task_row_count(outcome, "stored"), "row"),
               member_text(outcome->status, "dataSource"), spell_duration(&arena, elapsed_ms));
    print_effects(stream, json_object_get(report, "replaced"), "Replaced", outcome->counted_rows, &arena);
    print_effects(stream, json_object_get(report, "hiddenByLaterTasks"), "A later task has already replaced",
                  0, &arena);
    for (size_t i = 0; i < G_N_ELEMENTS(fates); i++)
        if (task_row_count(outcome, fates[i].key))
            print_line(stream, "%s %s.", fates[i].words,
                       spell_count(&arena, task_row_count(outcome, fates[i].key), "row"));
    const json_t *rejects = json_object_get(json_object_get(report, "unparseableEvents"), "buildSegments");
    for (size_t i = 0; i < MIN(json_array_size(rejects), SHOWN_REJECTS); i++)
        print_line(
            stream, "  %s",
            json_string_value(json_array_get(json_object_get(json_array_get(rejects, i), "details"), 0)));
    int64_t skipped_count = member_long(json_object_get(report, "input"), "skippedFileCount");
    if (skipped_count)
        print_line(stream, "Skipped %s.", spell_count(&arena, skipped_count, "file"));
    print_notes(stream, json_object_get(report, "notes"));
}

void print_notes(FILE *stream, const json_t *notes) {
    for (size_t i = 0; i < json_array_size(notes); i++)
        print_line(stream, "Note: %s", json_string_value(json_array_get(notes, i)));
}
