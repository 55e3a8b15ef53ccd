/* statement.c: parses a load, finds what it reads, and shows its text without secrets. */
#include "common/dialect/field.h"
#include "common/dialect/key_log.h"
#include "common/sql/load/external.h"
#include "common/sql/request.h"
#include "common/sql/tables.h"

static Status survey_table(const Table *table, Text source, Arena *arena, LoadStatement *out, Error *error) {
    /* The names of WITH count too, which at worst makes the task wait for another in vain. */
    if (table->kind == TABLE_NAMED && schema_has_datasources(table->schema))
        names_add(arena, &out->tables, table->name);
    if (table->kind != TABLE_FUNCTION)
        return STATUS_OK;
    Status status = external_of(table->function, arena, &out->externals[table->function->number], error);
    if (status != STATUS_OK)
        position_locate(source, table->position, error);
    return status;
}

/* The call that yields the sketch from which `node` estimates, or `node`. */
static const SqlNode *unfinalized(const SqlNode *node, Arena *arena) {
    static const char *const sketchers[][2] = {{"APPROX_COUNT_DISTINCT", "DS_HLL"},
                                               {"APPROX_COUNT_DISTINCT_BUILTIN", "DS_HLL"},
                                               {"APPROX_COUNT_DISTINCT_DS_HLL", "DS_HLL"},
                                               {"APPROX_COUNT_DISTINCT_DS_HLL_UTF8", "DS_HLL"},
                                               {"APPROX_COUNT_DISTINCT_DS_THETA", "DS_THETA"},
                                               {"APPROX_QUANTILE_DS", "DS_QUANTILES_SKETCH"}};
    for (size_t i = 0; i < G_N_ELEMENTS(sketchers); i++) {
        if (!sql_node_is_call(node, sketchers[i][0]))
            continue;
        SqlNode call = *node;
        call.name = sketchers[i][1];
        call.args = (SqlNodes){0};
        for (size_t a = 0; a < node->args.count; a++)
            if (a != 1 || !sql_node_is_call(node, "APPROX_QUANTILE_DS")) /* its fraction */
                sql_nodes_add(arena, &call.args, node->args.items[a]);
        return sql_node_new(arena, call);
    }
    return node;
}

/* As in Druid, that concerns only the aggregates that are themselves columns of the result. */
static Status heed_finalization(const Field *context, const Table *query, Arena *arena, Error *error) {
    bool finalizes = true;
    TRY(field_optional_bool(context, "finalizeAggregations", &finalizes, error));
    while (query->kind == TABLE_WITH)
        query = query->inputs[query->input_count - 1];
    for (size_t i = 0; !finalizes && query->select && i < query->select->item_count; i++)
        query->select->items[i].value = unfinalized(query->select->items[i].value, arena);
    return STATUS_OK;
}

Status load_parse(json_t *request, Arena *arena, LoadStatement *out, Error *error) {
    SqlRequest *parsed = arena_new(arena, SqlRequest);
    g_auto(KeyLog) keys = {0};
    Field root = {request, .log = &keys}, context = field_child(&root, "context");
    TRY(request_parse(&root, wall_clock_ms(), NULL, arena, parsed, error));
    const Change *change = parsed->statement.change;
    if (!change || !change_loads(change) || parsed->statement.kind != STATEMENT_QUERY) {
        error_format(error, STATUS_UNSUPPORTED,
                     "a statement other than INSERT and REPLACE is not supported as a task");
        return error_hint(error, "Send it to /druid/v2/sql.");
    }
    *out = (LoadStatement){change->table, change->kind == CHANGE_REPLACE,
                           .externals = arena_array(arena, External, change->function_count),
                           change->function_count, parsed};
    for (size_t i = 0; i < change->mentioned_count; i++)
        TRY(survey_table(change->mentioned[i], parsed->session.source, arena, out, error));
    TRY(heed_finalization(&context, parsed->statement.query, arena, error));
    return key_log_check(&root, error);
}

static void append_literal(GString *text, json_t *value) {
    if (json_is_array(value)) {
        g_string_append(text, "ARRAY[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(text, i ? ", " : "");
            append_literal(text, json_array_get(value, i));
        }
        g_string_append_c(text, ']');
        return;
    }
    g_autofree char *dumped =
        json_is_string(value) ? NULL : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    g_autoptr(GString) quoted = g_string_new(dumped ? dumped : json_string_value(value));
    g_string_replace(quoted, "'", "''", 0);
    g_string_append_printf(text, "'%s'", quoted->str);
}

/* Those of EXTERN are JSON in a string. Any other is redacted as the key of its name would be. */
static void append_redacted(GString *text, Text source, const TableFunction *function,
                            const Argument *argument, json_t *(*redact)(json_t *)) {
    g_autoptr(json_t) value = argument_json(argument->value);
    bool is_json = g_str_equal(function->name, "EXTERN") && json_is_string(value);
    g_autoptr(json_t) plain =
        json_pack("{s:o}", is_json || !argument->name ? "" : argument->name,
                  is_json ? json_loads(json_string_value(value), 0, NULL) : json_incref(value));
    g_autoptr(json_t) shown = redact(plain);
    if (json_equal(plain, shown))
        g_string_append_len(text, source.data + argument->start, argument->end - argument->start);
    else
        append_literal(text, json_object_iter_value(json_object_iter(shown)));
}

char *load_text_redacted(const LoadStatement *statement, json_t *(*redact)(json_t *document)) {
    const Change *change = statement->request->statement.change;
    Text source = statement->request->session.source;
    GString *text = g_string_new(NULL);
    Position done = 0;
    for (size_t i = 0; i < change->mentioned_count; i++) {
        const TableFunction *function = change->mentioned[i]->function;
        for (size_t a = 0; function && a < function->argument_count; a++) {
            const Argument *argument = &function->arguments[a];
            g_string_append_len(text, source.data + done, argument->start - done);
            append_redacted(text, source, function, argument, redact);
            done = argument->end;
        }
    }
    return g_string_free(g_string_append_len(text, source.data + done, (gssize)(source.size - done)), false);
}
