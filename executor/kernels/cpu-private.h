// The instruction sets that hand-written kernels use. Each has a portable counterpart, which
// GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F selects on any machine.
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#include <sys/platform/x86.h>

// A function that is called only if hlo_cpu_has_avx512, and meets bf16 only if the CPU has that.
#define HLO_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512bf16")))
#define HLO_AVX512_INLINE HLO_AVX512 __attribute__((always_inline)) static inline
#define HLO_CPU_HAS(feature) CPU_FEATURE_ACTIVE(feature)
#else
#define HLO_CPU_HAS(feature) false
#endif

static inline bool hlo_cpu_has_avx512(void) {
    return HLO_CPU_HAS(AVX512F) && HLO_CPU_HAS(AVX512VL);
}

static inline bool hlo_cpu_has_avx512_bf16(void) {
    return hlo_cpu_has_avx512() && HLO_CPU_HAS(AVX512_BF16);
}
