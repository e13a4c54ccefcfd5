// Copies a block of an operand into the order in which tiles read it.
#pragma once

#include "executor/kernels/vector/words-private.h"

// Constants, wherever the functions below are specialized. Pairs of bf16 travel as those of s16.
typedef struct {
    HloType type, word_type;
} Packing;

// Lanes of one vector that are neighbours in the operand.
typedef struct {
    int64_t from, to; // where lane 0 of the vector would be
    unsigned lanes;
    bool starts_vector;
} Run;

INLINE int find_runs(Packing packing, const HloOperandBlock *block, Run *runs) {
    int count = 0;
    for (int64_t i = 0; i < block->lane_count; i++) {
        int64_t word = i % words_in_vector(packing.word_type);
        int64_t from = block->lanes[i] - word * element_bytes(packing.type);
        if (word == 0 || from != runs[count - 1].from)
            runs[count++] =
                (Run){from, (i - word) * hlo_word_bytes(packing.word_type), 0, word == 0};
        runs[count - 1].lanes |= first_words(packing.word_type, 1)
                                 << (word * hlo_word_bytes(packing.word_type) / 4);
    }
    return count;
}

INLINE void copy_runs(Packing packing, bool are_whole, char *panel, int64_t stride,
                      HloOperandBlock block, const Run *restrict runs, int count) {
    bool pairs = packing.word_type == HLO_S16;
    for (int64_t k = 0; k < block.depth_count; k += 1 + pairs, panel += stride) {
        const char *from = block.data + block.depth[k];
        const char *second =
            pairs && k + 1 < block.depth_count ? block.data + block.depth[k + 1] : NULL;
        Bits vector = {0};
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) {
            unsigned lanes = are_whole ? ALL_LANES : runs[i].lanes;
            Bits words = (Bits)(pairs ? extend_halves(load_halves(lanes, from + runs[i].from))
                                      : load_floats(packing.type, lanes, from + runs[i].from));
            if (second)
                words |= (Bits)extend_halves(load_halves(lanes, second + runs[i].from)) << 16;
            vector = are_whole || runs[i].starts_vector ? words : vector | words;
            *(Vector *)(panel + (are_whole ? i * VECTOR_BYTES : runs[i].to)) = (Vector)vector;
        }
    }
}

INLINE void pack_by_runs(Packing packing, char *panel, int64_t stride,
                         const HloOperandBlock *block) {
    Run runs[PANEL_VECTORS * LANES];
    int count = find_runs(packing, block, runs);
    // Spelled out, the usual case has its runs in registers.
    if (count == PANEL_VECTORS &&
        block->lane_count * hlo_word_bytes(packing.word_type) == PANEL_BYTES)
        copy_runs(packing, true, panel, stride, *block, runs, PANEL_VECTORS);
    else
        copy_runs(packing, false, panel, stride, *block, runs, count);
}

// Interleaving the two halves of the rows, once for each bit of their number, transposes a square.
INLINE void transpose(HloType word_type, Vector *rows) {
    int side = words_in_vector(word_type);
    HLO_UNROLL (round, __builtin_ctz(side)) {
        Vector mixed[LANES];
        HLO_UNROLL (i, side)
            mixed[i] = interleave(word_type, rows[i / 2], rows[(i + side) / 2], i % 2);
        HLO_UNROLL (i, side)
            rows[i] = mixed[i];
    }
}

// How many words from element `k` of the depth on are neighbours in the operand, up to a vector.
INLINE int64_t dense_steps(Packing packing, const HloOperandBlock *block, int64_t k) {
    int elements = hlo_word_elements(packing.word_type);
    int64_t steps = 1,
            most = MIN(words_in_vector(packing.word_type), (block->depth_count - k) / elements);
    while (steps < most && block->depth[k + steps * elements] ==
                               block->depth[k] + steps * elements * element_bytes(packing.type))
        steps++;
    return steps;
}

INLINE void pack_transposed(Packing packing, char *panel, int64_t stride, HloOperandBlock block) {
    int side = words_in_vector(packing.word_type);
    for (int64_t k = 0, steps; k < block.depth_count;
         k += steps * hlo_word_elements(packing.word_type)) {
        steps = dense_steps(packing, &block, k);
        const char *from = block.data + block.depth[k];
        unsigned lanes = first_words(packing.word_type, steps);
        for (int64_t first = 0; first < block.lane_count; first += side) {
            Vector square[LANES];
            HLO_UNROLL (i, side)
                square[i] = first + i < block.lane_count
                                ? load_floats(packing.type, lanes, from + block.lanes[first + i])
                                : (Vector){0};
            transpose(packing.word_type, square);
            HLO_UNROLL (i, side)
                if (i < steps)
                    *(Vector *)(panel + i * stride + first * hlo_word_bytes(packing.word_type)) =
                        square[i];
        }
        panel += steps * stride;
    }
}

INLINE void pack(Packing packing, char *panel, int64_t stride, const HloOperandBlock *block) {
    if (block->depth_is_dense)
        pack_transposed(packing, panel, stride, *block);
    else
        pack_by_runs(packing, panel, stride, block);
}

TARGET static void pack_panel(char *panel, int64_t stride, const HloOperandBlock *block) {
    if (hlo_word_elements(block->word_type) == 2)
        pack((Packing){HLO_S16, HLO_S16}, panel, stride, block);
    else if (block->type == HLO_BF16)
        pack((Packing){HLO_BF16, HLO_F32}, panel, stride, block);
    else if (block->type == HLO_F16)
        pack((Packing){HLO_F16, HLO_F32}, panel, stride, block);
    else if (block->type == HLO_F64)
        pack((Packing){HLO_F64, HLO_F64}, panel, stride, block);
    else
        pack((Packing){HLO_F32, HLO_F32}, panel, stride, block);
}
