#include "common/catalog/cluster/fleet.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "common/base/file.h"
#include "common/base/log.h"

enum { POLL_MS = 500, RETRY_MS = 100 };

typedef struct Link {
    Server server;
    Fleet *fleet;
    Arena texts;
    GThread *thread; /* NULL if nobody watches it */
    Descriptor wake;
    atomic_bool present, stopping, ended;

    /* Under the fleet's lock. */
    bool up, tried;
    GArray *orders;
    Lease lease;  /* the one that the orders are given under */
    bool to_send; /* whether there are orders, or a new lease, for the thread */
} Link;

typedef struct FleetLinks {
    Dialer *dialer;
    Wakeup *changes;
    Request watch;
    char *cluster_id;
    GHashTable *by_epoch;
} FleetLinks;

static void link_destroy(gpointer pointer) {
    Link *link = pointer;
    link->stopping = true;
    eventfd_write(link->wake, 1);
    g_clear_pointer(&link->thread, g_thread_join);
    descriptor_close(link->wake);
    remote_unref(link->server.remote);
    g_array_unref(link->orders);
    arena_clear(&link->texts);
    g_free(link);
}

static void copy_destroy(Copy *copy) {
    copy->server->used_bytes -= copy->size_bytes;
    copy->server->copy_count--;
    g_free(copy->failure);
    g_free(copy);
}

Fleet *fleet_new(Dialer *dialer, bool coordinates, Wakeup *changes) {
    Fleet *fleet = g_new0(Fleet, 1);
    fleet->lock = SHARED_LOCK_INIT;
    fleet->servers = g_ptr_array_new();
    fleet->copies = g_hash_table_new_full(shard_key_hash, shard_key_equal, g_free, NULL);
    fleet->links = g_new(FleetLinks, 1);
    *fleet->links = (FleetLinks){dialer, changes, {REQUEST_WATCH, .coordinates = coordinates}};
    fleet->links->by_epoch = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, link_destroy);
    return fleet;
}

/* Returns the list without the server's copy. */
static Copy *without(Copy *first, const Server *server) {
    Copy **place = &first;
    while (*place && (*place)->server != server)
        place = &(*place)->next;
    Copy *copy = *place;
    if (copy) {
        *place = copy->next;
        copy_destroy(copy);
    }
    return first;
}

static void set_copies(Fleet *fleet, ShardKey key, Copy *first) {
    if (first)
        g_hash_table_insert(fleet->copies, g_memdup2(&key, sizeof key), first);
    else
        g_hash_table_remove(fleet->copies, &key);
}

static void take_down(Fleet *fleet, Link *link) {
    Server *server = &link->server;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, fleet->copies);
    for (gpointer first; server->copy_count && g_hash_table_iter_next(&iterator, NULL, &first);) {
        Copy *rest = without(first, server);
        if (rest)
            g_hash_table_iter_replace(&iterator, rest);
        else
            g_hash_table_iter_remove(&iterator);
    }
    g_ptr_array_remove_index(fleet->servers, server->index);
    for (guint i = server->index; i < fleet->servers->len; i++)
        ((Server *)fleet->servers->pdata[i])->index = i;
    g_array_set_size(link->orders, 0);
    link->up = link->to_send = false;
    link->lease = (Lease){0};
    fleet->changed_ms = monotonic_ms();
}

static void bring_up(Fleet *fleet, Link *link) {
    link->up = true;
    link->server.index = fleet->servers->len;
    g_ptr_array_add(fleet->servers, &link->server);
    fleet->changed_ms = monotonic_ms();
}

static void note_tried(Fleet *fleet, Link *link) {
    fleet->connecting -= !link->tried;
    link->tried = true;
}

void fleet_destroy(Fleet *fleet) {
    {
        g_auto(Locked) locked = lock_to_write(&fleet->lock);
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, fleet->links->by_epoch);
        for (gpointer link; g_hash_table_iter_next(&iterator, NULL, &link);) {
            if (!((Link *)link)->thread)
                take_down(fleet, link);
        }
    }
    g_hash_table_unref(fleet->links->by_epoch);
    g_hash_table_unref(fleet->copies);
    g_ptr_array_unref(fleet->servers);
    g_free(fleet->links->cluster_id);
    g_free(fleet->links);
    g_free(fleet);
}

