#include "overlord/ingest/read.h"

#include "common/exec/parallel.h"
#include "overlord/ingest/borrow.h"

static Status open_input(Load *load, const Input *input, size_t place, bool all_fields, bool counts_skip,
                         OpenInput *out, Error *error) {
    *out = (OpenInput){
        {.budget = &load->budget}, input->name, input->format ? input->format : &load->spec->format};
    const FormatType *type = out->format->type;
    InputFile *file;
    TRY(input->open(input, load->resources.scratch_folder, &out->arena, &file, error));
    bool recognised = true;
    if (input->listed && type->recognise)
        TRY(type->recognise(file, &recognised, error));
    if (!recognised && counts_skip) {
        account_skip_file(&load->account,
                          (SkippedFile){input->name, arena_printf(&out->arena, "it is not %s", type->name)});
        load->account.total_bytes -= (int64_t)input->size_bytes;
        load->account.file_count--;
    }
    if (!recognised)
        return STATUS_OK;
    ReadRequest *request = arena_new(&out->arena, ReadRequest);
    *request = shaper_request(load, out->format, &out->arena);
    request->input = place;
    double share = (double)file->size_bytes / (double)MAX(MAX(load->listed_bytes, file->size_bytes), 1);
    request->split_count = 1 + (size_t)(3 * share * (double)(load->reader_count - 1));
    if (out->format->flatten)
        *request = flatten_request(out->format->flatten, *request, &out->arena);
    request->discovers |= all_fields;
    if (all_fields) /* they are to be shown as they are */
        request->number_fields = (Names){0};
    return type->open(out->format->options, file, request, &out->arena, &out->reader, error);
}

Status input_open(Load *load, const Input *input, bool all_fields, OpenInput *out, Error *error) {
    return open_input(load, input, 0, all_fields, true, out, error);
}

/* A file that threads are reading. */
typedef struct {
    size_t index;      /* of its portion */
    size_t user_count; /* guarded by the reading's lock */
    GMutex lock;       /* guards the rest, and next_split */
    OpenInput input;
    bool opened, ended;
    size_t split_count;
} SharedFile;

typedef struct {
    Load *load;
    const Listing *listing;
    const Portion *portions;
    size_t portion_count;
    Shuffle *chunks;
    GMutex lock; /* guards the two below */
    size_t next_index;
    GPtrArray *unfinished;
    atomic_size_t failed_index; /* of the first portion that failed; those before it are still read */
} Reading;

static SharedFile *join_file(Reading *reading) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->lock);
    SharedFile *file = NULL;
    if (reading->next_index < MIN(reading->portion_count, reading->failed_index)) {
        file = g_new0(SharedFile, 1);
        file->index = reading->next_index++;
        g_mutex_init(&file->lock);
        g_ptr_array_add(reading->unfinished, file);
    }
    for (size_t i = 0; i < reading->unfinished->len; i++) {
        SharedFile *other = reading->unfinished->pdata[i];
        file = !file || other->user_count < file->user_count ? other : file;
    }
    if (file)
        file->user_count++;
    return file;
}

/* A thread leaves only a file that has ended or failed. */
static void leave_file(Reading *reading, SharedFile *file) {
    g_mutex_lock(&reading->lock);
    g_ptr_array_remove(reading->unfinished, file);
    bool last = --file->user_count == 0;
    g_mutex_unlock(&reading->lock);
    if (!last)
        return;
    input_close(&file->input);
    g_mutex_clear(&file->lock);
    g_free(file);
}

static Status claim_split(Reading *reading, SharedFile *file, Split *split, bool *found, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);
    *found = false;
    if (file->ended || file->index >= reading->failed_index)
        return STATUS_OK;
    file->ended = true; /* unless all goes well */
    const Portion *portion = &reading->portions[file->index];
    if (!file->opened)
        TRY(open_input(reading->load, &reading->listing->inputs[portion->input], portion->input, false,
                       portion->first_stripe == 0, &file->input, error));
    file->opened = true;
    while (file->input.reader) {
        split->number = file->split_count++;
        TRY(file->input.format->type->next_split(file->input.reader, split, found, error));
        size_t stripe = split->number % portion->stripe_count;
        if (!*found || (stripe >= portion->first_stripe && stripe < portion->end_stripe))
            break;
    }
    file->ended = !*found;
    return STATUS_OK;
}

