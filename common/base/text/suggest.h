/* suggest.h: finds the name that somebody probably meant. */
#pragma once

#include "common/base/status.h"

/* Start with `{.typed = name}` and offer every valid name. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing is near */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* Adds `Did you mean "NAME"?` to a set error if a name was near, and returns the error's status. */
Status suggestion_hint(const Suggestion *suggestion, Error *error);
