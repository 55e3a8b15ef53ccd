/* compose.c: functions that cut strings up and put new ones together. */
#include <inttypes.h>

#include "common/expr/functions/text/writer.h"

WRITING_KERNEL(concat) {
    for (size_t arg = 0; arg < writer->call->arg_count; arg++)
        writer_append(writer, writer_text(writer, arg));
}

/* The second argument, which must not be negative. */
static ALWAYS_INLINE size_t amount(TextWriter *writer, const char *what) {
    int64_t value = writer_long(writer, 1);
    if (value < 0)
        writer_fail(writer, STATUS_INVALID, "%s cannot be negative, but is %" PRId64, what, value);
    return (size_t)MAX(value, 0);
}

/* Null if it starts at the end or beyond. A negative length means the rest. */
WRITING_KERNEL(substring) {
    Text text = writer_text(writer, 0);
    size_t start = amount(writer, "the zero-based start of substring");
    int64_t length = writer->call->arg_count > 2 ? writer_long(writer, 2) : -1;
    writer->is_null = start >= text.size / 3 && start >= text_units(text);
    if (!writer->is_null)
        writer_append_units(writer, text, start, start + (length < 0 ? text.size : (size_t)length));
}

WRITING_KERNEL(left) {
    writer_append_units(writer, writer_text(writer, 0), 0, amount(writer, "the length of left"));
}

WRITING_KERNEL(right) {
    Text text = writer_text(writer, 0);
    size_t units = text_units(text), length = amount(writer, "the length of right");
    writer_append_units(writer, text, units - MIN(length, units), SIZE_MAX / 2);
}

WRITING_KERNEL(replace) {
    Text text = writer_text(writer, 0), unwanted = writer_text(writer, 1);
    size_t at = 0, found;
    while (unwanted.size && !writer->status && (found = text_find(text, at, unwanted)) != NOT_IN_TEXT) {
        writer_append(writer, text_between(text, at, found));
        writer_append(writer, writer_text(writer, 2));
        at = found + unwanted.size;
    }
    writer_append(writer, text_from(text, at));
}

WRITING_KERNEL(reverse) {
    Text text = writer_text(writer, 0);
    char *room = writer_extend(writer, text.size);
    size_t at = 0;
    for (; room && at + 8 <= text.size && !(load_u64(text.data + at) & HIGH_BITS); at += 8)
        store_u64(room + text.size - at - 8, GUINT64_SWAP_LE_BE(load_u64(text.data + at)));
    for (size_t end; room && at < text.size; at = end) {
        end = character_end(text, at);
        for (size_t i = at; i < end; i++)
            room[text.size - end + i - at] = text.data[i];
    }
}

static void append_times(TextWriter *writer, Text text, size_t times) {
    size_t size = text.size * MIN(times, COMPOSED_TEXT_LIMIT_BYTES + 1);
    char *room = size ? writer_extend(writer, size) : NULL;
    if (!room)
        return;
    memcpy(room, text.data, text.size);
    for (size_t done = text.size; done < size; done *= 2)
        memcpy(room + done, room, MIN(done, size - done));
}

WRITING_KERNEL(repeat) {
    writer->is_null = writer_long(writer, 1) < 1;
    if (!writer->is_null)
        append_times(writer, writer_text(writer, 0), (size_t)writer_long(writer, 1));
}

static ALWAYS_INLINE void pad(TextWriter *writer, bool before) {
    Text text = writer_text(writer, 0),
         filler = writer->call->arg_count > 2 ? writer_text(writer, 2) : text_of(" ");
    size_t length = amount(writer, before ? "the length of lpad" : "the length of rpad");
    size_t units = text_units(text), filler_units = text_units(filler);
    writer->is_null = length == 0;
    if (units >= length || filler_units == 0) {
        writer_append_units(writer, text, 0, length);
        return;
    }
    if (!before)
        writer_append(writer, text);
    append_times(writer, filler, (length - units) / filler_units);
    writer_append_units(writer, filler, 0, (length - units) % filler_units);
    if (before)
        writer_append(writer, text);
}

WRITING_KERNEL(pad_before) { pad(writer, true); }
WRITING_KERNEL(pad_after) { pad(writer, false); }

/* GLib's decoder passes over whatever does not belong, and needs the padding that Java's does not. */
static bool is_base64(Text text, size_t *padding) {
    size_t size = 0;
    while (size < text.size &&
           (g_ascii_isalnum(text.data[size]) | (text.data[size] == '+') | (text.data[size] == '/')))
        size++;
    *padding = size == text.size ? -size % 4 : 0;
    return size % 4 != 1 && (size == text.size || text_equal(text_from(text, size), (Text){"==", -size % 4}));
}

WRITING_KERNEL(decode_base64) {
    Text text = writer_text(writer, 0);
    size_t padding, most = text.size / 4 * 3 + 3;
    if (!is_base64(text, &padding))
        writer_fail(writer, STATUS_INVALID, "\"%.*s\" is not Base64", TEXT_SHOWN(text));
    char *room = text.size && !writer->status ? writer_extend(writer, most) : NULL;
    if (!room)
        return;
    int state = 0;
    unsigned saved = 0;
    size_t size = g_base64_decode_step(text.data, text.size, (guchar *)room, &state, &saved);
    size += g_base64_decode_step("==", padding, (guchar *)room + size, &state, &saved);
    writer->bytes.size -= most - size;
    if (text_is_ascii((Text){room, size}) || g_utf8_validate_len(room, size, NULL))
        return;
    Text decoded = arena_text(writer->call->arena, (Text){room, size});
    writer->bytes.size -= size;
    for (const char *bad; !g_utf8_validate_len(decoded.data, decoded.size, &bad);) {
        size_t good = (size_t)(bad - decoded.data);
        writer_append(writer, (Text){decoded.data, good});
        writer_append(writer, *bad ? text_of("\ufffd") : (Text){bad, 1});
        decoded = (Text){bad + 1, decoded.size - good - 1};
    }
    writer_append(writer, decoded);
}

const ScalarFunction compose_functions[] = {
    {{"concat", {ARG_STRING}, .repeated = 1, .result = TYPE_STRING}, .run = concat},
    {{"substring", {ARG_STRING, ARG_LONG, ARG_LONG}, .optional = 1, .result = TYPE_STRING}, .run = substring},
    {{"left", {ARG_STRING, ARG_LONG}, .result = TYPE_STRING}, .run = left},
    {{"right", {ARG_STRING, ARG_LONG}, .result = TYPE_STRING}, .run = right},
    {{"replace", {ARG_STRING, ARG_STRING, ARG_STRING}, .result = TYPE_STRING}, .run = replace},
    {{"reverse", {ARG_STRING}, .result = TYPE_STRING}, .run = reverse},
    {{"repeat", {ARG_STRING, ARG_LONG}, .result = TYPE_STRING}, .run = repeat},
    {{"lpad", {ARG_STRING, ARG_LONG, ARG_STRING}, .optional = 1, .result = TYPE_STRING}, .run = pad_before},
    {{"rpad", {ARG_STRING, ARG_LONG, ARG_STRING}, .optional = 1, .result = TYPE_STRING}, .run = pad_after},
    {{"decode_base64_utf8", {ARG_STRING}, .result = TYPE_STRING}, .run = decode_base64},
    {{0}},
};
