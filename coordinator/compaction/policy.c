#include "coordinator/compaction/policy.h"

#include <stdlib.h>

enum { SMALL_BYTES = 300 * 1000 * 1000 };

/* Later readers and edits of the datasource wait for a task, so it is kept short. One group may be larger. */
enum { TASK_SEGMENTS = 2000, TASK_BYTES = 2000 * 1000 * 1000 };

typedef struct {
    Interval span;
    const Sighting *sighting;
} Piece;

typedef struct {
    Interval span;
    uint64_t size_bytes, segment_count;
    size_t small_count;
    const Commit *small_commit; /* of the first small segment */
    bool mergeable;             /* unlike the hash buckets or ranges of one load */
    bool miscut, foreign;       /* some segment is not of its output chunk; is not from this config's task */
    int64_t compacted_ms;
} Group;

/* As the compact task does it. */
static Interval span_of(const Sighting *sighting, const CompactionConfig *config) {
    if (!config->sets_granularity)
        return sighting->shard->chunk;
    Intervals visible = sighting->visible;
    return (Interval){granularity_bucket(&config->granularity, visible.items[0].start).start,
                      granularity_bucket(&config->granularity, visible.items[visible.count - 1].end - 1).end};
}

static int compare_pieces(const void *a, const void *b) {
    int64_t left = ((const Piece *)a)->span.start, right = ((const Piece *)b)->span.start;
    return (left > right) - (left < right);
}

static void group_add(Group *group, const Piece *piece, const CompactionConfig *config) {
    const Shard *shard = piece->sighting->shard;
    const Commit *commit = piece->sighting->commit;
    group->span = interval_hull(group->span, piece->span);
    group->size_bytes += shard->size_bytes;
    group->segment_count++;
    group->miscut |=
        config->sets_granularity &&
        !interval_equal(shard->chunk, granularity_bucket(&config->granularity, shard->data.start));
    group->foreign |= !g_str_has_suffix(commit->task_id, config->fingerprint);
    if (g_str_equal(commit->type, TASK_TYPE_COMPACT))
        group->compacted_ms = MAX(group->compacted_ms, commit->live_ms);
    if (shard->size_bytes >= SMALL_BYTES)
        return;
    group->small_commit = group->small_count++ ? group->small_commit : commit;
    group->mergeable |= group->small_count > 1 && (commit != group->small_commit || !shard->spec);
}

static Group *find_groups(Sightings all, const CompactionConfig *config, Arena *arena, size_t *count) {
    Piece *pieces = arena_array(arena, Piece, all.count);
    for (size_t i = 0; i < all.count; i++)
        pieces[i] = (Piece){span_of(&all.items[i], config), &all.items[i]};
    qsort(pieces, all.count, sizeof *pieces, compare_pieces);
    Group *groups = NULL;
    *count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!*count || !interval_overlaps(groups[*count - 1].span, pieces[i].span))
            arena_append(arena, groups, *count, (Group){.compacted_ms = INT64_MIN});
        group_add(&groups[*count - 1], &pieces[i], config);
    }
    return groups;
}

static GroupState judge(const Timeline *timeline, const CompactionConfig *config, const Group *group,
                        int64_t skipped_from_ms, Arena *arena) {
    if (!group->foreign)
        return GROUP_COMPACTED;
    /* A chunk of all time has no recent end that could be left alone. */
    if ((group->span.end > skipped_from_ms && !interval_equal(group->span, ETERNITY)) ||
        group->size_bytes > (uint64_t)config->most_input_bytes)
        return GROUP_SKIPPED;
    if (!group->mergeable && !group->miscut && !config->rewrites)
        return GROUP_COMPACTED;
    /* A compaction would replace them, and so take away the way back that markUsed promises. */
    return timeline_select_unused(timeline, config->datasource, (Intervals){&group->span, 1}, arena).count
               ? GROUP_SKIPPED
               : GROUP_AWAITING;
}

CompactionPlan compaction_plan(const Timeline *timeline, const CompactionConfig *config, Intervals held,
                               int64_t rested_ms) {
    g_auto(Arena) arena = {0};
    Sightings all = timeline_select(timeline, config->datasource, ALL_TIME, LATEST, &arena);
    size_t count;
    const Group *groups = find_groups(all, config, &arena, &count);
    CompactionPlan plan = {0};
    int64_t skipped_from_ms =
        count ? period_add(config->skip_offset, -1, groups[count - 1].span.end, NULL) : 0;
    GroupTotals task = {0};
    bool task_is_full = false;
    for (size_t i = count; i-- > 0;) {
        const Group *group = &groups[i];
        GroupState state = judge(timeline, config, group, skipped_from_ms, &arena);
        plan.totals[state].size_bytes += group->size_bytes;
        plan.totals[state].segment_count += group->segment_count;
        plan.totals[state].interval_count++;
        bool due = state == GROUP_AWAITING && group->compacted_ms <= rested_ms &&
                   !intervals_touching(held, group->span).count;
        task_is_full |=
            task.segment_count && (!due || task.segment_count + group->segment_count > TASK_SEGMENTS ||
                                   task.size_bytes + group->size_bytes > TASK_BYTES);
        if (!due || task_is_full)
            continue;
        plan.next = interval_hull(plan.next, group->span);
        task.size_bytes += group->size_bytes;
        task.segment_count += group->segment_count;
    }
    return plan;
}
