/* request.h: what a SQL request says besides how its rows are written. */
#pragma once

#include "common/dialect/field.h"
#include "common/node/http/http.h"
#include "common/sql/bind/bind.h"

/* The body as a JSON request, also if it is bare SQL. The SET statements of its query are in its context. */
MUST_USE Status request_read(HttpRequest *request, json_t **out, Error *error);

typedef struct SqlRequest {
    Session session;
    Statement statement;
} SqlRequest;

/* `out` lives in `arena` and points into the document, which request_read made. If the statement cannot be
 * parsed, `http`, unless NULL, is told how to fail. */
MUST_USE Status request_parse(const Field *root, int64_t now_ms, HttpRequest *http, Arena *arena,
                              SqlRequest *out, Error *error);

/* The caller gets the reference. */
json_t *json_of_literal(const SqlNode *literal);
