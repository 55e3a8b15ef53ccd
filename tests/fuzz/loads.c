/* loads.c: the targets that run a task, from its spec to segment files, which must open. */
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/json.h"
#include "common/vector/nested/path.h"
#include "overlord/job/ingest.h"
#include "overlord/tasks/kinds.h"
#include "tests/fuzz/fuzz.h"

enum { MEMORY_BYTES = 64 << 20 };

static Status take_segment(void *segments, const BuiltSegment *built, Error *error) {
    g_autoptr(Segment) segment = NULL;
    g_auto(Buffer) file = {0};
    if (segment_open(built->path, &segment, error) != STATUS_OK)
        g_error("a task wrote a bad segment: %s", error->message);
    if (segments)
        g_ptr_array_add(segments, g_steal_pointer(&segment));
    else if (is_seeding() && segment_column(segment, "c") &&
             file_read(built->path, &file, error) == STATUS_OK)
        keep_seed("segment", buffer_bytes(&file));
    unlink(built->path);
    return STATUS_OK;
}

/* `data`, if set, takes the place of the spec's. A source of any other type is parsed and never read. */
static Status load(json_t *task, Bytes data, GPtrArray *segments, Error *error) {
    g_auto(Arena) arena = {0};
    TaskSpec spec;
    TRY(spec_parse(task, (Access){0}, &arena, &spec, error));
    if (spec.run || spec.source.type != &inline_source)
        return STATUS_OK;
    Listing listing = {&arena};
    TRY(inline_source.list(spec.source.options, &listing, error));
    if (data.data) {
        listing.inputs[0].locator = data.data;
        listing.inputs[0].size_bytes = data.size;
    }
    Load *run = load_new(&spec, (LoadResources){work_path(&arena, "scratch"), MEMORY_BYTES, 1});
    arena_defer(&arena, (GDestroyNotify)load_destroy, run);
    return ingest(run, &listing, (SegmentSink){take_segment, segments}, error);
}

Status load_inline(json_t *task, GPtrArray *segments, Error *error) {
    return load(task, (Bytes){0}, segments, error);
}

void fuzz_spec(Bytes input) {
    g_autoptr(json_t) task = NULL;
    Error error;
    if (document_parse(input, "task", &task, &error) != STATUS_OK)
        return;
    g_auto(Arena) arena = {0};
    spec_datasources_read(task, &arena);
    json_decref(spec_redact(task));
    check_outcome(load_inline(task, NULL, &error), &error);
}

/* From JSON with ' for ". */
static json_t *parse_quoted(const char *text) {
    g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(copy, 0, NULL);
    g_assert(json);
    return json;
}

static void load_rows(json_t *format, size_t variant, Bytes rows) {
    static const char *const columns[] = {
        "{}",
        "{'useSchemaDiscovery':true}",
        ("{'dimensions':['s', 'tags', {'type':'long', 'name':'n'}, {'type':'double', 'name':'x'},"
         " {'type':'json', 'name':'doc'}]}"),
    };
    g_autoptr(json_t) task =
        json_pack("{s:s, s:{s:{s:s, s:o, s:o, s:o}, s:{s:o, s:o}, s:{s:i}}}", "type", "index_parallel",
                  "spec", "dataSchema", "dataSource", "t", "timestampSpec",
                  parse_quoted("{'column':'ts', 'missingValue':'2024'}"), "dimensionsSpec",
                  parse_quoted(columns[variant % G_N_ELEMENTS(columns)]), "granularitySpec",
                  parse_quoted("{'segmentGranularity':'ALL'}"), "ioConfig", "inputSource",
                  parse_quoted("{'type':'inline', 'data':'-'}"), "inputFormat", format, "tuningConfig",
                  "maxParseExceptions", variant % 2 ? 0 : 1000);
    Error error;
    check_outcome(load(task, rows, NULL, &error), &error);
}

static void load_in_any_of(const char *formats, Bytes input) {
    if (!input.size)
        return;
    g_autoptr(json_t) choices = parse_quoted(formats);
    size_t count = json_array_size(choices);
    load_rows(json_incref(json_array_get(choices, input.data[0] % count)), input.data[0] / count,
              (Bytes){input.data + 1, input.size - 1});
}

void fuzz_csv(Bytes input) {
    load_in_any_of(
        "[{'type':'csv', 'findColumnsFromHeader':true}, {'type':'tsv', 'findColumnsFromHeader':true},"
        " {'type':'csv', 'columns':['ts','s','n'], 'listDelimiter':'|', 'tryParseNumbers':true},"
        " {'type':'tsv', 'delimiter':'||', 'columns':['ts','s','n'], 'skipHeaderRows':1}]",
        input);
}

void fuzz_json(Bytes input) {
    load_in_any_of("[{'type':'json'}, {'type':'json', 'assumeNewlineDelimited':true}]", input);
}

void fuzz_parquet(Bytes input) {
    load_in_any_of("[{'type':'parquet'}, {'type':'parquet', 'binaryAsString':true}]", input);
}

void fuzz_path(Bytes input) {
    Text path = take_until(&input, '\n');
    if (!g_utf8_validate_len(path.data, path.size, NULL))
        return;
    bool is_jq = path.size && path.data[0] != '$';
    g_auto(Buffer) steps = {0};
    Error error;
    check_outcome(path_from_text(path, is_jq, &steps, &error), &error);
    load_rows(json_pack("{s:s, s:{s:[{s:s, s:s, s:s%}]}}", "type", "json", "flattenSpec", "fields", "type",
                        is_jq ? "jq" : "path", "name", "s", "expr", path.data, path.size),
              input.size, input);
}
