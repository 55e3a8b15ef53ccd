/* cast.isa.c: conversions between types. A string that is not a number becomes null. */
#include "common/base/text/number.h"
#include "common/expr/map.h"

KERNEL(to_long) {
    const Vector *x = &call->args[0];
    if (x->type == TYPE_LONG)
        *out = *x;
    for (size_t i = 0; type_is_real(x->type) && i < call->count; i++)
        out->longs[i] = long_of_double(x->doubles[i]);
    for (size_t i = 0; type_is_text(x->type) && i < call->count; i++)
        if (!long_of_text(x->texts[i], &out->longs[i]))
            call_nulls(call, out)[i] = 1;
    return STATUS_OK;
}

static void widen(const int64_t *restrict longs, size_t count, double *restrict doubles) {
    for (size_t i = 0; i < count; i++)
        doubles[i] = (double)longs[i];
}

KERNEL(to_double) {
    const Vector *x = &call->args[0];
    if (type_is_real(x->type))
        out->doubles = x->doubles;
    if (x->type == TYPE_LONG)
        widen(x->longs, call->count, out->doubles);
    for (size_t i = 0; type_is_text(x->type) && i < call->count; i++)
        if (!double_of_text(x->texts[i], &out->doubles[i]))
            call_nulls(call, out)[i] = 1;
    return STATUS_OK;
}

static double rounded_to_float(double value) { return (float)value; }
KERNEL(to_float) { return map_double(call, out, rounded_to_float); }

KERNEL(to_string) {
    const Vector *x = &call->args[0];
    if (type_is_text(x->type)) {
        out->texts = x->texts;
        return STATUS_OK;
    }
    char *next = arena_alloc(call->arena, call->count * NUMBER_TEXT_BYTES);
    for (size_t i = 0; i < call->count; i++) {
        size_t size = x->type == TYPE_LONG    ? long_format(x->longs[i], next)
                      : x->type == TYPE_FLOAT ? float_format((float)x->doubles[i], next)
                                              : double_format(x->doubles[i], next);
        out->texts[i] = (Text){next, size};
        next += size;
    }
    return STATUS_OK;
}

/* Druid's rule: a positive number, or "true" in any case. */
KERNEL(to_boolean) {
    const Vector *x = &call->args[0];
    for (size_t i = 0; x->type == TYPE_LONG && i < call->count; i++)
        out->longs[i] = x->longs[i] > 0;
    for (size_t i = 0; type_is_real(x->type) && i < call->count; i++)
        out->longs[i] = x->doubles[i] > 0;
    for (size_t i = 0; type_is_text(x->type) && i < call->count; i++)
        out->longs[i] = x->texts[i].size == 4 && g_ascii_strncasecmp(x->texts[i].data, "true", 4) == 0;
    return STATUS_OK;
}

static Status take_whole_parts(const Call *call, bool wants_rest, Vector *out) {
    for (size_t i = 0; i < call->count; i++) {
        WholePart part;
        if (!whole_part_of_text(call->args[0].texts[i], &part))
            call_nulls(call, out)[i] = 1;
        out->longs[i] = wants_rest ? part.rest_sign : part.whole;
    }
    return STATUS_OK;
}

KERNEL(whole_part) { return take_whole_parts(call, false, out); }
KERNEL(rest_sign) { return take_whole_parts(call, true, out); }

const ScalarFunction PER_ISA(cast_functions)[] = {
    {{"to_long", {ARG_ANY}, .result = TYPE_LONG}, .run = to_long},
    {{"to_double", {ARG_LONG}, .result = TYPE_DOUBLE}, .run = to_double, .monotone = true},
    {{"to_double", {ARG_ANY}, .result = TYPE_DOUBLE}, .run = to_double},
    {{"to_float", {ARG_DOUBLE}, .result = TYPE_FLOAT}, .run = to_float},
    {{"to_string", {ARG_ANY}, .result = TYPE_STRING}, .run = to_string},
    {{"to_boolean", {ARG_ANY}}, .run = to_boolean, .predicate = true},
    {{"whole_part", {ARG_STRING}, .result = TYPE_LONG}, .run = whole_part},
    {{"rest_sign", {ARG_STRING}, .result = TYPE_LONG}, .run = rest_sign},
    {{0}},
};
