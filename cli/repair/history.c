/* history.c: `henge history` lists a datasource's commits, and `henge undo` takes one back. */
#include <unistd.h>

#include "cli/client/task.h"
#include "cli/commands.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "common/base/text/number.h"
#include "common/base/time/timestamp.h"

static const char *datasource_path(Invocation *call, const char *rest) {
    return arena_printf(&call->arena, COORDINATOR_API "/datasources/%s/%s",
                        url_part(&call->arena, call->operands[0]), rest);
}

/* Texts and numbers, with commas between them. */
static const char *joined(const json_t *list, size_t first, Arena *arena) {
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = first; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        g_string_append(text, i > first ? ", " : "");
        if (json_is_string(item))
            g_string_append(text, json_string_value(item));
        else
            g_string_append_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(item));
    }
    return arena_string(arena, text_of(text->str));
}

/* From the first interval's start to the last one's end, without the time of day where that is midnight. */
static const char *spell_span(const json_t *intervals, Arena *arena) {
    const char *first = json_string_value(json_array_get(intervals, 0)),
               *last = json_string_value(json_array_get(intervals, json_array_size(intervals) - 1));
    if (!first || !last || !strchr(last, '/'))
        return "";
    if (g_str_has_prefix(first, timestamp_format(TIME_MIN, NULL).text) &&
        g_str_has_suffix(last, timestamp_format(TIME_MAX, NULL).text))
        return "all time";
    g_autoptr(GString) span = g_string_new_len(first, (gssize)strcspn(first, "/"));
    g_string_append(span, strchr(last, '/'));
    g_string_replace(span, "T00:00:00.000Z", "", 0);
    return arena_string(arena, text_of(span->str));
}

static json_t *history_row(const json_t *entry, Arena *arena) {
    const json_t *undoes = json_object_get(entry, "undoes"), *documents = json_object_get(entry, "documents");
    const char *action = member_text(entry, "action");
    if (json_array_size(undoes))
        action = arena_printf(arena, "%s %s", action, joined(undoes, 0, arena));
    else if (g_str_equal(action, "configure"))
        action = arena_printf(arena, "%s %s", action, joined(documents, 0, arena));
    return json_pack("{s:O, s:O, s:s, s:s, s:O, s:O, s:O, s:O, s:O}", "commit",
                     json_object_get(entry, "commit"), "time", json_object_get(entry, "time"), "action",
                     action, "interval", spell_span(json_object_get(entry, "intervals"), arena), "rows_added",
                     json_object_get(entry, "addedRows"), "rows_removed",
                     json_object_get(entry, "removedRows"), "undoable", json_object_get(entry, "undoable"),
                     "undone_by", json_object_get(entry, "undoneBy"), "task", json_object_get(entry, "task"));
}

static Status run_history(Invocation *call, Error *error) {
    int64_t count = 50;
    TRY(option_number(call, "count", 1, INT32_MAX, &count, error));
    g_autoptr(json_t) entries = NULL;
    TRY(client_get(call->client,
                   datasource_path(call, arena_printf(&call->arena, "history?count=%d", (int)count)),
                   &entries, error));
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(entries); i++)
        json_array_append_new(rows, history_row(json_array_get(entries, i), &call->arena));
    return table_print(call, rows, error);
}

const Command history_command = {
    "history",
    "List the commits of a datasource, the latest first",
    run_history,
    "DATASOURCE",
    1,
    1,
    .description =
        "Rows are counted by whole segments, so a segment that a commit hid in part is not among those "
        "that it removed. A commit is listed for segment-retention, and for as long as it holds segments.",
    .options = (const Option[]){{"count", "NUMBER", "List at most this many. The default is 50."}, {0}},
    .calls_cluster = true,
    .prints_table = true};

static void print_change(const json_t *plan, const char *verb, const char *segments, const char *rows,
                         Arena *arena) {
    if (member_long(plan, segments))
        print_line(stdout, "  %s %s with %s", verb,
                   spell_count(arena, member_long(plan, segments), "segment"),
                   spell_count(arena, member_long(plan, rows), "row"));
}

