/* user.h: who sent a request, and what they may do.
 *
 * A user is the catalog's document of the kind "user" that has their name:
 *
 *     {"admin": false, "read": ["sales_*"], "write": ["scratch"], "lookups": ["*"], "hash": "$argon2id$..."}
 *
 * The lists hold patterns, in which `*` matches any text and `?` one character. */
#pragma once

#include <jansson.h>

#include "common/catalog/document.h"
#include "common/expr/expr.h"

#define KIND_USER "user"

/* The one user that is no document: its password is a setting. */
#define ADMIN_NAME "admin"

typedef enum {
    RIGHT_READ,  /* of a datasource */
    RIGHT_WRITE, /* of a datasource; whoever has it may read too */
    RIGHT_LOOKUP,
    RIGHT_COUNT,
} Right;

extern const char *const right_keys[RIGHT_COUNT]; /* in the document */

typedef struct {
    const char *name; /* "" for anyone, on a node without authentication */
    bool is_admin;
    struct Patterns {
        const char **items;
        size_t count;
    } patterns[RIGHT_COUNT];
    const char *hash; /* of the password */
} User;

extern const User user_anyone, user_admin;

bool user_may(const User *user, Right right, const char *name);
static inline bool user_may_write_some(const User *user) {
    return user->is_admin || user->patterns[RIGHT_WRITE].count;
}

/* These fail with STATUS_FORBIDDEN, in the same words whether or not the thing exists. `action` completes
 * "only an admin may". */
MUST_USE Status user_require(const User *user, Right right, const char *name, Error *error);
MUST_USE Status user_require_admin(const User *user, const char *action, Error *error);

/* Drops the names that the user may not use from a list that ends with NULL, and returns the list. */
const char **user_filter(const User *user, Right right, const char **names);

/* One that finds only the user's lookups, in the process's LookupSource. */
Builder user_builder(const User *user, Arena *arena, bool default_for_null);

/* Whether a user can have this name. Basic authentication cannot carry a colon. */
bool user_name_is_valid(const char *name);

/* Copies all that it needs into `arena`. */
MUST_USE Status user_from_json(const char *name, json_t *document, Arena *arena, User *out, Error *error);

/* Finds a user's document in a node's own copy of the catalog, for while Redis is out of reach. False if the
 * node has no copy yet. Thread-safe. */
typedef bool (*UserRecall)(void *context, const char *name, Arena *arena, Document *out);

/* The latest version of the document, or NULL if there is none. `version` may be NULL. */
MUST_USE Status user_read_json(Catalog *catalog, const char *name, json_t **out, uint64_t *version,
                               Error *error);
