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
    HLO_PANEL_COLUMNS = 4 * HLO_LANES,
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
    char *out; // f32, with each row contiguous
    const int64_t *out_rows;
    bool adds; // to what `out` holds
} HloPanelProduct;

#pragma GCC visibility push(hidden)

// Writes the words of each step side by side, at most HLO_PANEL_COLUMNS of them, and zeros up to a
// whole vector. Returns the distance between steps.
int64_t hlo_pack_panel(char *panel, const HloOperandBlock *block);
void hlo_multiply_panel(const HloPanelProduct *product);

#pragma GCC visibility pop

// The mask of the first `count` lanes of a vector; `count` may be out of range.
static inline uint16_t hlo_first_lanes(int64_t count) {
    return (uint16_t)((1U << CLAMP(count, 0, HLO_LANES)) - 1);
}
