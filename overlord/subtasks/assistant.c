#include "overlord/subtasks/assistant.h"

#include <unistd.h>

#include "overlord/subtasks/building.h"
#include "overlord/subtasks/reading.h"

typedef struct {
    Venue venue;
    const TaskSpec *spec;
    LoadResources resources;
    const Listing *listing;
    Mailbox orders, replies;
    uint32_t last_subtask;
    GAsyncQueue *done; /* tells the heartbeat to stop */
} Assistant;

static void *beat(void *context) {
    Assistant *assistant = context;
    Error error;
    while (!g_async_queue_timeout_pop(assistant->done, G_USEC_PER_SEC))
        if (mail_send(&assistant->replies, (Bytes){0}, &error) == STATUS_CONFLICT)
            _exit(0); /* it must not go on writing into the folder of an attempt that is over */
    return NULL;
}

static Status do_subtask(Assistant *assistant, Record *record, Buffer *outcome, Error *error) {
    SubtaskKind kind = record_index(record, SUBTASK_KIND_COUNT);
    size_t worker_memory_bytes = record_uint(record);
    Bytes order = record_bytes(record);
    record_require(record, kind == SUBTASK_BUILD || assistant->listing);
    TRY(unpacker_check(record->unpacker, "order of a subtask", error));
    /* Where a load cuts its work depends on its memory. */
    LoadResources resources = assistant->resources;
    resources.memory_bytes = MIN(resources.memory_bytes, worker_memory_bytes);
    g_autoptr(Load) load = load_new(assistant->spec, resources);
    if (kind == SUBTASK_READ)
        return assist_reading(assistant->venue, load, assistant->listing, assistant->last_subtask, order,
                              outcome, error);
    return assist_building(assistant->venue, load, resources.memory_bytes < worker_memory_bytes,
                           assistant->last_subtask, order, outcome, error);
}

static Status answer(Assistant *assistant, Bytes message, Error *error) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, message);
    uint32_t subtask = (uint32_t)record_index(&record, TASK_MAX_SUBTASKS + 1);
    if (subtask <= assistant->last_subtask)
        return STATUS_OK;
    assistant->last_subtask = subtask;
    g_auto(Buffer) outcome = {0};
    GThread *heart = g_thread_new("heartbeat", beat, assistant);
    Status status = do_subtask(assistant, &record, &outcome, error);
    g_async_queue_push(assistant->done, assistant);
    g_thread_join(heart);

    g_auto(Buffer) reply = {0};
    pack_array(&reply, 3);
    pack_uint(&reply, subtask);
    pack_string(&reply, status == STATUS_OK ? "" : error->message);
    pack_bytes(&reply, buffer_bytes(&outcome));
    return mail_send(&assistant->replies, buffer_bytes(&reply), error);
}

Status assist(Venue venue, const TaskSpec *spec, LoadResources resources, const Listing *listing,
              const char *url, Error *error) {
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    Assistant assistant = {venue,
                           spec,
                           resources,
                           listing,
                           mailbox_of(venue.catalog, venue.attempt, name, ""),
                           mailbox_of(venue.catalog, venue.attempt, name, REPLY_SUFFIX),
                           .done = done};
    g_auto(Buffer) message = {0};
    pack_array(&message, 4);
    pack_uint(&message, SUBTASK_PROTOCOL);
    pack_string(&message, name);
    pack_string(&message, url);
    pack_uint(&message, listing ? input_fingerprint(listing) : 0);
    Mailbox lobby = mailbox_of(venue.catalog, venue.attempt, LOBBY, "");
    TRY(mail_send(&lobby, buffer_bytes(&message), error));
    for (;;) {
        Status status = mail_receive(&assistant.orders, &message, error);
        if (status == STATUS_NOT_FOUND)
            continue;
        TRY(status);
        TRY(answer(&assistant, buffer_bytes(&message), error));
    }
}
