/* isa.h: one source, compiled for several instruction sets.
 *
 * A file named *.isa.c is built once for each set below. It exports one table of kernels:
 *
 *     ISA_DECLARE(MaskKernels, mask_kernels);                  in the header
 *     const MaskKernels PER_ISA(mask_kernels) = {...};         in the *.isa.c file
 *     ISA_PICK(mask_kernels)->count(words, word_count);        in a caller
 *
 * Inside the file, __AVX2__ and __AVX512VBMI2__ tell which build it is. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ISA_BASELINE, /* whatever the compiler targets by default */
    ISA_AVX2,     /* x86-64-v3 */
    ISA_AVX512,   /* x86-64-v4 with VBMI, VBMI2 and VPOPCNTDQ: Ice Lake, Zen 4 and later */
    ISA_COUNT,
} Isa;

/* The best that the processor has, from start-up on. Lower it only before other threads start. */
extern Isa isa_current;

Isa isa_best(void);
const char *isa_name(Isa isa);

#define PER_ISA(table) G_PASTE(table##_, ISA_NAME)

#ifdef __x86_64__
#define ISA_DECLARE(Type, table) extern const Type table##_baseline, table##_avx2, table##_avx512
#define ISA_PICK(table)                                                                                      \
    (isa_current == ISA_AVX512 ? &table##_avx512                                                             \
     : isa_current == ISA_AVX2 ? &table##_avx2                                                               \
                               : &table##_baseline)
#else
#define ISA_DECLARE(Type, table) extern const Type table##_baseline
#define ISA_PICK(table) (&table##_baseline)
#endif
