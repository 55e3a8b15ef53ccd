/* survey.h: the writer's loops over a block's integers: those that measure them, and the one that packs. */
#pragma once

#include "common/encoding/integer/packed.h"

typedef struct {
    KeyRange bounds;
    KeyRange deltas; /* between neighbours, wrapping; min > max for a single value */
    size_t run_count;
} Survey;

typedef struct {
    size_t zero_count;
    KeyRange others; /* means nothing if all are zero */
} IdSurvey;

/* Packing may write this far past its last code. */
enum { PACK_SLACK_BYTES = 64 };

typedef struct {
    KeyRange (*bounds)(const int64_t *values, size_t count);
    Survey (*survey)(const int64_t *values, size_t count); /* of at least one */
    IdSurvey (*survey_ids)(const uint32_t *ids, size_t count);
    void (*widen)(const uint32_t *ids, size_t count, int64_t *out);
    size_t (*count_equal)(const int64_t *values, size_t count, int64_t value);
    void (*pack)(Frame frame, const int64_t *values, size_t count, uint8_t *codes);
} SurveyKernels;

ISA_DECLARE(SurveyKernels, survey_kernels);

static inline KeyRange integers_bounds(const int64_t *values, size_t count) {
    return ISA_PICK(survey_kernels)->bounds(values, count);
}
