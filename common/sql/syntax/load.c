/* load.c: parses INSERT and REPLACE, and the table functions that they read. */
#include "common/sql/syntax/change.h"

Change *parse_changed_table(Parser *parser, ChangeKind kind) {
    const Table *table = parse_table_name(parser);
    if (table->schema && !g_str_equal(table->schema, "druid"))
        parser_fail(parser, table->position, STATUS_INVALID,
                    "tables can be changed only in the schema druid");
    return arena_copy(parser->arena, &(Change){kind, table->name}, sizeof(Change));
}

/* A unit or a period, as a word or a string. */
static const char *parse_period(Parser *parser) {
    static const char *const units[][2] = {{"SECOND", "PT1S"},      {"MINUTE", "PT1M"}, {"HOUR", "PT1H"},
                                           {"DAY", "P1D"},          {"WEEK", "P1W"},    {"MONTH", "P1M"},
                                           {"QUARTER", "P3M"},      {"YEAR", "P1Y"},    {"ALL", PERIOD_ALL},
                                           {"ALL TIME", PERIOD_ALL}};
    if (parser_accept_pair(parser, "ALL", "TIME"))
        return PERIOD_ALL;
    const char *text = arena_string(parser->arena, parser->token.text);
    Period period;
    bool known = parser->token.kind == TOKEN_STRING && period_parse(parser->token.text, &period) &&
                 period_cuts_time(period);
    for (size_t i = 0; !known && i < G_N_ELEMENTS(units); i++) {
        known = g_ascii_strcasecmp(text, units[i][0]) == 0;
        text = known ? units[i][1] : text;
    }
    if (!known)
        parser_unexpected(parser, "HOUR, DAY, MONTH, YEAR, ALL, or a period such as 'PT6H'");
    parser_take(parser);
    return text;
}

const char *parse_partitioned_by(Parser *parser) {
    if (!parser_accept_pair(parser, "PARTITIONED", "BY"))
        return NULL;
    bool is_floor = parser_accept_pair(parser, "FLOOR", "(");
    if (!is_floor && !parser_accept_pair(parser, "TIME_FLOOR", "("))
        return parse_period(parser);
    if (!text_equal(parser->token.text, text_of(TIME_COLUMN)))
        parser_unexpected(parser, TIME_COLUMN);
    parser_take(parser);
    parser_expect(parser, is_floor ? "TO" : ",");
    const char *period = parse_period(parser);
    parser_expect(parser, ")");
    return period;
}

static bool at_column_list(const Parser *parser) {
    Parser ahead = {.token = parser->next};
    return parser_at(parser, "(") && parser_at_name(&ahead);
}

void parse_load(Parser *parser, Statement *out) {
    bool replaces = parser_at(parser, "REPLACE");
    if (!replaces && !parser_at(parser, "INSERT"))
        return;
    parser_take(parser);
    parser_expect(parser, "INTO");
    parser_accept(parser, "TABLE");
    if (parser_at(parser, "EXTERN") && (token_is(&parser->next, "(") || token_is(&parser->next, "GOOGLE")))
        parser_fail(parser, parser->token.position, STATUS_UNSUPPORTED,
                    "exporting with INSERT INTO EXTERN is not supported");
    Change *change = parse_changed_table(parser, replaces ? CHANGE_REPLACE : CHANGE_INSERT);
    if (at_column_list(parser))
        change->columns = parse_names(parser);
    if (replaces && !parser_accept_pair(parser, "OVERWRITE", "ALL")) {
        if (!parser_accept_pair(parser, "OVERWRITE", "WHERE"))
            parser_unexpected(parser, "OVERWRITE ALL or OVERWRITE WHERE");
        change->overwritten = parse_expression(parser);
    }
    out->change = parser->change = change;
    out->query = parse_query(parser);
    change->declared.period = parse_partitioned_by(parser);
    if (parser_accept_pair(parser, "CLUSTERED", "BY"))
        parse_list(parser, parse_expression, &change->clustered);
}

static Argument parse_argument(Parser *parser) {
    Argument argument = {0};
    if (token_is(&parser->next, "=>")) {
        argument.name = parser_name(parser, "an argument's name");
        parser_take(parser);
    }
    argument.start = parser->token.position;
    argument.value = parse_expression(parser);
    argument.end = parser->token.position;
    return argument;
}

/* Also TYPE('COMPLEX<json>'), which gives a type by its native name. */
static SqlType parse_extended_type(Parser *parser) {
    if (!parser_accept_pair(parser, "TYPE", "("))
        return parse_type(parser);
    ValueType native = TYPE_STRING;
    if (parser->token.kind != TOKEN_STRING ||
        !type_parse(arena_string(parser->arena, parser->token.text), &native))
        parser_fail(parser, parser->token.position, STATUS_UNSUPPORTED, "the type %.*s is not supported",
                    TEXT_SHOWN(parser->token.text));
    parser_take(parser);
    parser_expect(parser, ")");
    return sql_type_of_runtime(native);
}

static void parse_extension(Parser *parser, TableFunction *function) {
    parser_expect(parser, "(");
    do {
        SqlColumn column = {parser_name(parser, "a column's name")};
        column.type = parse_extended_type(parser);
        arena_append(parser->arena, function->columns, function->column_count, column);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

const Table *parse_table_function(Parser *parser, Table *table) {
    if (!parser->change) {
        parser_fail(parser, table->position, STATUS_UNSUPPORTED,
                    "a table function is not supported outside INSERT and REPLACE, unless it is APPEND");
        return table;
    }
    TableFunction *function = arena_new(parser->arena, TableFunction);
    table->function = function;
    function->name = parser_take(parser).key;
    function->number = parser->change->function_count++;
    parser_expect(parser, "(");
    parser_check_depth(parser, ++parser->depth);
    do
        arena_append(parser->arena, function->arguments, function->argument_count, parse_argument(parser));
    while (parser_accept(parser, ","));
    parser->depth--;
    parser_expect(parser, ")");
    parser_expect(parser, ")");
    if (parser_accept(parser, "EXTEND") || parser_at(parser, "("))
        parse_extension(parser, function);
    return table;
}
