#include "overlord/ingest/shaper.h"

#include "overlord/ingest/calculator.h"
#include "overlord/ingest/conform.h"
#include "overlord/ingest/convert.h"
#include "overlord/ingest/discovery.h"
#include "overlord/ingest/exact.h"
#include "overlord/ingest/row_time.h"
#include "overlord/ingest/sketching.h"
#include "overlord/rows/column_builder.h"
#include "overlord/spec/columns.h"

typedef struct {
    RecordSink sink;
    Load *load;
    const InputFormat *format;
    size_t split_number;
    Calculator *calculator;
    RowSink rows;
    Arena arena;        /* for one batch */
    GHashTable *fields; /* its RecordColumns by name */
    Sieve sieve;
    Interval chunk; /* of the latest row, which the next one is likely to share */
    bool chunk_is_wanted;
} Shaper;

static void add_note(void *account, const char *sentence) { account_note(account, "%s", sentence); }

static void request_inputs(Arena *arena, Names *fields, const Formula *formula) {
    for (size_t i = 0; formula && i < formula->inputs.count; i++)
        names_add(arena, fields, formula->inputs.items[i]);
}

static bool takes_number(const ColumnSpec *column) {
    return !column->typed_by_data && !column->exact &&
           (column->type == TYPE_LONG || type_is_real(column->type));
}

/* The fields that are used, and only as numbers. */
static Names fields_of_numbers(const DataSchema *schema, Names computed_with, Arena *arena) {
    Names wanted = {0}, refused = {0}, numbers = {0};
    bool time_is_number = schema->timestamp.format == TIME_MILLIS || schema->timestamp.format == TIME_POSIX;
    names_add(arena, time_is_number ? &wanted : &refused, schema->timestamp.column);
    for (size_t c = 1; c < schema->column_count; c++)
        names_add(arena, takes_number(&schema->columns[c]) ? &wanted : &refused, schema->columns[c].field);
    for (size_t i = 0; i < wanted.count; i++) {
        const char *field = wanted.items[i];
        if (!names_contain(refused, field) && !names_contain(computed_with, field) &&
            (!schema->discovery || names_contain(schema->exclusions, field)))
            names_add(arena, &numbers, field);
    }
    return numbers;
}

ReadRequest shaper_request(Load *load, const InputFormat *format, Arena *arena) {
    const DataSchema *schema = &load->spec->schema;
    ReadRequest request = {.discovers = schema->discovery != DISCOVER_NOTHING,
                           .time_field = schema->timestamp.column,
                           .time_is_optional = schema->timestamp.has_missing_value,
                           .split_bytes = load->split_bytes,
                           .memory_bytes = load->work_bytes / 2,
                           .discovers_text = schema->discovery == DISCOVER_STRINGS,
                           .budget = &load->budget,
                           .note = add_note,
                           .context = &load->account,
                           .pool = &load->pool,
                           .load = load};
    for (size_t c = 0; c < schema->column_count; c++) {
        request_inputs(arena, &request.fields, schema->columns[c].expression);
        request_inputs(arena, &request.fields, schema->columns[c].filter);
    }
    for (size_t i = 0; i < schema->transform_count; i++)
        request_inputs(arena, &request.fields, schema->transforms[i].expression);
    request_inputs(arena, &request.fields, schema->filter);
    request_inputs(arena, &request.fields, format->filter);
    Names computed_with = request.fields; /* so their numbers must stay numbers */
    names_add(arena, &request.fields, request.time_field);
    for (size_t c = 0; c < schema->column_count; c++) {
        const ColumnSpec *column = &schema->columns[c];
        names_add(arena, &request.fields, column->field);
        if (column->field && (column->type == TYPE_STRING || column->exact) && !column->typed_by_data &&
            !names_contain(computed_with, column->field))
            names_add(arena, &request.text_fields, column->field);
    }
    request.number_fields = fields_of_numbers(schema, computed_with, arena);
    return request;
}

static Status calculate(Shaper *shaper, const Formula *formula, const Cell **out, Error *error) {
    return calculator_run(shaper->calculator, formula, shaper->fields, &shaper->sieve, &shaper->arena, out,
                          error);
}

