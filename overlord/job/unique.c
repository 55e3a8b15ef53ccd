#include "overlord/job/unique.h"

#include "common/catalog/model/key_range.h"
#include "common/segment/facts.h"
#include "overlord/job/local_run.h"
#include "overlord/source/stored.h"

/* More new segments are not compared in pairs, and more new rows are not looked for one by one. */
enum { MOST_COMPARED = 256, MOST_SOUGHT = 20000 };

typedef struct {
    Segment *segment;
    Interval chunk;
    json_t *spec;
    bool is_suspect; /* it repeats a key, or may share one with another segment */
} NewSegment;

struct KeyCheck {
    Job *job;
    const Declaration *declared;
    SegmentSink next;
    GMutex lock; /* guards the rest */
    Arena arena;
    NewSegment *segments;
    size_t segment_count;
};

/* Rows are in the order of their keys, and equal strings have equal ids. */
static bool repeats_key(const Segment *segment, Names key) {
    g_auto(Arena) home = {0};
    g_auto(Arena) arena = {0};
    ColumnReader **readers = arena_array(&home, ColumnReader *, key.count);
    int64_t *previous = arena_zeroed(&home, int64_t, key.count);
    for (size_t k = 0; k < key.count; k++)
        readers[k] = column_reader_new(&home, segment_column(segment, key.items[k]));
    for (size_t page = 0; page < segment_page_count(segment); page++) {
        for (uint32_t start = 0; start < segment_page_rows(segment, page); start += BATCH_ROWS) {
            arena_reset(&arena);
            Rows rows = {NULL, start, MIN(BATCH_ROWS, segment_page_rows(segment, page) - start)};
            uint8_t differs[BATCH_ROWS] = {page == 0 && start == 0};
            for (size_t k = 0; k < key.count; k++) {
                Vector values;
                column_read(readers[k], page, rows, &arena, &values);
                for (uint32_t row = 0; row < rows.count; row++) {
                    int64_t value = values.shape == SHAPE_CODED ? values.ids[row] : values.longs[row];
                    differs[row] |= value != previous[k];
                    previous[k] = value;
                }
            }
            if (memchr(differs, 0, rows.count))
                return true;
        }
    }
    return false;
}

static Status take_segment(void *context, const BuiltSegment *built, Error *error) {
    KeyCheck *check = context;
    Segment *segment;
    TRY(segment_open(built->path, &segment, error));
    g_auto(Arena) arena = {0};
    ColumnFacts facts = column_facts(segment_column(segment, check->declared->key.items[0]), &arena);
    json_t *spec = built->shard_spec ? json_loads(built->shard_spec, JSON_ALLOW_NUL, NULL)
                                     : json_pack("{s:s}", "type", "numbered");
    key_range_set(spec, facts.min, facts.max);
    bool repeats = repeats_key(segment, check->declared->key);
    segment_release_pages(segment);
    g_autofree char *text = json_dumps(spec, JSON_COMPACT);
    g_mutex_lock(&check->lock);
    arena_defer(&check->arena, (GDestroyNotify)segment_destroy, segment);
    arena_append(&check->arena, check->segments, check->segment_count,
                 (NewSegment){segment, built->chunk, json_kept(&check->arena, spec), repeats});
    g_mutex_unlock(&check->lock);
    BuiltSegment ranged = *built;
    ranged.shard_spec = text;
    return check->next.take(check->next.context, &ranged, error);
}

static void clear_check(void *context) {
    KeyCheck *check = context;
    arena_clear(&check->arena);
    g_mutex_clear(&check->lock);
}

KeyCheck *key_check_start(Job *job, const Declaration *declared) {
    KeyCheck *check = arena_new(job->listing.arena, KeyCheck);
    *check = (KeyCheck){job, declared, job->sink};
    g_mutex_init(&check->lock);
    arena_defer(job->listing.arena, clear_check, check);
    job->sink = (SegmentSink){take_segment, check};
    return check;
}

