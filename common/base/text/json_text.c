#include "common/base/text/json_text.h"

#include <math.h>

#include "common/base/text/lanes.h"
#include "common/base/text/number.h"

static LaneHits needs_escape(Lanes bytes) { return (bytes < 0x20) | (bytes == '"') | (bytes == '\\'); }

static void write_escape(Buffer *out, uint8_t byte, bool ends_text) {
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    static const char hex[] = "0123456789abcdef";
    /* pydruid's parser takes \\" for an escaped quote, and then drops rows without a word. */
    if (letters[byte] && !(byte == '\\' && ends_text))
        buffer_append(out, (char[]){'\\', letters[byte]}, 2);
    else
        buffer_append(out, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
}

void json_write_text(Buffer *out, Text text) {
    buffer_append_byte(out, '"');
    for (;;) {
        size_t size = text_find_any(text, needs_escape);
        buffer_append_short(out, (Text){text.data, size});
        if (size == text.size)
            break;
        write_escape(out, (uint8_t)text.data[size], size + 1 == text.size);
        text = text_from(text, size + 1);
    }
    buffer_append_byte(out, '"');
}

void json_write_long(Buffer *out, int64_t value) {
    char *room = buffer_reserve(out, NUMBER_TEXT_BYTES);
    out->size += long_format(value, room);
}

void json_write_double(Buffer *out, double value, bool single) {
    char *room = buffer_reserve(out, NUMBER_TEXT_BYTES + 2);
    bool quoted = !isfinite(value);
    *room = '"';
    size_t size = single ? float_format((float)value, room + quoted) : double_format(value, room + quoted);
    room[quoted + size] = '"';
    out->size += size + (quoted ? 2 : 0);
}
