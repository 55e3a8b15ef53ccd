/* list.c: the functions that the engine itself needs on whole multi-value rows. */
#include "common/vector/list.h"

#include "common/base/text/json_text.h"
#include "common/expr/map.h"

/* True if any value is; otherwise unknown if any value is. */
KERNEL(any_holds) {
    const Vector *lists = &call->args[0], *truths = lists->elements;
    uint8_t *unknown = call_nulls(call, out);
    for (size_t row = 0; row < call->count; row++) {
        bool holds = false, has_null = lists->offsets[row] == lists->offsets[row + 1];
        for (uint32_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++) {
            has_null |= row_is_null(truths, i);
            holds |= truths->longs[i] && !row_is_null(truths, i);
        }
        out->longs[row] = holds;
        unknown[row] = has_null && !holds;
    }
    return STATUS_OK;
}

/* The values that are not null. */
KERNEL(list_without_nulls) {
    const Vector *lists = &call->args[0];
    uint32_t *offsets = arena_zeroed(call->arena, uint32_t, call->count + 1);
    uint32_t *kept = arena_array(call->arena, uint32_t, lists->offsets[call->count]), kept_count = 0;
    for (size_t row = 0; row < call->count; row++) {
        for (uint32_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++)
            if (!row_is_null(lists->elements, i))
                kept[kept_count++] = i;
        offsets[row + 1] = kept_count;
    }
    *out = list_new(call->arena, offsets, vector_take(lists->elements, kept, kept_count, call->arena));
    return STATUS_OK;
}

KERNEL(list_or_null) {
    *out = call->args[0];
    return list_fill_empty_rows(out, call->count, call->arena, error);
}

/* Null unless the row has exactly one value. */
static void take_single_values(const Call *call, Vector *out) {
    const Vector *lists = &call->args[0];
    size_t width = type_width(out->type);
    memset(out->values, 0, call->count * width);
    for (size_t row = 0; row < call->count; row++) {
        uint32_t first = lists->offsets[row];
        if (lists->offsets[row + 1] - first == 1 && !row_is_null(lists->elements, first))
            memcpy((char *)out->values + row * width, (const char *)lists->elements->values + first * width,
                   width);
        else
            call_nulls(call, out)[row] = 1;
    }
}

KERNEL(list_only_value) {
    const uint32_t *offsets = call->args[0].offsets;
    for (size_t row = 0; row < call->count; row++) {
        if (offsets[row + 1] - offsets[row] > 1) {
            error_format(error, STATUS_INVALID, "an aggregate that takes one value a row met a row with %u",
                         offsets[row + 1] - offsets[row]);
            return error_hint(error, "Unnest the column, or pick one of its values.");
        }
    }
    take_single_values(call, out);
    return STATUS_OK;
}

/* The sum of a row's numbers, or null without any. */
KERNEL(list_sum) {
    const Vector *lists = &call->args[0], *numbers = lists->elements;
    uint8_t *nulls = call_nulls(call, out);
    for (size_t row = 0; row < call->count; row++) {
        __int128_t whole = 0;
        double real = 0;
        nulls[row] = 1;
        for (uint32_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++) {
            if (row_is_null(numbers, i))
                continue;
            nulls[row] = 0;
            if (out->type == TYPE_LONG)
                whole += numbers->longs[i];
            else
                real += numbers->doubles[i];
        }
        if (whole != (int64_t)whole)
            return error_set(error, STATUS_INVALID, "the sum of the values of one row overflows a long");
        vector_set(out, row,
                   nulls[row]               ? value_null(out->type)
                   : out->type == TYPE_LONG ? value_long((int64_t)whole)
                                            : value_double(real));
    }
    return STATUS_OK;
}

/* The value of each row that lies furthest in `direction`, which is 1 or -1. */
static Status take_extremes(const Call *call, int direction, Vector *out) {
    const Vector *lists = &call->args[0];
    call_nulls(call, out);
    for (size_t row = 0; row < call->count; row++) {
        Value best = value_null(out->type);
        for (uint32_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++) {
            Value value = vector_value(lists->elements, i);
            if (!value.is_null && (best.is_null || direction * value_compare(value, best) > 0))
                best = value;
        }
        vector_set(out, row, best);
    }
    return STATUS_OK;
}

KERNEL(list_min) { return take_extremes(call, -1, out); }
KERNEL(list_max) { return take_extremes(call, 1, out); }

/* Several values as the text of a JSON array, which is how Druid SQL shows and sorts them. */
static Status print_lists(const Call *call, bool as_json, Vector *out) {
    take_single_values(call, out);
    const Vector *lists = &call->args[0];
    g_auto(Buffer) text = {0};
    for (size_t row = 0; row < call->count; row++) {
        uint32_t first = lists->offsets[row], end = lists->offsets[row + 1];
        if (end - first < 2)
            continue;
        text.size = 0;
        for (uint32_t i = first; i < end; i++) {
            buffer_append_string(&text, i == first ? "[" : as_json ? "," : ", ");
            if (row_is_null(lists->elements, i))
                buffer_append_string(&text, "null");
            else if (as_json)
                json_write_text(&text, lists->elements->texts[i]);
            else
                buffer_append(&text, lists->elements->texts[i].data, lists->elements->texts[i].size);
        }
        buffer_append_byte(&text, ']');
        out->texts[row] = arena_text(call->arena, text_of_bytes(buffer_bytes(&text)));
        out->nulls[row] = 0;
    }
    return STATUS_OK;
}

KERNEL(list_as_text) { return print_lists(call, true, out); }

/* As Java prints a list: [a, b]. */
KERNEL(list_as_plain_text) { return print_lists(call, false, out); }

const ScalarFunction list_functions[] = {
    {{"any_holds", {ARG_BOOLEAN | ARG_LIST}}, .run = any_holds, .predicate = true},
    {{"list_without_nulls", {ARG_COMMON | ARG_LIST}, .common_result = true},
     .run = list_without_nulls,
     .returns_list = true},
    {{"list_or_null", {ARG_COMMON | ARG_LIST}, .common_result = true},
     .run = list_or_null,
     .sees_nulls = true,
     .returns_list = true},
    {{"list_only_value", {ARG_COMMON | ARG_LIST}, .common_result = true}, .run = list_only_value},
    {{"list_sum", {ARG_LONG | ARG_LIST}, .result = TYPE_LONG}, .run = list_sum},
    {{"list_sum", {ARG_DOUBLE | ARG_LIST}, .result = TYPE_DOUBLE}, .run = list_sum},
    {{"list_min", {ARG_COMMON | ARG_LIST}, .common_result = true}, .run = list_min},
    {{"list_max", {ARG_COMMON | ARG_LIST}, .common_result = true}, .run = list_max},
    {{"list_as_text", {ARG_STRING | ARG_LIST}, .result = TYPE_STRING}, .run = list_as_text},
    {{"list_as_plain_text", {ARG_STRING | ARG_LIST}, .result = TYPE_STRING}, .run = list_as_plain_text},
    {{0}},
};
