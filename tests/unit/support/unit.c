#include "tests/unit/support/unit.h"

#include <string.h>

void unit_check_ok(Status got, const Error *error, const char *file, int line) {
    if (got != STATUS_OK) {
        print_error("failed with status %d: %s\n", got, error->message);
        _fail(file, line);
    }
}

void unit_check_fails(Status got, const Error *error, Status wanted, const char *part, const char *file,
                      int line) {
    if (got != wanted || !strstr(error->message, part)) {
        print_error("wanted status %d with \"%s\", got %d: %s\n", wanted, part, got,
                    got ? error->message : "");
        _fail(file, line);
    }
}
