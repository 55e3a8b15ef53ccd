#include "overlord/suggest/survey.h"

#include "common/exec/parallel.h"
#include "overlord/ingest/read.h"
#include "overlord/tasks/kinds.h"

/* A sample is shared among its files. It stays within the first part of an upload. */
enum { SAMPLE_FILES = 8, SAMPLE_BYTES = 4 << 20, SAMPLE_CELLS = 500000, SPLIT_BYTES = 512 << 10 };

/* The rest of a row group is still counted, to tell how many bytes a row takes, but only so far. */
enum { COUNTED_ROWS_LIMIT = 2000000 };

size_t survey_file_count(const Listing *listing, bool whole) {
    return whole ? listing->input_count : MIN(listing->input_count, SAMPLE_FILES);
}

const Input *survey_file(const Listing *listing, size_t number, size_t count) {
    return &listing->inputs[count > 1 ? number * (listing->input_count - 1) / (count - 1) : 0];
}

static Status check_wanted(const Survey *survey, Error *error) {
    return http_client_left(survey->request) ? error_set(error, STATUS_CANCELLED, "the client has left")
                                             : STATUS_OK;
}

typedef struct {
    RecordSink sink;
    Survey *survey;
    const Wishes *wishes;
    const TimeSpelling *time_spelling; /* as wished, or NULL */
    bool is_untyped;
    GHashTable *by_name;
    const char *file_name;
    int64_t cells_left, rows_left;
    bool found_time; /* in any row so far, if rows need one */
} Profiler;

static Status find_profile(Profiler *profiler, const char *name, Profile **out, Error *error) {
    Survey *survey = profiler->survey;
    if ((*out = g_hash_table_lookup(profiler->by_name, name)))
        return STATUS_OK;
    if (survey->profile_count == INPUT_MAX_COLUMNS)
        return error_set(error, STATUS_LIMIT, "the input has more fields than the limit of %d",
                         INPUT_MAX_COLUMNS);
    Profile *profile = *out = arena_new(survey->arena, Profile);
    *profile = (Profile){arena_string(survey->arena, text_of(name)), profiler->is_untyped};
    if (!profiler->wishes->time_column || g_str_equal(name, profiler->wishes->time_column))
        profile->times.only = profiler->time_spelling;
    g_hash_table_insert(profiler->by_name, (void *)profile->name, profile);
    arena_append(survey->arena, survey->profiles, survey->profile_count, profile);
    return STATUS_OK;
}

static Status profile_records(Profiler *profiler, const Records *records, Error *error) {
    Survey *survey = profiler->survey;
    g_auto(Arena) scratch = {0};
    size_t row_count = records->row_count;
    bool *has_time = arena_zeroed(&scratch, bool, row_count),
         *has_folder_time = arena_zeroed(&scratch, bool, row_count);
    Profile **profiles = arena_array(&scratch, Profile *, records->column_count);
    const Cell **cells = arena_array(&scratch, const Cell *, records->column_count);
    for (size_t c = 0; c < records->column_count; c++) {
        TRY(find_profile(profiler, records->columns[c].name, &profiles[c], error));
        TRY(record_column_cells(&records->columns[c], row_count, &scratch, &cells[c], error));
        if (profiler->is_untyped && records->columns[c].meaning != MEANING_FOLDER &&
            !names_contain(profiler->wishes->excluded, profiles[c]->name))
            backslash_clues_add(&survey->backslashes, cells[c], row_count, survey->arena);
        profile_describe(profiles[c], &records->columns[c], survey->arena);
        profile_add_times(profiles[c], cells[c], row_count, survey->arena,
                          records->columns[c].meaning == MEANING_FOLDER ? has_folder_time : has_time);
    }
    for (size_t row = 0; survey->needs_time && row < row_count; row++) {
        bool is_by_folder = !has_time[row] && has_folder_time[row] && !survey->time_is_in_rows;
        survey->has_time_by_folder |= is_by_folder;
        has_time[row] |= is_by_folder;
        profiler->found_time |= has_time[row];
    }
    for (size_t c = 0; c < records->column_count; c++)
        profile_add_types(profiles[c], cells[c], row_count, profiler->found_time ? has_time : NULL,
                          survey->arena);
    profiler->cells_left -= (int64_t)(row_count * records->column_count);
    return STATUS_OK;
}