static void print_plan(const json_t *plan, Arena *arena) {
    const json_t *undone = json_object_get(plan, "undone"), *documents = json_object_get(plan, "documents"),
                 *intervals = json_object_get(plan, "intervals");
    print_line(stdout, "Undoing commit %" G_GINT64_FORMAT " of %s", member_long(plan, "commit"),
               member_text(plan, "dataSource"));
    if (json_array_size(undone) > 1)
        print_line(stdout, "  also takes back what followed from it: %s", joined(undone, 1, arena));
    print_change(plan, "restores", "restoredSegments", "restoredRows", arena);
    print_change(plan, "removes", "removedSegments", "removedRows", arena);
    if (json_array_size(intervals))
        print_line(stdout, "  within %s", spell_span(intervals, arena));
    if (json_array_size(documents))
        print_line(stdout, "  reverts its settings for: %s", joined(documents, 0, arena));
    if (!json_array_size(intervals) && !json_array_size(documents))
        print_line(stdout, "  changes no answer, as later commits have replaced all that it wrote");
}

static Status confirm(Error *error) {
    TRY(output_flush(error));
    char answer[16];
    if (isatty(STDIN_FILENO)) {
        g_printerr("Go on? [y/N] ");
        if (fgets(answer, sizeof answer, stdin) &&
            (!g_ascii_strcasecmp(g_strstrip(answer), "y") || !g_ascii_strcasecmp(answer, "yes")))
            return STATUS_OK;
    }
    error_format(error, STATUS_CONFLICT, "nothing was undone");
    return isatty(STDIN_FILENO) ? STATUS_CONFLICT
                                : error_hint(error, "Add --yes to go on without a terminal.");
}

static Status run_undo(Invocation *call, Error *error) {
    g_autoptr(json_t) request = json_pack("{s:b}", "dryRun", true);
    int64_t commit = 0;
    if (call->operand_count > 1 && (!long_parse(text_of(call->operands[1]), &commit) || commit < 1)) {
        error_format(error, STATUS_INVALID, "\"%s\" is not the number of a commit", call->operands[1]);
        return error_hint(error, "`henge history` lists them.");
    }
    if (commit)
        json_object_set_new(request, "commit", json_integer(commit));
    g_autoptr(json_t) plan = NULL;
    TRY(client_post(call->client, datasource_path(call, "undo"), request, &plan, error));
    print_plan(plan, &call->arena);
    if (option_given(call, "dry-run"))
        return STATUS_OK;
    if (!option_given(call, "yes"))
        TRY(confirm(error));

    json_object_update_new(
        request, json_pack("{s:b, s:O}", "dryRun", false, "commit", json_object_get(plan, "commit")));
    g_autoptr(json_t) reply = NULL;
    g_auto(TaskOutcome) outcome = {0};
    TRY(client_post(call->client, datasource_path(call, "undo"), request, &reply, error));
    TRY(task_await(call->client, member_text(reply, "task"), INTERRUPT_STOPS_TASK, &outcome, error));
    print_line(stdout, "Done, as commit %" G_GINT64_FORMAT ", which can be undone in turn.",
               member_long(outcome.status, "ticket"));
    return STATUS_OK;
}

const Command undo_command = {
    "undo",
    "Take back an overwrite, an append, a drop or a change of settings",
    run_undo,
    "DATASOURCE [COMMIT]",
    1,
    2,
    .description = "It shows what would change, and asks. The datasource then becomes, at one instant, what "
                   "it would be without "
                   "that commit: later loads stay, and compactions that read it are taken back too.\n\n"
                   "Without COMMIT it takes the latest that stands, leaving out compactions, drops by rule, "
                   "kills and undos. So "
                   "each call goes one step further back.",
    .examples = "henge undo events\nhenge undo events 42 --yes",
    .options = (const Option[]){{"yes", NULL, "Do not ask."},
                                {"dry-run", NULL, "Only show what would change."},
                                {0}},
    .calls_cluster = true};
