#include "coordinator/compaction/policy.h"

#include "common/catalog/model/chunk_groups.h"

enum { SMALL_BYTES = 300 * 1000 * 1000 };

/* Later readers and edits of the datasource wait for a task, so it is kept short. One group may be larger. */
enum { TASK_SEGMENTS = 2000, TASK_BYTES = 2000 * 1000 * 1000 };

typedef struct {
    bool mergeable;       /* unlike the hash buckets or ranges of one load */
    bool miscut, foreign; /* some segment is not of its output chunk; is not from this config's task */
    int64_t compacted_ms;
} Traits;

static Traits traits_of(Sightings group, const CompactionConfig *config) {
    Traits traits = {.compacted_ms = INT64_MIN};
    const Commit *first_small = NULL;
    for (size_t i = 0; i < group.count; i++) {
        const Shard *shard = group.items[i].shard;
        const Commit *commit = group.items[i].commit;
        traits.miscut |=
            config->sets_granularity &&
            !interval_equal(shard->chunk, granularity_bucket(&config->granularity, shard->data.start));
        traits.foreign |= !g_str_has_suffix(commit->task_id, config->fingerprint);
        if (g_str_equal(commit->type, TASK_TYPE_COMPACT))
            traits.compacted_ms = MAX(traits.compacted_ms, commit->live_ms);
        if (shard->size_bytes >= SMALL_BYTES)
            continue;
        traits.mergeable |= first_small && (commit != first_small || !shard->spec);
        first_small = first_small ? first_small : commit;
    }
    return traits;
}

static GroupState judge(const Timeline *timeline, const CompactionConfig *config, const ChunkGroup *group,
                        Traits traits, int64_t skipped_from_ms, Arena *arena) {
    if (!traits.foreign)
        return GROUP_COMPACTED;
    /* A chunk of all time has no recent end that could be left alone. */
    if ((group->span.end > skipped_from_ms && !interval_equal(group->span, ETERNITY)) ||
        group->size_bytes > (uint64_t)config->most_input_bytes)
        return GROUP_SKIPPED;
    if (!traits.mergeable && !traits.miscut && !config->rewrites)
        return GROUP_COMPACTED;
    /* A compaction refuses to replace them. */
    return timeline_select_unused(timeline, config->datasource, (Intervals){&group->span, 1}, arena).count
               ? GROUP_SKIPPED
               : GROUP_AWAITING;
}

CompactionPlan compaction_plan(const Timeline *timeline, const CompactionConfig *config, Intervals held,
                               int64_t rested_ms) {
    g_auto(Arena) arena = {0};
    Sightings all = timeline_select(timeline, config->datasource, ALL_TIME, LATEST, &arena);
    ChunkGroups groups = chunk_groups(all, config->sets_granularity ? &config->granularity : NULL, &arena);
    CompactionPlan plan = {0};
    int64_t skipped_from_ms =
        groups.count ? period_add(config->skip_offset, -1, groups.items[groups.count - 1].span.end, NULL) : 0;
    GroupTotals task = {0};
    bool task_is_full = false;
    for (size_t i = groups.count; i-- > 0;) {
        const ChunkGroup *group = &groups.items[i];
        Traits traits = traits_of(group->sightings, config);
        GroupState state = judge(timeline, config, group, traits, skipped_from_ms, &arena);
        plan.totals[state].size_bytes += group->size_bytes;
        plan.totals[state].segment_count += group->sightings.count;
        plan.totals[state].interval_count++;
        bool due = state == GROUP_AWAITING && traits.compacted_ms <= rested_ms &&
                   !intervals_touching(held, group->span).count;
        task_is_full |=
            task.segment_count && (!due || task.segment_count + group->sightings.count > TASK_SEGMENTS ||
                                   task.size_bytes + group->size_bytes > TASK_BYTES);
        if (!due || task_is_full)
            continue;
        plan.next = interval_hull(plan.next, group->span);
        task.size_bytes += group->size_bytes;
        task.segment_count += group->sightings.count;
    }
    return plan;
}
