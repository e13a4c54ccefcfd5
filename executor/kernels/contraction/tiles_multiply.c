// The innermost loop of a contraction: a tile of sums stays in registers for the whole depth.
#include "executor/kernels/contraction/tiles-private.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { MOST_VECTORS = HLO_PANEL_COLUMNS / HLO_LANES, MOST_HEIGHT = 8, MOST_WIDE_HEIGHT = 6 };

#define UNROLLED _Pragma("GCC unroll 8")

HLO_AVX512_INLINE __m512 add_product(bool is_bf16, __m512 sum, __m512 a, __m512 b) {
    return is_bf16 ? _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b) : _mm512_fmadd_ps(a, b, sum);
}

// The first three arguments are constants wherever this is inlined.
HLO_AVX512_INLINE void multiply_tile(bool is_bf16, int vectors, int height,
                                     const HloPanelProduct *product, int64_t first_row) {
    const char *lhs[MOST_HEIGHT], *rhs = product->rhs;
    __m512 sums[MOST_HEIGHT][MOST_VECTORS];
    UNROLLED for (int i = 0; i < height; i++) {
        lhs[i] = product->lhs + product->lhs_rows[first_row + i];
        UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] = _mm512_setzero_ps();
    }
    const int64_t *step = product->lhs_steps, *end = step + product->steps;
    do {
        __m512 across[MOST_VECTORS];
        UNROLLED for (int j = 0; j < vectors; j++) across[j] =
            _mm512_loadu_ps(rhs + j * HLO_VECTOR_BYTES);
        UNROLLED for (int i = 0; i < height; i++) {
            float word;
            memcpy(&word, lhs[i] + *step, sizeof word);
            UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] =
                add_product(is_bf16, sums[i][j], _mm512_set1_ps(word), across[j]);
        }
        rhs += product->rhs_stride;
    } while (++step < end);

    __mmask16 last_lanes = hlo_first_lanes(product->columns - (vectors - 1) * HLO_LANES);
    bool adds = product->adds;
    UNROLLED for (int i = 0; i < height; i++) {
        char *out = product->out + product->out_rows[first_row + i];
        UNROLLED for (int j = 0; j < vectors; j++, out += HLO_VECTOR_BYTES) {
            __mmask16 lanes = j == vectors - 1 ? last_lanes : UINT16_MAX;
            if (adds)
                sums[i][j] += _mm512_maskz_loadu_ps(lanes, out);
            _mm512_mask_storeu_ps(out, lanes, sums[i][j]);
        }
    }
}

HLO_AVX512_INLINE void multiply_rows(bool is_bf16, int vectors, const HloPanelProduct *product) {
    int most = vectors > 2 ? MOST_WIDE_HEIGHT : MOST_HEIGHT;
    int64_t row = 0;
    // A short tile cannot keep the multipliers busy, so the last two share their rows more evenly.
    for (int64_t left; (left = product->rows - row) >= most + 3 || left == most; row += most)
        multiply_tile(is_bf16, vectors, most, product, row);
    for (; product->rows - row >= 4; row += 4)
        multiply_tile(is_bf16, vectors, 4, product, row);
    switch (product->rows - row) {
    case 3: multiply_tile(is_bf16, vectors, 3, product, row); break;
    case 2: multiply_tile(is_bf16, vectors, 2, product, row); break;
    case 1: multiply_tile(is_bf16, vectors, 1, product, row); break;
    default: break;
    }
}

HLO_AVX512_INLINE void multiply_panel(bool is_bf16, const HloPanelProduct *product) {
    switch (hlo_divide_up(product->columns, HLO_LANES)) {
    case 1: multiply_rows(is_bf16, 1, product); break;
    case 2: multiply_rows(is_bf16, 2, product); break;
    case 3: multiply_rows(is_bf16, 3, product); break;
    default: multiply_rows(is_bf16, MOST_VECTORS, product);
    }
}

HLO_AVX512 void hlo_multiply_panel(const HloPanelProduct *product) {
    if (product->type == HLO_BF16)
        multiply_panel(true, product);
    else
        multiply_panel(false, product);
}
#endif
