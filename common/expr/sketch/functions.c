/* functions.c: the scalar functions that make, combine and read sketches. A null counts as an empty sketch.
 */
#include <inttypes.h>
#include <math.h>

#include "common/base/text/number.h"
#include "common/expr/map.h"
#include "common/expr/sketch/calls.h"

KERNEL(hash_longs) { return map_long(call, out, sketch_hash_long); }

KERNEL(hash_others) {
    const Vector *values = &call->args[0];
    for (size_t i = 0; i < call->count; i++)
        out->longs[i] = type_is_text(values->type) ? sketch_hash_text(values->texts[i])
                                                   : sketch_hash_double(values->doubles[i]);
    return STATUS_OK;
}

static Status sketch_at(const Call *call, size_t arg, size_t row, Sketch *out, Error *error) {
    return sketch_parse(row_is_null(&call->args[arg], row) ? (Text){0} : call->args[arg].texts[row], out,
                        error);
}

static Status prepare_form(const Expr *call, Arena *arena, const void **out, Error *error G_GNUC_UNUSED) {
    SketchForm form = sketch_form_at(call->args + 1);
    if (call->args[0]->type != TYPE_BYTES) /* the kind follows from the items' type */
        form.kind = call->args[0]->type != TYPE_LONG ? SKETCH_QUANTILES
                    : form.kind == SKETCH_THETA      ? SKETCH_THETA
                                                     : SKETCH_HLL;
    *out = arena_copy(arena, &form, sizeof form);
    return STATUS_OK;
}

/* `make` gets an empty sketch, and an arena that lasts for the row. */
static ALWAYS_INLINE Status map_making(const Call *call, Vector *out,
                                       Status (*make)(const Call *call, size_t row, Arena *arena, Sketch *out,
                                                      Error *error),
                                       Error *error) {
    g_auto(Arena) scratch = {.budget = call->arena->budget};
    for (size_t row = 0; row < call->count; row++) {
        Sketch sketch = {0};
        if (arena_size_bytes(&scratch) > 1 << 15)
            arena_reset(&scratch);
        if (!row_is_null(out, row))
            TRY(make(call, row, &scratch, &sketch, error));
        out->texts[row] = arena_text(call->arena, sketch_serialize(&sketch, &scratch));
        if (!sketch.kind)
            call_nulls(call, out)[row] = 1;
    }
    return STATUS_OK;
}

