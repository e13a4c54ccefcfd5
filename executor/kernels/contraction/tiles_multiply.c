// The innermost loop of a contraction: a tile of sums stays in registers for the whole depth.
#include "executor/kernels/contraction/tiles-private.h"

#ifdef __x86_64__

enum { MOST_HEIGHT = 8, MOST_WIDE_HEIGHT = 6 };

// A constant wherever the functions below are inlined.
typedef struct {
    bool is_bf16;
    int vectors, height;
} Form;

typedef __m512 Sums[MOST_HEIGHT][HLO_PANEL_VECTORS];

HLO_AVX512_INLINE void add_step(Form form, Sums sums, const char *const *lhs, int64_t step,
                                const char *rhs) {
    __m512 across[HLO_PANEL_VECTORS];
    UNROLLED for (int j = 0; j < form.vectors; j++) across[j] =
        _mm512_loadu_ps(rhs + j * HLO_VECTOR_BYTES);
    UNROLLED for (int i = 0; i < form.height; i++) {
        float word;
        memcpy(&word, lhs[i] + step, sizeof word);
        UNROLLED for (int j = 0; j < form.vectors; j++) sums[i][j] =
            hlo_add_products(form.is_bf16, sums[i][j], _mm512_set1_ps(word), across[j]);
    }
}

HLO_AVX512_INLINE void store_tile(Form form, Sums sums, const HloPanelProduct *product,
                                  int64_t first_row) {
    __mmask16 last_lanes = hlo_first_lanes(product->columns - (form.vectors - 1) * HLO_LANES);
    HloType type = form.is_bf16 ? product->out_type : HLO_F32;
    bool adds = product->adds;
    UNROLLED for (int i = 0; i < form.height; i++) {
        char *out = product->out + product->out_rows[first_row + i];
        UNROLLED for (int j = 0; j < form.vectors; j++) {
            __mmask16 lanes = j == form.vectors - 1 ? last_lanes : UINT16_MAX;
            if (adds)
                sums[i][j] += _mm512_maskz_loadu_ps(lanes, out + j * HLO_VECTOR_BYTES);
            hlo_store_sums(type, out, j, lanes, sums[i][j]);
        }
    }
}

HLO_AVX512_INLINE void multiply_tile(Form form, HloPanelProduct *product, int64_t first_row) {
    const char *lhs[MOST_HEIGHT], *rhs = product->rhs;
    Sums sums;
    UNROLLED for (int i = 0; i < form.height; i++) {
        lhs[i] = product->lhs + product->lhs_rows[first_row + i];
        UNROLLED for (int j = 0; j < form.vectors; j++) {
            sums[i][j] = _mm512_setzero_ps();
            __builtin_prefetch(product->out + product->out_rows[first_row + i] +
                               j * HLO_VECTOR_BYTES);
        }
    }
    const int64_t *step = product->lhs_steps, *end = step + product->steps;
    int64_t stride = product->rhs_stride;
    const char *const *wanted = product->wanted;
    for (const int64_t *fetched = step + 2 * MIN(product->wanted_end - wanted, product->steps / 2);
         step < fetched; step += 2, rhs += 2 * stride) {
        _mm_prefetch(*wanted++, _MM_HINT_T1);
        add_step(form, sums, lhs, step[0], rhs);
        add_step(form, sums, lhs, step[1], rhs + stride);
    }
    product->wanted = wanted;
    for (; step < end; step++, rhs += stride)
        add_step(form, sums, lhs, *step, rhs);
    store_tile(form, sums, product, first_row);
}

HLO_AVX512_INLINE void multiply_rows(bool is_bf16, int vectors, HloPanelProduct *product) {
    int most = vectors > 2 ? MOST_WIDE_HEIGHT : MOST_HEIGHT;
    int64_t row = 0;
    // A short tile cannot keep the multipliers busy, so the last two share their rows more evenly.
    for (int64_t left; (left = product->rows - row) >= most + 3 || left == most; row += most)
        multiply_tile((Form){is_bf16, vectors, most}, product, row);
    for (; product->rows - row >= 4; row += 4)
        multiply_tile((Form){is_bf16, vectors, 4}, product, row);
    switch (product->rows - row) {
    case 3: multiply_tile((Form){is_bf16, vectors, 3}, product, row); break;
    case 2: multiply_tile((Form){is_bf16, vectors, 2}, product, row); break;
    case 1: multiply_tile((Form){is_bf16, vectors, 1}, product, row); break;
    default: break;
    }
}

HLO_AVX512_INLINE void multiply_panel(bool is_bf16, HloPanelProduct *product) {
    switch (hlo_divide_up(product->columns, HLO_LANES)) {
    case 1: multiply_rows(is_bf16, 1, product); break;
    case 2: multiply_rows(is_bf16, 2, product); break;
    case 3: multiply_rows(is_bf16, 3, product); break;
    default: multiply_rows(is_bf16, HLO_PANEL_VECTORS, product);
    }
}

HLO_AVX512 void hlo_multiply_panel(HloPanelProduct *product) {
    if (product->type == HLO_BF16)
        multiply_panel(true, product);
    else
        multiply_panel(false, product);
}
#endif
