#include "broker/native/results.h"

#include "broker/query/cells.h"
#include "common/base/text/json_text.h"
#include "common/base/text/lanes.h"

typedef struct {
    const Native *native;
    Text *labels;      /* of each column: ,"name": */
    Text batch_header; /* AS_BATCHES */
    uint64_t row_count;
    int64_t time; /* of the last row */
    TimestampText time_text;
} Writer;

static void write_row(const Writer *writer, const Batch *rows, size_t row, bool as_array, Buffer *out) {
    size_t count = writer->native->result.count;
    for (size_t c = 0; c < count; c++) {
        Text label = writer->labels[c];
        buffer_append_short(out, (Text){label.data + (c == 0), as_array ? c > 0 : label.size - (c == 0)});
        cell_write_json(out, &rows->columns[c], row);
    }
}

static void write_object(const Writer *writer, const Batch *rows, size_t row, Buffer *out) {
    buffer_append_byte(out, '{');
    write_row(writer, rows, row, false, out);
    buffer_append_byte(out, '}');
}

static void write_time(Writer *writer, Value time, Buffer *out) {
    if (!time.is_null && writer->native->times_as_longs) {
        writer->time = time.as_long;
        buffer_append_string(out, "\"timestamp\":");
        json_write_long(out, time.as_long);
        return;
    }
    if (!time.is_null && (writer->time_text.size == 0 || writer->time != time.as_long)) {
        writer->time = time.as_long;
        writer->time_text = timestamp_format(time.as_long, writer->native->granularity.zone);
    }
    buffer_append_string(out, time.is_null ? "\"timestamp\":null" : "\"timestamp\":");
    if (!time.is_null)
        json_write_text(out, (Text){writer->time_text.text, writer->time_text.size});
}

static void open_rank(Writer *writer, Value time, Buffer *out) {
    buffer_append_string(out, writer->row_count ? "]},{" : "{");
    write_time(writer, time, out);
    buffer_append_string(out, ",\"result\":[");
}

static void write_timed_row(Writer *writer, const Batch *rows, size_t row, Buffer *out) {
    const Native *native = writer->native;
    Value time = vector_value(&rows->columns[native->result.count], row);
    if (native->shape == AS_RANKS && (writer->row_count == 0 || writer->time != time.as_long))
        open_rank(writer, time, out);
    else if (writer->row_count)
        buffer_append_byte(out, ',');

    if (native->shape == AS_RANKS) {
        write_object(writer, rows, row, out);
    } else if (native->shape == AS_ARRAYS) {
        buffer_append_byte(out, '[');
        if (!granularity_is_all(&native->granularity)) {
            json_write_long(out, time.as_long);
            buffer_append(out, ",", native->result.count > 0);
        }
        write_row(writer, rows, row, true, out);
        buffer_append_byte(out, ']');
    } else {
        buffer_append_string(out, native->shape == AS_EVENTS ? "{\"version\":\"v1\"," : "{");
        write_time(writer, time, out);
        buffer_append_string(out, native->shape == AS_EVENTS ? ",\"event\":" : ",\"result\":");
        write_object(writer, rows, row, out);
        buffer_append_byte(out, '}');
    }
}

static void write_batched_row(const Writer *writer, const Batch *rows, size_t row, Buffer *out) {
    bool compact = writer->native->compact;
    if (writer->row_count % (uint64_t)writer->native->batch_rows) {
        buffer_append_byte(out, ',');
    } else {
        buffer_append_string(out, writer->row_count ? "]}," : "");
        buffer_append_text(out, writer->batch_header);
    }
    buffer_append_byte(out, compact ? '[' : '{');
    write_row(writer, rows, row, compact, out);
    buffer_append_byte(out, compact ? ']' : '}');
}

static void begin(void *state G_GNUC_UNUSED, Buffer *out) { buffer_append_byte(out, '['); }

static void write_rows(void *state, const Batch *rows, Buffer *out) {
    Writer *writer = state;
    for (size_t row = 0; row < rows->row_count; row++, writer->row_count++) {
        if (writer->native->shape == AS_BATCHES)
            write_batched_row(writer, rows, row, out);
        else
            write_timed_row(writer, rows, row, out);
    }
}

static void end(void *state, Buffer *out) {
    Writer *writer = state;
    const Native *native = writer->native;
    if (writer->row_count == 0 && native->empty_rank_time)
        open_rank(writer, value_long(*native->empty_rank_time), out);
    bool in_list = (native->shape == AS_RANKS || native->shape == AS_BATCHES) &&
                   (writer->row_count || native->empty_rank_time);
    buffer_append_string(out, in_list ? "]}]" : "]");
}

static Text batch_header(const Relation *result) {
    json_t *names = json_array(), *signature = json_array();
    for (size_t c = 0; c < result->count; c++) {
        json_array_append_new(names, json_string(result->columns[c].name));
        json_array_append_new(signature, json_pack("{s:s,s:s}", "name", result->columns[c].name, "type",
                                                   type_name(result->columns[c].expr->type)));
    }
    g_autoptr(json_t) header =
        json_pack("{s:n,s:o,s:o,s:[]}", "segmentId", "columns", names, "rowSignature", signature, "events");
    g_autofree char *text = json_dumps(header, JSON_COMPACT);
    return arena_text(result->builder->arena, (Text){text, strlen(text) - strlen("]}")});
}

QueryOutput results_output(const Native *native) {
    Builder *builder = native->builder;
    Relation result = native->result;
    result.columns = arena_copy(builder->arena, result.columns, result.count * sizeof *result.columns);
    Writer *writer = arena_new(builder->arena, Writer);
    *writer = (Writer){native, arena_array(builder->arena, Text, result.count),
                       native->shape == AS_BATCHES ? batch_header(&result) : (Text){0}};
    g_auto(Buffer) label = {0};
    for (size_t c = 0; c < result.count; c++) {
        label.size = 0;
        buffer_append_byte(&label, ',');
        json_write_text(&label, text_of(result.columns[c].name));
        buffer_append_byte(&label, ':');
        writer->labels[c] = arena_text(builder->arena, text_of_bytes(buffer_bytes(&label)));
        result.columns[c].expr = expr_empty_as_null(builder, result.columns[c].expr);
    }
    return (QueryOutput){relation_plan(&result), HTTP_JSON, writer, begin, write_rows, end};
}

static void write_nothing(void *state G_GNUC_UNUSED, Buffer *out G_GNUC_UNUSED) {}

static void write_document(void *document, Buffer *out) {
    g_autofree char *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15));
    buffer_append_string(out, text);
}

QueryOutput document_output(Builder *builder, json_t *document) {
    return (QueryOutput){plan_nothing(builder, (Schema){0}),
                         HTTP_JSON,
                         json_kept(builder->arena, document),
                         write_nothing,
                         NULL,
                         write_document};
}
