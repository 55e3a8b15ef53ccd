#include "common/base/text/json_text.h"

#include <math.h>

#include "common/base/text/number.h"

static bool needs_escape(uint8_t byte) { return byte < 0x20 || byte == '"' || byte == '\\'; }

static bool word_needs_escape(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t below = (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    return below & ~word & ones * 0x80;
}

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
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        while (at + 8 <= text.size && !word_needs_escape(load_u64(text.data + at)))
            at += 8;
        while (at < text.size && !needs_escape((uint8_t)text.data[at]))
            at++;
        buffer_append(out, text.data + start, at - start);
        if (at < text.size) {
            write_escape(out, (uint8_t)text.data[at], at + 1 == text.size);
            at++;
        }
    }
    buffer_append_byte(out, '"');
}

void json_write_long(Buffer *out, int64_t value) {
    char *room = buffer_reserve(out, NUMBER_TEXT_BYTES);
    out->size += long_format(value, room);
}

void json_write_double(Buffer *out, double value, bool single) {
    char digits[NUMBER_TEXT_BYTES];
    Text text = {digits, single ? float_format((float)value, digits) : double_format(value, digits)};
    if (isfinite(value))
        buffer_append_text(out, text);
    else
        json_write_text(out, text);
}