static Status take_records(RecordSink *sink, const Records *records, Error *error) {
    Profiler *profiler = (Profiler *)sink;
    Survey *survey = profiler->survey;
    bool is_full = profiler->cells_left <= 0 && !records->lines;
    survey->saw_all &= !is_full;
    if (!is_full)
        TRY(profile_records(profiler, records, error));
    survey->row_count += (int64_t)records->row_count;
    profiler->rows_left -= (int64_t)records->row_count;
    return is_full && profiler->rows_left <= 0 ? error_set(error, STATUS_CANCELLED, "the sample is complete")
                                               : STATUS_OK;
}

static void reject_record(RecordSink *sink, int64_t line, const char *cause) {
    const Profiler *profiler = (Profiler *)sink;
    Survey *survey = profiler->survey;
    if (!survey->first_reject)
        survey->first_reject = arena_printf(survey->arena, "%s, line %" G_GINT64_FORMAT ": %s",
                                            profiler->file_name, line, cause);
}

static Status profile_file(Profiler *profiler, Load *load, const Input *input, Split *split, Error *error) {
    Survey *survey = profiler->survey;
    bool whole = profiler->wishes->whole_input;
    profiler->file_name = input->name;
    profiler->cells_left = whole ? INT64_MAX : SAMPLE_CELLS / (int64_t)survey->file_count;
    profiler->rows_left = COUNTED_ROWS_LIMIT / (int64_t)survey->file_count;
    uint64_t end_bytes = whole ? UINT64_MAX : survey->read_bytes + SAMPLE_BYTES / survey->file_count;
    g_auto(OpenInput) open = {0};
    TRY(input_open(load, input, true, &open, error));
    for (split->number = 0; open.reader; split->number++) {
        bool found;
        TRY(check_wanted(survey, error));
        TRY(open.format->type->next_split(open.reader, split, &found, error));
        if (!found)
            break;
        if (profiler->cells_left <= 0 || survey->read_bytes >= end_bytes) {
            survey->saw_all = false;
            break;
        }
        survey->read_bytes += split->size_bytes;
        Status status = open.format->type->read_split(open.reader, split, &profiler->sink, error);
        if (status != STATUS_OK)
            return status == STATUS_CANCELLED ? STATUS_OK : status;
    }
    return STATUS_OK;
}

/* Takes the reference to `task`. The load lives in the survey's arena. */
static Status open_load(const Survey *survey, json_t *task, Load **out, Error *error) {
    Arena *arena = survey->arena;
    json_kept(arena, task);
    TaskSpec *spec = arena_new(arena, TaskSpec);
    TRY(spec_parse(task, survey->listing->access, arena, spec, error));
    spec->tuning.max_rejected_rows = INT64_MAX;
    *out = load_new(spec, survey->resources);
    arena_defer(arena, (GDestroyNotify)load_destroy, *out);
    (*out)->split_bytes = MIN((*out)->split_bytes, SPLIT_BYTES);
    return STATUS_OK;
}

Status survey_columns(Survey *survey, json_t *format, const Wishes *wishes, Error *error) {
    *survey = (Survey){survey->arena,   survey->listing,    survey->resources,
                       survey->request, survey->needs_time, survey->time_is_in_rows};
    Load *load;
    TRY(open_load(survey,
                  json_pack("{s:s, s:{s:{s:s, s:{s:s, s:i}}, s:{s:O, s:O}}}", "type", "index", "spec",
                            "dataSchema", "dataSource", "survey", "timestampSpec", "format", "none",
                            "missingValue", 0, "ioConfig", "inputSource", wishes->source, "inputFormat",
                            format),
                  &load, error));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Profiler profiler = {{take_records, reject_record},
                         survey,
                         wishes,
                         .is_untyped = json_object_get(format, "delimiter"),
                         .by_name = by_name};
    if (wishes->time_format && g_ascii_strcasecmp(wishes->time_format, "auto") != 0)
        TRY(time_spelling_of(wishes->time_format, survey->arena, &profiler.time_spelling, error));
    survey->file_count = survey_file_count(survey->listing, wishes->whole_input);
    survey->saw_all = survey->file_count == survey->listing->input_count;
    Split split = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < survey->file_count; i++)
        status =
            profile_file(&profiler, load, survey_file(survey->listing, i, survey->file_count), &split, error);
    buffer_clear(&split.content);
    return status;
}

