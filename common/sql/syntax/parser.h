/* parser.h: the stream of tokens that the parts of the grammar read.
 *
 * The first failure is kept and the stream ends at once, so every loop stops and no rule checks for errors:
 * it returns a harmless node, and the caller at the top looks once. */
#pragma once

#include "common/sql/syntax/syntax.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_QUOTED_NAME, TOKEN_STRING, TOKEN_NUMBER, TOKEN_SYMBOL } TokenKind;

typedef struct {
    TokenKind kind;
    Position position, end;
    Text text;       /* without quotes and escapes */
    const char *key; /* a symbol, or a word in upper case; otherwise "" */
} Token;

typedef struct {
    Text source;
    Arena *arena;
    SqlNodes parameters;
    Token token, next;
    size_t token_count, parameter_count, depth;
    Error error;
    Change *change; /* while the query of a load is read */
} Parser;

/* Reads the first tokens of a parser that has only its source, arena and parameters. */
void parser_start(Parser *parser);

/* Returns the current token and moves on. */
Token parser_take(Parser *parser);

static inline bool token_is(const Token *token, const char *key) {
    return token->key[0] == key[0] && strcmp(token->key, key) == 0;
}
static inline bool parser_at(const Parser *parser, const char *key) { return token_is(&parser->token, key); }
static inline bool parser_at_pair(const Parser *parser, const char *first, const char *second) {
    return parser_at(parser, first) && token_is(&parser->next, second);
}

static inline bool parser_accept(Parser *parser, const char *key) {
    return parser_at(parser, key) && (parser_take(parser), true);
}
static inline bool parser_accept_pair(Parser *parser, const char *first, const char *second) {
    return parser_at_pair(parser, first, second) && (parser_take(parser), parser_take(parser), true);
}

void parser_expect(Parser *parser, const char *key);

/* Whether the token is a quoted name, or a word that is not reserved. */
bool parser_at_name(const Parser *parser);
const char *parser_name(Parser *parser, const char *wanted);

void parser_fail(Parser *parser, Position position, Status status, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* "expected WANTED, but found TOKEN". */
void parser_unexpected(Parser *parser, const char *wanted);

typedef struct {
    const char *key, *feature;
} Refusal;

/* Fails if the current token starts a feature in `refusals`, which ends with a zeroed row. */
void parser_refuse(Parser *parser, const Refusal *refusals);

/* Fails past SQL_NESTING_LIMIT. */
void parser_check_depth(Parser *parser, size_t depth);

/* The rules that other parts of the grammar use. */
const SqlNode *parse_expression(Parser *parser);
const SqlNode *parse_operand(Parser *parser); /* stops before a comparison or IN */
const SqlNode *parse_primary(Parser *parser);
const SqlNode *parse_interval(Parser *parser);
void parse_list(Parser *parser, const SqlNode *(*parse_item)(Parser *),
                SqlNodes *items); /* adds to `items` */
const Table *parse_query(Parser *parser);
const Table *parse_query_after(Parser *parser, const Table *first); /* its UNION, ORDER BY or LIMIT, if any */
const Table *parse_from(Parser *parser);
void parse_order(Parser *parser, OrderItem **items, size_t *count); /* an ORDER BY, if there is one */
SqlWindow *parse_window(Parser *parser);
void parse_window_clause(Parser *parser, Select *select); /* if there is one */
const Table *parse_subquery(Parser *parser);              /* in parentheses */

/* After an opening parenthesis: a list of expressions, which it adds to `items`, or else the query that it
 * returns. */
const Table *parse_list_or_query(Parser *parser, SqlNodes *items);
const SqlNode *parser_subquery(Parser *parser, Position position, const char *name, SqlNodes args,
                               const Table *query);
const Table *parse_table_name(Parser *parser);
Names parse_names(Parser *parser); /* (column, ...) */
SqlType parse_type(Parser *parser);
Table *parse_alias(Parser *parser); /* name [(column, ...)] */

static inline bool parser_at_query(const Parser *parser) {
    return parser_at(parser, "SELECT") || parser_at(parser, "WITH") || parser_at(parser, "VALUES");
}

/* A table that starts at the current token. */
Table *parser_table(Parser *parser, TableKind kind);
void parser_add_input(Parser *parser, Table *table, const Table *input);

/* These build nodes, and check their depth. */
const SqlNode *parser_node(Parser *parser, SqlNode node);
const SqlNode *parser_literal(Parser *parser, Position position, SqlType type, Value value);
const SqlNode *parser_call(Parser *parser, Position position, const char *name, SqlNodes args);

/* A list that can be added to. */
SqlNodes parser_nodes(Parser *parser, const SqlNode *const *items, size_t count);
#define NODES(parser, ...)                                                                                   \
    parser_nodes((parser), (const SqlNode *[]){__VA_ARGS__},                                                 \
                 sizeof((const SqlNode *[]){__VA_ARGS__}) / sizeof(SqlNode *))
