/* The sampler: the first rows of a spec's input, as they are and as a load would store them before rollup. It
 * reads through the same formats and shaper as a task, in this process, and stores nothing. */
#include "common/base/text/json_size.h"
#include "common/base/text/number.h"
#include "overlord/api/preview.h"
#include "overlord/ingest/read.h"
#include "overlord/tasks/kinds.h"

enum { DEFAULT_ROWS = 200, MOST_ROWS = 5000 };

typedef struct {
    RecordSink sink;
    RecordSink *shaper;
    Load *load;
    HttpRequest *request;
    size_t wanted_count;
    size_t held_bytes; /* by `data`, and by its text in the reply */
    json_t *data;
    json_t *entry; /* of the row in the shaper */
    json_t *types; /* of the columns, by name, as far as rows have shown them */
    Arena arena;
} Sampler;

static json_t *cell_to_json(const Cell *cell) {
    json_t *json = NULL;
    char room[NUMBER_TEXT_BYTES];
    switch (cell->kind) {
    case CELL_NULL: break;
    case CELL_BOOL: return json_boolean(cell->as_long);
    case CELL_LONG: return json_integer(cell->as_long);
    case CELL_DOUBLE:
        json = json_real(cell->as_double);
        return json ? json : json_sprintf("%.*s", TEXT_SHOWN(cell_spelling(cell, room)));
    case CELL_STRING: return json_stringn(cell->size ? cell->chars : "", cell->size);
    case CELL_LIST:
        json = json_array();
        for (size_t i = 0; i < cell->size; i++)
            json_array_append_new(json, cell_to_json(&cell->items[i]));
        break;
    case CELL_OBJECT:
        json = json_object();
        for (const Cell *name = cell->items; name < cell->items + 2 * (size_t)cell->size; name += 2)
            json_object_setn_new(json, name->size ? name->chars : "", name->size, cell_to_json(name + 1));
    }
    return json ? json : json_null();
}

static Status take_row(void *context, const Batch *batch, const int64_t *chunks G_GNUC_UNUSED, Error *error) {
    Sampler *sampler = context;
    json_t *parsed = json_object();
    json_object_set_new(sampler->entry, "parsed", parsed);
    for (size_t c = 0; c < batch->column_count; c++) {
        const ColumnSpec *column = &sampler->load->roster.columns[c].spec;
        const Cell *cell;
        TRY(record_column_cells(&(RecordColumn){.vector = batch->columns[c]}, 1, &sampler->arena, &cell,
                                error));
        if (column->kind == COLUMN_PICK_TIME)
            continue;
        json_object_set_new(parsed, column->name, cell_to_json(cell));
        json_t *known = json_object_get(sampler->types, column->name);
        if (cell->kind != CELL_NULL)
            json_object_set_new(
                sampler->types, column->name,
                json_integer(known ? type_unify((ValueType)json_integer_value(known), batch->columns[c].type)
                                   : batch->columns[c].type));
    }
    return STATUS_OK;
}

static void mark_unparseable(json_t *entry, const char *cause) {
    g_autofree char *valid = g_utf8_make_valid(cause, -1);
    json_object_update_new(entry, json_pack("{s:b, s:s}", "unparseable", true, "error", valid));
}

/* The half of a load's memory that is not for reading. */
static size_t most_held_bytes(const Sampler *sampler) { return sampler->load->resources.memory_bytes / 2; }

static void count_entry(Sampler *sampler) {
    g_autofree char *text = json_dumps(sampler->entry, JSON_COMPACT);
    sampler->held_bytes += json_parsed_size_bytes(bytes_of_text(text_of(text)));
    if (sampler->held_bytes <= most_held_bytes(sampler))
        return;
    sampler->wanted_count = json_array_size(sampler->data);
    account_note(
        &sampler->load->account,
        "the sample ends early, at the limit of %zu MiB that the overlord's memory setting leaves for it",
        most_held_bytes(sampler) >> 20);
}