typedef struct {
    const Survey *survey;
    Load *load;
    OpenInput *input;
    size_t index;
    GMutex lock; /* guards the rest, and next_split */
    size_t split_count;
    bool ended;
    GHashTable *chunks; /* their starts */
} ChunkSearch;

static Status take_chunks(void *context, const Batch *batch, const int64_t *chunks, Error *error) {
    ChunkSearch *search = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    for (size_t row = 0; row < batch->row_count; row++)
        if ((row == 0 || chunks[row] != chunks[row - 1]) &&
            !g_hash_table_contains(search->chunks, &chunks[row]))
            g_hash_table_add(search->chunks, g_memdup2(&chunks[row], sizeof *chunks));
    if (g_hash_table_size(search->chunks) > TASK_MAX_SEGMENTS)
        return error_set(error, STATUS_LIMIT, "the rows lie in more intervals than the limit of %d",
                         TASK_MAX_SEGMENTS);
    return STATUS_OK;
}

static Status claim_split(ChunkSearch *search, Split *split, bool *found, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    *found = false;
    TRY(check_wanted(search->survey, error));
    split->number = search->split_count++;
    Status status = search->ended
                        ? STATUS_OK
                        : search->input->format->type->next_split(search->input->reader, split, found, error);
    search->ended = status != STATUS_OK || !*found;
    return status;
}

static Status search_splits(void *context, size_t worker G_GNUC_UNUSED, Error *error) {
    ChunkSearch *search = context;
    const OpenInput *input = search->input;
    Split split = {0};
    Status status = STATUS_OK;
    for (bool found; status == STATUS_OK &&
                     (status = claim_split(search, &split, &found, error)) == STATUS_OK && found;) {
        g_auto(Arena) arena = {0};
        RecordSink *sink = shaper_new(search->load, input->name, input->format, search->index, split.number,
                                      (RowSink){take_chunks, search}, &arena);
        status = input->format->type->read_split(input->reader, &split, sink, error);
    }
    buffer_clear(&split.content);
    return status;
}

/* `task` without any column but the time, and in chunks of `granularity`. */
static json_t *keep_only_time(json_t *task, json_t *granularity) {
    json_t *copy = json_deep_copy(task),
           *schema = json_object_get(json_object_get(copy, "spec"), "dataSchema");
    json_object_update_new(schema,
                           json_pack("{s:{s:[s]}, s:{s:O}}", "dimensionsSpec", "dimensions", TIME_COLUMN,
                                     "granularitySpec", "segmentGranularity", granularity));
    json_t *transforms = json_object_get(json_object_get(schema, "transformSpec"), "transforms");
    for (size_t i = json_array_size(transforms); i-- > 0;)
        if (!g_str_equal(json_string_value(json_object_get(json_array_get(transforms, i), "name")),
                         TIME_COLUMN))
            json_array_remove(transforms, i);
    return copy;
}

Status survey_intervals(const Survey *survey, json_t *task, json_t *granularity, Intervals *out,
                        Error *error) {
    Load *load;
    TRY(open_load(survey, keep_only_time(task, granularity), &load, error));
    g_autoptr(GHashTable) chunks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (size_t i = 0; i < survey->listing->input_count; i++) {
        g_auto(OpenInput) input = {0};
        TRY(input_open(load, &survey->listing->inputs[i], false, &input, error));
        ChunkSearch search = {survey, load, &input, i, .ended = !input.reader, .chunks = chunks};
        g_mutex_init(&search.lock);
        Status status = parallel_run(load->resources.thread_count, search_splits, &search, error);
        g_mutex_clear(&search.lock);
        TRY(status);
    }
    guint count;
    g_autofree const int64_t **starts = (const int64_t **)g_hash_table_get_keys_as_array(chunks, &count);
    Interval *buckets = arena_array(survey->arena, Interval, count);
    for (size_t i = 0; i < count; i++)
        buckets[i] = granularity_bucket(&load->spec->schema.segment_granularity, *starts[i]);
    *out = intervals_condense(buckets, count);
    return STATUS_OK;
}