/* Marks the new segments that may share a key with that of `spec`, and returns whether there are any. */
static bool suspect_rivals(const KeyCheck *check, const json_t *spec) {
    bool found = check->segment_count > MOST_COMPARED;
    for (size_t i = 0; check->segment_count <= MOST_COMPARED && i < check->segment_count; i++) {
        NewSegment *segment = &check->segments[i];
        if (segment->spec != spec && may_share_keys(spec, segment->spec))
            found = segment->is_suspect = true;
    }
    return found;
}

/* Drops the others, whose keys are known to be unique. */
static void keep_suspects(KeyCheck *check) {
    for (size_t i = 0; i < check->segment_count; i++)
        check->segments[i].is_suspect |= suspect_rivals(check, check->segments[i].spec);
    size_t count = 0;
    for (size_t i = 0; i < check->segment_count; i++)
        if (check->segments[i].is_suspect)
            check->segments[count++] = check->segments[i];
    check->segment_count = count;
}

/* Where the rows lie that stay visible, and whose time does not tell them from the new ones. */
static Intervals intervals_to_check(const KeyCheck *check, Arena *arena) {
    const Publication *publication = check->job->publication;
    Interval *written = arena_array(arena, Interval, check->segment_count);
    for (size_t i = 0; i < check->segment_count; i++)
        written[i] = check->segments[i].chunk;
    Intervals chunks = intervals_condense(written, check->segment_count);
    Intervals wanted = names_contain(check->declared->key, TIME_COLUMN) ? chunks : ALL_TIME;
    return publication->replaces
               ? intervals_subtract(arena, intervals_subtract(arena, wanted, chunks), publication->replaced)
               : wanted;
}

static Status find_rivals(const KeyCheck *check, Arena *arena, Sightings *out, Error *error) {
    Job *job = check->job;
    const char *datasource = job->load->spec->schema.datasource;
    Intervals intervals = intervals_to_check(check, arena);
    *out = (Sightings){0};
    if (intervals.count == 0 ||
        g_str_equal(job->load->spec->type, TASK_TYPE_COMPACT)) /* which moves no key to other rows */
        return STATUS_OK;
    stored_note_reading(&job->listing, (Reading){datasource, intervals, .only_keys = true});
    Follower *follower;
    TRY(stored_follow(&job->listing, &follower, error));
    Sightings stored = timeline_select(follower->timeline, datasource, intervals, LATEST, arena);
    for (size_t i = 0; i < stored.count; i++) {
        const char *text = stored.items[i].shard->spec;
        g_autoptr(json_t) spec = text ? json_loads(text, 0, NULL) : NULL;
        if (suspect_rivals(check, spec))
            arena_append(arena, out->items, out->count, stored.items[i]);
    }
    return STATUS_OK;
}

static const Expr *within_new_range(const KeyCheck *check, Builder *builder, const Expr *column,
                                    const char *name) {
    Value min = {0}, max = {0};
    for (size_t i = 0; i < check->segment_count; i++) {
        ColumnFacts facts = column_facts(segment_column(check->segments[i].segment, name), builder->arena);
        min = i == 0 || value_compare(facts.min, min) < 0 ? facts.min : min;
        max = i == 0 || value_compare(facts.max, max) > 0 ? facts.max : max;
    }
    return expr_call(builder, "and", expr_call(builder, "greater_equal", column, expr_constant(builder, min)),
                     expr_call(builder, "less_equal", column, expr_constant(builder, max)));
}

static const Plan *scan_keys(const KeyCheck *check, Builder *builder, const Expr *filter) {
    Names key = check->declared->key;
    Read *reads = arena_array(builder->arena, Read, key.count);
    for (size_t k = 0; k < key.count; k++)
        reads[k] = (Read){READ_STORED,
                          {key.items[k], declaration_find(check->declared, key.items[k])->type->stored}};
    return plan_scan(builder, (ScanPlan){"", {0}, reads, key.count, filter}, key.count);
}

