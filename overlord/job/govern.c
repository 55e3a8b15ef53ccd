#include "overlord/job/govern.h"

#include "common/catalog/patience.h"
#include "overlord/source/stored.h"

static Status read_latest(const Listing *listing, const char *datasource, Document *out, bool *is_later,
                          Error *error) {
    TRY(document_read(listing->catalog, KIND_TABLE, datasource, listing->arena, out, error));
    return listing->ticket ? document_changed_after(listing->catalog, KIND_TABLE, datasource, listing->ticket,
                                                    is_later, error)
                           : STATUS_OK;
}

Status declaration_read(const Listing *listing, const char *datasource, Declaration **out, Error *error) {
    Document document;
    bool is_later = false;
    TRY(PATIENTLY_IF(listing->ticket, read_latest(listing, datasource, &document, &is_later, error)));
    if (is_later) {
        Follower *follower;
        TRY(stored_follow(listing, &follower, error));
        const Document *earlier = timeline_document(follower->timeline, KIND_TABLE, datasource, LATEST);
        document = earlier ? *earlier : (Document){0};
    }
    return declaration_decode(document.value, listing->arena, out, error);
}

static Status govern_column(const Declaration *table, const char *datasource, ColumnSpec *column,
                            Error *error) {
    const DeclaredColumn *declared = declaration_find(table, column->name);
    if (column->kind == COLUMN_TIME && declared)
        column->options = declared->options;
    if (column->kind == COLUMN_TIME || !column_is_listed(column->name))
        return STATUS_OK;
    if (!declared) {
        error_format(error, STATUS_INVALID, "the table \"%s\" has no column \"%.100s\"", datasource,
                     column->name);
        return error_hint(error, "Add it with ALTER TABLE, or leave it out.");
    }
    bool places_rows = names_contain(table->key, column->name) ||
                       names_contain(table->hashed, column->name) ||
                       names_contain(table->clustered, column->name);
    /* Values are checked before rollup, which could carry a sum beyond a narrow type. */
    bool is_narrow = declared->type->stored == TYPE_LONG && declared->type->max < INT64_MAX;
    if (column->kind == COLUMN_METRIC && (places_rows || is_narrow || column->type != declared->type->stored))
        return error_set(error, STATUS_INVALID, "the metric \"%.100s\" is a %s, and the table declares %s%s",
                         column->name, type_name(column->type), declared->type->name,
                         places_rows ? " in its key, partitions or order" : "");
    column->type = declared->type->stored;
    column->typed_by_data = false;
    column->exact &= column->type != TYPE_STRING && declared->type->spelling == SPELLED_PLAINLY;
    column->options =
        (ColumnOptions){declared->options.encoding, declared->options.compression, column->options.bitmaps};
    column->lists = places_rows ? LISTS_REFUSED : column->lists;
    column->declared = column->field ? declared : NULL;
    return STATUS_OK;
}

static void exclude_inputs(const Formula *formula, Arena *arena, DataSchema *schema) {
    for (size_t i = 0; formula && i < formula->inputs.count; i++)
        names_add(arena, &schema->exclusions, formula->inputs.items[i]);
}

/* What is left to discover is then a field that has no use, and would be lost. */
static void close_discovery(Arena *arena, DataSchema *schema) {
    schema->is_closed = true;
    for (size_t c = 0; c < schema->column_count; c++)
        names_add(arena, &schema->exclusions, schema->columns[c].name);
    for (size_t i = 0; i < schema->transform_count; i++)
        exclude_inputs(schema->transforms[i].expression, arena, schema);
    exclude_inputs(schema->filter, arena, schema);
}

