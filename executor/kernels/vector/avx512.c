// The vector unit for AVX-512. words-private.h says what is defined here.
#include "executor/kernels/vector/unit-private.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET HLO_AVX512
#define INLINE TARGET HLO_SPECIALIZED

enum { VECTOR_BYTES = 64, PANEL_VECTORS = 4, MOST_ROWS = 512, MULTIPLIES_BF16 = true };

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef __m256i Halves;

INLINE Vector load_lanes(unsigned lanes, const void *from) {
    return _mm512_maskz_loadu_ps((__mmask16)lanes, from);
}

INLINE void store_lanes(unsigned lanes, void *to, Vector vector) {
    _mm512_mask_storeu_ps(to, (__mmask16)lanes, vector);
}

INLINE Halves load_halves(unsigned lanes, const void *from) {
    return _mm256_maskz_loadu_epi16((__mmask16)lanes, from);
}

INLINE void store_halves(unsigned lanes, void *to, Halves halves) {
    _mm256_mask_storeu_epi16(to, (__mmask16)lanes, halves);
}

INLINE Vector extend_halves(Halves halves) {
    return (Vector)_mm512_cvtepu16_epi32(halves);
}

INLINE Halves truncate_lanes(Vector vector) {
    return _mm512_cvtepi32_epi16((__m512i)vector);
}

INLINE Vector widen_f16(Halves halves) {
    return _mm512_cvtph_ps(halves);
}

INLINE Halves round_to_f16(Vector vector) {
    return _mm512_maskz_cvtps_ph(UINT16_MAX, vector, _MM_FROUND_TO_NEAREST_INT);
}

INLINE Vector repeat_word(HloType word_type, const void *from) {
    return word_type == HLO_F64 ? (Vector)_mm512_broadcastq_epi64(_mm_loadu_si64(from))
                                : (Vector)_mm512_broadcastd_epi32(_mm_loadu_si32(from));
}

INLINE Vector add_products(HloType word_type, Vector sums, Vector a, Vector b) {
    switch (word_type) {
    case HLO_BF16: return _mm512_dpbf16_ps(sums, (__m512bh)a, (__m512bh)b);
    case HLO_S16:
        return (Vector)_mm512_add_epi32((__m512i)sums, _mm512_madd_epi16((__m512i)a, (__m512i)b));
    case HLO_F64: return (Vector)_mm512_fmadd_pd((__m512d)a, (__m512d)b, (__m512d)sums);
    default: return _mm512_fmadd_ps(a, b, sums);
    }
}

INLINE Vector interleave(HloType word_type, Vector a, Vector b, int half) {
    __m512i first = word_type == HLO_F64
                        ? _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23)
                        : _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    return _mm512_permutex2var_ps(a, _mm512_add_epi32(first, _mm512_set1_epi32(8 * half)), b);
}

#include "executor/kernels/vector/multiply-private.h"
#include "executor/kernels/vector/pack-private.h"
#include "executor/kernels/vector/streams-private.h"

const HloVectorUnit hlo_avx512_unit = {VECTOR_BYTES, PANEL_BYTES,    MOST_ROWS,
                                       pack_panel,   multiply_panel, add_streams};
#endif