/* A condition that the keys of the new segments meet, and that statistics and indexes can answer. */
static Status describe_new_keys(const KeyCheck *check, LocalRun *run, SegmentSlices slices, Builder *builder,
                                const Expr **out, Error *error) {
    const Plan *scan = scan_keys(check, builder, NULL);
    size_t row_count = 0;
    for (size_t i = 0; i < slices.count; i++)
        row_count += segment_row_count(slices.items[i].segment);
    Batch keys = {0};
    local_run_feed_segments(run, scan, slices);
    if (row_count <= MOST_SOUGHT)
        TRY(operator_collect(local_run_build(run, scan), builder->arena, &keys, error));
    ExprList tests = {0};
    for (size_t k = 0; k < scan->schema.count; k++) {
        ExprList args = {0};
        expr_list_add(builder, &args, plan_column(builder, scan, k));
        for (size_t row = 0; row < keys.row_count; row++)
            expr_list_add(builder, &args, expr_constant(builder, vector_value(&keys.columns[k], row)));
        expr_list_add(builder, &tests,
                      keys.row_count
                          ? expr_apply(builder, "in", args.items, args.count)
                          : within_new_range(check, builder, args.items[0], check->declared->key.items[k]));
    }
    *out = expr_apply(builder, "and", tests.items, tests.count);
    return STATUS_OK;
}

/* Yields one key that repeats, if there is any. */
static const Plan *plan_repeats(Builder *builder, const Plan *scan) {
    ExprList columns = plan_columns(builder, scan, scan->schema.count);
    AggregateCall *count = arena_new(builder->arena, AggregateCall);
    *count = aggregate_call(builder, "count", NULL, 0, "count");
    const Plan *groups = plan_aggregate(builder, scan, NULL, columns, count, 1);
    const Expr *repeats =
        expr_call(builder, "greater", plan_column(builder, groups, columns.count), expr_long(builder, 1));
    return plan_limit(builder, plan_filter(builder, groups, repeats), (LimitPlan){0, 1});
}

static Status refuse_key(const Declaration *declared, const Batch *repeats, Error *error) {
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t k = 0; k < declared->key.count; k++) {
        const DeclaredType *type = declaration_find(declared, declared->key.items[k])->type;
        Value value = vector_value(&repeats->columns[k], 0);
        g_string_append_printf(key, "%s%.100s = ", k ? ", " : "", declared->key.items[k]);
        if (value.type == TYPE_STRING)
            g_string_append_printf(key, "'%.*s'", TEXT_SHOWN(value.as_text));
        else if (type->spelling == SPELLED_AS_TIME)
            g_string_append(key, timestamp_format(value.as_long, NULL).text);
        else
            g_string_append_printf(key, "%" G_GINT64_FORMAT, value.as_long);
    }
    return error_set(error, STATUS_INVALID, "the load would repeat the primary key (%s)", key->str);
}

Status key_check_finish(KeyCheck *check, Error *error) {
    if (check->segment_count == 0)
        return STATUS_OK;
    g_auto(Arena) arena = {0};
    Sightings rivals;
    TRY(find_rivals(check, &arena, &rivals, error));
    keep_suspects(check);
    if (check->segment_count == 0)
        return STATUS_OK;
    LocalRun *run = local_run_new(check->job, &arena);
    SegmentSlices slices = {0};
    for (size_t i = 0; i < check->segment_count; i++)
        arena_append(&arena, slices.items, slices.count,
                     (SegmentSlice){check->segments[i].segment, ALL_TIME, ""});
    Builder builder = {&arena};
    const Expr *is_new;
    TRY(describe_new_keys(check, run, slices, &builder, &is_new, error));
    TRY(local_run_fetch(run, rivals, &slices, error));
    const Plan *scan = scan_keys(check, &builder, is_new), *plan = plan_repeats(&builder, scan);
    TRY(builder_check(&builder, error));
    local_run_feed_segments(run, scan, slices);
    Batch repeats;
    TRY(operator_collect(local_run_build(run, plan), &arena, &repeats, error));
    return repeats.row_count ? refuse_key(check->declared, &repeats, error) : STATUS_OK;
}
