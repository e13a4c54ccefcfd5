// The innermost loops of contractions. They are written once, in the other headers of this folder,
// and compiled for each instruction set by the file that is named after it.
//
// They work in *words*: one f32 or f64, or two bf16 or s16 that follow each other in depth. A
// *step* is one word of depth. All offsets are in bytes.
#pragma once

#include "executor/kernels/cpu-private.h"
#include "libgraph/type.h"

enum { HLO_MOST_VECTOR_BYTES = 64, HLO_MOST_PANEL_BYTES = 256, HLO_STREAMS_AT_ONCE = 4 };

// A block of an operand. Its *lanes* are what will lie side by side once it is packed.
typedef struct {
    HloType type, word_type; // the same, unless bf16 or f16 is widened to f32
    const char *data;
    const int64_t *lanes, *depth; // the offset of each element is the sum of two of these
    int64_t lane_count, depth_count;
    bool depth_is_dense; // in long stretches, of whole words
} HloOperandBlock;

// The product of some rows of lhs and a *panel* of rhs: columns that fill a few vectors at most.
typedef struct {
    HloType word_type;
    int64_t rows, columns, steps;
    const char *lhs; // its words are read where they lie
    const int64_t *lhs_rows, *lhs_steps;
    const char *rhs; // whole vectors for each step
    int64_t rhs_stride;
    char *out; // each row is contiguous
    const int64_t *out_rows;
    bool adds; // to what `out` holds

    // Cache lines to fetch meanwhile, as far as there is time.
    const char *const *wanted, *const *wanted_end;
    int64_t fetched_in_tile; // the unit sets this, to spread them evenly
} HloPanelProduct;

// A *stream* is one vector of sums, which reads its own operands from start to end.
typedef struct {
    int64_t lhs, rhs, out;
    int64_t left; // of the lanes, which may be more than the vector has
} HloStream;

typedef enum {
    HLO_SCALAR_TIMES_VECTOR, // the lanes are neighbours in rhs and the result
    HLO_VECTOR_TIMES_VECTOR, // and in lhs too
    HLO_ALONG_DEPTH,         // the lanes are neighbours in the depth, and are added at the end
} HloStreamForm;

// Some streams over a part of the depth. lhs is f64 if rhs is, and else f32.
typedef struct {
    HloStreamForm form;
    HloType rhs_type, out_type;
    const char *lhs, *rhs;
    char *out;
    const HloStream *streams;
    int64_t count; // a multiple of HLO_STREAMS_AT_ONCE
    const int64_t *lhs_steps, *rhs_steps;
    int64_t steps;
    int64_t stretch; // along the depth, the contiguous elements at each step
    void *sums;      // an aligned vector for each stream, kept from one part to the next
    bool is_first, is_last;
} HloStreamProduct;

typedef struct {
    int vector_bytes, panel_bytes;
    int most_rows; // of a block of lhs that stays in the second cache of such processors

    // Writes the words of each step side by side, a panel of them at most, and zeros up to a whole
    // vector. Steps start `stride` apart, which is a multiple of a vector.
    void (*pack_panel)(char *panel, int64_t stride, const HloOperandBlock *block);
    void (*multiply_panel)(HloPanelProduct *product);
    void (*add_streams)(const HloStreamProduct *product);
} HloVectorUnit;

#pragma GCC visibility push(hidden)
extern const HloVectorUnit hlo_avx2_unit, hlo_avx512_unit;
#pragma GCC visibility pop

// The widest that the processor has, or NULL.
static inline const HloVectorUnit *hlo_vector_unit(void) {
#ifdef __x86_64__
    return hlo_cpu_has_avx512() ? &hlo_avx512_unit : hlo_cpu_has_avx2() ? &hlo_avx2_unit : NULL;
#else
    return NULL;
#endif
}

static inline int hlo_word_bytes(HloType word_type) {
    return word_type == HLO_F64 ? 8 : 4;
}

static inline int hlo_word_elements(HloType word_type) {
    return word_type == HLO_BF16 || word_type == HLO_S16 ? 2 : 1;
}

static inline bool hlo_is_half_float(HloType type) {
    return type == HLO_BF16 || type == HLO_F16;
}
