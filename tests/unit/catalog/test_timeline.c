/* test_timeline.c: the timeline against a model that runs the live tasks one by one, in order of ticket. */
#include "common/catalog/model/timeline.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum { DAYS = 32, TASKS = 24, MOST_SHARDS = 3, HISTORIES = 300 };

/* Days are bits. */
typedef struct {
    uint32_t cleared;
    size_t shard_count;
    Interval chunks[MOST_SHARDS], data[MOST_SHARDS];
    uint64_t live_seq;
} Task;

/* The visible days of each shard, by ticket. */
typedef struct {
    uint32_t days[TASKS + 1][MOST_SHARDS];
} Visible;

static uint32_t bits_of(Interval span) {
    return (uint32_t)((UINT64_C(1) << span.end / DAY_MS) - (UINT64_C(1) << span.start / DAY_MS));
}

static Interval random_span(uint64_t *seed, Interval within) {
    int64_t length = (within.end - within.start) / DAY_MS, first = random_below(seed, length);
    return days(within.start / DAY_MS + first, 1 + random_below(seed, length - first));
}

static Task random_task(uint64_t *seed) {
    Task task = {.shard_count = random_below(seed, MOST_SHARDS + 1)};
    bool replaces = random_below(seed, 2);
    int64_t length = 1 << random_below(seed, 5);
    for (size_t i = 0; i < task.shard_count; i++) {
        task.chunks[i] = days(random_below(seed, DAYS / length) * length, length);
        task.data[i] = random_below(seed, 2) ? task.chunks[i] : random_span(seed, task.chunks[i]);
        task.cleared |= replaces ? bits_of(task.chunks[i]) : 0;
    }
    if (replaces && !random_below(seed, 3))
        task.cleared |= bits_of(random_span(seed, days(0, DAYS)));
    return task;
}

static Intervals intervals_of(uint32_t bits, Interval *room) {
    size_t count = 0;
    for (int day = 0; day < DAYS; day++) {
        if (bits >> day & 1)
            room[count++] = days(day, 1);
    }
    return intervals_condense(room, count);
}

static Commit *commit_of(const Task *task, uint64_t ticket) {
    Commit *commit = g_new(Commit, 1);
    *commit = (Commit){ticket,
                       1,
                       g_strdup("task"),
                       g_strdup("t"),
                       intervals_of(task->cleared, g_new(Interval, DAYS)),
                       g_new(Shard, MOST_SHARDS),
                       task->shard_count,
                       .live_seq = task->live_seq};
    for (uint32_t i = 0; i < task->shard_count; i++)
        commit->shards[i] = (Shard){{ticket, 1, i}, task->chunks[i], task->data[i], 10};
    return commit;
}

static Visible model(const Task *tasks, uint64_t seq, uint32_t asked) {
    Visible visible = {0};
    for (size_t ticket = 1; ticket <= TASKS; ticket++) {
        const Task *task = &tasks[ticket];
        if (!task->live_seq || task->live_seq > seq)
            continue;
        for (size_t earlier = 1; earlier < ticket; earlier++) {
            for (size_t i = 0; i < MOST_SHARDS; i++)
                visible.days[earlier][i] &= ~task->cleared;
        }
        for (size_t i = 0; i < task->shard_count; i++)
            visible.days[ticket][i] = bits_of(task->data[i]) & asked;
    }
    return visible;
}

static uint32_t bits_of_all(Intervals intervals) {
    uint32_t bits = 0;
    for (size_t i = 0; i < intervals.count; i++)
        bits |= bits_of(intervals.items[i]);
    return bits;
}

static void check(const Timeline *timeline, const Task *tasks, uint64_t seq, uint32_t asked) {
    g_auto(Arena) arena = {0};
    Interval room[DAYS];
    Sightings found = timeline_select(timeline, "t", intervals_of(asked, room), seq, &arena);
    Visible got = {0}, wanted = model(tasks, seq, asked);
    for (size_t i = 0; i < found.count; i++) {
        ShardKey key = found.items[i].shard->key;
        assert_int_equal(got.days[key.ticket][key.number], 0);
        assert_true(found.items[i].visible.count > 0);
        assert_true(i == 0 || found.items[i - 1].shard->chunk.start <= found.items[i].shard->chunk.start);
        got.days[key.ticket][key.number] = bits_of_all(found.items[i].visible);
    }
    assert_memory_equal(&got, &wanted, sizeof got);
}

static void check_preview(const Timeline *timeline, const Task *tasks, const Commit *commit) {
    g_auto(Arena) arena = {0};
    Visible after = model(tasks, commit->live_seq, UINT32_MAX);
    for (size_t i = 0; i < commit->shard_count; i++)
        assert_int_equal(bits_of_all(timeline_preview(timeline, commit, &commit->shards[i], &arena)),
                         after.days[commit->ticket][i]);
}

