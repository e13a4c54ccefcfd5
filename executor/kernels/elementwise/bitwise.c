// Loops that see their elements only as bits, so that one serves every type of a width.
#include "executor/kernels/elementwise/loops-private.h"

#define SELECT_LOOP(name, Type)                                                                    \
    HLO_VECTORIZED static void name(void *out, const void *const *in, int64_t count,               \
                                    HloLoopFormat format) {                                        \
        const uint8_t *conditions = in[0];                                                         \
        const Type *on_true = in[1], *on_false = in[2];                                            \
        HLO_SIMD for (int64_t i = 0; i < count; i++) {                                             \
            Type yes = on_true[i], no = on_false[i];                                               \
            ((Type *)out)[i] = conditions[i] ? yes : no;                                           \
        }                                                                                          \
    }

SELECT_LOOP(select_1, uint8_t)
SELECT_LOOP(select_2, uint16_t)
SELECT_LOOP(select_4, uint32_t)
SELECT_LOOP(select_8, uint64_t)

static void select_16(void *out, const void *const *in, int64_t count, HloLoopFormat format) {
    const uint8_t *conditions = in[0];
    for (int64_t i = 0; i < count; i++)
        memmove((char *)out + 16 * i, (const char *)in[conditions[i] ? 1 : 2] + 16 * i, 16);
}

// Rounds an IEEE float's mantissa to nearest even, then turns what the smaller exponent cannot hold
// as a normal number into infinity or zero.
static inline uint64_t reduce_precision(uint64_t code, HloLoopFormat format) {
    int exponent_bits = format.bits - 1 - format.mantissa_bits;
    uint64_t sign = code & UINT64_C(1) << (format.bits - 1), magnitude = code ^ sign;
    uint64_t infinity = ((UINT64_C(1) << exponent_bits) - 1) << format.mantissa_bits;
    if (magnitude > infinity)
        return code;
    int dropped = format.mantissa_bits - format.kept_mantissa_bits;
    if (dropped > 0) {
        magnitude += (UINT64_C(1) << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
        magnitude = magnitude >> dropped << dropped;
    }
    if (format.kept_exponent_bits < exponent_bits) {
        int bias = (1 << (exponent_bits - 1)) - 1;
        int kept_bias = (1 << (format.kept_exponent_bits - 1)) - 1;
        int exponent = (int)(magnitude >> format.mantissa_bits) - bias;
        magnitude = exponent > kept_bias ? infinity : exponent <= -kept_bias ? 0 : magnitude;
    }
    return sign | magnitude;
}

HLO_SCALAR_LOOP(reduce_precision_2, uint16_t, uint16_t, reduce_precision(a, format))
HLO_SCALAR_LOOP(reduce_precision_4, uint32_t, uint32_t, reduce_precision(a, format))
HLO_SCALAR_LOOP(reduce_precision_8, uint64_t, uint64_t, reduce_precision(a, format))

HloLoop *hlo_bitwise_loop(HloOpcode opcode, int element_bytes) {
    static HloLoop *const selects[HLO_MAX_ELEMENT_BYTES + 1] = {
        [1] = select_1, [2] = select_2, [4] = select_4, [8] = select_8, [16] = select_16};
    static HloLoop *const reducers[HLO_MAX_ELEMENT_BYTES + 1] = {
        [2] = reduce_precision_2, [4] = reduce_precision_4, [8] = reduce_precision_8};
    return (opcode == HLO_OP_SELECT ? selects : reducers)[element_bytes];
}