static Status apply_filter(Shaper *shaper, const Formula *filter, Error *error) {
    if (!filter)
        return STATUS_OK;
    const Cell *verdicts;
    TRY(calculate(shaper, filter, &verdicts, error));
    int64_t filtered_count = 0;
    for (size_t row = 0; row < shaper->sieve.records->row_count; row++)
        filtered_count += !cell_is_true(&verdicts[row]) && sieve_drop(&shaper->sieve, row);
    shaper->load->account.filtered += filtered_count;
    return STATUS_OK;
}

static void set_field(Shaper *shaper, RecordColumn column) {
    g_hash_table_insert(shaper->fields, (void *)column.name,
                        arena_copy(&shaper->arena, &column, sizeof column));
}

static void set_time_field(Shaper *shaper, int64_t *times) {
    set_field(shaper, (RecordColumn){TIME_COLUMN, .vector = {TYPE_LONG, .longs = times}});
}

/* Each transform sees the input's fields, and none sees another's result. */
static Status apply_transforms(Shaper *shaper, int64_t **times, Error *error) {
    static const TimestampSpec computed_time = {TIME_COLUMN, TIME_MILLIS, "millis"};
    const DataSchema *schema = &shaper->load->spec->schema;
    RecordColumn *results = arena_zeroed(&shaper->arena, RecordColumn, schema->transform_count);
    set_time_field(shaper, *times);
    for (size_t i = 0; i < schema->transform_count; i++) {
        results[i].name = schema->transforms[i].name;
        TRY(calculate(shaper, schema->transforms[i].expression, &results[i].cells, error));
    }
    for (size_t i = 0; i < schema->transform_count; i++) {
        if (strcmp(results[i].name, TIME_COLUMN) != 0)
            set_field(shaper, results[i]);
        else
            TRY(row_times_read(&computed_time, &results[i], &shaper->sieve, &shaper->arena, times, error));
    }
    set_time_field(shaper, *times);
    return apply_filter(shaper, schema->filter, error);
}

/* As in Druid, the intervals are widened to whole chunks, since a chunk is replaced as a whole. */
static int64_t *assign_chunks(Shaper *shaper, const int64_t *times, size_t count) {
    const DataSchema *schema = &shaper->load->spec->schema;
    int64_t *chunks = arena_zeroed(&shaper->arena, int64_t, count), outside_count = 0;
    for (size_t row = 0; row < count; row++) {
        if (G_UNLIKELY(!interval_contains(shaper->chunk, times[row]))) {
            shaper->chunk = data_schema_chunk(schema, times[row]);
            shaper->chunk_is_wanted =
                !schema->has_intervals || intervals_touching(schema->intervals, shaper->chunk).count > 0;
        }
        chunks[row] = shaper->chunk.start;
        if (G_UNLIKELY(!shaper->chunk_is_wanted))
            outside_count += sieve_drop(&shaper->sieve, row);
    }
    shaper->load->account.outside += outside_count;
    return chunks;
}

/* A row stays in its chunk, also if the queryGranularity's bucket starts before that. */
static Vector truncate_times(const Granularity *granularity, int64_t *times, const int64_t *chunks,
                             size_t count, Arena *arena) {
    if (granularity_fixed_ms(granularity) == 1)
        return (Vector){TYPE_LONG, .longs = times};
    Vector out = vector_new(arena, TYPE_LONG, count);
    Interval bucket = {0};
    for (size_t row = 0; row < count; row++) {
        if (!interval_contains(bucket, times[row]))
            bucket = granularity_bucket(granularity, times[row]);
        out.longs[row] = MAX(bucket.start, chunks[row]);
    }
    return out;
}

