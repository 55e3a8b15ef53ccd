/* units.h: UTF-8 text, counted as Java counts it: in UTF-16 code units, of which an emoji has two. */
#pragma once

#include "common/base/bytes.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

static inline bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

/* Where the character that starts at `at` ends. */
static inline size_t character_end(Text text, size_t at) {
    do
        at++;
    while (at < text.size && continues_character(text.data[at]));
    return at;
}

/* The code units of the character that starts with `byte`, or 0 if none does. */
static inline size_t units_of_byte(char byte) { return !continues_character(byte) + ((uint8_t)byte >= 0xf0); }

static inline bool text_is_ascii(Text text) {
    uint64_t bits = text.size >= 8 ? load_u64(text.data + text.size - 8) : 0;
    for (size_t at = 0; at + 8 < text.size; at += 8)
        bits |= load_u64(text.data + at);
    for (size_t at = 0; text.size < 8 && at < text.size; at++)
        bits |= (uint8_t)text.data[at];
    return !(bits & HIGH_BITS);
}

static inline size_t text_units(Text text) {
    if (text_is_ascii(text))
        return text.size;
    size_t units = 0;
    for (size_t at = 0; at < text.size; at++)
        units += units_of_byte(text.data[at]);
    return units;
}

/* The bytes of the characters that start within the first `units`. *halved is whether the last ends beyond.
 */
static inline size_t units_to_bytes(Text text, size_t units, bool *halved) {
    size_t at = 0, passed = 0;
    while (at + 8 < text.size && at + 8 <= units && !(load_u64(text.data + at) & HIGH_BITS))
        passed = at += 8;
    for (; at < text.size && (passed < units || continues_character(text.data[at])); at++)
        passed += units_of_byte(text.data[at]);
    *halved = passed > units;
    return at;
}
