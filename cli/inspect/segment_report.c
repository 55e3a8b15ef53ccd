#include "cli/inspect/segment_report.h"

#include <stdio.h>

#include "common/base/text/suggest.h"
#include "common/encoding/bitmap/roaring.h"
#include "common/segment/facts.h"

static const char *const headings[] = {"Column",      "Type",  "Encoding", "Compression", "Index",
                                       "Cardinality", "Nulls", "Bytes",    "Index bytes", "Ratio"};
enum { CELL_COUNT = G_N_ELEMENTS(headings), FIRST_NUMBER_CELL = 5 };

typedef struct {
    const char *cells[CELL_COUNT];
} Line;

/* With backslashes before quotes, and control characters as escapes, so that no data can drive a terminal. */
static const char *escaped(Text text, Arena *arena) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        gunichar character = *at ? g_utf8_get_char_validated(at, end - at) : 0;
        bool is_valid = g_unichar_validate(character);
        if (!is_valid)
            g_string_append_printf(out, "\\x%02x", (uint8_t)*at);
        else if (g_unichar_iscntrl(character))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(
                character == '"' || character == '\\' ? g_string_append_c(out, '\\') : out, character);
        at = is_valid ? g_utf8_next_char(at) : at + 1;
    }
    return arena_string(arena, (Text){out->str, out->len});
}

static const char *shown_name(const Column *column, Arena *arena) {
    return escaped(text_of(column_schema(column)->name), arena);
}

static Line describe(const Column *column, Arena *arena) {
    const SchemaColumn *schema = column_schema(column);
    ColumnFacts facts = column_facts(column, arena);
    ColumnWords words = column_words(schema, &facts, arena);
    size_t data_bytes = facts.total_bytes - facts.index_bytes;
    return (Line){{
        shown_name(column, arena),
        words.type,
        words.encoding,
        words.compression,
        words.index ? words.index : "-",
        schema->type == TYPE_STRING ? arena_printf(arena, "%zu", facts.cardinality) : "-",
        arena_printf(arena, "%zu", facts.null_count),
        arena_printf(arena, "%zu", data_bytes),
        arena_printf(arena, "%zu", facts.index_bytes),
        data_bytes ? arena_printf(arena, "%.1f", (double)facts.raw_bytes / (double)data_bytes) : "-",
    }};
}

static int text_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
    return width;
}

static void print_table(const Column **columns, size_t count, Arena *arena) {
    Line *lines = arena_array(arena, Line, count + 1);
    memcpy(lines[0].cells, headings, sizeof headings);
    for (size_t i = 0; i < count; i++)
        lines[i + 1] = describe(columns[i], arena);
    int widths[CELL_COUNT] = {0};
    for (size_t i = 0; i <= count; i++)
        for (size_t cell = 0; cell < CELL_COUNT; cell++)
            widths[cell] = MAX(widths[cell], text_width(lines[i].cells[cell]));
    for (size_t i = 0; i <= count; i++)
        for (size_t cell = 0; cell < CELL_COUNT; cell++) {
            int padding = widths[cell] - text_width(lines[i].cells[cell]),
                before = cell >= FIRST_NUMBER_CELL ? padding : 0;
            printf("%*s%s%*s%s", before, "", lines[i].cells[cell], padding - before, "",
                   cell + 1 < CELL_COUNT ? "  " : "\n");
        }
}

/* As "0-2, 7". */
static void print_rows(Bytes bitmap, size_t page_count) {
    size_t first = SIZE_MAX, last = 0;
    for (size_t page = 0; page < page_count; page++) {
        Mask mask = {.end_word = MASK_WORDS};
        static uint16_t rows[PAGE_ROWS + ROW_LIST_SLACK];
        roaring_add_page_to(bitmap, page, mask.words);
        for (size_t i = 0, count = mask_list(&mask, rows); i < count; i++) {
            size_t row = page * PAGE_ROWS + rows[i];
            if (first == SIZE_MAX || row != last + 1) {
                if (first < last)
                    printf("-%zu", last);
                printf("%s%zu", first == SIZE_MAX ? " " : ", ", row);
                first = row;
            }
            last = row;
        }
    }
    if (first < last)
        printf("-%zu", last);
}

