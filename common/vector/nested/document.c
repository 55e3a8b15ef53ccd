#include "common/vector/nested/document.h"

#include <stdlib.h>

#include "common/base/hash.h"

static size_t long_width(uint8_t tag) {
    return (size_t)(tag >= TAG_ZERO ? tag - TAG_ZERO : TAG_MINUS_ONE - tag);
}

/* The first NUL from `at` on, or the size. Most strings are too short for a call of memchr to pay. */
static ALWAYS_INLINE size_t next_nul(Text bytes, size_t at) {
    for (; at + 8 <= bytes.size; at += 8) {
        uint64_t word = load_u64(bytes.data + at),
                 nuls = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
        if (nuls)
            return at + (size_t)__builtin_ctzll(nuls) / 8;
    }
    while (at < bytes.size && bytes.data[at])
        at++;
    return at;
}

/* Just after the NUL that ends the string whose bytes start at `at`. */
static ALWAYS_INLINE size_t string_end(Text bytes, size_t at) {
    do
        at = next_nul(bytes, at) + 1;
    while (at < bytes.size && (uint8_t)bytes.data[at] == ESCAPED_NUL);
    return at;
}

size_t document_size(Text bytes) {
    size_t at = 0, depth = 0;
    do {
        uint8_t tag = (uint8_t)bytes.data[at++];
        if (tag == TAG_STRING)
            at = string_end(bytes, at);
        else if (tag_is_long(tag))
            at += long_width(tag);
        else if (tag == TAG_DOUBLE)
            at += MOST_DIGITS;
        else if (tag == TAG_ARRAY || tag == TAG_OBJECT)
            depth++;
        else if (tag == TAG_END && depth)
            depth--;
    } while (depth && at < bytes.size);
    return MIN(at, bytes.size);
}

/* Shifts the digits after the tag into `value`. */
static ALWAYS_INLINE uint64_t read_digits(Text document, size_t count, uint64_t value) {
    for (size_t i = 1; count < document.size && i <= count; i++)
        value = value << 6 | (document.data[i] & 63);
    return value;
}

static ALWAYS_INLINE size_t write_digits(uint64_t value, size_t count, char *out) {
    for (size_t i = count; i > 0; i--, value >>= 6)
        out[i] = (char)(0x80 | (value & 63));
    return 1 + count;
}

int64_t document_long(Text document) {
    uint8_t tag = document_tag(document);
    return tag_is_long(tag) ? (int64_t)read_digits(document, long_width(tag), tag < TAG_ZERO ? UINT64_MAX : 0)
                            : tag == TAG_TRUE;
}

double document_double(Text document) {
    return double_from_key((int64_t)(read_digits(document, MOST_DIGITS, 0) ^ UINT64_C(1) << 63));
}

Text document_string(Text document, Arena *arena) {
    Text escaped = {document.data + 1, document.size < 2 ? 0 : document.size - 2};
    if (G_LIKELY(next_nul(document, 1) > escaped.size))
        return escaped;
    char *plain = arena_alloc(arena, escaped.size);
    size_t size = 0;
    for (size_t i = 0; i < escaped.size; i += 1 + (escaped.data[i] == 0))
        plain[size++] = escaped.data[i];
    return (Text){plain, size};
}

size_t document_write_long(int64_t value, char *out) {
    uint64_t magnitude = (uint64_t)(value ^ (value >> 63));
    int width = magnitude ? (64 - __builtin_clzll(magnitude) + 5) / 6 : 0;
    out[0] = (char)(value < 0 ? TAG_MINUS_ONE - width : TAG_ZERO + width);
    return write_digits((uint64_t)value, (size_t)width, out);
}

size_t document_write_double(double value, char *out) {
    out[0] = TAG_DOUBLE;
    return write_digits((uint64_t)double_to_key(value + 0.0) ^ UINT64_C(1) << 63, MOST_DIGITS, out);
}

void document_put_string(Buffer *out, Text value) {
    if (G_LIKELY(next_nul(value, 0) == value.size)) {
        uint8_t *bytes = buffer_extend(out, value.size + 2);
        bytes[0] = TAG_STRING;
        if (value.size)
            memcpy(bytes + 1, value.data, value.size);
        bytes[value.size + 1] = TAG_END;
        return;
    }
    buffer_append_byte(out, TAG_STRING);
    for (const char *nul; value.size && (nul = memchr(value.data, 0, value.size));) {
        size_t size = (size_t)(nul - value.data) + 1;
        buffer_append(out, value.data, size);
        buffer_append_byte(out, ESCAPED_NUL);
        value = text_from(value, size);
    }
    buffer_append_text(out, value);
    buffer_append_byte(out, TAG_END);
}

void document_put_value(Buffer *out, Value value) {
    if (value.is_null)
        buffer_append_byte(out, TAG_NULL);
    else if (type_is_nested(value.type))
        buffer_append_text(out, value.as_text);
    else if (type_is_text(value.type))
        document_put_string(out, value.as_text);
    else if (type_is_real(value.type))
        document_put_double(out, value.as_double);
    else
        document_put_long(out, value.as_long);
}

/* False only if no name repeats. */
static bool may_repeat_a_name(Text items) {
    uint64_t seen[64] = {0};
    for (Text name, value; document_next_member(&items, &name, &value);) {
        uint64_t hash = hash_text(name), *word = &seen[hash % 64];
        uint64_t bits = UINT64_C(1) << (hash >> 6 & 63) | UINT64_C(1) << (hash >> 12 & 63);
        if ((*word & bits) == bits)
            return true;
        *word |= bits;
    }
    return false;
}

typedef struct {
    Text name, value;
} Member;

static int by_place(const void *left, const void *right) {
    const Member *a = left, *b = right;
    return (a->name.data > b->name.data) - (a->name.data < b->name.data);
}

static int by_name(const void *left, const void *right) {
    int order = text_compare(((const Member *)left)->name, ((const Member *)right)->name);
    return order ? order : by_place(left, right);
}

static void drop_repeated_names(Buffer *out, size_t first) {
    g_auto(Arena) arena = {out->budget};
    Text items = arena_text(&arena, text_from(text_of_bytes(buffer_bytes(out)), first));
    Member *members = NULL;
    size_t count = 0, kept = 0;
    for (Member member; document_next_member(&items, &member.name, &member.value);)
        arena_append(&arena, members, count, member);
    if (count < 2)
        return;
    qsort(members, count, sizeof *members, by_name);
    for (size_t i = 0; i < count; i++) {
        if (kept && text_equal(members[kept - 1].name, members[i].name))
            members[kept - 1].value = members[i].value;
        else
            members[kept++] = members[i];
    }
    qsort(members, kept, sizeof *members, by_place);
    out->size = first;
    for (size_t i = 0; i < kept; i++) {
        buffer_append_text(out, members[i].name);
        buffer_append_text(out, members[i].value);
    }
}

void document_end_object(Buffer *out, size_t start) {
    if (may_repeat_a_name(text_from(text_of_bytes(buffer_bytes(out)), start + 1)))
        drop_repeated_names(out, start + 1);
    buffer_append_byte(out, TAG_END);
}
