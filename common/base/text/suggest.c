#include "common/base/text/suggest.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static bool same_letter(char a, char b) { return g_ascii_tolower(a) == g_ascii_tolower(b); }

/* The edits that turn `a` into `b`, ignoring case. Swapping two neighbours is one. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    uint8_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            int fewest = i && j ? MIN(edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]),
                                      MIN(edits[i - 1][j], edits[i][j - 1]) + 1)
                                : (int)(i + j);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                fewest = MIN(fewest, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)fewest;
        }
    }
    return edits[a_size][b_size];
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    size_t size = strlen(name), typed_size = strnlen(suggestion->typed, LONGEST_NAME + 1);
    size_t most_edits = MIN((size + 2) / 3, 3), longer = MAX(size, typed_size);
    if (longer > LONGEST_NAME || longer - MIN(size, typed_size) > most_edits)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_size, name, size);
    if (distance <= most_edits && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

Status suggestion_hint(const Suggestion *suggestion, Error *error) {
    return suggestion->best ? error_hint(error, "Did you mean \"%s\"?", suggestion->best) : error->status;
}
