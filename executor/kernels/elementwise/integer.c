// Loops on integers. Narrower types arrive extended to 32 bits, and are wrapped on the way out.
// Arithmetic is unsigned wherever signed overflow could occur.
#include "executor/kernels/elementwise/loops-private.h"

// A negative exponent gives the reciprocal, rounded towards zero.
static uint64_t power(uint64_t base, uint64_t exponent, bool is_signed) {
    if (is_signed && (int64_t)exponent < 0 && base != 1 && base != UINT64_MAX)
        return 0;
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            result *= base;
    return result;
}

static uint64_t low_bits(uint64_t value, int bits) {
    return value & UINT64_MAX >> (64 - bits);
}

static int leading_zeros(uint64_t value, int bits) {
    return low_bits(value, bits) ? __builtin_clzll(value << (64 - bits)) : bits;
}

// These wrap where the quotient is too large, and give anything for a divisor of 0.
static inline int64_t quotient_int64_t(int64_t a, int64_t b) {
    return b == 0 || b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

static inline uint64_t quotient_uint64_t(uint64_t a, uint64_t b) {
    return a / MAX(b, 1);
}

// For 32 bits, f64 has digits enough to be exact, and its division has vectors.
static inline uint32_t quotient_uint32_t(uint32_t a, uint32_t b) {
    return (uint32_t)((double)a / MAX(b, 1));
}

static inline int32_t quotient_int32_t(int32_t a, int32_t b) {
    bool is_awkward = b == 0 || b == -1;
    int32_t quotient = (int32_t)((double)a / (is_awkward ? 1 : b));
    return is_awkward ? (int32_t)(0 - (uint32_t)quotient) : quotient;
}

#define UNUSED_BITS(Type) ((int)sizeof(Type) * 8 - format.bits)

// What is the same on signed and unsigned numbers, as U is unsigned and S signed.
#define SIGNLESS(X, U, S)                                                                          \
    X(VECTOR, U, ADD, a + b)                                                                       \
    X(VECTOR, U, SUBTRACT, a - b)                                                                  \
    X(VECTOR, U, MULTIPLY, (a * b))                                                                \
    X(VECTOR, U, NEGATE, -a)                                                                       \
    X(VECTOR, U, AND, (a & b))                                                                     \
    X(VECTOR, U, OR, a | b)                                                                        \
    X(VECTOR, U, XOR, a ^ b)                                                                       \
    X(VECTOR, U, NOT, ~a)                                                                          \
    X(VECTOR, U, SHIFT_LEFT, b < (U)format.bits ? a << b : 0)                                      \
    X(VECTOR, U, SHIFT_RIGHT_LOGICAL,                                                              \
      b < (U)format.bits ? a << UNUSED_BITS(U) >> UNUSED_BITS(U) >> b : 0)                         \
    X(VECTOR, U, SHIFT_RIGHT_ARITHMETIC,                                                           \
      (S)(a << UNUSED_BITS(U)) >> UNUSED_BITS(U) >> MIN(b, (U)format.bits - 1))                    \
    X(SCALAR, U, COUNT_LEADING_ZEROS, leading_zeros(a, format.bits))                               \
    X(SCALAR, U, POPCNT, __builtin_popcountll(low_bits(a, format.bits)))

#define ORDERED(X, T)                                                                              \
    X(VECTOR, T, MAXIMUM, MAX(a, b))                                                               \
    X(VECTOR, T, MINIMUM, MIN(a, b))                                                               \
    X(VECTOR, T, CLAMP, MIN(MAX(a, b), c))

#define UNSIGNED(X, U, S)                                                                          \
    SIGNLESS(X, U, S)                                                                              \
    ORDERED(X, U)                                                                                  \
    X(SCALAR, U, ABS, a)                                                                           \
    X(SCALAR, U, SIGN, a != 0)                                                                     \
    X(VECTOR, U, DIVIDE, b == 0 ? ~(U)0 : quotient_##U(a, b))                                      \
    X(VECTOR, U, REMAINDER, a - quotient_##U(a, b) * b)                                            \
    X(SCALAR, U, POWER, power(a, b, false))                                                        \
    X(SCALAR, U, MULHI, (unsigned __int128)a *b >> format.bits)

#define SIGNED(X, S, U)                                                                            \
    ORDERED(X, S)                                                                                  \
    X(VECTOR, S, ABS, a < 0 ? -(U)a : (U)a)                                                        \
    X(VECTOR, S, SIGN, (a > 0) - (a < 0))                                                          \
    X(VECTOR, S, DIVIDE, b == 0 ? -1 : quotient_##S(a, b))                                         \
    X(VECTOR, S, REMAINDER, (U)a - (U)quotient_##S(a, b) * (U)b)                                   \
    X(SCALAR, S, POWER, power(a, b, true))                                                         \
    X(SCALAR, S, MULHI, (__int128)a *b >> format.bits)

#define DEFINE(kind, T, opcode, expression) HLO_##kind##_LOOP(T##_##opcode, T, T, expression)
#define ROW(kind, T, opcode, expression) [HLO_OP_##opcode] = T##_##opcode,

UNSIGNED(DEFINE, uint32_t, int32_t)
UNSIGNED(DEFINE, uint64_t, int64_t)
SIGNED(DEFINE, int32_t, uint32_t)
SIGNED(DEFINE, int64_t, uint64_t)

static HloLoop *const u32_loops[HLO_OPCODE_COUNT] = {UNSIGNED(ROW, uint32_t, int32_t)};
static HloLoop *const u64_loops[HLO_OPCODE_COUNT] = {UNSIGNED(ROW, uint64_t, int64_t)};
static HloLoop *const s32_loops[HLO_OPCODE_COUNT] = {SIGNED(ROW, int32_t, uint32_t)};
static HloLoop *const s64_loops[HLO_OPCODE_COUNT] = {SIGNED(ROW, int64_t, uint64_t)};

HLO_VECTOR_LOOP(pred_and, uint8_t, uint8_t, (a & b))
HLO_VECTOR_LOOP(pred_or, uint8_t, uint8_t, a | b)
HLO_VECTOR_LOOP(pred_xor, uint8_t, uint8_t, a ^ b)
HLO_VECTOR_LOOP(pred_not, uint8_t, uint8_t, a ^ 1)

static HloLoop *const pred_loops[HLO_OPCODE_COUNT] = {
    [HLO_OP_AND] = pred_and, [HLO_OP_MULTIPLY] = pred_and, [HLO_OP_MINIMUM] = pred_and,
    [HLO_OP_OR] = pred_or,   [HLO_OP_ADD] = pred_or,       [HLO_OP_MAXIMUM] = pred_or,
    [HLO_OP_XOR] = pred_xor, [HLO_OP_NOT] = pred_not,
};

HloLoop *hlo_integer_loop(HloOpcode opcode, HloType type) {
    switch (type) {
    case HLO_PRED: return pred_loops[opcode];
    case HLO_U32: return u32_loops[opcode];
    case HLO_U64: return u64_loops[opcode];
    case HLO_S32: return s32_loops[opcode] ? s32_loops[opcode] : u32_loops[opcode];
    case HLO_S64: return s64_loops[opcode] ? s64_loops[opcode] : u64_loops[opcode];
    default: return NULL;
    }
}

HLO_COMPARISON_LOOPS(compare_s32, int32_t, )
HLO_COMPARISON_LOOPS(compare_u32, uint32_t, )
HLO_COMPARISON_LOOPS(compare_s64, int64_t, )
HLO_COMPARISON_LOOPS(compare_u64, uint64_t, )

HloLoop *hlo_integer_comparison(HloDirection direction, HloType type) {
    switch (type) {
    case HLO_S32: return compare_s32[direction];
    case HLO_U32: return compare_u32[direction];
    case HLO_S64: return compare_s64[direction];
    default: return compare_u64[direction];
    }
}