/* In Druid's legacy mode, rollup cannot tell null from '' or from 0. */
static Status fold_nulls(Vector *vector, ValueType type, size_t count, Arena *arena, Error *error) {
    if (vector->shape == SHAPE_LIST || type_is_nested(vector->type) || vector->type == TYPE_BYTES ||
        (vector_is_absent(vector) && type == TYPE_STRING))
        return STATUS_OK;
    TRY(vector_flatten(vector, count, arena, error));
    Vector out = {vector->type,
                  .values = arena_copy(arena, vector->values, count * type_width(vector->type))};
    out.nulls = out.type == TYPE_STRING ? arena_alloc(arena, count) : NULL;
    for (size_t row = 0; row < count; row++) {
        bool is_null = vector->nulls && vector->nulls[row];
        if (out.nulls)
            out.nulls[row] = is_null || out.texts[row].size == 0;
        else if (is_null)
            store_u64(&out.longs[row], 0);
    }
    *vector = out;
    return STATUS_OK;
}

/* A row that a filtered metric leaves out has null, or counts 0. */
static Status restrict_metric(Shaper *shaper, const ColumnSpec *spec, Vector *values, Error *error) {
    size_t count = shaper->sieve.records->row_count;
    const Cell *verdicts;
    TRY(calculate(shaper, spec->filter, &verdicts, error));
    TRY(vector_flatten(values, count, &shaper->arena, error));
    uint8_t *nulls = arena_alloc(&shaper->arena, count);
    for (size_t row = 0; row < count; row++) {
        nulls[row] = !cell_is_true(&verdicts[row]) || (values->nulls && values->nulls[row]);
        if (!spec->field)
            values->longs[row] = !nulls[row];
    }
    values->nulls = spec->field ? nulls : NULL;
    return STATUS_OK;
}

static Status fill_column(Shaper *shaper, RosterColumn *column, const RecordColumn *input,
                          const int64_t *times, Vector *out, Error *error) {
    const ColumnSpec *spec = &column->spec;
    size_t count = shaper->sieve.records->row_count;
    Arena *arena = &shaper->arena;
    RecordColumn computed = {0};
    if (spec->expression) {
        TRY(calculate(shaper, spec->expression, &computed.cells, error));
        input = &computed;
    }
    *out = vector_constant(arena, spec->field ? value_null(spec->type) : value_long(1));
    if (input && record_column_has_value(input, count)) {
        column->has_values = true;
        TRY((spec->declared           ? conform_column
             : spec->sketch.form.kind ? sketch_column
                                      : convert_column)(input, spec, &shaper->sieve, arena, out, error));
        if (spec->exact)
            TRY(exact_check(input, spec, &shaper->sieve, arena, error));
        if (spec->refuses_numbers)
            TRY(exact_refuse_numbers(input, spec, &shaper->sieve, arena, error));
    } else if (spec->declared) {
        TRY(conform_column(NULL, spec, &shaper->sieve, arena, out, error));
    }
    if (spec->kind == COLUMN_PICK_TIME) {
        TRY(vector_flatten(out, count, arena, error));
        int64_t *picked = arena_array(arena, int64_t, count);
        for (size_t row = 0; row < count; row++)
            picked[row] = out->nulls && out->nulls[row] ? times[row] : out->longs[row];
        *out = (Vector){TYPE_LONG, .longs = picked};
    }
    if (spec->filter)
        TRY(restrict_metric(shaper, spec, out, error));
    const Load *load = shaper->load;
    return load->resources.default_for_null && load->spec->schema.rollup
               ? fold_nulls(out, spec->type, count, arena, error)
               : STATUS_OK;
}

static Status fill_columns(Shaper *shaper, const int64_t *times, Batch *batch, Error *error) {
    Roster *roster = &shaper->load->roster;
    const DataSchema *schema = roster->schema;
    const Records *records = shaper->sieve.records;
    size_t *indexes = arena_zeroed(&shaper->arena, size_t, records->column_count);
    for (size_t i = 0; schema->discovery && i < records->column_count; i++)
        TRY(discovery_place(roster, shaper->format, &records->columns[i],
                            (uint64_t[]){shaper->sieve.input, shaper->split_number, i}, &indexes[i], error));

    batch->column_count = roster->count;
    batch->columns = arena_array(&shaper->arena, Vector, batch->column_count);
    const RecordColumn **inputs = arena_zeroed(&shaper->arena, const RecordColumn *, batch->column_count);
    for (size_t i = 0; i < records->column_count; i++) {
        if (!indexes[i])
            continue;
        inputs[indexes[i]] = g_hash_table_lookup(shaper->fields, records->columns[i].name);
        if (schema->discovery == DISCOVER_STRINGS)
            TRY(discovery_spell_nested(shaper->format, &inputs[indexes[i]], records->row_count,
                                       &shaper->arena, error));
    }
    for (size_t c = 1; c < batch->column_count; c++) {
        if (c < schema->column_count && schema->columns[c].field)
            inputs[c] = g_hash_table_lookup(shaper->fields, schema->columns[c].field);
        TRY(fill_column(shaper, &roster->columns[c], inputs[c], times, &batch->columns[c], error));
    }
    return STATUS_OK;
}

