/* test_edits.c: marks, kills and undos against a model that knows only rows, on seeded histories in which
 * commits also expire and are pruned. */
#include "coordinator/edit/marks.h"
#include "coordinator/edit/undo.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum { DAYS = 8, STEPS = 40, HISTORIES = 400, MOST_SHARDS = DAYS };

/* A load writes at most one row a day, so a row is a bit: its day, under its ticket. */
typedef struct {
    uint8_t days[STEPS + 1];
} RowSet;

typedef struct {
    const char *type; /* NULL if the step made no commit */
    uint8_t cleared;
    RowSet rows; /* that it loads */
    const Dropped *marked;
    size_t marked_count;
    uint64_t undone[STEPS];
    size_t undone_count;
    RowSet files[MOST_SHARDS];
    bool deleted[MOST_SHARDS];
    Buffer body;
    uint64_t collected; /* a bit for each shard */
    bool pruned;
} Step;

typedef struct {
    Step steps[STEPS + 1];
    uint64_t ticket, seed, expired_seq; /* a commit's seq is its ticket */
    Timeline *timeline;
    SchemaPool *schemas;
    Arena arena;
} World;

static uint8_t bits_of(Interval span) { return (1 << span.end / DAY_MS) - (1 << span.start / DAY_MS); }

static uint8_t bits_of_all(Intervals intervals) {
    uint8_t bits = 0;
    for (size_t i = 0; i < intervals.count; i++)
        bits |= bits_of(intervals.items[i]);
    return bits;
}

static RowSet *rows_of(World *world, ShardKey key) { return &world->steps[key.ticket].files[key.number]; }

static void add_rows(RowSet *sum, const RowSet *more, uint8_t within) {
    for (size_t i = 0; i <= STEPS; i++)
        sum->days[i] |= more->days[i] & within;
}

/* Runs the commits that stand one by one. A compaction leaves visible rows as they are. */
static RowSet model(const World *world) {
    bool undone[STEPS + 1] = {0};
    for (size_t ticket = STEPS; ticket > 0; ticket--) {
        for (size_t i = 0; !undone[ticket] && i < world->steps[ticket].undone_count; i++)
            undone[world->steps[ticket].undone[i]] = true;
    }
    RowSet visible = {0}, unused = {0};
    uint8_t moved[STEPS + 1] = {0}; /* the days on which a ticket's files no longer hold their rows */
    for (size_t ticket = 1; ticket <= STEPS; ticket++) {
        const Step *step = &world->steps[ticket];
        RowSet named = step->rows;
        for (const Dropped *file = step->marked; file && file < step->marked + step->marked_count; file++)
            add_rows(&named, &world->steps[file->key.ticket].files[file->key.number],
                     ~moved[file->key.ticket]);
        for (size_t i = 0; step->type && !undone[ticket] && i <= STEPS; i++) {
            moved[i] |= i < ticket ? step->cleared : 0;
            uint8_t rows = named.days[i], *seen = &visible.days[i], *kept = &unused.days[i];
            uint8_t marked = rows & (*seen | *kept);
            *kept &= ~step->cleared;
            if (g_str_equal(step->type, "index"))
                *seen = (*seen & ~step->cleared) | rows;
            if (g_str_equal(step->type, TASK_TYPE_MARK_UNUSED))
                *seen &= ~marked, *kept |= marked;
            if (g_str_equal(step->type, TASK_TYPE_MARK_USED))
                *seen |= marked, *kept &= ~marked;
        }
    }
    return visible;
}

static void check(World *world, const Timeline *timeline) {
    Sightings found = timeline_select(timeline, "t", ALL_TIME, LATEST, &world->arena);
    RowSet got = {0}, wanted = model(world);
    for (size_t i = 0; i < found.count; i++) {
        ShardKey key = found.items[i].shard->key;
        assert_false(world->steps[key.ticket].deleted[key.number]);
        uint8_t within = bits_of_all(found.items[i].visible);
        for (size_t j = 0; j <= STEPS; j++)
            assert_int_equal(got.days[j] & rows_of(world, key)->days[j] & within, 0);
        add_rows(&got, rows_of(world, key), within);
    }
    assert_memory_equal(&got, &wanted, sizeof got);
}

