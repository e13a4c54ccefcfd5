// Typed loops over whole arrays. There is one for each operation and working type; other types
// reach them through conversion.
#pragma once

#include "executor/kernels/arrays-private.h"

// What a loop must know beyond its C types.
typedef struct {
    int bits; // of the HLO type, which may be narrower than the loop's
    int mantissa_bits;
    int kept_exponent_bits, kept_mantissa_bits; // for reduce-precision
} HloLoopFormat;

// `in` has three valid pointers, whatever the operation's arity. `out` may be one of them.
typedef void HloLoop(void *out, const void *const *in, int64_t count, HloLoopFormat format);

// `expression` gives an element from `a`, `b`, `c` and `format`.
#define HLO_LOOP_BODY(hint, In, Out, expression)                                                   \
    (void *out, const void *const *in, int64_t count, HloLoopFormat format) {                      \
        const In *first = in[0], *second = in[1], *third = in[2];                                  \
        hint for (int64_t i = 0; i < count; i++) {                                                 \
            G_GNUC_UNUSED In a = first[i], b = second[i], c = third[i];                            \
            ((Out *)out)[i] = (Out)(expression);                                                   \
        }                                                                                          \
    }
#define HLO_VECTOR_LOOP(name, In, Out, expression)                                                 \
    HLO_VECTORIZED static void name HLO_LOOP_BODY(HLO_SIMD, In, Out, expression)
#define HLO_SCALAR_LOOP(name, In, Out, expression)                                                 \
    static void name HLO_LOOP_BODY(, In, Out, expression)

// Comparisons that need a loop. The other two swap their operands.
typedef HloLoop *const HloComparisonLoops[HLO_LT + 1];
#define HLO_COMPARISON_LOOPS(name, Type, key)                                                      \
    HLO_VECTOR_LOOP(name##_eq, Type, uint8_t, key(a) == key(b))                                    \
    HLO_VECTOR_LOOP(name##_ne, Type, uint8_t, key(a) != key(b))                                    \
    HLO_VECTOR_LOOP(name##_le, Type, uint8_t, key(a) <= key(b))                                    \
    HLO_VECTOR_LOOP(name##_lt, Type, uint8_t, key(a) < key(b))                                     \
    static HloComparisonLoops name = {                                                             \
        [HLO_EQ] = name##_eq, [HLO_NE] = name##_ne, [HLO_LE] = name##_le, [HLO_LT] = name##_lt};

// An element-wise operation, ready to run on arrays of its own types.
typedef struct {
    HloLoop *loop; // NULL for a conversion
    HloLoopFormat format;
    int arity;
    bool swapped; // the loop takes the first two operands the other way round
    bool staged;  // some type differs from the loop's
    struct {
        HloType stored, working;
    } operands[3], result;
} HloElementwise;

#pragma GCC visibility push(hidden)

// Each gives NULL where it has no such loop.
HloLoop *hlo_integer_loop(HloOpcode opcode, HloType type);
HloLoop *hlo_float_loop(HloOpcode opcode, HloType type);
HloLoop *hlo_f32_math_loop(HloOpcode opcode);
HloLoop *hlo_complex_loop(HloOpcode opcode, HloType type);
HloLoop *hlo_bitwise_loop(HloOpcode opcode, int element_bytes);
HloLoop *hlo_integer_comparison(HloDirection direction, HloType type);
HloLoop *hlo_float_comparison(HloDirection direction, HloType type, bool total_order);
HloLoop *hlo_c128_comparison(HloDirection direction);

// Both are false where the operation is not defined on such types.
bool hlo_elementwise_init(HloElementwise *operation, const HloInstruction *instruction);
// For an operation without attributes, whose operands and result are all of one type.
bool hlo_elementwise_init_binary(HloElementwise *operation, HloOpcode opcode, HloType type);
// Of an element-wise instruction's kernel.
const HloElementwise *hlo_elementwise_of(const HloKernel *kernel);
// Any thread may run it. `out` may be an operand of its width.
void hlo_elementwise_run(const HloElementwise *operation, void *out, const void *const *operands,
                         int64_t count);

#pragma GCC visibility pop

static inline HloElementwise hlo_elementwise_copy(HloType type) {
    return (HloElementwise){.arity = 1, .operands = {{type, type}}, .result = {type, type}};
}

#define HLO_BIT_CAST(To, From, value)                                                              \
    ((union {                                                                                      \
         From from;                                                                                \
         To to;                                                                                    \
     }){.from = (value)}                                                                           \
         .to)

static inline uint32_t hlo_f32_bits(float value) {
    return HLO_BIT_CAST(uint32_t, float, value);
}
static inline float hlo_f32_from_bits(uint32_t bits) {
    return HLO_BIT_CAST(float, uint32_t, bits);
}
static inline uint64_t hlo_f64_bits(double value) {
    return HLO_BIT_CAST(uint64_t, double, value);
}
static inline double hlo_f64_from_bits(uint64_t bits) {
    return HLO_BIT_CAST(double, uint64_t, bits);
}
