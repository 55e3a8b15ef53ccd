/* from.c: parses the FROM clause: tables, their aliases, and the joins between them. */
#include "common/sql/syntax/change.h"

Names parse_names(Parser *parser) {
    Names names = {0};
    parser_expect(parser, "(");
    do
        arena_append(parser->arena, names.items, names.count, parser_name(parser, "a column's name"));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return names;
}

Table *parse_alias(Parser *parser) {
    Table *alias = parser_table(parser, TABLE_ALIAS);
    alias->name = parser_name(parser, "a name for the table");
    if (parser_at(parser, "("))
        alias->columns = parse_names(parser);
    return alias;
}

const Table *parse_table_name(Parser *parser) {
    Table *table = parser_table(parser, TABLE_NAMED);
    table->name = parser_name(parser, "a table");
    /* The one catalog is called druid. */
    for (int parts = 1; parts < 3 && (parts == 1 || g_str_equal(table->schema, "druid")); parts++) {
        if (!parser_accept(parser, "."))
            break;
        table->schema = table->name;
        table->name = parser_name(parser, "a table");
    }
    return table;
}

/* What follows several opening parentheses may be a query or a join, which shows only after its first part.
 */
static const Table *parse_enclosed(Parser *parser) {
    parser_take(parser);
    const Table *table = parser_at_query(parser) ? parse_query(parser) : parse_from(parser);
    if (table->kind != TABLE_NAMED && table->kind != TABLE_ALIAS && table->kind != TABLE_JOIN)
        table = parse_query_after(parser, table);
    parser_expect(parser, ")");
    return table;
}

static const Table *parse_unnest(Parser *parser) {
    Table *table = parser_table(parser, TABLE_UNNEST);
    parser_take(parser);
    parser_expect(parser, "(");
    sql_nodes_add(parser->arena, &table->rows, parse_expression(parser));
    parser_refuse(parser, (const Refusal[]){{",", "UNNEST of several arrays"}, {0}});
    parser_expect(parser, ")");
    parser_refuse(parser, (const Refusal[]){{"WITH", "WITH ORDINALITY"}, {0}});
    return table;
}

/* TABLE(APPEND('table', ...)), or else a function that names files. */
static const Table *parse_table_call(Parser *parser) {
    Table *table = parser_table(parser, TABLE_FUNCTION);
    parser_take(parser);
    parser_expect(parser, "(");
    if (!parser_accept_pair(parser, "APPEND", "("))
        return parse_table_function(parser, table);
    table->kind = TABLE_UNION;
    table->by_name = true;
    do {
        Table *input = parser_table(parser, TABLE_NAMED);
        if (parser->token.kind != TOKEN_STRING)
            parser_unexpected(parser, "a table's name as a string");
        input->schema = "druid";
        input->name = arena_string(parser->arena, parser_take(parser).text);
        parser_add_input(parser, table, input);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    parser_expect(parser, ")");
    return table;
}

static const Table *parse_source(Parser *parser) {
    parser_refuse(parser, (const Refusal[]){{"LATERAL"}, {0}});
    const Table *table = parser_at(parser, "UNNEST")  ? parse_unnest(parser)
                         : parser_at(parser, "(")     ? parse_enclosed(parser)
                         : parser_at(parser, "TABLE") ? parse_table_call(parser)
                                                      : parse_table_name(parser);
    if (parser_accept(parser, "AS") || parser_at_name(parser)) {
        Table *alias = parse_alias(parser);
        parser_add_input(parser, alias, table);
        table = alias;
    }
    parser_refuse(parser, (const Refusal[]){{"PIVOT"}, {"UNPIVOT"}, {"TABLESAMPLE"}, {0}});
    return table;
}

/* Reads the words up to the joined table. NULL if no join follows. */
static Table *parse_join_words(Parser *parser, bool *needs_condition) {
    Table join = {TABLE_JOIN, parser->token.position};
    *needs_condition = false;
    if (!parser_accept(parser, ",") && !parser_accept_pair(parser, "CROSS", "JOIN")) {
        join.join.natural = parser_accept(parser, "NATURAL");
        bool is_full = parser_accept(parser, "FULL");
        join.join.keeps_left = is_full || parser_accept(parser, "LEFT");
        join.join.keeps_right = is_full || (!join.join.keeps_left && parser_accept(parser, "RIGHT"));
        parser_accept(parser, join.join.keeps_left || join.join.keeps_right ? "OUTER" : "INNER");
        if (parser->token.position == join.position && !parser_at(parser, "JOIN"))
            return NULL;
        parser_expect(parser, "JOIN");
        *needs_condition = !join.join.natural;
    }
    return arena_copy(parser->arena, &join, sizeof join);
}

/* A comma binds as tightly as JOIN does, so each ON sees all the tables before it. */
const Table *parse_from(Parser *parser) {
    size_t depth = parser->depth;
    parser_check_depth(parser, ++parser->depth);
    const Table *table = parse_source(parser);
    bool needs_condition;
    for (Table *join; (join = parse_join_words(parser, &needs_condition)); table = join) {
        parser_check_depth(parser, ++parser->depth);
        parser_add_input(parser, join, table);
        parser_add_input(parser, join, parse_source(parser));
        if (needs_condition && parser_accept(parser, "USING"))
            join->columns = parse_names(parser);
        else if (needs_condition && parser_accept(parser, "ON"))
            join->join.on = parse_expression(parser);
        else if (needs_condition)
            parser_unexpected(parser, "ON or USING");
    }
    parser->depth = depth;
    return table;
}
