#include "libgraph/infer/infer-private.h"

static Kinds accepted_kinds(HloOpcode opcode) {
    switch (opcode) {
    case HLO_OP_ADD:
    case HLO_OP_MULTIPLY:
    case HLO_OP_MAXIMUM:
    case HLO_OP_MINIMUM:
    case HLO_OP_CLAMP:
    case HLO_OP_COMPARE:
    case HLO_OP_CONVERT:
    case HLO_OP_SELECT: return ANY_ELEMENTS;
    case HLO_OP_NEGATE:
    case HLO_OP_SUBTRACT:
    case HLO_OP_DIVIDE:
    case HLO_OP_POWER: return NUMBERS;
    case HLO_OP_ABS:
    case HLO_OP_SIGN: return SIGNED | INEXACT;
    case HLO_OP_REMAINDER: return INTEGERS | FLOATS;
    case HLO_OP_NOT:
    case HLO_OP_AND:
    case HLO_OP_OR:
    case HLO_OP_XOR: return PREDS | INTEGERS;
    case HLO_OP_COUNT_LEADING_ZEROS:
    case HLO_OP_POPCNT:
    case HLO_OP_MULHI:
    case HLO_OP_SHIFT_LEFT:
    case HLO_OP_SHIFT_RIGHT_ARITHMETIC:
    case HLO_OP_SHIFT_RIGHT_LOGICAL: return INTEGERS;
    case HLO_OP_CEIL:
    case HLO_OP_FLOOR:
    case HLO_OP_ROUND_NEAREST_AFZ:
    case HLO_OP_ROUND_NEAREST_EVEN:
    case HLO_OP_ERF:
    case HLO_OP_IS_FINITE:
    case HLO_OP_REDUCE_PRECISION:
    case HLO_OP_STOCHASTIC_CONVERT:
    case HLO_OP_COMPLEX: return FLOATS;
    default: return INEXACT;
    }
}

// Older modules leave out the broadcast of a select's predicate and of a clamp's bounds.
static bool may_be_scalar(HloOpcode opcode, int place) {
    return (opcode == HLO_OP_SELECT && place == 0) || (opcode == HLO_OP_CLAMP && place != 1);
}

static bool expect_random_bits(Inference *in) {
    return expect_kinds(in, 1, UNSIGNED) &&
           expect_number(in, "the width of the random bits", hlo_types[operand(in, 1)->type].bits,
                         hlo_types[operand(in, 0)->type].bits);
}

// `values` is the operand that the others must match.
static bool expect_matching(Inference *in, int place, const HloShape *values) {
    HloOpcode opcode = in->instruction->opcode;
    bool is_scalar = may_be_scalar(opcode, place) && operand(in, place)->rank == 0;
    if (opcode == HLO_OP_STOCHASTIC_CONVERT && place == 1)
        return expect_dims_of(in, place, values) && expect_random_bits(in);
    if (opcode == HLO_OP_SELECT && place == 0)
        return expect_type(in, place, HLO_PRED) && (is_scalar || expect_dims_of(in, place, values));
    return is_scalar ? expect_type(in, place, values->type) : expect_operand(in, place, values);
}

static bool expect_comparison(Inference *in) {
    static const Kinds compared[] = {
        [HLO_COMPARE_FLOAT] = INEXACT,
        [HLO_COMPARE_TOTAL_ORDER] = INEXACT,
        [HLO_COMPARE_SIGNED] = SIGNED,
        [HLO_COMPARE_UNSIGNED] = UNSIGNED | PREDS,
    };
    const HloAttribute *order = hlo_attr_find(in->instruction, HLO_ATTR_COMPARISON_TYPE);
    return expect_attribute(in, HLO_ATTR_DIRECTION) &&
           (!order || expect_kinds(in, 0, compared[order->integer]));
}

static bool expect_bit_count(Inference *in, HloAttrKey key, int least) {
    return expect_attribute(in, key) &&
           expect_range(in, hlo_attrs[key].name, attr_int(in, key), least, INT32_MAX);
}

// Turns the operands' `type` into the result's.
static bool infer_type(Inference *in, HloType *type) {
    switch (in->instruction->opcode) {
    case HLO_OP_ABS:
    case HLO_OP_REAL:
    case HLO_OP_IMAG: *type = hlo_type_real_part(*type); return true;
    case HLO_OP_IS_FINITE: *type = HLO_PRED; return true;
    case HLO_OP_COMPARE: *type = HLO_PRED; return expect_comparison(in);
    case HLO_OP_COMPLEX:
        *type = *type == HLO_F64 ? HLO_C128 : HLO_C64;
        return expect_type(in, 0, hlo_type_real_part(*type));
    case HLO_OP_REDUCE_PRECISION:
        return expect_bit_count(in, HLO_ATTR_EXPONENT_BITS, 1) &&
               expect_bit_count(in, HLO_ATTR_MANTISSA_BITS, 0);
    case HLO_OP_CONVERT:
    case HLO_OP_STOCHASTIC_CONVERT:
        if (!expect_declared_array(in))
            return false;
        *type = in->instruction->shape->type;
        return true;
    default: return true;
    }
}

const HloShape *infer_elementwise(Inference *in) {
    int leader = operand_count(in) == 3 ? 1 : 0;
    const HloShape *values = operand(in, leader);
    if (!expect_kinds(in, leader, accepted_kinds(in->instruction->opcode)))
        return NULL;
    uint64_t dynamic = 0;
    for (int place = 0; place < operand_count(in); place++) {
        if (!expect_matching(in, place, values))
            return NULL;
        dynamic |= operand(in, place)->dynamic;
    }
    HloType type = values->type;
    if (!infer_type(in, &type))
        return NULL;
    if (type == values->type && dynamic == values->dynamic)
        return values;
    Dims dims = dims_of(values);
    dims.dynamic = dynamic;
    return make_array(in, type, &dims);
}
