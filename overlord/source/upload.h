/* upload.h: files that clients have sent, which wait in deep storage for a task to read them.
 *
 * An upload is the objects uploads/UUID-OWNER/OFFSET, each a part of the file. So any overlord can take any
 * part, a part can be sent again, and no node ever holds more than one. Parts may be missing, as in a file of
 * which only the ends were sent for a look: reading there is STATUS_NOT_FOUND.
 *
 * OWNER is a digest of the uploader's name. A task's payload shows the UUID to others, for whom it names
 * another upload, so they can neither read, change nor delete this one. */
#pragma once

#include "overlord/source/source.h"

MUST_USE Status upload_put(Store *store, const User *owner, const char *id, uint64_t offset, Bytes part,
                           Error *error);

/* The inputSource that reads it. */
json_t *upload_describe(const char *id, const char *name, uint64_t size_bytes);

MUST_USE Status upload_delete(Store *store, const User *owner, const char *id, Error *error);

/* Deletes the parts of all uploads that were written before then. */
MUST_USE Status uploads_delete_older(Store *store, int64_t before_ms, Error *error);
