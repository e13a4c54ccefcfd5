// Adds up streams, several at once, since the sum of each waits on itself.
#pragma once

#include "executor/kernels/vector/words-private.h"

enum { STREAMS = HLO_STREAMS_AT_ONCE };
enum { FETCHED_AHEAD = 2048 }; // bytes of rhs; by itself, the processor starts slowly in each page

INLINE HloType sum_type_for(HloType rhs_type) {
    return rhs_type == HLO_F64 ? HLO_F64 : HLO_F32;
}

// Leaves the sum of all the words in the first.
INLINE Vector add_across(HloType type, Vector sums) {
    HLO_UNROLL (round, __builtin_ctz(words_in_vector(type)))
        sums = add_sums(type, interleave(type, sums, sums, 0), interleave(type, sums, sums, 1));
    return sums;
}

INLINE Vector add_term(HloStreamForm form, HloType rhs_type, Vector sums, unsigned lanes,
                       const char *lhs, const char *rhs) {
    HloType type = sum_type_for(rhs_type);
    __builtin_prefetch((const void *)((uintptr_t)rhs + FETCHED_AHEAD));
    Vector factor =
        form == HLO_SCALAR_TIMES_VECTOR ? repeat_word(type, lhs) : load_lanes(lanes, lhs);
    return add_products(type, sums, factor, load_floats(rhs_type, lanes, rhs));
}

INLINE void add_stretches(HloType rhs_type, Vector sums[STREAMS], const char *const lhs[STREAMS],
                          const char *const rhs[STREAMS], const HloStreamProduct *product) {
    HloType type = sum_type_for(rhs_type);
    int64_t rest = product->stretch % words_in_vector(type), whole = product->stretch - rest;
    for (int64_t k = 0; k < product->steps; k++) {
        int64_t left = product->lhs_steps[k], right = product->rhs_steps[k];
        for (int64_t end = left + whole * element_bytes(type); left < end;
             left += VECTOR_BYTES, right += words_in_vector(type) * element_bytes(rhs_type))
            HLO_UNROLL (j, STREAMS)
                sums[j] = add_term(HLO_ALONG_DEPTH, rhs_type, sums[j], ALL_LANES, lhs[j] + left,
                                   rhs[j] + right);
        if (rest)
            HLO_UNROLL (j, STREAMS)
                sums[j] = add_term(HLO_ALONG_DEPTH, rhs_type, sums[j], first_words(type, rest),
                                   lhs[j] + left, rhs[j] + right);
    }
}

INLINE void add_steps(HloStreamForm form, HloType rhs_type, Vector sums[STREAMS],
                      const unsigned lanes[STREAMS], const char *const lhs[STREAMS],
                      const char *const rhs[STREAMS], const HloStreamProduct *product) {
    for (int64_t k = 0; k < product->steps; k++)
        HLO_UNROLL (j, STREAMS)
            sums[j] = add_term(form, rhs_type, sums[j], lanes ? lanes[j] : ALL_LANES,
                               lhs[j] + product->lhs_steps[k], rhs[j] + product->rhs_steps[k]);
}

INLINE void add_some_streams(HloStreamForm form, HloType rhs_type, const HloStreamProduct *product,
                             const HloStream *streams, Vector *kept) {
    HloType type = sum_type_for(rhs_type);
    const char *lhs[STREAMS], *rhs[STREAMS];
    unsigned lanes[STREAMS], common = ALL_LANES;
    Vector sums[STREAMS];
    HLO_UNROLL (j, STREAMS) {
        lhs[j] = product->lhs + streams[j].lhs;
        rhs[j] = product->rhs + streams[j].rhs;
        lanes[j] = first_words(type, streams[j].left);
        common &= lanes[j];
        sums[j] = product->is_first ? (Vector){0} : kept[j];
    }
    if (form == HLO_ALONG_DEPTH)
        add_stretches(rhs_type, sums, lhs, rhs, product);
    else if (common == ALL_LANES) // which spares AVX2 a test at each load
        add_steps(form, rhs_type, sums, NULL, lhs, rhs, product);
    else
        add_steps(form, rhs_type, sums, lanes, lhs, rhs, product);
    HLO_UNROLL (j, STREAMS)
        if (product->is_last)
            store_floats(product->out_type, lanes[j], product->out + streams[j].out,
                         form == HLO_ALONG_DEPTH ? add_across(type, sums[j]) : sums[j]);
        else
            kept[j] = sums[j];
}

INLINE void add_streams_of(HloStreamForm form, HloType rhs_type, HloStreamProduct product) {
    for (int64_t i = 0; i < product.count; i += STREAMS)
        add_some_streams(form, rhs_type, &product, product.streams + i, (Vector *)product.sums + i);
}

INLINE void add_streams_in(HloStreamForm form, const HloStreamProduct *product) {
    switch (product->rhs_type) {
    case HLO_BF16: add_streams_of(form, HLO_BF16, *product); break;
    case HLO_F16: add_streams_of(form, HLO_F16, *product); break;
    case HLO_F64: add_streams_of(form, HLO_F64, *product); break;
    default: add_streams_of(form, HLO_F32, *product);
    }
}

TARGET static void add_streams(const HloStreamProduct *product) {
    switch (product->form) {
    case HLO_SCALAR_TIMES_VECTOR: add_streams_in(HLO_SCALAR_TIMES_VECTOR, product); break;
    case HLO_VECTOR_TIMES_VECTOR: add_streams_in(HLO_VECTOR_TIMES_VECTOR, product); break;
    case HLO_ALONG_DEPTH: add_streams_in(HLO_ALONG_DEPTH, product); break;
    }
}
