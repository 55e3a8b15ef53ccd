/* mail.h: messages between the processes that work on one attempt, wherever they run.
 *
 * A box is a Redis stream with one reader. Nothing is lost while Redis keeps its data, but a message may come
 * twice. Reading a message drops those before it, and a box vanishes ten minutes after its last message. */
#pragma once

#include "common/catalog/task.h"

typedef struct {
    Catalog *catalog;
    Attempt attempt;
    char name[48];
    char last_read[48]; /* empty at first */
} Mailbox;

Mailbox mailbox_of(Catalog *catalog, Attempt attempt, const char *name, const char *suffix);

/* Waits for Redis, however long that takes. STATUS_CONFLICT unless the attempt is running. */
MUST_USE Status mail_send(const Mailbox *box, Bytes message, Error *error);

/* Replaces `out` with the next message. STATUS_NOT_FOUND if Redis had none for a second. */
MUST_USE Status mail_receive(Mailbox *box, Buffer *out, Error *error);
