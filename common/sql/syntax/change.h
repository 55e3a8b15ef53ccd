/* change.h: the statements that load, declare and drop tables, and the table functions that name files. */
#pragma once

#include "common/catalog/model/declaration.h"
#include "common/sql/syntax/parser.h"

typedef enum {
    CHANGE_INSERT,
    CHANGE_REPLACE,
    CHANGE_CREATE,
    CHANGE_DROP,
    CHANGE_ADD_COLUMNS,
    CHANGE_ALTER_COLUMN,
    CHANGE_SHOW_CREATE,
} ChangeKind;

/* The query of an INSERT or a REPLACE is its Statement's. */
struct Change {
    ChangeKind kind;
    const char *table;
    bool if_needed; /* IF EXISTS, or IF NOT EXISTS */

    /* CREATE has all of it, ALTER only columns, and a load only `period`. */
    Declaration declared;
    bool sets_encoding, sets_compression; /* ALTER COLUMN */

    Names columns;              /* that a load lists after the table's name */
    const SqlNode *overwritten; /* NULL for OVERWRITE ALL */
    SqlNodes clustered;
    const Table **mentioned; /* every table of its query, at any depth */
    size_t mentioned_count, function_count;
};

static inline bool change_loads(const Change *change) { return change->kind <= CHANGE_REPLACE; }

typedef struct {
    const char *name; /* NULL if it is given by position */
    const SqlNode *value;
    Position start, end;
} Argument;

/* TABLE(name(arguments)) [EXTEND] (columns). */
struct TableFunction {
    const char *name; /* in upper case */
    Argument *arguments;
    size_t argument_count;
    SqlColumn *columns;
    size_t column_count;
    size_t number;           /* among those of its statement, from 0 */
    const Schema *signature; /* load_parse sets it, and `columns` if they are given as JSON */
};

/* These leave the parser as it is unless it is at such a statement. */
void parse_load(Parser *parser, Statement *out);
void parse_definition(Parser *parser, Statement *out);

const Table *parse_table_function(Parser *parser, Table *table); /* after TABLE and its parenthesis */

/* What they share. */
Change *parse_changed_table(Parser *parser, ChangeKind kind);
const char *parse_partitioned_by(Parser *parser); /* as in Declaration.period */
