#include "overlord/sql/files.h"

#include "common/exec/projection.h"
#include "overlord/format/flatten.h"
#include "overlord/ingest/conform.h"

/* Either a condition or projections. */
typedef struct {
    const Expr *condition;
    ExprList projections;
} Step;

typedef struct {
    const InputFormat *format;
    ColumnSpec *columns;     /* for the scan's reads; without a field for a position */
    atomic_bool **surprises; /* for each of them, what a list sets; NULL if the plan takes lists */
    size_t column_count;
    Step *steps;
    size_t step_count;
    Outlet outlet;
} Chain;

typedef struct {
    const Chain *chain;
    const char *file;
    const ReadRequest *request;
    void *inner;
} ChainReader;

/* For one split. */
typedef struct {
    RecordSink sink;
    RecordSink *next;
    const Chain *chain;
    Evaluator **conditions;
    Projection *projections;
    GHashTable *fields;
    Sieve sieve;
    int64_t most_rejects;
    Arena *arena; /* for one batch */
} ChainSink;

const Plan *files_scan_below(const Plan *plan) {
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT)
        plan = plan->inputs[0];
    return plan->kind == PLAN_SCAN && scan_is_external(&plan->scan) ? plan : NULL;
}

static Status convert_records(ChainSink *sink, const Records *records, Batch *out, Error *error) {
    const Chain *chain = sink->chain;
    g_hash_table_remove_all(sink->fields);
    for (size_t i = 0; i < records->column_count; i++)
        g_hash_table_insert(sink->fields, (void *)records->columns[i].name, (void *)&records->columns[i]);
    sieve_start(&sink->sieve, records, sink->arena);
    *out = (Batch){records->row_count, chain->column_count,
                   arena_array(sink->arena, Vector, chain->column_count)};
    for (size_t c = 0; c < chain->column_count; c++) {
        const ColumnSpec *column = &chain->columns[c];
        const RecordColumn *input = column->field ? g_hash_table_lookup(sink->fields, column->field) : NULL;
        out->columns[c] =
            vector_constant(sink->arena, column->field ? value_null(column->type) : value_long(0));
        if (input && record_column_has_value(input, records->row_count))
            TRY((column->declared ? conform_column : convert_column)(input, column, &sink->sieve, sink->arena,
                                                                     &out->columns[c], error));
        if (out->columns[c].shape == SHAPE_LIST && chain->surprises[c]) {
            *chain->surprises[c] = true;
            return error_set(error, STATUS_UNSUPPORTED,
                             "%s: the column \"%.100s\" holds lists, which the query cannot take",
                             sink->sieve.file, column->name);
        }
    }
    return STATUS_OK;
}

/* `numbers` has the line, or the row, of each. */
static void keep_rows(Batch *batch, int64_t *numbers, const uint32_t *rows, size_t count, Arena *arena) {
    if (count == batch->row_count)
        return;
    for (size_t i = 0; i < count; i++)
        numbers[i] = numbers[rows[i]];
    *batch = batch_take(batch, rows, count, arena);
}

static Status run_steps(ChainSink *sink, Batch *batch, int64_t *numbers, Error *error) {
    Account *account = sink->sieve.account;
    uint32_t *rows = arena_array(sink->arena, uint32_t, batch->row_count);
    size_t given_count = batch->row_count, count = 0;
    for (uint32_t row = 0; row < given_count; row++) {
        rows[count] = row;
        count += !sink->sieve.dropped[row];
    }
    keep_rows(batch, numbers, rows, count, sink->arena);
    for (size_t i = 0; i < sink->chain->step_count && batch->row_count; i++) {
        if (sink->conditions[i]) {
            TRY(evaluator_select(sink->conditions[i], batch, sink->arena, rows, &count, error));
            keep_rows(batch, numbers, rows, count, sink->arena);
        } else {
            TRY(projection_run(sink->projections[i], batch, sink->arena, batch, error));
        }
    }
    /* The load counts the rows that reach it. */
    account->read += (int64_t)(given_count - batch->row_count);
    account->filtered += (int64_t)(given_count - sink->sieve.dropped_count - batch->row_count);
    return STATUS_OK;
}

static Status take_records(RecordSink *base, const Records *input, Error *error) {
    ChainSink *sink = (ChainSink *)base;
    const Chain *chain = sink->chain;
    arena_reset(sink->arena);
    Records records = *input;
    if (chain->format->flatten)
        TRY(flatten_apply(chain->format->flatten, &records, sink->arena, error));
    Batch batch;
    TRY(convert_records(sink, &records, &batch, error));
    int64_t *numbers = arena_array(sink->arena, int64_t, batch.row_count);
    for (size_t row = 0; row < batch.row_count; row++)
        numbers[row] = records.lines ? records.lines[row] : records.first_row + (int64_t)row;
    if (run_steps(sink, &batch, numbers, error) != STATUS_OK)
        return error_prefix(error, "%s", sink->sieve.file);
    if (sink->sieve.has_rejected)
        TRY(account_check_rejects(sink->sieve.account, sink->most_rejects, error));
    bool has_gaps = batch.row_count < records.row_count;
    Records place = {.lines = records.lines || has_gaps ? numbers : NULL, .first_row = records.first_row};
    return batch.row_count ? outlet_send(&chain->outlet, &batch, place, sink->next, sink->arena, error)
                           : STATUS_OK;
}

