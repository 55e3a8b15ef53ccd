/* login.h: tells from Basic credentials who sent a request.
 *
 * Only a password's first use on a node pays for its hash. The node then remembers a keyed digest of it, for
 * as long as the stored hash stays the same, and reads the user's document again when its copy is older than
 * LOGIN_FRESH_MS. So whoever changes a user and then waits that long knows that every node has the change. */
#pragma once

#include "common/node/http/user.h"

enum { LOGIN_FRESH_MS = 250 };

/* Thread-safe. */
typedef struct Logins Logins;

/* Both arguments must outlive it. */
MUST_USE Status logins_new(Catalog *catalog, const char *admin_password, Logins **out, Error *error);
void logins_destroy(Logins *logins);

/* Before the first check. Without one, no user but the admin signs in while Redis is out of reach. */
void logins_set_recall(Logins *logins, UserRecall recall, void *context);

/* `authorization` is the header's value, or NULL. Fails with STATUS_FORBIDDEN unless it holds a user's name
 * and password. The user lasts as long as `arena`. */
MUST_USE Status logins_check(Logins *logins, const char *authorization, Arena *arena, const User **out,
                             Error *error);
