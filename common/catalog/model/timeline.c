#include <stdlib.h>

#include "common/base/lasting.h"
#include "common/base/names.h"
#include "common/catalog/model/timeline_state.h"

typedef struct Chunk {
    Interval interval;
    struct Datasource *datasource;
    GQueue visible, unused, hidden; /* of Entry; `hidden` in order of hidden_seq */
} Chunk;

typedef struct Datasource {
    /* In order of size class, then of time. A chunk that overlaps a span starts less than its length before
     * it, so each class is searched in a narrow range, and one very long chunk does not slow the others. */
    GTree *chunks;
    uint64_t classes; /* a bit for each that has been used */
    GTree *replaces;  /* ticket → Held, while a lower ticket is open */
    uint64_t changed_seq;
} Datasource;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int size_class(Interval interval) { return 63 - __builtin_clzll(interval.end - interval.start); }

static int compare_in_time(Interval a, Interval b) {
    return a.start != b.start ? ORDER(a.start, b.start) : ORDER(a.end, b.end);
}

typedef struct {
    int size_class;
    Interval interval;
} ChunkKey;

static int compare_chunk_keys(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    const ChunkKey *left = a, *right = b;
    return left->size_class != right->size_class ? left->size_class - right->size_class
                                                 : compare_in_time(left->interval, right->interval);
}

static int compare_tickets(gconstpointer a, gconstpointer b) {
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void datasource_destroy(gpointer pointer) {
    Datasource *datasource = pointer;
    g_tree_unref(datasource->chunks);
    g_tree_unref(datasource->replaces);
    g_free(datasource);
}

static void held_destroy(gpointer pointer) {
    Held *held = pointer;
    for (size_t i = 0; i < held->commit->shard_count; i++)
        g_free(held->entries[i].hidings);
    g_free(held->versions);
    commit_destroy(held->commit);
    g_free(held);
}

Timeline *timeline_new(void) {
    Timeline *timeline = g_new0(Timeline, 1);
    timeline->datasources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, datasource_destroy);
    timeline->commits = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, held_destroy);
    timeline->unclosed = g_tree_new(compare_tickets);
    timeline->adopted = g_hash_table_new(shard_key_hash, shard_key_equal);
    timeline->documents = versions_new();
    timeline->spent = g_array_new(false, false, sizeof(uint64_t));
    timeline->footprint.budget = &lasting_budget;
    return timeline;
}

void timeline_destroy(Timeline *timeline) {
    g_hash_table_unref(timeline->datasources);
    g_tree_unref(timeline->unclosed);
    g_queue_clear(&timeline->young);
    g_queue_clear(&timeline->fleeting);
    g_hash_table_unref(timeline->adopted);
    g_tree_unref(timeline->documents);
    g_hash_table_unref(timeline->commits);
    g_array_unref(timeline->spent);
    charge_clear(&timeline->footprint);
    g_free(timeline);
}

size_t timeline_footprint_bytes(const Timeline *timeline) { return timeline->footprint.size_bytes; }

static const Shard *shard_of(const Entry *entry) {
    return &entry->held->commit->shards[entry - entry->held->entries];
}

static Holding holding_of(const Entry *entry) { return commit_holding(entry->held->commit, shard_of(entry)); }

static GQueue *queue_of(const Entry *entry) {
    return holding_of(entry).unused ? &entry->chunk->unused : &entry->chunk->visible;
}

static Intervals cut(Arena *arena, Intervals parts, const Shard *shard, const Commit *replace) {
    return intervals_subtract(arena, parts, intervals_touching(replace->replaced, shard->data));
}

static bool cuts(Arena *arena, Intervals parts, const Shard *shard, const Commit *replace) {
    return intervals_intersect(arena, parts, intervals_touching(replace->replaced, shard->data)).count > 0;
}