static void reject_record(RecordSink *base, int64_t line, const char *cause) {
    sieve_reject_line(&((ChainSink *)base)->sieve, line, cause);
}

/* Evaluators remember dictionaries, which last only as long as their split. */
static Status read_split(void *context, const Split *split, RecordSink *next, Error *error) {
    const ChainReader *reader = context;
    const Chain *chain = reader->chain;
    Load *load = reader->request->load;
    g_auto(Arena) home = {.budget = reader->request->budget};
    g_auto(Arena) arena = {.budget = home.budget};
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    ChainSink sink = {{take_records, reject_record},
                      next,
                      chain,
                      arena_zeroed(&home, Evaluator *, chain->step_count),
                      arena_array(&home, Projection, chain->step_count),
                      fields,
                      {&load->account, reader->request->input, reader->file},
                      load->spec->tuning.max_rejected_rows,
                      &arena};
    for (size_t i = 0; i < chain->step_count; i++) {
        if (chain->steps[i].condition)
            sink.conditions[i] = evaluator_new(&home, chain->steps[i].condition);
        else
            sink.projections[i] = projection_new(&home, chain->steps[i].projections);
    }
    return chain->format->type->read_split(reader->inner, split, &sink.sink, error);
}

static Status next_split(void *context, Split *split, bool *found, Error *error) {
    const ChainReader *reader = context;
    return reader->chain->format->type->next_split(reader->inner, split, found, error);
}

static Status open_file(const void *options, InputFile *file, const ReadRequest *outer, Arena *arena,
                        void **out, Error *error) {
    const Chain *chain = options;
    ReadRequest *request = arena_copy(arena, outer, sizeof *outer);
    request->fields = request->text_fields = request->number_fields = (Names){0};
    for (const ColumnSpec *column = chain->columns; column < chain->columns + chain->column_count; column++) {
        names_add(arena, &request->fields, column->field);
        names_add(arena, &request->text_fields, column->type == TYPE_STRING ? column->field : NULL);
        names_add(arena, &request->number_fields,
                  type_is_text(column->type) || column->declared ? NULL : column->field);
    }
    request->time_field = request->fields.count ? request->fields.items[0] : "";
    request->time_is_optional = true;
    if (chain->format->flatten)
        *request = flatten_request(chain->format->flatten, *request, arena);
    ChainReader *reader = *out = arena_new(arena, ChainReader);
    *reader = (ChainReader){chain, file->name, request};
    return chain->format->type->open(chain->format->options, file, request, arena, &reader->inner, error);
}

static ColumnSpec column_of_signature(const External *external, size_t index, Arena *arena) {
    const SchemaColumn *column = &external->signature.columns[index];
    DeclaredColumn declared = {column->name, external->types[index]};
    return (ColumnSpec){column->name,
                        COLUMN_DIMENSION,
                        column->name,
                        column->type,
                        .lists = LISTS_AS_THEY_ARE,
                        .declared = declared.type ? arena_copy(arena, &declared, sizeof declared) : NULL};
}

static void add_columns(Chain *chain, const Files *files, const ScanPlan *scan, Arena *arena) {
    chain->columns = arena_zeroed(arena, ColumnSpec, scan->read_count + 1);
    chain->surprises = arena_zeroed(arena, atomic_bool *, scan->read_count + 1);
    bool reads_field = false;
    for (size_t c = 0; c < scan->read_count; c++) {
        const Read *read = &scan->reads[c];
        if (read->kind == READ_POSITION)
            continue;
        g_assert(read->kind == READ_STORED);
        size_t index = g_ascii_strtoull(read->column.name, NULL, 10);
        chain->columns[c] = column_of_signature(files->external, index, arena);
        chain->surprises[c] =
            read->column.type == TYPE_STRING && !read->column.multi_value ? &files->has_lists[index] : NULL;
        reads_field = true;
    }
    chain->column_count = scan->read_count;
    if (!reads_field) /* a format finds rows by their fields */
        chain->columns[chain->column_count++] = column_of_signature(files->external, 0, arena);
}

static void add_steps(Chain *chain, const Plan *plan, Arena *arena) {
    if (plan->kind != PLAN_SCAN)
        add_steps(chain, plan->inputs[0], arena);
    if (plan->kind == PLAN_PROJECT)
        arena_append(arena, chain->steps, chain->step_count, (Step){NULL, plan->projections});
    else if (plan->kind == PLAN_FILTER || plan->scan.filter)
        arena_append(arena, chain->steps, chain->step_count,
                     (Step){plan->kind == PLAN_FILTER ? plan->condition : plan->scan.filter});
}

Status files_list(Job *job, const Files *files, const Plan *plan, Outlet outlet, Listing *out, Error *error) {
    Arena *arena = job->listing.arena;
    Chain *chain = arena_new(arena, Chain);
    *chain = (Chain){&files->format, .outlet = outlet};
    add_columns(chain, files, &files_scan_below(plan)->scan, arena);
    add_steps(chain, plan, arena);
    FormatType *type = arena_copy(arena, files->format.type, sizeof *type);
    type->open = open_file;
    type->next_split = next_split;
    type->read_split = read_split;
    const InputFormat *format = arena_copy(arena, &(InputFormat){type, chain}, sizeof *format);
    *out = job->listing;
    TRY(files->source.type->list(files->source.options, out, error));
    for (size_t i = 0; i < out->input_count; i++)
        out->inputs[i].format = format;
    return STATUS_OK;
}
