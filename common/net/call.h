/* call.h: the calling side of a request whose answer is a stream of frames.
 *
 * The caller's own thread sends and receives, on a connection that it borrows from a pool for the length of
 * the call. Whatever goes wrong between the two nodes is STATUS_REPLICA_LOST. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/memory.h"
#include "common/base/status.h"

/* One for each process. Thread-safe. */
typedef struct Dialer Dialer;

/* `cluster_key` may be NULL, for plain connections. */
MUST_USE Status dialer_new(const char *cluster_key, Dialer **out, Error *error);

/* After all its remotes. */
void dialer_destroy(Dialer *dialer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dialer, dialer_destroy)

/* One run of another node, and the idle connections to it. Thread-safe, and counted. */
typedef struct Remote Remote;

/* `endpoint` is tcp://HOST:PORT, and `name` is for messages. */
Remote *remote_new(Dialer *dialer, const char *endpoint, uint64_t epoch, const char *name);
Remote *remote_ref(Remote *remote);
void remote_unref(Remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remote, remote_unref)

const char *remote_name(const Remote *remote);

/* Fails the calls that are under way, when each next looks, and closes the idle connections. */
void remote_hang_up(Remote *remote);

/* Used by one thread at a time. */
typedef struct RemoteCall RemoteCall;

/* Waits to look a name up, but not for a connection. */
MUST_USE Status call_start(Remote *remote, Bytes request, RemoteCall **out, Error *error);

/* Counts the frames that may lie unread against `budget`, and lets fewer come while that is short. */
void call_count_against(RemoteCall *call, Budget *budget);

/* Cancels the call unless it has ended. */
void call_destroy(RemoteCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RemoteCall, call_destroy)

/* The next frame if one has arrived, valid until the next poll, and otherwise an empty one. Fails with the
 * error of the other side's handler, if that is how the call ends. */
MUST_USE Status call_poll(RemoteCall *call, Bytes *frame, Error *error);

/* Whether the last frame has been taken. */
bool call_ended(const RemoteCall *call);

/* Sends a further message to the handler. Only after the first frame has arrived. */
MUST_USE Status call_send_note(RemoteCall *call, Bytes note, Error *error);

/* Blocks until polling one of the calls may yield something, or `descriptor` is readable (-1 for none). */
void calls_wait(RemoteCall *const *calls, size_t count, int descriptor, int timeout_ms);
