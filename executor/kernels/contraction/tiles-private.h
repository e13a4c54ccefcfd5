// The AVX-512 code behind hlo_contract_in_tiles.
//
// It works in 32-bit *words*: one f32, or two bf16 that follow each other in depth. A *step* is one
// word of depth. All offsets are in bytes.
#pragma once

#include "executor/kernels/contraction/methods-private.h"

enum {
    HLO_LANES = 16, // words in a vector
    HLO_WORD_BYTES = 4,
    HLO_VECTOR_BYTES = HLO_LANES * HLO_WORD_BYTES,
    HLO_PANEL_VECTORS = 4,
    HLO_PANEL_COLUMNS = HLO_PANEL_VECTORS * HLO_LANES,
};

// A block of an operand. Its *lanes* are the rows of lhs or the columns of rhs.
typedef struct {
    HloType type;
    const char *data;
    const int64_t *lanes, *depth; // the offset of each element is the sum of two of these
    int64_t lane_count, depth_count;
    bool depth_is_dense; // in long stretches, of whole words
} HloOperandBlock;

// The product of some rows of lhs and a panel of rhs, at most HLO_PANEL_COLUMNS wide.
typedef struct {
    HloType type;
    int64_t rows, columns, steps;
    const char *lhs; // its words are read where they lie
    const int64_t *lhs_rows, *lhs_steps;
    const char *rhs; // whole vectors for each step
    int64_t rhs_stride;
    HloType out_type; // f32, or bf16 if nothing is added
    char *out;        // each row is contiguous
    const int64_t *out_rows;
    bool adds; // to what `out` holds
               // Cache lines to fetch meanwhile, one in two steps, as far as there is time.
    const char *const *wanted, *const *wanted_end;
} HloPanelProduct;

#pragma GCC visibility push(hidden)

// Writes the words of each step side by side, at most HLO_PANEL_COLUMNS of them, and zeros up to a
// whole vector. Returns the distance between steps.
int64_t hlo_pack_panel(char *panel, const HloOperandBlock *block);
void hlo_multiply_panel(HloPanelProduct *product);

#pragma GCC visibility pop

// The mask of the first `count` lanes of a vector; `count` may be out of range.
static inline uint16_t hlo_first_lanes(int64_t count) {
    return (uint16_t)((1U << CLAMP(count, 0, HLO_LANES)) - 1);
}

#ifdef __x86_64__
#include <immintrin.h>

// For a loop over registers.
#define UNROLLED _Pragma("GCC unroll 16")

HLO_AVX512_INLINE __m512 hlo_add_products(bool is_bf16, __m512 sums, __m512 a, __m512 b) {
    return is_bf16 ? _mm512_dpbf16_ps(sums, (__m512bh)a, (__m512bh)b) : _mm512_fmadd_ps(a, b, sums);
}

// Stores as vector number `place` of a row of f32 or bf16.
HLO_AVX512_INLINE void hlo_store_sums(HloType type, char *row, int place, __mmask16 lanes,
                                      __m512 sums) {
    if (type == HLO_F32)
        _mm512_mask_storeu_ps((float *)row + place * HLO_LANES, lanes, sums);
    else
        _mm256_mask_storeu_epi16((uint16_t *)row + place * HLO_LANES, lanes,
                                 (__m256i)_mm512_cvtneps_pbh(sums));
}

// The first or second `half` of a[0], b[0], a[1], b[1] and so on.
HLO_AVX512_INLINE __m512i hlo_interleave(__m512i a, __m512i b, int half) {
    const __m512i first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    return _mm512_permutex2var_epi32(
        a, _mm512_add_epi32(first, _mm512_set1_epi32(half * HLO_LANES / 2)), b);
}
#endif
