/* run.c: binds the statement of a SQL task, and loads the rows of its plan. */
#include "common/base/lasting.h"
#include "common/catalog/cluster/listing.h"
#include "common/plan/join/settle.h"
#include "overlord/ingest/read.h"
#include "overlord/job/govern.h"
#include "overlord/job/local_run.h"
#include "overlord/source/stored.h"
#include "overlord/sql/rollup.h"
#include "overlord/sql/task.h"

typedef struct {
    const SqlTask *task;
    const Listing *listing;
    Follower *follower; /* NULL until a table is read */
    BoundLoad bound;
} Binding;

static Status find_table(void *context, const char *datasource, Schema *stored, Declaration **declared,
                         Error *error) {
    Binding *binding = context;
    Arena *arena = binding->listing->arena;
    TRY(user_require(access_user(binding->listing->access), RIGHT_READ, datasource, error));
    if (!binding->follower)
        TRY(stored_follow(binding->listing, &binding->follower, error));
    const Timeline *timeline = binding->follower->timeline;
    g_auto(Arena) scratch = {0};
    *stored = sightings_schema(timeline_select(timeline, datasource, ALL_TIME, LATEST, &scratch), arena);
    const Document *document = timeline_document(timeline, KIND_TABLE, datasource, LATEST);
    return declaration_decode(document ? document->value : (Bytes){0}, arena, declared, error);
}

/* A column for each of the plan's after the time. */
static DataSchema schema_of_outlet(const char *datasource, const Plan *plan, const char **names,
                                   Arena *arena) {
    DataSchema schema = data_schema_of_times(arena, datasource);
    for (size_t c = 1; c < plan->schema.count; c++)
        arena_append(arena, schema.columns, schema.column_count,
                     (ColumnSpec){names[c], COLUMN_DIMENSION, names[c], plan->schema.columns[c].type,
                                  .lists = LISTS_AS_THEY_ARE});
    return schema;
}

static Status set_order(const Binding *binding, TaskSpec *spec, Error *error) {
    const SqlTask *task = binding->task;
    Arena *arena = binding->listing->arena;
    Names clustered = binding->bound.clustered;
    Names order = task->sort_order.count ? task->sort_order : clustered;
    if (task->sorts_by_time && order.count)
        names_add(arena, &spec->schema.sort_order, TIME_COLUMN);
    for (size_t i = 0; i < order.count; i++) {
        if (!data_schema_find(&spec->schema, order.items[i]))
            return error_set(error, STATUS_INVALID,
                             "\"%.100s\" in segmentSortOrder is not a column of the load", order.items[i]);
        names_add(arena, &spec->schema.sort_order, order.items[i]);
    }
    if (clustered.count) {
        spec->tuning.partitioning.kind = PARTITION_RANGE;
        spec->tuning.partitioning.dimensions = clustered;
        spec->tuning.partitioning.takes_lists = true;
    }
    return STATUS_OK;
}

/* Rows without a time go to 1970, where no query of a table with times would look for them. */
static Status require_timeless_table(Binding *binding, Error *error) {
    const char *datasource = binding->task->statement.datasource;
    if (!binding->follower)
        TRY(stored_follow(binding->listing, &binding->follower, error));
    g_auto(Arena) scratch = {0};
    Sightings all = timeline_select(binding->follower->timeline, datasource, ALL_TIME, LATEST, &scratch);
    for (size_t i = 0; i < all.count; i++) {
        if (!interval_covers((Interval){0, 1}, all.items[i].shard->data)) {
            error_format(error, STATUS_INVALID,
                         "the load has no column " TIME_COLUMN ", but the rows of \"%.200s\" have times",
                         datasource);
            return error_hint(error, "Name one with AS " TIME_COLUMN ".");
        }
    }
    return STATUS_OK;
}

static Status bind_statement(Binding *binding, const Declaration *target, bool default_for_null,
                             TaskSpec *spec, Error *error) {
    const LoadStatement *statement = &binding->task->statement;
    Arena *arena = binding->listing->arena;
    BoundLoad *bound = &binding->bound;
    TRY(load_bind(statement, target, (TableFinder){find_table, binding},
                  user_builder(access_user(binding->listing->access), arena, default_for_null),
                  &(Execution){0}, bound, error));
    if (bound->plan->schema.count > INPUT_MAX_COLUMNS)
        return error_set(error, STATUS_LIMIT, "the load has more columns than the limit of %d",
                         INPUT_MAX_COLUMNS);
    if (!bound->has_time && !statement->replaces && !target)
        TRY(require_timeless_table(binding, error));
    DataSchema *schema = &spec->schema;
    *schema = schema_of_outlet(statement->datasource, bound->plan, bound->names, arena);
    schema->segment_granularity = bound->granularity;
    schema->has_intervals = statement->replaces;
    schema->intervals = bound->overwritten;
    spec->drops_existing = statement->replaces && !binding->task->fails_if_empty;
    TRY(set_order(binding, spec, error));
    g_autoptr(json_t) origin = data_schema_origin(schema, NULL);
    schema->origin = json_spell(arena, origin);
    return STATUS_OK;
}

