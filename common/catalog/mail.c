#include "common/catalog/mail.h"

#include "common/catalog/redis.h"

enum { RETRY_MS = 100 };

Mailbox mailbox_of(Catalog *catalog, Attempt attempt, const char *name, const char *suffix) {
    Mailbox box = {catalog, attempt};
    g_snprintf(box.name, sizeof box.name, "%s%s", name, suffix);
    return box;
}

static char *key_of(const Mailbox *box) {
    return g_strdup_printf("henge:mail:%" G_GUINT64_FORMAT ":%u:%s", box->attempt.ticket, box->attempt.number,
                           box->name);
}

Status mail_send(const Mailbox *box, Bytes message, Error *error) {
    g_autofree char *key = key_of(box);
    Status status;
    do
        status = redis_run(box->catalog, NULL, error, "send_mail %s" U64 " %u %s %b", box->attempt.task_id,
                           box->attempt.ticket, box->attempt.number, key, BINARY(message));
    while (status == STATUS_UNAVAILABLE);
    return status;
}

Status mail_receive(Mailbox *box, Buffer *out, Error *error) {
    g_autofree char *key = key_of(box);
    g_autoptr(redisReply) reply = NULL;
    Status status;
    while ((status = redis_command(box->catalog, &reply, error, "XREAD COUNT 1 BLOCK 1000 STREAMS %s %s", key,
                                   *box->last_read ? box->last_read : "0")) == STATUS_UNAVAILABLE)
        g_usleep((gulong)RETRY_MS * 1000);
    TRY(status);
    if (reply->type == REDIS_REPLY_NIL)
        return error_set(error, STATUS_NOT_FOUND, "no message has come");
    /* [[key, [[id, [field, message]]]]] */
    const redisReply *entry = reply_at(reply_at(reply_at(reply, 0), 1), 0);
    g_strlcpy(box->last_read, reply_string(reply_at(entry, 0)), sizeof box->last_read);
    Bytes message = reply_bytes(reply_at(reply_at(entry, 1), 1));
    out->size = 0;
    buffer_append(out, message.data, message.size);
    /* A stream keeps what has been read. If this fails, the next message makes up for it. */
    Error ignored;
    Status trimmed G_GNUC_UNUSED =
        redis_command(box->catalog, NULL, &ignored, "XTRIM %s MINID %s", key, box->last_read);
    return STATUS_OK;
}
