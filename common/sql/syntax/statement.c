/* statement.c: parses the text of a request: its SET statements, and then the one statement that it runs. */
#include "common/sql/syntax/change.h"

static void parse_settings(Parser *parser, SelectItem **settings, size_t *count) {
    while (parser_accept(parser, "SET")) {
        SelectItem setting = {.alias = parser_name(parser, "the name of a context parameter")};
        parser_expect(parser, "=");
        setting.value = parse_primary(parser);
        if (setting.value->kind != NODE_LITERAL)
            parser_fail(parser, setting.value->position, STATUS_INVALID,
                        "SET takes only a number, a string, TRUE, FALSE or NULL");
        parser_expect(parser, ";");
        arena_append(parser->arena, *settings, *count, setting);
    }
}

static Status parser_finish(const Parser *parser, Error *error) {
    Status status = parser->error.status;
    if (status != STATUS_OK)
        *error = parser->error;
    return status;
}

Status settings_parse(Text source, Arena *arena, SelectItem **out, size_t *count, Error *error) {
    Parser parser = {source, arena};
    *out = NULL;
    *count = 0;
    parser_start(&parser);
    parse_settings(&parser, out, count);
    return parser_finish(&parser, error);
}

static StatementKind parse_explain(Parser *parser) {
    if (!parser_accept(parser, "EXPLAIN"))
        return STATEMENT_QUERY;
    if (parser_accept(parser, "ANALYZE"))
        return STATEMENT_EXPLAIN_ANALYZE;
    if (parser_accept(parser, "PLAN"))
        parser_expect(parser, "FOR");
    return STATEMENT_EXPLAIN;
}

Status statement_parse(Text source, SqlNodes parameters, Arena *arena, Statement *out, Error *error) {
    static const Refusal statements[] = {{"CREATE", "CREATE of anything but a TABLE"},
                                         {"ALTER", "ALTER of anything but a TABLE"},
                                         {"DROP", "DROP of anything but a TABLE"},
                                         {"SHOW", "SHOW of anything but CREATE TABLE"},
                                         {"UPDATE"},
                                         {"DELETE"},
                                         {"UPSERT"},
                                         {"DESCRIBE"},
                                         {"MERGE"},
                                         {0}};
    Parser parser = {source, arena, parameters};
    parser_start(&parser);
    parse_settings(&parser, &(SelectItem *){NULL}, &(size_t){0});
    *out = (Statement){parse_explain(&parser)};
    parse_load(&parser, out);
    if (!out->change)
        parse_definition(&parser, out);
    if (!out->change) {
        bool asks_for_schema = parser_at(&parser, "SHOW") || parser_at(&parser, "DESCRIBE");
        parser_refuse(&parser, statements);
        if (asks_for_schema)
            error_hint(&parser.error, "Select from INFORMATION_SCHEMA.TABLES or INFORMATION_SCHEMA.COLUMNS.");
        out->query = parse_query(&parser);
    }
    while (parser_accept(&parser, ";"))
        ;
    if (parser.token.kind != TOKEN_END)
        parser_unexpected(&parser, "the end of the query");
    if (parser.parameter_count < parameters.count)
        parser_fail(&parser, parser.token.position, STATUS_INVALID,
                    "the request has more parameters (%zu) than the query has question marks (%zu)",
                    parameters.count, parser.parameter_count);
    return parser_finish(&parser, error);
}
