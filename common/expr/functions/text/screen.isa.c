#include "common/expr/functions/text/screen.h"

#ifdef __AVX512VBMI2__
#include <immintrin.h>

/* Looks at 64 places at once for the part's first, middle and last byte. Masked loads stay within the text.
 */
static inline bool has_outline(Text text, Text part) {
    const size_t offsets[] = {0, part.size / 2, part.size - 1};
    uint64_t found = 0;
    for (size_t at = 0; at + part.size <= text.size && !found; at += 64) {
        uint64_t places = _bzhi_u64(UINT64_MAX, (unsigned)MIN(text.size - part.size + 1 - at, 64)),
                 hits = places;
        for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
            hits &= _mm512_cmpeq_epi8_mask(_mm512_maskz_loadu_epi8(places, text.data + at + offsets[i]),
                                           _mm512_set1_epi8(part.data[offsets[i]]));
        found |= hits;
    }
    return found;
}
#else
static inline bool has_outline(Text text, Text part) { return text.size >= part.size; }
#endif

static void may_contain(const Text *texts, size_t count, Text part, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = has_outline(texts[i], part);
}

const ScreenKernels PER_ISA(screen_kernels) = {may_contain};
