#include "cli/sql/session.h"

#include "cli/client/interrupt.h"
#include "cli/client/task.h"
#include "cli/output/terminal.h"
#include "cli/sql/statement.h"
#include "common/base/time/timestamp.h"

enum { SHOWN_LINE_LIMIT = 300 };

/* A context's values may all be strings. */
static Status set(Session *session, const char *body, Error *error) {
    g_autoptr(GRegex) form =
        g_regex_new("^SET\\s+(?|\"([^\"]+)\"|([\\w.]+))\\s*=\\s*(?|'((?:[^']|'')*)'|([-+.\\w]+))\\s*;?\\s*$",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, body, 0, &match))
        return error_set(error, STATUS_INVALID,
                         "expected SET key = literal, such as SET sqlTimeZone = 'Asia/Seoul'");
    g_autofree char *key = g_match_info_fetch(match, 1), *literal = g_match_info_fetch(match, 2);
    g_autoptr(GString) value = g_string_new(literal);
    g_string_replace(value, "''", "'", 0);
    json_object_set_new(session->context, key, json_string(value->str));
    return STATUS_OK;
}

static Status write_rows(Session *session, const char *sql, Error *error) {
    int64_t start_ms = monotonic_ms();
    g_autoptr(json_t) request = json_pack("{s:s, s:O}", "query", sql, "context", session->context);
    g_autoptr(json_t) answer = NULL;
    TRY(client_post(session->client, SQL_API "/task", request, &answer, error));
    g_auto(TaskOutcome) outcome = {0};
    TRY(task_await(session->client, member_text(answer, "taskId"), INTERRUPT_STOPS_TASK, &outcome, error));
    task_print_summary(stderr, &outcome, monotonic_ms() - start_ms);
    return STATUS_OK;
}

static Status print_rows(Session *session, const char *sql, Error *error) {
    g_auto(Arena) arena = {0};
    int64_t start_ms = monotonic_ms(), row_count;
    TRY(query_print(session->client, sql, NULL, session->context, session->format, &row_count, error));
    if (session->is_interactive)
        print_line(stderr, "(%s in %s)", spell_count(&arena, row_count, "row"),
                   spell_duration(&arena, monotonic_ms() - start_ms));
    return STATUS_OK;
}

/* Shows the place that a message gives as "line [2], column [8]". */
static void point_at_error(const char *sql, const Error *error) {
    g_autoptr(GRegex) form =
        g_regex_new("line \\[([1-9]\\d{0,8})\\], column \\[([1-9]\\d{0,8})\\]", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, error->message, 0, &match))
        return;
    g_autofree char *line_text = g_match_info_fetch(match, 1), *column_text = g_match_info_fetch(match, 2);
    size_t number = g_ascii_strtoull(line_text, NULL, 10), column = g_ascii_strtoull(column_text, NULL, 10);
    g_auto(GStrv) lines = g_strsplit(sql, "\n", -1);
    if (number > g_strv_length(lines))
        return;
    char *line = g_strdelimit(lines[number - 1], "\t\r", ' ');
    if (strlen(line) > SHOWN_LINE_LIMIT || (glong)column - 1 > g_utf8_strlen(line, -1))
        return;
    Text before = {line, (size_t)(g_utf8_offset_to_pointer(line, (glong)column - 1) - line)};
    print_line(stderr, "  %s", line);
    print_line(stderr, "  %*s^", (int)text_width(before), "");
}

Status session_run(Session *session, Text statement, Error *error) {
    Text body = statement_body(statement);
    if (body.size == 0)
        return STATUS_OK;
    if (!g_utf8_validate_len(statement.data, statement.size, NULL))
        return error_set(error, STATUS_INVALID, "the statement is not UTF-8 text");
    g_autofree char *sql = g_strndup(body.data, body.size);
    interrupt_catch();
    if (statement_starts_with(body, "SET"))
        return set(session, sql, error);
    bool writes = statement_starts_with(body, "INSERT") || statement_starts_with(body, "REPLACE");
    Status status = (writes ? write_rows : print_rows)(session, sql, error);
    if (status == STATUS_INVALID)
        point_at_error(sql, error);
    return status;
}
