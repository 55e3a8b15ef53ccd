/* submitter.h: the user for whom a task works. A task may find out what it reads only when it runs, so it
 * has that user's rights, as they are then. The name is kept in the payload, which the overlord writes. */
#pragma once

#include "common/node/http/user.h"

void submitter_note(const User *user, json_t *payload);

/* STATUS_FORBIDDEN if the user has been removed since. */
MUST_USE Status submitter_read(Catalog *catalog, const char *task_id, Arena *arena, const User **out,
                               Error *error);
