/* map.h: loops that turn a function of one value into a kernel. They are always inlined, so no call is
 * made for a row. Null rows are computed too, which is why the function must be total. */
#pragma once

#include "common/expr/function.h"

#define KERNEL(name) static Status name(const Call *call, Vector *out, Error *error G_GNUC_UNUSED)

static ALWAYS_INLINE Status map_double(const Call *call, Vector *out, double (*function)(double)) {
    const double *restrict x = call->args[0].doubles;
    double *restrict results = out->doubles;
    for (size_t i = 0, count = call->count; i < count; i++)
        results[i] = function(x[i]);
    return STATUS_OK;
}

static ALWAYS_INLINE Status map_doubles(const Call *call, Vector *out, double (*function)(double, double)) {
    const double *x = call->args[0].doubles, *y = call->args[1].doubles;
    double *restrict results = out->doubles;
    for (size_t i = 0, count = call->count; i < count; i++)
        results[i] = function(x[i], y[i]);
    return STATUS_OK;
}

static ALWAYS_INLINE Status map_long(const Call *call, Vector *out, int64_t (*function)(int64_t)) {
    const int64_t *restrict x = call->args[0].longs;
    int64_t *restrict results = out->longs;
    for (size_t i = 0, count = call->count; i < count; i++)
        results[i] = function(x[i]);
    return STATUS_OK;
}

static ALWAYS_INLINE Status map_longs(const Call *call, Vector *out, int64_t (*function)(int64_t, int64_t)) {
    const int64_t *x = call->args[0].longs, *y = call->args[1].longs;
    int64_t *restrict results = out->longs;
    for (size_t i = 0, count = call->count; i < count; i++)
        results[i] = function(x[i], y[i]);
    return STATUS_OK;
}

/* A predicate of the first argument, a string, and of what `prepare` made. */
static ALWAYS_INLINE Status map_text_test(const Call *call, Vector *out,
                                          bool (*test)(const void *prepared, Text text)) {
    for (size_t i = 0; i < call->count; i++)
        out->longs[i] = test(call->prepared, call->args[0].texts[i]);
    return STATUS_OK;
}

static inline bool row_is_null(const Vector *vector, size_t row) {
    return vector->nulls && vector->nulls[row];
}
