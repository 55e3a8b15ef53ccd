/* primary.c: parses the operands of an expression: literals, names, calls and the forms with keywords. */
#include <math.h>

#include "common/base/text/number.h"
#include "common/sql/syntax/parser.h"

static const SqlNode *null_literal(Parser *parser, Position position) {
    return parser_literal(parser, position, SQL_NULL, value_null(TYPE_STRING));
}

static const SqlNode *parse_number(Parser *parser) {
    Position position = parser->token.position;
    bool negative = parser_accept(parser, "-");
    Text text = parser_take(parser).text;
    if (negative)
        text = text_of(arena_printf(parser->arena, "-%.*s", (int)text.size, text.data ? text.data : ""));
    int64_t whole;
    if (long_parse(text, &whole))
        return parser_literal(parser, position, whole == (int32_t)whole ? SQL_INTEGER : SQL_BIGINT,
                              value_long(whole));
    double real = 0;
    if (!double_parse(text, &real) || !isfinite(real))
        parser_fail(parser, position, STATUS_INVALID, "the number %.*s is out of range", TEXT_SHOWN(text));
    bool scientific = text.size && (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size));
    return parser_literal(parser, position, scientific ? SQL_DOUBLE : SQL_DECIMAL, value_double(real));
}

static const SqlNode *parse_string(Parser *parser) {
    Token token = parser_take(parser);
    return parser_literal(parser, token.position, SQL_CHAR, value_string(token.text));
}

static const SqlNode *parse_parameter(Parser *parser) {
    Position position = parser_take(parser).position;
    if (parser->parameter_count++ >= parser->parameters.count) {
        parser_fail(parser, position, STATUS_INVALID, "parameter %zu has no value", parser->parameter_count);
        return null_literal(parser, position);
    }
    SqlNode parameter = *parser->parameters.items[parser->parameter_count - 1];
    parameter.position = position;
    return parser_node(parser, parameter);
}

static const SqlNode *parse_reference(Parser *parser) {
    SqlNode node = {NODE_NAME, .position = parser->token.position,
                    .quoted = parser->token.kind != TOKEN_WORD};
    node.name = parser_name(parser, "an expression");
    /* Of catalog.schema.table.column, the table is enough to tell. */
    for (int parts = 1; parts < 4 && node.name && parser_accept(parser, "."); parts++) {
        node.table = node.name;
        node.name = parser_accept(parser, "*") ? NULL : parser_name(parser, "a column's name");
    }
    node.kind = node.name ? NODE_NAME : NODE_STAR;
    return parser_node(parser, node);
}

static const SqlNode *parse_parenthesized(Parser *parser) {
    Position position = parser_take(parser).position;
    SqlNodes items = {0};
    const Table *query = parser_at(parser, ")") ? NULL : parse_list_or_query(parser, &items);
    parser_expect(parser, ")");
    if (query)
        return parser_subquery(parser, position, "SCALAR", items, query);
    return items.count == 1 ? items.items[0] : parser_call(parser, position, "ROW", items);
}

static const SqlNode *parse_array(Parser *parser) {
    Position position = parser_take(parser).position;
    SqlNodes items = {0};
    parser_expect(parser, "[");
    if (!parser_at(parser, "]"))
        parse_list(parser, parse_expression, &items);
    parser_expect(parser, "]");
    return parser_call(parser, position, "ARRAY", items);
}

/* CASE(condition, result, ..., else), or SIMPLE CASE(operand, value, result, ..., else). */
static const SqlNode *parse_case(Parser *parser) {
    Position position = parser_take(parser).position;
    SqlNodes args = {0};
    bool searched = parser_at(parser, "WHEN");
    if (!searched)
        sql_nodes_add(parser->arena, &args, parse_expression(parser));
    do {
        parser_expect(parser, "WHEN");
        sql_nodes_add(parser->arena, &args, parse_expression(parser));
        parser_expect(parser, "THEN");
        sql_nodes_add(parser->arena, &args, parse_expression(parser));
    } while (parser_at(parser, "WHEN"));
    sql_nodes_add(parser->arena, &args,
                  parser_accept(parser, "ELSE") ? parse_expression(parser) : null_literal(parser, position));
    parser_expect(parser, "END");
    return parser_call(parser, position, searched ? "CASE" : "SIMPLE CASE", args);
}

