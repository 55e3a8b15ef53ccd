#include "coordinator/placement/round.h"

#include "coordinator/placement/demand.h"
#include "coordinator/placement/placement.h"

enum { TROUBLED_MS = 10000 };

typedef struct {
    ShardKey key;
    uint64_t size_bytes, row_count;
    Need need;
    uint32_t series;
    Supply supply;  /* if a copy is needed */
    ShardKey owner; /* the ticket and attempt that fail if it cannot fit */
} Subject;

typedef struct {
    const Timeline *timeline;
    Fleet *fleet;
    RoundOptions options;
    Arena *arena;
    uint64_t stamp;
    Demand demand;
    GHashTable *adopted; /* the keys that pending edits list, which may be live too */
    uint32_t series;
    Subject *subjects;
    size_t count;
    Decisions deferred; /* those that depend on all tiers */
} Gathering;

static void start_series(Gathering *gathering, const char *datasource) {
    gathering->series++;
    demand_turn_to(&gathering->demand, gathering->timeline, datasource, gathering->options.replicas,
                   gathering->arena);
}

static void list(Gathering *gathering, const Shard *shard, Need need) {
    for (Copy *copy = fleet_copies(gathering->fleet, shard->key); copy; copy = copy->next)
        copy->listed_in_round = gathering->stamp;
    Subject subject = {shard->key, shard->size_bytes, shard->row_count, need, gathering->series};
    if (need > NEED_NEIGHBOUR)
        subject.supply = demand_supply(&gathering->demand, shard, gathering->arena);
    arena_append(gathering->arena, gathering->subjects, gathering->count, subject);
}

/* Lists a load's shards after the live ones that come just before them. Those that it replaces are no
 * neighbours: they will be gone. */
static void list_arrival(Gathering *gathering, const char *datasource, const Shard *shards, size_t count,
                         const Commit *pending) {
    if (!count)
        return;
    start_series(gathering, datasource);
    Interval first = shards[0].chunk;
    int64_t reach = gathering->fleet->servers->len + 1, length = first.end - first.start;
    Interval before = {first.start - MIN(length, (first.start - TIME_MIN) / reach) * reach,
                       pending && !pending->replaced.count ? first.end : first.start};
    Sightings live = timeline_select(gathering->timeline, datasource,
                                     (Intervals){&before, !interval_empty(before)}, LATEST, gathering->arena);
    for (size_t i = live.count - MIN(live.count, (size_t)reach); i < live.count; i++)
        list(gathering, live.items[i].shard, NEED_NEIGHBOUR);
    for (size_t i = 0; i < count; i++) {
        if (pending && !timeline_preview(gathering->timeline, pending, &shards[i], gathering->arena).count)
            continue;
        list(gathering, &shards[i], pending ? NEED_PENDING : NEED_ANNOUNCED);
        gathering->subjects[gathering->count - 1].owner =
            pending ? (ShardKey){pending->ticket, pending->attempt} : shards[i].key;
        if (pending && pending->holdings)
            g_hash_table_add(gathering->adopted, (ShardKey *)&shards[i].key);
    }
}

static void list_announced(gpointer ticket G_GNUC_UNUSED, gpointer pointer, gpointer gathering) {
    const Announced *announced = pointer;
    list_arrival(gathering, announced->datasource, (Shard *)announced->shards->data, announced->shards->len,
                 NULL);
}

static void list_live(Gathering *gathering, RoundOutcome *outcome) {
    for (const char **name = timeline_datasources(gathering->timeline, LATEST, gathering->arena); *name;
         name++) {
        start_series(gathering, *name);
        Sightings live = timeline_select(gathering->timeline, *name, ALL_TIME, LATEST, gathering->arena);
        for (size_t i = 0; i < live.count; i++) {
            const Shard *shard = live.items[i].shard;
            outcome->unavailable_count += !fleet_served_count(gathering->fleet, shard->key);
            if (g_hash_table_contains(gathering->adopted, &shard->key))
                continue;
            list(gathering, shard, NEED_LIVE);
            outcome->under_replicated_count +=
                gathering->subjects[gathering->count - 1].supply.lacking_count > 0;
        }
        outcome->live_count += live.count;
    }
}