static Intervals visible_at(const Entry *entry, uint64_t seq, Arena *arena) {
    const Shard *shard = shard_of(entry);
    Intervals parts = holding_of(entry).parts;
    for (size_t i = 0; i < entry->hiding_count && entry->hidings[i].seq <= seq; i++)
        parts = cut(arena, parts, shard, entry->hidings[i].by->commit);
    return parts;
}

typedef struct {
    Chunk **items;
    size_t count;
} Chunks;

static int compare_chunks(const void *a, const void *b) {
    return compare_in_time((*(Chunk *const *)a)->interval, (*(Chunk *const *)b)->interval);
}

/* In order of time. */
static Chunks find_chunks(const Datasource *datasource, Intervals intervals, Arena *arena) {
    Chunks found = {0};
    if (!datasource || !intervals.count)
        return found;
    Interval hull = {MAX(intervals.items[0].start, TIME_MIN), intervals.items[intervals.count - 1].end};
    for (uint64_t classes = datasource->classes; classes; classes &= classes - 1) {
        int class = __builtin_ctzll(classes);
        ChunkKey from = {class, {class < 61 ? hull.start - (INT64_C(2) << class) : TIME_MIN, INT64_MIN}};
        for (GTreeNode *node = g_tree_lower_bound(datasource->chunks, &from); node;
             node = g_tree_node_next(node)) {
            const ChunkKey *key = g_tree_node_key(node);
            if (key->size_class != class || key->interval.start >= hull.end)
                break;
            if (intervals_touching(intervals, key->interval).count)
                arena_append(arena, found.items, found.count, g_tree_node_value(node));
        }
    }
    if (found.count > 1 && __builtin_popcountll(datasource->classes) > 1)
        qsort(found.items, found.count, sizeof *found.items, compare_chunks);
    return found;
}

static Datasource *find_datasource(const Timeline *timeline, const char *name) {
    return g_hash_table_lookup(timeline->datasources, name);
}

static void add_hiding(Entry *entry, Held *by, const Commit *now) {
    entry->hidings = g_renew(Hiding, entry->hidings, entry->hiding_count + 1);
    entry->hidings[entry->hiding_count++] = (Hiding){by, now->live_seq};
    by->uses++;
}

static void hide_whole(Timeline *timeline, Entry *entry, Held *by, const Commit *now) {
    entry->hidden_seq = now->live_seq;
    entry->hidden_ms = now->live_ms;
    g_queue_unlink(queue_of(entry), &entry->in_chunk);
    g_queue_push_tail_link(&entry->chunk->hidden, &entry->in_chunk);
    g_queue_push_tail_link(&timeline->hidden, &entry->in_hidden);
    if (!holding_of(entry).unused) {
        by->hidden_count++;
        by->hidden_row_count += shard_of(entry)->row_count;
    }
}

/* Records that `replace` hides more of the entry from the snapshot that `now` makes, if it does. */
static void hide(Timeline *timeline, Entry *entry, Held *replace, const Commit *now, Arena *arena) {
    const Shard *shard = shard_of(entry);
    Intervals parts = visible_at(entry, LATEST, arena);
    if (!cuts(arena, parts, shard, replace->commit))
        return;
    add_hiding(entry, replace, now);
    if (!cut(arena, parts, shard, replace->commit).count)
        hide_whole(timeline, entry, replace, now);
}

/* `dropped` is a set of ShardKeys, or NULL to apply the commit's intervals. */
static void hide_in_queue(Timeline *timeline, const GQueue *queue, Held *by, GHashTable *dropped,
                          Arena *scratch) {
    for (GList *link = queue->head, *next; link; link = next) {
        next = link->next;
        Entry *entry = link->data;
        if (entry->held->commit->ticket >= by->commit->ticket)
            continue;
        if (!dropped) {
            hide(timeline, entry, by, by->commit, scratch);
            arena_reset(scratch);
        } else if (g_hash_table_contains(dropped, &shard_of(entry)->key)) {
            add_hiding(entry, by, by->commit);
            hide_whole(timeline, entry, by, by->commit);
        }
    }
}