Status sql_task_check(const TaskSpec *spec, const Listing *listing, Error *error) {
    TaskSpec trial = *spec;
    Declaration *target;
    TRY(declaration_read(listing, spec->schema.datasource, &target, error));
    TRY(bind_statement(&(Binding){spec->details, listing}, target, false, &trial, error));
    return target ? govern(target, listing->arena, &trial, error) : STATUS_OK;
}

static const Files *files_of(const Binding *binding, const ScanPlan *scan) {
    return &binding->task->files[g_ascii_strtoull(scan->datasource + 1, NULL, 10)];
}

/* For the steps that pull their rows, files are read first: into memory, and beyond that to disk. */
static Status read_ahead(Job *job, const Binding *binding, const Plan *scan, Arena *home, Pieces *out,
                         Error *error) {
    Load *load = job->load;
    Builder builder = {job->listing.arena};
    ExprList columns = {0};
    const char **names = arena_array(builder.arena, const char *, scan->schema.count + 1);
    for (size_t c = 0; c <= scan->schema.count; c++) {
        names[c] = c ? arena_printf(builder.arena, "%zu", c) : TIME_COLUMN;
        expr_list_add(&builder, &columns, c ? plan_column(&builder, scan, c - 1) : expr_long(&builder, 0));
    }
    const Plan *plan = plan_project(&builder, scan, columns);
    TaskSpec *spec = arena_copy(builder.arena, load->spec, sizeof *spec);
    spec->schema = schema_of_outlet("", plan, names, builder.arena);
    spec->schema.segment_granularity = GRANULARITY_ALL;
    Listing listing;
    TRY(files_list(job, files_of(binding, &scan->scan), plan, (Outlet){names, .count = columns.count},
                   &listing, error));
    Shuffle *rows = shuffle_new(&load->space);
    arena_defer(home, (GDestroyNotify)shuffle_destroy, rows);
    Account *account = &load->account;
    int64_t earlier_files = account->file_count, earlier_rejects = account->rejected;
    load_turn_to(load, spec);
    TRY(read_inputs(load, &listing, rows, error));
    const ShuffleGroup *groups;
    bool is_empty = shuffle_groups(rows, home, &groups) == 0;
    if (account->file_count == earlier_files || (is_empty && account->rejected > earlier_rejects))
        return error_set(error, STATUS_INVALID, "a table function found no %s",
                         account->file_count == earlier_files ? "files" : "row that can be parsed");
    /* From here on the account is of the query's result. */
    account->filtered = 0;
    account->read = account->rejected;
    *out = (Pieces){0};
    return is_empty ? STATUS_OK : shuffle_pieces(rows, groups[0].key, home, out, error);
}

static Status feed_scans(Job *job, const Binding *binding, LocalRun *run, const Plan *plan, Arena *home,
                         Error *error) {
    for (size_t i = 0; i < plan->input_count; i++)
        TRY(feed_scans(job, binding, run, plan->inputs[i], home, error));
    if (plan->kind != PLAN_SCAN || local_run_is_fed(run, plan))
        return STATUS_OK;
    if (files_scan_below(plan)) {
        Pieces pieces;
        TRY(read_ahead(job, binding, plan, home, &pieces, error));
        local_run_feed_pieces(run, plan, pieces);
        return STATUS_OK;
    }
    const ScanPlan *scan = &plan->scan;
    stored_note_reading(&job->listing, (Reading){scan->datasource, scan->intervals});
    SegmentSlices slices = {0};
    TRY(local_run_fetch(
        run, timeline_select(binding->follower->timeline, scan->datasource, scan->intervals, LATEST, home),
        &slices, error));
    local_run_feed_segments(run, plan, slices);
    return STATUS_OK;
}

/* A guess that tells which side of a join to hold in memory. */
static double count_rows(void *context, const ScanPlan *scan) {
    enum { BYTES_PER_ROW = 100 };
    const Binding *binding = context;
    g_auto(Arena) arena = {0};
    double count = 0;
    if (!scan_is_external(scan)) {
        Sightings sightings =
            timeline_select(binding->follower->timeline, scan->datasource, scan->intervals, LATEST, &arena);
        for (size_t i = 0; i < sightings.count; i++)
            count += (double)sightings.items[i].shard->row_count;
        return count;
    }
    const InputSource *source = &files_of(binding, scan)->source;
    Listing listing = *binding->listing;
    listing.arena = &arena;
    Error error; /* it shows again when the files are read */
    bool listed = source->type->list(source->options, &listing, &error) == STATUS_OK;
    for (size_t i = 0; listed && i < listing.input_count; i++)
        count += 1 + (double)listing.inputs[i].size_bytes / BYTES_PER_ROW;
    return count;
}

