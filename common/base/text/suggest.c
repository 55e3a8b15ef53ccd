#include "common/base/text/suggest.h"

#include <string.h>

enum { LONGEST_NAME = 64 };

/* The edits that turn `a` into `b`, ignoring case. */
static size_t edit_distance(const char *a, const char *b, size_t b_size) {
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_size];
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    size_t size = strlen(name);
    if (size > LONGEST_NAME || strnlen(suggestion->typed, LONGEST_NAME + 1) > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->typed, name, size);
    if (distance <= MIN((size + 2) / 3, 3) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

Status suggestion_hint(const Suggestion *suggestion, Error *error) {
    return suggestion->best ? error_hint(error, "Did you mean \"%s\"?", suggestion->best) : error->status;
}
