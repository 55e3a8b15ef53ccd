/* definition.c: parses CREATE TABLE, ALTER TABLE, DROP TABLE and SHOW CREATE TABLE, in Impala's words for
 * Kudu. */
#include <inttypes.h>

#include "common/base/text/number.h"
#include "common/sql/syntax/change.h"

enum { MOST_HASH_PARTITIONS = 10000 };

static int64_t parse_count(Parser *parser, int64_t most) {
    int64_t count = 0;
    if (parser->token.kind != TOKEN_NUMBER || !long_parse(parser->token.text, &count) || count < 1 ||
        count > most)
        parser_unexpected(parser, arena_printf(parser->arena, "a number from 1 to %" PRId64, most));
    parser_take(parser);
    return count;
}

static void fail_with(Parser *parser, Position position, const Error *error) {
    bool is_first = parser->error.status == STATUS_OK;
    parser_fail(parser, position, error->status, "%s", error->message);
    if (is_first)
        error_hint(&parser->error, "%s", error->hint);
}

/* Takes the next word, and returns Henge's name for it if it is one of Kudu's. */
static const char *parse_choice(Parser *parser) {
    static const char *const synonyms[][2] = {{"AUTO_ENCODING", "auto"},     {"PLAIN_ENCODING", "plain"},
                                              {"BIT_SHUFFLE", "bitshuffle"}, {"DICT_ENCODING", "dictionary"},
                                              {"PREFIX_ENCODING", "prefix"}, {"DEFAULT_COMPRESSION", "auto"},
                                              {"NO_COMPRESSION", "none"}};
    Token token = parser_take(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (token_is(&token, synonyms[i][0]))
            return synonyms[i][1];
    return arena_string(parser->arena, token.text);
}

static bool parse_storage_option(Parser *parser, Change *change, ColumnOptions *options) {
    Position position = parser->next.position;
    Error error;
    Status status;
    if (parser_accept(parser, "ENCODING")) {
        change->sets_encoding = true;
        status = encoding_parse(parse_choice(parser), &options->encoding, &error);
    } else if (parser_accept(parser, "COMPRESSION")) {
        change->sets_compression = true;
        status = compression_parse(parse_choice(parser), &options->compression, &error);
    } else {
        return false;
    }
    if (status != STATUS_OK)
        fail_with(parser, position, &error);
    return true;
}

static void parse_column_type(Parser *parser, DeclaredColumn *column) {
    Token token = parser->token;
    SqlType type;
    if (parser_accept_pair(parser, "VARCHAR", "(")) {
        type = SQL_VARCHAR;
        column->max_chars = parse_count(parser, INT32_MAX);
        parser_expect(parser, ")");
    } else {
        type = parser_accept(parser, "JSON") ? SQL_JSON : parse_type(parser);
    }
    column->type = declared_type_find(declared_type_name(type == SQL_REAL ? SQL_DOUBLE : type));
    if (column->type)
        return;
    Error error;
    error_format(&error, STATUS_UNSUPPORTED, "a column of type %s is not supported", sql_type_describe(type));
    error_hint(&error, "Use BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, VARCHAR, TIMESTAMP, "
                       "JSON, or an ARRAY of BIGINT, DOUBLE or VARCHAR.");
    fail_with(parser, token.position, &error);
}

static void set_key(Parser *parser, Declaration *declared, Names key) {
    if (declared->key.count)
        parser_fail(parser, parser->token.position, STATUS_INVALID,
                    "a table has one PRIMARY KEY, which may list several columns");
    declared->key = key;
}

static void parse_column(Parser *parser, Change *change) {
    static const Refusal lacking[] = {{"DEFAULT"}, {"COMMENT"}, {"BLOCK_SIZE"}, {"UNIQUE"}, {"REFERENCES"},
                                      {"CHECK"},   {0}};
    Declaration *declared = &change->declared;
    DeclaredColumn column = {parser_name(parser, "a column's name")};
    parse_column_type(parser, &column);
    for (;;) {
        if (parser_accept_pair(parser, "PRIMARY", "KEY"))
            set_key(parser, declared,
                    (Names){arena_copy(parser->arena, &column.name, sizeof column.name), 1});
        else if (parser_accept_pair(parser, "NOT", "NULL"))
            column.not_null = true;
        else if (!parser_accept(parser, "NULL") && !parse_storage_option(parser, change, &column.options))
            break;
    }
    parser_refuse(parser, lacking);
    arena_append(parser->arena, declared->columns, declared->column_count, column);
}

static void parse_elements(Parser *parser, Change *change) {
    parser_refuse(parser,
                  (const Refusal[]){{"AS", "CREATE TABLE ... AS"}, {"LIKE", "CREATE TABLE ... LIKE"}, {0}});
    parser_expect(parser, "(");
    do {
        if (parser_accept_pair(parser, "PRIMARY", "KEY"))
            set_key(parser, &change->declared, parse_names(parser));
        else
            parse_column(parser, change);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

static void parse_hash_partitions(Parser *parser, Declaration *declared) {
    static const Refusal ranges[] = {
        {"RANGE", "PARTITION BY RANGE"}, {",", "more than one level of PARTITION BY"}, {0}};
    parser_refuse(parser, ranges);
    parser_expect(parser, "HASH");
    declared->hashed = parser_at(parser, "(") ? parse_names(parser) : declared->key;
    parser_expect(parser, "PARTITIONS");
    declared->bucket_count = parse_count(parser, MOST_HASH_PARTITIONS);
    parser_refuse(parser, ranges);
}

static void parse_layout(Parser *parser, Declaration *declared) {
    for (;;) {
        if (!declared->bucket_count && parser_accept_pair(parser, "PARTITION", "BY")) {
            parse_hash_partitions(parser, declared);
        } else if (!declared->period && parser_at_pair(parser, "PARTITIONED", "BY")) {
            declared->period = parse_partitioned_by(parser);
        } else if (!declared->clustered.count && parser_accept_pair(parser, "CLUSTERED", "BY")) {
            do
                arena_append(parser->arena, declared->clustered.items, declared->clustered.count,
                             parser_name(parser, "a column's name"));
            while (parser_accept(parser, ","));
        } else if (parser_accept_pair(parser, "STORED", "AS")) {
            parser_expect(parser, "KUDU");
        } else {
            parser_refuse(parser, (const Refusal[]){{"COMMENT"}, {"TBLPROPERTIES"}, {0}});
            return;
        }
    }
}

static bool accept_if_not_exists(Parser *parser) {
    if (!parser_accept_pair(parser, "IF", "NOT"))
        return false;
    parser_expect(parser, "EXISTS");
    return true;
}

static Change *parse_create(Parser *parser) {
    bool if_needed = accept_if_not_exists(parser);
    Change *change = parse_changed_table(parser, CHANGE_CREATE);
    change->if_needed = if_needed;
    parse_elements(parser, change);
    parse_layout(parser, &change->declared);
    return change;
}

static Change *parse_alter(Parser *parser) {
    Change *change = parse_changed_table(parser, CHANGE_ADD_COLUMNS);
    parser_refuse(parser, (const Refusal[]){{"DROP", "ALTER TABLE ... DROP"},
                                            {"RENAME", "ALTER TABLE ... RENAME"},
                                            {"CHANGE", "ALTER TABLE ... CHANGE"},
                                            {0}});
    if (parser_accept(parser, "ADD")) {
        if (!parser_accept(parser, "COLUMN"))
            parser_accept(parser, "COLUMNS");
        change->if_needed = accept_if_not_exists(parser);
        if (parser_at(parser, "("))
            parse_elements(parser, change);
        else
            parse_column(parser, change);
        return change;
    }
    change->kind = CHANGE_ALTER_COLUMN;
    if (!parser_accept(parser, "ALTER"))
        parser_unexpected(parser, "ADD COLUMN or ALTER COLUMN");
    parser_accept(parser, "COLUMN");
    DeclaredColumn column = {parser_name(parser, "a column's name")};
    parser_expect(parser, "SET");
    if (!parse_storage_option(parser, change, &column.options))
        parser_unexpected(parser, "ENCODING or COMPRESSION");
    parse_storage_option(parser, change, &column.options);
    arena_append(parser->arena, change->declared.columns, change->declared.column_count, column);
    return change;
}

void parse_definition(Parser *parser, Statement *out) {
    if (parser_accept_pair(parser, "CREATE", "TABLE")) {
        out->change = parse_create(parser);
    } else if (parser_accept_pair(parser, "ALTER", "TABLE")) {
        out->change = parse_alter(parser);
    } else if (parser_accept_pair(parser, "DROP", "TABLE")) {
        bool if_needed = parser_accept_pair(parser, "IF", "EXISTS");
        out->change = parse_changed_table(parser, CHANGE_DROP);
        out->change->if_needed = if_needed;
    } else if (parser_accept_pair(parser, "SHOW", "CREATE")) {
        parser_expect(parser, "TABLE");
        out->change = parse_changed_table(parser, CHANGE_SHOW_CREATE);
    }
}
