#include "common/vector/isa.h"

Isa isa_current;

__attribute__((constructor)) static void pick_isa(void) { isa_current = isa_best(); }

Isa isa_best(void) {
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
    __builtin_cpu_init();
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("fma")))
        return ISA_BASELINE;
    bool avx512 = HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") &&
                  HAS("avx512vl") && HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vpopcntdq");
    return avx512 ? ISA_AVX512 : ISA_AVX2;
#else
    return ISA_BASELINE;
#endif
}

const char *isa_name(Isa isa) {
    static const char *const names[ISA_COUNT] = {"baseline", "avx2", "avx512"};
    return names[isa];
}
