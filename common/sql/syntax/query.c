/* query.c: parses queries and their clauses. */
#include "common/sql/syntax/change.h"

Table *parser_table(Parser *parser, TableKind kind) {
    Table *table = arena_new(parser->arena, Table);
    *table = (Table){kind, parser->token.position};
    if (parser->change)
        arena_append(parser->arena, parser->change->mentioned, parser->change->mentioned_count, table);
    return table;
}

void parser_add_input(Parser *parser, Table *table, const Table *input) {
    arena_append(parser->arena, table->inputs, table->input_count, input);
}

static const SqlNode *star(Parser *parser, Position position) {
    return parser_node(parser, (SqlNode){NODE_STAR, .position = position});
}

static Table *select_all_from(Parser *parser, const Table *from, Select **out) {
    Select *select = *out = arena_new(parser->arena, Select);
    select->from = from;
    arena_append(parser->arena, select->items, select->item_count,
                 (SelectItem){star(parser, from->position)});
    Table *table = parser_table(parser, TABLE_SELECT);
    table->select = select;
    return table;
}

const Table *parse_subquery(Parser *parser) {
    parser_expect(parser, "(");
    const Table *query = parse_query(parser);
    parser_expect(parser, ")");
    return query;
}

/* ROLLUP and CUBE read as calls already. */
static const SqlNode *parse_group_item(Parser *parser) {
    Position position = parser->token.position;
    if (!parser_accept_pair(parser, "GROUPING", "SETS"))
        return parse_expression(parser);
    SqlNodes sets = {0};
    parser_expect(parser, "(");
    parse_list(parser, parse_group_item, &sets);
    parser_expect(parser, ")");
    return parser_call(parser, position, "GROUPING SETS", sets);
}

static SelectItem parse_select_item(Parser *parser) {
    SelectItem item = {parser_at(parser, "*") ? star(parser, parser_take(parser).position)
                                              : parse_expression(parser)};
    if (item.value->kind != NODE_STAR && (parser_accept(parser, "AS") || parser_at_name(parser)))
        item.alias = parser_name(parser, "a name for the column");
    return item;
}

static const Table *parse_select(Parser *parser, Select **out) {
    Table *table = parser_table(parser, TABLE_SELECT);
    Select *select = *out = arena_new(parser->arena, Select);
    table->select = select;
    parser_take(parser);
    select->distinct = !parser_accept(parser, "ALL") && parser_accept(parser, "DISTINCT");
    do
        arena_append(parser->arena, select->items, select->item_count, parse_select_item(parser));
    while (parser_accept(parser, ","));
    if (parser_accept(parser, "FROM"))
        select->from = parse_from(parser);
    if (parser_accept(parser, "WHERE"))
        select->where = parse_expression(parser);
    if (parser_accept(parser, "GROUP")) {
        Position position = parser->token.position;
        SqlNodes items = {0};
        parser_expect(parser, "BY");
        parse_list(parser, parse_group_item, &items);
        select->group_by = parser_call(parser, position, "ROW", items);
    }
    if (parser_accept(parser, "HAVING"))
        select->having = parse_expression(parser);
    parse_window_clause(parser, select);
    return table;
}

static const SqlNode *parse_row(Parser *parser) {
    const SqlNode *row = parse_expression(parser);
    return sql_node_is_call(row, "ROW") ? row : parser_call(parser, row->position, "ROW", NODES(parser, row));
}

/* Sets *open to the SELECT that an ORDER BY or LIMIT after it would belong to, or to NULL. */
static const Table *parse_term(Parser *parser, Select **open) {
    *open = NULL;
    if (parser_at(parser, "SELECT"))
        return parse_select(parser, open);
    if (parser_at(parser, "("))
        return parse_subquery(parser);
    Table *values = parser_table(parser, TABLE_VALUES);
    if (!parser_accept(parser, "VALUES"))
        parser_unexpected(parser, "SELECT, WITH or VALUES");
    parse_list(parser, parse_row, &values->rows);
    return values;
}