static void apply_report(Fleet *fleet, Server *server, const CopyReport *report, bool ordered) {
    Copy *first = fleet_copies(fleet, report->key), *copy = first;
    while (copy && copy->server != server)
        copy = copy->next;
    if (report->state == COPY_GONE) {
        set_copies(fleet, report->key, without(first, server));
        return;
    }
    if (!copy) {
        copy = g_new(Copy, 1);
        *copy = (Copy){report->key, server, .next = first};
        server->copy_count++;
        set_copies(fleet, report->key, copy);
    } else if (copy->dropping && report->state != COPY_LEAVING) {
        return; /* The report was on its way when the drop was ordered. */
    }
    copy->dropping = ordered && report->state == COPY_LEAVING;
    server->used_bytes += report->size_bytes - copy->size_bytes;
    copy->size_bytes = report->size_bytes;
    copy->state = report->state;
    g_free(copy->failure);
    copy->failure = g_strdup(report->failure);
    if (report->state == COPY_FAILING)
        server->failed_ms = monotonic_ms();
}

void fleet_apply(Fleet *fleet, Server *server, const CopyReport *reports, size_t count) {
    for (size_t i = 0; i < count; i++)
        apply_report(fleet, server, &reports[i], false);
}

static Status take_frame(Link *link, Bytes frame, Error *error) {
    Fleet *fleet = link->fleet;
    g_auto(Arena) arena = {0};
    CopyReport *reports;
    size_t count;
    TRY(reports_decode(frame, &arena, &reports, &count, error));
    g_auto(Locked) locked = lock_to_write(&fleet->lock);
    if (!link->up) {
        log_info("reached a historical", log_text("server", link->server.host),
                 log_number("segments", count));
        bring_up(fleet, link);
    }
    note_tried(fleet, link);
    fleet_apply(fleet, &link->server, reports, count);
    return STATUS_OK;
}

static Status send_orders(Link *link, RemoteCall *call, Error *error) {
    eventfd_t count;
    if (eventfd_read(link->wake, &count) != 0)
        return STATUS_OK;
    g_auto(Buffer) note = {0};
    g_auto(Locked) locked = lock_to_write(&link->fleet->lock);
    if (!link->to_send)
        return STATUS_OK;
    orders_encode(link->lease, (Order *)link->orders->data, link->orders->len, &note);
    g_array_set_size(link->orders, 0);
    link->to_send = false;
    return call_send_note(call, buffer_bytes(&note), error);
}

static Status watch(Link *link, Error *error) {
    const FleetLinks *links = link->fleet->links;
    g_auto(Buffer) request = {0};
    request_encode(&links->watch, &request);
    g_autoptr(RemoteCall) call = NULL;
    TRY(call_start(link->server.remote, buffer_bytes(&request), &call, error));
    while (!link->stopping && !call_ended(call)) {
        TRY(send_orders(link, call, error));
        Bytes frame;
        TRY(call_poll(call, &frame, error));
        if (frame.size) {
            TRY(take_frame(link, frame, error));
            wakeup_raise(links->changes);
        } else {
            calls_wait(&call, 1, link->stopping ? -1 : link->wake, link->stopping ? 0 : POLL_MS);
        }
    }
    return error_set(error, STATUS_CANCELLED, "it has stopped serving");
}

static gpointer run_link(gpointer argument) {
    Link *link = argument;
    Fleet *fleet = link->fleet;
    do {
        Error error;
        /* One that stops by itself finishes its fragments first. */
        bool failed = watch(link, &error) != STATUS_CANCELLED;
        {
            g_auto(Locked) locked = lock_to_write(&fleet->lock);
            if (failed && (link->up || !link->tried))
                log_warning("cannot reach a historical", log_text("server", link->server.host),
                            log_cause(&error));
            else if (link->up && !link->stopping)
                log_info("a historical has left", log_text("server", link->server.host));
            if (link->up)
                take_down(fleet, link);
            note_tried(fleet, link);
        }
        if (failed)
            remote_hang_up(link->server.remote);
        wakeup_raise(fleet->links->changes);
        if (!link->stopping)
            poll(&(struct pollfd){link->wake, POLLIN}, 1, RETRY_MS);
    } while (link->present && !link->stopping);
    link->ended = true;
    return NULL;
}

