// Multiplies by a panel: a *tile* of sums stays in registers for the whole depth.
#pragma once

#include "executor/kernels/vector/words-private.h"

// Rows of a tile. Those of the widest fill three quarters of the vector registers; those of a
// narrower one are limited by the registers that point at them.
enum { NARROW_HEIGHT = 8, WIDE_HEIGHT = 6, SHORT_HEIGHT = 4, LEAST_HEIGHT = 2 };

typedef struct {
    HloType word_type;
    int vectors, height;
} Form;

typedef Vector Tile[NARROW_HEIGHT][PANEL_VECTORS];

INLINE void add_step(Form form, Tile sums, const char *const *lhs, int64_t step, const char *rhs) {
    Vector across[PANEL_VECTORS];
    HLO_UNROLL (j, form.vectors)
        across[j] = load_lanes(ALL_LANES, rhs + j * VECTOR_BYTES);
    HLO_UNROLL (i, form.height) {
        Vector factor = repeat_word(form.word_type, lhs[i] + step);
        HLO_UNROLL (j, form.vectors)
            sums[i][j] = add_products(form.word_type, sums[i][j], factor, across[j]);
    }
}

INLINE void store_tile(Form form, Tile sums, const HloPanelProduct *product, int64_t first_row) {
    unsigned last = first_words(
        form.word_type, product->columns - (form.vectors - 1) * words_in_vector(form.word_type));
    bool adds = product->adds;
    HLO_UNROLL (i, form.height) {
        if (i == form.height - 1 && first_row + i == product->rows)
            break;
        char *out = product->out + product->out_rows[first_row + i];
        HLO_UNROLL (j, form.vectors) {
            unsigned lanes = j == form.vectors - 1 ? last : ALL_LANES;
            if (adds)
                sums[i][j] =
                    add_sums(form.word_type, sums[i][j], load_lanes(lanes, out + j * VECTOR_BYTES));
            store_lanes(lanes, out + j * VECTOR_BYTES, sums[i][j]);
        }
    }
}

// The tile's last row may be past the product's. It then repeats that, and is not stored.
INLINE void multiply_tile(Form form, HloPanelProduct *product, int64_t first_row) {
    const char *lhs[NARROW_HEIGHT], *rhs = product->rhs;
    Tile sums;
    HLO_UNROLL (i, form.height) {
        int64_t row = i == form.height - 1 ? MIN(first_row + i, product->rows - 1) : first_row + i;
        lhs[i] = product->lhs + product->lhs_rows[row];
        HLO_UNROLL (j, form.vectors) {
            sums[i][j] = (Vector){0};
            __builtin_prefetch(product->out + product->out_rows[row] + j * VECTOR_BYTES);
        }
    }
    const int64_t *step = product->lhs_steps, *end = step + product->steps;
    int64_t stride = product->rhs_stride;
    const char *const *line = product->wanted;
    product->wanted = MIN(line + product->fetched_in_tile, product->wanted_end);
    for (const char *const *last = product->wanted; line < last; step++, rhs += stride) {
        _mm_prefetch(*line++, _MM_HINT_T1);
        add_step(form, sums, lhs, *step, rhs);
    }
    for (; step < end; step++, rhs += stride)
        add_step(form, sums, lhs, *step, rhs);
    store_tile(form, sums, product, first_row);
}

INLINE void multiply_rows(HloType word_type, int vectors, HloPanelProduct *product) {
    int height = vectors == PANEL_VECTORS ? WIDE_HEIGHT : NARROW_HEIGHT;
    int tiles = ((int)product->rows + height - 1) / height;
    product->fetched_in_tile =
        MIN((int)(product->wanted_end - product->wanted) / tiles + 1, product->steps);
    int64_t row = 0;
    for (; product->rows - row >= height - 1; row += height)
        multiply_tile((Form){word_type, vectors, height}, product, row);
    for (; product->rows - row >= SHORT_HEIGHT - 1; row += SHORT_HEIGHT)
        multiply_tile((Form){word_type, vectors, SHORT_HEIGHT}, product, row);
    if (row < product->rows)
        multiply_tile((Form){word_type, vectors, LEAST_HEIGHT}, product, row);
}

INLINE void multiply_words(HloType word_type, HloPanelProduct *product) {
    int64_t vectors = (product->columns - 1) / words_in_vector(word_type) + 1;
    HLO_UNROLL (j, PANEL_VECTORS)
        if (vectors == j + 1)
            multiply_rows(word_type, j + 1, product);
}

TARGET static void multiply_panel(HloPanelProduct *product) {
    if (product->word_type == HLO_F32)
        multiply_words(HLO_F32, product);
    else if (product->word_type == HLO_F64)

        multiply_words(HLO_F64, product);

    else if (product->word_type == HLO_S16)
        multiply_words(HLO_S16, product);
    else if (MULTIPLIES_BF16)
        multiply_words(HLO_BF16, product);
}
