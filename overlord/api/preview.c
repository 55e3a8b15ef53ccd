#include "overlord/api/preview.h"

#include "common/node/turns.h"

enum { MOST_PREVIEWS = 4, WAIT_MS = 5000 };

Status preview_run(Preview preview, const Overlord *overlord, HttpRequest *request, Error *error) {
    static Turns turns = {MOST_PREVIEWS};
    if (turn_take(&turns, 1, (Patience){WAIT_MS}, error) != STATUS_OK) {
        error_format(error, STATUS_BUSY, "the overlord is at its limit of %d samples and suggestions at once",
                     MOST_PREVIEWS);
        return error_hint(error, "Try again later.");
    }
    Status status = preview(overlord, request, error);
    turn_end(&turns, 1);
    return status;
}