/* A newcomer reads only the commits that are not spent, and none of the shards that are gone. */
static void check_newcomer(const Task *tasks, const uint64_t *order, const GArray *spent,
                           uint64_t forgotten_seq) {
    g_autoptr(Timeline) timeline = timeline_new();
    Visible kept = model(tasks, forgotten_seq, UINT32_MAX);
    for (size_t i = 0; i < TASKS; i++) {
        bool pruned = false;
        for (guint j = 0; j < spent->len; j++)
            pruned |= g_array_index(spent, uint64_t, j) == order[i];
        if (pruned)
            continue;
        Commit *commit = commit_of(&tasks[order[i]], order[i]);
        for (size_t j = 0; j < commit->shard_count; j++)
            commit->shards[j].collected = commit->live_seq <= forgotten_seq && !kept.days[order[i]][j];
        timeline_add(timeline, commit);
    }
    check(timeline, tasks, LATEST, UINT32_MAX);
}

TEST(random_histories_match_the_model_at_every_pinned_snapshot) {
    size_t spent_count = 0;
    for (uint64_t history = 0; history < HISTORIES; history++) {
        uint64_t seed = history, order[TASKS], pin = 0;
        Task tasks[TASKS + 1] = {0};
        for (size_t i = 0; i < TASKS; i++) {
            tasks[i + 1] = random_task(&seed);
            size_t other = i - random_below(&seed, MIN(i + 1, 1 + history % 8));
            order[i] = other == i ? 0 : order[other];
            order[other] = i + 1;
        }
        g_autoptr(Timeline) timeline = timeline_new();
        g_autoptr(GArray) spent = g_array_new(false, false, sizeof(uint64_t));
        for (uint64_t seq = 1, lowest_open = 1; seq <= TASKS; seq++) {
            tasks[order[seq - 1]].live_seq = seq;
            Commit *commit = commit_of(&tasks[order[seq - 1]], order[seq - 1]);
            check_preview(timeline, tasks, commit);
            timeline_add(timeline, commit);
            while (lowest_open <= TASKS && tasks[lowest_open].live_seq)
                lowest_open++;
            timeline_close_tickets(timeline, lowest_open);
            pin += random_below(&seed, MIN(seq - pin + 1, 3));
            timeline_forget_before(timeline, pin);
            timeline_take_spent(timeline, spent);
            for (uint64_t snapshot = pin; snapshot <= seq; snapshot++)
                check(timeline, tasks, snapshot, random_below(&seed, 2) ? UINT32_MAX : random_next(&seed));
        }
        check_newcomer(tasks, order, spent, pin);
        spent_count += spent->len;
    }
    assert_true(spent_count > HISTORIES);
}

TEST(effects_tell_what_a_commit_replaces_and_what_had_replaced_it) {
    g_autoptr(Timeline) timeline = timeline_new();
    timeline_add(timeline,
                 commit_of(&(Task){0, 2, {days(0, 1), days(4, 4)}, {days(0, 1), days(4, 4)}, 1}, 1));
    timeline_add(timeline, commit_of(&(Task){bits_of(days(2, 1)), .live_seq = 2}, 3));
    Task late = {bits_of(days(0, 5)), 2, {days(0, 1), days(2, 1)}, {days(0, 1), days(2, 1)}};
    g_autoptr(Commit) commit = commit_of(&late, 2);
    g_auto(Arena) arena = {0};
    Effects effects = timeline_preview_effects(timeline, commit, &arena);
    ChunkEffect replaced[] = {{days(0, 1), 1, 10}, {days(4, 4), .partial_count = 1}},
                hidden = {days(2, 1), 1, 10, .ticket = 3};
    assert_int_equal(effects.replaced_count, 2);
    assert_memory_equal(effects.replaced, replaced, sizeof replaced);
    assert_int_equal(effects.hidden_count, 1);
    assert_memory_equal(effects.hidden, &hidden, sizeof hidden);
}

TEST(a_chunk_of_all_time_is_found_from_any_day) {
    g_autoptr(Timeline) timeline = timeline_new();
    timeline_add(timeline, commit_of(&(Task){0, 1, {ETERNITY}, {days(3, 1)}, 1}, 1));
    g_auto(Arena) arena = {0};
    assert_int_equal(
        timeline_select(timeline, "t", (Intervals){(Interval[]){days(3, 1)}, 1}, LATEST, &arena).count, 1);
    assert_int_equal(
        timeline_select(timeline, "t", (Intervals){(Interval[]){days(4, 1)}, 1}, LATEST, &arena).count, 0);
    assert_true(timeline_has_chunk(timeline, "t", days(-9, 1), LATEST));
    assert_false(timeline_has_chunk(timeline, "t", days(-9, 1), 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_histories_match_the_model_at_every_pinned_snapshot),
        cmocka_unit_test(effects_tell_what_a_commit_replaces_and_what_had_replaced_it),
        cmocka_unit_test(a_chunk_of_all_time_is_found_from_any_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
