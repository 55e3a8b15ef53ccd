/* summary.c: counts, sums and bounds the numbers in some rows of a page, without decoding them. */
#include "common/base/text/decimal.h"
#include "common/base/text/number.h"
#include "common/encoding/integer/tally.h"
#include "common/segment/reader.h"

bool column_can_summarize(ColumnReader *reader, size_t page) {
    const Column *column = reader->column;
    const Page *held = &column->pages[page];
    /* The sum of a float column's integers is not that of the floats that they round to. */
    bool is_linear =
        column->schema.type == TYPE_LONG || (column->schema.type == TYPE_DOUBLE && held->scale != SCALE_BITS);
    if (!is_linear || column->schema.multi_value || !page_has_values(held))
        return false;
    reader_turn_to(reader, page);
    return ISA_PICK(tally_kernels)->can_tally(&reader->block);
}

Summary column_summarize(ColumnReader *reader, size_t page, const Mask *rows, bool with_bounds) {
    const Page *held = reader_turn_to(reader, page);
    Mask present;
    if (reader->nulls) {
        mask_copy(&present, rows);
        mask_subtract(&present, reader->nulls);
    }
    Tally tally =
        ISA_PICK(tally_kernels)->tally(&reader->block, reader->nulls ? &present : rows, with_bounds);
    Summary summary = {tally.count, tally.sum, .min_key = tally.bounds.min, .max_key = tally.bounds.max};
    if (reader->column->schema.type == TYPE_LONG)
        return summary;
    summary.real_sum = (double)tally.sum / exact_powers_of_ten[held->scale];
    if (with_bounds && tally.count) {
        summary.min_key = real_key(page_real_form(reader->column, held), tally.bounds.min);
        summary.max_key = real_key(page_real_form(reader->column, held), tally.bounds.max);
    }
    return summary;
}