static void hide_earlier(Timeline *timeline, const Datasource *datasource, Intervals intervals, Held *by,
                         GHashTable *dropped) {
    g_auto(Arena) arena = {0}, scratch = {0};
    Chunks chunks = find_chunks(datasource, intervals, &arena);
    for (size_t i = 0; i < chunks.count; i++) {
        hide_in_queue(timeline, &chunks.items[i]->visible, by, dropped, &scratch);
        hide_in_queue(timeline, &chunks.items[i]->unused, by, dropped, &scratch);
    }
}

/* An edit waits for the lower tickets of its datasource, so none of them is still to come. */
static void drop_files(Timeline *timeline, const Datasource *datasource, Held *edit) {
    const Commit *commit = edit->commit;
    g_autoptr(GHashTable) keys = g_hash_table_new(shard_key_hash, shard_key_equal);
    g_autofree Interval *chunks = g_new(Interval, commit->dropped_count);
    for (size_t i = 0; i < commit->dropped_count; i++) {
        g_hash_table_add(keys, (ShardKey *)&commit->dropped[i].key);
        chunks[i] = commit->dropped[i].chunk;
    }
    hide_earlier(timeline, datasource, intervals_condense(chunks, commit->dropped_count), edit, keys);
}

static Chunk *make_chunk(Datasource *datasource, Interval interval) {
    ChunkKey key = {size_class(interval), interval};
    Chunk *chunk = g_tree_lookup(datasource->chunks, &key);
    if (!chunk) {
        chunk = g_new(Chunk, 1);
        *chunk = (Chunk){interval, datasource};
        g_tree_insert(datasource->chunks, g_memdup2(&key, sizeof key), chunk);
        datasource->classes |= UINT64_C(1) << key.size_class;
    }
    return chunk;
}

static Datasource *make_datasource(Timeline *timeline, const char *name) {
    Datasource *datasource = find_datasource(timeline, name);
    if (!datasource) {
        datasource = g_new0(Datasource, 1);
        datasource->chunks = g_tree_new_full(compare_chunk_keys, NULL, g_free, g_free);
        datasource->replaces = g_tree_new(compare_tickets);
        g_hash_table_insert(timeline->datasources, g_strdup(name), datasource);
    }
    return datasource;
}

static GTreeNode *later_replaces(const Datasource *datasource, const Commit *commit) {
    return datasource ? g_tree_upper_bound(datasource->replaces, &commit->ticket) : NULL;
}

void timeline_add(Timeline *timeline, Commit *commit) {
    Datasource *datasource = make_datasource(timeline, commit->datasource);
    g_assert(commit->live_seq > datasource->changed_seq);
    datasource->changed_seq = commit->live_seq;
    Held *held = g_malloc0(sizeof *held + commit->shard_count * sizeof *held->entries);
    held->commit = commit;
    held->uses = 2;
    charge_set(&timeline->footprint, timeline->footprint.size_bytes + commit_footprint_bytes(commit));
    g_queue_push_tail(*commit->datasource ? &timeline->young : &timeline->fleeting, held);
    versions_add(timeline, held);
    g_hash_table_insert(timeline->commits, &commit->ticket, held);
    g_tree_insert(timeline->unclosed, &commit->ticket, held);
    if (commit->dropped_count)
        drop_files(timeline, datasource, held);
    if (commit->replaced.count) {
        hide_earlier(timeline, datasource, commit->replaced, held, NULL);
        g_tree_insert(datasource->replaces, &commit->ticket, held);
    }

    g_auto(Arena) scratch = {0};
    for (size_t i = 0; i < commit->shard_count; i++) {
        if (commit->shards[i].collected)
            continue;
        Entry *entry = &held->entries[i];
        *entry = (Entry){held, make_chunk(datasource, commit->shards[i].chunk), .in_chunk = {entry},
                         .in_hidden = {entry}};
        held->uses++;
        g_queue_push_tail_link(queue_of(entry), &entry->in_chunk);
        if (commit->holdings)
            g_hash_table_replace(timeline->adopted, &commit->shards[i].key, entry);
        for (GTreeNode *node = later_replaces(datasource, commit); node && !entry->hidden_seq;
             node = g_tree_node_next(node)) {
            hide(timeline, entry, g_tree_node_value(node), commit, &scratch);
            arena_reset(&scratch);
        }
    }
}

