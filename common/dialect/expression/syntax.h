/* syntax.h: the grammar of Druid's expression language. Operators and [arrays] are read as calls. */
#pragma once

#include "common/base/status.h"
#include "common/vector/type.h"

enum { EXPRESSION_NESTING_LIMIT = 200 };

typedef enum {
    SYNTAX_LITERAL,
    SYNTAX_NAME,
    SYNTAX_CALL,
    SYNTAX_LAMBDA, /* its parts are the names of its variables, and then its body */
} SyntaxKind;

typedef struct Syntax {
    SyntaxKind kind;
    size_t offset; /* in the source */
    Value value;
    const char *name;
    const struct Syntax **parts;
    size_t part_count;
    int depth;
} Syntax;

MUST_USE Status syntax_parse(Text source, Arena *arena, const Syntax **out, Error *error);

/* Adds the place of `offset` in `source` to an error that is already set. */
void syntax_locate(Text source, size_t offset, Error *error);
