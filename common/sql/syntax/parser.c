#include "common/sql/syntax/parser.h"

#include <stdlib.h>

/* Only the words that the grammar needs, which are fewer than in Druid. Sorted. */
static const char reserved_words[][12] = {
    "ALL",      "AND",     "AS",      "BETWEEN",     "BY",     "CASE",   "CLUSTERED",   "CROSS",
    "DISTINCT", "ELSE",    "END",     "ESCAPE",      "EXCEPT", "EXISTS", "FALSE",       "FETCH",
    "FOR",      "FROM",    "FULL",    "GROUP",       "HAVING", "IN",     "INNER",       "INTERSECT",
    "IS",       "JOIN",    "LATERAL", "LEFT",        "LIKE",   "LIMIT",  "NATURAL",     "NOT",
    "NULL",     "OFFSET",  "ON",      "OR",          "ORDER",  "OVER",   "PARTITIONED", "PIVOT",
    "RIGHT",    "SELECT",  "TABLE",   "TABLESAMPLE", "THEN",   "TO",     "TRUE",        "UNION",
    "UNNEST",   "UNPIVOT", "USING",   "VALUES",      "WHEN",   "WHERE",  "WINDOW",      "WITH"};

static int compare_words(const void *a, const void *b) { return strcmp(a, b); }

bool parser_at_name(const Parser *parser) {
    const Token *token = &parser->token;
    return token->kind == TOKEN_QUOTED_NAME ||
           (token->kind == TOKEN_WORD && !bsearch(token->key, reserved_words, G_N_ELEMENTS(reserved_words),
                                                  sizeof *reserved_words, compare_words));
}

const char *parser_name(Parser *parser, const char *wanted) {
    Token token = parser->token;
    if (!parser_at_name(parser)) {
        parser_unexpected(parser, wanted);
        if (token.kind == TOKEN_WORD)
            error_hint(&parser->error, "To use a reserved word as a name, put it in double quotes.");
        return "";
    }
    if (memchr(token.text.data, '\0', token.text.size))
        parser_fail(parser, token.position, STATUS_INVALID, "a name cannot hold the character U+0000");
    return arena_string(parser->arena, parser_take(parser).text);
}

void parser_fail(Parser *parser, Position position, Status status, const char *format, ...) {
    if (parser->error.status != STATUS_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_format(&parser->error, status, "%s", message);
    position_locate(parser->source, position, &parser->error);
    parser->token = parser->next = (Token){.position = position, .end = position, .key = ""};
}

void parser_unexpected(Parser *parser, const char *wanted) {
    Token token = parser->token;
    Text found = {parser->source.data + token.position, token.end - token.position};
    if (token.kind == TOKEN_END)
        found = text_of("the end of the query");
    const char *quote = token.kind == TOKEN_SYMBOL ? "\"" : "";
    parser_fail(parser, token.position, STATUS_INVALID, "expected %s, but found %s%.*s%s", wanted, quote,
                TEXT_SHOWN(found), quote);
}

void parser_expect(Parser *parser, const char *key) {
    if (!parser_accept(parser, key))
        parser_unexpected(parser, g_ascii_isalpha(*key) ? key : arena_printf(parser->arena, "\"%s\"", key));
}

void parser_refuse(Parser *parser, const Refusal *refusals) {
    for (; refusals->key; refusals++)
        if (parser_at(parser, refusals->key))
            parser_fail(parser, parser->token.position, STATUS_UNSUPPORTED, "%s is not supported",
                        refusals->feature ? refusals->feature : refusals->key);
}

void parser_check_depth(Parser *parser, size_t depth) {
    if (depth > SQL_NESTING_LIMIT)
        parser_fail(parser, parser->token.position, STATUS_LIMIT,
                    "the query nests deeper than the limit of %d levels", SQL_NESTING_LIMIT);
}

void parse_list(Parser *parser, const SqlNode *(*parse_item)(Parser *), SqlNodes *items) {
    parser_check_depth(parser, ++parser->depth);
    do
        sql_nodes_add(parser->arena, items, parse_item(parser));
    while (parser_accept(parser, ","));
    parser->depth--;
}

const SqlNode *parser_node(Parser *parser, SqlNode node) {
    const SqlNode *built = sql_node_new(parser->arena, node);
    parser_check_depth(parser, built->depth);
    return built;
}

const SqlNode *parser_literal(Parser *parser, Position position, SqlType type, Value value) {
    return parser_node(parser, (SqlNode){NODE_LITERAL, type, position, .value = value});
}

const SqlNode *parser_call(Parser *parser, Position position, const char *name, SqlNodes args) {
    return parser_node(parser, (SqlNode){NODE_CALL, .position = position, .name = name, .args = args});
}

SqlNodes parser_nodes(Parser *parser, const SqlNode *const *items, size_t count) {
    SqlNodes nodes = {0};
    for (size_t i = 0; i < count; i++)
        sql_nodes_add(parser->arena, &nodes, items[i]);
    return nodes;
}
