/* suggest.h: works out a task spec that loads an input without losing or misreading anything.
 *
 * A large input is judged by a sample. The spec then makes the task fail at a later value that the sample did
 * not foretell, and a request with "wholeInput" gives one that fits. What no amount of rows can tell, such as
 * whether 03/04 is in March, becomes a question. docs/ingestion.md has the request and answer. */
#pragma once

#include "overlord/suggest/survey.h"

/* `survey` has only what comes before its profiles, and its listing is still empty. */
MUST_USE Status suggest_spec(json_t *request, Survey *survey, json_t **out, Error *error);