static Link *link_new(Fleet *fleet, const Presence *presence) {
    Link *link = g_new0(Link, 1);
    link->fleet = fleet;
    link->present = true;
    link->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    link->orders = g_array_new(false, false, sizeof(Order));
    Server *server = &link->server;
    server->link = link;
    server->presence = *presence;
    server->presence.role = HISTORICAL;
    server->presence.url = arena_string(&link->texts, text_of(presence->url));
    server->presence.identity = arena_string(&link->texts, text_of(presence->identity));
    server->presence.endpoint = arena_string(&link->texts, text_of(presence->endpoint));
    server->presence.tier =
        arena_string(&link->texts, text_of(presence->tier ? presence->tier : DEFAULT_TIER));
    const char *slashes = strstr(server->presence.url, "//");
    server->host = slashes ? slashes + 2 : server->presence.url;
    server->remote = remote_new(fleet->links->dialer, presence->endpoint, presence->epoch,
                                arena_printf(&link->texts, "historical %s", server->host));
    g_hash_table_insert(fleet->links->by_epoch, &server->presence.epoch, link);
    return link;
}

Server *fleet_add_server(Fleet *fleet, const Presence *presence) {
    Link *link = link_new(fleet, presence);
    bring_up(fleet, link);
    return &link->server;
}

static gboolean link_has_ended(gpointer epoch G_GNUC_UNUSED, gpointer link, gpointer unused G_GNUC_UNUSED) {
    return ((Link *)link)->ended;
}

static void mark_presence(gpointer epoch, gpointer link, gpointer present) {
    ((Link *)link)->present = g_hash_table_contains(present, epoch);
}

void fleet_update(Fleet *fleet, Peers historicals, const char *cluster_id) {
    FleetLinks *links = fleet->links;
    if (!links->cluster_id) {
        links->cluster_id = g_strdup(cluster_id);
        links->watch.cluster_id = text_of(links->cluster_id);
    }
    g_hash_table_foreach_remove(links->by_epoch, link_has_ended, NULL);
    g_autoptr(GHashTable) present = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_auto(Locked) locked = lock_to_write(&fleet->lock);
    for (size_t i = 0; i < historicals.count; i++) {
        Presence *presence = &historicals.items[i];
        g_hash_table_add(present, &presence->epoch);
        Link *link = g_hash_table_lookup(links->by_epoch, &presence->epoch);
        if (!link) {
            link = link_new(fleet, presence);
            fleet->connecting++;
            link->thread = g_thread_new("watch", run_link, link);
        }
        link->server.presence.draining = presence->draining;
        link->server.presence.capacity_bytes = presence->capacity_bytes;
    }
    g_hash_table_foreach(links->by_epoch, mark_presence, present);
}

size_t fleet_served_count(const Fleet *fleet, ShardKey key) {
    size_t count = 0;
    for (const Copy *copy = fleet_copies(fleet, key); copy; copy = copy->next)
        count += copy->state == COPY_SERVED;
    return count;
}

const char *fleet_load_failure(const Fleet *fleet, ShardKey key, Arena *arena) {
    for (const Copy *copy = fleet_copies(fleet, key); copy; copy = copy->next) {
        if (copy->state == COPY_FAILING)
            return arena_printf(arena, "%s: %s", remote_name(copy->server->remote), copy->failure);
    }
    return NULL;
}

void fleet_order(Fleet *fleet, Server *server, Order order) {
    g_array_append_val(server->link->orders, order);
    if (order.kind != ORDER_RELEASE)
        apply_report(fleet, server,
                     &(CopyReport){order.key, order.kind == ORDER_DROP ? COPY_LEAVING : COPY_LOADING,
                                   order.size_bytes},
                     true);
}

void fleet_send_orders(Fleet *fleet, Lease lease) {
    for (guint i = 0; i < fleet->servers->len; i++) {
        Link *link = ((Server *)fleet->servers->pdata[i])->link;
        if (!link->orders->len && link->lease.token == lease.token)
            continue;
        link->lease = lease;
        link->to_send = true;
        eventfd_write(link->wake, 1);
    }
}
