/* Runs the Parquet reader alone, as a task would.
 *
 *     probe_parquet [OPTION]... FILE    prints a JSON object for each row, and then one of totals
 *     probe_parquet --mutations N FILE  reads N damaged copies, and prints only totals
 *
 * It exits with 1 and the message if the file is refused, and aborts if the reader breaks its contract. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/json.h"
#include "common/base/text/json_text.h"
#include "common/exec/parallel.h"
#include "overlord/format/format.h"
#include "overlord/format/json_shim.h"

static int thread_count = 1, split_count = 16, split_bytes = 8 << 20, memory_bytes = 256 << 20;
static int mutation_count, seed, mutate_from, mutate_to;
static gboolean binary_as_string, as_text, quiet;
static char **fields;

typedef struct {
    InputFile file;
    Bytes bytes;
    const void *options;
    void *reader;
    Budget budget;
    GMutex lock;        /* guards next_split and `outputs` */
    GPtrArray *outputs; /* of Buffers, one for each split */
    atomic_size_t read_count, read_bytes, row_count, coded_count, peak_bytes;
} Run;

typedef struct {
    RecordSink sink;
    Run *run;
    Buffer *out;
} Printer;

static Status read_counted(InputFile *file, uint64_t offset, size_t size, void *out,
                           Error *error G_GNUC_UNUSED) {
    Run *run = (Run *)file;
    g_assert(offset <= run->bytes.size && size <= run->bytes.size - offset);
    memcpy(out, run->bytes.data + offset, size);
    run->read_count++;
    run->read_bytes += size;
    return STATUS_OK;
}

static void print_cell(Buffer *out, const Cell *cell) {
    char room[NUMBER_TEXT_BYTES];
    if (cell->kind == CELL_STRING) {
        g_assert(utf8_is_valid(cell->chars, cell->size));
        json_write_text(out, cell_text(cell));
    } else if (cell->kind < CELL_LIST) {
        buffer_append_text(out, cell->kind == CELL_NULL ? text_of("null") : cell_spelling(cell, room));
    } else {
        bool is_object = cell->kind == CELL_OBJECT;
        buffer_append_byte(out, is_object ? '{' : '[');
        for (size_t i = 0; i < (size_t)cell->size << is_object; i++) {
            if (i)
                buffer_append_byte(out, is_object && i % 2 ? ':' : ',');
            print_cell(out, &cell->items[i]);
        }
        buffer_append_byte(out, is_object ? '}' : ']');
    }
}

static Status print_records(RecordSink *sink, const Records *records, Error *error) {
    Printer *printer = (Printer *)sink;
    Run *run = printer->run;
    run->row_count += records->row_count;
    for (size_t used = run->budget.used_bytes, peak = run->peak_bytes;
         used > peak && !atomic_compare_exchange_weak(&run->peak_bytes, &peak, used);)
        ;
    if (quiet)
        return STATUS_OK;
    g_auto(Arena) arena = {0};
    size_t width = 2 * records->column_count;
    Cell *members = arena_array(&arena, Cell, width * records->row_count);
    for (size_t c = 0; c < records->column_count; c++) {
        const RecordColumn *column = &records->columns[c];
        run->coded_count += column->vector.shape == SHAPE_CODED ? records->row_count : 0;
        const Cell *cells;
        TRY(record_column_cells(column, records->row_count, &arena, &cells, error));
        for (size_t row = 0; row < records->row_count; row++) {
            members[row * width + 2 * c] = cell_of_text(text_of(column->name));
            members[row * width + 2 * c + 1] = cells[row];
        }
    }
    const char **problems = arena_zeroed(&arena, const char *, records->row_count);
    for (size_t i = 0; i < records->fault_count; i++)
        problems[records->faults[i].row] = records->faults[i].problem;
    for (size_t row = 0; row < records->row_count; row++) {
        Cell cell = {CELL_OBJECT, (uint32_t)records->column_count, .items = members + row * width};
        if (problems[row])
            cell = cell_of_text(text_of(arena_printf(&arena, "row %" PRId64 " %s",
                                                     records->first_row + (int64_t)row, problems[row])));
        print_cell(printer->out, &cell);
        buffer_append_byte(printer->out, '\n');
    }
    return STATUS_OK;
}

static Status claim_split(Run *run, Split *split, Printer *printer, bool *found, Error *error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    TRY(parquet_format.next_split(run->reader, split, found, error));
    if (*found)
        g_ptr_array_add(run->outputs, printer->out = g_new0(Buffer, 1));
    return STATUS_OK;
}

static Status read_splits(void *context, size_t worker G_GNUC_UNUSED, Error *error) {
    Run *run = context;
    Printer printer = {{print_records}, run};
    Split split = {0};
    bool found;
    Status status;
    while ((status = claim_split(run, &split, &printer, &found, error)) == STATUS_OK && found &&
           (status = parquet_format.read_split(run->reader, &split, &printer.sink, error)) == STATUS_OK)
        ;
    buffer_clear(&split.content);
    return status;
}

static void print_note(void *context G_GNUC_UNUSED, const char *sentence) { g_printerr("%s\n", sentence); }

static void free_output(void *buffer) {
    buffer_clear(buffer);
    g_free(buffer);
}

