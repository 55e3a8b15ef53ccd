/* window.c: parses what follows OVER, and the WINDOW clause. */
#include "common/sql/syntax/parser.h"

static bool at_frame(const Parser *parser) {
    return parser_at(parser, "ROWS") || parser_at(parser, "RANGE") || parser_at(parser, "GROUPS");
}

static Bound parse_bound(Parser *parser) {
    if (parser_accept_pair(parser, "CURRENT", "ROW"))
        return (Bound){BOUND_CURRENT};
    const SqlNode *distance = parser_accept(parser, "UNBOUNDED") ? NULL : parse_operand(parser);
    if (parser_accept(parser, "PRECEDING"))
        return (Bound){distance ? BOUND_PRECEDING : BOUND_FIRST, distance};
    if (!parser_accept(parser, "FOLLOWING"))
        parser_unexpected(parser, "PRECEDING or FOLLOWING");
    return (Bound){distance ? BOUND_FOLLOWING : BOUND_LAST, distance};
}

static void parse_frame(Parser *parser, SqlWindow *window) {
    parser_refuse(parser, (const Refusal[]){{"GROUPS", "a frame of GROUPS"}, {0}});
    Token unit = parser_take(parser);
    window->has_frame = true;
    window->counts_rows = token_is(&unit, "ROWS");
    bool has_end = parser_accept(parser, "BETWEEN");
    window->start = parse_bound(parser);
    if (has_end) {
        parser_expect(parser, "AND");
        window->end = parse_bound(parser);
    }
    if (window->start.kind > window->end.kind || window->start.kind == BOUND_LAST ||
        window->end.kind == BOUND_FIRST)
        parser_fail(parser, unit.position, STATUS_INVALID, "this frame would start after it ends");
    if (parser_accept_pair(parser, "EXCLUDE", "NO"))
        parser_expect(parser, "OTHERS");
    parser_refuse(parser, (const Refusal[]){{"EXCLUDE", "EXCLUDE in a frame"}, {0}});
}

SqlWindow *parse_window(Parser *parser) {
    SqlWindow *window = arena_new(parser->arena, SqlWindow);
    *window = (SqlWindow){parser->token.position, .start = {BOUND_FIRST}, .end = {BOUND_CURRENT}};
    bool is_enclosed = parser_accept(parser, "(");
    if (!is_enclosed ||
        (parser_at_name(parser) && !parser_at_pair(parser, "PARTITION", "BY") && !at_frame(parser)))
        window->base = parser_name(parser, "a window");
    if (!is_enclosed)
        return window;
    if (parser_accept_pair(parser, "PARTITION", "BY"))
        parse_list(parser, parse_expression, &window->keys);
    window->partition_count = window->keys.count;
    parse_order(parser, &window->order, &window->order_count);
    for (size_t i = 0; i < window->order_count; i++)
        sql_nodes_add(parser->arena, &window->keys, window->order[i].value);
    if (at_frame(parser))
        parse_frame(parser, window);
    parser_expect(parser, ")");
    return window;
}

void parse_window_clause(Parser *parser, Select *select) {
    if (!parser_accept(parser, "WINDOW"))
        return;
    do {
        const char *name = parser_name(parser, "a name for the window");
        parser_expect(parser, "AS");
        if (!parser_at(parser, "("))
            parser_expect(parser, "(");
        SqlWindow *window = parse_window(parser);
        window->name = name;
        arena_append(parser->arena, select->windows, select->window_count, window);
    } while (parser_accept(parser, ","));
}