static bool list_pinned(void *context, const Hidden *hidden) {
    Gathering *gathering = context;
    if (hidden->seq <= gathering->options.pinned_seq)
        return false;
    /* An adopted file may be visible again, or hidden more than once. */
    const Copy *copy = fleet_copies(gathering->fleet, hidden->shard->key);
    if (copy && copy->listed_in_round != gathering->stamp)
        list(gathering, hidden->shard, NEED_PINNED);
    return true;
}

static void list_unneeded(gpointer key G_GNUC_UNUSED, gpointer first, gpointer context) {
    Gathering *gathering = context;
    const Copy *copy = first;
    if (copy->listed_in_round != gathering->stamp)
        list(gathering, &(Shard){copy->key, .size_bytes = copy->size_bytes}, NEED_NONE);
}

static void refuse(const Gathering *gathering, size_t shard, RoundOutcome *outcome) {
    ShardKey key = gathering->subjects[shard].owner;
    if (outcome->refusal_count && outcome->refusals[outcome->refusal_count - 1].ticket == key.ticket)
        return;
    uint64_t capacity_bytes = 0;
    for (guint i = 0; i < gathering->fleet->servers->len; i++)
        capacity_bytes += ((Server *)gathering->fleet->servers->pdata[i])->presence.capacity_bytes;
    g_autofree char *size =
        g_format_size_full(gathering->subjects[shard].size_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *capacity = g_format_size_full(capacity_bytes, G_FORMAT_SIZE_IEC_UNITS);
    const char *failure = arena_printf(
        gathering->arena,
        "the load does not fit, so nothing was changed: the historicals hold %s in "
        "all, and none that its rules allow has room for another segment of %s. Add a historical, or raise "
        "cache-size. An overwrite needs room for both versions.",
        capacity, size);
    arena_append(gathering->arena, outcome->refusals, outcome->refusal_count,
                 (Refusal){key.ticket, key.attempt, failure});
}

/* The servers of one tier, numbered from 0. */
typedef struct {
    size_t index;
    Server **servers;
    PlacementServer *described;
    size_t count;
    uint32_t *numbers; /* by index in the fleet; OUTSIDE for those of other tiers */
} TierServers;

#define OUTSIDE UINT32_MAX

static TierServers find_servers(const Gathering *gathering, size_t index) {
    const GPtrArray *all = gathering->fleet->servers;
    Arena *arena = gathering->arena;
    TierServers tier = {index, arena_array(arena, Server *, all->len),
                        arena_array(arena, PlacementServer, all->len),
                        .numbers = arena_array(arena, uint32_t, all->len)};
    for (guint i = 0; i < all->len; i++) {
        Server *server = all->pdata[i];
        bool inside = g_str_equal(server->presence.tier, gathering->demand.tiers.items[index].name);
        tier.numbers[i] = inside ? tier.count : OUTSIDE;
        if (!inside)
            continue;
        tier.servers[tier.count] = server;
        tier.described[tier.count++] =
            (PlacementServer){server->presence.capacity_bytes, server->used_bytes, server->presence.draining,
                              server->failed_ms && monotonic_ms() - server->failed_ms < TROUBLED_MS};
    }
    return tier;
}

static PlacementShard describe_shard(const Gathering *gathering, const TierServers *tier,
                                     const Subject *subject) {
    const Copy *first = fleet_copies(gathering->fleet, subject->key);
    size_t count = 0;
    for (const Copy *copy = first; copy; copy = copy->next)
        count++;
    PlacementCopy *copies = arena_array(gathering->arena, PlacementCopy, count);
    PlacementShard shard = {subject->size_bytes, subject->need, subject->series, copies};
    for (const Copy *copy = first; copy; copy = copy->next) {
        if (tier->numbers[copy->server->index] != OUTSIDE)
            copies[shard.copy_count++] =
                (PlacementCopy){tier->numbers[copy->server->index], copy->state, copy->moving};
    }
    if (subject->need <= NEED_NEIGHBOUR)
        return shard;
    /* A shard leaves a tier only once the tiers that it belongs in serve it. */
    shard.replicas = subject->supply.wanted[tier->index];
    if (!shard.replicas)
        shard.need = subject->supply.lacking_count ? NEED_PINNED : NEED_NONE;
    return shard;
}

static void carry_out(Gathering *gathering, const TierServers *tier, Decision decision,
                      RoundOutcome *outcome) {
    Fleet *fleet = gathering->fleet;
    Server *server = tier->servers[decision.server];
    if (decision.kind == DECIDE_RELEASE || decision.kind == DECIDE_NO_ROOM) {
        decision.server = server->index;
        arena_append(gathering->arena, gathering->deferred.items, gathering->deferred.count, decision);
        return;
    }
    const Subject *subject = &gathering->subjects[decision.shard];
    for (Copy *copy = fleet_copies(fleet, subject->key); copy && decision.kind == DECIDE_MOVE;
         copy = copy->next) {
        if (tier->numbers[copy->server->index] != OUTSIDE)
            copy->moving = copy->server == tier->servers[decision.source];
    }
    OrderKind kind = decision.kind == DECIDE_DROP   ? ORDER_DROP
                     : decision.kind == DECIDE_LOAD ? ORDER_LOAD
                                                    : ORDER_LOAD_LATER;
    fleet_order(fleet, server, (Order){kind, subject->key, subject->size_bytes, subject->row_count});
    outcome->load_count += kind != ORDER_DROP;
    outcome->drop_count += kind == ORDER_DROP;
    outcome->move_count += decision.kind == DECIDE_MOVE;
}

static void place_tier(Gathering *gathering, size_t index, RoundOutcome *outcome) {
    TierServers tier = find_servers(gathering, index);
    PlacementShard *shards = arena_array(gathering->arena, PlacementShard, gathering->count);
    for (size_t i = 0; i < gathering->count; i++)
        shards[i] = describe_shard(gathering, &tier, &gathering->subjects[i]);
    RoundOptions options = gathering->options;
    bool complete = options.everything && options.heard_all;
    Placement placement = {tier.described,          tier.count,       shards,
                           gathering->count,        options.replicas, complete,
                           complete && options.calm};
    Decisions decisions = placement_decide(&placement, gathering->arena);
    for (size_t i = 0; i < decisions.count; i++)
        carry_out(gathering, &tier, decisions.items[i], outcome);
}

/* Whether a server that stays is still loading a shard that only draining ones serve, this one among them. */
static bool is_handing_over(const Gathering *gathering, const Server *server) {
    for (size_t i = 0; i < gathering->count; i++) {
        bool serves = false, awaited = false, relieved = false;
        for (const Copy *copy = fleet_copies(gathering->fleet, gathering->subjects[i].key); copy;
             copy = copy->next) {
            serves |= copy->server == server && copy->state == COPY_SERVED;
            awaited |= !copy->server->presence.draining && copy->state == COPY_LOADING;
            relieved |= !copy->server->presence.draining && copy->state == COPY_SERVED;
        }
        if (gathering->subjects[i].need >= NEED_PENDING && serves && awaited && !relieved)
            return true;
    }
    return false;
}

static void settle_deferred(const Gathering *gathering, RoundOutcome *outcome) {
    for (size_t i = 0; i < gathering->deferred.count; i++) {
        Decision decision = gathering->deferred.items[i];
        Server *server = gathering->fleet->servers->pdata[decision.server];
        if (decision.kind == DECIDE_RELEASE && !is_handing_over(gathering, server))
            fleet_order(gathering->fleet, server, (Order){ORDER_RELEASE});
        if (decision.kind == DECIDE_NO_ROOM &&
            !fleet_copies(gathering->fleet, gathering->subjects[decision.shard].key))
            refuse(gathering, decision.shard, outcome);
    }
}

RoundOutcome round_run(const Follower *follower, Fleet *fleet, const Arrivals *arrivals, RoundOptions options,
                       Arena *arena) {
    RoundOutcome outcome = {0};
    g_autoptr(GHashTable) adopted = g_hash_table_new(shard_key_hash, shard_key_equal);
    Gathering gathering = {follower->timeline,       fleet,  options, arena, ++fleet->round_count,
                           demand_new(fleet, arena), adopted};
    for (guint i = 0; i < follower->pending->len; i++) {
        const Commit *commit = follower->pending->pdata[i];
        list_arrival(&gathering, commit->datasource, commit->shards, commit->shard_count, commit);
    }
    g_hash_table_foreach(arrivals->announced, list_announced, &gathering);
    if (options.everything) {
        list_live(&gathering, &outcome);
        gathering.series++;
        timeline_visit_hidden(follower->timeline, true, list_pinned, &gathering);
        g_hash_table_foreach(fleet->copies, list_unneeded, &gathering);
    }
    for (size_t tier = 0; tier < gathering.demand.tiers.count; tier++)
        place_tier(&gathering, tier, &outcome);
    settle_deferred(&gathering, &outcome);
    return outcome;
}