static Status sample_row(Sampler *sampler, const Records *records, size_t row, Error *error) {
    arena_reset(&sampler->arena);
    json_t *input = json_object();
    json_array_append_new(sampler->data, sampler->entry = json_pack("{s:o}", "input", input));
    RecordColumn *columns =
        arena_copy(&sampler->arena, records->columns, records->column_count * sizeof *columns);
    for (RecordColumn *column = columns; column < columns + records->column_count; column++) {
        if (column->cells)
            column->cells += row;
        else
            column->vector = vector_skip(&column->vector, row);
        const Cell *cell;
        TRY(record_column_cells(column, 1, &sampler->arena, &cell, error));
        if (cell->kind != CELL_NULL)
            json_object_set_new(input, column->name, cell_to_json(cell));
    }
    Records one = {1, records->column_count, columns, records->lines ? records->lines + row : NULL,
                   records->first_row + (int64_t)row};
    TRY(sampler->shaper->take(sampler->shaper, &one, error));
    GArray *rejects = sampler->load->account.rejects;
    if (rejects->len)
        mark_unparseable(sampler->entry, g_array_index(rejects, Reject, 0).cause);
    g_array_set_size(rejects, 0);
    count_entry(sampler);
    return STATUS_OK;
}

static bool is_full(const Sampler *sampler) {
    return json_array_size(sampler->data) >= sampler->wanted_count;
}

static Status take_records(RecordSink *sink, const Records *records, Error *error) {
    Sampler *sampler = (Sampler *)sink;
    for (size_t row = 0; row < records->row_count && !is_full(sampler); row++)
        TRY(sample_row(sampler, records, row, error));
    return is_full(sampler) ? error_set(error, STATUS_CANCELLED, "the sample is complete") : STATUS_OK;
}

/* These come before the other rows of their batch, and at most half of the sample is theirs. */
static void reject_record(RecordSink *sink, int64_t line, const char *cause) {
    Sampler *sampler = (Sampler *)sink;
    if (sampler->load->account.rejected++ * 2 >= (int64_t)sampler->wanted_count || is_full(sampler))
        return;
    json_t *entry = json_pack("{s:I}", "line", (json_int_t)line);
    mark_unparseable(entry, cause);
    json_array_append_new(sampler->data, entry);
}

static Status sample_input(Sampler *sampler, const Input *input, size_t index, Error *error) {
    g_auto(OpenInput) open = {0};
    TRY(input_open(sampler->load, input, true, &open, error));
    Split split = {0};
    Status status = STATUS_OK;
    for (bool found = open.reader; found && status == STATUS_OK; split.number++) {
        status = http_client_left(sampler->request)
                     ? error_set(error, STATUS_CANCELLED, "the client has left")
                     : open.format->type->next_split(open.reader, &split, &found, error);
        g_auto(Arena) arena = {0};
        sampler->shaper = shaper_new(sampler->load, open.name, open.format, index, split.number,
                                     (RowSink){take_row, sampler}, &arena);
        if (status == STATUS_OK && found)
            status = open.format->type->read_split(open.reader, &split, &sampler->sink, error);
    }
    buffer_clear(&split.content);
    arena_clear(&sampler->arena);
    return status == STATUS_CANCELLED && is_full(sampler) ? STATUS_OK : status;
}