static void add_stored(World *world, Timeline *timeline, uint64_t ticket) {
    Commit *commit;
    Error error;
    assert_ok(commit_decode(buffer_bytes(&world->steps[ticket].body), NULL, world->schemas, &commit, &error));
    commit->live_seq = ticket;
    for (size_t i = 0; i < commit->shard_count; i++)
        commit->shards[i].collected = world->steps[ticket].collected >> i & 1;
    timeline_add(timeline, commit);
    timeline_close_tickets(timeline, ticket + 1);
}

static void make(World *world, Commit commit) {
    commit.ticket = world->ticket;
    commit.task_id = "task";
    commit.datasource = "t";
    world->steps[world->ticket].type = commit.type;
    world->steps[world->ticket].cleared = bits_of_all(commit.replaced);
    commit_pack(&commit, &world->steps[world->ticket].body);
    add_stored(world, world->timeline, world->ticket);
}

static Interval random_chunk(World *world) {
    int64_t length = 1 << random_below(&world->seed, 4);
    return days(random_below(&world->seed, DAYS / length) * length, length);
}

/* Both cut a random span into chunks. */
static void load_or_compact(World *world, bool compacts) {
    Step *step = &world->steps[world->ticket];
    Interval span = random_chunk(world);
    int64_t length = MAX((span.end - span.start) >> random_below(&world->seed, 3), DAY_MS);
    Shard shards[MOST_SHARDS];
    size_t count = 0;
    for (Interval chunk = {span.start, span.start + length}; chunk.start < span.end;
         chunk = (Interval){chunk.end, chunk.end + length}) {
        Sightings read = timeline_select(world->timeline, "t", (Intervals){&chunk, 1}, LATEST, &world->arena);
        for (size_t i = 0; compacts && i < read.count; i++)
            add_rows(&step->files[count], rows_of(world, read.items[i].shard->key),
                     bits_of_all(read.items[i].visible));
        if (compacts && !read.count)
            continue;
        step->files[count].days[world->ticket] = compacts ? 0 : bits_of(chunk);
        shards[count] = made_up_shard((Attempt){.ticket = world->ticket}, count, chunk);
        count++;
    }
    step->rows.days[world->ticket] = compacts ? 0 : bits_of(span);
    make(world, (Commit){.replaced = {&span, compacts || random_below(&world->seed, 2)},
                         shards,
                         count,
                         .type = compacts ? TASK_TYPE_COMPACT : "index"});
}

static void make_edit(World *world, const char *type, Edit *edit) {
    Step *step = &world->steps[world->ticket];
    for (size_t i = 0; i < edit->dropped_count; i++) {
        ShardKey key = edit->dropped[i].key;
        world->steps[key.ticket].deleted[key.number] |= g_str_equal(type, TASK_TYPE_KILL);
    }
    for (; step->undone_count < edit->undone_count; step->undone_count++)
        step->undone[step->undone_count] = edit->undone[step->undone_count];
    step->marked = edit->dropped;
    step->marked_count = edit->dropped_count;
    Commit commit = {.type = type};
    edit_fill(edit, &commit, &world->arena);
    if (edit->dropped_count || edit->undone_count)
        make(world, commit);
}

/* Returns whether it was an undo that changed something. */
static bool edit_at_random(World *world) {
    CommitRecords own = timeline_commits(world->timeline, "t", &world->arena);
    Choice choice = {random_chunk(world), .latest_ms = INT64_MAX, .limit = SIZE_MAX};
    uint64_t dice = random_below(&world->seed, 12);
    Edit edit;
    Error error;
    if (dice == 0) {
        edit = kill_plan(world->timeline, own, world->ticket, &choice, &world->arena);
        make_edit(world, TASK_TYPE_KILL, &edit);
    } else if (dice <= 4) {
        assert_ok(marks_plan(own, &choice, dice <= 2, &world->arena, &edit, &error));
        make_edit(world, dice <= 2 ? TASK_TYPE_MARK_UNUSED : TASK_TYPE_MARK_USED, &edit);
    } else {
        uint64_t target = world->ticket - 1 - random_below(&world->seed, MIN(world->ticket, 8));
        UndoOutcome outcome;
        if (undo_plan(own, own, world->expired_seq, target, &world->arena, &edit, &outcome, &error) !=
            STATUS_OK)
            return false;
        make_edit(world, TASK_TYPE_UNDO, &edit);
        return outcome.restored_count + outcome.removed_count > 0;
    }
    return false;
}

