// Operations on vectors of words, for any instruction set. The file that includes this defines:
//
//   Vector, Halves    words of any type, and 16 bits for each of a Vector's 32-bit *lanes*
//   load_lanes, store_lanes, load_halves, store_halves
//                     touch only the lanes whose bits are set; loads give zero in the others
//   extend_halves, truncate_lanes, widen_f16, round_to_f16
//   repeat_word, add_products
//   interleave        the first or second half of the words a[0], b[0], a[1], b[1] and so on
#pragma once

enum {
    LANES = VECTOR_BYTES / 4,
    ALL_LANES = (1 << LANES) - 1,
    PANEL_BYTES = PANEL_VECTORS * VECTOR_BYTES,
};

typedef uint32_t Bits __attribute__((vector_size(VECTOR_BYTES)));
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES)));

// Unlike the table of types, this is known to the compiler.
INLINE int element_bytes(HloType type) {
    return type == HLO_F64 ? 8 : type == HLO_F32 ? 4 : 2;
}

INLINE int words_in_vector(HloType word_type) {
    return VECTOR_BYTES / hlo_word_bytes(word_type);
}

// The lanes of the first `count` words, or of as many as a vector has.
INLINE unsigned first_words(HloType word_type, int64_t count) {
    return (1U << MIN(count * hlo_word_bytes(word_type) / 4, LANES)) - 1;
}

INLINE Vector add_sums(HloType word_type, Vector a, Vector b) {
    return word_type == HLO_S16   ? (Vector)((Bits)a + (Bits)b)
           : word_type == HLO_F64 ? (Vector)((Doubles)a + (Doubles)b)
                                  : a + b;
}

// Reads bf16 and f16 as f32, and f32 and f64 as they are.
INLINE Vector load_floats(HloType type, unsigned lanes, const void *from) {
    switch (type) {
    case HLO_BF16: return (Vector)((Bits)extend_halves(load_halves(lanes, from)) << 16);
    case HLO_F16: return widen_f16(load_halves(lanes, from));
    default: return load_lanes(lanes, from);
    }
}

// Sums hold no signalling NaN, and a quiet one stays a NaN when it is cut short.
INLINE Halves round_to_bf16(Vector sums) {
    Bits bits = (Bits)sums, is_number = (Bits)((bits & INT32_MAX) <= 0x7f800000);
    return truncate_lanes((Vector)((bits + ((0x7fff + (bits >> 16 & 1)) & is_number)) >> 16));
}

INLINE void store_floats(HloType type, unsigned lanes, void *to, Vector sums) {
    if (hlo_is_half_float(type))
        store_halves(lanes, to, type == HLO_F16 ? round_to_f16(sums) : round_to_bf16(sums));
    else
        store_lanes(lanes, to, sums);
}