#define MAKING_KERNEL(name)                                                                                  \
    static Status name##_row(const Call *call, size_t row, Arena *arena, Sketch *out, Error *error);         \
    KERNEL(name) { return map_making(call, out, name##_row, error); }                                        \
    static Status name##_row(const Call *call, size_t row, Arena *arena, Sketch *out,                        \
                             Error *error G_GNUC_UNUSED)

static bool item_at(const Vector *items, size_t at, int64_t *out) {
    *out = type_is_real(items->type) ? double_to_key(items->doubles[at] + 0.0) : items->longs[at];
    return !row_is_null(items, at) && !(type_is_real(items->type) && isnan(items->doubles[at]));
}

MAKING_KERNEL(sketch_of_lists) {
    const Vector *lists = &call->args[0], *items = lists->elements;
    for (uint32_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++) {
        int64_t item;
        if (!item_at(items, i, &item))
            continue;
        *out = out->kind ? *out : sketch_new(*(const SketchForm *)call->prepared);
        sketch_add(out, &item, 1, arena);
    }
    return STATUS_OK;
}

/* Null for a row without items. */
KERNEL(sketch_of) {
    const Vector *lists = &call->args[0];
    for (size_t row = 0; row < call->count; row++)
        if (lists->offsets[row + 1] - lists->offsets[row] > 1)
            return sketch_of_lists(call, out, error);
    const Sketch empty = sketch_new(*(const SketchForm *)call->prepared);
    uint8_t *nulls = call_nulls(call, out);
    for (size_t row = 0; row < call->count; row++) {
        int64_t item;
        bool has_item = !nulls[row] && lists->offsets[row + 1] > lists->offsets[row] &&
                        item_at(lists->elements, lists->offsets[row], &item);
        nulls[row] = !has_item;
        out->texts[row] = has_item ? sketch_serialize_item(&empty, item, call->arena) : (Text){0};
    }
    return STATUS_OK;
}

KERNEL(sketch_as) {
    const SketchForm *form = call->prepared;
    for (size_t row = 0; row < call->count; row++) {
        Sketch given, sized = sketch_new(*form);
        TRY(sketch_at(call, 0, row, &given, error));
        TRY(sketch_require(&given, form->kind ? form->kind : given.kind, error));
        out->texts[row] = call->args[0].texts[row];
        if (given.kind && (!form->size_bits || given.size_bits == sized.size_bits))
            continue;
        TRY(sketch_merge(&sized, &given, call->arena, error));
        out->texts[row] = sketch_serialize(&sized, call->arena);
    }
    return STATUS_OK;
}

MAKING_KERNEL(sketch_union) {
    for (size_t arg = 0; arg < call->arg_count; arg++) {
        Sketch other;
        TRY(sketch_at(call, arg, row, &other, error));
        TRY(sketch_merge(out, &other, arena, error));
    }
    return STATUS_OK;
}

static Status keep(const Call *call, size_t row, bool in_others, Arena *arena, Sketch *out, Error *error) {
    for (size_t arg = 0; arg < call->arg_count; arg++) {
        Sketch other;
        TRY(sketch_at(call, arg, row, &other, error));
        TRY(sketch_require(&other, SKETCH_THETA, error));
        other = other.kind ? other : sketch_new((SketchForm){SKETCH_THETA});
        if (arg == 0)
            *out = other;
        else
            theta_keep(out, &other, in_others, arena);
    }
    return STATUS_OK;
}

MAKING_KERNEL(sketch_intersection) { return keep(call, row, true, arena, out, error); }
MAKING_KERNEL(sketch_difference) { return keep(call, row, false, arena, out, error); }

/* It is built anew, which puts in order whatever a forged one has out of order. */
MAKING_KERNEL(sketch_decode) {
    Text text = call->args[0].texts[row];
    gsize size = 0;
    char *bytes = arena_string(arena, text);
    if (text.size > 1)
        g_base64_decode_inplace(bytes, &size);
    Sketch given;
    TRY(sketch_parse(size ? (Text){bytes, size} : text, &given, error));
    return sketch_merge(out, &given, arena, error);
}

KERNEL(sketch_encode) {
    for (size_t row = 0; row < call->count; row++)
        out->texts[row] = text_base64(call->args[0].texts[row], call->arena);
    return STATUS_OK;
}

KERNEL(to_bytes) {
    for (size_t row = 0; row < call->count; row++) {
        out->texts[row] = (Text){0};
        if (!row_is_null(out, row))
            return error_set(error, STATUS_INVALID, "a value of type %s cannot be used as a sketch",
                             type_name(call->args[0].type));
    }
    return STATUS_OK;
}

KERNEL(estimate) {
    for (size_t row = 0; row < call->count; row++) {
        Sketch sketch;
        TRY(sketch_at(call, 0, row, &sketch, error));
        TRY(sketch_require(&sketch, sketch.kind == SKETCH_THETA ? SKETCH_THETA : SKETCH_HLL, error));
        out->doubles[row] =
            distinct_estimate(&sketch, call->arg_count > 1 ? CLAMP(call->args[1].doubles[row], -3, 3) : 0);
    }
    return STATUS_OK;
}

KERNEL(count) {
    for (size_t row = 0; row < call->count; row++) {
        Sketch sketch;
        TRY(sketch_at(call, 0, row, &sketch, error));
        out->longs[row] = sketch_count(&sketch);
    }
    return STATUS_OK;
}

static ALWAYS_INLINE Status map_quantiles(const Call *call, Vector *out,
                                          double (*read)(const Sketch *sketch, double argument),
                                          Error *error) {
    out->nulls = call->args[1].nulls;
    for (size_t row = 0; row < call->count; row++) {
        Sketch sketch;
        TRY(sketch_at(call, 0, row, &sketch, error));
        TRY(sketch_require(&sketch, SKETCH_QUANTILES, error));
        double argument = call->args[1].doubles[row];
        out->doubles[row] = sketch.value_count && !isnan(argument) ? read(&sketch, argument) : NAN;
    }
    return STATUS_OK;
}

static double count_below(const Sketch *sketch, double value) {
    return (double)quantiles_count_below(sketch, value);
}

KERNEL(quantile) {
    for (size_t row = 0; row < call->count; row++)
        if (!row_is_null(&call->args[1], row) &&
            !(call->args[1].doubles[row] >= 0 && call->args[1].doubles[row] <= 1))
            return error_set(error, STATUS_INVALID, "a quantile's fraction must be from 0 to 1, not %g",
                             call->args[1].doubles[row]);
    return map_quantiles(call, out, quantiles_find, error);
}

KERNEL(values_below) { return map_quantiles(call, out, count_below, error); }

KERNEL(summary) {
    for (size_t row = 0; row < call->count; row++) {
        Sketch sketch;
        TRY(sketch_at(call, 0, row, &sketch, error));
        out->texts[row] = text_of(
            !sketch.kind ? "an empty sketch"
            : sketch.kind == SKETCH_QUANTILES
                ? arena_printf(call->arena,
                               "a quantiles sketch with k = %d of %" PRIu64 " values from %g to %g",
                               1 << sketch.size_bits, sketch.value_count, quantiles_find(&sketch, 0),
                               quantiles_find(&sketch, 1))
                : arena_printf(call->arena,
                               "%s of size %d with an estimate of %.1f, from %.1f to %.1f at 95%% confidence",
                               sketch_kinds[sketch.kind].name, 1 << sketch.size_bits,
                               distinct_estimate(&sketch, 0), distinct_estimate(&sketch, -2),
                               distinct_estimate(&sketch, 2)));
    }
    return STATUS_OK;
}

#define FORM ARG_LONG | ARG_LITERAL, ARG_LONG | ARG_LITERAL
#define COMBINATION(name)                                                                                    \
    {#name, {ARG_BYTES}, .repeated = 1, .result = TYPE_BYTES}, .run = (name), .sees_nulls = true

const ScalarFunction sketch_functions[] = {
    {{"sketch_hash", {ARG_LONG}}, .run = hash_longs},
    {{"sketch_hash", {ARG_ANY}}, .run = hash_others},
    {{"sketch_of", {ARG_LONG | ARG_LIST, FORM}, .result = TYPE_BYTES},
     .run = sketch_of,
     .prepare = prepare_form},
    {{"sketch_of", {ARG_DOUBLE | ARG_LIST, FORM}, .result = TYPE_BYTES},
     .run = sketch_of,
     .prepare = prepare_form},
    {{"sketch_as", {ARG_BYTES, FORM}, .result = TYPE_BYTES},
     .run = sketch_as,
     .prepare = prepare_form,
     .sees_nulls = true},
    {COMBINATION(sketch_union)},
    {COMBINATION(sketch_intersection)},
    {COMBINATION(sketch_difference)},
    {{"sketch_decode", {ARG_STRING}, .result = TYPE_BYTES}, .run = sketch_decode},
    {{"sketch_encode", {ARG_BYTES}, .result = TYPE_STRING}, .run = sketch_encode},
    {{"to_bytes", {ARG_ANY}, .result = TYPE_BYTES}, .run = to_bytes},
    /* With a second argument, moved by so many standard errors. */
    {{"sketch_estimate", {ARG_BYTES, ARG_DOUBLE}, .optional = 1, .result = TYPE_DOUBLE},
     .run = estimate,
     .sees_nulls = true},
    {{"sketch_count", {ARG_BYTES}}, .run = count, .sees_nulls = true},
    /* The same two as the values that an aggregator's sketch shows as, through which others still see it. */
    {{"sketch_as_double", {ARG_BYTES}, .result = TYPE_DOUBLE}, .run = estimate, .sees_nulls = true},
    {{"sketch_as_long", {ARG_BYTES}}, .run = count, .sees_nulls = true},
    {{"sketch_quantile", {ARG_BYTES, ARG_DOUBLE}, .result = TYPE_DOUBLE},
     .run = quantile,
     .sees_nulls = true},
    {{"sketch_values_below", {ARG_BYTES, ARG_DOUBLE}, .result = TYPE_DOUBLE},
     .run = values_below,
     .sees_nulls = true},
    {{"sketch_summary", {ARG_BYTES}, .result = TYPE_STRING}, .run = summary, .sees_nulls = true},
    {{0}},
};