static Status load_rows(Job *job, const Binding *binding, TaskSpec *spec, Error *error) {
    const BoundLoad *bound = &binding->bound;
    Outlet outlet = {bound->names, bound->is_boolean, bound->plan->schema.count};
    Listing listing = job->listing;
    const Plan *scan = files_scan_below(bound->plan);
    if (scan) {
        Status listed = files_list(job, files_of(binding, &scan->scan), bound->plan, outlet, &listing, error);
        if (!spec->schema.rollup)
            return job_share(job, spec, &listing, listed, error);
        TRY(listed); /* it may have to start again, which a shared load cannot */
        return job_ingest(job, spec, &listing, error);
    }
    g_auto(Arena) home = {0};
    LocalRun *run = local_run_new(job, &home);
    Builder builder = {listing.arena, job->load->resources.default_for_null};
    const Plan *plan =
        plan_settle_joins(&builder, bound->plan, (JoinHost){count_rows, NULL, (void *)binding});
    TRY(builder_check(&builder, error));
    TRY(feed_scans(job, binding, run, plan, &home, error));
    Operator *top = local_run_build(run, plan);
    TRY(operator_open(top, error));
    TRY(listing_add(&listing, outlet_input(outlet, top, &home, listing.arena), NULL, error));
    return job_ingest(job, spec, &listing, error);
}

/* Makes multi-value the strings of table functions that have turned out to be, or `all`. Returns whether any
 * was not yet. */
static bool expect_lists(const SqlTask *task, bool all) {
    bool changed = false;
    for (size_t i = 0; i < task->statement.external_count; i++) {
        Schema signature = task->files[i].external->signature;
        for (size_t c = 0; c < signature.count; c++) {
            bool has_lists = all ? signature.columns[c].type == TYPE_STRING : task->files[i].has_lists[c];
            changed |= has_lists && !signature.columns[c].multi_value;
            signature.columns[c].multi_value |= has_lists;
        }
    }
    return changed;
}

/* Rollup has nulls of its own in the legacy mode, and its results are not checked against a declaration. */
static bool may_roll_up(const Job *job) { return !job->declared && !job->load->resources.default_for_null; }

/* A signature does not tell which strings are multi-value, and much of SQL refuses those. Filters and
 * projections take them at no cost. Any other plan starts without them, and starts again when its files bring
 * one. */
static Status bind_and_load(Job *job, Error *error) {
    const TaskSpec *task = job->load->spec;
    bool default_for_null = job->load->resources.default_for_null;
    Binding binding = {task->details, &job->listing};
    for (;;) {
        TaskSpec *spec = arena_copy(job->listing.arena, task, sizeof *spec), lenient_spec = *task;
        size_t lasting_bytes = lasting_budget.used_bytes;
        TRY(bind_statement(&binding, job->declared, default_for_null, spec, error));
        load_give_up(job->load,
                     lasting_budget.used_bytes - lasting_bytes); /* for its lookups and the catalog */
        bool streams = files_scan_below(binding.bound.plan);
        Binding lenient = binding;
        if (streams && expect_lists(binding.task, true) &&
            bind_statement(&lenient, job->declared, default_for_null, &lenient_spec, error) == STATUS_OK) {
            binding = lenient;
            *spec = lenient_spec;
        }
        const Plan *rows =
            may_roll_up(job) ? plan_as_rollup(binding.bound.plan, job->listing.arena, &spec->schema) : NULL;
        binding.bound.plan = rows ? rows : binding.bound.plan;
        job->publication->replaced = binding.bound.overwritten;
        Status status = load_rows(job, &binding, spec, error);
        if (status == STATUS_OK || !expect_lists(binding.task, false))
            return status;
        account_restart(&job->load->account);
    }
}

Status sql_task_run(Job *job, Error *error) {
    const Load *load = job->load;
    Status status = bind_and_load(job, error);
    if (load->account.outside) {
        error_format(error, STATUS_INVALID,
                     "%" G_GINT64_FORMAT " rows lie outside the intervals of OVERWRITE WHERE",
                     (int64_t)load->account.outside);
        return error_hint(error, "Give the query the same condition.");
    }
    if (status != STATUS_OK && strstr(error->hint, "maxParseExceptions"))
        error_hint(error, "To leave such rows out, set maxParseExceptions in the context.");
    return status;
}