/* Lengths and precisions have no effect, as in Druid. */
SqlType parse_type(Parser *parser) {
    SqlType type = SQL_NULL;
    if (!sql_type_parse(parser->token.key, &type))
        parser_unexpected(parser, "a type such as BIGINT, DOUBLE, VARCHAR or TIMESTAMP");
    parser_take(parser);
    if (type == SQL_DOUBLE)
        parser_accept(parser, "PRECISION");
    if (type == SQL_CHAR && parser_accept(parser, "VARYING"))
        type = SQL_VARCHAR;
    if (parser_accept(parser, "(")) {
        parse_list(parser, parse_operand, &(SqlNodes){0});
        parser_expect(parser, ")");
    }
    while (parser_accept(parser, "ARRAY"))
        type = sql_array_of(type);
    return type;
}

static const SqlNode *parse_typed_literal(Parser *parser) {
    SqlNode cast = {NODE_CAST, .position = parser->token.position};
    cast.type = parse_type(parser);
    const SqlNode *text = parse_string(parser);
    cast.args = NODES(parser, text);
    return parser_node(parser, cast);
}

/* Each of these reads what stands between the parentheses of one function, and may rename the call. */

static void add_argument(Parser *parser, SqlNode *call) {
    sql_nodes_add(parser->arena, &call->args, parse_expression(parser));
}

static void parse_further_arguments(Parser *parser, SqlNode *call) {
    if (parser_accept(parser, ","))
        parse_list(parser, parse_expression, &call->args);
}

static const SqlNode *parse_unit(Parser *parser) {
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_STRING)
        parser_unexpected(parser, "a unit of time such as HOUR or DAY");
    return parse_string(parser);
}

static void parse_cast(Parser *parser, SqlNode *call) {
    add_argument(parser, call);
    parser_expect(parser, "AS");
    *call = (SqlNode){NODE_CAST, parse_type(parser), call->position, .args = call->args};
}

static void parse_extract(Parser *parser, SqlNode *call) {
    const SqlNode *unit = parse_unit(parser);
    parser_expect(parser, "FROM");
    add_argument(parser, call);
    sql_nodes_add(parser->arena, &call->args, unit);
    call->name = "TIME_EXTRACT";
}

static void parse_rounding(Parser *parser, SqlNode *call) {
    add_argument(parser, call);
    if (parser_accept(parser, "TO")) {
        sql_nodes_add(parser->arena, &call->args, parse_unit(parser));
        call->name = g_str_equal(call->name, "FLOOR") ? "FLOOR TO" : "CEIL TO";
    }
}

static void parse_unit_first(Parser *parser, SqlNode *call) {
    sql_nodes_add(parser->arena, &call->args, parse_unit(parser));
    parse_further_arguments(parser, call);
}

static void parse_position(Parser *parser, SqlNode *call) {
    sql_nodes_add(parser->arena, &call->args, parse_operand(parser));
    parser_expect(parser, "IN");
    add_argument(parser, call);
    if (parser_accept(parser, "FROM"))
        add_argument(parser, call);
}

static void parse_substring(Parser *parser, SqlNode *call) {
    add_argument(parser, call);
    if (!parser_accept(parser, "FROM")) {
        parse_further_arguments(parser, call);
        return;
    }
    add_argument(parser, call);
    if (parser_accept(parser, "FOR"))
        add_argument(parser, call);
}

static void parse_trim(Parser *parser, SqlNode *call) {
    if (parser_accept(parser, "LEADING"))
        call->name = "LTRIM";
    else if (parser_accept(parser, "TRAILING"))
        call->name = "RTRIM";
    else
        parser_accept(parser, "BOTH");
    const SqlNode *first = parser_at(parser, "FROM") ? NULL : parse_expression(parser);
    if (parser_accept(parser, "FROM"))
        add_argument(parser, call);
    if (first)
        sql_nodes_add(parser->arena, &call->args, first);
}

static void parse_json_value(Parser *parser, SqlNode *call) {
    parse_list(parser, parse_expression, &call->args);
    if (parser_accept(parser, "RETURNING"))
        call->type = parse_type(parser);
    parser_refuse(parser, (const Refusal[]){{"DEFAULT", "ON EMPTY or ON ERROR"},
                                            {"NULL", "ON EMPTY or ON ERROR"},
                                            {"ERROR", "ON EMPTY or ON ERROR"},
                                            {0}});
}

/* Each member is [KEY] name VALUE value, or name : value. */
static void parse_json_object(Parser *parser, SqlNode *call) {
    while (!parser_at(parser, ")") && (call->args.count == 0 || parser_accept(parser, ","))) {
        if (!token_is(&parser->next, "VALUE") && !token_is(&parser->next, ":"))
            parser_accept(parser, "KEY");
        add_argument(parser, call);
        if (!parser_accept(parser, ":") && !parser_accept(parser, ","))
            parser_expect(parser, "VALUE");
        add_argument(parser, call);
    }
}