void held_release(Timeline *timeline, Held *held) {
    if (--held->uses > 0)
        return;
    g_array_append_val(timeline->spent, held->commit->ticket);
    charge_set(&timeline->footprint, timeline->footprint.size_bytes - commit_footprint_bytes(held->commit));
    versions_remove(timeline, held);
    g_hash_table_remove(timeline->commits, &held->commit->ticket);
}

void timeline_close_tickets(Timeline *timeline, uint64_t lowest_open) {
    for (GTreeNode *node; (node = g_tree_node_first(timeline->unclosed));) {
        Held *held = g_tree_node_value(node);
        if (held->commit->ticket >= lowest_open)
            break;
        g_tree_remove(timeline->unclosed, &held->commit->ticket);
        g_tree_remove(find_datasource(timeline, held->commit->datasource)->replaces, &held->commit->ticket);
        held_release(timeline, held);
    }
}

static void forget(Timeline *timeline, Entry *entry) {
    Chunk *chunk = g_steal_pointer(&entry->chunk);
    g_queue_unlink(&timeline->hidden, &entry->in_hidden);
    g_queue_unlink(&chunk->hidden, &entry->in_chunk);
    Shard *shard = (Shard *)shard_of(entry);
    shard->collected = true;
    if (g_hash_table_lookup(timeline->adopted, &shard->key) == entry)
        g_hash_table_remove(timeline->adopted, &shard->key);
    if (!chunk->visible.length && !chunk->unused.length && !chunk->hidden.length)
        g_tree_remove(chunk->datasource->chunks, &(ChunkKey){size_class(chunk->interval), chunk->interval});
    for (size_t i = 0; i < entry->hiding_count; i++)
        held_release(timeline, entry->hidings[i].by);
    held_release(timeline, entry->held);
}

static bool is_closed(const Timeline *timeline, const Held *held) {
    return !g_tree_lookup(timeline->unclosed, &held->commit->ticket);
}

static void age_queue(Timeline *timeline, GQueue *queue, uint64_t seq) {
    for (Held *held;
         (held = g_queue_peek_head(queue)) && held->commit->live_seq <= seq && is_closed(timeline, held);) {
        g_queue_pop_head(queue);
        versions_age(timeline, held);
        held_release(timeline, held);
    }
}

void timeline_age(Timeline *timeline, uint64_t seq) {
    age_queue(timeline, &timeline->young, seq);
    age_queue(timeline, &timeline->fleeting, LATEST);
}

uint64_t timeline_may_expire(const Timeline *timeline, uint64_t pinned_seq, int64_t before_ms) {
    uint64_t seq = 0;
    for (const GList *link = timeline->young.head; link; link = link->next) {
        const Held *held = link->data;
        if (held->commit->live_seq > pinned_seq || held->commit->live_ms > before_ms ||
            !is_closed(timeline, held))
            break;
        seq = held->commit->live_seq;
    }
    return seq;
}

void timeline_forget_before(Timeline *timeline, uint64_t seq) {
    age_queue(timeline, &timeline->young, seq);
    age_queue(timeline, &timeline->fleeting, seq);
    for (Entry *entry; (entry = g_queue_peek_head(&timeline->hidden)) && entry->hidden_seq <= seq;)
        forget(timeline, entry);
}

void timeline_forget_shard(Timeline *timeline, uint64_t ticket, size_t index) {
    Held *held = g_hash_table_lookup(timeline->commits, &ticket);
    if (held && index < held->commit->shard_count && held->entries[index].chunk &&
        held->entries[index].hidden_seq)
        forget(timeline, &held->entries[index]);
}

