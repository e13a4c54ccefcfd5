// The vector unit for AVX2. words-private.h says what is defined here.
#include "executor/kernels/vector/unit-private.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET HLO_AVX2
#define INLINE TARGET HLO_SPECIALIZED

enum { VECTOR_BYTES = 32, PANEL_VECTORS = 2, MOST_ROWS = 192, MULTIPLIES_BF16 = false };

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef __m128i Halves;

// Masked moves are slow, and there are none for halves, so whole vectors go their own way.
INLINE bool is_whole(unsigned lanes) {
    return __builtin_expect(lanes == UINT8_MAX, true);
}

INLINE __m256i mask_of(unsigned lanes) {
    return _mm256_sllv_epi32(_mm256_set1_epi32((int)lanes),
                             _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
}

TARGET __attribute__((noinline)) static void copy_halves(unsigned lanes, uint16_t *to,
                                                         const uint16_t *from) {
    for (; lanes; lanes &= lanes - 1)
        to[__builtin_ctz(lanes)] = from[__builtin_ctz(lanes)];
}

INLINE Vector load_lanes(unsigned lanes, const void *from) {
    return is_whole(lanes) ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, mask_of(lanes));
}

INLINE void store_lanes(unsigned lanes, void *to, Vector vector) {
    if (is_whole(lanes))
        _mm256_storeu_ps(to, vector);
    else
        _mm256_maskstore_ps(to, mask_of(lanes), vector);
}

INLINE Halves load_halves(unsigned lanes, const void *from) {
    if (is_whole(lanes))
        return _mm_loadu_si128(from);
    uint16_t some[sizeof(Halves) / 2] = {0};
    copy_halves(lanes, some, from);
    return _mm_loadu_si128((void *)some);
}

INLINE void store_halves(unsigned lanes, void *to, Halves halves) {
    uint16_t all[sizeof(Halves) / 2];
    _mm_storeu_si128(is_whole(lanes) ? to : all, halves);
    if (!is_whole(lanes))
        copy_halves(lanes, to, all);
}

INLINE Vector extend_halves(Halves halves) {
    return (Vector)_mm256_cvtepu16_epi32(halves);
}

INLINE Halves truncate_lanes(Vector vector) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)vector),
                            _mm256_extracti128_si256((__m256i)vector, 1));
}

INLINE Vector widen_f16(Halves halves) {
    return _mm256_cvtph_ps(halves);
}

INLINE Halves round_to_f16(Vector vector) {
    return _mm256_cvtps_ph(vector, _MM_FROUND_TO_NEAREST_INT);
}

INLINE Vector repeat_word(HloType word_type, const void *from) {
    return word_type == HLO_F64 ? (Vector)_mm256_broadcastq_epi64(_mm_loadu_si64(from))
                                : (Vector)_mm256_broadcastd_epi32(_mm_loadu_si32(from));
}

INLINE Vector add_products(HloType word_type, Vector sums, Vector a, Vector b) {
    switch (word_type) {
    case HLO_S16:
        return (Vector)_mm256_add_epi32((__m256i)sums, _mm256_madd_epi16((__m256i)a, (__m256i)b));
    case HLO_F64: return (Vector)_mm256_fmadd_pd((__m256d)a, (__m256d)b, (__m256d)sums);
    default: return _mm256_fmadd_ps(a, b, sums);
    }
}

INLINE Vector interleave(HloType word_type, Vector a, Vector b, int half) {
    bool is_wide = word_type == HLO_F64;
    Vector low = is_wide ? (Vector)_mm256_unpacklo_pd((__m256d)a, (__m256d)b)
                         : (Vector)_mm256_unpacklo_ps(a, b);
    Vector high = is_wide ? (Vector)_mm256_unpackhi_pd((__m256d)a, (__m256d)b)
                          : (Vector)_mm256_unpackhi_ps(a, b);
    return half ? _mm256_permute2f128_ps(low, high, 0x31) : _mm256_permute2f128_ps(low, high, 0x20);
}

#include "executor/kernels/vector/multiply-private.h"
#include "executor/kernels/vector/pack-private.h"
#include "executor/kernels/vector/streams-private.h"

const HloVectorUnit hlo_avx2_unit = {VECTOR_BYTES, PANEL_BYTES,    MOST_ROWS,
                                     pack_panel,   multiply_panel, add_streams};
#endif
