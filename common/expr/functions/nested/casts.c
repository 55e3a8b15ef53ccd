/* casts.c: the conversions that expr/nested.h draws. */
#include "common/base/text/number.h"
#include "common/expr/map.h"
#include "common/vector/list.h"
#include "common/vector/nested/convert.h"

KERNEL(cast) {
    *out = nested_cast(&call->args[0], call->count, out->type, call->arena);
    return STATUS_OK;
}

/* Rows can share one large array, so the batch's size does not bound its elements. */
KERNEL(elements) {
    const Text *arrays = call->args[0].texts;
    size_t size_bytes = 0, count = 0;
    for (size_t row = 0; row < call->count; row++)
        size_bytes += arrays[row].size;
    for (size_t row = 0; size_bytes > EXPLODED_ROW_LIMIT && row < call->count; row++)
        if ((count += document_count(document_elements(arrays[row]))) > EXPLODED_ROW_LIMIT)
            return error_set(error, STATUS_LIMIT,
                             "arrays have more than the limit of %d elements in one batch",
                             EXPLODED_ROW_LIMIT);
    *out = nested_elements(&call->args[0], call->count, out->type, call->arena);
    return STATUS_OK;
}

KERNEL(list_to_array) {
    *out = nested_of_lists(&call->args[0], call->count, call->arena);
    return STATUS_OK;
}

static bool has_wide_long(const Vector *values, size_t row) {
    return values->type == TYPE_LONG ? !long_fits_double(values->longs[row])
                                     : document_contents(values->texts[row]) & HAS_WIDE_LONG;
}

/* Takes a value, its column's name and a hint, and gives the value as it is. */
KERNEL(fit_for_double) {
    *out = call->args[0];
    for (size_t row = 0; row < call->count; row++) {
        if (row_is_null(out, row) || !has_wide_long(out, row))
            continue;
        Text column = call->args[1].texts[row], hint = call->args[2].texts[row];
        error_format(
            error, STATUS_INVALID,
            "the column \"%.*s\" mixes longs and doubles, and has a long beyond 2^53, which a double "
            "would round",
            TEXT_SHOWN(column));
        return error_hint(error, "%.*s", (int)hint.size, hint.data);
    }
    return STATUS_OK;
}

#define CAST(name, from, type)                                                                               \
    { {name, {from}, .result = type}, .run = cast }
#define ELEMENTS(name, type)                                                                                 \
    { {name, {ARG_JSON}, .result = type}, .run = elements, .returns_list = true }

const ScalarFunction nested_cast_functions[] = {
    CAST("json_to_long", ARG_JSON, TYPE_LONG),
    CAST("json_to_float", ARG_JSON, TYPE_FLOAT),
    CAST("json_to_double", ARG_JSON, TYPE_DOUBLE),
    CAST("json_to_string", ARG_JSON, TYPE_STRING),
    CAST("to_long_array", ARG_ANY, TYPE_LONG_ARRAY),
    CAST("to_double_array", ARG_ANY, TYPE_DOUBLE_ARRAY),
    CAST("to_string_array", ARG_ANY, TYPE_STRING_ARRAY),
    CAST("to_json_array", ARG_ANY, TYPE_JSON_ARRAY),
    CAST("to_json", ARG_ANY, TYPE_JSON),
    {{"fit_for_double", {ARG_COMMON, ARG_STRING, ARG_STRING}, .common_result = true}, .run = fit_for_double},
    ELEMENTS("long_elements", TYPE_LONG),
    ELEMENTS("double_elements", TYPE_DOUBLE),
    ELEMENTS("string_elements", TYPE_STRING),
    ELEMENTS("json_elements", TYPE_JSON),
    {{"list_to_array", {ARG_NESTED | ARG_LIST}, .result = TYPE_JSON_ARRAY}, .run = list_to_array},
    {{"list_to_array", {ARG_LONG | ARG_LIST}, .result = TYPE_LONG_ARRAY}, .run = list_to_array},
    {{"list_to_array", {ARG_DOUBLE | ARG_LIST}, .result = TYPE_DOUBLE_ARRAY}, .run = list_to_array},
    {{"list_to_array", {ARG_STRING | ARG_LIST}, .result = TYPE_STRING_ARRAY}, .run = list_to_array},
    {{0}},
};
