// Identities that hold for every value, NaN, infinities and -0 included. So x + 0 stays, since it
// turns -0 into 0, and so does x / 3, since no float is one third.
#include "executor/passes/passes-private.h"

#include <math.h>

static bool is_splat_of(const HloInstruction *instruction, double value) {
    const HloLiteral *splat = splat_value(instruction);
    if (!splat)
        return false;
    double found = hlo_literal_get_double(splat, 0);
    return found == value &&
           (!hlo_type_is_float(splat->type) || !signbit(found) == !signbit(value));
}

// Whether `x op right` is x for every x.
static bool is_right_identity(const HloInstruction *instruction, const HloInstruction *right) {
    switch (instruction->opcode) {
    case HLO_OP_ADD: return is_splat_of(right, -0.0);
    case HLO_OP_SUBTRACT:
    case HLO_OP_OR:
    case HLO_OP_XOR: return is_splat_of(right, 0);
    case HLO_OP_MULTIPLY:
    case HLO_OP_DIVIDE: return is_splat_of(right, 1);
    case HLO_OP_AND: return instruction->shape->type == HLO_PRED && is_splat_of(right, 1);
    case HLO_OP_MAXIMUM: return is_splat_of(right, -INFINITY);
    case HLO_OP_MINIMUM: return is_splat_of(right, INFINITY);
    default: return false;
    }
}

// The reciprocal of a power of two is exact, and multiplying is several times quicker.
static HloInstruction *multiply_by_reciprocal(HloInstruction *divide) {
    const HloLiteral *divisor = splat_value(hlo_operand(divide, 1));
    if (!divisor || !hlo_type_is_float(divisor->type))
        return NULL;
    int exponent;
    double value = hlo_literal_get_double(divisor, 0);
    g_autoptr(HloLiteral) reciprocal = hlo_literal_new_double(divisor->type, 1 / value);
    if (fabs(frexp(value, &exponent)) != 0.5 || hlo_literal_get_double(reciprocal, 0) * value != 1)
        return NULL;
    HloInstruction *factor =
        add_broadcast(divide, add_constant(divide, g_steal_pointer(&reciprocal)),
                      hlo_shape_dims(divide->shape), HLO_NO_INTS);
    return hlo_add_beside(divide, HLO_OP_MULTIPLY, divide->shape,
                          HLO_OPERANDS(hlo_operand(divide, 0), factor));
}

static HloInstruction *simplify_binary(HloInstruction *instruction) {
    HloInstruction *left = hlo_operand(instruction, 0), *right = hlo_operand(instruction, 1);
    if (left->shape->type != right->shape->type || left->shape->type != instruction->shape->type)
        return NULL;
    if (is_right_identity(instruction, right))
        return left;
    if (hlo_opcodes[instruction->opcode].commutes && is_right_identity(instruction, left))
        return right;
    return instruction->opcode == HLO_OP_DIVIDE ? multiply_by_reciprocal(instruction) : NULL;
}

static HloInstruction *find_equal(HloInstruction *instruction) {
    HloInstruction *first = hlo_operand(instruction, 0);
    switch (instruction->opcode) {
    case HLO_OP_SELECT:
        if (splat_value(first))
            return hlo_operand(instruction, hlo_literal_get_integer(splat_value(first), 0) ? 1 : 2);
        return hlo_operand(instruction, 1) == hlo_operand(instruction, 2)
                   ? hlo_operand(instruction, 1)
                   : NULL;
    case HLO_OP_NEGATE:
    case HLO_OP_NOT:
        return first->opcode == instruction->opcode &&
                       first->shape->type == instruction->shape->type
                   ? hlo_operand(first, 0)
                   : NULL;
    default: return instruction->operands.count == 2 ? simplify_binary(instruction) : NULL;
    }
}

static HloInstruction *simplify(HloInstruction *instruction, void *data) {
    HloType type = instruction->shape->type;
    // Complex products mix their parts, and the 8-bit floats lack zeros or signs.
    if (!hlo_opcode_is_elementwise(instruction->opcode) || hlo_type_is_complex(type) ||
        (hlo_type_is_float(type) && hlo_type_bytes(type) == 1))
        return NULL;
    HloInstruction *equal = find_equal(instruction);
    return equal && hlo_shape_equal(equal->shape, instruction->shape) ? equal : NULL;
}

bool pass_simplify_algebra(HloModule *module, GError **error) {
    rewrite_module(module, simplify, NULL);
    return true;
}
