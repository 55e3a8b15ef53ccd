#include "common/catalog/cluster/member.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/pack.h"
#include "common/base/time/timestamp.h"
#include "common/catalog/redis.h"

/* Silence is counted in the member's own beats as Redis echoes them, and not in time. So a pause of this
 * process, or of Redis, makes nobody else look dead. */
enum { BEAT_MS = 500, SILENT_BEATS = 6, ROLL_CALL_BEATS = 2, LONGEST_PAUSE_MS = 250 };

typedef struct {
    uint64_t epoch;
    GBytes *presence;
    uint64_t heard_at_beat;
} Peer;

struct Member {
    Catalog *catalog;
    MemberOptions options;
    Arena texts;
    GThread *thread;
    int wake_descriptor;
    atomic_bool stopping, heard_all;
    _Atomic uint64_t token;
    GMutex mutex;
    GHashTable *peers; /* epoch → Peer. The thread changes it under the mutex */

    /* The thread's own. */
    uint64_t sent_beat, heard_beat, first_beat;
    uint64_t rival_token, rival_epoch; /* of the leader, as of the last try for the lease */
    bool must_announce, must_contend;
};

static void peer_destroy(gpointer peer) {
    g_bytes_unref(((Peer *)peer)->presence);
    g_free(peer);
}

static void notify(Member *member, Event event) {
    if (member->options.on_event)
        member->options.on_event(member->options.context, &event);
}

static void encode_presence(const Presence *presence, Buffer *out) {
    pack_array(out, 10);
    pack_string(out, presence->role);
    pack_string(out, presence->url);
    pack_string(out, presence->identity);
    pack_string(out, presence->endpoint);
    pack_uint(out, presence->capacity_bytes);
    pack_bool(out, presence->draining);
    pack_uint(out, presence->pinned_seq);
    pack_string(out, presence->tier);
    pack_uint(out, presence->task_slots);
    pack_uint(out, presence->budget_bytes);
}

static Presence decode_presence(const Peer *peer, Arena *arena) {
    Bytes bytes;
    bytes.data = g_bytes_get_data(peer->presence, &bytes.size);
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, bytes);
    Presence presence = {.epoch = peer->epoch};
    presence.role = arena_string(arena, record_text(&record));
    presence.url = arena_string(arena, record_text(&record));
    presence.identity = arena_string(arena, record_text(&record));
    presence.endpoint = arena_string(arena, record_text(&record));
    presence.capacity_bytes = record_uint(&record);
    presence.draining = record_bool(&record);
    presence.pinned_seq = record_uint(&record);
    presence.tier = arena_string(arena, record_text(&record));
    presence.task_slots = record_uint(&record);
    presence.budget_bytes = record_uint(&record);
    return presence;
}

/* A beat is [epoch, number, presence]. An empty presence says goodbye. */
static Status publish_beat(Member *member, bool present, Error *error) {
    Presence presence = member->options.presence;
    if (present && member->options.describe)
        member->options.describe(member->options.context, &presence);
    g_auto(Buffer) encoded = {0}, beat = {0};
    if (present && *presence.role)
        encode_presence(&presence, &encoded);
    pack_array(&beat, 3);
    pack_uint(&beat, presence.epoch);
    pack_uint(&beat, member->sent_beat);
    pack_bytes(&beat, buffer_bytes(&encoded));
    /* Whoever does not hear of peers needs an echo of its own. */
    if (present && member->options.oblivious)
        TRY(redis_command(member->catalog, NULL, error, "PUBLISH henge:node:%" G_GUINT64_FORMAT " %b",
                          presence.epoch, BINARY(beat)));
    return redis_command(member->catalog, NULL, error, "PUBLISH henge:presence %b", BINARY(beat));
}

static gboolean peer_is_silent(gpointer epoch G_GNUC_UNUSED, gpointer peer, gpointer member) {
    return ((Member *)member)->heard_beat > ((Peer *)peer)->heard_at_beat + SILENT_BEATS;
}

/* Returns whether the peer is new or has changed. */
static bool remember_peer(Member *member, uint64_t epoch, Bytes encoded) {
    if (!encoded.size)
        return g_hash_table_remove(member->peers, &epoch);
    Peer *peer = g_new(Peer, 1), *before = g_hash_table_lookup(member->peers, &epoch);
    *peer = (Peer){epoch, g_bytes_new(encoded.data, encoded.size), member->heard_beat};
    bool changed = !before || !g_bytes_equal(before->presence, peer->presence);
    g_hash_table_replace(member->peers, &peer->epoch, peer);
    return changed;
}

