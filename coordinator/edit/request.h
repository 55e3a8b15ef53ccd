/* request.h: an edit as the JSON of its task, from which it is planned.
 *
 *   {"type": "mark_unused" or "mark_used", "dataSource": D, "interval": I, "versions": [...], "segmentIds":
 * [...]}
 *   {"type": "drop_by_rule", "dataSource": D}
 *   {"type": "undo", "dataSource": D, "commit": N}
 *   {"type": "kill", ...}     Druid's kill task */
#pragma once

#include "common/catalog/follower.h"
#include "coordinator/edit/marks.h"

typedef struct {
    const char *type, *datasource;
    const char *id; /* may be NULL */
    Choice choice;
    uint64_t target; /* undo */
} EditRequest;

/* It points into `task` and `arena`. */
MUST_USE Status edit_request_parse(json_t *task, Arena *arena, EditRequest *out, Error *error);

/* Under the follower's lock, which the edit needs for as long as it is used. Plans from the commits below
 * `ticket`, and adds what the edit would do to the object `report`. */
MUST_USE Status edit_request_plan(const EditRequest *request, const Follower *follower, uint64_t ticket,
                                  Arena *arena, Edit *out, json_t *report, Error *error);

/* Gives it a ticket. Adds an id to `task` unless it has one. */
MUST_USE Status edit_submit(Catalog *catalog, json_t *task, Error *error);

json_t *intervals_json(Intervals intervals);
json_t *tickets_json(const uint64_t *tickets, size_t count);

/* The kind of each. */
json_t *documents_json(Documents documents);
