#include "common/encoding/integer/survey.h"

#include "common/base/status.h"

static KeyRange bounds(const int64_t *values, size_t count) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        min = MIN(min, values[i]);
        max = MAX(max, values[i]);
    }
    return (KeyRange){min, max};
}

static Survey survey(const int64_t *values, size_t count) {
    int64_t min = values[0], max = min, min_delta = INT64_MAX, max_delta = INT64_MIN;
    size_t run_count = 1;
    for (size_t i = 1; i < count; i++) {
        int64_t value = values[i], delta = (int64_t)((uint64_t)value - (uint64_t)values[i - 1]);
        min = MIN(min, value);
        max = MAX(max, value);
        min_delta = MIN(min_delta, delta);
        max_delta = MAX(max_delta, delta);
        run_count += delta != 0;
    }
    return (Survey){{min, max}, {min_delta, max_delta}, run_count};
}

static IdSurvey survey_ids(const uint32_t *ids, size_t count) {
    uint32_t zero_count = 0, below_min = UINT32_MAX, max = 0;
    for (size_t i = 0; i < count; i++) {
        zero_count += ids[i] == 0;
        below_min = MIN(below_min, ids[i] - 1);
        max = MAX(max, ids[i]);
    }
    return (IdSurvey){zero_count, {below_min + 1, max}};
}

static void widen(const uint32_t *restrict ids, size_t count, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = ids[i];
}

static size_t count_equal(const int64_t *values, size_t count, int64_t value) {
    size_t equal = 0;
    for (size_t i = 0; i < count; i++)
        equal += values[i] == value;
    return equal;
}

typedef struct {
    uint8_t *at;
    uint64_t pending;
    unsigned pending_bits; /* under 8 */
} BitWriter;

static ALWAYS_INLINE void write_bits(BitWriter *writer, uint64_t bits, unsigned width) {
    writer->pending |= bits << writer->pending_bits;
    store_u64(writer->at, writer->pending);
    unsigned filled = writer->pending_bits + width, whole = filled & ~7u;
    writer->at += whole / 8;
    writer->pending = writer->pending >> whole / 2 >> whole / 2; /* `whole` may be 64 */
    writer->pending_bits = filled % 8;
}

/* Joins `together` codes before each write, which shortens the chain from one write to the next. */
static ALWAYS_INLINE void pack_joined(Frame frame, const int64_t *values, size_t count, size_t together,
                                      uint8_t *codes) {
    Divider divider = divider_of(frame.step);
    BitWriter writer = {codes, 0, 0};
    size_t i = 0;
    for (; i + 64 <= count; i += 64) {
        uint64_t joined[64];
        for (size_t j = 0; j < 64; j++)
            joined[j] = frame_code(frame, divider, values[i + j]);
        for (size_t size = 1; size < together; size *= 2)
            for (size_t j = 0; j < 32 / size; j++)
                joined[j] = joined[2 * j] | joined[2 * j + 1] << size * frame.width;
        for (size_t j = 0; j < 64 / together; j++)
            write_bits(&writer, joined[j], (unsigned)together * frame.width);
    }
    for (; i < count; i++)
        write_bits(&writer, frame_code(frame, divider, values[i]), frame.width);
}

static void pack(Frame frame, const int64_t *values, size_t count, uint8_t *codes) {
    if (frame.width == 64)
        memcpy(codes, values, count * sizeof *values);
    else if (8 * frame.width <= WIDEST_SHIFTED)
        pack_joined(frame, values, count, 8, codes);
    else if (4 * frame.width <= WIDEST_SHIFTED)
        pack_joined(frame, values, count, 4, codes);
    else if (2 * frame.width <= WIDEST_SHIFTED)
        pack_joined(frame, values, count, 2, codes);
    else
        pack_joined(frame, values, count, 1, codes);
}

const SurveyKernels PER_ISA(survey_kernels) = {bounds, survey, survey_ids, widen, count_equal, pack};
