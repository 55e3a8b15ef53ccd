/* sql.c: prints, in Markdown, the CPU time that SQL takes to become a plan, and that its rows take to be
 * written. The tables are lists of values, so no cluster is needed. */
#include <stdio.h>
#include <time.h>

#include "broker/sql/results.h"
#include "common/sql/bind/bind.h"

static const char events[] =
    "WITH events (__time, channel, country, city, page, is_robot, added, deleted, price) AS "
    "(VALUES (TIMESTAMP '2024-03-01 09:30:00', '#en', 'Norway', 'Oslo', 'Main page', FALSE, 1234, 56, "
    "19.99)) ";

static const char dashboard[] =
    "SELECT TIME_FLOOR(CAST(__time AS TIMESTAMP), 'PT1H') AS \"__timestamp\", channel AS \"channel\", "
    "SUM(added) AS \"SUM(added)\", COUNT(*) AS \"count\" FROM events "
    "WHERE __time >= TIME_PARSE('2024-03-01T00:00:00') AND __time < TIME_PARSE('2024-03-08T00:00:00') "
    "AND country IN ('Norway', 'Peru', 'Korea') AND NOT is_robot "
    "GROUP BY TIME_FLOOR(CAST(__time AS TIMESTAMP), 'PT1H'), channel ORDER BY \"SUM(added)\" DESC LIMIT "
    "10000";

static double cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static SqlRelation plan(Query *query, const char *text) {
    Session session = {text_of(text)};
    Statement statement;
    SqlRelation result;
    Error error;
    if (statement_parse(session.source, (SqlNodes){0}, query->builder.arena, &statement, &error) !=
            STATUS_OK ||
        bind_query(statement.query, &session, (TableOpener){0}, &query->builder, query->execution, &result,
                   &error) != STATUS_OK)
        g_error("%s", error.message);
    return result;
}

static void time_planning(const char *what, const char *select, int rounds) {
    g_autofree char *text = g_strconcat(events, select, NULL);
    double best_us = 1e18;
    for (int round = 0; round < rounds; round++) {
        double start_us = cpu_us();
        Arena arena = {0};
        plan(&(Query){.builder.arena = &arena, .execution = &(Execution){.thread_count = 1}}, text);
        arena_clear(&arena);
        best_us = MIN(best_us, cpu_us() - start_us);
    }
    printf("| %s | %.0f |\n", what, best_us);
}

/* `start`, then `item` with each number below `count` in the place of its #, and `end`. */
static void time_list(const char *what, const char *start, const char *item, int count, const char *end) {
    g_autoptr(GString) text = g_string_new(start);
    const char *mark = strchr(item, '#');
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%.*s%d%s", i ? ", " : "", (int)(mark - item), item, i, mark + 1);
    g_autofree char *label = g_strdup_printf("%d %s", count, what);
    time_planning(label, g_string_append(text, end)->str, 10);
}

static void time_writing(const char *format) {
    g_auto(Arena) arena = {0};
    g_autoptr(json_t) request = json_pack("{s:s}", "resultFormat", format);
    Query query = {
        .builder.arena = &arena, .root.json = request, .execution = &(Execution){.thread_count = 1}};
    SqlRelation table = plan(&query, arena_printf(&arena, "%s SELECT * FROM events", events));
    Batch rows =
        batch_take(&table.plan->values, arena_zeroed(&arena, uint32_t, BATCH_ROWS), BATCH_ROWS, &arena);
    QueryOutput output;
    Error error;
    if (results_prepare(&query, &table, NULL, &output, &error) != STATUS_OK)
        g_error("%s", error.message);
    g_auto(Buffer) body = {0};
    double best_us = 1e18;
    for (int round = 0; round < 200; round++) {
        body.size = 0;
        double start_us = cpu_us();
        output.write(output.state, &rows, &body);
        best_us = MIN(best_us, cpu_us() - start_us);
    }
    printf("| `%s` | %.0f | %.0f |\n", format, best_us * 1000 / BATCH_ROWS, (double)body.size / best_us);
}

int main(void) {
    printf("| Parsing and binding | µs |\n|---|--:|\n");
    time_planning("`SELECT COUNT(*)`", "SELECT COUNT(*) FROM events", 2000);
    time_planning("A Superset chart", dashboard, 2000);
    for (int count = 1000; count <= 100000; count *= 100)
        time_list("values after `IN`", "SELECT 1 FROM events WHERE added IN (", "#", count, ")");
    for (int count = 1000; count <= 10000; count *= 10)
        time_list("different aggregates", "SELECT ", "SUM(added + #)", count, " FROM events");

    printf("\n| Writing a row of 9 columns | ns | MB/s |\n|---|--:|--:|\n");
    time_writing("object");
    time_writing("array");
    time_writing("csv");
    return 0;
}