static const Table *parse_union(Parser *parser, const Table *table, Select **open) {
    Table *growing = NULL;
    for (size_t depth = parser->depth; parser_at(parser, "UNION"); *open = NULL) {
        if (!growing) {
            growing = parser_table(parser, TABLE_UNION);
            parser_add_input(parser, growing, table);
            table = growing;
        }
        parser_take(parser);
        bool distinct = parser_accept(parser, "DISTINCT") || !parser_accept(parser, "ALL");
        parser_add_input(parser, growing, parse_term(parser, open));
        if (distinct) {
            parser_check_depth(parser, depth += 2);
            table = select_all_from(parser, table, open);
            (*open)->distinct = true;
            growing = NULL;
        }
    }
    parser_refuse(parser, (const Refusal[]){{"INTERSECT"}, {"EXCEPT"}, {0}});
    return table;
}

static OrderItem parse_order_item(Parser *parser) {
    OrderItem item = {parse_expression(parser)};
    item.descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
    item.nulls_last = !parser_accept_pair(parser, "NULLS", "FIRST") &&
                      (parser_accept_pair(parser, "NULLS", "LAST") || item.descending);
    return item;
}

static bool accept_rows(Parser *parser) {
    return parser_accept(parser, "ROW") || parser_accept(parser, "ROWS");
}

void parse_order(Parser *parser, OrderItem **items, size_t *count) {
    if (!parser_accept(parser, "ORDER"))
        return;
    parser_expect(parser, "BY");
    do
        arena_append(parser->arena, *items, *count, parse_order_item(parser));
    while (parser_accept(parser, ","));
}

static void parse_order_and_limit(Parser *parser, Select *select) {
    parse_order(parser, &select->order, &select->order_count);
    for (;;) {
        if (!select->limit && parser_accept(parser, "LIMIT")) {
            select->limit = parser_accept(parser, "ALL") ? NULL : parse_expression(parser);
        } else if (!select->offset && parser_accept(parser, "OFFSET")) {
            select->offset = parse_expression(parser);
            accept_rows(parser);
        } else if (!select->limit && (parser_accept_pair(parser, "FETCH", "FIRST") ||
                                      parser_accept_pair(parser, "FETCH", "NEXT"))) {
            select->limit = parse_expression(parser);
            accept_rows(parser);
            parser_expect(parser, "ONLY");
        } else {
            return;
        }
    }
}

static const Table *parse_sequels(Parser *parser, const Table *first, Select *open) {
    const Table *table = parse_union(parser, first, &open);
    if (parser_at(parser, "ORDER") || parser_at(parser, "LIMIT") || parser_at(parser, "OFFSET") ||
        parser_at(parser, "FETCH")) {
        if (!open)
            table = select_all_from(parser, table, &open);
        parse_order_and_limit(parser, open);
    }
    return table;
}

const Table *parse_query_after(Parser *parser, const Table *first) {
    return parse_sequels(parser, first, NULL);
}

static const Table *parse_ordered(Parser *parser) {
    Select *open;
    const Table *first = parse_term(parser, &open);
    return parse_sequels(parser, first, open);
}

static const Table *parse_with(Parser *parser) {
    Table *with = parser_table(parser, TABLE_WITH);
    parser_take(parser);
    parser_refuse(parser, (const Refusal[]){{"RECURSIVE", "WITH RECURSIVE"}, {0}});
    do {
        Table *definition = parse_alias(parser);
        parser_expect(parser, "AS");
        parser_add_input(parser, definition, parse_subquery(parser));
        parser_add_input(parser, with, definition);
    } while (parser_accept(parser, ","));
    parser_add_input(parser, with, parse_ordered(parser));
    return with;
}

const Table *parse_query(Parser *parser) {
    parser_check_depth(parser, ++parser->depth);
    const Table *query = parser_at(parser, "WITH") ? parse_with(parser) : parse_ordered(parser);
    parser->depth--;
    return query;
}

const Table *parse_list_or_query(Parser *parser, SqlNodes *items) {
    if (parser_at_query(parser))
        return parse_query(parser);
    size_t count = items->count;
    parse_list(parser, parse_expression, items);
    const SqlNode *only = items->count == count + 1 ? items->items[count] : NULL;
    if (!only || only->kind != NODE_SUBQUERY || !g_str_equal(only->name, "SCALAR"))
        return NULL;
    items->count = count;
    return parse_query_after(parser, only->query);
}

const SqlNode *parser_subquery(Parser *parser, Position position, const char *name, SqlNodes args,
                               const Table *query) {
    return parser_node(
        parser, (SqlNode){NODE_SUBQUERY, .position = position, .name = name, .args = args, .query = query});
}