static void hear_beat(Member *member, Bytes message) {
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, message);
    uint64_t epoch = record_uint(&record), number = record_uint(&record);
    Bytes encoded = record_bytes(&record);
    if (unpacker.damaged)
        return;
    bool own = epoch == member->options.presence.epoch;
    if (own)
        member->heard_beat = number;
    bool heard_all = member->heard_beat >= member->first_beat + ROLL_CALL_BEATS;
    bool changed = atomic_exchange(&member->heard_all, heard_all) != heard_all;

    g_mutex_lock(&member->mutex);
    changed |= remember_peer(member, epoch, encoded);
    changed |= own && g_hash_table_foreach_remove(member->peers, peer_is_silent, member) > 0;
    member->must_contend |= changed && !g_hash_table_contains(member->peers, &member->rival_epoch);
    g_mutex_unlock(&member->mutex);
    if (changed && !member->options.oblivious)
        notify(member, (Event){EVENT_PEERS});
}

static void hear(Member *member, const redisReply *message) {
    if (!g_str_equal(reply_string(reply_at(message, 0)), "message"))
        return;
    const char *channel = reply_string(reply_at(message, 1));
    Bytes data = reply_bytes(reply_at(message, 2));
    if (g_str_equal(channel, "henge:roll-call"))
        member->must_announce = true;
    else if (g_str_equal(channel, "henge:tasks"))
        notify(member, (Event){EVENT_TASK, data});
    else if (g_str_equal(channel, "henge:commits"))
        notify(member, (Event){EVENT_COMMITS, data});
    else if (g_str_equal(channel, "henge:announcements"))
        notify(member, (Event){EVENT_ANNOUNCED, data});
    else
        hear_beat(member, data);
}

static Status contend(Member *member, Error *error) {
    const Presence *self = &member->options.presence;
    bool rival_silent = member->heard_beat >= member->first_beat + SILENT_BEATS &&
                        !g_hash_table_contains(member->peers, &member->rival_epoch);
    g_autoptr(redisReply) reply = NULL;
    TRY(redis_try(member->catalog, &reply, error, "lead %s" U64 " %s" U64, self->role, self->epoch, self->url,
                  rival_silent ? member->rival_token : 0));
    member->rival_token = reply_number(reply_at(reply, 0));
    member->rival_epoch = reply_number(reply_at(reply, 1));
    uint64_t token = member->rival_epoch == self->epoch ? member->rival_token : 0;
    if (atomic_exchange(&member->token, token) != token) {
        log_info(token ? "took the lease" : "lost the lease", log_number("token", member->rival_token));
        notify(member, (Event){EVENT_LEASE});
    }
    return STATUS_OK;
}

static Status lost(const redisContext *subscription, Error *error) {
    return error_set(error, STATUS_UNAVAILABLE, "lost the connection to Redis: %s", subscription->errstr);
}

static Status subscribe(Member *member, redisContext *subscription, Error *error) {
    const Presence *self = &member->options.presence;
    g_autoptr(GString) command = g_string_new("");
    g_string_printf(command, "SUBSCRIBE henge:node:%" G_GUINT64_FORMAT " henge:roll-call", self->epoch);
    if (!member->options.oblivious)
        g_string_append(command, " henge:presence henge:tasks henge:commits");
    if (g_str_equal(self->role, COORDINATOR))
        g_string_append(command, " henge:announcements");
    /* One command takes all its channels at once, so the first reply stands for the others. */
    g_autoptr(redisReply) reply = redisCommand(subscription, command->str);
    if (!reply)
        return lost(subscription, error);
    if (reply->type == REDIS_REPLY_ERROR)
        return error_set(error, STATUS_UNAVAILABLE, "Redis refuses to subscribe: %s", reply->str);
    return STATUS_OK;
}

static void excuse_silence(gpointer epoch G_GNUC_UNUSED, gpointer peer, gpointer member) {
    ((Peer *)peer)->heard_at_beat = ((Member *)member)->sent_beat;
}

static Status join(Member *member, redisContext **subscription, Error *error) {
    TRY(catalog_check_durability(member->catalog, error));
    TRY(redis_connect(member->catalog, subscription, error));
    TRY(subscribe(member, *subscription, error));
    member->first_beat = member->heard_beat = ++member->sent_beat;
    g_hash_table_foreach(member->peers, excuse_silence, member);
    TRY(publish_beat(member, true, error));
    if (!member->options.oblivious)
        TRY(redis_command(member->catalog, NULL, error, "PUBLISH henge:roll-call %s", ""));
    return member->options.contends ? contend(member, error) : STATUS_OK;
}

/* Waits for member_announce, member_destroy or `descriptor`, and returns whether the latter is readable. */
static bool wait_for(Member *member, int descriptor, int64_t timeout_ms) {
    struct pollfd waits[] = {{member->wake_descriptor, POLLIN}, {descriptor, POLLIN}};
    eventfd_t count;
    if (poll(waits, 2, (int)MAX(timeout_ms, 0)) > 0 && waits[0].revents)
        member->must_announce |= eventfd_read(member->wake_descriptor, &count) == 0;
    return waits[1].revents;
}

