/* document.h: an array or a JSON value as one run of bytes, which orders as the value does.
 *
 * So whatever can group, sort, compare, join, send, spill or store a string can do so with a document.
 *
 *   tag             then
 *   01              null
 *   02, 03          false, true
 *   18 - n, 19 + n  a negative long, or another, as its lowest n digits
 *   28              a double, as the 11 digits of its key with the top bit flipped
 *   30              a string: its UTF-8, with ff after each NUL, and then 00
 *   40              an array: its items, and then 00
 *   50              an object: a string and a value for each member, in the order given, and then 00
 *
 * A digit is 80 plus six bits, the highest first. Whole bytes would leave a dictionary's compression no codes
 * for the names of members.
 *
 * So [1, "a"] is 40 1a 81 30 61 00 00. A null row of a vector is null by the vector's own flag. The readers
 * are safe on any bytes: what is cut short or unknown reads as null. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "common/base/text/number.h"
#include "common/vector/type.h"

/* Of parsed text. Input formats allow less. */
enum { JSON_DEPTH_LIMIT = 1024 };

enum {
    TAG_END = 0x00,
    TAG_NULL = 0x01,
    TAG_FALSE = 0x02,
    TAG_TRUE = 0x03,
    TAG_MINUS_ONE = 0x18,
    TAG_ZERO = 0x19,
    TAG_DOUBLE = 0x28,
    TAG_STRING = 0x30,
    TAG_ARRAY = 0x40,
    TAG_OBJECT = 0x50,
    ESCAPED_NUL = 0xff,
};

enum { MOST_DIGITS = 11, DOCUMENT_NUMBER_BYTES = 1 + MOST_DIGITS };

typedef enum {
    DOCUMENT_NULL,
    DOCUMENT_BOOL,
    DOCUMENT_LONG,
    DOCUMENT_DOUBLE,
    DOCUMENT_STRING,
    DOCUMENT_ARRAY,
    DOCUMENT_OBJECT,
} DocumentKind;

#define NULL_DOCUMENT ((Text){"\x01", 1})

static inline uint8_t document_tag(Text document) {
    return document.size ? (uint8_t)document.data[0] : TAG_END;
}

static inline bool tag_is_long(uint8_t tag) {
    return tag >= TAG_MINUS_ONE - MOST_DIGITS && tag <= TAG_ZERO + MOST_DIGITS;
}

static inline DocumentKind document_kind(Text document) {
    uint8_t tag = document_tag(document);
    return tag == TAG_STRING                     ? DOCUMENT_STRING
           : tag_is_long(tag)                    ? DOCUMENT_LONG
           : tag == TAG_DOUBLE                   ? DOCUMENT_DOUBLE
           : tag == TAG_ARRAY                    ? DOCUMENT_ARRAY
           : tag == TAG_OBJECT                   ? DOCUMENT_OBJECT
           : tag == TAG_FALSE || tag == TAG_TRUE ? DOCUMENT_BOOL
                                                 : DOCUMENT_NULL;
}

/* ---- Reading ---- */

/* Of the value at the start of `bytes`, which are not empty. */
size_t document_size(Text bytes);

/* For document_next: an array's items, or an object's names and values in turn. */
static inline Text document_items(Text document) { return text_from(document, 1); }

/* The same for an array. Another value is its own only item, and null has none. */
static inline Text document_elements(Text document) {
    DocumentKind kind = document_kind(document);
    return kind == DOCUMENT_ARRAY ? document_items(document) : kind == DOCUMENT_NULL ? (Text){0} : document;
}

/* Takes the first value off `items`. False at their end. */
static inline bool document_next(Text *items, Text *item) {
    if (document_tag(*items) == TAG_END)
        return false;
    *item = (Text){items->data, document_size(*items)};
    *items = (Text){items->data + item->size, items->size - item->size};
    return true;
}

static inline bool document_next_member(Text *items, Text *name, Text *value) {
    return document_next(items, name) && document_next(items, value);
}

static inline size_t document_count(Text items) {
    size_t count = 0;
    for (Text item; document_next(&items, &item);)
        count++;
    return count;
}

int64_t document_long(Text document); /* of a long or a boolean */
double document_double(Text document);
Text document_string(Text document, Arena *arena); /* in place, unless it has a NUL */

/* ---- Writing ---- */

/* These write up to DOCUMENT_NUMBER_BYTES, and return how many count. */
size_t document_write_long(int64_t value, char *out);
size_t document_write_double(double value, char *out);

static inline void document_put_long(Buffer *out, int64_t value) {
    out->size += document_write_long(value, buffer_reserve(out, DOCUMENT_NUMBER_BYTES));
}
static inline void document_put_double(Buffer *out, double value) {
    out->size += document_write_double(value, buffer_reserve(out, DOCUMENT_NUMBER_BYTES));
}
void document_put_string(Buffer *out, Text value);
void document_put_value(Buffer *out, Value value); /* of any type */

/* Ends the object whose tag is at `start`. Of members with one name, the last value stays, in the place of
 * the first. */
void document_end_object(Buffer *out, size_t start);

/* ---- JSON text ---- */

void document_print(Buffer *out, Text document);

/* Appends the document that the UTF-8 `json` spells and returns NULL, or else what is wrong with it. */
const char *document_put_json(Text json, Buffer *out);
