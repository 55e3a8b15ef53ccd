/* run.h: runs the statements that change tables, when they come to the broker as queries. */
#pragma once

#include "broker/query/query.h"
#include "common/sql/relation.h"
#include "common/sql/syntax/change.h"

/* CREATE, ALTER, DROP and SHOW CREATE. Each yields one row. A change is a commit that needs no task. */
MUST_USE Status define_table(Query *query, const Change *change, SqlRelation *out, Error *error);

/* INSERT and REPLACE: submits the request as a task, waits for that, and yields its id and its count of rows.
 */
MUST_USE Status load_and_wait(Query *query, SqlRelation *out, Error *error);