static Status hear_buffered(Member *member, redisContext *subscription, Error *error) {
    for (;;) {
        g_autoptr(redisReply) message = NULL;
        if (redisGetReplyFromReader(subscription, (void **)&message) != REDIS_OK)
            return lost(subscription, error);
        if (!message)
            return STATUS_OK;
        hear(member, message);
    }
}

static Status take_part(Member *member, redisContext *subscription, Error *error) {
    int64_t next_beat_ms = monotonic_ms() + BEAT_MS;
    while (!member->stopping) {
        TRY(hear_buffered(member, subscription, error));
        if (monotonic_ms() >= next_beat_ms) {
            if (member->sent_beat++ > member->heard_beat + SILENT_BEATS)
                return error_set(error, STATUS_UNAVAILABLE, "Redis has stopped sending events");
            member->must_announce = member->must_contend = true;
            next_beat_ms = monotonic_ms() + BEAT_MS;
        }
        if (member->must_announce)
            TRY(publish_beat(member, true, error));
        if (member->must_contend && member->options.contends)
            TRY(contend(member, error));
        member->must_announce = member->must_contend = false;
        if (wait_for(member, subscription->fd, next_beat_ms - monotonic_ms()) &&
            redisBufferRead(subscription) != REDIS_OK)
            return lost(subscription, error);
    }
    return STATUS_OK;
}

static gpointer run(gpointer argument) {
    Member *member = argument;
    Error error;
    bool joined = false;
    for (int64_t pause_ms = 1; !member->stopping;
         pause_ms = MIN(pause_ms + 1 + pause_ms / 4, LONGEST_PAUSE_MS)) {
        g_autoptr(redisContext) subscription = NULL;
        Status status = join(member, &subscription, &error);
        joined = status == STATUS_OK;
        if (joined) {
            notify(member, (Event){EVENT_MISSED});
            status = take_part(member, subscription, &error);
            pause_ms = 1;
        }
        member->heard_all = false;
        if (status == STATUS_INVALID || status == STATUS_CORRUPT) {
            notify(member, (Event){EVENT_FATAL, .failure = &error});
            return NULL;
        }
        /* Once for each outage, and not for the moment in which Redis starts beside this node. */
        bool just_gave_up_haste =
            pause_ms < LONGEST_PAUSE_MS && pause_ms + 1 + pause_ms / 4 >= LONGEST_PAUSE_MS;
        if (status != STATUS_OK && (joined || just_gave_up_haste))
            log_warning("waiting for Redis", log_cause(&error));
        if (!member->stopping)
            wait_for(member, -1, pause_ms);
    }
    /* The subscription has closed, so whoever hears this finds the lease free. */
    if (joined && publish_beat(member, false, &error) != STATUS_OK)
        log_debug("left without a goodbye", log_cause(&error));
    return NULL;
}

static const char *keep(Member *member, const char *text) {
    return arena_string(&member->texts, text_of(text ? text : ""));
}

uint64_t epoch_new(void) {
    uint64_t epoch = 0;
    while (getrandom(&epoch, sizeof epoch, 0) != sizeof epoch || !(epoch >>= 1))
        continue;
    return epoch;
}

Member *member_start(Catalog *catalog, const MemberOptions *options) {
    Member *member = g_new0(Member, 1);
    member->catalog = catalog;
    member->options = *options;
    Presence *self = &member->options.presence;
    self->role = keep(member, self->role);
    self->url = keep(member, self->url);
    self->identity = keep(member, self->identity);
    self->endpoint = keep(member, self->endpoint);
    self->tier = keep(member, self->tier);
    self->epoch = self->epoch ? self->epoch : epoch_new();
    member->peers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, peer_destroy);
    member->wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    member->thread = g_thread_new("member", run, member);
    return member;
}

void member_destroy(Member *member) {
    member->stopping = true;
    member_announce(member);
    g_thread_join(member->thread);
    close(member->wake_descriptor);
    g_hash_table_unref(member->peers);
    arena_clear(&member->texts);
    g_free(member);
}

void member_announce(Member *member) { eventfd_write(member->wake_descriptor, 1); }
Lease member_lease(Member *member) { return (Lease){member->token}; }
bool member_has_heard_all(Member *member) { return member->heard_all; }

Peers member_peers(Member *member, const char *role, Arena *arena) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&member->mutex);
    Peers peers = {arena_array(arena, Presence, g_hash_table_size(member->peers)), 0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, member->peers);
    for (gpointer peer; g_hash_table_iter_next(&iterator, NULL, &peer);) {
        Presence presence = decode_presence(peer, arena);
        if (!role || g_str_equal(role, presence.role))
            peers.items[peers.count++] = presence;
    }
    return peers;
}
