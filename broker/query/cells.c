#include "broker/query/cells.h"

#include "common/base/text/json_text.h"
#include "common/vector/nested/document.h"

void cell_write_json(Buffer *out, const Vector *column, size_t row) {
    if (column->shape == SHAPE_LIST) {
        uint32_t first = column->offsets[row], end = column->offsets[row + 1];
        if (first == end)
            buffer_append_string(out, "null");
        for (uint32_t i = first; i < end; i++) {
            if (end - first > 1)
                buffer_append_byte(out, i == first ? '[' : ',');
            cell_write_json(out, column->elements, i);
        }
        if (end - first > 1)
            buffer_append_byte(out, ']');
    } else if (column->nulls && column->nulls[row]) {
        buffer_append_string(out, "null");
    } else if (column->type == TYPE_LONG) {
        json_write_long(out, column->longs[row]);
    } else if (type_is_real(column->type)) {
        json_write_double(out, column->doubles[row], column->type == TYPE_FLOAT);
    } else if (column->type == TYPE_BYTES) {
        g_auto(Arena) arena = {0};
        json_write_text(out, text_base64(column->texts[row], &arena));
    } else if (type_is_nested(column->type)) {
        document_print(out, column->texts[row]);
    } else {
        json_write_text(out, column->texts[row]);
    }
}