void timeline_take_spent(Timeline *timeline, GArray *tickets) {
    if (tickets)
        g_array_append_vals(tickets, timeline->spent->data, timeline->spent->len);
    g_array_set_size(timeline->spent, 0);
}

/* Walks the entries of a chunk that are visible at `seq`. Start with NULL. */
static const Entry *next_entry(const Chunk *chunk, const Entry *entry, uint64_t seq) {
    do {
        const GList *link;
        if (entry && entry->hidden_seq)
            link = entry->in_chunk.prev;
        else if (!(link = entry ? entry->in_chunk.next : chunk->visible.head))
            link = chunk->hidden.tail;
        entry = link ? link->data : NULL;
        if (!entry || (entry->hidden_seq && entry->hidden_seq <= seq))
            return NULL;
    } while (entry->held->commit->live_seq > seq || holding_of(entry).unused);
    return entry;
}

Sightings timeline_select(const Timeline *timeline, const char *datasource, Intervals intervals, uint64_t seq,
                          Arena *arena) {
    Chunks chunks = find_chunks(find_datasource(timeline, datasource), intervals, arena);
    Sightings found = {0};
    for (size_t i = 0; i < chunks.count; i++) {
        for (const Entry *entry = NULL; (entry = next_entry(chunks.items[i], entry, seq));) {
            const Shard *shard = shard_of(entry);
            Intervals asked = intervals_touching(intervals, shard->data),
                      visible = visible_at(entry, seq, arena);
            if (asked.count != 1 || !interval_covers(asked.items[0], shard->data))
                visible = intervals_intersect(arena, visible, asked);
            if (visible.count)
                arena_append(arena, found.items, found.count,
                             (Sighting){entry->held->commit, shard, visible});
        }
    }
    return found;
}

Sightings timeline_select_unused(const Timeline *timeline, const char *datasource, Intervals intervals,
                                 Arena *arena) {
    Chunks chunks = find_chunks(find_datasource(timeline, datasource), intervals, arena);
    Sightings found = {0};
    for (size_t i = 0; i < chunks.count; i++) {
        for (const GList *link = chunks.items[i]->unused.head; link; link = link->next) {
            const Entry *entry = link->data;
            arena_append(arena, found.items, found.count,
                         (Sighting){entry->held->commit, shard_of(entry), visible_at(entry, LATEST, arena)});
        }
    }
    return found;
}

bool timeline_has_chunk(const Timeline *timeline, const char *datasource, Interval span, uint64_t seq) {
    g_auto(Arena) arena = {0};
    Chunks chunks = find_chunks(find_datasource(timeline, datasource), (Intervals){&span, 1}, &arena);
    for (size_t i = 0; i < chunks.count; i++) {
        if (next_entry(chunks.items[i], NULL, seq))
            return true;
    }
    return false;
}

static const char **list_datasources(const Timeline *timeline, bool only_visible, uint64_t seq,
                                     Arena *arena) {
    const char **names = arena_zeroed(arena, const char *, g_hash_table_size(timeline->datasources) + 1);
    size_t count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, timeline->datasources);
    for (gpointer name, datasource; g_hash_table_iter_next(&iterator, &name, &datasource);) {
        GTreeNode *node = g_tree_node_first(((Datasource *)datasource)->chunks);
        while (only_visible && node && !next_entry(g_tree_node_value(node), NULL, seq))
            node = g_tree_node_next(node);
        if (node)
            names[count++] = arena_string(arena, text_of(name));
    }
    names_sort((Names){names, count});
    return names;
}

const char **timeline_datasources(const Timeline *timeline, uint64_t seq, Arena *arena) {
    return list_datasources(timeline, true, seq, arena);
}

const char **timeline_stored_datasources(const Timeline *timeline, Arena *arena) {
    return list_datasources(timeline, false, LATEST, arena);
}

uint64_t timeline_changed_seq(const Timeline *timeline, const char *datasource) {
    const Datasource *found = find_datasource(timeline, datasource);
    return found ? found->changed_seq : 0;
}

