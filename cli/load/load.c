/* load.c: `henge load` uploads files, has the overlord suggest a spec for them, and runs it. */
#include "cli/client/interrupt.h"
#include "cli/client/query.h"
#include "cli/client/task.h"
#include "cli/commands.h"
#include "cli/load/overwrite.h"
#include "cli/load/sending.h"
#include "cli/load/wishes.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/base/time/timestamp.h"
#include "common/node/http/http.h"

enum { LISTED_COLUMNS = 50 };

typedef struct {
    Invocation *call;
    int64_t max_rejected;
    int64_t counted_rows; /* of those that --replace is about to replace */
    Sending *sending;
    json_t *request, *answer; /* of /suggest */
    json_t *task;             /* within the answer */
} Loading;

static void loading_clear(Loading *loading) {
    g_clear_pointer(&loading->sending, sending_destroy);
    json_decref(loading->request);
    json_decref(loading->answer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loading, loading_clear)

static bool saw_all(const Loading *loading) {
    return json_is_true(json_object_get(loading->answer, "wholeInput"));
}

/* NULL unless the datasource is a declared table. */
static const json_t *declared(const Loading *loading, const char *key) {
    return json_object_get(json_object_get(loading->answer, "declared"), key);
}

/* Declared chunks are in UTC, so no unit in a time zone stands for them. */
static ChunkOrigin chunk_origin(const Loading *loading) {
    const json_t *unit = declared(loading, "segmentGranularity");
    bool is_given = option_given(loading->call, "granularity");
    if (unit && !json_is_null(unit) && (!is_given || option_given(loading->call, "time-zone")))
        return CHUNKS_DECLARED;
    return is_given ? CHUNKS_GIVEN : CHUNKS_SUGGESTED;
}

static Status ask(Loading *loading, Error *error) {
    json_object_set_new(loading->request, "inputSource", sending_source(loading->sending, false));
    g_autofree char *body = json_dumps(loading->request, JSON_COMPACT);
    json_decref(g_steal_pointer(&loading->answer));
    progress_show("Examining", -1, "the input");
    Status status =
        client_insist(loading->call->client,
                      &(Request){"POST", INDEXER_API "/suggest", .body = bytes_of_text(text_of(body))},
                      &loading->answer, error);
    progress_clear();
    loading->task = json_object_get(loading->answer, "spec");
    if (status == STATUS_OK && loading->max_rejected)
        json_object_set_new(json_object_get(loading->task, "spec"), "tuningConfig",
                            json_pack("{s:I}", "maxParseExceptions", (json_int_t)loading->max_rejected));
    return status;
}

/* Later rows may settle how a time, a number or a backslash is written, but not which column is meant. */
static bool could_rows_answer(const json_t *questions) {
    for (size_t i = 0; i < json_array_size(questions); i++) {
        const char *key = member_text(json_array_get(questions, i), "key");
        if (!g_str_equal(key, "timeFormat") && !g_str_equal(key, "decimalComma") &&
            !g_str_equal(key, "backslashes"))
            return false;
    }
    return json_array_size(questions) > 0;
}

static Status settle_spec(Loading *loading, Error *error) {
    TRY(ask(loading, error));
    if (!saw_all(loading) && !sending_is_partial(loading->sending) &&
        could_rows_answer(json_object_get(loading->answer, "questions"))) {
        json_object_set_new(loading->request, "wholeInput", json_true());
        TRY(ask(loading, error));
    }
    return refuse_questions(json_object_get(loading->answer, "questions"), error);
}

/* A load that replaces nothing appends, so whatever happens after this check, it cannot lose a row. */
static Status mind_existing_rows(Loading *loading, Error *error) {
    Invocation *call = loading->call;
    bool exists = false;
    if (!option_given(call, "append"))
        TRY(datasource_exists(call->client, task_datasource(loading->task), &exists, error));
    if (!exists)
        return STATUS_OK;
    json_object_set(loading->request, "intervalsBy", json_object_get(loading->answer, "replaceBy"));
    TRY(ask(loading, error));
    json_object_del(loading->request, "intervalsBy");
    json_t *intervals = json_object_get(loading->answer, "intervals");
    if (!option_given(call, "replace"))
        return overwrite_refuse(call->client, loading->task, intervals, option_value(call, "time-zone"),
                                error);
    /* Rows that cannot be read now, as in a lost segment, can still be replaced. */
    if (overwrite_count_rows(call->client, loading->task, intervals, &loading->counted_rows, &(Error){0}) !=
        STATUS_OK)
        loading->counted_rows = 0;
    return overwrite_arrange(call->client, loading->answer, chunk_origin(loading), error);
}

static json_t *dimensions_of(const json_t *task) {
    return json_object_get(json_object_get(task_part(task, "dataSchema"), "dimensionsSpec"), "dimensions");
}

static void print_plan(const Loading *loading) {
    const json_t *time = json_object_get(task_part(loading->task, "dataSchema"), "timestampSpec");
    const json_t *dimensions = dimensions_of(loading->task);
    const json_t *types = declared(loading, "types");
    g_autoptr(GString) columns = g_string_new(types && !json_object_get(types, "__time") ? "" : "__time");
    if (json_object_get(time, "column"))
        g_string_append_printf(columns, " (from %s, as %s)", member_text(time, "column"),
                               member_text(time, "format"));
    for (size_t i = 0; i < MIN(json_array_size(dimensions), LISTED_COLUMNS); i++) {
        const json_t *dimension = json_array_get(dimensions, i);
        const char *name = member_text(dimension, "name");
        g_string_append_printf(columns, "%s%s (%s)", columns->len ? ", " : "", name,
                               types ? member_text(types, name) : member_text(dimension, "type"));
    }
    if (json_array_size(dimensions) > LISTED_COLUMNS)
        g_string_append_printf(columns, " and %zu more", json_array_size(dimensions) - LISTED_COLUMNS);
    print_line(stdout, "Columns: %s", columns->str);
    print_notes(stdout, json_object_get(loading->answer, "notes"));
}

/* With an id of our own, submitting again after a lost answer cannot load the rows twice. */
static Status run_task(Loading *loading, TaskOutcome *outcome, Error *error) {
    Invocation *call = loading->call;
    TRY(mind_existing_rows(loading, error));
    char *id = arena_printf(&call->arena, "load_%.60s_%08x%08x", task_datasource(loading->task),
                            g_random_int(), g_random_int());
    g_strcanon(id, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    json_object_set_new(loading->task, "id", json_string(id));
    g_autofree char *body = json_dumps(loading->task, JSON_COMPACT);
    sending_keep(loading->sending, true);
    Status status = client_insist(
        call->client, &(Request){"POST", INDEXER_API "/task", .body = bytes_of_text(text_of(body))}, NULL,
        error);
    if (status == STATUS_OK || status == STATUS_CONFLICT || status == STATUS_CANCELLED)
        status = task_await(call->client, id, INTERRUPT_STOPS_TASK, outcome, error);
    bool has_ended = outcome->status && !g_str_equal(member_text(outcome->status, "status"), "RUNNING");
    sending_keep(loading->sending, !has_ended && status != STATUS_INVALID);
    return status;
}

/* What a value that was rejected could change. */
static json_t *reading_of(const json_t *task) {
    json_t *schema = task_part(task, "dataSchema"), *types = json_object(), *dimensions = dimensions_of(task);
    for (size_t i = 0; i < json_array_size(dimensions); i++) {
        const json_t *dimension = json_array_get(dimensions, i);
        json_object_set_new(types, member_text(dimension, "name"),
                            json_pack("[O, O?]", json_object_get(dimension, "type"),
                                      json_object_get(dimension, "refuseNumbers")));
    }
    return json_pack("[o, O, O, O?]", types, json_object_get(task_part(task, "ioConfig"), "inputFormat"),
                     json_object_get(schema, "timestampSpec"), json_object_get(schema, "transformSpec"));
}

/* A task that fails changes nothing, so a spec from a sample is tried first, and mended if it must be. */
static Status run_and_mend(Loading *loading, TaskOutcome *outcome, Error *error) {
    Status status = run_task(loading, outcome, error);
    if (status != STATUS_IO || saw_all(loading) || task_row_count(outcome, "rejected") == 0)
        return status;
    Error failure = *error;
    g_autoptr(json_t) before = reading_of(loading->task);
    json_object_set_new(loading->request, "wholeInput", json_true());
    TRY(settle_spec(loading, error));
    g_autoptr(json_t) after = reading_of(loading->task);
    if (!json_equal(before, after))
        return run_task(loading, outcome, error);
    *error = failure;
    return status;
}

/* A task's failure speaks of keys of the spec. */
static Status name_options(Error *error) {
    static const char *const options[][2] = {{"tuningConfig.maxParseExceptions", "--max-rejected"},
                                             {"timestampSpec.format", "--time-format"},
                                             {"timestampSpec.column", "--time"},
                                             {"segmentGranularity", "--granularity"},
                                             {"in dimensionExclusions", "with --exclude"},
                                             {", or set timestampSpec.missingValue", ""}};
    g_autoptr(GString) message = g_string_new(error->message);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_string_replace(message, options[i][0], options[i][1], 0);
    g_strlcpy(error->message, message->str, sizeof error->message);
    return error->status;
}

static Status print_spec(Loading *loading, Error *error) {
    Invocation *call = loading->call;
    Status status = STATUS_NOT_FOUND;
    /* A row group of Parquet may reach further than what has been sent. */
    for (uint64_t end_bytes = HTTP_PART_BYTES; status == STATUS_NOT_FOUND; end_bytes *= 4) {
        TRY(sending_run(loading->sending, end_bytes, error));
        status = settle_spec(loading, error);
        if (!sending_is_partial(loading->sending))
            break;
    }
    TRY(status);
    json_t *io = task_part(loading->task, "ioConfig");
    json_object_set_new(io, "inputSource", sending_source(loading->sending, true));
    if (option_given(call, "replace")) { /* which replaces the chunks that it writes */
        json_object_set_new(io, "appendToExisting", json_false());
        json_t *granularities = json_object_get(task_part(loading->task, "dataSchema"), "granularitySpec");
        if (chunk_origin(loading) != CHUNKS_DECLARED)
            json_object_set(granularities, "segmentGranularity",
                            json_object_get(loading->answer, "replaceBy"));
    }
    print_notes(stderr, json_object_get(loading->answer, "notes"));
    if (!saw_all(loading))
        print_line(stderr, "Note: This spec comes from a sample of %s.",
                   spell_count(&call->arena, member_long(loading->answer, "rowsRead"), "row"));
    print_json(loading->task);
    return STATUS_OK;
}

/* A folder names its datasource better than the files in it do. */
static void name_after_folder(const Invocation *call, json_t *request) {
    g_autofree char *path = g_canonicalize_filename(call->operands[0], NULL);
    g_autofree char *name = g_path_get_basename(path);
    if (call->operand_count == 1 && g_file_test(path, G_FILE_TEST_IS_DIR) &&
        !option_given(call, "datasource") && *name != '.' && !strpbrk(name, "=/"))
        json_object_set_new(request, "dataSource", json_string(name));
}

static Status run_load(Invocation *call, Error *error) {
    int64_t start_ms = monotonic_ms();
    g_auto(Loading) loading = {call};
    if (option_given(call, "append") && option_given(call, "replace"))
        return error_set(error, STATUS_INVALID, "--append and --replace exclude each other");
    TRY(option_number(call, "max-rejected", 0, INT32_MAX, &loading.max_rejected, error));
    TRY(wishes_of_options(call, &loading.request, error));
    name_after_folder(call, loading.request);
    if (!option_given(call, "granularity"))
        json_object_set_new(loading.request, "replaceBy", json_string("day"));
    TRY(sending_open(call->client, call->operands, call->operand_count, &loading.sending, error));
    if (option_given(call, "own-s3"))
        TRY(sending_use_own_s3(loading.sending, error));
    interrupt_catch();
    if (option_given(call, "dry-run"))
        return print_spec(&loading, error);
    /* Otherwise good rows that a sample did not foretell would be left out with the bad ones. */
    json_object_set_new(loading.request, "wholeInput", json_boolean(loading.max_rejected > 0));
    TRY(sending_run(loading.sending, WHOLE_FILES, error));
    TRY(settle_spec(&loading, error));
    g_auto(TaskOutcome) outcome = {0};
    if (run_and_mend(&loading, &outcome, error) != STATUS_OK)
        return name_options(error);
    print_plan(&loading);
    outcome.counted_rows = loading.counted_rows;
    task_print_summary(stdout, &outcome, monotonic_ms() - start_ms);
    const char *query = arena_printf(&call->arena, "SELECT * FROM %s LIMIT 5",
                                     sql_name(&call->arena, task_datasource(loading.task)));
    if (progress_is_shown())
        print_line(stderr, "Try: henge sql %s", shell_word(&call->arena, query));
    return STATUS_OK;
}

const Command load_command = {
    "load",
    "Load files into a datasource",
    run_load,
    "FILE...",
    1,
    ANY_COUNT,
    .description =
        "A FILE is CSV, TSV, JSON or Parquet, compressed or not. It may also be a folder, - for standard "
        "input, or "
        "an s3://, hdfs:// or http:// URL, which the cluster reads by itself. Local files are uploaded.\n\n"
        "The format, the time, the types and the datasource are worked out from the files. Where that would "
        "be a "
        "guess, the command stops and names the option that settles it. It also stops if the datasource has "
        "rows "
        "on the same days, unless --append or --replace is given. A load that fails changes nothing.",
    .examples = "henge load events.csv\n"
                "henge load logs/*.json.gz --datasource logs --append\n"
                "henge load sales.csv --time sold_on --time-format dd/MM/yyyy --type zip=string",
    .options = load_options,
    .calls_cluster = true};
