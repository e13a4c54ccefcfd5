// The instruction sets that hand-written kernels use. Each kernel has a portable counterpart.
// GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX2 hides either set on any machine.
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#include <sys/platform/x86.h>

// These mark functions that may be called only where the processor has the set.
#define HLO_AVX2 __attribute__((target("avx2,fma,f16c")))
#define HLO_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512bf16")))
#define HLO_CPU_HAS(feature) CPU_FEATURE_ACTIVE(feature)
#else
#define HLO_CPU_HAS(feature) false
#endif

#ifdef __clang__
#define HLO_CLANG_HAS(feature) __has_feature(feature)
#else
#define HLO_CLANG_HAS(feature) 0
#endif

// A specialized function is compiled anew for each caller's constant arguments, and its unrolled
// loops then run over registers. With sanitizers that would take minutes, and gain nothing.
#if defined(__SANITIZE_ADDRESS__) || HLO_CLANG_HAS(address_sanitizer)
#define HLO_SPECIALIZED static inline
#define HLO_UNROLL(i, count) for (int i = 0; i < (count); i++)
#else
#define HLO_SPECIALIZED __attribute__((always_inline)) static inline
#define HLO_UNROLL(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)
#endif

static inline bool hlo_cpu_has_avx2(void) {
    return HLO_CPU_HAS(AVX2) && HLO_CPU_HAS(FMA) && HLO_CPU_HAS(F16C);
}

// Whatever has BW has DQ and VL. To ask glibc about VL is to shift an int into its sign.
static inline bool hlo_cpu_has_avx512(void) {
    return HLO_CPU_HAS(AVX512F) && HLO_CPU_HAS(AVX512BW);
}

// HLO_AVX512 code asks this before it multiplies bf16. Processors with AMX have the instruction,
// but leave the speed to their matrix unit.
static inline bool hlo_cpu_has_avx512_bf16(void) {
    return hlo_cpu_has_avx512() && HLO_CPU_HAS(AVX512_BF16) && !HLO_CPU_HAS(AMX_BF16);
}
