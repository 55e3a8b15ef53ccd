/* bytes.h: borrowed runs of bytes and of UTF-8 text, and unaligned little-endian access. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Henge's files and messages are read in place, as little-endian."
#endif

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Not NUL-terminated. `data` may be NULL when `size` is 0. */
typedef struct {
    const char *data;
    size_t size;
} Text;

/* For "%.*s" in a message: enough of a user's value to recognise it. */
#define TEXT_SHOWN(text) (int)((text).size < 200 ? (text).size : 200), ((text).data ? (text).data : "")

static inline Text text_of(const char *string) { return (Text){string, strlen(string)}; }
static inline Text text_of_bytes(Bytes bytes) { return (Text){(const char *)bytes.data, bytes.size}; }
static inline Bytes bytes_of_text(Text text) { return (Bytes){(const uint8_t *)text.data, text.size}; }

static inline bool text_equal(Text a, Text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Byte order, which for UTF-8 is code point order. */
static inline int text_compare(Text a, Text b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline Text text_from(Text text, size_t start) {
    return start < text.size ? (Text){text.data + start, text.size - start} : (Text){NULL, 0};
}
static inline Text text_between(Text text, size_t start, size_t end) {
    return text_from((Text){text.data, end}, start);
}

#define NOT_IN_TEXT SIZE_MAX

/* The offset of the first `part` that starts at `from` or later, or NOT_IN_TEXT. */
size_t text_find(Text text, size_t from, Text part);

static inline uint16_t load_u16(const void *at) {
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load_u32(const void *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store_u32(void *at, uint32_t value) { memcpy(at, &value, sizeof value); }
static inline void store_u64(void *at, uint64_t value) { memcpy(at, &value, sizeof value); }

/* Of the prefix that both have. */
static inline size_t text_shared_size(Text a, Text b) {
    size_t size = a.size < b.size ? a.size : b.size, at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t difference = load_u64(a.data + at) ^ load_u64(b.data + at);
        if (difference)
            return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (at < size && a.data[at] == b.data[at])
        at++;
    return at;
}