/* Discovery takes the declared columns. One that a spec leaves out is stored as nulls. */
static Status add_missing_columns(const Declaration *table, Arena *arena, DataSchema *schema, Error *error) {
    DataSchema given = *schema;
    schema->columns = NULL;
    schema->column_count = 0;
    size_t next = 0;
    for (; next < given.column_count && given.columns[next].kind <= COLUMN_DIMENSION; next++)
        arena_append(arena, schema->columns, schema->column_count, given.columns[next]);
    for (const DeclaredColumn *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (data_schema_find(&given, column->name))
            continue;
        bool is_found = given.discovery && (!names_contain(given.exclusions, column->name) ||
                                            g_strcmp0(column->name, given.timestamp.column) == 0);
        if (!is_found && column->not_null)
            return error_set(error, STATUS_INVALID,
                             "the load lacks the column \"%.100s\", which is declared NOT NULL",
                             column->name);
        if (is_found)
            arena_append(arena, schema->columns, schema->column_count,
                         (ColumnSpec){column->name, COLUMN_DIMENSION, column->name});
    }
    for (; next < given.column_count; next++)
        arena_append(arena, schema->columns, schema->column_count, given.columns[next]);
    if (schema->discovery)
        close_discovery(arena, schema);
    return STATUS_OK;
}

static Status govern_time(const Declaration *table, TaskSpec *spec, Error *error) {
    DataSchema *schema = &spec->schema;
    if (!table->period || schema->chunk_count)
        return STATUS_OK;
    Granularity declared = granularity_of_text(table->period);
    bool has_time = declaration_find(table, TIME_COLUMN);
    if (!has_time && !spec->appends && schema->has_intervals &&
        !intervals_touching(schema->intervals, (Interval){0, 1}).count) {
        error_format(error, STATUS_INVALID,
                     "the table has no column %s, so no interval of it can be replaced", TIME_COLUMN);
        return error_hint(error, "Set appendToExisting, or leave the intervals out to replace all of it.");
    }
    if (!has_time) {
        schema->timestamp = (TimestampSpec){TIME_COLUMN, TIME_MILLIS, "millis", .has_missing_value = true};
        schema->query_granularity = GRANULARITY_NONE;
    }
    /* To overwrite a table without a time can only mean all of it. */
    bool means_chunks = !spec->appends && (has_time || g_str_equal(spec->type, TASK_TYPE_COMPACT));
    if (means_chunks && !granularity_same(declared, schema->segment_granularity)) {
        error_format(error, STATUS_INVALID,
                     "the table is declared as PARTITIONED BY '%s', and the task would replace other chunks",
                     table->period);
        return error_hint(error, "Give it the same segmentGranularity.");
    }
    schema->segment_granularity = declared;
    return STATUS_OK;
}

static Names stored_among(const DataSchema *schema, Names names, Arena *arena) {
    Names stored = {0};
    for (size_t i = 0; i < names.count; i++)
        if (data_schema_find(schema, names.items[i]))
            names_add(arena, &stored, names.items[i]);
    return stored;
}

Status govern(const Declaration *declared, Arena *arena, TaskSpec *spec, Error *error) {
    DataSchema *schema = &spec->schema;
    TRY(add_missing_columns(declared, arena, schema, error));
    for (size_t c = 0; c < schema->column_count; c++)
        TRY(govern_column(declared, schema->datasource, &schema->columns[c], error));
    TRY(govern_time(declared, spec, error));
    Partitioning *partitioning = &spec->tuning.partitioning;
    if (declared->key.count)
        schema->sort_order = stored_among(schema, declared->key, arena);
    if (declared->clustered.count) {
        Names clustered = stored_among(schema, declared->clustered, arena);
        schema->sort_order = (Names){0};
        names_add(arena, &schema->sort_order, TIME_COLUMN);
        for (size_t i = 0; i < clustered.count; i++)
            names_add(arena, &schema->sort_order, clustered.items[i]);
        *partitioning =
            (Partitioning){PARTITION_RANGE, partitioning->segment_rows, .dimensions = declared->clustered};
    }
    if (declared->bucket_count)
        *partitioning = (Partitioning){PARTITION_HASHED, partitioning->segment_rows, declared->bucket_count,
                                       declared->hashed};
    return STATUS_OK;
}
