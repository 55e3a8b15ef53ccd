/* keys.h: the tables that say which keys each object of a task spec may have.
 *
 * Druid ignores a key that it does not know, so a typing mistake changes a load in silence. Here every key
 * is used, reported as having no effect, or refused. */
#pragma once

#include "common/base/names.h"
#include "common/dialect/field.h"
#include "common/node/http/user.h"
#include "common/storage/waiter.h"

typedef enum {
    KEY_USED,
    KEY_NO_EFFECT, /* tunes something that Henge does not have or need */
    KEY_REFUSED,   /* a feature that Henge lacks: accepted only while it is false or empty */
} KeyUse;

/* A table ends with a row that has no name. */
typedef struct Key {
    const char *name;
    KeyUse use;
    const struct Key *children; /* of its object, so that a misplaced key can be told where it belongs */
} Key;

/* What the operator lets a task read, and for whom it works. */
typedef struct {
    char *const *folders; /* ends with NULL */
    const char *hosts;    /* patterns, with commas between them */
    const char *deep_storage;
    const char *own_folder, *redis, *private_paths; /* the overlord's settings */
    const char *own_servers; /* see overlord/source/own_servers.h; NULL if not known yet */
    const User *user;        /* NULL without authentication */
    Waiter client;           /* if the work is done for a request */
} Access;

static inline const User *access_user(Access access) { return access.user ? access.user : &user_anyone; }

/* What the parsers of a spec's parts share. What they return lives in `arena` or in the document. */
typedef struct {
    Arena *arena;
    Access access;
    const Key *root_keys;
    Names ignored; /* the paths of the keys that have no effect */
} SpecParser;

/* `object` must be an object, or absent, with no key but those of the table. */
MUST_USE Status keys_check(SpecParser *parser, const Field *object, const Key *keys, Error *error);

/* Lists `field`, if it is present, as having no effect. */
void spec_ignore(SpecParser *parser, const Field *field);

/* Fails as STATUS_UNSUPPORTED if `field` is one of the NULL-terminated `names`, which Druid has. */
MUST_USE Status spec_refuse_any_of(const Field *field, const char *what, const char *const *names,
                                   Error *error);

/* An optional list of strings. */
MUST_USE Status spec_names(SpecParser *parser, const Field *object, const char *key, Names *out,
                           Error *error);

/* An optional string, or Druid's {"type": "default", "password": ...}. No error shows its value. */
MUST_USE Status spec_secret(const Field *object, const char *key, const char **out, Error *error);
