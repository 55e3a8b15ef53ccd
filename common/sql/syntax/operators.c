/* operators.c: parses the operators between an expression's operands, by precedence climbing. */
#include "common/sql/syntax/parser.h"

typedef enum { NO_OPERATOR, OR, AND, NOT, IS, COMPARISON, MATCH, SUM, PRODUCT, SIGN } Precedence;

static const SqlNode *parse_above(Parser *parser, Precedence floor);

static Precedence precedence_of(const Token *token) {
    static const struct {
        const char *key;
        Precedence precedence;
    } operators[] = {{"OR", OR},         {"AND", AND},       {"IS", IS},        {"=", COMPARISON},
                     {"<>", COMPARISON}, {"!=", COMPARISON}, {"<", COMPARISON}, {"<=", COMPARISON},
                     {">", COMPARISON},  {">=", COMPARISON}, {"NOT", MATCH},    {"BETWEEN", MATCH},
                     {"IN", MATCH},      {"LIKE", MATCH},    {"ILIKE", MATCH},  {"SIMILAR", MATCH},
                     {"+", SUM},         {"-", SUM},         {"*", PRODUCT},    {"/", PRODUCT},
                     {"%", PRODUCT},     {"||", PRODUCT}};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (token_is(token, operators[i].key))
            return operators[i].precedence;
    return NO_OPERATOR;
}

static const SqlNode *negate_if(Parser *parser, bool negated, const SqlNode *node) {
    return negated ? parser_call(parser, node->position, "NOT", NODES(parser, node)) : node;
}

static const SqlNode *parse_is(Parser *parser, const SqlNode *left) {
    static const char *const tests[][2] = {
        {"NULL", "IS NULL"}, {"UNKNOWN", "IS NULL"}, {"TRUE", "IS TRUE"}, {"FALSE", "IS FALSE"}};
    Position position = parser_take(parser).position;
    bool negated = parser_accept(parser, "NOT");
    SqlNodes args = NODES(parser, left);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        if (parser_accept(parser, tests[i][0]))
            return negate_if(parser, negated, parser_call(parser, position, tests[i][1], args));
    if (!parser_accept_pair(parser, "DISTINCT", "FROM"))
        parser_unexpected(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    sql_nodes_add(parser->arena, &args, parse_above(parser, COMPARISON));
    return negate_if(parser, !negated, parser_call(parser, position, "IS NOT DISTINCT FROM", args));
}

static const SqlNode *parse_match(Parser *parser, const SqlNode *left) {
    bool negated = parser_accept(parser, "NOT");
    parser_refuse(parser, (const Refusal[]){{"ILIKE"}, {"SIMILAR", "SIMILAR TO"}, {0}});
    Token word = parser->token;
    SqlNodes args = NODES(parser, left);
    if (parser_accept(parser, "IN")) {
        parser_expect(parser, "(");
        const Table *query = parse_list_or_query(parser, &args);
        parser_expect(parser, ")");
        if (query)
            return negate_if(parser, negated, parser_subquery(parser, word.position, "equal", args, query));
    } else if (parser_accept(parser, "BETWEEN")) {
        parser_refuse(parser, (const Refusal[]){{"SYMMETRIC", "BETWEEN SYMMETRIC"}, {0}});
        sql_nodes_add(parser->arena, &args, parse_above(parser, MATCH));
        parser_expect(parser, "AND");
        sql_nodes_add(parser->arena, &args, parse_above(parser, MATCH));
    } else if (parser_accept(parser, "LIKE")) {
        sql_nodes_add(parser->arena, &args, parse_above(parser, MATCH));
        if (parser_accept(parser, "ESCAPE"))
            sql_nodes_add(parser->arena, &args, parse_above(parser, MATCH));
    } else {
        parser_unexpected(parser, "BETWEEN, IN or LIKE");
    }
    return negate_if(parser, negated, parser_call(parser, word.position, word.key, args));
}

/* a < ALL (query) is NOT (a >= ANY (query)). */
static const SqlNode *parse_quantified(Parser *parser, Token symbol, SqlNodes subject) {
    static const char *const comparisons[][3] = {
        {"=", "equal", "not_equal"},    {"<>", "not_equal", "equal"},    {"!=", "not_equal", "equal"},
        {"<", "less", "greater_equal"}, {"<=", "less_equal", "greater"}, {">", "greater", "less_equal"},
        {">=", "greater_equal", "less"}};
    size_t row = 0;
    while (row + 1 < G_N_ELEMENTS(comparisons) && !token_is(&symbol, comparisons[row][0]))
        row++;
    bool is_all = parser_at(parser, "ALL");
    parser_take(parser);
    return negate_if(parser, is_all,
                     parser_subquery(parser, symbol.position, comparisons[row][1 + is_all], subject,
                                     parse_subquery(parser)));
}

/* A run of ANDs or of ORs is one call, so that a generated filter of any length stays shallow. */
static const SqlNode *parse_binary(Parser *parser, const SqlNode *left, Precedence precedence) {
    Token symbol = parser_take(parser);
    SqlNodes args = NODES(parser, left);
    if (precedence == COMPARISON && (parser_at_pair(parser, "ANY", "(") ||
                                     parser_at_pair(parser, "SOME", "(") || parser_at(parser, "ALL")))
        return parse_quantified(parser, symbol, args);
    do
        sql_nodes_add(parser->arena, &args, parse_above(parser, precedence));
    while (precedence <= AND && parser_accept(parser, symbol.key));
    return parser_call(parser, symbol.position, token_is(&symbol, "!=") ? "<>" : symbol.key, args);
}

static const SqlNode *parse_prefixed(Parser *parser) {
    Position position = parser->token.position;
    const char *name = parser_at(parser, "NOT") ? "NOT" : parser_at(parser, "+") ? "UNARY +" : NULL;
    /* A minus belongs to a number that follows it, or the lowest long could not be written. */
    if (parser_at(parser, "-") && parser->next.kind != TOKEN_NUMBER)
        name = "UNARY -";
    if (!name)
        return parse_primary(parser);
    Precedence precedence = parser_take(parser).kind == TOKEN_WORD ? NOT : SIGN;
    const SqlNode *operand = parse_above(parser, precedence);
    return parser_call(parser, position, name, NODES(parser, operand));
}

static const SqlNode *parse_above(Parser *parser, Precedence floor) {
    parser_check_depth(parser, ++parser->depth);
    const SqlNode *node = parse_prefixed(parser);
    for (Position position = parser->token.position; parser_accept(parser, "["); parser_expect(parser, "]")) {
        const SqlNode *ordinal = parse_expression(parser);
        node = parser_call(parser, position, "ARRAY_ORDINAL", NODES(parser, node, ordinal));
    }
    parser_refuse(parser, (const Refusal[]){{"=>", "a named argument"}, {0}});
    for (Precedence precedence; (precedence = precedence_of(&parser->token)) > floor;)
        node = precedence == IS      ? parse_is(parser, node)
               : precedence == MATCH ? parse_match(parser, node)
                                     : parse_binary(parser, node, precedence);
    parser->depth--;
    return node;
}

const SqlNode *parse_expression(Parser *parser) { return parse_above(parser, NO_OPERATOR); }
const SqlNode *parse_operand(Parser *parser) { return parse_above(parser, MATCH); }
