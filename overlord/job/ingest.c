#include "overlord/job/ingest.h"

#include <inttypes.h>

#include "common/base/log.h"
#include "overlord/ingest/read.h"

static Status refuse_empty(Account *account, Error *error) {
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "found no rows to load: %" PRId64 " rows in %" PRId64 " files", account->read,
                    account->file_count);
    const struct {
        int64_t count;
        const char *fate;
    } reasons[] = {{(int64_t)account->skipped_count, "other files were skipped"},
                   {account->outside, "rows lie outside granularitySpec.intervals"},
                   {account->filtered, "rows were filtered out"},
                   {account->rejected, "rows are unparseable"}};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (reasons[i].count)
            g_string_append_printf(message, "; %" PRId64 " %s", reasons[i].count, reasons[i].fate);
    return error_set(error, STATUS_INVALID, "%s", message->str);
}

static void note_empty_columns(Load *load) {
    for (size_t c = 0; c < load->spec->schema.column_count; c++) {
        const RosterColumn *column = &load->roster.columns[c];
        if (column->spec.field && column->spec.kind != COLUMN_PICK_TIME && !column->has_values)
            account_note(&load->account, "No row has a value for \"%.100s\".", column->spec.field);
    }
}

Status ingest_in_stages(Load *load, const Listing *listing, Stages stages, Error *error) {
    Account *account = &load->account;
    log_info("phase: read input", log_number("files", (int64_t)listing->input_count));
    g_autoptr(Shuffle) chunks = shuffle_new(&load->space);
    TRY(stages.read(stages.context, listing, chunks, error));
    int64_t kept = account->read - account->filtered - account->outside - account->rejected;
    log_info("read the input", log_number("rows", account->read), log_number("filtered", account->filtered),
             log_number("outside_intervals", account->outside), log_number("rejected", account->rejected),
             log_number("spilled_bytes", (int64_t)load->space.spilled_bytes));
    /* To clear intervals is not a reason to accept an input that was all wrong, or not there. */
    bool clears =
        load->spec->drops_existing && !account->rejected && !account->outside && account->file_count;
    if (kept == 0 && !clears)
        return refuse_empty(account, error);
    if (kept)
        note_empty_columns(load);
    TRY(stages.generate(stages.context, g_steal_pointer(&chunks), error));
    g_assert(account->stored + account->rolled_up == kept);
    account->phase = PHASE_COMPLETED;
    return STATUS_OK;
}

typedef struct {
    Load *load;
    SegmentSink sink;
} OneMachine;

static Status read_here(void *context, const Listing *listing, Shuffle *chunks, Error *error) {
    return read_inputs(((OneMachine *)context)->load, listing, chunks, error);
}

static Status generate_here(void *context, Shuffle *chunks, Error *error) {
    const OneMachine *machine = context;
    return generate_segments(machine->load, chunks, machine->sink, error);
}

Status ingest(Load *load, const Listing *listing, SegmentSink sink, Error *error) {
    return ingest_in_stages(load, listing, (Stages){read_here, generate_here, &(OneMachine){load, sink}},
                            error);
}
