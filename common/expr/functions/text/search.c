/* search.c: functions that measure a string, or look for something in it. */
#include "common/expr/functions/text/units.h"
#include "common/expr/map.h"

KERNEL(length) {
    for (size_t i = 0; i < call->count; i++)
        out->longs[i] = (int64_t)text_units(call->args[0].texts[i]);
    return STATUS_OK;
}

KERNEL(position) {
    for (size_t i = 0; i < call->count; i++) {
        Text text = call->args[0].texts[i];
        bool halved;
        size_t from =
            call->arg_count > 2 ? units_to_bytes(text, (size_t)MAX(call->args[2].longs[i], 0), &halved) : 0;
        size_t found = text_find(text, from, call->args[1].texts[i]);
        out->longs[i] = found == NOT_IN_TEXT ? -1 : (int64_t)text_units((Text){text.data, found});
    }
    return STATUS_OK;
}

KERNEL(contains) {
    for (size_t i = 0; i < call->count; i++)
        out->longs[i] = text_find(call->args[0].texts[i], 0, call->args[1].texts[i]) != NOT_IN_TEXT;
    return STATUS_OK;
}

KERNEL(starts_with) {
    for (size_t i = 0; i < call->count; i++) {
        Text text = call->args[0].texts[i], prefix = call->args[1].texts[i];
        out->longs[i] = text_equal((Text){text.data, MIN(text.size, prefix.size)}, prefix);
    }
    return STATUS_OK;
}

static ALWAYS_INLINE bool is_among(Text character, Text characters) {
    if (character.size != 1 || !character.data || characters.size > 8)
        return text_find(characters, 0, character) != NOT_IN_TEXT;
    bool found = false;
    for (size_t i = 0; i < characters.size; i++)
        found |= characters.data[i] == character.data[0];
    return found;
}

static ALWAYS_INLINE Status trim(const Call *call, Vector *out, bool leading, bool trailing) {
    for (size_t i = 0; i < call->count; i++) {
        Text text = call->args[0].texts[i],
             unwanted = call->arg_count > 1 ? call->args[1].texts[i] : text_of(" ");
        while (leading && text.size && is_among((Text){text.data, character_end(text, 0)}, unwanted))
            text = text_from(text, character_end(text, 0));
        while (trailing && text.size) {
            size_t last = text.size - 1;
            while (last && continues_character(text.data[last]))
                last--;
            if (!is_among(text_from(text, last), unwanted))
                break;
            text.size = last;
        }
        out->texts[i] = text;
    }
    return STATUS_OK;
}

KERNEL(trim_both) { return trim(call, out, true, true); }
KERNEL(trim_leading) { return trim(call, out, true, false); }
KERNEL(trim_trailing) { return trim(call, out, false, true); }

static bool parse_in_radix(Text text, int64_t radix, int64_t *out) {
    if (radix == 16 && text.size > 2 && text.data[0] == '0' && g_ascii_tolower(text.data[1]) == 'x')
        text = text_from(text, 2);
    bool negative = text.size && text.data[0] == '-';
    size_t at = negative || (text.size && text.data[0] == '+');
    if (radix < 2 || radix > 36 || at == text.size)
        return false;
    for (; at < text.size; at++) {
        char byte = text.data[at];
        int digit = g_ascii_isdigit(byte)   ? byte - '0'
                    : g_ascii_isalpha(byte) ? (byte | 0x20) - 'a' + 10
                                            : 36;
        if (digit >= radix || __builtin_mul_overflow(*out, radix, out) ||
            __builtin_add_overflow(*out, negative ? -digit : digit, out))
            return false;
    }
    return true;
}

KERNEL(parse_long) {
    for (size_t i = 0; i < call->count; i++) {
        out->longs[i] = 0;
        if (!parse_in_radix(call->args[0].texts[i], call->arg_count > 1 ? call->args[1].longs[i] : 10,
                            &out->longs[i]))
            call_nulls(call, out)[i] = 1;
    }
    return STATUS_OK;
}

#define TRIM(name)                                                                                           \
    { name, {ARG_STRING, ARG_STRING}, .optional = 1, .result = TYPE_STRING }

const ScalarFunction search_functions[] = {
    {{"strlen", {ARG_STRING}}, .run = length},
    {{"strpos", {ARG_STRING, ARG_STRING, ARG_LONG}, .optional = 1}, .run = position},
    {{"contains_string", {ARG_STRING, ARG_STRING}}, .run = contains, .predicate = true},
    {{"starts_with", {ARG_STRING, ARG_STRING}}, .run = starts_with, .predicate = true},
    {TRIM("trim"), .run = trim_both},
    {TRIM("ltrim"), .run = trim_leading},
    {TRIM("rtrim"), .run = trim_trailing},
    {{"parse_long", {ARG_STRING, ARG_LONG}, .optional = 1}, .run = parse_long},
    {{0}},
};
