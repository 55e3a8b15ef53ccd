/* json.h: what jansson lacks: documents that last as long as an arena, and small steps in building a reply.
 */
#pragma once

#include <jansson.h>

#include "common/base/names.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns `json`, which may be NULL, and lets go of it when `arena` is cleared. */
json_t *json_kept(Arena *arena, json_t *json);

/* The compact text of any value. */
const char *json_spell(Arena *arena, const json_t *json);

/* These return a new reference. */
json_t *json_of_text(Text text);
json_t *json_of_names(Names names);
json_t *json_keys(json_t *object);

/* The object under `key`, which is added if need be. Borrowed. */
json_t *json_member(json_t *object, const char *key);

/* Adds to the integer under `key`, which starts at 0. */
void json_add(json_t *object, const char *key, json_int_t amount);