static void parse_arguments(Parser *parser, SqlNode *call) {
    static const struct {
        const char *name;
        void (*parse)(Parser *parser, SqlNode *call);
    } forms[] = {{"CAST", parse_cast},
                 {"CEIL", parse_rounding},
                 {"CEILING", parse_rounding},
                 {"EXTRACT", parse_extract},
                 {"FLOOR", parse_rounding},
                 {"JSON_OBJECT", parse_json_object},
                 {"JSON_VALUE", parse_json_value},
                 {"POSITION", parse_position},
                 {"SUBSTRING", parse_substring},
                 {"TIMESTAMPADD", parse_unit_first},
                 {"TIMESTAMPDIFF", parse_unit_first},
                 {"TRIM", parse_trim}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_str_equal(forms[i].name, call->name)) {
            forms[i].parse(parser, call);
            return;
        }
    }
    if (g_str_equal(call->name, "COUNT") && parser_accept(parser, "*"))
        return;
    call->distinct = parser_accept(parser, "DISTINCT");
    if (call->distinct || parser_accept(parser, "ALL") || !parser_at(parser, ")"))
        parse_list(parser, parse_expression, &call->args);
    else if (g_str_equal(call->name, "COUNT"))
        parser_unexpected(parser, "\"*\" or an expression");
    parser_refuse(parser, (const Refusal[]){{"ORDER", "ORDER BY in a function's arguments"}, {0}});
}

static const SqlNode *parse_call(Parser *parser) {
    Token name = parser_take(parser);
    SqlNode call = {NODE_CALL, .position = name.position, .name = name.key};
    if (name.kind == TOKEN_QUOTED_NAME) {
        g_autofree char *upper = g_ascii_strup(name.text.data, (gssize)name.text.size);
        call.name = arena_string(parser->arena, text_of(upper));
    }
    parser_expect(parser, "(");
    parse_arguments(parser, &call);
    parser_expect(parser, ")");
    if (call.kind == NODE_CALL && parser_accept_pair(parser, "FILTER", "(")) {
        parser_expect(parser, "WHERE");
        call.filter = parse_expression(parser);
        parser_expect(parser, ")");
    }
    if (parser_at_pair(parser, "IGNORE", "NULLS"))
        parser_refuse(parser, (const Refusal[]){{"IGNORE", "IGNORE NULLS"}, {0}});
    parser_accept_pair(parser, "RESPECT", "NULLS");
    parser_refuse(parser, (const Refusal[]){{"WITHIN", "WITHIN GROUP"}, {0}});
    if (call.kind == NODE_CALL && parser_accept(parser, "OVER"))
        call.over = parse_window(parser);
    return parser_node(parser, call);
}

const SqlNode *parse_primary(Parser *parser) {
    Position position = parser->token.position;
    TokenKind next = parser->next.kind;
    if (parser->token.kind == TOKEN_STRING)
        return parse_string(parser);
    if (parser->token.kind == TOKEN_NUMBER || (parser_at(parser, "-") && next == TOKEN_NUMBER))
        return parse_number(parser);
    if (parser_at(parser, "("))
        return parse_parenthesized(parser);
    if (parser_at(parser, "?"))
        return parse_parameter(parser);
    if (parser_accept(parser, "NULL"))
        return null_literal(parser, position);
    if (parser_at(parser, "TRUE") || parser_at(parser, "FALSE"))
        return parser_literal(parser, position, SQL_BOOLEAN, value_long(*parser_take(parser).key == 'T'));
    if (parser_at(parser, "CASE"))
        return parse_case(parser);
    if (parser_at_pair(parser, "ARRAY", "["))
        return parse_array(parser);
    if (next == TOKEN_STRING && (parser_at(parser, "TIMESTAMP") || parser_at(parser, "DATE")))
        return parse_typed_literal(parser);
    if (parser_at(parser, "INTERVAL") &&
        (next == TOKEN_STRING || next == TOKEN_NUMBER || token_is(&parser->next, "-")))
        return parse_interval(parser);
    if (parser_accept(parser, "EXISTS"))
        return parser_subquery(parser, position, "EXISTS", (SqlNodes){0}, parse_subquery(parser));
    bool is_call = token_is(&parser->next, "(") &&
                   (parser_at_name(parser) || parser_at(parser, "LEFT") || parser_at(parser, "RIGHT"));
    return is_call ? parse_call(parser) : parse_reference(parser);
}
