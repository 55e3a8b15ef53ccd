#include "common/encoding/text/group.h"

#ifdef __AVX512VBMI2__
#include <immintrin.h>
enum { SLICE_BYTES = 64 };
#elif defined(__AVX2__)
enum { SLICE_BYTES = 32 };
#else
enum { SLICE_BYTES = 16 };
#endif

enum { LONGEST_SLICED = 256 };

typedef uint8_t Slice __attribute__((vector_size(SLICE_BYTES)));

static void measure(const StringTable *table, size_t index, size_t count, Group *out) {
    /* Whole vectors are quicker than the exact count. */
    size_t first = index << table->group_bits, rounded = (count + 15) / 16 * 16;
    packed_unpack(&table->sizes, first, rounded, integers_narrow(out->sizes));
    packed_unpack(&table->shared, first, rounded, integers_narrow(out->shared));
    uint32_t total = 0, shared = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        total += out->sizes[i];
        shared += out->shared[i];
        longest = MAX(longest, out->sizes[i]);
    }
    out->count = count;
    out->total_bytes = total;
    out->unshared_bytes = total - shared;
    out->longest = longest;
}

/* The first `kept` bytes of `old`, and the rest from memory. */
static inline Slice blend(Slice old, size_t kept, const uint8_t *from) {
#ifdef __AVX512VBMI2__
    return (Slice)_mm512_mask_blend_epi8(_bzhi_u64(UINT64_MAX, (unsigned)kept), _mm512_loadu_si512(from),
                                         (__m512i)old);
#else
    static const uint64_t ramp[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    Slice keep, fresh;
    memcpy(&keep, (const uint8_t *)ramp + 32 - kept, sizeof keep);
    memcpy(&fresh, from, sizeof fresh);
    return (old & keep) | (fresh & ~keep);
#endif
}

/* Copying a prefix from the string just written would stall on the store, so one slice of the current string
 * stays in a register. The slices go from last to first, and each pass repairs what the one before spilt. */
static void rebuild_sliced(const Group *group, const uint8_t *unshared, char *out) {
    for (size_t slices = (group->longest + SLICE_BYTES - 1) / SLICE_BYTES; slices--;) {
        const uint8_t *from = unshared;
        char *to = out;
        Slice current = {0};
        for (size_t i = 0, count = group->count; i < count; i++) {
            size_t size = group->sizes[i], shared = group->shared[i];
            size_t offset = slices * SLICE_BYTES & -(size_t)(size > slices * SLICE_BYTES);
            current = blend(current, MIN(shared - MIN(shared, offset), SLICE_BYTES), from - shared + offset);
            memcpy(to + offset, &current, sizeof current);
            from += size - shared;
            to += size;
        }
    }
}

static void rebuild(const Group *group, const uint8_t *unshared, char *out) {
    if (group->longest <= LONGEST_SLICED) {
        rebuild_sliced(group, unshared, out);
        return;
    }
    const char *previous = out;
    for (size_t i = 0; i < group->count; i++) {
        size_t size = group->sizes[i], shared = group->shared[i];
        memmove(out, previous, shared);
        memcpy(out + shared, unshared, size - shared);
        unshared += size - shared;
        previous = out;
        out += size;
    }
}

const GroupKernels PER_ISA(group_kernels) = {measure, rebuild};