static Status add_rows(void *writer, const Batch *batch, const int64_t *chunks, Error *error) {
    return shuffle_writer_add(writer, batch, chunks, error);
}

static Status read_file(Reading *reading, SharedFile *file, Split *split, Error *error) {
    Load *load = reading->load;
    size_t index = reading->portions[file->index].input;
    for (;;) {
        bool found;
        TRY(claim_split(reading, file, split, &found, error));
        if (!found)
            return STATUS_OK;
        const OpenInput *input = &file->input;
        g_autoptr(ShuffleWriter) writer = shuffle_writer_new(reading->chunks, index, split->number);
        g_auto(Arena) arena = {.budget = &load->budget};
        RecordSink *sink = shaper_new(load, input->name, input->format, index, split->number,
                                      (RowSink){add_rows, writer}, &arena);
        TRY(input->format->type->read_split(input->reader, split, sink, error));
        TRY(shuffle_writer_flush(writer, error));
        load->account.read_bytes += (int64_t)split->size_bytes;
    }
}

static Status read_files(void *context, size_t worker G_GNUC_UNUSED, Error *error) {
    Reading *reading = context;
    Split split = {.content.budget = &reading->load->budget};
    Status status = STATUS_OK;
    for (SharedFile *file; status == STATUS_OK && (file = join_file(reading));) {
        status = read_file(reading, file, &split, error);
        size_t failed = reading->failed_index;
        while (status != STATUS_OK && file->index < failed &&
               !atomic_compare_exchange_weak(&reading->failed_index, &failed, file->index))
            ;
        leave_file(reading, file);
    }
    buffer_clear(&split.content);
    return status;
}

void read_begin(Load *load, const Listing *listing) {
    Account *account = &load->account;
    for (size_t i = 0; i < listing->skipped_count; i++)
        account_skip_file(account, listing->skipped[i]);
    for (size_t i = 0; i < listing->input_count; i++)
        account->total_bytes += (int64_t)listing->inputs[i].size_bytes;
    load->listed_bytes = (uint64_t)account->total_bytes;
    account->file_count += (int64_t)listing->input_count;
}

Status read_portions(Load *load, const Listing *listing, const Portion *portions, size_t count,
                     Shuffle *chunks, Error *error) {
    g_autoptr(GPtrArray) unfinished = g_ptr_array_new();
    Reading reading = {
        load, listing, portions, count, chunks, .unfinished = unfinished, .failed_index = SIZE_MAX};
    g_mutex_init(&reading.lock);
    size_t thread_count = threads_that_fit(load->resources.thread_count, load->work_bytes,
                                           load->split_bytes + 3 * load->space.run_bytes);
    Status status = parallel_run(thread_count, read_files, &reading, error);
    g_mutex_clear(&reading.lock);
    TRY(account_check_rejects(&load->account, load->spec->tuning.max_rejected_rows, error));
    return status;
}

Status read_end(Load *load, Error *error) {
    memory_trim(); /* twice frees all: the builders need blocks of other sizes */
    memory_trim();
    roster_finish(&load->roster);
    return account_check_rejects(&load->account, load->spec->tuning.max_rejected_rows, error);
}

Status read_inputs(Load *load, const Listing *listing, Shuffle *chunks, Error *error) {
    g_autofree Portion *portions = g_new(Portion, listing->input_count);
    size_t count = 0;
    read_begin(load, listing);
    for (size_t i = 0; i < listing->input_count; i++) {
        bool borrowed;
        TRY(borrow_input(load, &listing->inputs[i], i, chunks, &borrowed, error));
        if (!borrowed)
            portions[count++] = (Portion){i, 1, 0, 1};
    }
    TRY(read_portions(load, listing, portions, count, chunks, error));
    return read_end(load, error);
}
