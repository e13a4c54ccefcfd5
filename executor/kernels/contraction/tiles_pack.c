// Copies a block of an operand into the order in which tiles read it.
#include "executor/kernels/contraction/tiles-private.h"

#ifdef __x86_64__

// Lanes of one vector that are neighbours in the operand.
typedef struct {
    int64_t from, to; // where lane 0 of the vector would be
    __mmask16 lanes;
    bool starts_vector;
} Run;

static int find_runs(const HloOperandBlock *block, Run runs[HLO_PANEL_COLUMNS]) {
    int64_t bytes = hlo_type_bytes(block->type);
    int count = 0;
    for (int64_t i = 0; i < block->lane_count; i++) {
        int64_t lane = i % HLO_LANES, from = block->lanes[i] - lane * bytes;
        if (lane == 0 || from != runs[count - 1].from)
            runs[count++] = (Run){from, (i - lane) * HLO_WORD_BYTES, 0, lane == 0};
        runs[count - 1].lanes |= (__mmask16)(1U << lane);
    }
    return count;
}

HLO_AVX512_INLINE __m512i load_bf16(__mmask16 lanes, const char *from) {
    return _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(lanes, from));
}

HLO_AVX512_INLINE void copy_runs(bool is_bf16, bool are_whole, char *panel, int64_t stride,
                                 const HloOperandBlock *given, const Run *restrict runs,
                                 int count) {
    const HloOperandBlock block = *given;
    for (int64_t k = 0; k < block.depth_count; k += 1 + is_bf16, panel += stride) {
        const char *from = block.data + block.depth[k];
        const char *second =
            is_bf16 && k + 1 < block.depth_count ? block.data + block.depth[k + 1] : NULL;
        __m512i vector = _mm512_setzero_si512();
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) {
            __mmask16 lanes = are_whole ? UINT16_MAX : runs[i].lanes;
            __m512i words = is_bf16 ? load_bf16(lanes, from + runs[i].from)
                                    : _mm512_maskz_loadu_epi32(lanes, from + runs[i].from);
            if (second)
                words |= _mm512_slli_epi32(load_bf16(lanes, second + runs[i].from), 16);
            vector = are_whole || runs[i].starts_vector ? words : _mm512_or_si512(vector, words);
            _mm512_store_si512(panel + (are_whole ? i * HLO_VECTOR_BYTES : runs[i].to), vector);
        }
    }
}

HLO_AVX512_INLINE void pack_by_runs(bool is_bf16, char *panel, int64_t stride,
                                    const HloOperandBlock *block) {
    Run runs[HLO_PANEL_COLUMNS];
    int count = find_runs(block, runs);
    // Spelled out, the usual case has its runs in registers.
    if (count == HLO_PANEL_VECTORS && block->lane_count == HLO_PANEL_COLUMNS)
        copy_runs(is_bf16, true, panel, stride, block, runs, HLO_PANEL_VECTORS);
    else if (count == 1 && block->lane_count == HLO_LANES)
        copy_runs(is_bf16, true, panel, stride, block, runs, 1);
    else
        copy_runs(is_bf16, false, panel, stride, block, runs, count);
}

// Four rounds of interleaving the two halves of the rows transpose a square of 16.
HLO_AVX512_INLINE void transpose(__m512i rows[HLO_LANES]) {
    UNROLLED for (int round = 0; round < 4; round++) {
        __m512i mixed[HLO_LANES];
        UNROLLED for (int i = 0; i < HLO_LANES; i++) mixed[i] =
            hlo_interleave(rows[i / 2], rows[(i + HLO_LANES) / 2], i % 2);
        UNROLLED for (int i = 0; i < HLO_LANES; i++) rows[i] = mixed[i];
    }
}

// How many words from element `k` of the depth on are neighbours in the operand, up to a vector.
static int64_t dense_steps(const HloOperandBlock *block, int64_t k, int64_t elements_in_word) {
    int64_t steps = 1;
    for (int64_t next = k + elements_in_word;
         steps < HLO_LANES && next < block->depth_count &&
         block->depth[next] == block->depth[k] + steps * HLO_WORD_BYTES;
         next += elements_in_word)
        steps++;
    return steps;
}

HLO_AVX512 static void pack_transposed(char *panel, int64_t stride, const HloOperandBlock *block) {
    int64_t elements_in_word = HLO_WORD_BYTES / hlo_type_bytes(block->type);
    for (int64_t k = 0, steps; k < block->depth_count; k += steps * elements_in_word) {
        steps = dense_steps(block, k, elements_in_word);
        const char *from = block->data + block->depth[k];
        for (int64_t first = 0; first < block->lane_count; first += HLO_LANES) {
            __m512i square[HLO_LANES];
            UNROLLED
            for (int i = 0; i < HLO_LANES; i++)
                square[i] = first + i < block->lane_count
                                ? _mm512_maskz_loadu_epi32(hlo_first_lanes(steps),
                                                           from + block->lanes[first + i])
                                : _mm512_setzero_si512();
            transpose(square);
            UNROLLED
            for (int i = 0; i < HLO_LANES; i++)
                if (i < steps)
                    _mm512_store_si512(panel + i * stride + first * HLO_WORD_BYTES, square[i]);
        }
        panel += steps * stride;
    }
}

HLO_AVX512 int64_t hlo_pack_panel(char *panel, const HloOperandBlock *block) {
    int64_t stride = hlo_divide_up(block->lane_count, HLO_LANES) * HLO_VECTOR_BYTES;
    if (block->depth_is_dense)
        pack_transposed(panel, stride, block);
    else if (block->type == HLO_BF16)
        pack_by_runs(true, panel, stride, block);
    else
        pack_by_runs(false, panel, stride, block);
    return stride;
}
#endif