static Status read_all(Run *run, Bytes bytes, const void *options, GString *rows, Error *error) {
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(free_output);
    *run = (Run){{"the.parquet", bytes.size, read_counted}, bytes, .outputs = outputs};
    Names names = {(const char **)fields, fields ? g_strv_length(fields) : 0};
    RoomPool pool = {0};
    ReadRequest request = {.fields = names,
                           .discovers = !fields,
                           .split_bytes = (size_t)split_bytes,
                           .split_count = (size_t)split_count,
                           .memory_bytes = (size_t)memory_bytes,
                           .pool = &pool,
                           .discovers_text = as_text,
                           .budget = &run->budget,
                           .note = print_note};
    g_auto(Arena) arena = {.budget = &run->budget};
    TRY(parquet_format.open(options, &run->file, &request, &arena, &run->reader, error));
    TRY(parallel_run((size_t)thread_count, read_splits, run, error));
    g_string_truncate(rows, 0);
    for (size_t i = 0; i < outputs->len; i++) {
        const Buffer *output = outputs->pdata[i];
        g_string_append_len(rows, (const char *)output->data, (gssize)output->size);
    }
    if (!mutation_count)
        printf("%s{\"rows\":%zu,\"splits\":%u,\"reads\":%zu,\"read_bytes\":%zu,\"coded\":%zu,\"peak_bytes\":%"
               "zu}\n",
               rows->str, (size_t)run->row_count, outputs->len, (size_t)run->read_count,
               (size_t)run->read_bytes, (size_t)run->coded_count, (size_t)run->peak_bytes);
    return STATUS_OK;
}

/* Flips a bit, nudges or replaces a byte, or writes the varint of a huge number. */
static void mutate(GRand *random, uint8_t *bytes) {
    int at = g_rand_int_range(random, mutate_from, mutate_to);
    switch (g_rand_int_range(random, 0, 5)) {
    case 0: bytes[at] ^= 1 << g_rand_int_range(random, 0, 8); break;
    case 1: bytes[at] += g_rand_boolean(random) ? 2 : -2; break;
    case 2: bytes[at] = 0; break;
    case 3: bytes[at] = (uint8_t)g_rand_int(random); break;
    default: memcpy(bytes + at, "\xfe\xff\xff\xff\x07", MIN(5, mutate_to - at));
    }
}

static void read_mutations(Bytes bytes, const void *options, const GString *right) {
    g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)seed);
    g_autoptr(GString) rows = g_string_new(NULL);
    int refused = 0, same = 0;
    for (int i = 0; i < mutation_count; i++) {
        g_autofree uint8_t *copy = g_memdup2(bytes.data, bytes.size);
        for (int changes = g_rand_int_range(random, 1, 3); changes > 0; changes--)
            mutate(random, copy);
        Run run;
        Error error;
        if (read_all(&run, (Bytes){copy, bytes.size}, options, rows, &error) == STATUS_OK) {
            same += g_string_equal(rows, right);
        } else {
            g_assert(g_str_has_prefix(error.message, "the.parquet: "));
            refused++;
        }
        g_assert(run.budget.used_bytes == 0 && run.peak_bytes <= 2 * (size_t)memory_bytes);
    }
    printf("{\"refused\":%d,\"same\":%d,\"changed\":%d}\n", refused, same, mutation_count - refused - same);
}

int main(int count, char **arguments) {
    const GOptionEntry entries[] = {
        {"field", 0, 0, G_OPTION_ARG_STRING_ARRAY, &fields, "Read this one, and not all"},
        {"binary-as-string", 0, 0, G_OPTION_ARG_NONE, &binary_as_string},
        {"as-text", 0, 0, G_OPTION_ARG_NONE, &as_text, "As for string dimensions"},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &quiet, "Print no rows"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &thread_count},
        {"split-bytes", 0, 0, G_OPTION_ARG_INT, &split_bytes},
        {"split-count", 0, 0, G_OPTION_ARG_INT, &split_count},
        {"memory-bytes", 0, 0, G_OPTION_ARG_INT, &memory_bytes},
        {"mutations", 0, 0, G_OPTION_ARG_INT, &mutation_count},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed},
        {"mutate-from", 0, 0, G_OPTION_ARG_INT, &mutate_from, "The first byte that may change"},
        {"mutate-to", 0, 0, G_OPTION_ARG_INT, &mutate_to, "The one after the last"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autofree char *content = NULL;
    size_t size;
    if (!g_option_context_parse(context, &count, &arguments, NULL) || count != 2 ||
        !g_file_get_contents(arguments[1], &content, &size, NULL))
        return 2;

    g_auto(Arena) arena = {0};
    g_autoptr(json_t) spec = json_pack("{s:b}", "binaryAsString", binary_as_string);
    const void *options;
    Run run;
    Error error;
    Bytes bytes = {(const uint8_t *)content, size};
    g_autoptr(GString) rows = g_string_new(NULL);
    if (parquet_format.parse(&(SpecParser){&arena}, &(Field){.json = spec}, &options, &error) != STATUS_OK ||
        read_all(&run, bytes, options, rows, &error) != STATUS_OK) {
        g_printerr("%s\n", error.message);
        return 1;
    }
    if (mutation_count)
        read_mutations(bytes, options, rows);
    return 0;
}