/* *hider is the lowest ticket that hides some of the shard, or 0. */
static Intervals preview(const Timeline *timeline, const Commit *commit, const Shard *shard, Arena *arena,
                         uint64_t *hider) {
    Holding holding = commit_holding(commit, shard);
    Intervals parts = holding.unused ? (Intervals){0} : holding.parts;
    *hider = 0;
    for (GTreeNode *node = later_replaces(find_datasource(timeline, commit->datasource), commit);
         node && parts.count; node = g_tree_node_next(node)) {
        const Commit *replace = ((Held *)g_tree_node_value(node))->commit;
        if (!intervals_touching(replace->replaced, shard->data).count)
            continue;
        parts = cut(arena, parts, shard, replace);
        *hider = *hider ? *hider : replace->ticket;
    }
    return parts;
}

Intervals timeline_preview(const Timeline *timeline, const Commit *commit, const Shard *shard, Arena *arena) {
    uint64_t hider;
    return preview(timeline, commit, shard, arena, &hider);
}

static void count_effect(Arena *arena, ChunkEffect **effects, size_t *count, const Shard *shard, bool in_part,
                         uint64_t ticket) {
    if (!*count || !interval_equal((*effects)[*count - 1].chunk, shard->chunk))
        arena_append(arena, *effects, *count, (ChunkEffect){shard->chunk, .ticket = ticket});
    ChunkEffect *effect = &(*effects)[*count - 1];
    effect->ticket = MIN(effect->ticket, ticket);
    effect->partial_count += in_part;
    effect->segment_count += !in_part;
    effect->row_count += in_part ? 0 : shard->row_count;
}

Effects timeline_preview_effects(const Timeline *timeline, const Commit *commit, Arena *arena) {
    Effects effects = {0};
    Sightings met = timeline_select(timeline, commit->datasource, commit->replaced, LATEST, arena);
    for (size_t i = 0; i < met.count; i++) {
        const Sighting *old = &met.items[i];
        if (old->commit->ticket < commit->ticket)
            count_effect(arena, &effects.replaced, &effects.replaced_count, old->shard,
                         !interval_equal(old->visible.items[0], old->shard->data), 0);
    }
    for (size_t i = 0; i < commit->shard_count; i++) {
        uint64_t hider;
        Intervals left = preview(timeline, commit, &commit->shards[i], arena, &hider);
        if (hider)
            count_effect(arena, &effects.hidden, &effects.hidden_count, &commit->shards[i], left.count,
                         hider);
    }
    return effects;
}

void timeline_visit_hidden(const Timeline *timeline, bool latest_first,
                           bool (*visit)(void *context, const Hidden *hidden), void *context) {
    for (const GList *link = latest_first ? timeline->hidden.tail : timeline->hidden.head; link;
         link = latest_first ? link->prev : link->next) {
        const Entry *entry = link->data;
        Hidden hidden = {entry->held->commit, shard_of(entry), entry->hidden_seq, entry->hidden_ms};
        const Entry *adopter = g_hash_table_lookup(timeline->adopted, &hidden.shard->key);
        hidden.adopted = adopter && adopter != entry;
        for (size_t i = 0; i < entry->hiding_count; i++)
            hidden.ticket = MAX(hidden.ticket, entry->hidings[i].by->commit->ticket);
        if (!visit(context, &hidden))
            return;
    }
}

static int compare_records(const void *a, const void *b) {
    return ORDER(((const CommitRecord *)a)->commit->ticket, ((const CommitRecord *)b)->commit->ticket);
}

CommitRecords timeline_commits(const Timeline *timeline, const char *datasource, Arena *arena) {
    CommitRecords found = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, timeline->commits);
    for (const Held *held; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&held);) {
        if (!datasource || g_str_equal(held->commit->datasource, datasource))
            arena_append(arena, found.items, found.count,
                         (CommitRecord){held->commit, held->hidden_count, held->hidden_row_count});
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_records);
    return found;
}
