/* routes.c: chooses a replica for each segment of a query. */
#include "broker/cluster/state.h"

enum { NAMED_SHARDS = 5 };

void error_name_shards(Error *error, const Sighting *shards, size_t count) {
    g_auto(Arena) arena = {0};
    g_autoptr(GString) text = g_string_new(error->message);
    for (size_t i = 0; i < MIN(count, NAMED_SHARDS); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               shard_id(&arena, shards[i].commit->datasource, shards[i].shard));
    if (count > NAMED_SHARDS)
        g_string_append_printf(text, " and %zu more", count - NAMED_SHARDS);
    error_format(error, error->status, "%s", text->str);
}

/* The lower the better. */
typedef struct {
    size_t demerits;
    uint64_t row_count; /* given to it so far */
    size_t turn;
    Route *route;
} Standing;

static bool stands_better(const Standing *a, const Standing *b) {
    if (a->demerits != b->demerits)
        return a->demerits < b->demerits;
    return a->row_count != b->row_count ? a->row_count < b->row_count : a->turn < b->turn;
}

/* A historical that has failed the query is asked again only for what no other has. */
static Standing *rank_servers(const View *view, Arena *scratch) {
    const GPtrArray *servers = view->cluster->fleet->servers;
    size_t turn = view->cluster->turn++;
    Standing *standings = arena_array(scratch, Standing, servers->len);
    for (guint i = 0; i < servers->len; i++) {
        const Presence *presence = &((Server *)servers->pdata[i])->presence;
        standings[i] = (Standing){presence->draining, .turn = (i + turn) % servers->len};
        for (guint j = 0; view->failed_epochs && j < view->failed_epochs->len; j++)
            standings[i].demerits += 2 * (g_array_index(view->failed_epochs, uint64_t, j) == presence->epoch);
    }
    return standings;
}

static void route_clear(gpointer pointer) {
    Route *route = pointer;
    remote_unref(route->remote);
    buffer_clear(&route->slices);
}

Status routes_choose(View *view, Sightings sightings, struct Routes *out, Error *error) {
    const Fleet *fleet = view->cluster->fleet;
    g_auto(Arena) scratch = {0};
    Standing *standings = rank_servers(view, &scratch);
    const Server **chosen = arena_zeroed(&scratch, const Server *, sightings.count);
    Sightings missing = {0};
    for (size_t i = 0; i < sightings.count; i++) {
        const Shard *shard = sightings.items[i].shard;
        for (const Copy *copy = fleet_copies(fleet, shard->key); copy; copy = copy->next) {
            if (copy->state == COPY_SERVED &&
                (!chosen[i] || stands_better(&standings[copy->server->index], &standings[chosen[i]->index])))
                chosen[i] = copy->server;
        }
        if (chosen[i])
            standings[chosen[i]->index].row_count += shard->row_count;
        else
            arena_append(&scratch, missing.items, missing.count, sightings.items[i]);
    }
    if (missing.count) {
        error_format(error, STATUS_UNAVAILABLE, "the answer would be incomplete, as no historical serves ");
        error_name_shards(error, missing.items, missing.count);
        return STATUS_UNAVAILABLE;
    }

    *out = (struct Routes){arena_array(&view->arena, Route, MIN(fleet->servers->len, sightings.count))};
    for (size_t i = 0; i < sightings.count; i++) {
        const Server *server = chosen[i];
        Standing *standing = &standings[server->index];
        if (!standing->route) {
            standing->route = &out->items[out->count++];
            *standing->route =
                (Route){remote_ref(server->remote), arena_string(&view->arena, text_of(server->host)),
                        server->presence.epoch};
            arena_defer(&view->arena, route_clear, standing->route);
        }
        slices_append(&standing->route->slices, sightings.items[i].shard->key, sightings.items[i].visible);
    }
    return STATUS_OK;
}
