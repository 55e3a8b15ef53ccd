/* letter_case.c: capitals and small letters. */
#include "common/base/text/lanes.h"
#include "common/base/text/locale.h"
#include "common/expr/expr.h"
#include "common/expr/functions/text/writer.h"

enum { LONGEST_CHARACTER = 6 };

static ALWAYS_INLINE void change_ascii(const char *restrict from, size_t size, char first,
                                       char *restrict to) {
    size_t at = 0;
    for (; at + LANE_COUNT <= size; at += LANE_COUNT) {
        Lanes bytes = lanes_load(from + at);
        bytes ^= (Lanes)(bytes - (uint8_t)first < 26) & 0x20;
        memcpy(to + at, &bytes, sizeof bytes);
    }
    for (uint64_t ones = HIGH_BITS >> 7; at + 8 <= size; at += 8) {
        uint64_t word = load_u64(from + at);
        uint64_t letters =
            (word + ones * (uint64_t)(128 - first)) & ~(word + ones * (uint64_t)(128 - first - 26));
        store_u64(to + at, word ^ (letters & HIGH_BITS) >> 2);
    }
    for (; at < size; at++)
        to[at] = (char)(from[at] ^ ((uint8_t)(from[at] - first) < 26) << 5);
}

/* Changes each character by itself. Returns false at the first for which `change` gives (gunichar)-1. */
static ALWAYS_INLINE bool change_characters(TextWriter *writer, Text text, char first,
                                            gunichar (*change)(gunichar)) {
    for (size_t at = 0, end; at < text.size; at = end) {
        end = text.data[at] & 0x80 ? at : at + text_find_any(text_from(text, at), lanes_not_ascii);
        char *room = writer_extend(writer, end > at ? end - at : LONGEST_CHARACTER);
        if (!room)
            break;
        if (end > at) {
            change_ascii(text.data + at, end - at, first, room);
            continue;
        }
        end = character_end(text, at);
        bool is_whole = end - at == (size_t)g_utf8_skip[(uint8_t)text.data[at]];
        gunichar changed = change(is_whole ? g_utf8_get_char(text.data + at) : '?');
        if (changed == (gunichar)-1)
            return false;
        writer->bytes.size -= LONGEST_CHARACTER - (size_t)g_unichar_to_utf8(changed, room);
    }
    return true;
}

/* A small letter without a capital of its own, such as a ligature, may become several. */
static gunichar plain_upper(gunichar character) {
    gunichar upper = g_unichar_toupper(character);
    bool has_iota_below = character >= 0x1f80 && character <= 0x1ffc;
    return has_iota_below || (upper == character && g_unichar_islower(character)) ? (gunichar)-1 : upper;
}

/* A capital sigma depends on its place in the word, and a dotted I becomes two characters. */
static gunichar plain_lower(gunichar character) {
    return character == 0x3a3 || character == 0x130 ? (gunichar)-1 : g_unichar_tolower(character);
}

static gunichar folded(gunichar character) { return g_unichar_tolower(g_unichar_toupper(character)); }

void writer_append_in_case(TextWriter *writer, Text text, bool upper) {
    size_t start = writer->bytes.size;
    if (upper ? change_characters(writer, text, 'a', plain_upper)
              : change_characters(writer, text, 'A', plain_lower))
        return;
    writer->bytes.size = start;
    for (size_t at = 0, end; at <= text.size; at = end + 1) { /* GLib would stop at a NUL */
        end = MIN(text_find(text, at, (Text){"", 1}), text.size);
        g_autofree char *valid = g_utf8_make_valid(text.data + at, (gssize)(end - at));
        g_autofree char *changed = upper ? g_utf8_strup(valid, -1) : g_utf8_strdown(valid, -1);
        writer_append(writer, (Text){changed, strlen(changed) + (end < text.size)});
    }
}

WRITING_KERNEL(to_upper) { writer_append_in_case(writer, writer_text(writer, 0), true); }
WRITING_KERNEL(to_lower) { writer_append_in_case(writer, writer_text(writer, 0), false); }

/* Two strings fold alike if Java holds them equal when it ignores case. */
WRITING_KERNEL(fold_case) { change_characters(writer, writer_text(writer, 0), 'A', folded); }

static Status prepare_locale(const Expr *call, Arena *arena, const void **out, Error *error) {
    return locale_letter_case(arena_string(arena, call->args[1]->value.as_text), arena,
                              (const LetterCase **)out, error);
}

static void change_by_locale(TextWriter *writer, bool upper) {
    Text text = writer_text(writer, 0);
    size_t room_bytes = LETTER_CASE_GROWTH * text.size;
    char *room = text.size ? writer_extend(writer, room_bytes) : NULL;
    if (room)
        writer->bytes.size -= room_bytes - letter_case_change(writer->call->prepared, text, upper, room);
}

WRITING_KERNEL(to_local_upper) { change_by_locale(writer, true); }
WRITING_KERNEL(to_local_lower) { change_by_locale(writer, false); }

const ScalarFunction letter_case_functions[] = {
    {{"upper_in_locale", {ARG_STRING, ARG_STRING | ARG_LITERAL}, .result = TYPE_STRING},
     .run = to_local_upper,
     .prepare = prepare_locale},
    {{"lower_in_locale", {ARG_STRING, ARG_STRING | ARG_LITERAL}, .result = TYPE_STRING},
     .run = to_local_lower,
     .prepare = prepare_locale},
    {{"upper", {ARG_STRING}, .result = TYPE_STRING}, .run = to_upper},
    {{"lower", {ARG_STRING}, .result = TYPE_STRING}, .run = to_lower},
    {{"fold_case", {ARG_STRING}, .result = TYPE_STRING}, .run = fold_case},
    {{0}},
};