static json_t *describe_sample(Sampler *sampler) {
    Roster *roster = &sampler->load->roster;
    roster_finish(roster);
    json_t *dimensions = json_array(), *schema = json_array();
    for (size_t i = 0; i < roster->count; i++) {
        const ColumnSpec *column = &roster->columns[roster->stored[i]].spec;
        json_t *seen = json_object_get(sampler->types, column->name);
        const char *type = type_name(seen ? (ValueType)json_integer_value(seen) : column->type);
        g_autofree char *lower = g_ascii_strdown(type, -1);
        if (column->kind == COLUMN_DIMENSION)
            json_array_append_new(dimensions, json_pack("{s:s, s:s}", "type", lower, "name", column->name));
        if (column->kind != COLUMN_PICK_TIME)
            json_array_append_new(schema, json_pack("{s:s, s:s}", "name", column->name, "type", type));
    }
    json_int_t indexed_count = 0;
    for (size_t i = 0; i < json_array_size(sampler->data); i++)
        indexed_count += json_object_get(json_array_get(sampler->data, i), "parsed") != NULL;
    return json_pack(
        "{s:I, s:I, s:o, s:O, s:o, s:O, s:O}", "numRowsRead", (json_int_t)json_array_size(sampler->data),
        "numRowsIndexed", indexed_count, "logicalDimensions", dimensions, "physicalDimensions", dimensions,
        "logicalSegmentSchema", schema, "data", sampler->data, "notes", sampler->load->account.notes);
}

/* Takes the sampler's own part out of `document`, and fills in what a first look at a file leaves open. */
static Status prepare_spec(json_t *document, int64_t *row_count, Error *error) {
    Field root = {document}, config = field_child(&root, "samplerConfig");
    TRY(field_optional_long(&config, "numRows", 1, MOST_ROWS, row_count, error));
    json_object_del(document, "samplerConfig");
    json_t *spec = json_object_get(document, "spec");
    g_autoptr(json_t) defaults = json_pack("{s:{s:s, s:{s:s, s:i}}}", "dataSchema", "dataSource", "sample",
                                           "timestampSpec", "format", "none", "missingValue", 0);
    json_object_update_missing(spec, defaults);
    json_t *schema = json_object_get(spec, "dataSchema");
    if (!json_object_get(schema, "parser"))
        json_object_update_missing(schema, json_object_get(defaults, "dataSchema"));
    return STATUS_OK;
}

static Status sample(const Overlord *overlord, HttpRequest *request, LoadResources resources, Error *error) {
    g_autoptr(json_t) document = NULL;
    TRY(document_parse(http_body(request), "sampler spec", &document, error));
    int64_t row_count = DEFAULT_ROWS;
    TRY(prepare_spec(document, &row_count, error));
    g_auto(Arena) arena = {0};
    TaskSpec spec;
    TRY(spec_parse(document, access_of_request(overlord, request, &arena), &arena, &spec, error));
    spec.tuning.max_rejected_rows = INT64_MAX;
    Listing listing = {&arena, access_of_request(overlord, request, &arena), overlord->catalog,
                       overlord->store};
    TRY(spec.source.type->list(spec.source.options, &listing, error));

    resources.thread_count = 1;
    TRY(catalog_default_for_null(overlord->catalog, &resources.default_for_null, error));
    g_autoptr(Load) load = load_new(&spec, resources);
    g_autoptr(json_t) data = json_array();
    g_autoptr(json_t) types = json_object();
    Sampler sampler = {{take_records, reject_record},     .load = load, .request = request,
                       .wanted_count = (size_t)row_count, .data = data, .types = types};
    for (size_t i = 0; i < listing.input_count && !is_full(&sampler); i++)
        TRY(sample_input(&sampler, &listing.inputs[i], i, error));
    return http_reply_json(request, 200, describe_sample(&sampler));
}

static Status sample_as_request(void *context, HttpRequest *request, Error *error) {
    Status status = preview_run(sample, context, request, error);
    if (status == STATUS_NOT_FOUND || status == STATUS_IO) /* of the input, not of the route or the node */
        http_fail_as(request, 400, NULL);
    return status;
}

void sampler_routes_add(Overlord *overlord) {
    static const HttpRoute routes[] = {
        {"POST", INDEXER "/sampler", PERMIT_LOADER, sample_as_request, SPEC_MAX_BYTES}};
    node_add_routes(overlord->node, routes, G_N_ELEMENTS(routes), overlord);
}