static bool take_first(void *out, const Hidden *hidden) {
    *(Hidden *)out = *hidden;
    return false;
}

/* As the collector does it, stopping anywhere. */
static void collect(World *world, uint64_t seq, bool wholly) {
    world->expired_seq = MAX(world->expired_seq, seq);
    timeline_age(world->timeline, world->expired_seq);
    while (wholly || random_below(&world->seed, 8)) {
        Hidden hidden = {0};
        timeline_visit_hidden(world->timeline, false, take_first, &hidden);
        if (!hidden.shard || hidden.seq > world->expired_seq)
            break;
        size_t index = hidden.shard - hidden.commit->shards;
        world->steps[hidden.shard->key.ticket].deleted[hidden.shard->key.number] |= !hidden.adopted;
        world->steps[hidden.commit->ticket].collected |= UINT64_C(1) << index;
        timeline_forget_shard(world->timeline, hidden.commit->ticket, index);
    }
    g_autoptr(GArray) spent = g_array_new(false, false, sizeof(uint64_t));
    timeline_take_spent(world->timeline, spent);
    for (guint i = 0; i < spent->len; i++)
        world->steps[g_array_index(spent, uint64_t, i)].pruned = true;
}

static void restart(World *world) {
    timeline_destroy(world->timeline);
    world->timeline = timeline_new();
    for (uint64_t ticket = 1; ticket <= STEPS; ticket++) {
        if (world->steps[ticket].type && !world->steps[ticket].pruned)
            add_stored(world, world->timeline, ticket);
    }
}

/* Once everything has expired, a file exists just if it is visible or unused. */
static void check_nothing_leaks(World *world) {
    collect(world, LATEST, true);
    Files files = files_now(timeline_commits(world->timeline, "t", &world->arena), &world->arena);
    for (size_t i = 0; i < files.count; i++) {
        bool *deleted =
            &world->steps[files.items[i].shard->key.ticket].deleted[files.items[i].shard->key.number];
        assert_false(*deleted);
        *deleted = true;
    }
    for (size_t ticket = 1; ticket <= STEPS; ticket++) {
        for (size_t i = 0; i < MOST_SHARDS; i++)
            assert_true(world->steps[ticket].deleted[i] ||
                        memcmp(&world->steps[ticket].files[i], &(RowSet){0}, sizeof(RowSet)) == 0);
        buffer_clear(&world->steps[ticket].body);
    }
}

TEST(random_edits_match_the_model_and_lose_no_file) {
    size_t undo_count = 0;
    for (uint64_t history = 0; history < HISTORIES; history++) {
        g_autofree World *world = g_new0(World, 1);
        g_autoptr(SchemaPool) schemas = world->schemas = schema_pool_new();
        world->seed = history;
        world->timeline = timeline_new();
        for (world->ticket = 1; world->ticket <= STEPS; world->ticket++) {
            uint64_t dice = random_below(&world->seed, 10), window = 3 + history % 20;
            if (dice < 4)
                load_or_compact(world, dice == 0);
            else
                undo_count += edit_at_random(world);
            if (world->ticket > window && !random_below(&world->seed, 3))
                collect(world, world->ticket - window, false);
            if (!random_below(&world->seed, 5))
                restart(world);
            check(world, world->timeline);
        }
        check_nothing_leaks(world);
        timeline_destroy(world->timeline);
        arena_clear(&world->arena);
    }
    assert_true(undo_count > 2 * HISTORIES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_match_the_model_and_lose_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
