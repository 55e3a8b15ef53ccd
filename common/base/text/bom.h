/* bom.h: the byte-order mark with which Windows programs start a file in UTF-8. */
#pragma once

#include "common/base/bytes.h"

#define UTF8_BOM "\xef\xbb\xbf"

/* How many bytes to skip at the start of a file's content. */
static inline size_t bom_size(Bytes content) {
    size_t size = strlen(UTF8_BOM);
    return content.size >= size && memcmp(content.data, UTF8_BOM, size) == 0 ? size : 0;
}