static Status pass_on(Shaper *shaper, Batch batch, int64_t *chunks, Error *error) {
    if (shaper->sieve.dropped_count) {
        uint32_t *kept = arena_array(&shaper->arena, uint32_t, batch.row_count), count = 0;
        for (uint32_t row = 0; row < batch.row_count; row++) {
            kept[count] = row;
            chunks[count] = chunks[row];
            count += !shaper->sieve.dropped[row];
        }
        batch = batch_take(&batch, kept, count, &shaper->arena);
    }
    return batch.row_count ? shaper->rows.take(shaper->rows.context, &batch, chunks, error) : STATUS_OK;
}

static Status take_records(RecordSink *sink, const Records *input, Error *error) {
    Shaper *shaper = (Shaper *)sink;
    Load *load = shaper->load;
    const DataSchema *schema = &load->spec->schema;
    Arena *arena = &shaper->arena;
    arena_reset(arena);
    Records records = *input;
    size_t count = records.row_count;
    load->account.read += (int64_t)count;
    if (shaper->format->flatten)
        TRY(flatten_apply(shaper->format->flatten, &records, arena, error));
    g_hash_table_remove_all(shaper->fields);
    for (size_t i = 0; i < records.column_count; i++)
        g_hash_table_insert(shaper->fields, (void *)records.columns[i].name, (void *)&records.columns[i]);
    sieve_start(&shaper->sieve, &records, arena);

    TRY(apply_filter(shaper, shaper->format->filter, error));
    int64_t *times;
    const char *time_field = schema->timestamp.column;
    TRY(row_times_read(&schema->timestamp,
                       time_field ? g_hash_table_lookup(shaper->fields, time_field) : NULL, &shaper->sieve,
                       arena, &times, error));
    TRY(apply_transforms(shaper, &times, error));
    int64_t *chunks = assign_chunks(shaper, times, count);
    Batch batch = {count};
    TRY(fill_columns(shaper, times, &batch, error));
    batch.columns[0] = truncate_times(&schema->query_granularity, times, chunks, count, arena);
    /* Only rejects of its own stop a thread, so that the earliest of all is still found. */
    if (shaper->sieve.has_rejected)
        TRY(account_check_rejects(&load->account, load->spec->tuning.max_rejected_rows, error));
    return pass_on(shaper, batch, chunks, error);
}

static void reject_record(RecordSink *sink, int64_t line, const char *cause) {
    sieve_reject_line(&((Shaper *)sink)->sieve, line, cause);
}

static void clear_shaper(void *context) {
    Shaper *shaper = context;
    g_hash_table_destroy(shaper->fields);
    arena_clear(&shaper->arena);
}

RecordSink *shaper_new(Load *load, const char *file, const InputFormat *format, size_t input_index,
                       size_t split_number, RowSink rows, Arena *arena) {
    Shaper *shaper = arena_new(arena, Shaper);
    *shaper = (Shaper){.sink = {take_records, reject_record},
                       .load = load,
                       .format = format,
                       .calculator = calculator_new(arena, load->resources.default_for_null),
                       .split_number = split_number,
                       .rows = rows,
                       .arena.budget = &load->budget,
                       .fields = g_hash_table_new(g_str_hash, g_str_equal),
                       .sieve = {&load->account, input_index, file}};
    arena_defer(arena, clear_shaper, shaper);
    return &shaper->sink;
}