static Status print_strings(const Segment *segment, const Column *column, bool with_rows, Error *error) {
    const Dictionary *dictionary = column_dictionary(column);
    g_auto(Arena) arena = {0};
    uint32_t start = column_statistics(column).null_count ? NULL_ID : NULL_ID + 1;
    for (; start < dictionary->size; start += BATCH_ROWS, arena_reset(&arena)) {
        uint32_t ids[BATCH_ROWS], count = MIN(BATCH_ROWS, dictionary->size - start);
        for (uint32_t i = 0; i < count; i++)
            ids[i] = start + i;
        Vector texts;
        TRY(dictionary->lookup(dictionary, ids, count, &arena, &texts, error));
        for (size_t i = 0; i < count; i++) {
            printf(ids[i] == NULL_ID ? "  %u null" : "  %u \"%s\"", ids[i], escaped(texts.texts[i], &arena));
            if (with_rows) {
                putchar(':');
                print_rows(column_bitmap(column, ids[i]), segment_page_count(segment));
            }
            putchar('\n');
        }
    }
    return STATUS_OK;
}

static void print_row_ids(const Vector *vector, size_t row) {
    if (vector->shape == SHAPE_CODED) {
        printf("%u\n", vector->ids[row]);
        return;
    }
    putchar('[');
    for (size_t i = vector->offsets[row]; i < vector->offsets[row + 1]; i++)
        printf("%s%u", i > vector->offsets[row] ? ", " : "", vector->elements->ids[i]);
    puts("]");
}

static void print_ids(const Segment *segment, const Column *column, Arena *arena) {
    ColumnReader *reader = column_reader_new(arena, column);
    g_auto(Arena) batch = {0};
    for (size_t first = 0; first < segment_row_count(segment); first += BATCH_ROWS, arena_reset(&batch)) {
        Rows rows = {NULL, first % PAGE_ROWS, (uint32_t)MIN(BATCH_ROWS, segment_row_count(segment) - first)};
        Vector vector;
        column_read(reader, first / PAGE_ROWS, rows, &batch, &vector);
        for (size_t i = 0; i < rows.count; i++) {
            printf("  %zu: ", first + i);
            print_row_ids(&vector, i);
        }
    }
}

static Status print_contents(const Segment *segment, const Column *column, const ReportOptions *options,
                             Error *error) {
    g_auto(Arena) arena = {0};
    const char *name = shown_name(column, &arena);
    if (options->dictionary) {
        printf("\nDictionary of %s (id, value)\n", name);
        TRY(print_strings(segment, column, false, error));
    }
    if (options->ids) {
        printf("\nIds of %s (row: ids)\n", name);
        print_ids(segment, column, &arena);
    }
    if (options->bitmaps && column_bitmap(column, NULL_ID).size) {
        printf("\nBitmaps of %s (id, value: rows)\n", name);
        TRY(print_strings(segment, column, true, error));
    } else if (options->bitmaps) {
        printf("\n%s has no bitmaps\n", name);
    }
    return STATUS_OK;
}

static Status no_such_column(Schema schema, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < schema.count; i++)
        suggestion_offer(&suggestion, schema.columns[i].name);
    error_format(error, STATUS_INVALID, "the segment has no column \"%s\"", name);
    return suggestion_hint(&suggestion, error);
}

Status segment_report(const Segment *segment, const ReportOptions *options, Error *error) {
    g_auto(Arena) arena = {0};
    Schema schema = segment_schema(segment);
    size_t count = options->columns ? g_strv_length(options->columns) : schema.count;
    const Column **columns = arena_array(&arena, const Column *, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = options->columns ? options->columns[i] : schema.columns[i].name;
        columns[i] = segment_column(segment, name);
        if (!columns[i])
            return no_such_column(schema, name, error);
    }
    printf("Rows      %zu, %ssorted by time\nPages     %zu\nInterval  %s\nBytes     %zu\n\n",
           segment_row_count(segment), segment_sorted_by_time(segment) ? "" : "not ",
           segment_page_count(segment), interval_format(segment_data_interval(segment)).text,
           segment_size_bytes(segment));
    print_table(columns, count, &arena);
    for (size_t i = 0; i < count; i++)
        if (column_schema(columns[i])->type == TYPE_STRING)
            TRY(print_contents(segment, columns[i], options, error));
    return fflush(stdout) == 0 && !ferror(stdout) ? STATUS_OK : error_errno(error, "cannot write the report");
}
