#include "common/base/text/json_size.h"

enum {
    /* About what jansson takes for each of these, and for a text while it reads it. */
    VALUE_BYTES = 88,
    KEY_BYTES = 96,
    OBJECT_BYTES = 224,
    ARRAY_BYTES = 128,
    TEXT_COPIES = 3,
};

size_t json_parsed_size_bytes(Bytes json) {
    size_t size_bytes = 0;
    for (size_t i = 0, start; i < json.size; i++) {
        switch (json.data[i]) {
        case '"':
            for (start = i++; i < json.size && json.data[i] != '"'; i++)
                i += json.data[i] == '\\';
            size_bytes += (i - start) * TEXT_COPIES;
            break;
        case ',': size_bytes += VALUE_BYTES; break;
        case ':': size_bytes += KEY_BYTES; break;
        case '{': size_bytes += OBJECT_BYTES; break;
        case '[': size_bytes += ARRAY_BYTES; break;
        default: size_bytes += TEXT_COPIES;
        }
    }
    return size_bytes;
}
