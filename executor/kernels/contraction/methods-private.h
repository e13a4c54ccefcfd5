// The ways to compute a contraction, and what they share. They are given axes that are not empty,
// sorted and merged, with the result's contiguous axis among the columns where it can be.
#pragma once

#include "executor/kernels/arrays-private.h"
#include "executor/kernels/contraction/contraction-private.h"
#include "executor/kernels/vector/unit-private.h"

// May rearrange the contraction, and point it at copies of the operands in `scratch`.
typedef bool HloContractFunc(HloContraction *contraction, HloScratch *scratch, GError **error);

// The result of each batch item, cut into blocks that are one task each.
typedef struct {
    int64_t rows, columns; // of a whole block
    int64_t row_parts, column_parts, count;
    int64_t grain;
} HloResultGrid;

typedef struct {
    char *data[HLO_TENSOR_ROLES]; // of its batch item
    int64_t first_row, rows, first_column, columns;
} HloResultBlock;

#pragma GCC visibility push(hidden)

// Scalar loops, for sums so short that preparing them would cost more.
bool hlo_suits_loops(const HloContraction *contraction);
HloContractFunc hlo_contract_in_loops;
// Vectors read straight from the operands, where little is read twice.
bool hlo_suits_streams(const HloContraction *contraction);
HloContractFunc hlo_contract_in_streams;
// Tiles of sums held in vector registers.
bool hlo_suits_tiles(const HloContraction *contraction);
HloContractFunc hlo_contract_in_tiles;
// Any contraction, as products of dense blocks: OpenBLAS's, or our own for integers.
HloContractFunc hlo_contract_in_blocks;

void hlo_swap_operands(HloContraction *contraction);
// Unless the operand has `type`, converts the part of it that the axes span.
bool hlo_convert_operand(HloContraction *contraction, HloTensorRole side, HloType type,
                         HloScratch *scratch, GError **error);

// Orders the axes as they lie on one side, and joins neighbours that are one axis on every side.
void hlo_axes_simplify(HloAxes *axes, HloTensorRole leading);
// Where `count` consecutive positions along `axes` lie on one side, times `scale`.
void hlo_axes_offsets(const HloAxes *axes, HloTensorRole side, int64_t scale, int64_t first,
                      int64_t count, int64_t *offsets);
// The distance between consecutive positions on one side if it is always the same, else 0.
int64_t hlo_axes_step(const HloAxes *axes, HloTensorRole side);

// Blocks are no larger than given, and as wide as a multiple of `column_unit`. They suit the
// threads of `runtime`; with NULL they are the same for any number of threads.
HloResultGrid hlo_result_grid(HloRuntime *runtime, const HloContraction *contraction,
                              int64_t most_rows, int64_t most_columns, int64_t column_unit);
HloResultBlock hlo_result_block(const HloContraction *contraction, const HloResultGrid *grid,
                                int64_t task);
// Rounds a block's dense sums to the result's type and puts them in their places.
void hlo_result_block_store(const HloContraction *contraction, const HloResultBlock *block,
                            const void *sums);

#pragma GCC visibility pop

// The operand's own type if the vector unit can widen that as it reads, else that of the sums.
static inline HloType hlo_readable_type(const HloContraction *contraction, HloTensorRole side) {
    HloType type = contraction->types[side];
    return contraction->sum_type == HLO_F32 && hlo_is_half_float(type) ? type
                                                                       : contraction->sum_type;
}

static inline void hlo_axes_reset(HloAxes *axes) {
    axes->size = 1;
    axes->count = 0;
}

// With no axes, one of size 1.
static inline HloAxis hlo_axes_innermost(const HloAxes *axes) {
    return axes->count ? axes->at[axes->count - 1] : (HloAxis){.size = 1};
}

// Whether the innermost axis is contiguous on one side, and at least so long.
static inline bool hlo_axes_are_dense(const HloAxes *axes, HloTensorRole side, int64_t least_size) {
    HloAxis inner = hlo_axes_innermost(axes);
    return inner.strides[side] == 1 && inner.size >= least_size;
}
